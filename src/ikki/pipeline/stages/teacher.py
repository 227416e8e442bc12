"""Training the autoregressive teacher on the parallel text, from scratch or from an earlier model."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from ikki.corpus.batches import Pairs
from ikki.corpus.examples import Encoded
from ikki.corpus.mixing import sampled
from ikki.files import sha256
from ikki.nn.pretrained import read_pretrained, read_weights
from ikki.nn.transformer import Transformer
from ikki.pipeline.stage import WORK, Input, OptionalInput, Output, Summary
from ikki.pipeline.stages.training import Translating, is_format_1
from ikki.recipe.schema import PRETRAINED_FILE
from ikki.teachers.trained import TEACHER_FILE
from ikki.training.settings import TrainingSettings
from ikki.training.validation import TwoDomains, Validator


def load(teacher: Output) -> Transformer:
    return load_file(teacher.folder / TEACHER_FILE)


def load_file(path: Path) -> Transformer:
    model = Transformer(read_pretrained(path).shape)
    model.load_state_dict(read_weights(path))
    return model.eval()


def rehearsed(teacher: Output) -> bool:
    """One that release 125b74d adapted has not, whatever the recipe says now."""
    return "old_bleu" in teacher.summary["dev"]


class Teaching(Translating):
    """A stage that trains ikki's own teacher."""

    parallel, rehearsed = Input("parallel", "train."), OptionalInput("rehearse")

    def settings(self) -> Summary:
        return super().settings() | (self.recipe.adapting.model_dump() if self.rehearsed else {})

    def old_share(self) -> float:
        return self.recipe.adapting.old_share if self.rehearsed and self.rehearsed.summary["pairs"] else 0

    def real_pairs(self, folder: Path) -> tuple[Pairs, Validator, Summary]:
        """The examples, dev, and what they teach. When adapting, all are of both domains."""
        new, dev, taught = self.examples(self.parallel.pairs("train"), folder / WORK)
        if not (self.rehearsed and self.old_share()) or is_format_1(folder / WORK):
            return new, dev, taught
        old_pairs, old_dev_pairs = map(self.rehearsed.pairs, ("train", "dev"))
        old, old_dev, more = self.examples(old_pairs, folder / WORK / "old", dev=old_dev_pairs)
        share, settings = self.old_share(), self.applied()

        def mixed() -> Iterator[Encoded]:
            whole = max(new.pieces()["target"] / (1 - share), old.pieces()["target"] / share)
            pieces = min(whole, settings.max_steps * settings.batch_tokens * settings.accumulate)
            random = np.random.default_rng(self.recipe.seed)
            return chain(sampled(new, pieces * (1 - share), random), sampled(old, pieces * share, random))

        longest = {"longest_source": max(each["longest_source"] for each in (taught, more))}
        return self.written(folder, "domains", mixed), TwoDomains(dev, old_dev), taught | longest


class Teacher(Teaching):
    name, provides, publishes = "teacher", ("baseline",), TEACHER_FILE
    pretrained = OptionalInput("pretrain")

    def settings(self) -> Summary:
        return super().settings() | {"start_from": self.recipe.start_from and sha256(self.recipe.start_from)}

    def applied(self) -> TrainingSettings:
        """The old domain comes on top, so that the steps cover as much of the new one as they would alone."""
        settings = self.training()
        batch_tokens = round(settings.batch_tokens / (1 - self.old_share()))
        return settings.model_copy(update={"batch_tokens": batch_tokens})

    def build(self, folder: Path) -> Summary:
        torch.manual_seed(self.recipe.seed)
        model = Transformer(self.shape())
        if start := self.pretrained.folder / PRETRAINED_FILE if self.pretrained else self.recipe.start_from:
            model.load_state_dict(read_weights(start))
        pairs, dev, taught = self.real_pairs(folder)
        batches = pairs if is_format_1(folder / WORK) else self.noised(pairs)
        summary = self.train(model, batches, dev, folder) | taught
        return self.save(folder / TEACHER_FILE, model, list(self.recipe.languages), "teacher", summary)

    def facts(self, summary: Summary) -> Summary:
        # A run that release 125b74d finished stays as it is, unless the recipe asks for more.
        as_it_is = {} if "typed_slots" in summary else {"rounds": 0, "has_old_domain": False}
        return {"teacher_steps": summary["steps"]} | as_it_is
