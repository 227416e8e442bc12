from itertools import islice

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ikki.corpus.batches import Position

LENGTHS = st.lists(st.tuples(st.integers(1, 30), st.integers(1, 30)), min_size=1, max_size=60)


def of_lengths(store_pairs, lengths):
    sides = zip(*lengths, strict=True)
    return store_pairs(*([[9 + number] * length for number, length in enumerate(side)] for side in sides))


def test_sentences_come_back_as_written(store_pairs):
    sentences = [[5, 6, 7], [], [70_000]]
    stored = store_pairs(sentences, [[], [], []])
    assert list(stored.source) == sentences
    assert list(stored.target) == [[], [], []]
    assert stored.source.padded(np.array([2, 0])).tolist() == [[70_000, 0, 0], [5, 6, 7]]
    assert sorted(stored.source.piece_counts()) == [5, 6, 7, 70_000]


@given(lengths=LENGTHS, budget=st.integers(1, 200))
def test_batches_hold_each_pair_once_and_keep_to_the_budget(store_pairs, lengths, budget):
    batches = of_lengths(store_pairs, lengths).batches(np.arange(len(lengths)), budget)
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    for batch in batches:
        widest = max(max(lengths[index]) for index in batch) + 1
        assert len(batch) == 1 or len(batch) * widest <= budget


@given(lengths=LENGTHS, stop=st.integers(0, 19))
def test_a_stream_resumes_from_any_position(store_pairs, lengths, stop):
    pairs = of_lengths(store_pairs, lengths)
    whole = list(islice(pairs.stream(100, 3, Position()), 25))
    resumed = islice(pairs.stream(100, 3, whole[stop][1]), 24 - stop)
    assert [batch.source.tolist() for batch, _ in resumed] == [
        batch.source.tolist() for batch, _ in whole[stop + 1 :]
    ]


def test_the_order_changes_with_the_epoch_and_the_seed(store_pairs):
    pairs = of_lengths(store_pairs, [(5, 5)] * 100)
    starts = [(1, Position()), (2, Position()), (1, Position(epoch=1))]
    assert len({next(pairs.stream(60, seed, start))[0].source.tobytes() for seed, start in starts}) == 3
