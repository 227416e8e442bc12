"""The languages that are served, and which model a request is for."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import langcodes
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from ikki.errors import IkkiError
from ikki.text.languages import base_language, is_language

DETECTED_CHARACTERS = 1_000
_SERVED_ODDS = 20  # a few words fit many languages, and those that are served are the likelier


class Directions:
    def __init__(self, pairs: Sequence[tuple[str, str]]) -> None:
        """Each model's source and target. A model goes by its index here."""
        if len(set(pairs)) < len(pairs):
            raise IkkiError("two of the models translate between the same languages; serve one of them")
        self.pairs = pairs
        codes = dict.fromkeys(code for pair in pairs for code in pair)
        self.names = {code: langcodes.Language.get(code).display_name() for code in codes}
        self._identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
        self._able = lru_cache(256)(self._find_able)

    def languages(self) -> list[dict[str, Any]]:
        return [
            {"code": code, "name": name, "targets": [end for start, end in self.pairs if start == code]}
            for code, name in self.names.items()
        ]

    def detect(self, text: str, among: Sequence[str] = ()) -> dict[str, Any]:
        """The confidence is against every known language, so it is low for one that is not served."""
        chances = dict(self._identifier.rank(text[:DETECTED_CHARACTERS]))
        for served in set(map(base_language, self.names)).intersection(chances):
            chances[served] *= _SERVED_ODDS
        language = max(among or self.names, key=lambda code: chances.get(base_language(code), 0))
        share = chances.get(base_language(language), 0) / sum(chances.values())
        return {"confidence": round(100 * share), "language": language}

    def choose(self, source: str, target: str, text: str) -> tuple[int, dict[str, Any] | None]:
        """The model for `text` and, if `source` is auto, what was detected."""
        able = self.able(source, target)
        if source.lower() != "auto":
            return able[max(able, key=lambda start: start.lower() == source.lower())], None
        detected = self.detect(text, list(able))
        return able[detected["language"]], detected

    def able(self, source: str, target: str) -> dict[str, int]:
        """The models that could serve these codes, by their own sources."""
        return self._able(source[:40], target[:40])

    def _find_able(self, source: str, target: str) -> dict[str, int]:
        # Sorted so that, of pt-BR and pt-PT, the one that is asked for comes last and stays.
        ranked = sorted(enumerate(self.pairs), key=lambda each: each[1][1].lower() == target.lower())
        able = {
            start: model
            for model, (start, end) in ranked
            if is_language(target, end) and (source.lower() == "auto" or is_language(source, start))
        }
        if not able:
            served = ", ".join(map(" to ".join, self.pairs))
            raise IkkiError(f"{source} to {target} is not supported; this server translates {served}")
        return able
