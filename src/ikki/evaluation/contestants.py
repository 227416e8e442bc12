"""The benchmark's systems, each timed inside a process of its own so that its memory is its own."""

import logging
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ikki.runtime.autoregressive import Framing
from ikki.runtime.manifest import read_manifest
from ikki.runtime.translator import Translator
from ikki.text.normalising import normalise_source
from ikki.text.pieces import output_limit

Translate = Callable[[list[str]], list[str]]

_LONGEST_OUTPUT = 256  # pieces, as CTranslate2 has by default


@dataclass(frozen=True)
class Contestant:
    """A mode of `Translator` or, given a beam, that system in CTranslate2 with none of ikki around it."""

    name: str
    model: Path
    mode: str
    threads: int
    bare_beam: int | None = None
    batch_size: int | None = None

    def open(self) -> Translate:
        if self.bare_beam is None:
            return Translator(self.model, self.mode, self.threads).translate
        import ctranslate2
        import sentencepiece

        manifest = read_manifest(self.model)
        system = manifest.systems[self.mode].portable or manifest.systems[self.mode]
        manifest.check_files(self.model, system)
        source, target = (
            sentencepiece.SentencePieceProcessor(str(self.model / system.tokenizers[side]))
            for side in ("source", "target")
        )
        framing = Framing(**system.options)
        engine = ctranslate2.Translator(
            str(self.model / system.path), compute_type="int8", inter_threads=self.threads, intra_threads=1
        )

        def translate(lines: list[str]) -> list[str]:
            sources = [framing.source(source.encode(normalise_source(line), out_type=str)) for line in lines]
            order = sorted(range(len(lines)), key=lambda place: -len(sources[place]))
            size, pending = self.batch_size or len(lines), dict[int, Any]()
            for start in range(0, len(lines), size):
                places = order[start : start + size]
                # With CTranslate2's own limit, one loop holds its batch up for 256 steps, and flatters ikki.
                results = engine.translate_batch(
                    [sources[place] for place in places],
                    framing.prefixes(len(places)),
                    beam_size=self.bare_beam,
                    max_decoding_length=min(output_limit(len(sources[places[0]])), _LONGEST_OUTPUT),
                    asynchronous=True,
                )
                pending.update(zip(places, results, strict=True))
            return [target.decode(framing.target(pending[place].result())) for place in range(len(lines))]

        return translate


# The functions below run in the worker process.
_translate: Translate


def load(contestant: Contestant) -> None:
    global _translate
    logging.disable(logging.WARNING)  # printing is no part of the time
    _translate = contestant.open()


def time_together(lines: list[str]) -> tuple[float, list[str]]:
    started = time.perf_counter()
    translations = _translate(lines)
    return time.perf_counter() - started, translations


def time_each(lines: list[str]) -> list[tuple[float, list[str]]]:
    return [time_together([line]) for line in lines]


def peak_memory_bytes() -> int:
    if sys.platform == "linux":  # where `ru_maxrss` would carry the parent's peak over
        status = Path("/proc/self/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])
    elif sys.platform == "win32":  # noqa: RET505  # mypy follows only this form
        import psutil

        return psutil.Process().memory_info().peak_wset
    else:
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # in bytes on macOS
