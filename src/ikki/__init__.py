"""ikki: small, fast, offline translators."""

import os

from ikki.errors import IkkiError
from ikki.runtime.translator import Translator

# Offline means offline. These libraries read their switches when they are imported, which ikki does later.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

__all__ = ["IkkiError", "Translator"]
