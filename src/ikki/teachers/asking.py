"""Sending requests to an OpenAI-compatible server, side by side. The client backs off and retries."""

import asyncio
import logging
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ikki.errors import IkkiError
from ikki.teachers.answers import NO_ANSWER, Answer, Answers, Request

KEY_VARIABLE = "IKKI_TEACHER_KEY"

_RETRIES = 5  # over about 15 seconds, unless the server asks for longer
_RATE_LIMITED_ROUNDS = 20  # of those retries
_FAILURES_IN_A_ROW = 16  # then it is the server that fails, and not the lines
_MAY_BE_THE_LINE = {400, 408, 409, 413, 422}
_FAULTS = {"length": "cut_off", "content_filter": "refusal"}
_SHORTEST_SECRET = 8  # local servers take any word as a key
_LOG_EVERY_SECONDS = 60

logger = logging.getLogger(__name__)


@contextmanager
def _without_openai_variables() -> Iterator[None]:
    """The client would send their keys and headers to whatever server the recipe names."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OPENAI_")}
    try:
        yield
    finally:
        os.environ.update(hidden)


class Asker:
    def __init__(self, url: str, concurrency: int, timeout: float, answers: Answers) -> None:
        self._url, self._concurrency, self._timeout, self._answers = url, concurrency, timeout, answers
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch("[!-~]*", self._key):
            raise IkkiError(f"{KEY_VARIABLE} holds a space, or a character that no key has")
        self._failures, self._last_failure, self._logged = 0, "", time.monotonic()

    def __call__(self, requests: list[Request]) -> list[Answer]:
        missing = [request for request in requests if not self._answers.get(request)]
        if missing:
            asyncio.run(self._ask_all(sorted(missing, key=self._answers.has_failed)))
            if not self._answers:
                raise self._stopped(self._last_failure)
        return [self._answers.get(request) or Answer("", NO_ANSWER) for request in requests]

    async def _ask_all(self, requests: list[Request]) -> None:
        with _without_openai_variables():
            import openai

            client = openai.AsyncOpenAI(
                base_url=self._url,
                api_key=self._key or "none",
                timeout=self._timeout,
                max_retries=_RETRIES,
                http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
            )
        waiting = iter(requests)

        async def work() -> None:
            for request in waiting:
                self._record(request, await self._ask(client, request))

        try:
            async with client, asyncio.TaskGroup() as group:
                for _ in range(self._concurrency):
                    group.create_task(work())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _ask(self, client: Any, request: Request) -> Answer:
        import openai

        for rounds_left in reversed(range(_RATE_LIMITED_ROUNDS)):
            try:
                return self._read(await client.chat.completions.create(**request))
            except openai.RateLimitError as error:  # no line is dropped for it
                if not rounds_left or error.code == "insufficient_quota":
                    raise self._stopped(f"429, {error.body}") from None
            except openai.APIStatusError as error:
                status = error.status_code
                if status < 500 and status not in _MAY_BE_THE_LINE:
                    key = f"the key in {KEY_VARIABLE}" if self._key else f"{KEY_VARIABLE}, which is not set"
                    check = (
                        key if status in (401, 402, 403) else "teacher.endpoint and teacher.endpoint_model"
                    )
                    raise self._stopped(f"{status}, {error.body}", f"Check {check}") from None
                self._last_failure = f"{status}, {error.body}"
                break
            except openai.APIError as error:
                if (
                    type(error.__cause__).__name__ == "ConnectError"
                ):  # of httpx or httpx2, by the client's age
                    raise self._stopped(str(error.__cause__), "Check teacher.endpoint") from None
                self._last_failure = error.message
                break
            except (AttributeError, LookupError, TypeError, ValueError):
                self._last_failure = "its reply is not a chat completion"
                break
        return Answer("", NO_ANSWER)

    def _read(self, completion: Any) -> Answer:
        """The client does not check what a server sends."""
        choice = completion.choices[0]
        fault = "refusal" if choice.message.refusal else _FAULTS.get(choice.finish_reason)
        return Answer(self._without_key((choice.message.content or "").strip()), fault)

    def _record(self, request: Request, answer: Answer) -> None:
        if answer.fault != NO_ANSWER:
            self._failures = 0
        elif not self._answers.has_failed(request):  # or a resumed run could never get past such lines
            self._failures += 1
        self._answers.add(request, answer)
        if self._failures >= _FAILURES_IN_A_ROW:
            raise self._stopped(self._last_failure)
        if time.monotonic() - self._logged > _LOG_EVERY_SECONDS:
            self._logged = time.monotonic()
            logger.info("distil: the store holds %d answers", len(self._answers))

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text

    def _stopped(self, said: str, advice: str = "Mend that") -> IkkiError:
        return IkkiError(
            f"the teacher at {self._url} does not answer: {self._without_key(said)[:300]!r}. "
            f"{advice}, and the same command resumes; its answers so far are kept"
        )
