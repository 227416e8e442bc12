"""JSON, and through it what all keyed formats share: pairing by key, and updating a target."""

import json

import pytest

from ikki.errors import IkkiError
from ikki.formats.documents import read_entries
from ikki.text.segments import as_text

SOURCE = """{
  "open": "Open {{name}}",
  "menu": {"size": 1.50, "save": "Save", "tips": ["One", "Two"]},
  "file_one": "One file",
  "file_other": "{{count}} files",
  "kind_other": "Other"
}
"""


def test_values_are_translated_and_the_layout_stays(translate_file):
    expected = SOURCE
    for text in "Open ", "Save", "One file", "Two", " files", '"Other', '"One"':
        expected = expected.replace(text, text.swapcase())
    assert translate_file("json", SOURCE) == expected


@pytest.mark.parametrize(
    ("target", "forms"),
    [("ja", ["other"]), ("fr", ["one", "many", "other"]), ("ru", ["one", "few", "many", "other"])],
)
def test_i18next_gets_the_targets_categories_and_each_shows_its_count(translate_file, target, forms):
    written = json.loads(translate_file("json", SOURCE, model=str, target=target))
    assert [(key, text) for key, text in written.items() if key.startswith("file")] == [
        (f"file_{form}", "{{count}} files") for form in forms
    ]


def test_i18nexts_zero_and_ordinals(translate_file):
    source = '{"a_zero": "None", "a_other": "{{count}} dogs", "b_ordinal_other": "Place {{count}}"}'
    written = json.loads(translate_file("json", source, source="de", target="en"))
    assert list(written) == [
        "a_zero",
        "a_one",
        "a_other",
        *(f"b_ordinal_{c}" for c in ("one", "two", "few", "other")),
    ]


@pytest.mark.parametrize(
    "source",
    [
        '{"@@locale": "en", "a": "Text", "@a": {"description": "Note", "placeholders": {"n": {}}}}',
        '{"a": {"defaultMessage": "Text", "description": "Note"}}',
        '[{"id": "a", "defaultMessage": "Text", "description": "Note"}]',
        '{"a": {"message": "Text", "description": "Note", "placeholders": {"n": {"content": "$1"}}}}',
    ],
)
def test_notes_for_translators_are_read_and_not_translated(translate_file, source):
    expected = source.replace("Text", "tEXT").replace('"en"', '"pt_BR"')
    assert translate_file("json", source, target="pt-BR") == expected
    (entry,) = read_entries("json", ("a", source.encode())).entries
    assert (entry.key, entry.comment) == ("a", "Note")


def test_an_apostrophe_does_not_hide_an_argument(translate_file):
    written = translate_file("json", '["The {a}"]', model=lambda text: text.replace("The ", "L'"))
    assert written == '["L’{a}"]'


def test_entries_are_paired_by_key():
    target = '{\n"gone": "Weg", "file_other": "Dateien",\n"menu": {"save": "Sichern", "tips": [""]}}'
    found = read_entries("json", ("a", SOURCE.encode()), ("b", target.encode())).entries
    assert [
        (e.key, e.line, e.target_line, {name: as_text(form) for name, form in e.target_forms.items()})
        for e in found
    ] == [
        ("open", 2, None, {}),
        ("menu.save", 3, 3, {"": "Sichern"}),
        ("menu.tips.0", 3, 3, {}),
        ("menu.tips.1", 3, None, {}),
        ("file_*", 4, 2, {"other": "Dateien"}),
        ("kind_other", 6, None, {}),
        ("gone", 0, 2, {"": "Weg"}),
    ]


TARGET = '{\r\n\t"menu": {\r\n\t\t"save": "Sichern",\r\n\t\t"tips": [null]\r\n\t},\r\n\t"gone": "Weg"\r\n}'


def test_a_target_gains_what_it_lacks_in_its_own_layout(translate_file):
    written = translate_file("json", SOURCE, earlier=TARGET)
    assert written.split("\r\n") == [
        "{",
        '\t"open": "oPEN {{name}}",',
        '\t"menu": {',
        '\t\t"save": "Sichern",',
        '\t\t"tips": ["oNE", "tWO"]',
        "\t},",
        '\t"file_one": "oNE FILE",',
        '\t"file_other": "{{count}} FILES",',
        '\t"kind_other": "oTHER",',
        '\t"gone": "Weg"',
        "}",
    ]
    assert translate_file("json", SOURCE, earlier=written, model=None) == written


def test_keys_are_redone_and_dropped(translate_file):
    full = translate_file("json", SOURCE, earlier=TARGET)
    keys = {"redo": {"menu.save"}, "drop": {"gone", "file_*"}}
    source = json.dumps({key: value for key, value in json.loads(SOURCE).items() if "file" not in key})
    assert json.loads(translate_file("json", source, earlier=full, keys=keys)) == {
        "open": "oPEN {{name}}",
        "menu": {"save": "sAVE", "tips": ["oNE", "tWO"]},
        "kind_other": "oTHER",
    }


@pytest.mark.parametrize(
    ("source", "earlier", "message"),
    [
        ('{\n"a": "b",\n}', None, "document, line [23]: this is not valid JSON"),
        ("[\n" * 5_000, None, "line 101: values are nested to a depth of over 100"),
        ('\n["\\ud800"]', None, "line 2: an escape is half"),
        ('{"@@locale": "fr"}', None, "is in fr"),
        (SOURCE, "{", "out, line 1: .* so it stays"),
        (SOURCE, '{"@@locale": "fr"}', "out is for fr"),
        (SOURCE, '{"open": "Открыть этот файл в новом окне"}', "not in the script of de"),
    ],
    ids=range(7),
)
def test_a_faulty_file_is_refused_with_its_cause(translate_file, source, earlier, message):
    with pytest.raises(IkkiError, match=message):
        translate_file("json", source, earlier=earlier)


def test_comments_stay_beside_their_keys(translate_file):
    source = '// Head\n{"a" /* "x" */ : "One // so", "b": "Two", "c": "Go", "d": "Sit"} /* End */'
    assert translate_file("json", source) == (
        '// Head\n{"a" /* "x" */ : "oNE // SO", "b": "tWO", "c": "gO", "d": "sIT"} /* End */'
    )
    written = translate_file("json", source, earlier='{\n "a": "Eins", // Ann\n "c": "Geh" // Bob\n}')
    assert written == '{\n "a": "Eins", // Ann\n "b": "tWO",\n "c": "Geh", // Bob\n "d": "sIT"\n}'


def test_a_plural_that_lacks_forms_is_reported_and_left(translate_file, caplog):
    held = '{"a_one": "Пёс", "a_few": "", "a_other": "Пса"}'
    assert translate_file("json", '{"a_one": "Dog", "a_other": "Dogs"}', target="ru", earlier=held) == held
    assert "a_* lacks the plural form few, many" in caplog.text


def test_a_root_key_that_names_the_language_is_its_label(translate_file):
    source = '{"en": {"a": "One", "b": "Two"}}'
    assert translate_file("json", source, target="pt-BR") == '{"pt-BR": {"a": "oNE", "b": "tWO"}}'
    for held, first in ('"a": "Eins"', "Eins"), ("", "oNE"):
        written = translate_file("json", source, earlier=f'{{"de-AT": {{{held}}}}}')
        assert written == f'{{"de-AT": {{"a": "{first}", "b": "tWO"}}}}'
