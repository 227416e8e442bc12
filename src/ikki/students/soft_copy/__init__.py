"""The non-autoregressive student of Zhou and Keung (2020), with length-parallel decoding."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from ikki.corpus.batches import Pairs
from ikki.settings import Preset, Settings
from ikki.students.kind import Student, Summary


class SoftCopyDecoding(Settings):
    length_rule: Literal["equal", "offset", "ratio"] = "equal"
    half_width: int = Field(default=5, ge=0, le=50)
    normalise_scores: bool = True
    dedup: bool = True


class SoftCopy(Student):
    normalise_kernel: bool = False

    network_class = "ikki.students.soft_copy.network:SoftCopyStudent"
    exporter = "ikki.students.soft_copy.export:export"
    Decoding = SoftCopyDecoding
    presets: ClassVar[Preset] = {
        "": {"distil": {"beam": 1}},  # the paper's student learns from greedy output
        **{name: {"decoding": {"length_rule": "offset"}} for name in ("demo", "cpu")},
        **{f"{name}, lengths differ": {"decoding": {"length_rule": "ratio"}} for name in ("demo", "cpu")},
    }

    def fit(self, distilled: Pairs) -> tuple[dict[str, Any], Summary]:
        return {"normalise_kernel": self.normalise_kernel}, {}

    def needs_teacher(self, decoding: SoftCopyDecoding) -> str | None:
        advice = "include one, or set decoding.half_width = 0"
        return (
            f"a teacher that ikki trained reranks soft-copy candidates: {advice}"
            if decoding.half_width
            else None
        )
