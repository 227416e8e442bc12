"""Compiles the engine with Zig's Clang, which pip installs, so that the machine needs no compiler.

As a hook of hatchling, it puts the library into the wheel; `IKKI_PLATFORM` then names another platform to
build for. As a script, `python native/build.py`, it builds the library in the checkout.
"""

import os
import platform
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCES = sorted(Path(__file__).parent.glob("*.c"))
# With contraction off, no kernel fuses a product with a sum, so all of them round alike.
FLAGS = ["-std=c11", "-ffp-contract=off", "-fno-math-errno", "-Wall", "-Wextra", "-Wno-psabi"]
COMPILER = [sys.executable, "-m", "ziglang", "cc", "-O3", *FLAGS]
# Zig's target, and the wheel's tag.
PLATFORMS = {
    "linux-x86_64": ("x86_64-linux-gnu.2.17", "manylinux_2_17_x86_64"),
    "linux-arm64": ("aarch64-linux-gnu.2.17", "manylinux_2_17_aarch64"),
    "macos-x86_64": ("x86_64-macos.11.0", "macosx_11_0_x86_64"),
    "macos-arm64": ("aarch64-macos.11.0", "macosx_11_0_arm64"),
    "windows-x86_64": ("x86_64-windows-gnu", "win_amd64"),
    "windows-arm64": ("aarch64-windows-gnu", "win_arm64"),
}
_LIBRARIES = {"macos": "libikki.dylib", "windows": "ikki.dll"}  # and libikki.so elsewhere
_PACKAGE = "ikki/runtime"


def this_platform() -> str:
    """Python's own, which is not the processor's where x86 is emulated on Arm."""
    if sys.platform == "win32":
        return "windows-arm64" if "ARM64" in sys.version else "windows-x86_64"
    system = "macos" if sys.platform == "darwin" else sys.platform
    if system == "linux" and platform.libc_ver()[0] != "glibc":
        system = "musl"
    return f"{system}-{platform.machine().replace('aarch64', 'arm64')}"


def compile_library(folder: Path, name: str) -> Path:
    library = folder / _LIBRARIES.get(name.partition("-")[0], "libikki.so")
    target = PLATFORMS[name][0] if name in PLATFORMS else "native"
    options = ["-target", target, "-shared", "-fPIC", "-fvisibility=hidden", "-s"]
    with TemporaryDirectory(dir=folder) as work:  # a running program keeps the old file
        built = Path(work, library.name)
        subprocess.run([*COMPILER, *options, *SOURCES, "-o", built], check=True)
        return built.replace(library)


def compile_in_place() -> Path:
    return compile_library(Path(__file__).parents[1] / "src" / _PACKAGE, this_platform())


class EngineHook(BuildHookInterface):  # type: ignore[type-arg]  # its parameters vary with the version
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            compile_in_place()
            return
        asked = os.environ.get("IKKI_PLATFORM")
        if asked and asked not in PLATFORMS:
            raise ValueError(f"IKKI_PLATFORM must be one of {', '.join(PLATFORMS)}, not {asked!r}")
        name, self._work = asked or this_platform(), TemporaryDirectory()
        library = compile_library(Path(self._work.name), name)
        build_data["force_include"][str(library)] = f"{_PACKAGE}/{library.name}"
        build_data["pure_python"] = False
        # ctypes loads the library, so one wheel serves every version of Python.
        build_data |= {"tag": f"py3-none-{PLATFORMS[name][1]}"} if name in PLATFORMS else {"infer_tag": True}


if __name__ == "__main__":
    print(compile_in_place())
