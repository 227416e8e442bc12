"""What every kind of teacher provides."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from pydantic import PositiveInt

from ikki.runtime.manifest import System
from ikki.settings import Preset, Settings

if TYPE_CHECKING:
    from ikki.training.hardware import Hardware

FOLDER = "teacher"  # in the convert stage, and in a model folder
SHAPE_KEYS = {"width", "feed_forward_width", "heads", "encoder_layers", "decoder_layers", "rotary"}


class Translation(NamedTuple):
    text: str
    fault: str | None = None  # one that only the teacher can see, such as "too_long"
    ids: list[int] | None = None  # the pieces that it wrote, if it has any


Translate = Callable[[list[str]], list[Translation]]


class Teacher(Settings):
    """The recipe's `[teacher]` table. Where ikki trains no teacher, the shape sizes the student."""

    width: PositiveInt = 512
    feed_forward_width: PositiveInt = 2_048
    heads: PositiveInt = 8
    encoder_layers: PositiveInt = 6
    decoder_layers: PositiveInt = 6
    rotary: bool = False

    presets: ClassVar[Preset] = {}  # its own rows

    @property
    def shape(self) -> dict[str, Any]:
        return self.model_dump(include=SHAPE_KEYS)

    def identity(self) -> dict[str, Any]:
        """All that its translations depend on, beside the languages."""
        return self.model_dump(exclude=SHAPE_KEYS, mode="json")

    def convert(self, folder: Path, tags: tuple[str, str]) -> dict[str, Any]:
        """Write what `open` needs. The summary may hold an `origin` and, if it can ship, a `system`."""
        return {}

    def open(self, folder: Path, summary: dict[str, Any], hardware: "Hardware", beam: int) -> Translate:
        """A function that translates lines. By default, with the CTranslate2 model that `system` names."""
        from ikki.teachers.local import open_local

        return open_local(folder, System(**summary["system"]), hardware, beam)
