"""What `ikki init` finds to train on, in the folders, globs and files that it is given."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ikki.errors import IkkiError
from ikki.formats.recognising import BILINGUAL, KEYED, document_format
from ikki.localise.finding import find_translations
from ikki.localise.naming import labels
from ikki.localise.pairs import Corpus
from ikki.text.lines import EncodingError, plain_suffix


@dataclass
class Inventory:
    parallel: list[Corpus] = field(default_factory=list)
    untranslated: list[Path] = field(default_factory=list)  # the files that have such strings
    lines: list[str] = field(default_factory=list)  # what was found and skipped, for the user


def _is_one_pair(paths: Sequence[Path]) -> bool:
    """Two files of plain text, or of a keyed format if their paths name no language."""
    if len(paths) != 2 or not all(map(Path.is_file, paths)):
        return False
    forms = set(map(document_format, paths))
    if forms == {None}:
        return not any(plain_suffix(path) in (".csv", ".tsv") for path in paths)
    return (
        len(forms) == 1
        and forms <= set(KEYED)
        and not any(each.code for each in labels(paths[1].absolute(), 2))
    )


def take_inventory(paths: Sequence[Path], languages: tuple[str, str]) -> Inventory:
    found, inventory = find_translations(paths, languages), Inventory()
    if _is_one_pair(paths) and not any(
        each.target and document_format(each.source) for each in found.corpora
    ):
        found.corpora, found.skipped = [Corpus(*paths)], {}
    for corpus in found.corpora:
        name, form = " and ".join(map(str, corpus.files)), document_format(corpus.source)
        if form not in (*KEYED, *BILINGUAL):  # a recipe can say how to read it, so it is not read yet
            inventory.parallel.append(corpus)
            inventory.lines.append(f"found {name}: {'aligned lines' if corpus.target else 'a table'}")
            continue
        counts = [0, 0]
        try:
            for pair in corpus.pairs(languages, found.records):
                counts[bool(pair.target)] += 1
        except IkkiError as error:
            if isinstance(error, EncodingError) and corpus.source in paths:
                inventory.parallel.append(corpus)
                inventory.lines.append(f"found {name}, which needs `encoding` in the recipe")
            else:
                found.skipped[corpus.source] = str(error)
            continue
        inventory.parallel += [corpus] * bool(counts[1])
        inventory.untranslated += [corpus.source] * bool(counts[0])
        if any(counts):
            inventory.lines.append(f"found {name}: {counts[1]:,} pairs, {counts[0]:,} untranslated")
        else:
            found.skip(corpus.source, "has no text")
    inventory.lines += (f"skipped: {why}" for why in found.skipped.values())
    if found.others:
        names = ", ".join([*map(str, found.others[:3]), *["..."] * (len(found.others) > 3)])
        inventory.lines.append(f"skipped: {len(found.others):,} of kinds that hold no pairs: {names}")
    return inventory
