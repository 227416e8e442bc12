import random
from collections import Counter
from itertools import islice

import pytest

from ikki.corpus.substitution import substituted
from ikki.corpus.word_links import word_links

NOUNS = {
    chr(0x4E00 + number): f"{a}{b}x" for number, (a, b) in enumerate((a, b) for a in "bcdfg" for b in "aeiou")
}
VERBS = {"見た": "saw", "買った": "bought", "描いた": "drew"}


def pair(subject, target, verb):
    return f"{subject}が{target}を{verb}。", f"A {NOUNS[subject]} {VERBS[verb]} the {NOUNS[target]}."


def corpus():
    draw = random.Random(1)
    return [pair(*draw.sample([*NOUNS], 2), draw.choice([*VERBS])) for _ in range(150)]


def test_words_are_linked_in_any_order_and_a_lone_one_by_elimination():
    draw, words = random.Random(1), [f"w{number}" for number in range(30)]
    sources = [draw.sample(words, 4) for _ in range(200)] + [["w1", "lone", "w2", "w3"]]
    links = word_links([(source, [f"t{word}" for word in source[::-1]]) for source in sources])
    assert links == [[(0, 3), (1, 2), (2, 1), (3, 0)]] * len(sources)


def test_two_words_that_only_meet_together_are_left_unlinked():
    assert word_links([(["one", "two"], ["eins", "zwei"])]) == [[]]


def test_substituted_pairs_are_new_and_still_translations():
    right = {pair(a, b, verb) for a in NOUNS for b in NOUNS for verb in VERBS}
    made = list(islice(substituted(corpus(), 1), 500))
    assert set(made) <= right
    assert len(set(made) - set(corpus())) > 300
    assert made == list(islice(substituted(corpus(), 1), 500)) != list(islice(substituted(corpus(), 2), 500))


def test_a_word_of_one_pair_is_seen_in_many():
    given = [*corpus(), ("一が猫を見た。", "A bax saw the cat.")]
    made = Counter(each for each in islice(substituted(given, 1), 2_000) if "猫" in each[0])
    assert len(made) > 10
    assert all(target.endswith("the cat.") for _, target in made)


@pytest.mark.parametrize("pairs", [[], [("", "")], [("はい", "!")], [("word " * 5_000, "Wort " * 5_000)]])
def test_with_nothing_to_align_there_are_none(pairs):
    assert list(substituted(pairs, 1)) == []
