"""The language that a file's path names: `de.json`, `app_de.arb`, `de/`, `values-pt-rBR/` or `ja.lproj/`."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ikki.text.languages import canonical_tag, is_language, same_language, variants_for

_CODE = re.compile(
    r"""(?:^|(?<=[._-])) (?=(?P<whole>(?:b\+)?(?P<language>[a-z]{2,3})
        (?P<script>[-_+][a-z]{4})? (?P<region>[-_+](?:r?[a-z]{2}|\d{3}))?
        (?P<modifier>@[a-z]+)? )(?:$|[._-]))""",
    re.VERBOSE | re.IGNORECASE,
)
_DEFAULT_FOLDERS = {"values": "values-{}", "Base.lproj": "{}.lproj"}  # Android's and Apple's


@dataclass(frozen=True)
class Label:
    """A language's code in a path, with the text round each place where it stands."""

    code: str  # as a BCP 47 tag, or nothing where the path is that of the default language
    around: tuple[str, ...]

    @property
    def family(self) -> str:
        """What the paths of one file in all its languages share."""
        return "".join([*(each.rstrip("._-") for each in self.around[:-1]), self.around[-1]])

    @property
    def is_bare_bundle(self) -> bool:
        """Java's default language has no code, and nor has a file of settings."""
        return not self.code and self.around[-1] == ".properties"

    def path_for(self, tag: str) -> Path:
        """The path of the same file in another language, spelt as its platform spells it."""

        def spelt(before: str) -> str:
            if before.endswith("values-"):
                return (
                    f"b+{tag.replace('-', '+')}" if re.search(r"-(\w{4}|\d)", tag) else tag.replace("-", "-r")
                )
            is_posix = before.endswith("_") or self.around[-1].endswith((".po", ".pot"))
            return tag.replace("-", "_") if is_posix else tag

        return Path("".join([*(each + spelt(each) for each in self.around[:-1]), self.around[-1]]))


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


def labels(path: Path, depth: int) -> list[Label]:
    """Each reading of the last `depth` parts of a path, from its end."""
    whole, end = path.as_posix(), len(path.as_posix())
    places: defaultdict[str, list[int]] = defaultdict(list)
    defaults = []
    for name in path.parts[: -depth - 1 : -1]:
        start = end - len(name)
        for first, last, code in _codes(name):
            places[code] += start + first, start + last
        if name in _DEFAULT_FOLDERS:
            before, after = _DEFAULT_FOLDERS[name].split("{}")
            defaults.append(Label("", (whole[:start] + before, after + whole[end:])))
        end = start - 1
    if path.suffix == ".properties" and not any(last == len(path.stem) for _, last, _ in _codes(path.name)):
        defaults.append(Label("", (whole.removesuffix(path.suffix) + "_", path.suffix)))
    cuts = {code: [0, *sorted(each), len(whole)] for code, each in places.items()}
    coded = (
        Label(code, tuple(whole[a:b] for a, b in zip(at[::2], at[1::2], strict=True)))
        for code, at in cuts.items()
    )
    return [*coded, *defaults]


def side_of(label: Label, languages: tuple[str, str]) -> int | None:
    """0 for the source language and 1 for the target. Of en-US and en-GB, the one that is named."""
    sides = [side for side in (0, 1) if label.code and is_language(label.code, languages[side])]
    return min(sides, key=lambda side: canonical_tag(label.code) != languages[side], default=None)


def sides(family: Mapping[Path, Label], languages: tuple[str, str]) -> tuple[Path | None, Path | None]:
    """A family's source and target. The default language is whichever has no file of its own.

    English is the usual default, so there `values/` comes before `values-en-rGB/`.
    """
    default = next((file for file, label in family.items() if not label.code), None)
    found: list[Path | None] = []
    for side, tag in enumerate(languages):
        files = {label.code: file for file, label in family.items() if side_of(label, languages) == side}
        code = next(iter(variants_for(files, tag)), None) if files else None
        is_default = default and tag == "en" and all(found) and (not code or canonical_tag(code) != tag)
        found.append(default if is_default else files.get(code or ""))
    default = None if default in found else default
    return (found[0], found[1] or default) if found[0] else (default, found[1])
