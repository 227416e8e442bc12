from collections import Counter

import pytest

from ikki.corpus.cleaning import Cleaner, hold_out, piece_fault, translation_fault
from ikki.corpus.synthetic import generate_pairs


def test_each_dropped_pair_is_counted_under_its_reason():
    pairs = [
        ("A cat.", "Eine Katze."),
        ("A  cat. ", "Eine Katze."),
        ("A cat.", "Ein Kater."),
        ("", "Nichts."),
        ("word " * 1000, "Wort"),
        ("THE DOG!", "Ein Köter."),
        ("A hound.", "der Hund"),
    ]
    counts = Counter()
    kept = list(Cleaner([("The dog.", "Der Hund.")]).pairs(pairs, counts))
    assert kept == [pairs[0], pairs[2]]
    assert counts == {"kept": 2, "repeated": 1, "empty": 1, "too_long": 1, "in_dev_or_test": 2}


def test_monolingual_text_loses_what_dev_or_the_parallel_text_holds():
    cleaner, counts = Cleaner([("The dog.", "Der Hund.")]), Counter()
    list(cleaner.pairs([("A cat.", "Eine Katze.")], Counter()))
    assert list(cleaner.lines(["the dog", "A cat.", "A cow.", "A cow."], counts)) == ["A cow."]
    assert counts == {"kept": 1, "repeated": 2, "in_dev_or_test": 1}


@pytest.mark.parametrize(
    ("source", "target", "fault"),
    [(10, 12, None), (1, 6, None), (4, 30, "badly_matched"), (30, 4, "badly_matched"), (90, 101, "too_long")],
)
def test_faults_of_length(source, target, fault):
    assert piece_fault(source, target, max_pieces=100, max_ratio=3) == fault


def test_the_held_out_set_is_a_tenth_whatever_the_order():
    pairs = generate_pairs(200, seed=1)
    assert len(hold_out(pairs, 1000)) == 20
    assert len(hold_out(pairs, 5)) == 5
    assert hold_out(pairs, 1000) == hold_out(reversed(pairs), 1000)
    assert hold_out(pairs, 1000) == [pair[::-1] for pair in hold_out((pair[::-1] for pair in pairs), 1000)]


@pytest.mark.parametrize(
    ("source", "target", "fault"),
    [
        ("A dog runs.", "Ein Hund rennt.", None),
        ("A dog runs.", " ", "empty"),
        ("A dog runs.", "Ein ⁇ rennt.", "unknown_piece"),
        ("A dog runs.", "Ein Hund und und und und und rennt.", "looping"),
        ("No, no, no, no, no, no!", "Nein, nein, nein, nein, nein, nein!", None),
        ("It is 100000000 km.", "Es sind 100000000 km.", None),
        ("A dog runs across the grass.", "A dog runs across the grass", "untranslated"),
        ("Berlin", "Berlin", None),
    ],
)
def test_faults_of_a_teachers_translation(source, target, fault):
    assert translation_fault(source, target) == fault
