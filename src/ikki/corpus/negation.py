"""The words that negate a source sentence, and the pieces that negate its translation.

Losing a "not" reverses a sentence, which no count shows. So negations are listed, and those of the target
that no list has are learnt from the source's.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from ikki.text.languages import base_language

_CONTRACTED = "ai are ca could did do does had has have is must should was were wo would"
# Japanese has none, since its ない often negates nothing.
_NEGATIONS = {
    "de": "nicht nichts kein keine keinem keinen keiner keines nie niemals niemand ohne weder",
    "en": "no not cannot never nothing nobody neither without",
    "es": "no nunca nada nadie ningún ninguna sin",
    "fr": "pas jamais rien aucun aucune sans",
    "it": "non mai niente nessun nessuna nessuno senza",
    "nl": "niet niets geen nooit zonder",
    "pt": "não nunca nada nenhum nenhuma sem",
    "ru": "не нет нельзя никогда без",
}
_LEAST_GAIN = 0.01  # of the negated pairs, those that a learnt piece must be the first to explain
_LEAST_KEPT = 0.85  # of the negated sources, those whose translation must have one of the pieces


def negating_words(language: str) -> list[str]:
    """As the lexicon spells them: in lower case, with a space for an apostrophe."""
    language = base_language(language)
    contractions = [f"{verb}n t" for verb in _CONTRACTED.split()] * (language == "en")
    return _NEGATIONS.get(language, "").split() + contractions


def negating_pieces(
    pairs: Iterable[tuple[list[int], list[int]]], tags: Sequence[str], spellings: Sequence[bytes], most: int
) -> list[int]:
    """The target's. None, if it has more ways to negate than `most` pieces cover."""
    wanted, listed = ({f" {word} ".encode() for word in negating_words(tag)} for tag in tags)
    written, negated, total = Counter[int](), [], 0
    for source, target in pairs if wanted else ():
        total += 1
        written.update(present := set(target))
        spelt = b" %b " % b"".join([spellings[piece] for piece in source])
        if any(word in spelt for word in wanted):
            negated.append(present)
    beside = Counter(piece for target in negated for piece in target)
    # A target's negation foretells the source's at least halfway from chance to always.
    likely = {piece for piece in beside if 2 * beside[piece] / written[piece] >= 1 + len(negated) / total}
    chosen = [piece for piece, _ in beside.most_common() if spellings[piece] + b" " in listed][:most]
    unexplained = [target for target in negated if target.isdisjoint(chosen)]
    while len(chosen) < most:
        # The one that explains most comes first, so that "could" is not taken for the "not" beside it.
        gains = Counter(piece for target in unexplained for piece in target & likely)
        piece = max(sorted(gains), key=gains.__getitem__, default=0)
        if gains[piece] < max(_LEAST_GAIN * len(negated), 2):
            break
        chosen.append(piece)
        unexplained = [target for target in unexplained if piece not in target]
    return chosen if len(negated) - len(unexplained) >= _LEAST_KEPT * len(negated) else []
