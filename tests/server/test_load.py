"""Large requests, clients that leave, limits and signals. Speed is for benchmarks/serving.py."""

import asyncio
import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.responses import Response
from starlette.routing import Route

from ikki import IkkiError, Translator
from ikki.server import limits
from ikki.server.downloads import Downloads
from ikki.server.guard import Guard
from ikki.server.messages import Cause, Failure
from ikki.server.tasks import Desk, Lines
from ikki.server.worker import answer_together
from ikki.text.segments import Translation

TEXT = "今日はとても暑いですね。"
FIELDS = {"q": TEXT, "source": "ja", "target": "en"}

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


@contextmanager
def sending(server, content, share=1.0):
    """Upload `share` of a file, and hang up at the end of the block."""
    request = server.client.build_request(
        "POST", "/translate_file", data=FIELDS, files={"file": ("a.txt", content)}
    )
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    body = request.read()
    with socket.create_connection((request.url.host, request.url.port), timeout=120) as connection:
        connection.sendall(
            f"POST /translate_file HTTP/1.1\r\n{head}\r\n".encode() + body[: int(len(body) * share)]
        )
        yield connection


def test_others_pass_a_large_request_whose_work_stops_when_its_client_leaves(
    server, client, translated, endless
):
    left = server.metric("ikki_requests_total", status="499")
    with sending(server, endless):
        server.wait_for(1, "ikki_tasks", lane="bulk")
        for q in TEXT, TEXT * 100:
            assert client.post("/translate", json=FIELDS | {"q": q}).json()["translatedText"] == translated(q)
        assert server.metric("ikki_tasks", lane="bulk") == 1
    server.wait_for(0, "ikki_tasks", lane="bulk")  # which counts a task until its worker has let go of it
    with sending(server, endless, share=0.5):
        pass
    server.wait_for(left + 2, "ikki_requests_total", status="499")


def test_even_one_long_line_goes_to_the_model_in_slices():
    translator, slices = Translator(threads=1), []
    (done,) = translator.translate_segments([[TEXT * 150]], before_slice=slices.append)
    assert (sum(slices), max(slices)) == (150, 64)
    assert done == translator.translate_segments([[TEXT * 150]])[0]


@on_linux
def test_an_upload_is_never_on_disk(server, endless):
    with sending(server, endless, share=0.9):  # the socket holds less than this, so the server has read some
        server.client.get("/health")
        folder = Path(f"/proc/{server.process.pid}/fd")
        assert not [each for each in folder.iterdir() if each.is_file() and not each.stat().st_nlink]


@on_linux
def test_a_file_of_newlines_takes_little_memory(server, client):
    def peak_bytes():
        statuses = [Path(f"/proc/{pid}/status").read_text() for pid in pids]
        return 1024 * sum(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses)

    pids = [server.process.pid, *(each.pid for each in server.workers())]
    for pid in pids:
        Path(f"/proc/{pid}/clear_refs").write_text("5")  # which resets the peak
    before = peak_bytes()
    answer = client.post("/translate_file", data=FIELDS, files={"file": ("a.txt", b"\n" * 500_000)}).json()
    assert client.get(answer["translatedFileUrl"]).content == b"\n" * 500_000
    assert peak_bytes() - before < 20_000_000


def test_sigterm_lets_short_work_finish_and_ends_the_rest_in_time(serving, translated, endless):
    with serving("--grace", 2, logs=b"graceful shutdown exceeded", start_new_session=True) as server:
        workers = server.workers()
        workers[0].suspend()  # so that the short request is still under way
        with sending(server, endless) as connection, ThreadPoolExecutor() as pool:
            short = pool.submit(server.client.post, "/translate", json=FIELDS)
            server.wait_for(2, "ikki_tasks")
            os.killpg(server.process.pid, signal.SIGTERM)  # the workers get it too, as from systemd or Ctrl-C
            workers[0].resume()
            assert short.result().json() == {"translatedText": translated(TEXT)}
            assert server.process.wait(30) == 0
            assert connection.recv(100).startswith(b"HTTP/1.1 503")
    assert not any(each.is_running() for each in workers)


def test_a_dead_worker_fails_its_requests_and_is_replaced(serving, translated, endless):
    with serving(logs=b"a worker died") as server:
        with sending(server, endless) as connection:
            server.wait_for(1, "ikki_tasks", lane="bulk")
            for worker in server.workers():
                worker.kill()
            assert connection.recv(100).startswith(b"HTTP/1.1 503")
        server.wait_for(2, "ikki_worker_restarts_total")
        for q in TEXT, TEXT * 50:
            assert server.client.post("/translate", json=FIELDS | {"q": q}).json()[
                "translatedText"
            ] == translated(q)


@pytest.mark.parametrize(("limit", "value"), [("MAX_REQUESTS", 2), ("MAX_HELD_BYTES", 25)])
def test_a_full_server_answers_429_until_there_is_room(monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)

    async def slow(request):
        await request.body()
        await asyncio.sleep(0.01)
        return Response()

    async def run():
        app = Starlette(routes=[Route("/", slow, methods=["POST"])], middleware=[Middleware(Guard)])
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://t") as own:
            answers = await asyncio.gather(*(own.post("/", content=bytes(10)) for _ in range(3)))
            return [answer.status_code for answer in (*answers, await own.post("/", content=bytes(10)))]

    assert asyncio.run(run()) == [200, 200, 429, 200]


def test_downloads_have_a_limit_and_expire(monkeypatch):
    monkeypatch.setattr(limits, "KEPT_SECONDS", 0)
    monkeypatch.setattr(limits, "MAX_KEPT_BYTES", 10_000)

    async def run():
        downloads = Downloads()
        kept = downloads.keep("a.txt", bytes(6_000))
        assert downloads.fetch(kept) == ("a.txt", bytes(6_000))
        with pytest.raises(HTTPException, match="429"):
            downloads.keep("b.txt", bytes(6_000))
        await asyncio.sleep(0.01)
        with pytest.raises(HTTPException, match="404"):
            downloads.fetch(kept)
        downloads.keep("b.txt", bytes(6_000))

    asyncio.run(run())


def test_waiting_requests_share_a_batch_and_a_faulty_one_fails_alone(capsys):
    batches = []

    class Echo:
        def translate_segments(self, segments, *_, **__):
            batches.append(segments)
            if ["bad"] in segments:
                raise IkkiError("bad")
            if ["secret"] in segments:
                raise KeyError(*segments[0])
            return [Translation([(segment, 1.0)]) for segment in segments]

    def answers(*texts):
        return dict(answer_together([(text, Lines(0, [text])) for text in texts], [Desk(Echo())]))

    assert (answers("a", "b\nc"), batches) == ({"a": ["a"], "b\nc": ["b\nc"]}, [[["a"], ["b"], ["c"]]])
    done = answers("a", "bad", "secret")
    assert (done["a"], done["bad"], done["secret"].cause) == (
        ["a"],
        Failure(Cause.REQUEST, "bad"),
        Cause.SERVER,
    )
    logged = capsys.readouterr().err
    assert "KeyError" in logged
    assert "secret" not in logged
