"""ikki: small, fast, offline translators."""

import os
from typing import TYPE_CHECKING

from ikki.errors import IkkiError

# Offline means offline. These libraries read their switches when they are imported, which ikki does later.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

__all__ = ["IkkiError", "Translator"]

if TYPE_CHECKING:
    from ikki.runtime.translator import Translator
else:

    def __getattr__(name):
        """`Translator` is imported at its first use, so that each command decides what it loads."""
        if name != "Translator":
            raise AttributeError(f"module 'ikki' has no attribute {name!r}")
        from ikki.runtime.translator import Translator

        return Translator

    def __dir__():
        return [*globals(), "Translator"]
