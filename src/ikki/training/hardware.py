"""Choosing the device and the precision."""

from dataclasses import dataclass

import torch

from ikki.errors import IkkiError
from ikki.runtime.engine import available_cores
from ikki.training.ranks import ALONE, Ranks
from ikki.training.settings import HardwareSettings

_DEFAULT_THREADS = torch.get_num_threads()  # read before any engine can change it


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype
    threads: int
    ranks: Ranks = ALONE

    def claim_threads(self) -> None:
        """CTranslate2 shares torch's OpenMP, and leaves it set to one thread."""
        torch.set_num_threads(self.threads)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def __str__(self) -> str:
        precision = "bf16" if self.dtype == torch.bfloat16 else "fp32"
        ranks = f", in each of {self.ranks.size} ranks" if self.ranks.size > 1 else ""
        return f"{self.device.type}, {precision}, {self.threads} threads{ranks}"


def choose_hardware(settings: HardwareSettings, ranks: Ranks = ALONE) -> Hardware:
    if settings.device == "cuda" and not torch.cuda.is_available():
        raise IkkiError("hardware.device is cuda, but torch finds no CUDA device")
    cuda = settings.device != "cpu" and torch.cuda.is_available()
    if cuda and ranks.local_rank >= torch.cuda.device_count():
        raise IkkiError(
            f"this machine has {ranks.local_size} ranks, but {torch.cuda.device_count()} CUDA devices"
        )
    if cuda:
        torch.cuda.set_device(ranks.local_rank)
        # cuDNN's attention is planned anew for each shape, and nearly every batch has a new one.
        torch.backends.cuda.enable_cudnn_sdp(False)
    # Emulated bf16 is several times slower than fp32, so only native support counts.
    native = (
        torch.cuda.is_bf16_supported(including_emulation=False)
        if cuda
        else torch.cpu._is_avx512_bf16_supported()
    )
    bf16 = native if settings.precision == "auto" else settings.precision == "bf16"
    # torchrun leaves each of a machine's several ranks one thread.
    threads = _DEFAULT_THREADS if ranks.local_size == 1 else max(available_cores() // ranks.local_size, 1)
    return Hardware(
        torch.device(f"cuda:{ranks.local_rank}" if cuda else "cpu"),
        torch.bfloat16 if bf16 else torch.float32,
        settings.threads or threads,
        ranks,
    )
