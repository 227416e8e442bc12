"""The language that a file's path names: `de.json`, `app_de.arb`, `de/`, `values-pt-rBR/` or `ja.lproj/`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ikki.text.languages import canonical_tag, is_language, same_language

_CODE = re.compile(
    r"""(?:^|(?<=[._-])) (?=(?P<whole>(?:b\+)?(?P<language>[a-z]{2,3})
        (?P<script>[-_+][a-z]{4})? (?P<region>[-_+](?:r?[a-z]{2}|\d{3}))?
        (?P<modifier>@[a-z]+)? )(?:$|[._-]))""",
    re.VERBOSE | re.IGNORECASE,
)
_DEFAULT_FOLDERS = {"values": "values-{}", "Base.lproj": "{}.lproj"}  # Android's and Apple's


@dataclass(frozen=True)
class Label:
    """A language code in a path, with what stands before and after it."""

    before: str
    code: str  # as a BCP 47 tag, or nothing where the path is that of the default language
    after: str

    @property
    def family(self) -> str:
        """What the paths of one file in all its languages share."""
        return self.before.rstrip("._-") + self.after

    def path_for(self, tag: str) -> Path:
        """The path of the same file in another language, spelt as its platform spells it."""
        if self.before.endswith("values-"):
            tag = f"b+{tag.replace('-', '+')}" if re.search(r"-(\w{4}|\d)", tag) else tag.replace("-", "-r")
        elif self.before.endswith("_") or self.after.endswith((".po", ".pot")):
            tag = tag.replace("-", "_")
        return Path(self.before + tag + self.after)


@lru_cache(maxsize=4_096)
def _codes(name: str) -> list[tuple[int, int, str]]:
    """Those of one part of a path, the last first. Only CLDR's languages count: `app` is a code too."""
    from babel.localedata import exists

    codes: list[tuple[int, int, str]] = []
    for found in _CODE.finditer(name):
        if (codes and found.start() < codes[-1][1]) or not exists(found["language"].lower()):
            continue
        for last in "modifier", "region", "script", "language":  # the longest that is valid
            code = name[found.start("language") : found.end(last)] if found[last] else ""
            code = re.sub(r"(?<=-)r(?=[A-Z]{2}$)", "", code).replace("+", "-")
            if code and same_language(code, canonical_tag(found["language"])):
                codes.append((found.start(), found.end(last), code))
                break
    return codes[::-1]


def labels(path: Path, depth: int) -> Iterator[Label]:
    """Each reading of the last `depth` parts of a path, from its end."""
    whole, end = path.as_posix(), len(path.as_posix())
    for name in path.parts[: -depth - 1 : -1]:
        start = end - len(name)
        for first, last, code in _codes(name):
            yield Label(whole[: start + first], code, whole[start + last :])
        if name in _DEFAULT_FOLDERS:
            before, after = _DEFAULT_FOLDERS[name].split("{}")
            yield Label(whole[:start] + before, "", after + whole[end:])
        end = start - 1
    if path.suffix == ".properties":  # Java's default bundle
        yield Label(whole.removesuffix(path.suffix) + "_", "", path.suffix)


def side_of(label: Label, languages: tuple[str, str]) -> int | None:
    """0 for the source language and 1 for the target. Of en-US and en-GB, the one that is named."""
    sides = [side for side in (0, 1) if label.code and is_language(label.code, languages[side])]
    return min(sides, key=lambda side: canonical_tag(label.code) != languages[side], default=None)
