"""Tidying the punctuation that is left where a one-pass student drops a word or mixes two translations."""

import re

from ikki.text.slots import WORD_SLOTS

_WORD_END = rf"[\w{WORD_SLOTS}]"
# Each match is what goes. Each branch starts with its own sign, which the search can skip to.
_DEBRIS = re.compile(
    rf"""
      ,(?=[,:;]|[.!?](?![.\w]))                                        # a comma before another stop
    | -(?<=[^\W\d]{{3}}-)(?=[.!?]?$) | -(?<=[{WORD_SLOTS}]-)(?=[.!?]?$)  # the hyphen of no compound
    | [ ](?<={_WORD_END}-[ ])(?=[A-ZÀ-ÖØ-Þ{WORD_SLOTS}])                 # a gap in a compound
    | [ ](?<=„[ ])
    """,
    re.VERBOSE,
)


def without_debris(written: str, source: str) -> str:
    """A source with such punctuation may mean it, so its translation stays as it is."""
    return _DEBRIS.sub("", written) if _DEBRIS.search(written) and not _DEBRIS.search(source) else written
