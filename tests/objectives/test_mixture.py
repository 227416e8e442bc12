from collections import Counter
from itertools import islice, takewhile

import pytest

from ikki.corpus.batches import Position
from ikki.japanese.analysis import OPENS
from ikki.objectives.mixes import build_objectives
from ikki.objectives.mixture import Mixture, Text
from ikki.text.pieces import MASK

FIRST = 1_000  # every piece of sentence n is FIRST + n


@pytest.fixture(scope="module")
def mixture(store_pairs, tokenizer):
    def text(language, numbers, objectives):
        sentences = [[FIRST + number] * (8 + number % 2) for number in numbers]
        stored = store_pairs(sentences, [[OPENS] * len(sentence) for sentence in sentences])
        return Text(language, stored.source, stored.target, objectives)

    texts = [text("de", range(400), ["mass", "bmass", "brss.f"]), text("en", range(400, 500), ["mass"])]
    return Mixture(texts, build_objectives(MASK, tokenizer.text_pieces), tokenizer)


def epoch(mixture, number):
    stream = mixture.stream(400, 1, Position(number))
    return [batch for batch, _ in takewhile(lambda drawn: drawn[1].epoch == number, stream)]


def sentences(batches):
    return Counter(int(row.max()) - FIRST for batch in batches for row in batch.target)


def test_batches_mix_tagged_objectives_and_keep_to_their_size(mixture, tokenizer):
    _remainder, *full = sorted(epoch(mixture, 0), key=lambda batch: batch.target_pieces)
    assert len(full) > 5
    for batch in full:
        tags = {" ".join(tokenizer.spell(row)) for row in batch.source[:, :2].tolist()}
        assert tags == {"<mass> <lang:en>", *(f"<{name}> <lang:de>" for name in ("mass", "bmass", "brss.f"))}
        assert batch.target_pieces == (batch.target > MASK).sum() == pytest.approx(400, abs=25)


def test_an_epoch_balances_the_languages_and_spares_the_held_out_text(mixture):
    trained = sentences(epoch(mixture, 0))
    held_out = sentences(batch for batches in mixture.held_out(400).values() for batch in batches)
    assert sorted([*trained, *held_out]) == list(range(500))
    assert sum(count for number, count in trained.items() if number < 400) == trained.total() / 2


def test_examples_are_drawn_afresh_each_epoch(mixture):
    first, second = ({row.tobytes() for batch in epoch(mixture, n) for row in batch.target} for n in (0, 1))
    assert len(first & second) < len(first) / 2


def test_a_stream_resumes_across_epochs(mixture):
    whole = list(islice(mixture.stream(400, 1, Position()), 20))
    assert whole[-1][1].epoch > 0
    for stop in 3, 12:
        resumed = islice(mixture.stream(400, 1, whole[stop][1]), 19 - stop)
        assert [batch.source.tolist() for batch, _ in resumed] == [
            batch.source.tolist() for batch, _ in whole[stop + 1 :]
        ]
