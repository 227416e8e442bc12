"""The default student: non-autoregressive, trained with CTC, and in need of no length or teacher."""

from typing import Any, ClassVar

from pydantic import Field, field_validator

from ikki.corpus.alignment import learn_translation_table
from ikki.corpus.batches import Pairs
from ikki.settings import Preset, Settings
from ikki.students.ctc.sizing import fit_options
from ikki.students.kind import Student, Summary


class CtcDecoding(Settings):
    ngrams: bool = True
    blank_penalty: float | None = Field(default=None, ge=-10, le=10)


class Ctc(Student):
    frames_per_piece: int | None = Field(default=None, ge=1, le=8)
    reorder: bool = False
    label_smoothing: float = 0.0

    network_class = "ikki.students.ctc.network:CtcStudent"
    exporter = "ikki.students.ctc.export:export"
    Decoding = CtcDecoding
    blends_neighbours = True
    presets: ClassVar[Preset] = {
        # People's translations hold the terms that a small teacher gets wrong.
        "cpu, own teacher, word orders agree": {"real_pairs": {"share": 0.5}},
        "cpu, word orders differ": {"student": {"reorder": True}},
        # It is as slow to learn a new word order as its teacher is.
        "cpu, many pairs, own teacher, word orders differ": {
            "student": {"budget": lambda facts: max(21_000 * facts.root, 2 * facts.distilled)}
        },
        # An encoder layer costs half a decoder layer, which has two frames a piece, and is worth as much.
        "cpu, usual teacher, word orders agree": {
            "student": {"width": 128, "encoder_layers": 2, "decoder_layers": 1}
        },
        # With less text to learn from, two layers fall behind the teacher.
        "cpu, usual teacher, word orders agree, little parallel text": {"student": {"encoder_layers": 3}},
    }

    @field_validator("label_smoothing")
    @classmethod
    def _no_smoothing(cls, smoothing: float) -> float:
        if smoothing:
            raise ValueError("the CTC loss takes no label_smoothing")
        return smoothing

    def fit(self, distilled: Pairs) -> tuple[dict[str, Any], Summary]:
        return fit_options(distilled, self.frames_per_piece, self.reorder)

    def before_training(self, model: Any, distilled: Pairs, seed: int) -> None:
        if self.reorder:
            table = learn_translation_table(distilled, model.shape.vocabulary_size, seed)
            model.ordering.learn_from(table.pieces, table.probabilities)
