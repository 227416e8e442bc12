"""The one interface to every source of bunsetsu. Each imports its libraries only when it is chosen."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from ikki.installation import need_extra
from ikki.japanese.analysis import Analysis

ANNOTATION_FORMATS = "knp", "conllu"

# The modules that each source needs, and the extra that holds them.
_NEEDS = {
    "sudachi": (["sudachipy", "sudachidict_core"], "ja"),
    "ginza": (["ginza", "ja_ginza"], "ginza"),
    "knp": (["rhoknp", "conllu"], "ja"),
    "conllu": (["rhoknp", "conllu"], "ja"),
}


def check_installed(source: str) -> None:
    modules, extra = _NEEDS[source]
    need_extra(extra, f"finding bunsetsu with {source}", *modules)


def annotation_format(path: Path) -> str | None:
    """`knp` for `wiki.knp` or `wiki.KNP.gz`, and None for plain text."""
    suffixes = [
        suffix.lower()[1:] for suffix in path.suffixes if suffix.lower() not in (".gz", ".xz", ".bz2")
    ]
    return suffixes[-1] if suffixes and suffixes[-1] in ANNOTATION_FORMATS else None


def analyse(lines: Iterable[str], source: str, name: str = "the input") -> Iterator[Analysis]:
    """An analyser yields one analysis for each line of text; an annotated file, one for each sentence."""
    check_installed(source)
    if source not in ANNOTATION_FORMATS:
        return map(_analyser(source), lines)
    from ikki.japanese.annotation import read_conllu, read_knp

    return read_knp(lines, name) if source == "knp" else read_conllu(lines, name)


@cache
def _analyser(source: str) -> Callable[[str], Analysis]:
    if source == "ginza":
        from ikki.japanese.ginza import GinzaAnalyser

        return GinzaAnalyser()
    from ikki.japanese.sudachi import SudachiAnalyser

    return SudachiAnalyser()
