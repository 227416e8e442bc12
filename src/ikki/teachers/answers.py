"""An endpoint's answers, written to the store as they come, so that none is paid for twice."""

import hashlib
import json
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

Request = dict[str, Any]  # the body of a chat completion

FOLDER = "answers"
NO_ANSWER = "no_answer"


class Answer(NamedTuple):
    text: str
    fault: str | None  # as the server tells it


def _key(request: Request) -> str:
    return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()[:32]


class Answers:
    """Each process appends to a file of its own, so ranks and runs need no lock."""

    def __init__(self, store: Path) -> None:
        self._path = store / FOLDER / f"{uuid.uuid4().hex}.jsonl"
        self._known: dict[str, Answer] = {}
        self._failed: set[str] = set()
        for path in sorted(self._path.parent.glob("*.jsonl")):
            with path.open("rb") as file:
                for line in file:
                    with suppress(ValueError):  # a kill may tear the last
                        key, *answer = json.loads(line)
                        self._note(key, Answer(*answer))

    def _note(self, key: str, answer: Answer) -> None:
        if answer.fault == NO_ANSWER:
            self._failed.add(key)
        else:
            self._known[key] = answer

    def __len__(self) -> int:
        return len(self._known)

    def get(self, request: Request) -> Answer | None:
        return self._known.get(_key(request))

    def has_failed(self, request: Request) -> bool:
        return _key(request) in self._failed

    def add(self, request: Request, answer: Answer) -> None:
        self._path.parent.mkdir(exist_ok=True)
        with self._path.open("a", encoding="ascii") as file:
            file.write(json.dumps([key := _key(request), *answer]) + "\n")
        self._note(key, answer)
