"""What every kind of student provides, and what it is given to export itself."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import PositiveInt

from ikki.corpus.batches import Pairs
from ikki.runtime.manifest import System
from ikki.settings import Preset, Settings
from ikki.text.subwords import Tokenizer
from ikki.training.settings import TrainingSettings

if TYPE_CHECKING:
    from ikki.evaluation.choosing import DevScores
    from ikki.nn.base import TranslationModel
    from ikki.nn.layers import Shape

Summary = dict[str, Any]


@dataclass(frozen=True)
class ExportJob:
    model: Any  # the kind's trained network
    decoding: Any  # the kind's `Decoding`
    folder: Path  # the model folder, which holds the tokenizer and the teacher already
    work: Path  # for files that do not ship
    tokenizer: Tokenizer
    distilled: Pairs  # what the student learnt from
    languages: tuple[str, str]
    seed: int
    system: System  # its tokenizers, abilities and source limit; the kind replaces the other fields
    # Writes the manifest, and scores dev. The system that is scored last ships.
    score: Callable[[System], "DevScores"]


class Student(TrainingSettings):
    """The recipe's `[student]` table. Each kind subclasses it, with its own keys and behaviour."""

    kind: str = "ctc"
    width: PositiveInt = 512
    feed_forward_width: PositiveInt = 2_048
    encoder_layers: PositiveInt = 6
    decoder_layers: PositiveInt = 6

    # As "module:name", and imported on use, so that reading a recipe need not wait for torch.
    network_class: ClassVar[str]
    exporter: ClassVar[str]  # takes an `ExportJob`; its summary has `dev_bleu`, in `float32` and in `int8`
    Decoding: ClassVar[type[Settings]] = Settings  # the kind's `[decoding]` table
    presets: ClassVar[Preset] = {}  # applied after the common ones
    blends_neighbours: ClassVar[bool] = False

    @classmethod
    def network(cls, shape: "Shape", **options: Any) -> "TranslationModel":
        """An untrained network. `options` are stored with its weights."""
        return resolve_name(cls.network_class)(shape, **options)

    def fit(self, distilled: Pairs) -> tuple[dict[str, Any], Summary]:
        """The network's options for this text, and what `metrics.json` should say of them."""
        return {}, {}

    def before_training(self, model: Any, distilled: Pairs, seed: int) -> None:
        """Give the network anything else that its loss needs."""

    def needs_teacher(self, decoding: Any) -> str | None:
        """If it translates only beside a teacher that ikki trained, the message for a recipe with none."""
        return None
