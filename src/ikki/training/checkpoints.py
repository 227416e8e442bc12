"""What a training stage keeps on disk: one checkpoint to resume from, and snapshots of validated weights."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ikki.corpus.batches import Position
from ikki.errors import IkkiError
from ikki.files import replacing
from ikki.training.optimiser import Optimiser

CHECKPOINT = "checkpoint.safetensors"


@dataclass(frozen=True)
class Validation:
    step: int
    scores: dict[str, float]  # the criterion first

    @property
    def merit(self) -> tuple[float, float]:
        """Loss breaks ties, because BLEU can sit at zero while a model is learning."""
        return next(iter(self.scores.values())), -self.scores["loss"]

    def __str__(self) -> str:
        return "dev " + ", ".join(f"{name} {score:.2f}" for name, score in self.scores.items())


@dataclass
class Progress:
    """All that resuming needs beside the tensors. The random state is a function of the seed and the step."""

    step: int = 0
    position: Position = field(default_factory=Position)
    target_pieces: int = 0
    seconds: float = 0.0
    step_seconds: float = 0.0
    batch_making_seconds: float = 0.0
    validations: list[Validation] = field(default_factory=list)

    @property
    def best(self) -> Validation:
        return max(self.validations, key=lambda validation: validation.merit)

    def validations_without_gain(self, warmup_steps: int) -> int:
        """For early stopping. Validations during the learning rate's warm-up do not count."""
        since = max(self.best.step, warmup_steps) if self.validations else 0
        return sum(validation.step > since for validation in self.validations)


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._checkpoint = folder / CHECKPOINT

    def save(self, model: nn.Module, optimiser: Optimiser, progress: Progress) -> None:
        """One file, so that its parts can never come from different steps."""
        tensors = {f"model/{name}": tensor for name, tensor in model.state_dict().items()}
        tensors |= {f"optimiser/{name}": tensor for name, tensor in optimiser.state().items()}
        self._write(self._checkpoint, tensors, {"progress": json.dumps(asdict(progress))})

    def restore(self, model: nn.Module, optimiser: Optimiser) -> Progress:
        if not self._checkpoint.exists():
            return Progress()
        parts: dict[str, dict[str, Tensor]] = {"model": {}, "optimiser": {}}
        for key, tensor in self._read(self._checkpoint).items():
            part, name = key.split("/")
            parts[part][name] = tensor.clone()  # a mapped file cannot be replaced on Windows
        model.load_state_dict(parts["model"])
        optimiser.load_state(parts["optimiser"])
        with safe_open(self._checkpoint, "pt") as file:
            saved = json.loads(file.metadata()["progress"])
        saved["position"] = Position(**saved["position"])
        saved["validations"] = [Validation(**validation) for validation in saved["validations"]]
        return Progress(**saved)

    def weights(self) -> tuple[dict[str, Tensor], int]:
        """The checkpoint's weights and step, for another run to continue from."""
        tensors = self._read(self._checkpoint)
        with safe_open(self._checkpoint, "pt") as file:
            step = json.loads(file.metadata()["progress"])["step"]
        return {key[6:]: tensor for key, tensor in tensors.items() if key.startswith("model/")}, step

    def snapshot(self, model: nn.Module, step: int) -> None:
        self._write(self._snapshot_path(step), model.state_dict(), {})

    def keep_snapshots(self, steps: set[int]) -> None:
        for path in set(self._folder.glob("step-*.safetensors")) - set(map(self._snapshot_path, steps)):
            path.unlink()

    def mean_weights(self, steps: list[int]) -> dict[str, Tensor]:
        mean: dict[str, Tensor] = {}
        for step in steps:
            for name, tensor in self._read(self._snapshot_path(step)).items():
                mean[name] = mean.get(name, 0) + tensor / len(steps)
        return mean

    def _snapshot_path(self, step: int) -> Path:
        return self._folder / f"step-{step}.safetensors"

    def _read(self, path: Path) -> dict[str, Tensor]:
        try:
            return load_file(path)
        except (SafetensorError, OSError) as error:
            raise IkkiError(f"{path} is damaged ({error}). Delete its folder to restart this stage") from None

    def _write(self, path: Path, tensors: dict[str, Tensor], metadata: dict[str, str]) -> None:
        try:
            with replacing(path) as temporary:
                save_file(tensors, temporary, metadata)
        except (SafetensorError, OSError) as error:
            raise IkkiError(
                f"could not save {path}: {error}. Any earlier checkpoint is whole; "
                "free some disk space, then run the same command to resume"
            ) from None
