"""Resolving a recipe: a value for every key, from the recipe, the presets and what is known of the data."""

import math
from dataclasses import dataclass, field
from typing import Any

from ikki.errors import IkkiError
from ikki.recipe.presets import CPU_SHAPE, FEW_PAIRS, LITTLE_PARALLEL, MUCH_MONOLINGUAL, PRESETS
from ikki.recipe.schema import Recipe
from ikki.recipe.word_order import word_orders_differ
from ikki.teachers.trained import Trained
from ikki.text.languages import written_without_spaces


@dataclass(frozen=True)
class Facts:
    """Stages replace these guesses as they finish, and always before a stage uses what follows from them."""

    pairs: int = FEW_PAIRS  # parallel or, with no teacher to train, distilled
    sources: int = FEW_PAIRS  # real lines in the student's text
    characters: int = 100  # distinct ones: Japanese needs thousands of pieces for those alone
    pieces: int = 400_000  # on the target side of the pairs
    distilled: int = 400_000  # on the target side of the student's text
    pretraining: int = 800_000  # in both languages
    tuning: int = 400_000  # on the target side of the pairs, in a borrowed teacher's own pieces
    family: str = "marian"  # that teacher's
    monolingual: int = 2_000_000  # in both languages
    teacher_steps: int | None = None  # that it took on the real pairs
    rounds: int | None = None  # of back-translation, once it is known that no more will pay
    has_old_domain: bool = True  # false if the teacher starts from a model that never translated this way
    given_shape: dict[str, Any] = field(default_factory=dict)  # of the model that the teacher starts from

    @property
    def root(self) -> float:
        return math.sqrt(self.pieces)


class Plan:
    """`recipe` is the resolved recipe, and `origins` says where each dotted key that it filled came from."""

    def __init__(self, written: Recipe, facts: Facts) -> None:
        self.written, self.recipe, self.facts = written, written, facts
        self.origins: dict[str, str] = {}
        data, differ = written.data, word_orders_differ(*written.languages)
        self._holding = {written.preset, "few pairs" if facts.pairs < FEW_PAIRS else "many pairs"}
        self._note("word orders differ" if differ else "word orders agree")
        self._note("lengths differ", differ or any(map(written_without_spaces, written.tags)))
        self._note("Japanese", "ja" in written.languages)  # which alone has bunsetsu
        self._note("own teacher", written.trains_teacher)
        self._note("borrowed teacher", written.is_given_teacher)
        self._note("fine-tuned teacher", written.fine_tunes_teacher)
        self._note("no monolingual source", not data.mono_source)
        self._note("little parallel text", facts.pieces < LITTLE_PARALLEL)
        self._note("much monolingual text", facts.monolingual > MUCH_MONOLINGUAL)
        from_nothing = written.trains_teacher and not written.starting_model
        self._note("monolingual text in both", from_nothing and bool(data.mono_source and data.mono_target))

        self._budget("pretrain", facts.pretraining)
        self._note("pre-training", self.recipe.pretrains)
        self._note("fine-tuning", self.recipe.pretrains or bool(written.starting_model))
        if not facts.has_old_domain:
            self._fill("adapting", "the model that it starts from", old_share=0.0)
        self._note("adapting", self.recipe.rehearses)
        for table in "tokenizer", "distil", "decoding":
            self._apply(table)
        if self.recipe.tokenizer.vocabulary_size < facts.characters + 900:
            self._fill("tokenizer", "room for the characters", vocabulary_size=facts.characters + 900)
        self._budget("teacher", facts.tuning if written.fine_tunes_teacher else facts.pieces)
        self._fill("teacher", "the model that it starts from", **facts.given_shape)
        self._plan_rounds()
        self._shape_student()
        self._budget("student", facts.distilled)
        self._plan_real_pairs()

    def _note(self, fact: str, holds: bool = True) -> None:
        self._holding |= {fact} if holds else set()

    def _fill(self, table: str, origin: str, **values: Any) -> None:
        """Set those keys that the table has, and that the recipe leaves out or sets to `auto`."""
        written = getattr(self.written, table)
        unset = {key for key, value in written if key not in written.model_fields_set or value == "auto"}
        values = {key: value for key, value in values.items() if key in unset}
        filled = getattr(self.recipe, table).model_copy(update=values)
        self.recipe = self.recipe.model_copy(update={table: filled})
        self.origins |= {f"{table}.{key}": origin for key in values}

    def _apply(self, table: str) -> dict[str, Any]:
        """Fill the table from the rows whose facts hold, and return their values."""
        merged: dict[str, Any] = {}
        own = self.written.teacher.presets | self.written.student.presets
        for name, row in [*PRESETS.items(), *own.items()]:
            if self._holding >= set(filter(None, name.split(", "))):
                given = row.get(table, {}).items()
                values = {key: value(self.facts) if callable(value) else value for key, value in given}
                self._fill(table, f"preset: {name or self.written.student.kind}", **values)
                merged |= values
        return merged

    def _budget(self, table: str, epoch: int) -> None:
        """`epoch` is in target pieces. Warm-up, validation and dropout follow `max_steps`."""
        preset, settings = self._apply(table), getattr(self.recipe, table)
        if not hasattr(settings, "max_steps"):
            return
        update, stretch = settings.batch_tokens * settings.accumulate, preset.get("stretch", 1)
        if "budget" not in preset:
            if table != "pretrain":  # the papers count patience in epochs
                self._fill(table, "one epoch", validate_every=math.ceil(epoch / update))
            return
        budget = stretch * min(preset["budget"], preset.get("most_epochs", 60) * epoch)
        self._fill(table, f"a budget of {budget:,.0f} pieces", max_steps=max(round(budget / update), 50))
        steps = getattr(self.recipe, table).max_steps
        warmup, between = min(math.ceil(steps / 20), 1_000), max(math.ceil(steps / 10), 25)
        self._fill(table, "max_steps", warmup_steps=warmup, validate_every=between)
        epochs = steps * update / (stretch * epoch)
        if "dropout" not in preset:
            dropout = 0.3 if epochs > 20 else 0.2 if epochs > 8 else 0.1 if epochs > 4 else 0.0
            self._fill(table, "the number of epochs", dropout=dropout)

    def _plan_rounds(self) -> None:
        teacher, facts = self.recipe.teacher, self.facts
        if not (
            isinstance(teacher, Trained) and self.written.trains_teacher and self.written.data.mono_target
        ):
            return
        steps = max((facts.teacher_steps or teacher.max_steps) // 2, 1)
        same = teacher.model_dump(include={"batch_tokens", "learning_rate", "dropout", "feed_forward_width"})
        self._fill("backtranslation", "half the teacher's steps", max_steps=steps)
        self._fill("backtranslation", "the teacher", **same)
        self._apply("backtranslation")
        if facts.rounds is not None:
            self._fill("backtranslation", "as many as paid", rounds=facts.rounds)

    def _plan_real_pairs(self) -> None:
        student = self.recipe.student
        self._fill("real_pairs", "a fifth of the student's", max_steps=math.ceil(student.max_steps / 5))
        self._fill("real_pairs", "a quarter of the student's", learning_rate=student.learning_rate / 4)
        self._apply("real_pairs")

    def _shape_student(self) -> None:
        """Refuse one that cannot start from the teacher's weights."""
        teacher, own = self.recipe.teacher, self.written.trains_teacher
        unit = f"a multiple of twice teacher.heads ({teacher.heads})"
        if teacher.width % (2 * teacher.heads):
            raise IkkiError(f"teacher.width ({teacher.width}) must be {unit}")
        self._note("usual teacher", own and teacher.shape.items() >= CPU_SHAPE.items())
        self._fill("student", "the teacher", width=teacher.width, encoder_layers=teacher.encoder_layers)
        self._apply("student")
        width = self.recipe.student.width
        inner = max(teacher.feed_forward_width * width // teacher.width, 1)
        self._fill("student", "the teacher's proportion", feed_forward_width=inner)
        self._note("half-width student", own and 2 * width <= teacher.width)
        if width > teacher.width or width % (2 * teacher.heads):
            raise IkkiError(f"student.width ({width}) must be {unit}, and at most {teacher.width}")
        if self.recipe.student.feed_forward_width > (most := teacher.feed_forward_width):
            raise IkkiError(f"student.feed_forward_width must be at most the teacher's ({most})")


def resolve(recipe: Recipe, facts: Facts | None = None) -> Plan:
    return Plan(recipe, facts or Facts())
