"""Iterative back-translation (Hoang et al., 2018) with one model for both directions.

In round 0 the teacher learns to translate back. Each later round translates new monolingual text with the
model before it, and trains on. A tag marks a synthetic source (Caswell et al., 2019), and another the
reverse direction, so real text in the recipe's own direction goes in as bare pieces, as when translating.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch

from ikki.corpus.batches import write_pairs
from ikki.corpus.cleaning import piece_fault, translation_fault
from ikki.corpus.examples import Encoded
from ikki.corpus.mixing import sampled, stretch
from ikki.corpus.sentences import Sentences
from ikki.files import copy_file, read_json, write_json
from ikki.nn.pretrained import read_weights
from ikki.nn.transformer import Transformer
from ikki.pipeline.stage import WORK, Input, Summary
from ikki.pipeline.stages.shards import translate_in_shards
from ikki.pipeline.stages.teacher import Teaching
from ikki.recipe.schema import MOST_ROUNDS
from ikki.teachers.kind import Translation
from ikki.teachers.trained import TEACHER_FILE, Trained
from ikki.text.pieces import SYNTHETIC, language_piece
from ikki.text.slots import SlotTokenizer
from ikki.training.decoding import translate_greedily

_REVERSE_AT_FIRST = 3  # reversed pairs for each other one in round 0, whose model knows only one direction
_LEAST_GAIN = 0.1  # in dev BLEU, over the best round before
_PATIENCE = 2  # rounds with no such gain: dev BLEU wavers too much to stop at the first


def merit(summary: Summary) -> float:
    """The score that chose the checkpoint: dev BLEU or, when adapting, the mean of both domains'."""
    return next(iter(summary["dev"].values()))


class TwoWay(Teaching):
    continuable = False

    def training(self) -> Trained:
        """The teacher's settings, with a schedule that starts and ends within the round."""
        teacher, own = self.recipe.teacher, self.recipe.backtranslation
        assert isinstance(teacher, Trained)
        steps = self.steps()
        schedule = {"max_steps": steps, "schedule": "linear", "warmup_steps": math.ceil(steps / 20)}
        last = {"validate_every": steps, "patience": 0, "average": 1, "continue_from": None}
        rates = own.model_dump(include={"learning_rate", "dropout", "batch_tokens"})
        return teacher.model_copy(update=schedule | last | rates)

    def steps(self) -> int:
        return self.recipe.backtranslation.max_steps

    def tags(self, reverse: bool, synthetic: bool) -> list[int]:
        """The reverse direction's tag names the language to write, as in pre-training."""
        pieces = [SYNTHETIC] * synthetic + [language_piece(self.recipe.languages[0])] * reverse
        return self.pieces.tokenizer().look_up(pieces)

    def both_ways(self, pairs: Iterable[Encoded], reversed_copies: int = 1) -> Iterator[Encoded]:
        tags = self.tags(reverse=True, synthetic=False)
        for source, target in pairs:
            yield source, target
            yield from [(tags + target, source)] * reversed_copies

    def model(self, weights: Path) -> Transformer:
        torch.manual_seed(self.recipe.seed)
        model = Transformer(self.shape())
        model.load_state_dict(read_weights(weights))
        return model

    def finish(self, folder: Path, model: Transformer, summary: Summary) -> Summary:
        return self.save(folder / TEACHER_FILE, model, list(self.recipe.languages), "teacher", summary)


class FirstRound(TwoWay):
    name, provides = "round-0", ("round",)
    baseline = Input("baseline")

    def training(self) -> Trained:
        """With real pairs alone, it overfits as the teacher does."""
        return super().training().model_copy(update={"dropout": self.baseline.summary["settings"]["dropout"]})

    def steps(self) -> int:
        return math.ceil(self.baseline.summary["steps"] / 2)

    def build(self, folder: Path) -> Summary:
        model = self.model(self.baseline.folder / TEACHER_FILE)
        real, dev, taught = self.real_pairs(folder)
        pairs = self.written(folder, "round", lambda: self.both_ways(real, _REVERSE_AT_FIRST))
        summary = self.train(model, self.noised(pairs), dev, folder) | taught
        if not self.hardware.ranks.leads:
            return {}
        return self.finish(folder, model, summary | {"merits": [merit(summary)]})


class Round(TwoWay):
    provides = ("round",)
    before, monolingual = Input("round"), Input("monolingual")
    both_directions: ClassVar[bool] = True

    def settings(self) -> Summary:
        limit = self.recipe.data.model_dump(include={"max_pieces", "max_length_ratio"})
        own = {"real_share": self.recipe.backtranslation.real_share, "merits": self.before.summary["merits"]}
        return super().settings() | limit | own

    def build(self, folder: Path) -> Summary:
        model, settings = self.model(self.before.folder / TEACHER_FILE), self.training()
        real, dev, taught = self.real_pairs(folder)
        share, work = self.recipe.backtranslation.real_share, folder / WORK
        sides = ["target", "source"] if self.both_directions else ["target"]
        budget = settings.max_steps * settings.batch_tokens * settings.accumulate / len(sides)
        lines, read = Counter[str](), dict(self.before.summary.get("read", {}))
        synthetic = [self.synthetic(model, side, (1 - share) * budget, read, lines, work) for side in sides]

        def mixed() -> Iterator[Encoded]:
            made = write_pairs(work, "synthetic", chain(*synthetic))
            write_json(work / "lines.json", lines)
            # Little synthetic text leaves its room to the real pairs, and is not repeated to fill it.
            pieces = made.pieces()["target"] / len(sides)
            wanted = max(pieces * share / (1 - share), min(real.pieces()["target"], budget - pieces))
            chosen = sampled(real, wanted, np.random.default_rng([self.recipe.seed, self.number()]))
            return chain(made, self.both_ways(chosen) if self.both_directions else chosen)

        pairs = self.written(folder, "round", mixed)
        summary = self.train(model, self.noised(pairs), dev, folder) | taught
        if not self.hardware.ranks.leads:
            return {}
        longest = max(int(pairs.source.lengths.max()), taught["longest_source"])
        summary |= {"lines": read_json(work / "lines.json"), "read": read, "longest_source": longest}
        return self.finish(
            folder, model, summary | {"merits": [*self.before.summary["merits"], merit(summary)]}
        )

    def number(self) -> int:
        return len(self.before.summary["merits"])

    def synthetic(
        self, model: Transformer, side: str, pieces: float, read: Summary, lines: Counter[str], work: Path
    ) -> Iterator[Encoded]:
        """Every rank translates that side's next sentences. They become the targets of the pairs."""
        text, data = Sentences(self.monolingual.folder / side), self.recipe.data
        order = np.random.default_rng(self.recipe.seed).permutation(len(text))
        chosen = stretch(text, order, read.get(side, 0), pieces)
        read[side] = read.get(side, 0) + len(chosen)
        tokenizer = SlotTokenizer(self.pieces.tokenizer())
        translate = partial(self.translate, model, tokenizer, self.tags(side == "target", synthetic=False))
        sentences = (tokenizer.decode(text[index]) for index in chosen)
        shards = translate_in_shards(sentences, len(chosen), translate, work / side, self.hardware.ranks)
        tags, translates = self.tags(side == "source", synthetic=True), len(set(self.recipe.languages)) > 1

        def faultless() -> Iterator[Encoded]:
            for index, (line, written) in zip(chosen, shards, strict=True):
                source, target = tokenizer.encode(written.text), text[index]
                fault = translation_fault(line, written.text, translates)
                fault = fault or piece_fault(len(source), len(target), data.max_pieces, data.max_length_ratio)
                lines[fault or "kept"] += 1
                if not fault:
                    yield tags + source, target

        return faultless()

    def translate(
        self, model: Transformer, tokenizer: SlotTokenizer, tags: list[int], lines: list[str]
    ) -> list[Translation]:
        written = translate_greedily(model, [tags + tokenizer.encode(line) for line in lines], self.hardware)
        return [Translation(tokenizer.decode(ids)) for ids in written]

    def facts(self, summary: Summary) -> Summary:
        merits = summary["merits"]
        paid = len(merits) <= _PATIENCE or max(merits[-_PATIENCE:]) >= max(merits[:-_PATIENCE]) + _LEAST_GAIN
        return {} if paid else {"rounds": self.number() + 1}

    def messages(self, summary: Summary) -> Iterator[str]:
        *_, before, after = summary["merits"]
        kept = summary["lines"].get("kept", 0)
        yield f"dev BLEU {after:.2f} ({after - before:+.2f}), with {kept:,} synthetic pairs"


class LastRound(Round):
    """In the recipe's direction alone. It becomes the teacher only if it beats the one from real pairs."""

    name, provides, publishes = "backtranslation", ("teacher",), TEACHER_FILE
    both_directions, starts_trained = False, True
    baseline = Input("baseline")

    def steps(self) -> int:
        """Only here does every step go to the direction that ships."""
        return 2 * super().steps()

    def finish(self, folder: Path, model: Transformer, summary: Summary) -> Summary:
        summary |= {"baseline": merit(self.baseline.summary)}
        if merit(summary) > summary["baseline"]:
            return super().finish(folder, model, summary | {"helped": True})
        copy_file(self.baseline.folder / TEACHER_FILE, folder / TEACHER_FILE)
        rounds = {key: summary[key] for key in ("merits", "baseline", "lines")}
        return self.baseline.summary | rounds | {"helped": False}

    def facts(self, summary: Summary) -> Summary:
        return {}

    def messages(self, summary: Summary) -> Iterator[str]:
        scores = f"dev BLEU is {summary['merits'][-1]:.2f} with it, and {summary['baseline']:.2f} without"
        yield scores + ("" if summary["helped"] else ", so the teacher from real pairs alone is kept")


ROUNDS: list[type[Round]] = [
    type(f"Round{number}", (Round,), {"name": f"round-{number}"}) for number in range(1, MOST_ROUNDS)
]
