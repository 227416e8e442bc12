"""An LLM as the teacher, behind an OpenAI-compatible server."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt

from ikki.corpus.locations import ExistingFile
from ikki.errors import IkkiError
from ikki.files import sha256
from ikki.installation import need_extra
from ikki.teachers.answers import Answers, Request
from ikki.teachers.kind import Teacher, Translate, Translation
from ikki.text.lines import read_lines

if TYPE_CHECKING:
    from ikki.training.hardware import Hardware

_TRIAL_LINES = 50
_BYTES_IN_A_TOKEN = 4
_TOKENS_AROUND_A_MESSAGE = 5


def _base_url(written: str) -> str:
    parts = urlsplit(written)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give a base URL, such as http://localhost:8080/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError(
            "a run keeps its recipe, so the URL may hold no login or query; use IKKI_TEACHER_KEY"
        )
    return written.rstrip("/").removesuffix("/chat/completions")


class Endpoint(Teacher):
    endpoint: Annotated[str, AfterValidator(_base_url)]
    endpoint_model: str = Field(min_length=1)
    glossary: ExistingFile | None = None
    examples: int = Field(default=3, ge=0, le=50)
    temperature: float = Field(default=0.0, ge=0, le=2)
    max_tokens: PositiveInt | None = None
    concurrency: int = Field(default=8, ge=1, le=256)
    timeout: PositiveFloat = 120.0

    def identity(self) -> dict[str, Any]:
        """Not the address, so that a server can move."""
        asked = self.model_dump(include={"endpoint_model", "examples", "temperature", "max_tokens"})
        return asked | {"glossary": self.glossary and sha256(self.glossary)}

    def convert(self, folder: Path, tags: tuple[str, str]) -> dict[str, Any]:
        """Its stage adds the pairs that examples come from."""
        origin = {"name": self.endpoint_model, "revision": None, "licence": None}
        return {"origin": origin, "languages": tags, "asked": self.identity()}

    def _requests(self, folder: Path, summary: dict[str, Any]) -> Callable[[str], Request]:
        from ikki.formats.glossary import read_glossary
        from ikki.teachers.prompting import Prompter

        source, target = summary["languages"]
        glossary = read_glossary(self.glossary, (source, target), "utf-8") if self.glossary else None
        pairs = zip(*(read_lines(folder / f"train.{side}.txt") for side in ("source", "target")), strict=True)
        prompt = Prompter((source, target), pairs, self.examples, glossary)
        return lambda line: {
            "model": self.endpoint_model,
            "messages": prompt(line),
            "temperature": self.temperature,
            # Some scripts take a token for each byte.
            "max_completion_tokens": self.max_tokens or 64 + 3 * len(line.encode()),
        }

    def cost(self, folder: Path, summary: dict[str, Any], lines: Iterable[str], store: Path) -> str:
        answers, count, read, written = Answers(store), 0, 0, 0
        for request in map(self._requests(folder, summary), dict.fromkeys(lines)):
            if not answers.get(request):
                sizes = [len(each["content"].encode()) // _BYTES_IN_A_TOKEN for each in request["messages"]]
                count += 1
                read += sum(sizes) + _TOKENS_AROUND_A_MESSAGE * len(sizes)
                written += sizes[-1] + _TOKENS_AROUND_A_MESSAGE
        return f"{count:,} requests to {self.endpoint}, with about {read:,} tokens in and {written:,} out"

    def open(self, folder: Path, summary: dict[str, Any], hardware: "Hardware", beam: int) -> Translate:
        need_extra("llm", "teacher.endpoint", "openai")
        from ikki.teachers.asking import Asker
        from ikki.teachers.judging import Judge

        request, judge = self._requests(folder, summary), Judge(tuple(summary["languages"]))
        ask = Asker(self.endpoint, self.concurrency, self.timeout, Answers(folder.parent))

        def answered(lines: list[str]) -> dict[str, Translation]:
            answers = zip(lines, ask(list(map(request, lines))), strict=True)
            return {
                line: Translation("", fault) if fault else judge(line, text)
                for line, (text, fault) in answers
            }

        def translate(lines: list[str]) -> list[Translation]:
            distinct = list(dict.fromkeys(lines))
            done = answered(distinct[:_TRIAL_LINES])  # before the rest are paid for
            faults = Counter(each.fault or ("" if each.text else "empty") for each in done.values())
            if len(done) == _TRIAL_LINES and "" not in faults:
                raise IkkiError(
                    f"none of {_TRIAL_LINES} answers of {self.endpoint_model} is of use; "
                    f"the usual fault is {faults.most_common(1)[0][0].replace('_', ' ')}. "
                    "Name another teacher.endpoint_model or, if it thinks before it answers, "
                    "set teacher.max_tokens"
                )
            done |= answered(distinct[_TRIAL_LINES:])
            return [done[line] for line in lines]

        return translate
