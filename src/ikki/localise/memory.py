"""The translation memory, which answers before the model does."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from ikki.localise.finding import find_translations
from ikki.localise.memory_index import Index, Unit, exact_form
from ikki.localise.pairs import LINE, OtherLanguages, Place, as_copied, neutral
from ikki.localise.substituting import Shapes, substituted
from ikki.text.segments import (
    STAND_IN,
    Code,
    Kind,
    NearMatch,
    Segment,
    Translation,
    codes_of,
    flatten,
    joined,
    margins,
)

__all__ = ["Memory", "OtherLanguages"]

SEVERAL = "the memory has other translations of it, and no context tells them apart"

_LEAST_NEAR_SCORE = 70
_LONGEST_NEAR = 2_000  # characters: comparing takes their square
_SHOWN = {ord(kind): {Kind.WORD: "<x/>", Kind.BOUNDARY: " "}.get(kind, "") for kind in Kind}


class Memory:
    """Where translations differ, one with the same context wins, then the first path's, then the latest."""

    def __init__(self, paths: Iterable[str | os.PathLike[str]], languages: tuple[str, str]) -> None:
        self._shapes = Shapes(*languages)
        self._indexes: list[Index] = []
        halves: list[Path] = []  # as `en.json` and `de.json` are, when each is named alone
        for path in map(Path, paths):
            try:
                self._indexes.append(self._open([path], languages))
            except OtherLanguages:
                halves.append(path)
        if halves:
            self._indexes.append(self._open(halves, languages))

    def _open(self, paths: list[Path], languages: tuple[str, str]) -> Index:
        found, name = find_translations(paths, languages), " and ".join(map(str, paths))
        index = Index(paths, found.files, found.pairs, languages, self._shapes)
        if not index.size:
            why = "".join(f"; {each}" for each in list(found.skipped.values())[:3])
            raise OtherLanguages(f"no finished translation from {' to '.join(languages)} is in {name}{why}")
        return index

    def recall(self, segment: Segment, place: Place = LINE) -> Translation | None:
        context, form, is_entry = place
        before, inner, after = margins(neutral(segment))
        text, codes = flatten(inner)
        if not text or len(STAND_IN.findall(text)) != len(codes):
            return None
        text = exact_form(text)
        targets = self._best("exact", text, context, form, partial(_exact, text, codes))
        if not targets and (shape := self._shapes(inner)):
            targets = self._best("shape", shape[0], context, form, partial(self._adapted, *shape))
        if not targets:
            return None
        differ = len({flatten(target)[0] for target in targets}) > 1
        written = joined([before, *as_copied(targets[0], text, is_entry), after])
        return Translation([(written, 1.0)], (SEVERAL,) * differ, "memory")

    def _best(
        self, column: str, key: str, context: str, form: str, fitted: Callable[[Unit], Segment | None]
    ) -> list[Segment]:
        # A text that is no plural is taken to be like the general form, and the other way round.
        forms = [form, *{"": ["other"], "other": [""]}.get(form, [])]
        for wanted in [context, None] if context else [None]:
            for index in self._indexes:
                for each in forms:
                    units = index.matches(column, key, each, wanted)
                    general = [unit for unit in units if not unit.context]
                    if targets := list(filter(None, map(fitted, general or units))):
                        return targets
        return []

    def _adapted(self, shape: str, codes: list[Code], unit: Unit) -> Segment | None:
        source, target = unit.segments()
        own = self._shapes(source)
        return substituted(target, own[1], codes) if own and own[0] == shape else None

    def nearest(self, segment: Segment) -> NearMatch | None:
        from rapidfuzz.fuzz import ratio

        text = exact_form(flatten(neutral(segment))[0])
        if not 0 < len(text) <= _LONGEST_NEAR:
            return None
        units = (unit for index in self._indexes for unit in index.similar(text))
        scored = ((ratio(text, unit.source, score_cutoff=_LEAST_NEAR_SCORE), unit) for unit in units)
        score, unit = max(scored, key=lambda each: each[0], default=(0, None))
        if not unit or not score:
            return None
        return NearMatch(unit.source.translate(_SHOWN), unit.target.translate(_SHOWN), min(int(score), 99))


def _exact(text: str, codes: list[Code], unit: Unit) -> Segment | None:
    if unit.source != text:
        return None
    if not codes:
        return [unit.target]
    source, target = unit.segments()
    return substituted(target, codes_of(source), codes)
