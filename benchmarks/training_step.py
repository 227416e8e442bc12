"""A teacher's forward and backward pass on one thread, with the engine's attention and with torch's.

python benchmarks/training_step.py
"""

import time
from itertools import product
from statistics import median
from unittest.mock import patch

import torch
from torch import Tensor

from ikki.nn import native_attention
from ikki.nn.layers import Shape
from ikki.nn.transformer import Transformer
from ikki.training.hardware import Hardware, choose_hardware
from ikki.training.settings import HardwareSettings

_PIECES, _VOCABULARY, _TRIES = 1_024, 6_000, 9


def seconds(model: Transformer, batch: Tensor, hardware: Hardware, native: bool) -> float:
    model.zero_grad()
    started = time.perf_counter()
    with patch.object(native_attention, "is_suited", lambda _: native), hardware.autocast():
        loss = model.loss(batch, batch, 0.1)
    loss.backward()
    return time.perf_counter() - started


def main() -> None:
    hardware = choose_hardware(HardwareSettings(device="cpu", threads=1))
    hardware.claim_threads()
    torch.manual_seed(1)
    print(hardware)
    for width, length in product((128, 256), (10, 40)):
        model = Transformer(Shape(_VOCABULARY, width, 2 * width, 4, 3, 3, dropout=0.1))
        batch = torch.randint(100, _VOCABULARY, (_PIECES // length, length))
        # In turns, so that a drift in the machine's speed falls on both.
        turns = [[seconds(model, batch, hardware, native) for native in (False, True)] for _ in range(_TRIES)]
        theirs, ours = (1_000 * median(each) for each in zip(*turns, strict=True))
        print(
            f"{width} wide, {length} pieces: {theirs:.0f} ms, then {ours:.0f} ms: {theirs / ours:.2f} times"
        )


if __name__ == "__main__":
    main()
