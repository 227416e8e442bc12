import pytest

from ikki.runtime.onnx_engines import LengthSearch, merge_repeats


@pytest.mark.parametrize(
    ("ratio", "offset", "half_width", "pieces", "lengths"),
    [
        (1, 0, 0, 7, [7]),
        (1, 0, 5, 10, list(range(5, 16))),
        (1, 1.6, 1, 10, [11, 12, 13]),
        (1.5, 0, 1, 10, [14, 15, 16]),
        (1, -4, 2, 2, [1]),
    ],
)
def test_candidate_lengths(ratio, offset, half_width, pieces, lengths):
    assert (
        LengthSearch(ratio, offset, half_width, normalise_scores=True, dedup=True).lengths(pieces) == lengths
    )


def test_only_adjacent_repeats_are_merged():
    assert merge_repeats([7, 7, 8, 7, 7, 7]) == [7, 8, 7]
