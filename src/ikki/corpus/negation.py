"""The pieces that negate a translation. Those that no list has are learnt from the source's negations."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ikki.text.negations import negating_words

_LEAST_GAIN = 0.01  # of the negated pairs, those that a learnt piece must be the first to explain
_LEAST_KEPT = 0.85  # of the negated sources, those whose translation must have one of the pieces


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
