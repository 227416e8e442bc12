"""Translating passages sentence by sentence: what `Translator`, files and the server have in common."""

import re
from collections.abc import Iterable
from itertools import repeat
from pathlib import Path

from ikki.errors import IkkiError
from ikki.formats.glossary import read_glossary
from ikki.runtime.engine import available_cores
from ikki.runtime.manifest import read_manifest
from ikki.runtime.modes import open_mode
from ikki.runtime.preparing import RawText, WholeText
from ikki.text.lines import MAX_LINE_CHARACTERS
from ikki.text.segments import sentence_gap
from ikki.text.spans import Passage, as_text

_MAX_BEAM = 64
_MAX_THREADS = 1_024
_UNSURE_PERCENT = 20  # of the dev sentences
_UNSURE_CONFIDENCE = 0.5  # where there is no calibration

Sentences = list[tuple[Passage, float]]  # a passage's translation, with the confidence of each sentence


class PassageTranslator:
    """`Translator` describes the arguments."""

    def __init__(
        self,
        folder: Path,
        mode: str = "student",
        threads: int | None = None,
        beam: int = 1,
        teacher_share: float | None = None,
        raw: bool = False,
        glossary: Path | None = None,
        glossary_encoding: str = "utf-8",
        device: str = "cpu",
    ) -> None:
        if not re.fullmatch(r"cpu|cuda(:\d{1,3})?", device):
            raise IkkiError(f"the device must be cpu, cuda or cuda:N, not {device!r}")
        manifest = read_manifest(folder)
        if mode not in manifest.modes:
            raise IkkiError(f"{folder} has no {mode!r} mode; it offers {', '.join(manifest.modes)}")
        if threads is None:
            threads = available_cores() if device == "cpu" else 1
        for name, value, most in ("threads", threads, _MAX_THREADS), ("beam", beam, _MAX_BEAM):
            if not 1 <= value <= most:
                raise IkkiError(f"{name} must be from 1 to {most}, not {value}")
        self.source, self.target = languages = manifest.source, manifest.target
        system = manifest.first_system(mode)
        self._raw = raw or "slots" not in system.abilities
        tokenizers = system.open_tokenizers(folder)
        self._text: RawText | WholeText
        if glossary:
            self.need_slots("a glossary")
        if self._raw:
            self._text = RawText(tokenizers, self.source, system.max_source_pieces)
        else:
            terms = read_glossary(glossary, languages, glossary_encoding) if glossary else None
            self._text = WholeText(tokenizers[0], *languages, system.max_source_pieces, terms)
        self._mode = open_mode(folder, manifest, mode, threads, beam, teacher_share, device)
        percentiles = (
            manifest.cascade.confidence_percentiles if manifest.cascade and mode != "teacher" else None
        )
        self.unsure_below = percentiles[_UNSURE_PERCENT] if percentiles else _UNSURE_CONFIDENCE
        self._gap = sentence_gap(self.target)

    def need_slots(self, purpose: str) -> None:
        if self._raw:
            raise IkkiError(
                f"{purpose} needs ikki's text handling, which is off in raw mode, "
                "and for a system that was not trained with it"
            )

    def sentences(self, passages: Iterable[Passage], rate: bool) -> list[Sentences]:
        """Confidences are 1 unless `rate` asks for them."""
        split = [self._text.split(_within_limit(passage)) for passage in passages]
        sources = [sentence.ids for sentences in split for sentence in sentences if sentence.ids]
        answers = iter(self._mode.rate(sources) if rate else zip(self._mode.translate(sources), repeat(1.0)))
        translated: list[Sentences] = []
        for sentences in split:
            translated.append([])
            for sentence in sentences:
                ids, confidence = next(answers) if sentence.ids else ([], 1.0)
                translated[-1].append((self._text.write(sentence, ids), confidence))
        return translated

    def join(self, sentences: Sentences) -> Passage:
        return [part for passage, _ in sentences for part in (self._gap, *passage)][1:]

    def translate(self, passages: Iterable[Passage]) -> list[Passage]:
        return list(map(self.join, self.sentences(passages, rate=False)))


def _within_limit(passage: Passage) -> Passage:
    if len(as_text(passage)) > MAX_LINE_CHARACTERS:
        raise IkkiError(f"a line is over the limit of {MAX_LINE_CHARACTERS:,} characters")
    return passage
