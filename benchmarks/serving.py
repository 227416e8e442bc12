"""`ikki serve` on loopback: its throughput beside another install's, its fairness, and how soon it stops.

python benchmarks/serving.py load src/ikki/starter $IKKI_DATA/tatoeba_ja_en/test.ja.gz
python benchmarks/serving.py fairness src/ikki/starter $IKKI_DATA/tatoeba_ja_en/test.ja.gz
python benchmarks/serving.py stopping src/ikki/starter $IKKI_DATA/tatoeba_ja_en/test.ja.gz

The clients are bare sockets on one thread, since they share the machine's cores with the server.
"""

import json
import os
import random
import selectors
import socket
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from statistics import quantiles
from typing import Annotated, NamedTuple

import cpuinfo
import psutil
import typer

from ikki.runtime.manifest import read_manifest
from ikki.server.limits import MAX_CHARACTERS, MAX_REQUEST_BYTES
from ikki.text.lines import read_lines
from ikki.text.sentences import sentence_gap

_OURS = [sys.executable, "-m", "ikki"]
_MEMORY_SAMPLES = 6
_WARM_UP_SECONDS = 2

app = typer.Typer(add_completion=False)


class Exchange(NamedTuple):
    request: bytes
    expected: str | None = None  # the translation that it must get


@dataclass
class Client:
    """Sends its next request as soon as it has the answer to its last."""

    exchanges: Iterator[Exchange]
    outcomes: Counter[str] = field(default_factory=Counter)
    waits: list[float] = field(default_factory=list)
    unsent: memoryview = field(default_factory=lambda: memoryview(b""))
    received: bytes = b""
    expected: str | None = None
    started: float = 0

    def begin(self) -> None:
        request, self.expected = next(self.exchanges)
        self.unsent, self.received, self.started = memoryview(request), b"", time.perf_counter()

    def take(self, chunk: bytes) -> None:
        if not chunk:
            raise ConnectionError("the server closed a connection")
        self.received += chunk
        head, _, body = self.received.partition(b"\r\n\r\n")
        if body and len(body) == int(head.partition(b"content-length:")[2].partition(b"\r")[0]):
            self.waits.append(time.perf_counter() - self.started)
            right = self.expected in (None, json.loads(body).get("translatedText"))
            self.outcomes["error" if head[9:12] != b"200" else "right" if right else "wrong"] += 1
            self.begin()


class Server(NamedTuple):
    process: psutil.Popen
    port: int

    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def megabytes(self) -> int:
        return round(sum(each.memory_info().rss for each in self.family()) / 1e6)

    def processor_seconds(self) -> float:
        return sum(sum(each.cpu_times()[:2]) for each in self.family())


@contextmanager
def serving(command: list[str], model: Path) -> Iterator[Server]:
    arguments = [*command, "serve", "--model", str(model), "--port", "0"]
    with psutil.Popen(arguments, stderr=subprocess.PIPE, env=environment(command)) as process:
        try:
            yield Server(process, int(process.stderr.readline().rpartition(b":")[2]))
        finally:
            with suppress(psutil.NoSuchProcess):
                process.terminate()


def environment(command: list[str]) -> dict[str, str]:
    """Another install must not import this one."""
    return {name: value for name, value in os.environ.items() if command is _OURS or name != "PYTHONPATH"}


def drive(server: Server, clients: list[Client], seconds: float, samples: int = 1) -> list[int]:
    """Run the clients, and then drop their connections. Returns the server's memory at even intervals."""
    megabytes = []
    with selectors.DefaultSelector() as selector, ExitStack() as connections:
        for client in clients:
            connection = connections.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            connection.setblocking(False)
            selector.register(connection, selectors.EVENT_WRITE, client)
            client.begin()
        started = time.perf_counter()
        for sample in range(1, samples + 1):
            while (left := started + seconds * sample / samples - time.perf_counter()) > 0:
                for (connection, _, awaited, client), events in selector.select(left):
                    if events & selectors.EVENT_READ:
                        client.take(connection.recv(1 << 16))
                    if client.unsent:
                        client.unsent = client.unsent[connection.send(client.unsent[: 1 << 18]) :]
                    if (
                        wanted := selectors.EVENT_WRITE if client.unsent else selectors.EVENT_READ
                    ) != awaited:
                        selector.modify(connection, wanted, client)
            megabytes.append(server.megabytes())
    return megabytes


def post(route: str, kind: str, body: bytes) -> bytes:
    head = f"POST {route} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n".encode() + body


def text_request(model: Path, text: str) -> bytes:
    manifest = read_manifest(model)
    fields = {"q": text, "source": manifest.source, "target": manifest.target}
    return post("/translate", "application/json", json.dumps(fields).encode())


def short_exchanges(command: list[str], model: Path, sentences: list[str]) -> list[Exchange]:
    """The right answers are those of the same install's `ikki translate`."""
    arguments, given = [*command, "translate", "--model", str(model)], "\n".join(sentences).encode()
    done = subprocess.run(arguments, input=given, capture_output=True, check=True, env=environment(command))
    answers = done.stdout.decode().split("\n")[:-1]
    return [Exchange(text_request(model, q), answer) for q, answer in zip(sentences, answers, strict=True)]


def drawing(exchanges: list[Exchange], seed: int) -> Client:
    draw = random.Random(seed)
    return Client(iter(lambda: draw.choice(exchanges), None))


def largest_text(model: Path, sentences: list[str]) -> Client:
    line = sentence_gap(read_manifest(model).source).join(sentences)
    text = (line * (MAX_CHARACTERS // len(line) + 1))[:MAX_CHARACTERS]
    return Client(cycle([Exchange(text_request(model, text))]))


def largest_upload(model: Path, sentences: list[str]) -> Client:
    manifest, lines = read_manifest(model), "".join(f"{each}\n" for each in sentences).encode()
    content = (lines * (MAX_REQUEST_BYTES // len(lines) + 1))[: MAX_REQUEST_BYTES - 200].rpartition(b"\n")[0]
    head = b'--part\r\nContent-Disposition: form-data; name="file"; filename="large.txt"\r\n\r\n'
    route = f"/translate_file?source={manifest.source}&target={manifest.target}"
    request = post(route, "multipart/form-data; boundary=part", head + content + b"\r\n--part--\r\n")
    return Client(cycle([Exchange(request)]))


def read_sentences(source: Path) -> list[str]:
    return list(filter(str.strip, read_lines(source)))


def summary(clients: list[Client]) -> tuple[int, float, str]:
    """The number of answers, their p95 in seconds, and a line about them."""
    waits = [wait for client in clients for wait in client.waits]
    outcomes, p95 = sum((client.outcomes for client in clients), Counter()), quantiles(waits, n=20)[-1]
    faults = f"{len(waits):,} answers, {outcomes['error']} errors, {outcomes['wrong']} wrong"
    return len(waits), p95, f"{faults}; p95 {1_000 * p95:.2f} ms, slowest {1_000 * max(waits):.0f} ms"


def under_load(command: list[str], model: Path, sentences: list[str], count: int, seconds: float) -> float:
    exchanges = short_exchanges(command, model, sentences)
    with serving(command, model) as server:
        drive(server, [drawing(exchanges, -seed) for seed in range(count)], _WARM_UP_SECONDS)
        clients = [drawing(exchanges, seed) for seed in range(count)]
        spent, own = server.processor_seconds(), time.process_time()
        megabytes = drive(server, clients, seconds, _MEMORY_SAMPLES)
        spent, own = server.processor_seconds() - spent, time.process_time() - own
    answers, _, line = summary(clients)
    print(f"{command[0]}, {model}: {answers / seconds:,.0f} requests a second\n  {line}")
    print(f"  {1_000 * spent / answers:.2f} ms of processor time a request, on {spent / seconds:.2f} cores")
    print(f"  the clients took {own / seconds:.2f} cores; memory of all its processes, in MB: {megabytes}")
    return answers / seconds


@app.command()
def load(
    model: Path,
    source: Path,
    rival: Annotated[Path | None, typer.Option(help="The `ikki` command of another install.")] = None,
    rival_model: Annotated[Path | None, typer.Option(help="Its model, if it cannot open MODEL.")] = None,
    clients: int = 32,
    seconds: float = 60,
) -> None:
    """Many clients, each with one sentence a request."""
    sentences = read_sentences(source)
    ours = under_load(_OURS, model, sentences, clients, seconds)
    if rival:
        theirs = under_load([str(rival)], rival_model or model, sentences, clients, seconds)
        print(f"{ours / theirs:.2f} times the rival's requests a second")


@app.command()
def fairness(model: Path, source: Path, seconds: float = 10) -> None:
    """One client's sentences: alone, then beside the largest file and, over and over, the largest text."""
    sentences = read_sentences(source)
    exchanges = short_exchanges(_OURS, model, sentences)
    alone, beside = drawing(exchanges, 1), drawing(exchanges, 1)
    large = [largest_text(model, sentences), largest_upload(model, sentences)]
    with serving(_OURS, model) as server:
        drive(server, [drawing(exchanges, 0)], _WARM_UP_SECONDS)
        drive(server, [alone], seconds)
        spent = server.processor_seconds()
        drive(server, [beside, *large], seconds)
        spent = server.processor_seconds() - spent
    (_, usual, first), (_, slowed, second) = summary([alone]), summary([beside])
    print(f"alone: {first}\nbeside the large ones: {second}\np95 is {slowed / usual:.2f} times that alone")
    print(f"the server used {spent / seconds:.2f} cores beside them")
    for name, client in zip(("text", "file"), large, strict=True):
        print(f"answers to the large {name} meanwhile: {dict(client.outcomes) or 'none yet'}")


@app.command()
def stopping(model: Path, source: Path) -> None:
    """SIGTERM, three seconds into the largest file."""
    request = next(largest_upload(model, read_sentences(source)).exchanges).request
    with serving(_OURS, model) as server, socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(request)
        time.sleep(3)
        family, started = server.family(), time.perf_counter()
        server.process.terminate()
        status, seconds = server.process.wait(), time.perf_counter() - started
        print(f"exit status {status} after {seconds:.1f} s, answering {connection.recv(12)[9:].decode()}")
        print(f"processes left: {sum(each.is_running() for each in family)}")


if __name__ == "__main__":
    print(cpuinfo.get_cpu_info()["brand_raw"])
    app()
