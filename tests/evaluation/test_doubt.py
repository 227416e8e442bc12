import random
from dataclasses import replace

import pytest

from ikki import Translator
from ikki.corpus.cooccurrence import learn_cooccurrence
from ikki.evaluation.doubt import fit_doubt, translators_change_copies
from ikki.runtime.doubt import COPIED, UNSURE, Doubt
from ikki.runtime.lexicon import OMISSION, STUTTER
from ikki.runtime.manifest import read_manifest, write_manifest
from ikki.runtime.modes import FAULTS, Alone
from ikki.text.cooccurrence import Cooccurrence
from ikki.text.phrases import PhraseTable, sealed
from ikki.text.segments import Result

SOURCE, REFERENCE = "The dog sees the cat.", "Der Hund sieht die Katze."


def marked(bad, flawed=0, lines=300, confidences=(0.4, 0.6)):
    """The last tenth is `bad`, and the first lines have another reason."""
    draw = random.Random(1)
    results = [
        Result(REFERENCE, draw.uniform(*confidences), "student", ("why",) * (n < flawed), None)
        for n in range(lines)
    ]
    results[-lines // 10 :] = map(bad, results[-lines // 10 :])
    weights = fit_doubt(Doubt(), [SOURCE] * lines, results, [REFERENCE] * lines)
    return weights and {n for n, each in enumerate(results) if Doubt().is_unsure(weights, SOURCE, *each[:2])}


def cut_short(result):
    return result._replace(text="Der Hund.")


def unsure(result):
    return result._replace(text="Das Pferd mag den Vogel..", confidence=result.confidence / 3)


@pytest.mark.parametrize("bad", [cut_short, unsure])
def test_it_learns_what_marks_the_worst_lines(bad):
    assert len(found := marked(bad)) == 39
    assert found >= set(range(270, 300))


def test_other_reasons_take_from_the_share_and_a_sure_model_or_a_small_dev_set_marks_nothing():
    assert len(marked(unsure, flawed=9) - set(range(9))) == 30
    assert marked(cut_short, confidences=(0.9, 1)) is None
    assert marked(cut_short, lines=100) is None


@pytest.mark.parametrize("flawed", [30, 90])
def test_a_dev_set_full_of_other_marks_does_not_hide_the_lines_that_are_likely_bad(flawed):
    found = marked(unsure, flawed=flawed) - set(range(flawed))
    assert len(found) == 30
    assert found <= set(range(270, 300))


def test_marked_copies_take_from_the_share_and_do_not_hide_what_a_low_confidence_means():
    draw, code = random.Random(1), "PRICE(Rate; Yield; X)"
    results = [Result(REFERENCE, draw.uniform(0.4, 0.6), "student", (), None) for _ in range(280)]
    results[-10:] = [
        each._replace(text="Das Pferd mag den Vogel..", confidence=0.35) for each in results[-10:]
    ]
    copies = [Result(code, 1.0, "student", (), None)] * 20
    sources, references = [SOURCE] * 280 + [code] * 20, [REFERENCE] * 280 + ["KURS(Zins; Rendite)"] * 20
    weights = fit_doubt(Doubt(), sources, results + copies, references, marks_copies=True)
    found = {n for n, each in enumerate(results) if Doubt().is_unsure(weights, SOURCE, *each[:2])}
    assert len(found) == 39 - 20
    assert found >= set(range(270, 280))


@pytest.mark.parametrize("name", ["Times New Roman", "<b>Open Sans (Light)</b>", "Ja_va Runtime..."])
def test_a_name_that_the_phrase_table_keeps_is_no_copied_code(name):
    kept = {each: each for each in ("Times New Roman", "Open Sans (Light)", "Java Runtime")}
    assert not Doubt(PhraseTable(sealed(kept))).is_copy([name], name)
    assert Doubt(PhraseTable({})).is_copy([name], name)


def test_it_learns_to_doubt_a_word_that_translators_never_choose():
    pairs = [(SOURCE, REFERENCE)] * 5 + [("Other words.", "Ganz andere Worte.")] * 50
    doubt = Doubt(None, Cooccurrence(PhraseTable(sealed(learn_cooccurrence(pairs, len(pairs))))))
    draw, wrong = random.Random(1), "Ein Wolf jagt ein Pferd.."  # as long as the right one, and as sure
    texts = [REFERENCE] * 270 + [wrong] * 30
    results = [Result(text, draw.uniform(0.4, 0.6), "student", (), None) for text in texts]
    weights = fit_doubt(doubt, [SOURCE] * 300, results, [REFERENCE] * 300)
    assert all(doubt.is_unsure(weights, SOURCE, *each[:2]) for each in results[270:])
    for _ in range(200):  # leaving recall out where it cannot matter changes no answer
        weights, line = [draw.gauss(0, 1) for _ in range(5)], (SOURCE, draw.choice(texts), 0.5)
        score = sum(weight * sign for weight, sign in zip(weights, doubt.signs(*line), strict=True))
        assert doubt.is_unsure(weights, *line) == (score > 0)


@pytest.mark.parametrize(
    ("source", "translation", "confidence", "wanted"),
    [
        ("Note", "Notiz", 0.79, True),
        ("Note", "Notiz", 0.9, False),
        ("Note", "Zettel", 0.9, True),
        ("_Note:", "Hi_nweis:", 1, True),  # the phrase table's
        ("Note", "Zettel", 1, False),  # a glossary's
        ("", "", 1, False),
        ("%1", "%1", 1, False),
    ],
)
def test_a_sure_line_is_doubted_only_if_translators_contradict_it(source, translation, confidence, wanted):
    table = Cooccurrence(PhraseTable(sealed({"note": " not9noti9otiz9"})))
    doubt = Doubt(PhraseTable(sealed({"Note": "Hinweis"})), table)
    assert doubt.is_unsure([1, 0, 0, 0, 0], source, translation, confidence) == wanted


def test_tags_do_not_make_a_line_long():
    signs = Doubt().signs
    assert signs('<a href="help/page.html">Cut</a>', "<b>Aus</b>", 0.5) == signs("Cut", "Aus", 0.5)


@pytest.mark.parametrize("bias", [-1, 1])
def test_a_translator_marks_by_its_models_weights(model_copy, bias):
    write_manifest(
        model_copy, replace(read_manifest(model_copy), doubt_weights={"student": [bias, 0, 0, 0, 0]})
    )
    (result,) = Translator(model_copy).translate_with_details(["Zebras quibble over jam."])
    assert (UNSURE in result.reasons) == (bias > 0)


@pytest.mark.parametrize("is_whole", [False, True])
def test_an_omission_is_marked_unless_each_word_shows(model_copy, monkeypatch, is_whole):
    write_manifest(model_copy, replace(read_manifest(model_copy), doubt_weights={}))
    reasons, answer = (FAULTS[OMISSION], FAULTS[STUTTER]), Alone.answer

    def flawed(self, sources, rate):
        return [each._replace(reasons=reasons) for each in answer(self, sources, rate)]

    monkeypatch.setattr(Alone, "answer", flawed)
    monkeypatch.setattr(Cooccurrence, "covers", lambda *_: is_whole)
    (result,) = Translator(model_copy).translate_with_details([SOURCE])
    assert result.reasons == reasons[is_whole:]


@pytest.mark.parametrize(("changed", "kept", "wanted"), [(5, 1, True), (5, 5, False), (2, 0, False)])
def test_dev_shows_whether_translators_change_what_is_copied(changed, kept, wanted):
    sources = ["PRICE(Rate; Yield)"] * (changed + kept) + [SOURCE] * 20
    references = ["KURS(Zins; Rendite)"] * changed + sources[:kept] + [REFERENCE] * 20
    results = [Result(REFERENCE if line == SOURCE else line, 1.0, "student", (), None) for line in sources]
    assert translators_change_copies(Doubt(), sources, results, references) == wanted


@pytest.mark.parametrize("marks_copies", [False, True])
def test_a_line_whose_words_come_back_unchanged_is_marked(model_copy, marks_copies):
    write_manifest(
        model_copy, replace(read_manifest(model_copy), doubt_weights={}, marks_copies=marks_copies)
    )
    words = ["PRICE(Rate; Yield)", "ISERROR(Value)", "AutoUpdate", "<code>Total</code>"]
    fixed = [
        "https://example.org/help",
        "<span>%1</span> %2",
        "{count}/%(total)s",
        "me@example.org",
        "12",
        "",
    ]
    results = Translator(model_copy).translate_with_details([*words, *fixed, SOURCE])
    assert [COPIED in each.reasons for each in results] == [marks_copies] * 4 + [False] * 7


def test_what_the_user_asks_to_keep_is_no_unwanted_copy(model_copy, tmp_path):
    write_manifest(model_copy, replace(read_manifest(model_copy), doubt_weights={}, marks_copies=True))
    (tmp_path / "terms.tsv").write_text("AutoUpdate\tAutoUpdate\n", encoding="utf-8")
    translator = Translator(model_copy, glossary=tmp_path / "terms.tsv", protect=["AutoSave"])
    results = translator.translate_with_details(["AutoUpdate", "AutoSave", "AutoText"])
    assert [each.reasons for each in results] == [(), (), (COPIED,)]
