"""Finding the tags whose words translators copy, as those of Python's manual copy a parameter's `*name*`."""

from collections import Counter, defaultdict

from ikki.text.inline import Tagged
from ikki.text.phrases import COPIED, NAME, TRANSLATED, name_key

_LEAST_WORDS = 20
_LEAST_SHARE = 0.75  # of the different words in a pair of tags
_MOST_WORDS = 20_000


class CopiedNames:
    def __init__(self) -> None:
        self._votes: dict[str, Counter[str]] = defaultdict(Counter)  # by tags and word: copies less the rest

    def count(self, source: Tagged, target: Tagged) -> None:
        for tags, found in source.items():
            written = {held for _, held, _ in target[tags]}
            for _, word, _ in found:
                if NAME.fullmatch(word) and (
                    word in self._votes[tags] or len(self._votes[tags]) < _MOST_WORDS
                ):
                    self._votes[tags][word] += 1 if word in written else -1

    def entries(self) -> dict[str, str]:
        """For the phrase table."""
        entries = {}
        for tags, votes in self._votes.items():
            if len(votes) >= _LEAST_WORDS and len(+votes) >= _LEAST_SHARE * len(votes):
                entries[name_key(tags)] = COPIED
                entries |= {
                    name_key(tags, word): COPIED if lead > 0 else TRANSLATED for word, lead in votes.items()
                }
        return entries
