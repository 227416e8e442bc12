import pytest

from ikki.errors import IkkiError
from ikki.text.icu import branches
from ikki.text.icu_rewriting import translate_messages
from ikki.text.plurals import categories, target_forms
from ikki.text.segments import Translation, as_text

DOGS = "{n, plural, =0 {No dogs} one {One dog} other {# dogs}}"


def shown(segments, target, source="en"):
    """What the model is asked to translate."""
    asked = []

    def translate(sentences):
        asked.extend(map(as_text, sentences))
        return [Translation([(sentence, 1.0)]) for sentence in sentences]

    translate_messages(segments, (source, target), translate)
    return asked


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("ja", "other"),
        ("en", "one other"),
        ("pt-BR", "one many other"),
        ("ru", "one few many other"),
        ("ar", "zero one two few many other"),
        ("tlh", "one other"),
    ],
)
def test_categories(tag, expected):
    assert categories(tag) == expected.split()


@pytest.mark.parametrize(
    ("message", "target", "expected"),
    [
        (DOGS, "ja", ["No dogs", "5 dogs"]),
        (DOGS, "de", ["No dogs", "One dog", "5 dogs"]),
        (DOGS, "ru", ["No dogs", "21 dogs", "3 dogs", "5 dogs", "1.5 dogs"]),
        ("See {n, plural, one {{n} dog} other {{n} dogs}} run", "de", ["See 1 dog run", "See 5 dogs run"]),
        ("Look. {n} {n, plural, other {dogs}} ran! Go", "ja", ["Look.", "5 dogs ran!", "Go"]),
        ("{n, plural, offset:1 =2 {Ann and #} other {{n} less #}}", "ja", ["Ann and 1", "{n} less 5"]),
    ],
)
def test_each_branch_is_a_whole_sentence_with_a_fitting_number(message, target, expected):
    assert shown([[message]], target) == expected


@pytest.mark.parametrize(
    ("forms", "target", "expected"),
    [
        (["One dog", "%d dogs"], "fr", ["1 dogs", "1000000 dogs", "5 dogs"]),
        (["Dog", "Dogs"], "ru", ["Dog", "Dogs", "Dogs", "Dogs"]),
        (["%1$s has %2$d dog", "%1$s has %2$d dogs"], "de", ["%1$s has 1 dog", "%1$s has 5 dogs"]),
        (["%d of %{count}", "%d of %{count}"], "ja", ["%d of 5"]),
        (["%1$d of %2$d", "%1$d of %2$d"], "ja", ["%1$d of %2$d"]),
    ],
)
def test_a_formats_own_plurals_show_a_number_too(forms, target, expected):
    sources = target_forms({"one": [forms[0]], "other": [forms[1]]}, ("en", target))
    assert shown(list(sources.values()), target) == expected


@pytest.mark.parametrize(
    ("message", "target", "expected"),
    [
        (DOGS, "ja", "{n, plural, =0 {nO DOGS} other {# DOGS}}"),
        ("{n,plural,=1{A dog}other{{n} dogs}}", "de", "{n,plural,=1{a DOG}one{a DOG}other{{n} DOGS}}"),
        ("{n, selectordinal, one {Top} other {Place #}}", "de", "{n, selectordinal, other {pLACE #}}"),
        ("{g, select, f {She} other {He}} ran", "de", "{g, select, f {sHE RAN} other {hE RAN}}"),
        (
            "{a, plural, other {# dogs}} see {b, plural, other {# cats}} in #2",
            "ja",
            "{a, plural, other {{b, plural, other {{a, number} DOGS SEE # CATS IN '#'2}}}}",
        ),
        ("{n, select, other {It''s '{' here}}", "de", "{n, select, other {iT''S '{' HERE}}"),
        (
            "{a, select, other {Go.}} {b, select, other {Run.}} ",
            "de",
            "{a, select, other {gO.}} {b, select, other {rUN.}} ",
        ),
    ],
)
def test_the_target_gets_its_own_categories_and_the_syntax_stays(translate_line, message, target, expected):
    assert translate_line(message, target=target) == expected


def test_a_model_that_copies_changes_nothing(translate_line):
    message = f"I see {DOGS}, and {{g, select, f {{her}} other {{him}}}}."
    assert translate_line(message, str) == message


def test_a_models_signs_stay_text(translate_line):
    written = translate_line(
        "{n, select, other {{n, plural, other {Dogs}}}}", lambda _: "No # dogs'", target="ja"
    )
    assert written == "{n, select, other {{n, plural, other {No '#' dogs’}}}}"


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("{n, plural, other {dogs}", "not closed"),
        ("{n, plural, eins {dog} other {dogs}}", "no plural category"),
        ("{n, select, other {" * 50, "depth of over 8"),
        ("{n, select, a {dog} other {dogs}}" * 9, "over 256 sentences"),
    ],
    ids=range(4),
)
def test_a_faulty_message_is_copied_and_marked(whole_text, message, cause):
    (result,) = whole_text()([[message]])
    assert as_text(result.segment) == message and cause in result.reasons[-1]
    with pytest.raises(IkkiError, match=cause):
        branches([message])


def test_branches_are_listed_with_their_selectors():
    found = branches(["See {n, plural, one {a dog} other {# dogs}}."])
    assert {key: as_text(each) for key, each in found.items()} == {
        (("n", "plural", "one"),): "See a dog.",
        (("n", "plural", "other"),): "See # dogs.",
    }


def test_in_english_a_is_the_count_of_one(translate_line):
    def model(text):
        return text.replace("1 dogs", "a dog")

    written = translate_line("{n, plural, other {See # dogs}}", model, source="de", target="en")
    assert written == "{n, plural, one {See # dog} other {See # dogs}}"
    assert translate_line("See 1 dogs", model, source="de", target="en") == "See 1 dogs"
