from collections import defaultdict
from itertools import pairwise

from ikki.corpus.synthetic import generate_pairs

PAIRS = generate_pairs(5000, seed=1)


def test_pairs_are_distinct_and_seeded():
    assert len(dict(PAIRS)) == 5000
    assert generate_pairs(50, seed=1) == PAIRS[:50] != generate_pairs(50, seed=2)


def test_the_verb_moves_to_the_end_after_weil():
    subordinate = [german for english, german in PAIRS if " will " in english.partition("because")[2]]
    assert subordinate
    assert all(german.endswith(("wird.", "werden.")) for german in subordinate)


def test_articles_agree_with_gender_and_case():
    articles = defaultdict(set)
    for _, german in PAIRS:
        words = german.lower().replace(",", "").rstrip(".").split()
        for before, word in pairwise(words):
            if before in ("der", "die", "das", "den", "dem"):
                articles[word].add(before)
    assert articles["hund"] == {"der", "den", "dem"}
    assert articles["katze"] == {"die", "der"}
    assert articles["kind"] == {"das", "dem"}
    assert articles["kindern"] == {"den"}
