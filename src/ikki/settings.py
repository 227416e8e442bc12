"""The base of every group of recipe settings."""

from typing import Any

from pydantic import BaseModel, ConfigDict

# Rows of values by section and key. A row applies if all the facts in its name hold, as in "cpu, few pairs".
Preset = dict[str, dict[str, dict[str, Any]]]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
