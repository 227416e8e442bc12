"""The public translator, which the commands and the server use too."""

import logging
import os
import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ikki.errors import IkkiError
from ikki.formats.plain import line_segment
from ikki.runtime.doubt import COPIED, UNSURE, read_doubt
from ikki.runtime.engine import available_cores
from ikki.runtime.lexicon import OMISSION
from ikki.runtime.manifest import STARTER, read_manifest
from ikki.runtime.modes import FAULTS, Alone, Cascade, open_mode
from ikki.runtime.parallel import SHARE, BeforeSlice, Done, in_shares, in_slices, streamed_in_shares
from ikki.runtime.raw_text import RawText
from ikki.runtime.sentence import Model
from ikki.runtime.whole_text import WholeText
from ikki.text.lines import MAX_LINE_CHARACTERS
from ikki.text.segments import Result, Segment, Translation, as_text
from ikki.text.slots import slots_of
from ikki.text.spelling import read_speller

if TYPE_CHECKING:
    from ikki.localise.memory import Memory
    from ikki.localise.pairs import Place
    from ikki.localise.protecting import Protector
    from ikki.localise.updating import Means, Report, Translate, Updater

_MAX_BEAM = 64
_MAX_THREADS = 1_024
_UNSURE_PERCENT = 20  # of the dev sentences
_UNSURE_CONFIDENCE = 0.5  # where there is no calibration
_LEFT_OUT = FAULTS[OMISSION]
_SURROGATE = re.compile("[\ud800-\udfff]")

logger = logging.getLogger(__name__)


class Translator:
    """Translates with one mode of a model folder, or of the starter model, which is from Japanese to English.

    `mode` is "student", "teacher" or "cascade", which sends about `teacher_share` of the sentences on to the
    teacher. `threads` defaults to every core. Only an autoregressive model takes a `beam`. With `raw`, each
    line goes to the model as it is. `glossary` names a CSV or TSV file of terms. `memory` names files or
    folders of people's translations, which answer before the model does. What a regular expression of
    `protect` matches is copied. `device` is "cpu", "cuda" or "cuda:N". The attributes `source` and `target`
    hold the language tags. It is safe to call from threads.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        mode: str = "student",
        threads: int | None = None,
        *,
        beam: int = 1,
        teacher_share: float | None = None,
        raw: bool = False,
        glossary: str | os.PathLike[str] | None = None,
        glossary_encoding: str = "utf-8",
        memory: Iterable[str | os.PathLike[str]] = (),
        protect: Iterable[str] = (),
        device: str = "cpu",
    ) -> None:
        if not re.fullmatch(r"cpu|cuda(:\d{1,3})?", device):
            raise IkkiError(f"the device must be cpu, cuda or cuda:N, not {device!r}")
        folder = STARTER if model is None else Path(model)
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
        tokenizers, terms = system.open_tokenizers(folder), None
        if glossary is not None:
            from ikki.formats.glossary import read_glossary

            self.need_text_handling("a glossary")
            terms = read_glossary(Path(glossary), languages, glossary_encoding)
        self._glossary = terms
        self._protector: Protector | None = None
        self._memory: Memory | None = None
        if patterns := [protect] if isinstance(protect, str) else list(protect):
            from ikki.localise import protecting

            self.need_text_handling("protecting text")
            self._protector = protecting.Protector(patterns)
        if paths := [memory] if isinstance(memory, str | os.PathLike) else list(memory):
            from ikki.localise import memory as remembering

            self._memory = remembering.Memory(paths, languages)
        self._doubt = read_doubt(folder, manifest)
        self._text: RawText | WholeText
        if self._raw:
            self._text = RawText(tokenizers, *languages, system.max_source_pieces)
        else:
            speller = (
                read_speller(folder / manifest.spelling, mode != "teacher") if manifest.spelling else None
            )
            limit, slots, phrases = system.max_source_pieces, slots_of(system.abilities), self._doubt.phrases
            self._text = WholeText(tokenizers[0], *languages, limit, terms, slots, phrases, speller)
        self._mode = open_mode(folder, manifest, tokenizers[0], mode, threads, beam, teacher_share, device)
        self._threads, self._one_thread = threads, None
        if isinstance(self._mode, Alone) and self._mode.is_native and threads > 1:
            self._one_thread = self._mode._replace(threads=1)
        cascade = manifest.cascade if mode != "teacher" else None
        self._doubt_weights, self._marks_copies = manifest.doubt_weights, manifest.marks_copies
        self.unsure_below = cascade.confidence_percentiles[_UNSURE_PERCENT] if cascade else _UNSURE_CONFIDENCE

    def translate(self, lines: Iterable[str]) -> list[str]:
        """One translation for each line, in order. A blank line stays blank."""
        return [each.text for each in self.translate_segments(_line_segments(lines))]

    def translate_with_confidence(self, lines: Iterable[str]) -> list[tuple[str, float]]:
        """The same translations, each with the confidence of its least sure sentence, from 0 to 1."""
        translations = self.translate_segments(_line_segments(lines), rate=True)
        return [(each.text, each.confidence) for each in translations]

    def translate_with_details(self, lines: Iterable[str]) -> list[Result]:
        """The same translations, each with its confidence, origin, reasons for review and any near match."""
        translations = self.translate_segments(_line_segments(lines), rate=True, near=True)
        return [each.result() for each in translations]

    def translate_files(
        self,
        source: str | os.PathLike[str],
        target: str | os.PathLike[str],
        *,
        review: str | os.PathLike[str] | None = None,
        dry_run: bool = False,
        redo: bool = False,
        encoding: str | None = None,
    ) -> "Report":
        """Translate a file or a folder, or bring its translation up to date, as `ikki translate` does.

        In a folder, a file that fails is listed in the report's `failed`, and stops no other.
        """
        source, target, queue = Path(source), Path(target), Path(review) if review else None
        if queue and queue.resolve() in (source.resolve(), target.resolve()):
            raise IkkiError(f"the review queue needs a file of its own, and {queue} is not one")
        with self.updating(queue, dry_run, redo, encoding) as updater:
            self.need_text_handling("a document")
            (updater.folder if source.is_dir() else updater.file)(source, target)
        return updater.report

    @contextmanager
    def updating(
        self, review: Path | None, dry_run: bool, redo: bool, encoding: str | None
    ) -> Iterator["Updater"]:
        """For ikki's own commands. The review queue is written if the block succeeds."""
        from ikki.localise.review import Review
        from ikki.localise.updating import Options, Updater

        def translate(segments: list[Segment], places: Sequence["Place"]) -> list[Translation]:
            if not dry_run:
                return self.translate_segments(segments, rate=True, places=places)
            recalled = zip(segments, self._recalled(_check_texts(segments), places), strict=True)
            return [found or Translation([(segment, 1.0)]) for segment, found in recalled]

        queue = Review(review, (self.source, self.target)) if review and not dry_run else None
        with closing(Updater(self.means(translate), queue, Options(dry_run, redo, encoding))) as updater:
            yield updater
        if queue:
            queue.write()

    def means(self, translate: "Translate") -> "Means":
        """For ikki's own commands and server: what a document's job needs."""
        from ikki.localise.faults import Inspector
        from ikki.localise.updating import Means

        languages = self.source, self.target
        nearest = self._memory.nearest if self._memory else lambda _: None
        return Means(
            languages, translate, nearest, Inspector(languages, self._glossary, self._protector).reasons
        )

    def translate_segments(
        self,
        segments: list[Segment],
        rate: bool = False,
        near: bool = False,
        places: Sequence["Place"] = (),
        before_slice: BeforeSlice = None,
    ) -> list[Translation]:
        """For ikki's own formats and server. Confidences are 1 unless `rate` asks for them.

        `near` asks for near matches. `places` gives the memory each segment's context and plural form.
        `before_slice` is told the size of each slice of sentences that the model takes, and may raise.
        """
        _check_texts(segments)
        if not self._memory:
            return _reviewed(segments, self._by_model(segments, rate, before_slice))
        recalled = self._recalled(segments, places)
        rest = [segment for segment, found in zip(segments, recalled, strict=True) if not found]
        translations = self._by_model(rest, rate, before_slice)
        for segment, translation in zip(rest, translations, strict=True) if near else ():
            translation.near_match = self._memory.nearest(segment)
        unread = iter(translations)
        return _reviewed(segments, [found or next(unread) for found in recalled])

    def _recalled(self, segments: list[Segment], places: Sequence["Place"]) -> list[Translation | None]:
        if not self._memory:
            return [None] * len(segments)
        return list(
            map(self._memory.recall, segments, places) if places else map(self._memory.recall, segments)
        )

    def _by_model(self, segments: list[Segment], rate: bool, before_slice: BeforeSlice) -> list[Translation]:
        if self._one_thread and len(segments) >= SHARE * self._threads:
            model = in_slices(_model(self._one_thread, rate), 1, before_slice)
            return in_shares(self._translate, segments, model, self._threads)
        # Too few to share, or another engine, which needs large batches: its own threads take those.
        return self._translate(segments, in_slices(_model(self._mode, rate), self._threads, before_slice))

    def translate_stream(
        self, chunks: Iterator[list[Segment]], rate: bool = False
    ) -> Generator[Done, None, None]:
        """`translate_segments` for each chunk. It may read ahead, from another thread."""
        for chunk in chunks:
            yield chunk, self.translate_segments(chunk, rate)
            if self._one_thread and len(chunk) >= SHARE * self._threads and not self._memory:  # bulk work
                model, rest = _model(self._one_thread, rate), map(_check_texts, chunks)
                with closing(streamed_in_shares(self._translate, rest, model, self._threads)) as stream:
                    yield from ((segments, _reviewed(segments, done)) for segments, done in stream)
                return

    def _translate(self, segments: Sequence[Segment], model: Model) -> list[Translation]:
        segments = list(map(self._protector, segments)) if self._protector else segments
        translations = self._text.translate(segments, model)
        for segment, each in zip(segments, translations, strict=True):
            source, text, weights = as_text(segment), each.text, self._doubt_weights.get(each.origin, ())
            if _LEFT_OUT in each.reasons and self._doubt.is_whole(source, text):
                each.reasons = tuple(why for why in each.reasons if why != _LEFT_OUT)
            if self._doubt.is_unsure(weights, source, text, each.confidence):
                each.reasons = (*each.reasons, UNSURE)
            elif text == source and not each.reasons and self._is_unwanted_copy(segment, text):
                each.reasons = (COPIED,)
        return translations

    def _is_unwanted_copy(self, segment: Segment, text: str) -> bool:
        has_terms = self._glossary and any(self._glossary.find(text, lambda *_: True))
        return self._marks_copies and not has_terms and self._doubt.is_copy(segment, text)

    def need_text_handling(self, purpose: str) -> None:
        if self._raw:
            raise IkkiError(
                f"{purpose} needs ikki's text handling, which is off in raw mode, "
                "and for a system that was not trained with it"
            )


def _model(mode: Alone | Cascade, rate: bool) -> Model:
    return partial(mode.answer, rate=rate)


def _line_segments(lines: Iterable[str]) -> list[Segment]:
    if isinstance(lines, str):
        raise TypeError("translate takes a list of strings; put a single one in a list")
    return list(map(line_segment, lines))


def _reviewed(segments: list[Segment], translations: list[Translation]) -> list[Translation]:
    for segment, translation in zip(segments, translations, strict=True):
        if translation.reasons:
            logger.warning("review %s: %s", _excerpt(segment), "; ".join(translation.reasons))
    return translations


def _check_texts(segments: list[Segment]) -> list[Segment]:
    for segment in segments:
        if len(text := as_text(segment)) > MAX_LINE_CHARACTERS or not text.isascii():
            _check_text(text)
    return segments


def _check_text(text: str) -> None:
    if len(text) > MAX_LINE_CHARACTERS:
        raise IkkiError(f"a line is over the limit of {MAX_LINE_CHARACTERS:,} characters")
    if found := _SURROGATE.search(text):
        raise IkkiError(
            f"a line holds U+{ord(found[0]):04X}, a lone surrogate, which is no character; "
            "the text was cut or decoded wrongly before it reached ikki"
        )


def _excerpt(segment: Segment) -> str:
    text = as_text(segment).strip()
    return repr(text[:40]) + "..." * (len(text) > 40)
