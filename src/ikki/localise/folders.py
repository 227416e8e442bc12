"""Which files of a source folder are translated, and where each one's translation goes."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ikki.errors import IkkiError
from ikki.formats.recognising import document_format
from ikki.localise.naming import Label, labels, sides
from ikki.localise.walking import walk
from ikki.text.languages import base_language, canonical_tag
from ikki.text.lines import plain_suffix


def _other_languages(source: Path, target: Path) -> set[Path]:
    """In `docs -o docs/de`, neither `docs/de` nor `docs/fr` is a source."""
    if source == target or not target.is_relative_to(source):
        return set()
    beside = target.parent.iterdir() if target.parent.is_dir() else ()
    return {target, *(each for each in beside if any(at.code == each.name for at in labels(each, 1)))}


def counterparts(
    source: Path, target: Path, languages: tuple[str, str]
) -> Iterator[tuple[Path, Path | None]]:
    """Each file with its target, or with none if it is skipped.

    A target has its source's path. Where one folder holds every language, it has the target's code there.
    """
    if target.exists() and not target.is_dir():
        raise IkkiError(f"{source} is a folder, and {target} is not")
    is_shared = source.resolve() == target.resolve()
    names = [
        file.relative_to(source)
        for file in walk(source, _other_languages(source.resolve(), target.resolve()))
    ]
    own = {name: labels(Path("/", name), len(name.parts)) for name in names}
    families: defaultdict[str, dict[Path, Label]] = defaultdict(dict)
    for name in names:
        for each in own[name]:
            families[each.family][name] = each
    chosen = {key: sides(family, languages) for key, family in families.items()}
    for name in names:
        form = document_format(source / name)
        is_foreign = any(chosen[each.family][0] not in (name, None) for each in own[name])
        renamed = None
        if label := next((each for each in own[name] if chosen[each.family][0] == name), None):
            family, translation = families[label.family], chosen[label.family][1]
            # Another region's file is not this model's to fill, unless the model names no region.
            if translation and _is_for(family[translation].code, languages[1]):
                renamed = translation
            elif not label.is_bare_bundle or len(family) > 1 or not is_shared:
                renamed = label.path_for(languages[1]).relative_to("/")
        if is_shared and form == "xcstrings":  # it holds every language
            yield source / name, source / name
            continue
        if is_foreign or not (form or plain_suffix(name) == ".txt") or (is_shared and not renamed):
            yield source / name, None
            continue
        written = target / (renamed if renamed and (is_shared or (target / renamed).exists()) else name)
        yield source / name, written.with_suffix(".po") if written.suffix.lower() == ".pot" else written


def _is_for(code: str, tag: str) -> bool:
    return not code or "-" not in tag or canonical_tag(code) in (tag, base_language(tag))
