"""Sizing the CTC student from its text: the upsampling ratio, and the cutoff of the adaptive softmax."""

import logging
import math
import operator
from collections import Counter
from typing import Any

import numpy as np

from ikki.corpus.batches import Pairs
from ikki.errors import IkkiError

_TOLERATED_MISFITS = 0.01

logger = logging.getLogger(__name__)


def fit_options(
    pairs: Pairs, asked_frames: int | None, reorders: bool
) -> tuple[dict[str, Any], dict[str, int]]:
    frames, misfits = choose_frames(pairs, asked_frames)
    logger.info("student: %d frames a piece; %d of %d targets do not fit", frames, misfits, len(pairs))
    head, tail = split_vocabulary(pairs.target.piece_counts(), frames * int((pairs.source.lengths + 1).sum()))
    options = {"frames_per_piece": frames, "common_pieces": head, "rare_pieces": tail, "reorders": reorders}
    sizes = {"common_pieces": len(head), "rare_pieces": len(tail)}
    return options, {"frames_per_piece": frames, "misfits": misfits, **sizes}


def choose_frames(pairs: Pairs, asked: int | None) -> tuple[int, int]:
    """Frames for each source piece, and how many targets CTC cannot fit in them and so cannot learn."""
    needs: Counter[int] = Counter()
    for source_length, target in zip(pairs.source.lengths.tolist(), pairs.target, strict=True):
        blanks = sum(map(operator.eq, target, target[1:]))  # one must part each adjacent repeat
        needs[math.ceil((len(target) + blanks) / (source_length + 1))] += 1
    for frames in [asked] if asked else [2, 3, 4]:
        misfits = sum(count for need, count in needs.items() if need > frames)
        if misfits <= _TOLERATED_MISFITS * len(pairs):
            break
    if misfits == len(pairs):
        raise IkkiError(f"no target fits in {frames} frames a source piece; raise student.frames_per_piece")
    return frames, misfits


def split_vocabulary(counts: Counter[int], frames: int) -> tuple[list[int], list[int]]:
    """The head and the tail, cut where the mean frame scores the fewest pieces. The tail is never empty."""
    pieces, numbers = zip(*counts.most_common(), strict=True)
    head_sizes = np.arange(len(pieces))
    tail_share = np.cumsum(numbers[::-1])[::-1] / frames
    best = int(np.argmin(head_sizes + tail_share * (len(pieces) - head_sizes)))
    return list(pieces[:best]), list(pieces[best:])
