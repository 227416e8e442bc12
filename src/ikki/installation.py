"""What is installed: the versions that stored files record, and the command that adds an extra."""

import platform
import re
import sys
from contextlib import suppress
from importlib import metadata
from importlib.util import find_spec

from ikki.errors import IkkiError

_WRITERS = "ikki", "torch", "numpy", "sentencepiece", "safetensors", "ctranslate2", "onnx", "onnxruntime"


def versions() -> dict[str, str]:
    """Of Python, ikki, and the libraries that write models, where those are installed."""
    found = {"python": platform.python_version()}
    for name in (*_WRITERS, "transformers", "sudachipy", "sacrebleu"):
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def install_command(extra: str) -> str:
    """It names the extra's own packages, so it works from a wheel or a checkout, and in any folder."""
    own = re.compile(f"(?:;| and) extra == .{extra}.$")  # a marker before it, for a platform, stays
    wanted = [own.sub("", line).strip() for line in metadata.requires("ikki") or [] if own.search(line)]
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return " ".join([python, "-m pip install", *(f'"{name}"' for name in wanted)])


def missing_extra(extra: str, purpose: str) -> IkkiError:
    return IkkiError(f"{purpose} needs ikki's {extra} extra. Run: {install_command(extra)}")


def need_extra(extra: str, purpose: str, *modules: str) -> None:
    """Refuse `purpose`, such as "training", unless all of `modules` can be imported."""
    if not all(map(find_spec, modules)):
        raise missing_extra(extra, purpose)
