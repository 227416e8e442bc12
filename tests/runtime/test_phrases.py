import json
from dataclasses import replace

import pytest
from stand_ins import hostile

from ikki import IkkiError, Translator
from ikki.corpus.phrases import learn_phrases
from ikki.files import write_json
from ikki.runtime.manifest import read_manifest, write_manifest
from ikki.text.phrases import FILE, PhraseTable, sealed
from ikki.text.segments import Code, as_text

PHRASES = {"Open": "Öffnen", "Page Break": "Seitenumbruch", "AutoText [VBA]": "VBA-Bausteine", "PV": "BW"}
PHRASES["AutoShapes"] = "AutoFormen"


def test_labels_are_learnt_from_whole_lines_and_from_inside_tags():
    pairs = [
        ("~Open...", "Ö~ffnen…"),
        ("Page _Break:", "Seiten_umbruch:"),
        ("Click <b>Save As</b> or <a>Help</a>.", "Klicken Sie auf <a>Hilfe</a> oder <b>Speichern unter</b>."),
        *[("Left", "Links"), ("Left", "Links"), ("Left", "Linke")],
        *[("Right", "Rechts"), ("Right", "Richtig")],  # people disagree
        ("<b>Cut</b> and <b>Paste</b>", "<b>Einfügen</b> nach <b>Ausschneiden</b>"),
        *[("It is open.", "Es ist offen."), ("open", "offen"), ("Page %d", "Seite %d"), ("Page", "Seite 1")],
    ]
    assert learn_phrases(pairs, ("en", "de")) == {
        "Left": "Links",
        "Open": "Öffnen",
        "Page Break": "Seitenumbruch",
        "Save As": "Speichern unter",
        "Help": "Hilfe",
        "click\tSave As\t": "Speichern unter",
        "or\tHelp\t": "Hilfe",
    }
    assert learn_phrases([("~Open...", "開く(~O)...")], ("en", "ja")) == {"Open": "開く"}


def test_of_pairs_that_look_alike_one_is_learnt_where_the_others_are_in_their_places():
    pairs = [
        ("Cut", "Ausschneiden"),
        ("<b>Cut</b>, <b>Paste</b>", "<b>Ausschneiden</b>, <b>Einfügen</b>"),
        ("<b>Cut</b>, <b>Copy</b>", "<b>Kopieren</b>, <b>Ausschneiden</b>"),
    ]
    assert learn_phrases(pairs, ("en", "de")) == {"Cut": "Ausschneiden", "Paste": "Einfügen"}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<b>CellValue</b> is long.", "<b>Zellwert</b> IS LONG."),
        ("Good. <b>Rate</b> is low.", "gOOD. <b>Zins</b> IS LOW."),
        ("<b>Rate</b> the film.", "<b>rATE</b> THE FILM."),
        ("Go (with <a><b>new styles</b></a>).", "gO (WITH <a><b>neuen Vorlagen</b></a>)."),
        ("with <new styles>", "WITH <new styles>"),
        ("Add <b>new styles</b>.", "aDD <b>NEW STYLES</b>."),
        ("Now choose <b>File - Open</b>.", "nOW CHOOSE <b>Datei – Öffnen…</b>."),
        ("Call <b>CellValue</b> now.", "cALL <b>CellValue</b> NOW."),
    ],
)
def test_any_words_in_tags_get_the_form_that_people_gave_them_beside_that_word(
    translate_line, source, expected
):
    pairs = [
        ("<b>CellValue</b> is the term.", "<b>Zellwert</b> ist die Laufzeit."),
        ("<b>Rate</b> is the interest.", "<b>Zins</b> ist der Zinssatz."),
        ("With <b>new styles</b>.", "Mit <b>neuen Vorlagen</b>."),
        ("Choose <b>File - Open</b>.", "Wählen Sie <b>Datei – Öffnen…</b>."),
    ]
    assert translate_line(source, phrases=learn_phrases(pairs, ("en", "de"))) == expected


@pytest.mark.parametrize("seed", range(30))
def test_a_citation_loses_and_doubles_no_code_whatever_the_model_writes(translate_line, seed):
    source = "Set <b>CellValue</b> to %s, and <a>Page Break</a> to {n}."
    written = translate_line(source, hostile(seed), phrases=PHRASES | {"set\tCellValue\t": "Zellwert"})
    assert [written.count(code) for code in ("<b>", "</b>", "<a>", "</a>", "%s", "{n}")] == [1] * 6
    assert written.count("CellValue") + written.count("Zellwert") == 1


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Open", "Öffnen"),
        ("Page Break:", "Seitenumbruch:"),
        ("Page ~Break...", "Seitenum~bruch..."),
        ("PV", "BW"),
        ("AutoShapes", "AutoFormen"),
        ("<a>AutoShapes</a>", "<a>AutoFormen</a>"),
        ("AutoShapes\tShow it", "AutoFormen\tsHOW IT"),
        ("AutoText", "AutoText"),
        ("~AutoShapes...", "~AutoFormen..."),
        ("<a><b>AutoText [VBA]</b></a>", "<a><b>VBA-Bausteine</b></a>"),
        ("Click <b>Page Break</b> or <a>Close</a>.", "cLICK <b>Seitenumbruch</b> OR <a>cLOSE</a>."),
        ("<b>Open</b> - shows it.", "<b>Öffnen</b> - SHOWS IT."),
        ("<b>Open</b> the file.", "<b>oPEN</b> THE FILE."),
        ("Now <b>open</b> it.", "nOW <b>OPEN</b> IT."),
        ("Open.", "oPEN."),
        ("<code>Open</code>", "<code>Open</code>"),
    ],
)
def test_a_label_gets_the_translation_that_people_gave_it(translate_line, source, expected):
    assert translate_line(source, phrases=PHRASES) == expected


def test_a_word_is_copied_in_the_tags_where_translators_copy_words(translate_line):
    names = [first + second for first in "abcde" for second in "vwxyz"]
    pairs = [(f"Set *{name}* to <b>{name}</b>.", f"*{name}* wird <b>Wort</b>.") for name in [*names, "dog"]]
    phrases = learn_phrases([*pairs, ("Do *never* go.", "Geh *nie*.")], ("en", "de"))
    source = "Give *dog* or *tstate*, *never* *cat* or <b>tstate</b>."
    assert (
        translate_line(source, phrases=phrases) == "gIVE *dog* OR *tstate*, *NEVER* *CAT* OR <b>TSTATE</b>."
    )
    assert translate_line("Give *dog*.", phrases=learn_phrases(pairs[-5:], ("en", "de"))) == "gIVE *DOG*."


def test_a_glossary_and_protected_text_come_first(whole_text, translate_line):
    options = {"phrases": PHRASES, "terms": {"Page": "Blatt"}}
    assert translate_line("Page Break", **options) == "Blatt bREAK"
    assert translate_line("Click <b>Page Break</b>.", **options) == "cLICK <b>Blatt bREAK</b>."
    (protected,) = whole_text(phrases=PHRASES)([[Code("Page"), " Break"]])
    assert as_text(protected.segment) == "Page bREAK"


def test_the_file_shows_neither_side():
    entries = sealed({"Jane Doe": "Jane Doe", "Jane Roe": "Jane Doe"})
    assert len(set(entries.values())) == 2
    assert "Jane" not in json.dumps(entries)
    assert [PhraseTable(entries).get(name) for name in ("Jane Roe", "Jane")] == ["Jane Doe", None]


def test_a_model_uses_its_table_unless_raw_and_refuses_a_damaged_one(model_copy):
    manifest = replace(read_manifest(model_copy), phrases=FILE)
    write_json(model_copy / FILE, sealed(PHRASES))
    write_manifest(model_copy, manifest)
    assert Translator(model_copy).translate(["Open"]) == ["Öffnen"]
    assert Translator(model_copy, raw=True).translate(["Open"]) != ["Öffnen"]
    write_json(model_copy / FILE, dict.fromkeys(sealed(PHRASES), 5))
    with pytest.raises(IkkiError, match="truncated or altered"):
        Translator(model_copy)
    write_manifest(model_copy, manifest)
    with pytest.raises(IkkiError, match="is damaged"):
        Translator(model_copy).translate(["Open"])
