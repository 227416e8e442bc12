"""The reserved pieces. All exist from the start, so that no later stage changes a vocabulary."""

from collections.abc import Iterable

PAD, UNKNOWN, START, END, BLANK, MASK = range(6)
PLACEHOLDER_SLOTS = 32

# Every model has this many positions, on either side.
MAX_POSITIONS = 512

# Starts a back-translated source. It is MASS's tag, which also says that the input is not to be trusted.
SYNTHETIC = "<mass>"


def control_pieces(languages: Iterable[str]) -> list[str]:
    """The pieces from `BLANK` on. Languages are sorted so that one tokenizer serves both directions."""
    tasks = ["<mass>", "<bmass>", "<brss.f>", "<brss.r>"]
    tags = map(language_piece, sorted(set(languages)))
    return ["<blank>", "<mask>", *tasks, *tags, *map(slot_piece, range(PLACEHOLDER_SLOTS))]


def language_piece(language: str) -> str:
    return f"<lang:{language}>"


def slot_piece(number: int) -> str:
    return f"<slot{number}>"


def output_limit(source_pieces: int) -> int:
    """Where decoding gives up. A translation this long is all but certain to be a loop."""
    return min(3 * source_pieces + 20, MAX_POSITIONS - 1)
