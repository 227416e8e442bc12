"""Translating with a model that is still in torch, on the device that trains it."""

import torch
from torch.nn.utils.rnn import pad_sequence

from ikki.nn.transformer import Transformer
from ikki.text.pieces import PAD
from ikki.training.hardware import Hardware

_BATCH_TOKENS = {"cpu": 4_096, "cuda": 32_768}


@torch.no_grad()
def translate_greedily(model: Transformer, sources: list[list[int]], hardware: Hardware) -> list[list[int]]:
    """In the order given, though batches are of like length."""
    hardware.claim_threads()
    model.to(hardware.device).eval()
    order = sorted(range(len(sources)), key=lambda index: -len(sources[index]))
    written: dict[int, list[int]] = {}
    while len(written) < len(order):
        size = _BATCH_TOKENS[hardware.device.type] // (len(sources[order[len(written)]]) + 1)
        batch = order[len(written) : len(written) + size]
        rows = [torch.tensor(sources[index], dtype=torch.int64) for index in batch]
        source = pad_sequence(rows, batch_first=True, padding_value=PAD).to(hardware.device)
        with hardware.autocast():
            written.update(zip(batch, model.translate(source, (source != PAD).sum(1)), strict=True))
    return [written[index] for index in range(len(sources))]
