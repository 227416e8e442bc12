"""The recipe's settings for a training stage. The defaults are the paper's; presets replace them."""

import math
from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from ikki.settings import Settings


class TrainingSettings(Settings):
    max_steps: PositiveInt = 300_000
    batch_tokens: PositiveInt = 4_000
    accumulate: PositiveInt = 16
    optimiser: Literal["adam", "muon"] = "adam"
    learning_rate: PositiveFloat = 0.0014
    warmup_steps: PositiveInt = 4_000
    schedule: Literal["inverse-sqrt", "linear"] = "inverse-sqrt"
    weight_decay: NonNegativeFloat = 0.0
    dropout: float = Field(default=0.1, ge=0, le=0.9)
    label_smoothing: float = Field(default=0.1, ge=0, lt=1)
    validate_every: PositiveInt = 1_000
    patience: NonNegativeInt = 5
    average: PositiveInt = 5
    continue_from: str | None = Field(default=None, pattern=r"^[a-z]+-[0-9a-f]{16}$")  # a stage in the store

    def learning_rate_at(self, step: int) -> float:
        """Steps count from 1."""
        if step <= self.warmup_steps:
            return self.learning_rate * step / self.warmup_steps
        if self.schedule == "inverse-sqrt":
            return self.learning_rate * math.sqrt(self.warmup_steps / step)
        return self.learning_rate * (self.max_steps + 1 - step) / (self.max_steps + 1 - self.warmup_steps)


class HardwareSettings(Settings):
    """No stage's identity depends on these, so a run can move between machines."""

    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    threads: int | None = Field(default=None, ge=1, le=1024)
