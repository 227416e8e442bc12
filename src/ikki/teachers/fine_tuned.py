"""A borrowed teacher that learns from the recipe's pairs before it teaches."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from ikki.settings import Preset
from ikki.teachers.borrowed import Borrowed
from ikki.teachers.kind import Translate
from ikki.training.settings import TrainingSettings

if TYPE_CHECKING:
    from ikki.training.hardware import Hardware

# By family. T5's weights are some ten times as large as the others'.
LEARNING_RATES = {"t5": 1e-3, "mt5": 1e-3, "marian": 1e-4, "m2m_100": 1e-4}

_TUNING = {"optimiser": "adam", "schedule": "linear", "batch_tokens": 1_024, "accumulate": 1, "average": 1}
_UNREGULARISED = {"weight_decay": 0.0, "dropout": 0.0, "label_smoothing": 0.0}


class FineTuned(Borrowed, TrainingSettings):
    """The `extend` stage gives it the pieces that it lacks, and the `teacher` stage trains it."""

    fine_tune: Literal[True]

    presets: ClassVar[Preset] = {
        "borrowed teacher": {
            "teacher": _TUNING
            | _UNREGULARISED
            | {"learning_rate": lambda facts: LEARNING_RATES[facts.family], "most_epochs": 4}
            # Two epochs of 5,000 pairs, and at least one of any number.
            | {"budget": lambda facts: max(750 * facts.tuning**0.5, facts.tuning)}
        }
    }

    def open(self, folder: Path, summary: dict[str, Any], hardware: "Hardware", beam: int) -> Translate:
        """It has been taught codes, so a translation that breaks one is a fault."""
        from ikki.teachers.judging import breaks_codes
        from ikki.text.codes import CodeFinder

        translate, finder = super().open(folder, summary, hardware, beam), CodeFinder(*summary["languages"])
        return lambda lines: [
            each._replace(
                fault=each.fault or ("broken_codes" if breaks_codes(line, each.text, finder) else None)
            )
            for line, each in zip(lines, translate(lines), strict=True)
        ]
