"""Running an autoregressive model in CTranslate2."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakSet

from ikki.errors import IkkiError
from ikki.runtime.engine import WIDER_BEAM, Ids, Rated
from ikki.runtime.manifest import System
from ikki.text.pieces import output_limit
from ikki.text.subwords import Tokenizer


@dataclass(frozen=True)
class Framing:
    """What a borrowed teacher wants around a sentence: a task's prefix, language codes, an end token."""

    source_start: Sequence[str] = ()
    source_end: Sequence[str] = ()
    target_start: Sequence[str] = ()

    def source(self, pieces: list[str]) -> list[str]:
        return [*self.source_start, *pieces, *self.source_end]

    def prefixes(self, count: int) -> list[list[str]] | None:
        return [list(self.target_start)] * count if self.target_start else None

    def target(self, result: Any) -> list[str]:
        return result.hypotheses[0][len(self.target_start) :]


class AutoregressiveEngine:
    def __init__(
        self,
        folder: Path,
        source: Tokenizer,
        target: Tokenizer,
        threads: int,
        beam: int = 1,
        device: str = "cpu",
        framing: Framing | None = None,
    ) -> None:
        """`device` is as torch writes it: cpu, cuda or cuda:1."""
        import ctranslate2  # here, so that the CTC student and training run without it

        kind, _, index = device.partition(":")
        if kind == "cuda" and ctranslate2.get_cuda_device_count() <= int(index or 0):
            raise IkkiError(f"the device is {device}, but CTranslate2 finds no such CUDA device")
        self.batch_pieces = (16_384 if kind == "cuda" else 1_024) // beam
        try:
            self._open = partial(
                ctranslate2.Translator,
                str(folder.absolute()),
                kind,
                device_index=int(index or 0),
                inter_threads=threads,
                intra_threads=1,
            )
            self._opened: Any = self._open()
            _ENGINES.add(self)
            if kind == "cuda":  # cuBLAS is loaded at the first product, and may be missing
                self._model.translate_batch([source.pieces[-1:]], beam_size=1, max_decoding_length=1)
        except (RuntimeError, ValueError) as error:
            raise IkkiError(f"CTranslate2 cannot open {folder} on {device}: {error}") from None
        self._source, self._target, self._beam, self._framing = source, target, beam, framing or Framing()

    @property
    def _model(self) -> Any:
        if self._opened is None:
            self._opened = self._open()
        return self._opened

    def abandon_threads(self) -> None:
        """A forked child has none of CTranslate2's threads. It opens the model anew when it needs it."""
        import ctypes

        # Freeing the old model would wait for those threads for ever.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._opened))
        self._opened = None

    def translate(self, sources: list[Ids]) -> list[Ids]:
        """A result as long as `output_limit` never reached its end token."""
        return [self._target.look_up(self._framing.target(result)) for result in self._decode(sources, False)]

    def rate(self, sources: list[Ids]) -> list[Rated]:
        return [self._rated(result)[0] for result in self._decode(sources, True)]

    def alternatives(self, sources: list[Ids]) -> list[list[Rated]]:
        """A wider beam's best few."""
        return list(map(self._rated, self._decode(sources, True, WIDER_BEAM)))

    def _rated(self, result: Any) -> list[Rated]:
        # CTranslate2 has divided each log-probability by the length.
        targets = (pieces[len(self._framing.target_start) :] for pieces in result.hypotheses)
        return list(zip(map(self._target.look_up, targets), map(math.exp, result.scores), strict=True))

    def _decode(self, sources: list[Ids], with_scores: bool, hypotheses: int = 1) -> list[Any]:
        return self._model.translate_batch(
            [self._framing.source(self._source.spell(ids)) for ids in sources],
            self._framing.prefixes(len(sources)),
            beam_size=max(self._beam, hypotheses),
            num_hypotheses=hypotheses,
            max_input_length=0,  # the default cuts in silence
            max_decoding_length=output_limit(len(sources[0])) + len(self._framing.target_start),
            return_scores=with_scores,
        )

    def score(self, sources: list[Ids], targets: list[Ids]) -> list[list[float]]:
        """The log-probability of each target piece, and then of the end token. For ikki's own models."""
        results = self._model.score_batch(
            [self._source.spell(ids) for ids in sources],
            [self._target.spell(ids) for ids in targets],
            max_input_length=0,
        )
        return [result.log_probs for result in results]


def _after_fork() -> None:
    for engine in _ENGINES:
        engine.abandon_threads()


_ENGINES: WeakSet[AutoregressiveEngine] = WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def open_autoregressive(
    folder: Path, system: System, threads: int, beam: int = 1, device: str = "cpu"
) -> AutoregressiveEngine:
    tokenizers = system.open_tokenizers(folder)
    return AutoregressiveEngine(
        folder / system.path, *tokenizers, threads, beam, device, Framing(**system.options)
    )
