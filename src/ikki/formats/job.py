"""What every format is given to translate a document with."""

import logging
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from ikki.errors import IkkiError
from ikki.formats.splicing import Edit
from ikki.text.languages import is_language, names_script, same_language, script_share
from ikki.text.segments import Segment, Translation, as_text

REVIEW_NOTE = "ikki, for review: "  # how a note of ikki's own starts

_BATCH_UNITS = 2_000  # so that memory does not grow with the document
_SAMPLED_TRANSLATIONS = 200
_LEAST_SCRIPT_SHARE = 0.2  # product names and placeholders are Latin in any language

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Unit:
    """What is translated together, and how its translations go into the document."""

    segments: list[Segment]
    write: Callable[[list[Translation]], Iterable[Edit]]
    key: str = ""  # this and the next three are as in its `Entry`, where the format has them
    line: int = 0
    context: str = ""
    max_length: int | None = None
    forms: tuple[str, ...] = ()  # the name of the target's form that each segment is for
    is_label: bool = False  # a program's message or a heading, which has a full stop only if its source has


@dataclass(frozen=True)
class Job:
    name: str  # of the document, for messages
    source: str
    target: str
    translator: Callable[[list[Segment]], list[Translation]]
    # Keys of an earlier translation:
    redo: Container[str] = ()  # to translate anew
    drop: Container[str] = ()  # to remove
    outdated: Container[str] = ()  # to mark for review, where the format has such a mark
    edited: Container[str] = ()  # not as ikki wrote them, whatever their marks say
    elsewhere: Container[str] = ()  # translated in another file, which the platform reads with this one
    only_reads: bool = False  # its translator gives each segment back

    def translate_units(self, units: list[Unit]) -> list[Translation]:
        """One for each of their segments."""
        return self.translator([segment for unit in units for segment in unit.segments])

    def edits(self, units: Iterable[Unit]) -> list[Edit]:
        edits: list[Edit] = []
        unread = iter(units)
        while batch := list(islice(unread, _BATCH_UNITS)):
            translations = iter(self.translate_units(batch))
            for unit in batch:
                edits += unit.write(list(islice(translations, len(unit.segments))))
        return edits

    def check_source(self, declared: str | None) -> None:
        if declared and not is_language(declared, self.source):
            raise IkkiError(f"{self.name} is in {declared}, and the model translates from {self.source}")

    def retargets(self, declared: str | None, translations: Sequence[str]) -> bool:
        """Whether to set the document's target language. Two languages or scripts are never mixed in one."""
        if declared and is_language(declared, self.target):
            return False
        if declared and (translations or (same_language(declared, self.target) and names_script(declared))):
            holds = "holds translations into" if translations else "is for"
            raise IkkiError(f"{self.name} {holds} {declared}, and the model translates into {self.target}")
        self.check_script(translations)
        if translations:
            logger.warning("%s has translations and names no target language, so it is given none", self.name)
        return not translations

    def check_script(self, translations: Sequence[str]) -> None:
        sample = translations[:_SAMPLED_TRANSLATIONS]
        if sum(map(len, sample)) > 20 and script_share(sample, self.target) < _LEAST_SCRIPT_SHARE:
            raise IkkiError(
                f"{self.name} names no target language, and its translations are not in the script of "
                f"{self.target}, which the model translates into"
            )


def is_unchanged(source: Segment, translation: Translation) -> bool:
    return as_text(source) == translation.text


def are_finished(translations: Iterable[Translation]) -> bool:
    """Then they are written with no mark of a machine."""
    return all(translation.is_finished for translation in translations)


def review_note(translations: Iterable[Translation]) -> str | None:
    reasons = dict.fromkeys(reason for each in translations for reason in each.reasons)
    return f"{REVIEW_NOTE}{'; '.join(reasons)}" if reasons else None
