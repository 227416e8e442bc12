"""Iterative back-translation (Hoang et al., 2018) with one model for both directions.

In round 0 the teacher learns to translate back. Each later round translates new monolingual text with the
model before it, and trains on. A tag marks a synthetic source (Caswell et al., 2019), and another the
reverse direction, so real text in the recipe's own direction goes in as bare pieces, as when translating.
"""

import math
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch

from ikki.corpus.batches import Pairs, TrainingData, write_pairs
from ikki.corpus.cleaning import piece_fault, translation_fault
from ikki.corpus.examples import Encoded
from ikki.corpus.mixing import Curriculum, sampled, stretch
from ikki.corpus.sentences import Sentences
from ikki.corpus.substitution import substituted
from ikki.files import copy_file, read_json, write_json
from ikki.nn.pretrained import read_weights
from ikki.nn.transformer import Transformer
from ikki.nn.widening import widened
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
_MOST_EPOCHS_WRITTEN = 10  # of round 0, each with new substitutions; after them, it goes round again
_LEAST_GAIN = 0.1  # in dev BLEU, over the best round before
_PATIENCE = 2  # rounds with no such gain: dev BLEU wavers too much to stop at the first
_REAL_AT_LAST = (
    1 / 12
)  # of the last round's steps, so that the teacher ends in the style of real translations


def merit(summary: Summary) -> float:
    """The score that chose the checkpoint: dev BLEU or, when adapting, the mean of both domains'."""
    return next(iter(summary["dev"].values()))


class TwoWay(Teaching):
    continuable = False

    def settings(self) -> Summary:
        limits = self.recipe.data.model_dump(include={"max_pieces", "max_length_ratio"})
        return (
            super().settings()
            | limits
            | self.recipe.backtranslation.model_dump(include={"substituted_share"})
        )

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

    def budget(self) -> int:
        """In target pieces."""
        settings = self.training()
        return settings.max_steps * settings.batch_tokens * settings.accumulate

    def from_real(self, real: Pairs, pieces: float, number: int, reversed_copies: int) -> Iterator[Encoded]:
        """Real pairs for round `number`, some with other words in them. `pieces` are of one direction."""
        made = list(
            self.with_other_words(real, pieces * self.recipe.backtranslation.substituted_share, number)
        )
        rest = pieces - sum(len(target) for _, target in made)
        chosen = sampled(real, rest, np.random.default_rng([self.recipe.seed, number]))
        for pairs, synthetic in (made, True), (chosen, False):
            forward, backward = (self.tags(reverse, synthetic) for reverse in (False, True))
            for source, target in pairs:
                yield forward + source, target
                yield from [(backward + target, source)] * reversed_copies

    def with_other_words(self, real: Pairs, pieces: float, number: int) -> Iterator[Encoded]:
        if not pieces:
            return
        tokenizer, data = SlotTokenizer(self.pieces.tokenizer()), self.recipe.data
        lines = ((tokenizer.decode(source), tokenizer.decode(target)) for source, target in real)
        for pair in substituted(lines, f"{self.recipe.seed} {number}"):
            source, target = map(tokenizer.encode, pair)
            if (pieces := pieces - len(target)) < 0:
                return
            if not piece_fault(len(source), len(target), data.max_pieces, data.max_length_ratio):
                yield source, target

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
        epoch, share = real.pieces()["target"], self.recipe.backtranslation.substituted_share
        most = _MOST_EPOCHS_WRITTEN * epoch if share else 0
        pieces = max(epoch / (1 - share), min(self.budget() / (1 + _REVERSE_AT_FIRST), most))
        pairs = self.written(folder, "round", lambda: self.from_real(real, pieces, 0, _REVERSE_AT_FIRST))
        summary = self.train(model, self.noised(pairs), dev, folder) | taught
        if not self.hardware.ranks.leads:
            return {}
        return self.finish(folder, model, summary | {"merits": [merit(summary)]})


class Round(TwoWay):
    provides = ("round",)
    before, monolingual = Input("round"), Input("monolingual")
    both_directions: ClassVar[bool] = True

    def settings(self) -> Summary:
        own = {"real_share": self.recipe.backtranslation.real_share, "merits": self.before.summary["merits"]}
        return super().settings() | own

    def build(self, folder: Path) -> Summary:
        model = self.model(self.before.folder / TEACHER_FILE)
        real, dev, taught = self.real_pairs(folder)
        share, work = self.recipe.backtranslation.real_share, folder / WORK
        sides = ["target", "source"] if self.both_directions else ["target"]
        budget = self.budget() / len(sides)
        lines, read = Counter[str](), dict(self.before.summary.get("read", {}))
        synthetic = [self.synthetic(model, side, (1 - share) * budget, read, lines, work) for side in sides]

        def mixed() -> Iterator[Encoded]:
            made = write_pairs(work, "synthetic", chain(*synthetic))
            write_json(work / "lines.json", lines)
            # Little synthetic text leaves its room to the real pairs, and is not repeated to fill it.
            pieces = made.pieces()["target"] / len(sides)
            wanted = max(pieces * share / (1 - share), min(real.pieces()["target"], budget - pieces))
            return chain(made, self.from_real(real, wanted, self.number(), len(sides) - 1))

        pairs, model = self.written(folder, "round", mixed), self.grown(model)
        summary = self.train(model, self.noised(self.in_order(pairs, real)), dev, folder) | taught
        if not self.hardware.ranks.leads:
            return {}
        longest = max(int(pairs.source.lengths.max()), taught["longest_source"])
        summary |= {"lines": read_json(work / "lines.json"), "read": read, "longest_source": longest}
        return self.finish(
            folder, model, summary | {"merits": [*self.before.summary["merits"], merit(summary)]}
        )

    def grown(self, model: Transformer) -> Transformer:
        return model

    def in_order(self, mixed: Pairs, real: Pairs) -> TrainingData:
        return mixed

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

    def settings(self) -> Summary:
        return super().settings() | {"widened": self.recipe.backtranslation.feed_forward_width}

    def grown(self, model: Transformer) -> Transformer:
        """The synthetic pairs can fill a larger model than the real ones could."""
        torch.manual_seed(self.recipe.seed)
        return widened(model, self.recipe.backtranslation.feed_forward_width)

    def in_order(self, mixed: Pairs, real: Pairs) -> TrainingData:
        batches = self.steps() * self.training().accumulate
        return Curriculum(mixed, round((1 - _REAL_AT_LAST) * batches), real)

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
