"""Choosing int8 scales.

Activation scales are fixed here, from sample text. ONNX Runtime's dynamic ones are shared by a whole batch,
which would make a sentence's translation depend on its neighbours.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from ikki.corpus.batches import Pairs, Position
from ikki.nn.base import TranslationModel
from ikki.nn.layers import DepthwiseConvolution

# Without VNNI, x86 adds two unsigned × signed products in 16 bits: 2 · 255 · 64 fits, 2 · 255 · 127 not.
MATRIX_LEVELS = 64
EMBEDDING_LEVELS = 127  # only looked up, never multiplied


@dataclass
class Range:
    """The values that reach one matrix product. It always holds zero."""

    low: float = 0.0
    high: float = 0.0

    def widen(self, values: Tensor) -> None:
        self.low, self.high = min(self.low, values.min().item()), max(self.high, values.max().item())

    @property
    def scale(self) -> np.float32:
        return np.float32(max(self.high - self.low, 1e-6) / 255)

    @property
    def zero_point(self) -> np.uint8:
        return np.uint8(round(-self.low / self.scale))


Ranges = dict[nn.Module, Range]


def quantise_rows(matrix: Tensor, levels: int) -> tuple[Tensor, Tensor]:
    """[rows, columns] -> int8 values, and a scale for each row."""
    scales = matrix.detach().abs().amax(1).clamp(min=1e-8) / levels
    return (matrix.detach() / scales[:, None]).round().to(torch.int8), scales


@torch.no_grad()
def calibrate(model: TranslationModel, batches: Iterable[tuple[Tensor, Tensor]]) -> Ranges:
    """The input range of each linear layer and blend. The output projection's is filed under the decoder."""
    ranges: Ranges = {
        module: Range() for module in model.modules() if isinstance(module, nn.Linear | DepthwiseConvolution)
    }

    def record(seen: Range, _module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        seen.widen(inputs[0])

    hooks = [module.register_forward_pre_hook(partial(record, seen)) for module, seen in ranges.items()]
    final = ranges[model.decoder] = Range()
    hooks.append(model.decoder.register_forward_hook(lambda _module, _inputs, states: final.widen(states)))
    for source, target in batches:
        model.loss(source, target, label_smoothing=0.0)
    for hook in hooks:
        hook.remove()
    return ranges


def calibrate_on(model: TranslationModel, pairs: Pairs, seed: int) -> Ranges:
    sample = (batch for batch, _ in islice(pairs.stream(512, seed, Position()), 32))
    return calibrate(model, ((torch.tensor(batch.source), torch.tensor(batch.target)) for batch in sample))
