import json
import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from stand_ins import hostile

from ikki import Translator
from ikki.formats.documents import translate_document
from ikki.formats.job import Job
from ikki.formats.recognising import document_format
from ikki.runtime.coded_text import APART, GUESSED, REORDERED
from ikki.runtime.sentence import NOTHING_WRITTEN, UNKNOWN_CAPITALS
from ikki.text.check import Fault
from ikki.text.segments import as_text
from ikki.text.slots import MARK_SLOTS, SLOT, TYPED, WORD_SLOTS, SlotTokenizer
from ikki.text.spelling import Speller

KEPT = [
    "{a}",
    "%(b)s",
    "1100",
    "https://example.org/x",
    "🐕",
    "me@example.org",
    "ZX-9",
    "<unk>",
    "(^o^)",
    "\t",
]
WORDS = ["dog", "the cat", "sees,", "runs. The", "猫が", "です。", "(a bird)", "<i>red</i>"]
LINES = st.lists(st.sampled_from([*KEPT, *WORDS]), max_size=40)


def check_rules(line, written, kept):
    assert bool(written.strip()) == bool(line.strip())
    assert written.splitlines() in ([], [written])
    assert not re.search("[\ufffd⁇]|<0x|<slot", written)
    assert not SLOT.search(written)
    for each in kept:
        counts = [unicodedata.normalize("NFKC", side).count(each) for side in (line, written)]
        assert counts[0] == counts[1], written


def without_slots(text):
    return SLOT.sub("", text)


@given(words=LINES, seed=st.integers(0, 99), languages=st.permutations(["en", "ja"]))
def test_codes_survive_any_model(translate_line, words, seed, languages):
    line = " ".join(words)
    written = translate_line(line, hostile(seed), *languages, max_pieces=40)
    check_rules(line, written, [*KEPT, "(", ")", "<i>", "</i>", "%s", "{x}", "<b>"])


@given(line=st.text(), source=st.sampled_from(["en", "ja"]))
def test_any_text_gets_an_answer(translate_line, line, source):
    assert bool(translate_line(line, source=source).strip()) == bool(line.strip())


@given(seed=st.integers(0, 999))
def test_tags_stay_nested_and_filled_and_ordered_placeholders_in_order(translate_line, seed):
    line = "The <b>big %s <i>dog</i></b> sees <u>%d cats. It</u> hears (<s>{} and</s> %x)."
    written = translate_line(line, hostile(seed))
    tags = list(etree.fromstring(f"<p>{re.sub(r'&|<(?!/?[bius]>)|]]>', '', written)}</p>").iterdescendants())
    assert {tag.tag: tag.getparent().tag for tag in tags} == {"b": "p", "i": "b", "u": "p", "s": "p"}
    assert all(re.search(r"\w|{}", "".join(tag.itertext())) for tag in tags), written
    assert re.findall("%[a-z]|{}", written) == ["%s", "%d", "{}", "%x"]


@pytest.mark.parametrize(
    "line",
    [
        "🐕 A dog 🐈 sees {n} cats (5%) 🐟.",
        "<p>Press the <b>red</b>, <i><u>round</u></i> button.</p> <p>Wait.</p>",
        "<b>Red</b> is <i>good</i>",
        "★★★ 1.5",
        "  - See [this **book**](a.md)[1], the {n}th un<b>known</b> one (or [Save] it).\t Done.  ",
        "Pr&operties of a file (or folder):",
        "We (re)define it (twice); so.",
        "Save &As...\tCtrl+S",
        "~LibreOffice | Help",
        "Open it\tA1-&AutoText:",
        "{% if a %}Yes, %s%s.{% else %} No.{% endif %}",
        "Read :ref:`the guide <a>` and ``a b``::",
    ],
)
def test_a_model_that_copies_gives_the_line_back(translate_line, line):
    assert translate_line(line, str, target="en") == line


@pytest.mark.parametrize("line", ["I think  so, isn't it？", "　１２３ ＜b＞ &Open", "Спасибо (x) ½"])
def test_a_line_with_none_of_the_source_language_is_untouched(translate_line, line):
    assert translate_line(line, hostile(1), source="ja") == line


def test_nothing_crosses_a_boundary(translate_line):
    def backwards(text):
        return " ".join(reversed(text.split()))

    assert translate_line("a b{% else %}c d\\Ne f", backwards) == "b a{% else %}d c\\Nf e"


def test_tags_may_change_places_with_their_words(translate_line):
    def swapped(text):
        return " and ".join(reversed(text.split(" and")))

    assert translate_line("<b>one</b> and <i>two</i>", swapped) == "<i>two</i> and <b>one</b>"


def test_a_lost_pair_goes_round_the_words_that_it_held(whole_text):
    model = {"The old clock runs.": "Die alte Uhr geht.", "old": "Alter."}
    (result,) = whole_text(lambda text: model[without_slots(text)])([["The <a>old</a> clock runs."]])
    assert (as_text(result.segment), result.reasons) == ("Die <a>alte</a> Uhr geht.", ())


def test_a_pair_whose_words_are_not_found_is_translated_apart_and_marked(whole_text):
    model = {"The old clock.": "Die Uhr.", "old": "alt.", "The  clock.": f"Die {WORD_SLOTS[0]} Uhr."}
    (result,) = whole_text(lambda text: model[without_slots(text)])([["The <a>old</a> clock."]])
    assert (as_text(result.segment), result.reasons) == ("Die <a>alt</a> Uhr.", (APART,))


def test_brackets_come_through_with_what_they_hold(translate_line):
    model = {"ドアを開けて。": "Open the door.", "赤い": "red."}
    assert translate_line("ドアを開けて（赤い）。", model.get, "ja", "en") == "Open the door (red)."


@pytest.mark.parametrize(
    ("line", "model", "written", "reason"),
    [
        (
            "Two dogs see {n} small cats and %s.",
            without_slots,
            "Two dogs see {n} small cats and %s.",
            GUESSED,
        ),
        ("Hello {name}", lambda _: "", "Hello {name}", NOTHING_WRITTEN),
        ("%s has %d", lambda _: f"{TYPED.numbers[0]} of {WORD_SLOTS[0]}", "%s of %d", REORDERED),
        ("Take 2", lambda text: f"{text} of 3", "Take 2 of 3", Fault.NUMBERS),
    ],
)
def test_what_cannot_be_repaired_is_marked(whole_text, line, model, written, reason):
    (result,) = whole_text(model)([[line]])
    assert (as_text(result.segment), result.reasons) == (written, (reason,))


@pytest.mark.parametrize(
    ("source", "label", "word", "target", "expected"),
    [
        ("ja", "開く(&O)...", "Open.", "en", "&Open..."),
        ("ja", "終了（_X）", "Exit", "en", "E_xit"),
        ("ja", "名前を付けて保存(~A)", "Save as", "en", "Save ~As"),
        ("ja", "閉じる(&W)", "Close", "en", "Close (&W)"),
        ("en", "Sa~ve:", "保存。", "ja", "保存(~V):"),
        ("en", "_Open", "Öffnen", "de", "_Öffnen"),
        ("en", "&Find", "Suchen & finden", "de", "Suchen && &finden"),
    ],
)
def test_an_access_key_is_put_back_in_the_targets_manner(
    translate_line, source, label, word, target, expected
):
    seen = []
    assert translate_line(label, lambda text: seen.append(text) or word, source, target) == expected
    assert re.fullmatch(r"\w+", seen[0]) and "_" not in seen[0]


@pytest.mark.parametrize(
    ("line", "written", "expected"),
    [
        ("Use ``a``", "{0}を使う", "``a`` を使う"),
        ("Use ``a``", "「{0}」、使う", "「``a``」、使う"),
        ("Use ``a``", "「使う」{0}「型」", "「使う」 ``a`` 「型」"),
        ("Use ``a`` or b (2) now", "今{3}{0}を使う", "今(2) ``a`` を使う"),
        ("Use *this,* then go", "先に{1}これ、{2}行く", "先に *これ、* 行く"),
        ("Use *this* first", "先に,{1}これ{2}。", "先に, *これ*。"),
    ],
)
def test_markup_that_needs_spaces_keeps_them_in_japanese(translate_line, line, written, expected):
    slots = TYPED.names[0], TYPED.openings[0], TYPED.closings[0], TYPED.asides[0]
    assert translate_line(line, lambda _: written.format(*slots), target="ja") == expected


def test_loops_are_cut_unless_the_source_repeats(translate_line):
    def looping(_):
        return "Ein Hund und und und und und Katze."

    assert translate_line("A dog and a cat.", looping) == "Ein Hund und Katze."
    assert translate_line("No, no, no, no.", looping).count(" und") == 5


@pytest.mark.parametrize(
    ("target", "unit", "expected"),
    [
        ("de", "an der Brücke, ", "an der Brücke, x"),
        ("ja", "filling, 上の値を返します、", "filling, 上の値を返します、x"),
    ],
)
def test_a_loop_of_several_words_is_cut(translate_line, target, unit, expected):
    assert translate_line("It is filling.", lambda _: unit * 4 + "x", target=target) == expected


def test_markup_that_ends_a_japanese_sentence_does_not_run_into_the_next(translate_line):
    written = translate_line("See *this*. *That* too.", lambda text: text.rstrip("."), target="ja")
    assert written == "See *this* *That* too"


def test_capitals_are_lowered_for_the_model_and_raised_again(translate_line):
    model = {f"Then I saw {WORD_SLOTS[0]}": f"Dann sah ich {WORD_SLOTS[0]}"}.__getitem__
    assert translate_line("THEN I SAW {name}", model) == "DANN SAH ICH {name}"


@pytest.mark.parametrize(
    ("line", "expected"),
    [("DLL", "DLL"), ("A library (DLL).", "Hund (DLL)."), ("DOG!", "HUND"), ("DLL DOG", "HUND")],
)
def test_an_acronym_that_stands_alone_is_copied_and_a_word_in_capitals_is_not(translate_line, line, expected):
    assert translate_line(line, lambda text: "Hund." if "." in text else "Hund") == expected


@pytest.mark.parametrize(("line", "expected"), [("QUIZ", "RÄTSEL"), ("SMAPE", "SMAPE")])
def test_a_speller_tells_words_from_acronyms(translate_line, line, expected):
    assert translate_line(line, lambda _: "Rätsel", speller=Speller({"Quiz": 9})) == expected


@pytest.mark.parametrize(("line", "is_marked"), [("QUIT", True), ("DLL", False), ("A quiz (ASCII).", False)])
def test_copied_capitals_that_may_be_a_word_are_marked(whole_text, line, is_marked):
    (translation,) = whole_text(speller=Speller({"Quiz": 9}))([[line]])
    assert (UNKNOWN_CAPITALS in translation.reasons) == is_marked


@pytest.mark.parametrize(("target", "expected"), [("de", "Quiz"), ("nl", "quiz")])
def test_only_german_keeps_the_capital_of_a_rare_word_in_brackets(translate_line, target, expected):
    assert translate_line("A test (short).", lambda _: "Quiz", target=target) == f"Quiz ({expected})"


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


def test_the_files_that_once_failed(real_data):
    cases = real_data.parent / "cases" / "kept.jsonl"
    if not cases.is_file():
        pytest.skip("there is no cases folder beside the corpora")
    translate = Translator().translate_segments
    for row in map(json.loads, cases.read_bytes().splitlines()):
        form, content = document_format(Path(row["name"])), row["input"].encode(row.get("encoding", "utf-8"))
        written = translate_document(
            form or "plain", content, Job(row["name"], "ja", "en", translate)
        ).decode()
        assert all(text in written for text in row["must"]), written
        assert not any(text in written for text in row["must_not"]), written
        assert re.search(".*".join(map(re.escape, row.get("in_order", []))), written, re.DOTALL), written


@pytest.mark.parametrize(
    ("answer", "written", "tries"),
    [
        ("I waited 2 hours.", "I waited 2 hours.", 1),
        ("I waited two hours.", "I waited 2 hours.", 1),
        ("I waited twice.", "I waited twice.", 1),
        ("I waited an hour.", "Kept 2.", 2),
        ("I waited 25 hours.", "Kept 2.", 2),
        ("I waited twenty-two hours.", "Kept 2.", 2),
        ("I waited 2.5 hours.", "Kept 2.", 2),
    ],
)
def test_a_small_number_is_in_view_and_takes_a_slot_only_if_it_is_lost(
    translate_line, answer, written, tries
):
    slot, asked = TYPED.numbers[0], []
    model = {"2時間待ちました。": answer, f"{slot}時間待ちました。": f"Kept {slot}."}
    assert (
        translate_line("２時間待ちました。", lambda text: asked.append(text) or model[text], "ja", "en")
        == written
    )
    assert len(asked) == tries


def test_a_line_with_more_codes_than_slots_stays_one_sentence(whole_text):
    line, asked = "Use " + " and ".join(f"<b>part {{p{n}}}</b>" for n in range(23)) + " now.", []
    (result,) = whole_text(lambda text: asked.append(text) or text)([[line]])
    assert (as_text(result.segment), result.reasons, len(asked)) == (line, (), 1)


@pytest.mark.parametrize("escaped", ["&lt;?&gt;", "&lt;-&gt;", "&lt;b c&gt;", "&lt; 5 or x &gt;"])
def test_escaped_angle_brackets_come_through_whole(translate_line, escaped):
    assert translate_line(f"Type {escaped} now.", str) == f"Type {escaped} now."
    assert translate_line(f"Type {escaped} now.", lambda text: text.replace(";", "")).count(";") == 2


@pytest.mark.parametrize("stop", ",;:")
def test_a_word_that_takes_the_place_of_a_comma_is_spaced_from_a_bracket(translate_line, stop):
    written = translate_line(f"Sort it (twice){stop} now.", lambda text: text.replace(stop, ""))
    assert written == "Sort it (twice) now."
