"""`ikki serve` under load on loopback: errors, answers that belong to another request, latency and memory.

python benchmarks/serving.py runs/multi30k/model $IKKI_DATA/multi30k/test.en.gz
"""

import json
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import quantiles

import cpuinfo
import psutil
import typer

from ikki import Translator
from ikki.runtime.manifest import read_manifest
from ikki.text.lines import read_lines

_MEMORY_SAMPLES = 6

Exchange = tuple[bytes, str]  # a request's body, and the translation that it must get


def client(port: int, exchanges: list[Exchange], seed: int, until: float) -> list[tuple[str, float]]:
    """Each request's outcome and seconds. It is `http.client`, which leaves the most time to the server."""
    draw, results = random.Random(seed), []
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        while (started := time.perf_counter()) < until:
            body, expected = draw.choice(exchanges)
            connection.request("POST", "/translate", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            right = json.load(response).get("translatedText") == expected
            outcome = "error" if response.status != 200 else "right" if right else "wrong"
            results.append((outcome, time.perf_counter() - started))
    return results


def main(model: Path, source: Path, clients: int = 32, seconds: float = 60) -> None:
    sentences, manifest = list(filter(str.strip, read_lines(source))), read_manifest(model)
    languages = {"source": manifest.source, "target": manifest.target}
    bodies = [json.dumps({"q": sentence, **languages}).encode() for sentence in sentences]
    exchanges = list(zip(bodies, Translator(model).translate(sentences), strict=True))
    command = [sys.executable, "-m", "ikki", "serve", "--model", str(model), "--port", "0"]
    with psutil.Popen(command, stderr=subprocess.PIPE) as server, ThreadPoolExecutor(clients) as pool:
        try:
            port, until = int(server.stderr.readline().rpartition(b":")[2]), time.perf_counter() + seconds
            running = [pool.submit(client, port, exchanges, seed, until) for seed in range(clients)]
            megabytes = []
            for _ in range(_MEMORY_SAMPLES):
                time.sleep(seconds / _MEMORY_SAMPLES)
                megabytes.append(round(server.memory_info().rss / 1e6))
            outcomes, waits = zip(*(result for each in running for result in each.result()), strict=True)
        finally:
            server.terminate()
    print(cpuinfo.get_cpu_info()["brand_raw"])
    print(
        f"{len(waits):,} requests: {outcomes.count('error')} errors, {outcomes.count('wrong')} wrong answers"
    )
    print(f"{len(waits) / seconds:.0f} a second, p95 {1_000 * quantiles(waits, n=20)[-1]:.0f} ms")
    print(f"the server's memory at even intervals, in MB: {megabytes}")


if __name__ == "__main__":
    typer.run(main)
