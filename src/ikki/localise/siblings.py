"""Android reads a `values` folder as one file, and refuses a name that occurs twice in it."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from ikki.errors import IkkiError
from ikki.formats.decoding import read_document
from ikki.formats.documents import read_entries
from ikki.formats.recognising import document_format
from ikki.localise.record import Records, digest_of


class Siblings:
    """Where people keep each translation. The machine's follow their sources from file to file."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self._by_folder: dict[Path, dict[str, set[str]]] = {}

    def _homes(self, folder: Path) -> dict[str, set[str]]:
        homes: defaultdict[str, set[str]] = defaultdict(set)
        for file in (each for each in folder.glob("*.xml") if document_format(each) == "android"):
            with suppress(IkkiError):  # it is reported in its own turn
                notes = self._records.notes(file)
                for entry in read_entries("android", (str(file), read_document(file))).entries:
                    if not (entry.key in notes and notes[entry.key].is_ikkis(digest_of(entry.forms))):
                        homes[entry.key].add(file.name)
        return homes

    def elsewhere(self, target: Path) -> set[str]:
        """The keys that a person has translated in another file of the target's folder, and not in it."""
        if not target.parent.name.startswith("values") or target.suffix != ".xml":
            return set()
        if target.parent not in self._by_folder:
            self._by_folder[target.parent] = self._homes(target.parent)
        return {key for key, files in self._by_folder[target.parent].items() if target.name not in files}
