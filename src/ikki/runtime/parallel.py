"""Bulk work on several cores: one thread handles its text while the others' sentences are in the engine."""

from collections.abc import Callable, Generator, Iterator, Sequence
from threading import Lock

from ikki.runtime.engine import Answer, Ids, side_by_side
from ikki.runtime.sentence import Model
from ikki.runtime.streaming import read_ahead
from ikki.text.segments import Segment, Translation

SHARE = 64  # the fewest segments that a thread takes at a time
_LARGEST_SHARE = 256

Translate = Callable[[Sequence[Segment], Model], list[Translation]]
Done = tuple[list[Segment], list[Translation]]
BeforeSlice = Callable[[int], None] | None


def in_slices(model: Model, threads: int, before_slice: BeforeSlice) -> Model:
    """So that a caller can follow long work, and stop it, even within one line."""
    if before_slice is None:
        return model

    def sliced(sources: list[Ids]) -> list[Answer]:
        rated: list[Answer] = []
        for start in range(0, len(sources), SHARE * threads):
            before_slice(len(own := sources[start : start + SHARE * threads]))
            rated += model(own)
        return rated

    return sliced


def in_shares(
    translate: Translate, segments: Sequence[Segment], model: Model, threads: int
) -> list[Translation]:
    """`model` works on the thread that calls it, without Python's lock."""
    return side_by_side(_taking_turns(translate, model), _shares(segments, threads), threads)


def streamed_in_shares(
    translate: Translate, chunks: Iterator[list[Segment]], model: Model, threads: int
) -> Generator[Done, None, None]:
    """The same for each chunk. The threads go on to the next while the caller writes one out."""
    from concurrent.futures import ThreadPoolExecutor

    work, pool = _taking_turns(translate, model), ThreadPoolExecutor(threads)
    begun = ((chunk, [pool.submit(work, share) for share in _shares(chunk, threads)]) for chunk in chunks)
    try:
        for ready in read_ahead(begun, 1):
            for chunk, futures in ready:
                yield chunk, [translation for future in futures for translation in future.result()]
    finally:
        pool.shutdown(cancel_futures=True)


def _shares(segments: Sequence[Segment], threads: int) -> list[Sequence[Segment]]:
    """Several for each thread, so that none is left working alone for long."""
    size = min(max(len(segments) // (8 * threads), SHARE), _LARGEST_SHARE)
    return [segments[at : at + size] for at in range(0, len(segments), size)]


def _taking_turns(translate: Translate, model: Model) -> Callable[[Sequence[Segment]], list[Translation]]:
    """Libraries give up Python's lock for short calls, so threads that handled text at once would thrash."""
    turn = Lock()

    def out_of_turn(sources: list[Ids]) -> Sequence[Answer]:
        turn.release()
        try:
            return model(sources)
        finally:
            turn.acquire()

    def work(share: Sequence[Segment]) -> list[Translation]:
        with turn:
            return translate(share, out_of_turn)

    return work
