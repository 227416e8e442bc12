"""Bulk work on several cores: one thread handles its text while the others' sentences are in the engine."""

from collections.abc import Callable, Sequence
from threading import Lock

from ikki.runtime.engine import Ids, Rated, side_by_side
from ikki.runtime.sentence import Model
from ikki.text.segments import Segment, Translation

SHARE = 64  # segments that a thread takes at a time


def in_shares(
    translate: Callable[[Sequence[Segment], Model], list[Translation]],
    segments: Sequence[Segment],
    model: Model,
    threads: int,
) -> list[Translation]:
    """`model` works on the thread that calls it, without Python's lock.

    Threads take turns at the text. SentencePiece gives up Python's lock at every call, so two threads that
    tokenised at once would spend their time handing it to and fro.
    """
    turn = Lock()

    def out_of_turn(sources: list[Ids]) -> Sequence[Rated]:
        turn.release()
        try:
            return model(sources)
        finally:
            turn.acquire()

    def work(share: Sequence[Segment]) -> list[Translation]:
        with turn:
            return translate(share, out_of_turn)

    return side_by_side(work, [segments[at : at + SHARE] for at in range(0, len(segments), SHARE)], threads)
