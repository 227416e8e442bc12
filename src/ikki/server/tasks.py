"""What a worker is asked to do. Each task and its answer go through a pipe."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ikki.formats.documents import translate_document
from ikki.formats.job import Unit
from ikki.localise.pairs import Place
from ikki.localise.updating import WatchedJob
from ikki.runtime.translator import Translator
from ikki.server import pairing
from ikki.text.segments import Result, Segment, Translation, as_text

MAX_LISTED = 200  # of a file's marked translations

_BATCH_LINES = 2_000  # so that memory does not grow with a text's lines

Details = dict[str, Any]


class Desk(NamedTuple):
    """A model, as one task sees it."""

    translator: Translator
    before_slice: Callable[[int], None] | None = None

    def translate(
        self, segments: list[Segment], details: bool, places: Sequence[Place] = ()
    ) -> list[Translation]:
        if self.before_slice:
            self.before_slice(0)  # the model may get none of them
        return self.translator.translate_segments(segments, details, details, places, self.before_slice)

    def lines(self, lines: Iterable[str], details: bool) -> Iterator[Translation]:
        unread = iter(lines)
        while batch := list(islice(unread, _BATCH_LINES)):
            yield from self.translate([[line] for line in batch], details)

    def document(
        self, form: str, name: str, content: bytes, encoding: str, note: Callable[[Details], None] | None
    ) -> bytes:
        """`note` is given the details of each segment that has text."""

        def noted(segments: list[Segment], translations: list[Translation]) -> list[Translation]:
            for segment, translation in zip(segments, translations, strict=True):
                if note and (source := as_text(segment)).strip():
                    note(self.details(source, translation.result()))
            return translations

        def watch(unit: Unit, translations: list[Translation]) -> None:
            noted(unit.segments, translations)

        self.translator.need_text_handling("a document")
        means = self.translator.means(lambda segments, places: self.translate(segments, bool(note), places))
        job = WatchedJob(
            name, *means.languages, lambda own: noted(own, means.translate(own, ())), means=means, watch=watch
        )
        return translate_document(form, content, job, encoding or None)

    def details(self, source: str, result: Result) -> Details:
        return {
            "source": source,
            "text": result.text,
            "origin": result.origin,
            "confidence": round(result.confidence, 4),
            "unsure": result.confidence < self.translator.unsure_below,
            "reasons": list(result.reasons),
            "nearMatch": result.near_match and result.near_match._asdict(),
        }


class Lines(NamedTuple):
    """Texts, line for line. It is the commonest task, and several can be done as one."""

    model: int
    texts: list[str]

    def run(self, desk: Desk) -> list[str]:
        split = [text.split("\n") for text in self.texts]
        translations = desk.lines((line for lines in split for line in lines), details=False)
        return ["\n".join([each.text for each in islice(translations, len(own))]) for own in split]


class Texts(NamedTuple):
    """Texts in any format. The answer holds each one's translation, and its details if they are asked for."""

    model: int
    texts: list[str]
    form: str
    details: bool

    def run(self, desk: Desk) -> list[tuple[str, list[Details]]]:
        return [
            self._html(desk, text) if self.form == "html" else self._plain(desk, text) for text in self.texts
        ]

    def _html(self, desk: Desk, text: str) -> tuple[str, list[Details]]:
        noted: list[Details] = []
        written = desk.document("html", "q", text.encode(), "utf-8", noted.append if self.details else None)
        return written.decode(), noted

    def _plain(self, desk: Desk, text: str) -> tuple[str, list[Details]]:
        lines = text.split("\n")
        results = [each.result() for each in desk.lines(lines, self.details)]
        noted = [desk.details(line, each) for line, each in zip(lines, results, strict=True) if line.strip()]
        return "\n".join(each.text for each in results), noted


class Sentences(NamedTuple):
    """For the web page. The answer's sources, joined, are `text`, and its texts are the translation."""

    model: int
    text: str
    unwrap: bool

    def run(self, desk: Desk) -> list[Details]:
        groups: list[list[pairing.Pair]] = []
        for source, result in self._pairs(desk):
            if source.strip() or not groups:  # white space goes with what it follows
                groups.append([])
            groups[-1].append((source, result))
        return [
            desk.details("".join(sources), results[0]._replace(text="".join(each.text for each in results)))
            for sources, results in (zip(*group, strict=True) for group in groups)
        ]

    def _pairs(self, desk: Desk) -> Iterator[pairing.Pair]:
        language = desk.translator.source

        def translate(sources: Iterable[str]) -> Iterator[Result]:
            lines = (pairing.unwrapped(source, language) for source in sources)
            return (each.result() for each in desk.lines(lines, details=True))

        paragraphs = list(pairing.paragraphs(self.text)) if self.unwrap else self.text.split("\n")
        wholes = list(translate(paragraphs))
        # What the memory knows as a whole is shown whole.
        split = [
            [] if whole.origin == "memory" or whole.near_match else pairing.sentences(paragraph, language)
            for paragraph, whole in zip(paragraphs, wholes, strict=True)
        ]
        alone = translate(sentence.strip() for own in split if len(own) > 1 for sentence in own)
        for number, (paragraph, whole, own) in enumerate(zip(paragraphs, wholes, split, strict=True)):
            if number:
                yield "\n", Result("\n", 1.0, whole.origin, (), None)
            if len(own) > 1:
                yield from pairing.aligned(whole, list(zip(own, alone, strict=False)))
            else:
                yield paragraph, whole


class File(NamedTuple):
    """The answer is the translated file and, if details are asked for, a summary."""

    model: int
    form: str
    name: str
    content: bytes
    encoding: str
    details: bool

    def run(self, desk: Desk) -> tuple[bytes, Details]:
        counts: Counter[str] = Counter(segments=0, fromMemory=0, marked=0)
        listed: list[Details] = []

        def note(details: Details) -> None:
            is_marked = bool(details["reasons"])
            counts.update(segments=1, fromMemory=details["origin"] == "memory", marked=is_marked)
            if is_marked and len(listed) < MAX_LISTED:
                listed.append(details)

        content = desk.document(
            self.form, self.name, self.content, self.encoding, note if self.details else None
        )
        return content, {**counts, "review": listed}


Task = Lines | Texts | Sentences | File
