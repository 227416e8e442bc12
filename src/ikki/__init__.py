"""ikki: small, fast, offline translators."""

from ikki.errors import IkkiError
from ikki.runtime.translator import Translator

__all__ = ["IkkiError", "Translator"]
