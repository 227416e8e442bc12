import math
import random
from itertools import groupby, product

import numpy as np
import pytest

from ikki import IkkiError
from ikki.corpus.ngrams import ngram_automaton
from ikki.runtime.library import Decoding
from ikki.runtime.onnx_engines import search_candidates
from ikki.runtime.search import NgramModel, NgramSearch
from ikki.text.pieces import BLANK, END, START

SIZE = 20


class Automaton:
    """The arrays, with a plain walk to check the native one against."""

    def __init__(self, sentences):
        self.arrays = ngram_automaton(sentences, SIZE)
        states = np.repeat(np.arange(len(self.arrays["arc_counts"])), self.arrays["arc_counts"])
        self.arcs = {key: arc for arc, key in enumerate(zip(states, self.arrays["pieces"], strict=True))}
        self.start = self.step(0, START)[1]

    def step(self, state, piece):
        if (arc := self.arcs.get((state, piece))) is not None:
            return float(self.arrays["scores"][arc]), self.arrays["leads_to"][arc]
        score, after = self.step(self.arrays["backs_off_to"][state], piece)
        return float(self.arrays["back_off_scores"][state]) + score, after

    def search(self, pieces, scores, weight, bonus, beam=4):
        search = NgramSearch(
            NgramModel([*map(bytearray, self.arrays.values())], "arrays"), weight, bonus, beam
        )
        return search_candidates(search.decoding(), [[]], np.array([pieces]), np.array([scores]))[0]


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
def test_after_any_history_the_probabilities_sum_to_one(count):
    model = Automaton(random_sentences(0, count))
    for history in [[], [19], *random_sentences(1, 40)]:
        _, state = walk(model, history)
        assert sum(math.exp(model.step(state, piece)[0]) for piece in range(SIZE)) == pytest.approx(
            1, abs=3e-3
        )


def test_a_piece_three_places_back_decides():
    model = Automaton([[10, 12, 13, 14], [11, 12, 13, 15]] * 20)
    for first, last, other in (10, 14, 15), (11, 15, 14):
        _, state = walk(model, [first, 12, 13])
        assert math.exp(model.step(state, last)[0]) > 0.95
        assert math.exp(model.step(state, other)[0]) < 0.03


def test_no_ngram_reaches_into_the_sentence_before():
    sentences = random_sentences(0, 100)
    forward, backward = (ngram_automaton(text, SIZE) for text in (sentences, sentences[::-1]))
    assert all((forward[name] == backward[name]).all() for name in forward)


def test_the_search_keeps_to_one_translation_where_the_frames_mix_two():
    model = Automaton([[10, 11], [12, 13]] * 20)
    pieces, scores = [[10, 12], [13, 11]], [[-0.2, -1.7], [-0.6, -0.8]]
    assert model.search(pieces, scores, 0, 0)[0] == [10, 13]
    assert model.search(pieces, scores, 0.5, 0)[0] == [10, 11]


def test_confidence_is_the_geometric_mean_of_both_models_for_each_piece():
    model = Automaton(random_sentences(0, 100))
    _, confidence = model.search([[10], [BLANK], [11]], [[-0.5], [-0.1], [-0.2]], 0.3, 2)
    assert confidence == pytest.approx(math.exp((-0.8 + walk(model, [10, 11, END])[0]) / 4))


def test_without_ngrams_repeats_merge_unless_a_blank_parts_them():
    pieces = np.array([[10, 10, BLANK, 10, 11, 11], [BLANK] * 6])[..., None]
    rated = search_candidates(Decoding(beam=1), [[]] * len(pieces), pieces, np.full(pieces.shape, -0.25))
    assert rated == [([10, 10, 11], pytest.approx(math.exp(-0.5))), ([], 0)]


@pytest.mark.parametrize(
    ("name", "value"), [("leads_to", 10**6), ("backs_off_to", 10**6), ("arc_counts", -1)]
)
def test_an_automaton_that_leads_outside_itself_is_refused(name, value):
    model = Automaton(random_sentences(0, 100))
    model.arrays[name][-1] = value
    with pytest.raises(IkkiError, match=r"arrays: .*out of range"):
        model.search([[10]], [[0]], 0.3, 0)


@pytest.mark.parametrize("seed", range(10))
def test_with_room_for_every_path_the_search_finds_the_best(seed):
    draw, model = random.Random(seed), Automaton(random_sentences(0, 100))
    pieces = [draw.sample([BLANK, 10, 11, 12], 3) for _ in range(6)]
    scores = [sorted((-3 * draw.random() for _ in range(3)), reverse=True) for _ in pieces]

    def judged(path):
        written = [piece for piece, _ in groupby(piece for piece, _ in path) if piece != BLANK]
        fluency, _ = walk(model, [*written, END])
        return sum(score for _, score in path) + 0.5 * fluency + 1.5 * len(written), written

    total, written = max(map(judged, product(*map(zip, pieces, scores))))
    both = total - 1.5 * len(written) + 0.5 * walk(model, [*written, END])[0]
    confidence = pytest.approx(math.exp(both / (2 * len(written))))
    assert model.search(pieces, scores, 0.5, 1.5, beam=64) == (written, confidence)
