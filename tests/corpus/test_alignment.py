import numpy as np

from ikki.corpus import alignment
from ikki.corpus.alignment import learn_translation_table
from ikki.text.pieces import END, PAD

WORDS = np.arange(10, 60)
ARTICLE = 9


def shuffled_translations(store_pairs, count):
    """Piece p becomes p + 100, anywhere in its sentence, beside an article that translates nothing."""
    random = np.random.default_rng(0)
    sources = [random.choice(WORDS, random.integers(2, 9), replace=False) for _ in range(count)]
    targets = [random.permutation([*source + 100, ARTICLE]) for source in sources]
    return store_pairs([each.tolist() for each in sources], [each.tolist() for each in targets])


def test_the_table_finds_each_pieces_translation_and_what_translates_nothing(store_pairs):
    table = learn_translation_table(shuffled_translations(store_pairs, 600), 200, seed=1)
    assert table.pieces[WORDS, 0].tolist() == (WORDS + 100).tolist()
    assert table.probabilities[WORDS, 0].min() > 0.7
    assert table.pieces[END, 0] == ARTICLE
    assert (np.diff(table.probabilities) <= 0).all()
    assert not table.probabilities[[PAD, 61, 150]].any()


def test_a_large_corpus_is_sampled(store_pairs, monkeypatch):
    pairs = store_pairs(
        [[piece] * 20 for piece in range(10, 400)], [[piece] * 20 for piece in range(10, 400)]
    )
    monkeypatch.setattr(alignment, "_MOST_LINKS", 30_000)
    known = learn_translation_table(pairs, 400, seed=1).probabilities[10:, 0] > 0
    assert 0.1 < known.mean() < 0.4
