"""The autoregressive student, with a deep encoder and a shallow decoder (Kasai et al., 2021).

Its network and its loss are the teacher's.
"""

from typing import Any, ClassVar

from ikki.corpus.batches import Pairs
from ikki.settings import Preset
from ikki.students.kind import Student, Summary


class Autoregressive(Student):
    network_class = "ikki.nn.transformer:Transformer"
    exporter = "ikki.students.autoregressive.export:export"
    presets: ClassVar[Preset] = {
        "": {"student": {"decoder_layers": 1}},
        "cpu, usual teacher, word orders agree": {"student": {"width": 128}},
    }

    def fit(self, distilled: Pairs) -> tuple[dict[str, Any], Summary]:
        return {"target_pieces": sorted(distilled.target.piece_counts())}, {}
