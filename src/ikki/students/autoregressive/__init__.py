"""The autoregressive student, with a deep encoder and a shallow decoder (Kasai et al., 2021).

Its network and its loss are the teacher's.
"""

from typing import TYPE_CHECKING, Any

from ikki.corpus.batches import Pairs
from ikki.students.kind import ExportJob, Student, Summary

if TYPE_CHECKING:
    from ikki.nn.base import TranslationModel
    from ikki.nn.layers import Shape


class Autoregressive(Student):
    @staticmethod
    def network(shape: "Shape", **options: Any) -> "TranslationModel":
        from ikki.nn.transformer import Transformer

        return Transformer(shape, **options)

    def fit(self, distilled: Pairs) -> tuple[dict[str, Any], Summary]:
        return {"target_pieces": sorted(distilled.target.piece_counts())}, {}

    def export(self, job: ExportJob) -> Summary:
        from ikki.students.autoregressive.export import export

        return export(job)
