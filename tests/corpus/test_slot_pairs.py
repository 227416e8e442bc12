from ikki.corpus.lexicon import learn_lexicon
from ikki.corpus.slot_pairs import slot_pairs
from ikki.corpus.synthetic import generate_pairs
from ikki.text.slots import SLOT, WORD_SLOTS, SlotTokenizer


def made_from(texts, tokenizer, store_pairs):
    pairs = store_pairs(*(map(tokenizer.encode, side) for side in zip(*texts, strict=True)))
    decode = SlotTokenizer(tokenizer).decode
    return [tuple(map(decode, pair)) for pair in slot_pairs(pairs, tokenizer, ("en", "de"), seed=1)]


def test_the_lexicon_finds_translations_with_or_without_spaces():
    lexicon = learn_lexicon(generate_pairs(500, seed=1))
    assert [lexicon[word][0] for word in ("dog", "because", "bridge")] == ["Hund", "weil", "Brücke"]
    pairs = [
        (f"{a}と{b}だ", f"{c} {d}")
        for a, c in [("犬", "dog"), ("猫", "cat")]
        for b, d in [("パン", "bread"), ("水", "water")]
    ]
    assert learn_lexicon(pairs * 2) == {
        "犬": ("dog", 4),
        "猫": ("cat", 4),
        "パン": ("bread", 4),
        "水": ("water", 4),
    }


def test_a_span_on_both_sides_becomes_one_slot(tokenizer, store_pairs):
    texts = [("Take 1 of 12.", "Von １２ nimm 1."), ("Take 3.", "Nimm drei.")]
    ((source, target),) = made_from(texts, tokenizer, store_pairs)
    one, twelve = SLOT.findall(source)
    assert (source, target) == (f"Take {one} of {twelve}.", f"Von {twelve} nimm {one}.")


def test_invented_slots_match_across_the_pair_and_use_every_number(tokenizer, store_pairs):
    made = made_from(generate_pairs(1_000, seed=1), tokenizer, store_pairs)
    assert 90 < len(made) < 150
    for source, target in made:
        assert sorted(SLOT.findall(source)) == sorted(set(SLOT.findall(target))) != []
    assert set(WORD_SLOTS) <= set("".join(source for source, _ in made))
