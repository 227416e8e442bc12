"""Training the student on, with people's translations beside the teacher's. Dev decides if that is kept."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ikki.corpus.batches import Pairs
from ikki.corpus.cleaning import piece_fault
from ikki.corpus.examples import Encoded
from ikki.corpus.mixing import sampled
from ikki.pipeline.stage import WORK, Input, Summary
from ikki.pipeline.stages.training import Translating
from ikki.students.kind import Student
from ikki.students.storage import copy_model, load_model, save_weights

_VALIDATIONS = 4


class RealPairs(Translating):
    name, provides = "real-pairs", ("student",)
    continuable, starts_trained = False, True
    student, taught, real = Input("student"), Input("taught", "train."), Input("clean", "train.")

    def training(self) -> Student:
        """The student's settings, with a schedule of its own."""
        own = self.recipe.real_pairs
        warmup, between = math.ceil(own.max_steps / 20), math.ceil(own.max_steps / _VALIDATIONS)
        schedule = {"schedule": "linear", "warmup_steps": warmup, "validate_every": between}
        rest = own.model_dump(exclude={"share"}) | {"patience": 0, "average": 1, "continue_from": None}
        return self.recipe.student.model_copy(update=schedule | rest)

    def settings(self) -> Summary:
        limits = self.recipe.data.model_dump(include={"max_pieces", "max_length_ratio"})
        return super().settings() | limits | {"share": self.recipe.real_pairs.share}

    def build(self, folder: Path) -> Summary:
        typed = self.student.summary.get("typed_slots", False)
        segmented = self.taught.summary.get("segmented", False)
        distilled, dev, _ = self.examples(self.taught.pairs("train"), folder / WORK, typed, segmented)
        real, lines = self.writable(folder, distilled, typed)
        model, summary = load_model(self.student.folder), Summary()
        if len(real):
            self.recipe.student.before_training(model, distilled, self.recipe.seed)
            mixed = self.written(folder, "mixed", lambda: self.mixed(real, distilled))
            summary = self.train(model, self.noised(mixed, typed), dev, folder)
        if not self.hardware.ranks.leads:
            return {}
        copy_model(self.student.folder, folder)
        scores = [each["bleu"] for each in summary.get("validations", [])]
        tried = {"lines": lines, "helped": bool(scores) and max(scores) > scores[0]}
        tried |= {"before": scores[0], "after": max(scores[1:])} if scores else {}
        if not tried["helped"]:
            return self.student.summary | tried
        save_weights(folder, model)
        longest = max(int(real.source.lengths.max()), self.student.summary["longest_source"])
        return self.student.summary | summary | tried | {"longest_source": longest}

    def writable(self, folder: Path, distilled: Pairs, typed: bool) -> tuple[Pairs, Summary]:
        """The real examples, and their counts. A student writes only the pieces that its teacher wrote."""
        data, encode = self.recipe.data, self.pieces.tokenizer().encode

        def encoded() -> Iterator[Encoded]:
            for pair in zip(self.real.lines("train.source"), self.real.lines("train.target"), strict=True):
                source, target = map(encode, pair)
                if not piece_fault(len(source), len(target), data.max_pieces, data.max_length_ratio):
                    yield source, target

        if len(made := self.written(folder, "encoded", encoded)):
            made, _, _ = self.examples(made, folder / WORK / "real", typed)
        known = set(distilled.target.piece_counts())
        kept = self.written(folder, "kept", lambda: (pair for pair in made if known.issuperset(pair[1])))
        return kept, {"kept": len(kept), "unwritable": len(made) - len(kept)}

    def mixed(self, real: Pairs, distilled: Pairs) -> Iterator[Encoded]:
        settings, share = self.training(), self.recipe.real_pairs.share
        whole = max(real.pieces()["target"] / share, distilled.pieces()["target"])
        pieces = min(whole, settings.max_steps * settings.batch_tokens * settings.accumulate)
        random = np.random.default_rng(self.recipe.seed)
        yield from sampled(real, pieces * share, random)
        yield from sampled(distilled, pieces * (1 - share), random)

    def messages(self, summary: Summary) -> Iterator[str]:
        found = "the student can write none of the real translations"
        if "after" in summary:
            found = f"dev BLEU is {summary['after']:.2f} with them, and {summary['before']:.2f} without"
        yield found + ("" if summary["helped"] else ", so it stays as it was")
