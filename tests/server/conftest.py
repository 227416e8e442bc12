import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def serving(ikki, model):
    """Run `ikki serve` on a free port of loopback, and check that it stops cleanly and has logged nothing."""

    @contextmanager
    def run(*options):
        with ikki.start("serve", "--model", model, "--port", 0, *options) as process:
            try:
                yield process.stderr.readline().decode().removeprefix("Serving on ").strip()
            finally:
                process.terminate()
            assert process.communicate(timeout=60) == (b"", b"")
            assert process.returncode == 0

    return run


@pytest.fixture(scope="session")
def address(serving):
    with serving() as started:
        yield started


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if not path:
        pytest.skip("Chromium is not installed")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, chromium_sandbox=not as_root)
