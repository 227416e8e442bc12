"""The public translator: text in, text out."""

import logging
import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from ikki.errors import IkkiError
from ikki.runtime.autoregressive import AutoregressiveEngine
from ikki.runtime.engine import Engine, Ids, available_cores, translate_ids
from ikki.runtime.manifest import Manifest, System, read_manifest
from ikki.runtime.one_pass import CtcEngine, LengthSearch, SoftCopyEngine, open_session
from ikki.text.lines import MAX_LINE_CHARACTERS
from ikki.text.pieces import output_limit
from ikki.text.segments import join_parts, split_long
from ikki.text.subwords import normalise_source

_MAX_BEAM = 64
_MAX_THREADS = 1_024

logger = logging.getLogger(__name__)


class Translator:
    """Translates with one system of a model folder. Safe to call from several threads.

    `mode` is "student" or "teacher". `threads` defaults to every core. A one-pass student takes no `beam`.
    The attributes `source` and `target` hold the language codes.
    """

    def __init__(
        self,
        model: str | os.PathLike[str],
        mode: str = "student",
        threads: int | None = None,
        *,
        beam: int = 1,
    ) -> None:
        folder = Path(model)
        manifest = read_manifest(folder)
        if mode not in manifest.systems:
            raise IkkiError(f"{folder} has no {mode!r} mode; it offers {' and '.join(manifest.systems)}")
        system = manifest.systems[mode]
        self._threads = available_cores() if threads is None else threads
        for name, value, most in ("threads", self._threads, _MAX_THREADS), ("beam", beam, _MAX_BEAM):
            if not 1 <= value <= most:
                raise IkkiError(f"{name} must be from 1 to {most}, not {value}")
        if beam > 1 and "beam" not in system.abilities:
            raise IkkiError(
                f"the {mode} translates in one pass and has no beam; a beam needs the teacher mode"
            )
        self.source, self.target = manifest.source, manifest.target
        self._max_pieces = system.max_source_pieces
        self._source_tokenizer, self._target_tokenizer = system.open_tokenizers(folder)
        self._engine = _open_engine(folder, manifest, system, self._threads, beam)

    def translate(self, lines: Iterable[str]) -> list[str]:
        """One translation for each line, in order. A blank line stays blank."""
        if isinstance(lines, str):
            raise TypeError("translate takes a list of strings; put a single one in a list")
        split = [self._split(line) for line in lines]
        sources = [source for parts in split for source in parts]
        texts = map(self._decode, sources, translate_ids(self._engine, sources, self._threads))
        return [join_parts(list(islice(texts, len(parts))), self.target) for parts in split]

    def _split(self, line: str) -> list[Ids]:
        if len(line) > MAX_LINE_CHARACTERS:
            raise IkkiError(f"a line is over the limit of {MAX_LINE_CHARACTERS:,} characters")
        text, encode = normalise_source(line), self._source_tokenizer.encode
        ids = encode(text)
        if len(ids) <= self._max_pieces:
            return [ids] if ids else []
        parts = [
            encode(part) for part in split_long(text, lambda part: len(encode(part)) <= self._max_pieces)
        ]
        logger.warning(
            "%.40r... has %d pieces, more than the %d that this model knows; it is translated in %d parts",
            *(text, len(ids), self._max_pieces, len(parts)),
        )
        return parts

    def _decode(self, source: Ids, translation: Ids) -> str:
        text = self._target_tokenizer.decode(translation).strip()
        if not text:
            text = self._source_tokenizer.decode(source)
            logger.warning("the model wrote nothing for %.40r, so it is left untranslated", text)
        elif len(translation) == output_limit(len(source)):
            logger.warning(
                "the translation %.40r... did not end, and stops at %d pieces", text, len(translation)
            )
        return text


def _open_engine(folder: Path, manifest: Manifest, system: System, threads: int, beam: int) -> Engine:
    def autoregressive(system: System) -> AutoregressiveEngine:
        return AutoregressiveEngine(folder / system.path, *system.open_tokenizers(folder), threads, beam)

    match system.engine, system.kind:
        case "ctranslate2", "autoregressive":
            return autoregressive(system)
        case "onnxruntime", "ctc":
            return CtcEngine(open_session(folder / system.path))
        case "onnxruntime", "soft-copy":
            search = LengthSearch(**system.options)
            teacher = autoregressive(manifest.systems["teacher"]) if search.half_width else None
            return SoftCopyEngine(open_session(folder / system.path), search, teacher)
    raise IkkiError(
        f"{folder} needs a newer ikki: this one cannot run a {system.kind} model in {system.engine}"
    )
