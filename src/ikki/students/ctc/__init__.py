"""The default student: non-autoregressive, trained with CTC, and in need of no length or teacher."""

from typing import TYPE_CHECKING, Any

from pydantic import Field, field_validator

from ikki.corpus.alignment import learn_translation_table
from ikki.corpus.batches import Pairs
from ikki.settings import Settings
from ikki.students.ctc.sizing import fit_options
from ikki.students.kind import ExportJob, Student, Summary

if TYPE_CHECKING:
    from ikki.nn.base import TranslationModel
    from ikki.nn.layers import Shape


class CtcDecoding(Settings):
    ngrams: bool = False
    blank_penalty: float | None = Field(default=None, ge=-10, le=10)


class Ctc(Student):
    frames_per_piece: int | None = Field(default=None, ge=1, le=8)
    reorder: bool = False

    Decoding = CtcDecoding
    blends_neighbours = True

    @field_validator("label_smoothing")
    @classmethod
    def _no_smoothing(cls, smoothing: float) -> float:
        if smoothing:
            raise ValueError("the CTC loss takes no label_smoothing")
        return smoothing

    @staticmethod
    def network(shape: "Shape", **options: Any) -> "TranslationModel":
        from ikki.students.ctc.network import CtcStudent

        return CtcStudent(shape, **options)

    def fit(self, distilled: Pairs) -> tuple[dict[str, Any], Summary]:
        return fit_options(distilled, self.frames_per_piece, self.reorder)

    def before_training(self, model: Any, distilled: Pairs, seed: int) -> None:
        if self.reorder:
            table = learn_translation_table(distilled, model.shape.vocabulary_size, seed)
            model.ordering.learn_from(table.pieces, table.probabilities)

    def export(self, job: ExportJob) -> Summary:
        from ikki.students.ctc.export import export

        return export(job)
