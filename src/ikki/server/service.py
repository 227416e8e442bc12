"""The served models, and what the routes ask of them."""

import asyncio
from collections.abc import Sequence
from itertools import islice
from typing import Any

import langcodes
from py3langid.langid import MODEL_FILE, LanguageIdentifier
from starlette.concurrency import run_in_threadpool

from ikki.errors import IkkiError
from ikki.formats.documents import translate_document
from ikki.formats.job import Job
from ikki.runtime.translator import Translator
from ikki.server.batching import Batcher
from ikki.text.languages import base_language, is_language
from ikki.text.segments import Segment, Translation, as_text

_DETECTED_CHARACTERS = 1_000


class Service:
    def __init__(self, translators: Sequence[Translator]) -> None:
        self.batchers = {(each.source, each.target): Batcher(each) for each in translators}
        if len(self.batchers) < len(translators):
            raise IkkiError("two of the models translate between the same languages; serve one of them")
        self._codes = list(dict.fromkeys(code for direction in self.batchers for code in direction))
        self._identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
        known = set(map(base_language, self._codes)).intersection(self._identifier.labels)
        self._identifier.set_languages(sorted(known) or None)

    def languages(self) -> list[dict[str, Any]]:
        return [
            {
                "code": code,
                "name": langcodes.Language.get(code).display_name(),
                "targets": [target for source, target in self.batchers if source == code],
            }
            for code in self._codes
        ]

    def detect(self, text: str, among: list[str] | None = None) -> dict[str, Any]:
        chances = dict(self._identifier.rank(text[:_DETECTED_CHARACTERS]))
        language = max(among or self._codes, key=lambda code: chances.get(base_language(code), 0))
        return {
            "confidence": round(100 * float(chances.get(base_language(language), 0))),
            "language": language,
        }

    def choose(self, source: str, target: str, text: str) -> tuple[Batcher, dict[str, Any] | None]:
        """The model for `text` and, if `source` is auto, what was detected."""
        auto = source.lower() == "auto"
        able = {
            start: batcher
            # Sorted so that, of pt-BR and pt-PT, the one that is asked for comes last and stays.
            for (start, end), batcher in sorted(
                self.batchers.items(), key=lambda at: at[0][1].lower() == target.lower()
            )
            if is_language(target[:40], end) and (auto or is_language(source[:40], start))
        }
        if not able:
            served = ", ".join(map(" to ".join, self.batchers))
            raise IkkiError(f"{source:.40} to {target:.40} is not supported; this server translates {served}")
        detected = self.detect(text, list(able)) if auto else None
        chosen = (
            detected["language"] if detected else max(able, key=lambda start: start.lower() == source.lower())
        )
        return able[chosen], detected


async def translate_lines(batcher: Batcher, texts: list[str], rate: bool = False) -> list[list[Translation]]:
    """For each text, the translation of each of its lines."""
    split = [text.split("\n") for text in texts]
    results = iter(await batcher.translate([[line] for lines in split for line in lines], rate))
    return [list(islice(results, len(lines))) for lines in split]


async def translate_texts(batcher: Batcher, texts: list[str], form: str) -> list[str]:
    if form == "html":
        return [
            (await translate_file(batcher, "html", "q", text.encode(), "utf-8")).decode() for text in texts
        ]
    return [
        "\n".join(as_text(line.segment) for line in lines) for lines in await translate_lines(batcher, texts)
    ]


async def translate_file(
    batcher: Batcher, form: str, name: str, content: bytes, encoding: str | None = None
) -> bytes:
    loop, translator = asyncio.get_running_loop(), batcher.translator
    translator.need_text_handling("a document")

    def translate(segments: list[Segment]) -> list[Translation]:
        return asyncio.run_coroutine_threadsafe(batcher.translate(segments), loop).result()

    # Starlette's threads, not asyncio's: these wait for the batcher, which must always find one free.
    job = Job(name, translator.source, translator.target, translate)
    return await run_in_threadpool(translate_document, form, content, job, encoding)
