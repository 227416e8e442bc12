"""The optimiser: AdamW, or Muon on the hidden matrices with AdamW on the rest. Gradients are clipped."""

from collections import defaultdict

import torch
from torch import Tensor, nn

from ikki.training.muon import Muon
from ikki.training.settings import TrainingSettings

_MAX_GRADIENT_NORM = 1.0


def _weights(model: nn.Module, kind: type[nn.Linear | nn.Embedding]) -> list[Tensor]:
    return [each.weight for each in model.modules() if isinstance(each, kind) and each.weight.requires_grad]


class Optimiser:
    def __init__(self, model: nn.Module, settings: TrainingSettings, dtype: torch.dtype) -> None:
        self._settings = settings
        self._parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        hidden, embeddings = _weights(model, nn.Linear), _weights(model, nn.Embedding)
        muon = settings.optimiser == "muon"
        adam_groups = [
            {"params": embeddings if muon else embeddings + hidden, "weight_decay": settings.weight_decay},
            {
                "params": [parameter for parameter in self._parameters if parameter.ndim < 2],
                "weight_decay": 0.0,
            },
        ]
        self._parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(adam_groups, betas=(0.9, 0.98), fused=True)
        ]
        if muon:
            self._parts.append(Muon(hidden, settings.weight_decay, dtype))

    def step(self, step: int) -> None:
        nn.utils.clip_grad_norm_(self._parameters, _MAX_GRADIENT_NORM)
        for part in self._parts:
            for group in part.param_groups:
                group["lr"] = self._settings.learning_rate_at(step)
            part.step()
            part.zero_grad()

    def state(self) -> dict[str, Tensor]:
        """Flat, for safetensors: `part.parameter.name`."""
        return {
            f"{number}.{parameter}.{name}": tensor
            for number, part in enumerate(self._parts)
            for parameter, tensors in part.state_dict()["state"].items()
            for name, tensor in tensors.items()
        }

    def load_state(self, flat: dict[str, Tensor]) -> None:
        states: list[dict[int, dict[str, Tensor]]] = [defaultdict(dict) for _ in self._parts]
        for key, tensor in flat.items():
            number, parameter, name = key.split(".")
            states[int(number)][int(parameter)][name] = tensor
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(part.state_dict() | {"state": state})
