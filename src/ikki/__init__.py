"""ikki: small, fast, offline translators."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from ikki.errors import IkkiError

# Offline means offline. These libraries read their switches when they are imported, which ikki does later.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

__all__ = ["Finding", "IkkiError", "NearMatch", "Report", "Result", "Translator", "check"]

if TYPE_CHECKING:
    from ikki.localise.checking import Finding, check
    from ikki.localise.updating import Report
    from ikki.runtime.translator import Translator
    from ikki.text.segments import NearMatch, Result
else:
    _MODULES = {
        **dict.fromkeys(["Finding", "check"], "localise.checking"),
        **dict.fromkeys(["NearMatch", "Result"], "text.segments"),
        "Report": "localise.updating",
        "Translator": "runtime.translator",
    }

    def __getattr__(name):
        """Each is imported at its first use, so that a command decides what it loads."""
        if name not in _MODULES:
            raise AttributeError(f"module 'ikki' has no attribute {name!r}")
        return getattr(import_module(f"ikki.{_MODULES[name]}"), name)

    def __dir__():
        return [*globals(), *_MODULES]
