"""The pieces that negate a source sentence, and those that negate its translation.

Losing a "not" reverses a sentence, which no count shows. So the source's negations are listed, and the
target's are learnt from them.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from ikki.text.languages import base_language
from ikki.text.pieces import END

# In lower case. An apostrophe ends a word, as in "don't". Japanese has none: its ない often negates nothing.
_NEGATIONS = {
    "de": "nichts?|kein(?:e[mnrs]?)?|nie(?:mals|mand)?|ohne",
    "en": "no|not|cannot|never|nothing|nobody|neither|without"
    "|(?:do|does|did|is|are|was|were|has|had|could|should|would)n",
    "es": "no|nunca|nada|nadie|ningún|ninguna|sin",
    "fr": "pas|jamais|rien|aucune?|sans",
    "it": "non|mai|niente|nessun[ao]?|senza",
    "nl": "niets?|geen|nooit|zonder",
    "pt": "não|nunca|nada|nenhuma?|sem",
    "ru": "не|нет|нельзя|никогда|без",
}
_LEAST_SEEN = 5
_LEAST_KEPT = 0.9  # of the sources with a negation, those whose translation has one


def negations(
    pieces: Sequence[str], pairs: Iterable[tuple[list[int], list[int]]], language: str, most: int
) -> tuple[list[int], list[int]]:
    """The source's that are nearly always translated, and the `most` or fewer pieces that translate them."""
    pattern = re.compile(_NEGATIONS.get(base_language(language), "(?!)"))
    listed = {n for n, piece in enumerate(pieces) if piece[0] == "▁" and pattern.fullmatch(piece[1:].lower())}
    written, negated, total = Counter[int](), [], 0
    for source, target in pairs:
        total += 1
        written.update(present := set(target))
        words = pairwise([*source, END])  # the "no" of "node" is no word
        if held := {piece for piece, after in words if piece in listed and not pieces[after][0].isalpha()}:
            negated.append((held, present))
    beside = Counter(piece for _, target in negated for piece in target)
    # A target's negation foretells the source's at least halfway from chance to always.
    likely = {
        piece for piece, count in beside.items() if 2 * count / written[piece] >= 1 + len(negated) / total
    }
    # The one that explains most comes first, so that "could" is not taken for the "not" beside it.
    chosen: list[int] = []
    unexplained = negated
    while len(chosen) < most:
        gains = Counter(piece for _, target in unexplained for piece in target & likely)
        piece = max(sorted(gains), key=gains.__getitem__, default=0)
        if gains[piece] < 2:
            break
        chosen.append(piece)
        unexplained = [pair for pair in unexplained if piece not in pair[1]]
    seen, lost = (Counter(piece for held, _ in some for piece in held) for some in (negated, unexplained))
    kept = (
        piece
        for piece, count in seen.items()
        if count >= _LEAST_SEEN and count - lost[piece] >= _LEAST_KEPT * count
    )
    return sorted(kept), chosen
