"""These tests serve the starter model, from Japanese to English."""

import os
import shutil
import time
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import psutil
import pytest
from playwright.sync_api import sync_playwright
from prometheus_client.parser import text_string_to_metric_families

from ikki import Translator

MEMORY = """<?xml version="1.0" encoding="UTF-8"?>
<tmx version="1.4"><header srclang="ja"/><body><tu>
<tuv xml:lang="ja"><seg>設定を保存してから窓を閉じてください。</seg></tuv>
<tuv xml:lang="en"><seg>Save the settings, &amp; then close the window.</seg></tuv>
</tu></body></tmx>
"""


@dataclass
class Server:
    process: object
    address: str
    client: httpx.Client
    logged: bytes = b""  # once it has stopped

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.client.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def wait_for(self, value, name, **labels):
        deadline = time.monotonic() + 120
        while self.metric(name, **labels) != value:
            assert time.monotonic() < deadline, f"{name} did not become {value}"
            time.sleep(0.05)

    def workers(self):
        """The one for bulk work comes last."""
        return sorted(psutil.Process(self.process.pid).children(), key=lambda each: each.pid)

    def stop(self):
        self.process.terminate()
        self.logged += self.process.stderr.read()
        return self.process.wait(60)


@pytest.fixture(scope="session")
def serving(ikki):
    """Run `ikki serve` on loopback, and check that it stops cleanly and has logged no more than `logs`."""

    @contextmanager
    def run(*options, port=0, threads=1, logs=b"", **popen):
        with ikki.start("serve", "--port", port, "--threads", threads, *options, **popen) as process:
            first = process.stderr.readline().decode()
            assert first.startswith("Serving on "), first
            address = first.split()[-1]
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                server = Server(process, address, client)
                try:
                    yield server
                finally:
                    status = server.stop()
            assert (status, process.stdout.read()) == (0, b"")
            assert logs in server.logged if logs else not server.logged, server.logged.decode()
            assert b"Traceback" not in server.logged

    return run


@pytest.fixture(scope="session")
def memory(tmp_path_factory):
    path = tmp_path_factory.mktemp("memory") / "memory.tmx"
    path.write_text(MEMORY, encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def server(serving, memory):
    options = "--memory", memory, "--protect", "《.+?》", "--allow-origin", "HTTPS://Friend.example:443/"
    with serving(*options, threads=2) as started:
        yield started


@pytest.fixture(scope="session")
def client(server):
    return server.client


@pytest.fixture(scope="session")
def translated():
    """What the starter makes of a line."""
    translator = Translator(threads=1)
    return lambda line: translator.translate([line])[0]


@pytest.fixture(scope="session")
def endless():
    """A file that takes far longer than any test: its lines are long, and it has many."""
    return ("今日はとても暑いですね。" * 30_000 + "\n").encode() * 12


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if not path:
        pytest.skip("Chromium is not installed")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    # Every name is loopback or unknown, so that nothing can reach a network.
    names = (
        "--host-resolver-rules=MAP *.example 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, chromium_sandbox=not as_root, args=[names, "--no-proxy-server"]
        )
