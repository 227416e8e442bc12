import json
import random
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from ikki import Translator
from ikki.text.slots import MARK_SLOTS, SLOT, WORD_SLOTS, SlotTokenizer
from ikki.text.spans import as_text

KEPT = ["{a}", "%(b)s", "1100", "https://example.org/x", "🐕", "me@example.org", "ZX-9", "<unk>"]
LINES = st.lists(
    st.sampled_from([*KEPT, "dog", "the cat", "sees,", "runs. The", "猫が", "です。"]), max_size=40
)


def garbling(seed):
    """The worst of models: it shuffles, drops, repeats and invents."""
    draw = random.Random(seed)

    def model(text):
        words = [*SLOT.sub(r" \g<0> ", text).split(), *draw.sample(WORD_SLOTS + MARK_SLOTS, 2), "\ufffd"]
        return " ".join(draw.choices(words, k=draw.randrange(len(words))) + ["und"] * draw.choice([0, 6]))

    return model


def check_rules(line, written, kept):
    assert bool(written.strip()) == bool(line.strip())
    assert written.splitlines() in ([], [written])
    assert not re.search("[\ufffd⁇]|<0x|<slot", written)
    assert not SLOT.search(written)
    for each in kept:
        assert written.count(each) == unicodedata.normalize("NFKC", line).count(each), written


@given(words=LINES, seed=st.integers(0, 99), target=st.sampled_from(["de", "ja"]))
def test_spans_survive_any_model(whole_text, words, seed, target):
    line = " ".join(words)
    check_rules(line, as_text(whole_text(garbling(seed), target=target, max_pieces=40)([line])), KEPT)


@given(line=st.text(), source=st.sampled_from(["en", "ja"]))
def test_any_text_gets_an_answer(whole_text, line, source):
    assert bool(as_text(whole_text(source=source)([line])).strip()) == bool(line.strip())


@given(seed=st.integers(0, 999))
def test_tags_stay_nested_and_ordered_placeholders_in_order(whole_text, seed):
    line = "The <b>big %s <i>dog</i></b> sees <u>%d cats. It</u> hears <s>{} and</s> %x."
    written = as_text(whole_text(garbling(seed))([line]))
    parents = {
        tag.tag: tag.getparent().tag for tag in etree.fromstring(f"<p>{written}</p>").iterdescendants()
    }
    assert parents == {"b": "p", "i": "b", "u": "p", "s": "p"}
    assert re.findall("%.|{}", written) == ["%s", "%d", "{}", "%x"]


@pytest.mark.parametrize(
    "line",
    [
        "🐕 A dog 🐈 sees {n} cats (5%) 🐟.",
        "<p>Press the <b>red</b>, <i><u>round</u></i> button.</p> <p>Wait.</p>",
        "<b>Red</b> is <i>good</i>",
        "★★★ 1.5",
    ],
)
def test_a_model_that_copies_gives_the_line_back(whole_text, line):
    assert as_text(whole_text(str)([line])) == line


def test_tags_may_change_places_with_their_words(whole_text):
    written = whole_text(lambda text: " ".join(reversed(text.split())))(["<b>one</b> and <i>two</i>"])
    assert as_text(written) == "<i>two</i> and <b>one</b>"


def test_a_dropped_span_returns_near_its_place(whole_text):
    dropping = whole_text(lambda text: SLOT.sub("", text))
    assert as_text(dropping(["Two dogs see {n} small cats and %s."])) == "Two dogs see {n} small cats and %s."


def test_a_warning_shows_no_slot(whole_text, caplog):
    assert as_text(whole_text(lambda _: "")(["Hello {name}"])) == "Hello {name}"
    assert "the model wrote nothing for 'Hello _'" in caplog.text


def test_loops_are_cut_unless_the_source_repeats(whole_text):
    looping = whole_text(lambda _: "Ein Hund und und und und und Katze.")
    assert as_text(looping(["A dog and a cat."])) == "Ein Hund und Katze."
    assert as_text(looping(["No, no, no, no."])).count(" und") == 5


def test_capitals_are_lowered_for_the_model_and_raised_again(whole_text):
    model = {f"Then I saw {WORD_SLOTS[0]}": f"Dann sah ich {WORD_SLOTS[0]}"}.__getitem__
    assert as_text(whole_text(model)(["THEN I SAW {name}"])) == "DANN SAH ICH {name}"


def test_marks_leave_the_words_their_pieces(tokenizer):
    def spelt(text):
        return tokenizer.spell(tokenizer.encode(text))

    opening, closing = MARK_SLOTS[:2]
    pieces = tokenizer.spell(
        SlotTokenizer(tokenizer).encode(f"{opening}The dog{closing} sees {WORD_SLOTS[1]}.")
    )
    assert pieces == ["<slot8>", *spelt("The dog"), "<slot9>", *spelt("sees"), "▁", "<slot1>", "."]


@pytest.mark.parametrize("mode", ["student", "teacher", "cascade"])
@pytest.mark.parametrize("starter", [False, True])
def test_the_hard_inputs(real_data, model, mode, starter):
    cases = real_data.parent / "cases" / "hard-inputs.jsonl"
    if not cases.is_file():
        pytest.skip("there is no cases folder beside the corpora")
    rows = [json.loads(line) for line in cases.read_bytes().splitlines()]
    translator = Translator(None if starter else model, mode)
    for row, written in zip(rows, translator.translate([row["text"] for row in rows]), strict=True):
        check_rules(row["text"], written, row["keep"])
