"""The C core as each compiler and platform builds it. `check.c` holds the checks themselves."""

import os
import platform
import runpy
import shutil
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
BUILD = runpy.run_path(str(ROOT / "native/build.py"))
PROGRAM = ["-Werror", *BUILD["SOURCES"], HERE / "check.c", "-lm"]
DIGEST = "de7bcc93"  # of the translations of `check.c`'s random models
ARM_LIBRARIES = Path("/usr/aarch64-linux-gnu")


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def need(present, packages):
    if not (present and (sys.platform, platform.machine()) == ("linux", "x86_64")):
        pytest.skip(f"needs x86-64 Linux, with Debian's {packages}")


def test_every_x86_kernel_under_the_sanitisers_with_vnni_emulated(tmp_path):
    need(shutil.which("gcc") and Path("/usr/include/simde").is_dir(), "gcc and libsimde-dev")
    options = ["-Og", "-g1", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    output(
        "gcc", *BUILD["FLAGS"], *options, "-DIKKI_EMULATED", "-I", HERE, *PROGRAM, "-o", tmp_path / "check"
    )
    assert output(tmp_path / "check").split() == ["avx512-vnni", "avx-vnni", "avx2", "portable", DIGEST]


def test_the_arm_kernel_under_qemu(tmp_path):
    need(shutil.which("qemu-aarch64") and ARM_LIBRARIES.is_dir(), "qemu-user and libc6-arm64-cross")
    target, _ = BUILD["PLATFORMS"]["linux-arm64"]
    output(*BUILD["COMPILER"], "-target", target, *PROGRAM, "-o", tmp_path / "check")
    for processor, kernels in ("neoverse-n1", ["neon", "portable"]), ("cortex-a72", ["portable"]):
        printed = output("qemu-aarch64", "-L", ARM_LIBRARIES, "-cpu", processor, tmp_path / "check")
        assert printed.split() == [*kernels, DIGEST]


def test_a_wheel_builds_with_no_compiler_and_translates_outside_the_checkout(tmp_path):
    bare = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {"PATH": ""}
    hatch = sys.executable, "-m", "hatchling", "build", "--directory", tmp_path, "--target"
    output(*hatch, "sdist", cwd=ROOT, env=bare)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as source:
        assert not [name for name in source.getnames() if "libikki" in name]
        source.extractall(tmp_path / "source", filter="data")
    output(*hatch, "wheel", cwd=next((tmp_path / "source").iterdir()), env=bare)
    (wheel,) = tmp_path.glob("ikki-*-py3-none-*.whl")
    assert not wheel.name.endswith("-any.whl")

    site = tmp_path / "site"
    output(
        sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel, env=bare
    )
    # With -S, the dependencies are found, and the editable install of the checkout is not.
    bare["PYTHONPATH"] = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    command = sys.executable, "-S", "-m", "ikki", "translate"
    assert output(*command, input="猫が好きです。\n", cwd=tmp_path, env=bare) == "I like cats.\n"
