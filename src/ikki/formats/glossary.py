"""A glossary in a CSV or TSV file."""

from pathlib import Path

from ikki.errors import IkkiError
from ikki.text.glossary import Glossary
from ikki.text.lines import EncodingError


def read_glossary(path: Path, languages: tuple[str, str], encoding: str) -> Glossary:
    from ikki.formats.table import Table  # here, since the names of languages are slow to load

    try:
        terms = list(Table(path, languages, encoding, in_recipe=False).pairs())
    except EncodingError:
        raise EncodingError(str(path), encoding, "--glossary-encoding, or save it as UTF-8") from None
    try:
        return Glossary(terms)
    except IkkiError as error:
        raise IkkiError(f"{path}: {error}") from None
