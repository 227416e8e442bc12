"""Tidying the punctuation that is left where a one-pass student drops a word or mixes two translations."""

import re

from ikki.text.slots import WORD_SLOTS

_WORD_END = rf"[\w{WORD_SLOTS}]"
# Each match is what goes. Each branch starts with its own sign, which the search can skip to.
_DEBRIS = re.compile(
    rf"""
      ,(?:(?=[,:;]|[.!?](?![.\w]))|(?<=\w[:;],))                       # a comma beside another stop
    | -(?<=[^\W\d]{{3}}-)(?=[.!?]?$) | -(?<=[{WORD_SLOTS}]-)(?=[.!?]?$)  # the hyphen of no compound
    | [ ](?<={_WORD_END}-[ ])(?=[A-ZÀ-ÖØ-Þ{WORD_SLOTS}])                 # a gap in a compound
    | [ ](?<=„[ ])
    """,
    re.VERBOSE,
)
_TIGHT_COMMA = re.compile(r",(?<=[a-zß-öø-ÿа-я]{2},)(?=[a-zß-öø-ÿа-я]{2})")
_MAY_BE_EITHER = re.compile(r",(?! )|,(?<=[:;],)|-(?!\w)|„ ")  # and is quicker to seek
_STRAY_STARTS = "- ", "/ ", ", ", "; ", ": "


def without_debris(written: str, source: str) -> str:
    """A source with such punctuation may mean it, so its translation stays as it is."""
    # Only before a word, since a dash before a number may be its sign.
    if written.startswith(_STRAY_STARTS) and written[2:3].isalpha() and source[:1].isalnum():
        written = written[2:]
    if not _MAY_BE_EITHER.search(written):
        return written
    if _TIGHT_COMMA.search(written) and not re.search(r",\S", source):
        written = _TIGHT_COMMA.sub(", ", written)
    return _DEBRIS.sub("", written) if _DEBRIS.search(written) and not _DEBRIS.search(source) else written
