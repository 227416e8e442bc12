"""The training loop, for every kind of model."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from threading import Event
from typing import Any

import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from ikki.corpus.batches import Batch, Position, TrainingData
from ikki.errors import IkkiError
from ikki.nn.base import Trainable
from ikki.progress import progress_bar
from ikki.training.checkpoints import Checkpoints, Validation
from ikki.training.gradients import Gradients
from ikki.training.hardware import Hardware
from ikki.training.interrupts import deferred_interrupts
from ikki.training.optimiser import Optimiser
from ikki.training.settings import TrainingSettings
from ikki.training.validation import Validator

_LOG_EVERY_STEPS = 10
_SAVE_EVERY_SECONDS = 300

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    name: str
    train: TrainingData
    dev: Validator
    settings: TrainingSettings
    seed: int
    checkpoint_folder: Path
    log_folder: Path
    parent: Callable[[], tuple[dict[str, Tensor], int]] | None = None  # weights to go on from, and their step
    starts_trained: bool = False


class Trainer:
    """Starts from the job's checkpoint, if there is one."""

    def __init__(self, model: Trainable, job: Job, hardware: Hardware) -> None:
        self._model = model.to(hardware.device)
        self._job = job
        self._settings = job.settings
        self._hardware = hardware
        self._optimiser = Optimiser(model, job.settings, hardware.dtype)
        self._checkpoints = Checkpoints(job.checkpoint_folder)
        self._progress = self._checkpoints.restore(model, self._optimiser)
        self._inherits = bool(job.parent and not self._progress.step)
        if job.parent and self._inherits:
            self._inherit(*job.parent())
        self._gradients = Gradients(model, job.settings.label_smoothing, job.seed, hardware)
        self._saved_step = self._progress.step
        self._saved_at = time.monotonic()

    def _inherit(self, weights: dict[str, Tensor], step: int) -> None:
        """The schedule goes on from `step`. The optimiser starts afresh, and the data in a new order."""
        name = self._job.name
        if step >= self._settings.max_steps:
            raise IkkiError(
                f"{name}.continue_from has had {step} steps already; raise {name}.max_steps above that"
            )
        try:
            self._model.load_state_dict(weights)
        except RuntimeError:
            raise IkkiError(f"{name}.continue_from has another shape; leave it out") from None
        self._progress.step, self._progress.position = step, Position(epoch=step)

    def run(self) -> dict[str, Any]:
        """Train, leave the chosen weights in the model, and return a summary. Other ranks only take steps."""
        job, progress = self._job, self._progress
        self._hardware.claim_threads()
        resuming = f", resuming at step {progress.step}" if progress.step else ""
        logger.info(
            "%s: up to %d steps on %s%s", job.name, self._settings.max_steps, self._hardware, resuming
        )
        with deferred_interrupts() as interrupted:
            if not self._hardware.ranks.leads:
                deque(self._steps(interrupted), 0)
                return {}
            with (
                SummaryWriter(job.log_folder, purge_step=progress.step + 1) as board,
                progress_bar(job.name, self._settings.max_steps, progress.step) as show,
            ):
                # So that the first weights are kept if nothing beats them.
                if self._inherits or (job.starts_trained and not progress.validations):
                    self._validate(board)
                for loss in self._steps(interrupted):
                    self._record(loss, board)
                    show(progress.step)
        return self._choose_weights()

    def _steps(self, interrupted: Event) -> Iterator[Tensor]:
        """Yield each update's loss, until any rank has cause to stop."""
        job, progress, ranks = self._job, self._progress, self._hardware.ranks
        batches = job.train.stream(self._settings.batch_tokens, job.seed, progress.position)
        while True:
            finished, stopped = ranks.anyone(ranks.leads and self._finished(), interrupted.is_set())
            if stopped:
                if ranks.leads:
                    self._save()
                    logger.info("%s: saved at step %d", job.name, progress.step)
                ranks.wait()
                raise KeyboardInterrupt
            if finished:
                return
            yield self._step(batches)

    def _finished(self) -> bool:
        out_of_patience = (
            0
            < self._settings.patience
            <= self._progress.validations_without_gain(self._settings.warmup_steps)
        )
        return out_of_patience or self._progress.step >= self._settings.max_steps

    def _step(self, batches: Iterator[tuple[Batch, Position]]) -> Tensor:
        """One update. Returns its loss for each target piece."""
        progress, started = self._progress, time.perf_counter()
        drawn = list(islice(batches, self._settings.accumulate))
        progress.batch_making_seconds += time.perf_counter() - started
        self._model.train()
        with self._explaining_allocation_failures():
            loss = self._gradients.accumulate(drawn)
            self._optimiser.step(progress.step + 1)
        progress.position = drawn[-1][1]
        progress.step += 1
        progress.target_pieces += sum(batch.target_pieces for batch, _ in drawn)
        progress.step_seconds += time.perf_counter() - started
        return loss

    @contextmanager
    def _explaining_allocation_failures(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:  # the CPU's allocator has no exception of its own
            if not isinstance(error, torch.OutOfMemoryError) and "DefaultCPUAllocator" not in str(error):
                raise
            name, ranks = self._job.name, self._hardware.ranks
            where = f" on rank {ranks.rank}" if ranks.size > 1 else ""
            raise IkkiError(
                f"the {name} stage ran out of memory{where} at step {self._progress.step + 1}. "
                f"Free some, and the same command resumes; or lower {name}.batch_tokens "
                f"and raise {name}.accumulate to match"
            ) from None

    def _record(self, loss: Tensor, board: SummaryWriter) -> None:
        step = self._progress.step
        if step % _LOG_EVERY_STEPS == 0:
            self._check_finite([loss])
            board.add_scalar("train/loss", loss, step)
            board.add_scalar("train/learning_rate", self._settings.learning_rate_at(step), step)
        if step % self._settings.validate_every == 0 or step == self._settings.max_steps:
            self._validate(board)
        elif time.monotonic() - self._saved_at > _SAVE_EVERY_SECONDS:
            self._save()

    def _score(self) -> Validation:
        with torch.no_grad(), self._hardware.autocast():
            return Validation(self._progress.step, self._job.dev.score(self._model.eval()))

    def _validate(self, board: SummaryWriter) -> None:
        self._check_finite(list(self._model.parameters()))
        result = self._score()
        self._check_finite([torch.tensor(result.scores["loss"])])
        logger.info("%s: step %d, %s", self._job.name, result.step, result)
        for name, score in result.scores.items():
            board.add_scalar(f"dev/{name}", score, result.step)
        self._progress.validations.append(result)
        # In this order, a checkpoint never names a snapshot that is not on disk.
        self._checkpoints.snapshot(self._model, result.step)
        self._save()
        self._checkpoints.keep_snapshots({self._progress.best.step, *self._latest_steps()})

    def _save(self) -> None:
        self._check_finite(list(self._model.parameters()))
        now = time.monotonic()
        self._progress.seconds += now - self._saved_at
        self._checkpoints.save(self._model, self._optimiser, self._progress)
        self._saved_step, self._saved_at = self._progress.step, now

    def _check_finite(self, tensors: list[Tensor]) -> None:
        if not all(tensor.isfinite().all() for tensor in tensors):
            name = self._job.name
            kept = (
                f"The checkpoint from step {self._saved_step} is whole"
                if self._saved_step
                else "Nothing was saved"
            )
            raise IkkiError(
                f"the {name} stage's loss turned NaN or infinite by step {self._progress.step}. {kept}. "
                f"Set hardware.precision to fp32, and the same command resumes; or lower {name}.learning_rate"
            )

    def _latest_steps(self) -> list[int]:
        return [validation.step for validation in self._progress.validations[-self._settings.average :]]

    def _choose_weights(self) -> dict[str, Any]:
        """Checkpoint averaging, unless the best single checkpoint beats the mean on dev."""
        progress, steps = self._progress, self._latest_steps()
        self._model.load_state_dict(self._checkpoints.mean_weights(steps))
        chosen = self._score() if len(steps) > 1 else progress.validations[-1]
        if chosen.merit < progress.best.merit:
            chosen, steps = progress.best, [progress.best.step]
            self._model.load_state_dict(self._checkpoints.mean_weights(steps))
        self._model.cpu().eval()
        logger.info("%s: keeping step %s, %s", self._job.name, " + ".join(map(str, steps)), chosen)
        return {
            "dev": chosen.scores,
            "chosen_steps": steps,
            "steps": progress.step,
            "target_pieces": progress.target_pieces,
            "training_seconds": round(progress.seconds, 1),
            "batch_making_share": round(progress.batch_making_seconds / progress.step_seconds, 4),
            "parameters": sum(parameter.numel() for parameter in self._model.parameters()),
            "hardware": str(self._hardware),
            "validations": [{"step": result.step, **result.scores} for result in progress.validations],
        }
