"""Which files of a source folder are translated, and where each one's translation goes."""

from collections.abc import Iterator
from pathlib import Path

from ikki.errors import IkkiError
from ikki.formats.documents import KEYED, document_format
from ikki.localise.naming import Label, labels, side_of
from ikki.localise.walking import walk
from ikki.text.lines import plain_suffix


def _source_label(own: list[Label], languages: tuple[str, str]) -> Label | None:
    return next((label for label in own if side_of(label, languages) == 0), None)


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
    own = {name: list(labels(Path("/", name), len(name.parts))) for name in names}
    coded = {label.family for each in own.values() if (label := _source_label(each, languages))}
    defaults = {each[0].family for each in own.values() if each and not each[0].code}
    translations = {
        label.family: name
        for name, each in own.items()
        for label in each
        if side_of(label, languages) == 1
        and languages[1].lower().startswith(label.code.lower().replace("_", "-"))
    }
    for name in names:
        form, label = document_format(source / name), _source_label(own[name], languages)
        is_foreign = not label and any(
            each.family in coded or (each.code and each.family in defaults) for each in own[name]
        )
        label = label or next((each for each in own[name][:1] if not each.code and form in KEYED), None)
        renamed = label and translations.get(label.family, label.path_for(languages[1]).relative_to("/"))
        if is_foreign or not (form or plain_suffix(name) == ".txt") or (is_shared and not renamed):
            yield source / name, None
            continue
        written = target / (renamed if renamed and (is_shared or (target / renamed).exists()) else name)
        yield source / name, written.with_suffix(".po") if written.suffix == ".pot" else written
