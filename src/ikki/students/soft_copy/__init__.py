"""The non-autoregressive student of Zhou and Keung (2020), with length-parallel decoding."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from ikki.corpus.batches import Pairs
from ikki.settings import Settings
from ikki.students.kind import ExportJob, Student, Summary

if TYPE_CHECKING:
    from ikki.nn.base import TranslationModel
    from ikki.nn.layers import Shape


class SoftCopyDecoding(Settings):
    length_rule: Literal["equal", "offset", "ratio"] = "equal"
    half_width: int = Field(default=5, ge=0, le=50)
    normalise_scores: bool = True
    dedup: bool = True


class SoftCopy(Student):
    normalise_kernel: bool = False

    Decoding = SoftCopyDecoding

    @staticmethod
    def network(shape: "Shape", **options: Any) -> "TranslationModel":
        from ikki.students.soft_copy.network import SoftCopyStudent

        return SoftCopyStudent(shape, **options)

    def fit(self, distilled: Pairs) -> tuple[dict[str, Any], Summary]:
        return {"normalise_kernel": self.normalise_kernel}, {}

    def needs_teacher(self, decoding: SoftCopyDecoding) -> str | None:
        advice = "include one, or set decoding.half_width = 0"
        return (
            f"a teacher that ikki trained reranks soft-copy candidates: {advice}"
            if decoding.half_width
            else None
        )

    def export(self, job: ExportJob) -> Summary:
        from ikki.students.soft_copy.export import export

        return export(job)
