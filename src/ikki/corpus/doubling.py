"""Doubles in a script with no spaces, as in 配列の + の名前, which no two pieces show by being equal.

Frames that choose alone often cut the same text differently, and so both write what lies at the cut.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import regex

from ikki.text.subwords import Tokenizer

EDGE = 4  # characters at each end of a piece, as many as `native/lexicon.c` holds in 64 bits

# Not katakana, whose words the lexicon sees, and often meet so: データタイプ.
_UNSPACED = regex.compile(
    r"[[\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}、。]&&[\0-\ufffd]]", regex.V1
)
_OTHER = "\uffff"  # stands for any other character, which no piece starts with
_MOST_COST = 6.0


def doubling_arrays(tokenizer: Tokenizer, targets: Iterable[Sequence[int]]) -> dict[str, np.ndarray]:
    """Each piece's first and last characters, and the surprise in nats if the text ends as it starts.

    Both are empty if the `targets` have no such script.
    """
    texts = [_OTHER] * len(tokenizer.pieces)
    for number in tokenizer.text_pieces:
        piece = tokenizer.pieces[number].removeprefix("▁")
        texts[number] = "".join(sign if _UNSPACED.match(sign) else _OTHER for sign in piece)
    heads = [text[:EDGE].partition(_OTHER)[0] for text in texts]
    starts = [tuple(head[: size + 1] for size in range(len(head))) for head in heads]
    written, doubled = Counter[int](), Counter[int]()
    for target in targets if any(heads) else ():
        tail = ""
        for number in target:
            if heads[number]:
                written[number] += 1
                doubled[number] += tail.endswith(starts[number])
            tail = tail[-EDGE:] + texts[number]
    pieces = range(len(texts) if written else 0)
    # The first character of the head comes first, and the last of the tail.
    edges = "".join(heads[n].ljust(EDGE, "\0") + texts[n][::-1][:EDGE].ljust(EDGE, "\0") for n in pieces)
    costs = np.log([(written[n] + 100) / (doubled[n] + 0.5) for n in pieces]).clip(max=_MOST_COST)
    return {"edges": np.array([*map(ord, edges)], np.uint16), "doubling_costs": costs.astype(np.float32)}
