import random
import re
from collections import Counter
from itertools import islice

import pytest

from ikki.corpus.batches import Position
from ikki.corpus.dictionary import learn_dictionary
from ikki.corpus.examples import Examples
from ikki.corpus.noise import NoisedPairs, with_typo
from ikki.corpus.recombining import recombined
from ikki.corpus.segmenting import Segmenter
from ikki.corpus.synthetic import generate_pairs
from ikki.text.pieces import PAD
from ikki.text.slots import SLOT, TYPED, SlotTokenizer

NAMES = {
    slot: f"{sort}{number}"
    for sort, pool in zip(["W", "N", "<", ">", "M", "A"], TYPED, strict=True)
    for number, slot in enumerate(pool)
}


def readable(text):
    return SLOT.sub(lambda slot: f"[{NAMES[slot[0]]}]", text)


def examples(*lines, tags=("en", "de"), dictionary=None):
    """With seed 0, the first draws show small numbers as digits and add no raw copy."""
    return [tuple(map(readable, each)) for each in Segmenter(tags, TYPED, 0, dictionary)(*lines)]


@pytest.fixture
def stored(tokenizer, store_pairs):
    return lambda texts: store_pairs(*(map(tokenizer.encode, side) for side in zip(*texts, strict=True)))


def test_the_dictionary_finds_translations_with_or_without_spaces():
    dictionary = learn_dictionary(generate_pairs(500, seed=1))
    assert [dictionary[word][0] for word in ("dog", "because", "bridge")] == ["Hund", "weil", "Brücke"]
    pairs = [
        (f"{a}と{b}だ", f"{c} {d}")
        for a, c in [("犬", "dog"), ("猫", "cat")]
        for b, d in [("パン", "bread"), ("水", "water")]
    ]
    assert learn_dictionary(pairs * 2) == {
        "犬": ("dog", 4),
        "猫": ("cat", 4),
        "パン": ("bread", 4),
        "水": ("water", 4),
    }


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        (("Save %s as %d.", "Als %d speichere %s."), [("Save [W0] as [N0].", "Als [N0] speichere [W0].")]),
        (("Take 2 of 1,200.5 now", "Von 1.200,5 nimm 2"), [("Take 2 of [N1] now", "Von [N1] nimm 2")]),
        (("Take 300.", "Nimm dreihundert."), [("Take 300.", "Nimm dreihundert.")]),
        (("Sa~ve As...", "Speichern ~unter..."), [("Save As", "Speichern unter")]),
        (("<b>Open it</b>", "<b>Öffnen</b>"), [("Open it", "Öffnen")]),
        (("Press <b>Go</b> now", "Jetzt Los drücken"), [("Press Go now", "Jetzt Los drücken")]),
        (("Press Go now", "Jetzt <b>Los</b> drücken"), [("Press Go now", "Jetzt <b>Los</b> drücken")]),
        (
            ("See <a>this</a> in <b>that</b>.", "In <b>jenem</b> steht <a>dies</a>."),
            [("See [<0]this[>0] in [<1]that[>1].", "In [<1]jenem[>1] steht [<0]dies[>0].")],
        ),
        (
            ("Type <code>=SUM(1)</code> here.", "Hier <code>=SUMME(1)</code> eingeben."),
            [("Type [W0] here.", "Hier [W0] eingeben.")],
        ),
        (("Add the ``file_name``.", "Gib :class:`Datei` an."), [("Add the ``file_name``.", "Gib Datei an.")]),
        (("Add the file_name.", "Gib ``file_name`` an."), [("Add the [W0].", "Gib [W0] an.")]),
        (
            ("The door (red) is open. Shut it.", "Die Tür (rot) ist offen. Mach zu."),
            [("red", "rot"), ("The door [A0] is open.", "Die Tür [A0] ist offen."), ("Shut it.", "Mach zu.")],
        ),
        (("It rains. We stay in.", "Es regnet, also bleiben wir."), None),
    ],
)
def test_a_pair_becomes_what_the_model_meets(pair, expected):
    assert examples(*pair) == (expected or [pair])


def test_tags_that_are_spelt_alike_follow_their_words():
    pair = "Copy *files* to *folder*.", "*フォルダ* に *ファイル* をコピー。"
    dictionary = {"files": ("ファイル", 9), "folder": ("フォルダ", 9)}
    assert examples(*pair, tags=("en", "ja"), dictionary=dictionary) == [
        ("Copy [<0]files[>0] to [<1]folder[>1].", "[<1]フォルダ[>1] に [<0]ファイル[>0] をコピー。")
    ]


@pytest.mark.parametrize(
    "line",
    [
        "Choose <ui>File - Open</ui> (or press Ctrl+O). It takes 2.5 s for %d files in 3 folders.",
        "~Print preview...",
        "NOTE: <a>see https://example.com/a</a> | then {name} left 😀 early",
        "Add " + ", ".join(f"x{number}" for number in range(14)) + " up.",
    ],
)
def test_training_shows_a_model_what_translating_shows_it(line, translate_line, tokenizer):
    asked = []
    translate_line(line, lambda text: asked.append(text) or text)
    encode, trained = SlotTokenizer(tokenizer).encode, Segmenter(("en", "de"), TYPED, 0)(line)
    assert sorted(map(encode, asked)) == sorted(encode(source) for (source,) in trained)


def test_slots_are_invented_where_a_corpus_has_none(tokenizer, stored):
    slotted = SlotTokenizer(tokenizer)
    made = Examples(slotted, ("en", "de"), TYPED, 1).with_invented(stored(generate_pairs(1_000, seed=1)))
    invented = [pair for pair in ([*map(slotted.decode, ids)] for ids in made) if SLOT.search(pair[0])]
    assert 110 < len(invented) < 170
    for source, target in invented:
        assert sorted(SLOT.findall(source)) == sorted(set(SLOT.findall(target)))
    assert all(pool[0] in "".join(source for source, _ in invented) for pool in TYPED)


def test_noise_changes_only_what_it_should_and_resumes_alike(tokenizer, store_pairs):
    slotted, name = SlotTokenizer(tokenizer), TYPED.names[0]
    source, target = slotted.encode(f"The small dog sees {name}."), slotted.encode(f"Der Hund sieht {name}.")
    data = NoisedPairs(store_pairs([source] * 20, [target] * 20), slotted, TYPED)

    def rows(start, count):
        for batch, position in islice(data.stream(len(target) * 3, 1, start), count):
            assert batch.target_pieces == (batch.target != PAD).sum()
            sides = batch.source[0], batch.target[0]
            yield *(slotted.decode(side[side != PAD].tolist()) for side in sides), position

    drawn = list(rows(Position(), 400))
    assert list(rows(drawn[99][2], 50)) == drawn[100:150]
    assert {SLOT.findall(source)[0] for source, _, _ in drawn} == set(TYPED.names)
    for source, target, _ in drawn:
        assert target == f"Der Hund sieht {SLOT.findall(source)[0]}" + "." * source.endswith(".")
    sources = Counter(SLOT.sub("X", source) for source, _, _ in drawn)
    assert sources["The small dog sees X."] > 280
    assert {"The Small Dog Sees X.", "the small dog sees X.", "The small dog sees X"} < set(sources)


def test_a_typo_is_one_slip_after_the_first_letter():
    typos = {with_typo("form", random.Random(seed)) for seed in range(200)}
    assert {"frm", "foorm", "from", "fprm"} <= typos
    assert all(typo[0] == "f" and typo != "form" and abs(len(typo) - 4) <= 1 for typo in typos)


def test_recombined_sentences_are_new_and_keep_tags_whole():
    opening, closing = TYPED.openings[0], TYPED.closings[0]
    given = [
        source.replace(" the ", f" {opening}the{closing} ", 1) for source, _ in generate_pairs(200, seed=1)
    ]
    made = list(recombined(given, 300, seed=1))
    assert made == list(recombined(given, 300, seed=1))
    assert len(set(made) - set(given)) == len(made) == 300
    assert {"".join(SLOT.findall(line)) for line in made} == {"", opening + closing}
    assert list(recombined(["Hi"], 5, seed=1)) == list(recombined([], 5, seed=1)) == []


def test_recombined_sentences_keep_written_tags_whole():
    given = [
        source.replace(" the ", f" <{name} id='1'>the</{name}> ", 1)
        for (source, _), name in zip(generate_pairs(200, seed=1), ["code", "span"] * 100, strict=True)
    ]
    tags = {"".join(re.findall("<[^>]*>?", line)) for line in recombined(given, 300, seed=1)}
    whole = ["", "<code id='1'></code>", "<span id='1'></span>"]
    assert set(whole) <= tags <= {first + second for first in whole for second in whole}
