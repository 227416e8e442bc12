import math
import random
from itertools import groupby, product

import pytest

from ikki.corpus.ngrams import ngram_automaton
from ikki.runtime import search
from ikki.runtime.ngrams import NgramModel
from ikki.runtime.search import NgramSearch
from ikki.text.pieces import BLANK, END

SIZE = 20


def learnt(sentences):
    return NgramModel(ngram_automaton(sentences, SIZE))


def random_sentences(seed, count):
    draw = random.Random(seed)
    return [draw.choices(range(10, 15), [8, 4, 2, 1, 1], k=draw.randrange(1, 7)) for _ in range(count)]


def walk(model, pieces):
    total, state = 0, model.start
    for piece in pieces:
        score, state = model.step(state, piece)
        total += score
    return total, state


@pytest.mark.parametrize("count", [1, 5, 300])
def test_after_any_history_the_chances_sum_to_one(count):
    model = learnt(random_sentences(0, count))
    for history in [[], [19], *random_sentences(1, 40)]:
        _, state = walk(model, history)
        assert sum(math.exp(model.step(state, piece)[0]) for piece in range(SIZE)) == pytest.approx(
            1, abs=3e-3
        )


def test_a_piece_three_places_back_decides():
    model = learnt([[10, 12, 13, 14], [11, 12, 13, 15]] * 20)
    for first, last, other in (10, 14, 15), (11, 15, 14):
        _, state = walk(model, [first, 12, 13])
        assert math.exp(model.step(state, last)[0]) > 0.95
        assert math.exp(model.step(state, other)[0]) < 0.03


def test_no_ngram_reaches_into_the_sentence_before():
    sentences = random_sentences(0, 100)
    forward, backward = (ngram_automaton(text, SIZE) for text in (sentences, sentences[::-1]))
    assert all((forward[name] == backward[name]).all() for name in forward)


def test_the_search_keeps_to_one_translation_where_the_frames_mix_two():
    model = learnt([[10, 11], [12, 13]] * 20)
    pieces, scores = [[10, 12], [13, 11]], [[-0.2, -1.7], [-0.6, -0.8]]
    assert NgramSearch(model, 0, 0).best(pieces, scores)[0] == [10, 13]
    assert NgramSearch(model, 0.5, 0).best(pieces, scores)[0] == [10, 11]


def test_confidence_is_the_geometric_mean_of_both_models_for_each_piece():
    model = learnt(random_sentences(0, 100))
    searcher = NgramSearch(model, 0.3, 2)
    found = searcher.best([[10], [BLANK], [11]], [[-0.5], [-0.1], [-0.2]])
    assert searcher.confidence(*found) == pytest.approx(math.exp((-0.8 + walk(model, [10, 11, END])[0]) / 4))


@pytest.mark.parametrize("seed", range(10))
def test_with_room_for_every_path_the_search_finds_the_best(monkeypatch, seed):
    monkeypatch.setattr(search, "_BEAM", 1_000)
    draw, model = random.Random(seed), learnt(random_sentences(0, 100))
    pieces = [draw.sample([BLANK, 10, 11, 12], 3) for _ in range(6)]
    scores = [sorted((-3 * draw.random() for _ in range(3)), reverse=True) for _ in pieces]

    def judged(path):
        written = [piece for piece, _ in groupby(piece for piece, _ in path) if piece != BLANK]
        fluency, _ = walk(model, [*written, END])
        return sum(score for _, score in path) + 0.5 * fluency + 1.5 * len(written), written

    total, written = max(map(judged, product(*map(zip, pieces, scores))))
    assert NgramSearch(model, 0.5, 1.5).best(pieces, scores) == (written, pytest.approx(total))
