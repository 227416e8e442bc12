"""Translations that are there already, in the document or in the file that it is written to."""

import re

import polib
import pytest
from lxml import etree

from ikki import IkkiError

RUSSIAN_RULE = "nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 ? 1 : 2;"
PLURAL = 'msgid "One dog"\nmsgid_plural "Some dogs"\nmsgstr[0] "{}"\nmsgstr[1] ""\n'


def po(*entries, language="de", rule=""):
    header = f'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
    written = (
        each if isinstance(each, str) else 'msgid "{}"\nmsgstr "{}"\n'.format(*each) for each in entries
    )
    return "\n".join([header + (f'"Plural-Forms: {rule}\\n"\n' if rule else ""), *written])


def xliff(*units, language="de"):
    body = "".join(
        f'\n<trans-unit id="{name}"><source>{source}</source>{target}</trans-unit>'
        for name, source, target in units
    )
    head = f'<xliff version="1.2"><file original="a" source-language="en" target-language="{language}">'
    return f"{head}<body>{body}\n</body></file></xliff>"


def xliff_2(*units, language="de"):
    body = "".join(
        f'\n<unit id="{name}"><segment><source>{source}</source>{target}</segment></unit>'
        for name, source, target in units
    )
    return f'<xliff version="2.0" srcLang="en" trgLang="{language}"><file id="f">{body}\n</file></xliff>'


def tmx(*units):
    variants = (
        "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items())
        for unit in units
    )
    return "<tmx><body>" + "".join(f"\n<tu>{each}</tu>" for each in variants) + "\n</body></tmx>"


def sides(text):
    return [each.text for each in etree.fromstring(text).iter("source", "target", "seg")]


def test_a_template_updates_a_catalogue(translate_file):
    template = po(("Dog", ""), ("Cat", ""), ("Bird", ""), ("Fish", ""), language="")
    earlier = po(
        '# Checked\nmsgid   "Dog"\nmsgstr  "Hund"\n',
        ("Cat", ""),
        ("Gone", "Weg"),
        '#, fuzzy\nmsgid "Draft"\nmsgstr "Entwurf"\n',
        '#~ msgid "Bird"\n#~ msgstr "Vogel"\n',
        language="de_CH",
    )
    written = translate_file("po", template, earlier=earlier)
    assert written.startswith(earlier[: earlier.index('msgid "Cat"')])
    assert {
        entry.msgid: (entry.msgstr, entry.fuzzy, bool(entry.obsolete)) for entry in polib.pofile(written)
    } == {
        "Dog": ("Hund", False, False),
        "Cat": ("cAT", True, False),
        "Gone": ("Weg", False, False),
        "Draft": ("Entwurf", True, True),
        "Bird": ("Vogel", False, False),
        "Fish": ("fISH", True, False),
    }
    assert translate_file("po", template, earlier=written, model=str.upper) == written


@pytest.mark.parametrize("build", [xliff, xliff_2])
def test_an_xliff_target_keeps_what_people_wrote(translate_file, build):
    source = build((1, "New", ""), (2, "Dog", ""), ("c", "Red cat", ""))
    earlier = build(
        (1, "Dog", "<target>Hund</target>"),
        ("c", "Cat", "<target>Katze</target>"),
        (2, "Gone", "<target>Weg</target>"),
    )
    written = translate_file("xliff", source, earlier=earlier)
    assert sides(written) == ["New", "nEW", "Dog", "Hund", "Red cat", "Katze", "Gone", "Weg"]
    assert len(set(re.findall(r'unit id="(.*?)"', written))) == 4
    assert len(re.findall("needs-adaptation|source-changed", written)) == 1
    assert translate_file("xliff", source, earlier=written, model=str.upper) == written


@pytest.mark.parametrize("build", [xliff, xliff_2])
def test_machine_text_for_another_source_is_not_kept(translate_file, build):
    earlier = translate_file("xliff", build((1, "Dog", ""), (2, "Cat", "")))
    assert sides(translate_file("xliff", build((1, "Bird", "")), earlier=earlier)) == ["Bird", "bIRD"]


def test_a_target_that_a_person_has_edited_is_not_the_machines(translate_file):
    earlier = translate_file("xliff", xliff((1, "Dog", ""))).replace("needs-review-translation", "translated")
    assert sides(translate_file("xliff", xliff((1, "Cat", "")), earlier=earlier)) == ["Cat", "dOG"]


@pytest.mark.parametrize("build", [xliff, xliff_2])
def test_a_changed_code_is_a_changed_source(translate_file, build):
    earlier = build((1, 'A <ph id="1">%d</ph>', '<target state="final">Ein <ph id="1">%d</ph></target>'))
    written = translate_file("xliff", build((1, 'A <ph id="1">%s</ph>', "")), earlier=earlier)
    assert re.search("%s</ph></source>.*>Ein ", written) and re.search(
        "needs-adaptation|source-changed", written
    )


def test_a_kept_unit_takes_the_sources_new_notes_and_limits(translate_file):
    source = xliff((1, "Dog", "<note>New</note>")).replace('id="1"', 'id="1" maxwidth="9"')
    written = translate_file(
        "xliff", source, earlier=xliff((1, "Dog", "<target>Hund</target><note>Old</note>"))
    )
    assert 'maxwidth="9"><source>Dog</source><target>Hund</target><note>New</note><note>Old</note>' in written


def test_a_persons_translation_in_the_input_replaces_the_machines(translate_file):
    earlier = translate_file("po", po(("Dog", "")))
    (entry,) = polib.pofile(translate_file("po", po(("Dog", "Hund")), earlier=earlier))
    assert (entry.msgstr, entry.fuzzy, entry.tcomment) == ("Hund", False, "An earlier draft: dOG")
    earlier = translate_file("tmx", tmx({"en": "Dog"}))
    assert sides(translate_file("tmx", tmx({"en": "Dog", "de": "Hund"}), earlier=earlier)) == ["Dog", "Hund"]


def test_a_memory_keeps_its_units_and_variants(translate_file):
    source = tmx({"en": "Dog", "it": "Cane"}, {"en": "Cat"})
    earlier = tmx({"en": "Gone", "de": "Weg"}, {"en": "Dog", "de": "Hund", "fr": "Chien"})
    written = translate_file("tmx", source, earlier=earlier)
    assert sides(written) == ["Dog", "Hund", "Chien", "Cane", "Cat", "cAT", "Gone", "Weg"]
    assert translate_file("tmx", source, earlier=written, model=str.upper) == written


@pytest.mark.parametrize(
    ("form", "source", "earlier", "message"),
    [
        ("po", po(("Dog", "")), po(("Dog", "Chien"), language="fr"), "out holds translations into fr"),
        ("po", po(("Dog", "")), 'msgid "Dog"\nmsgstr "Hund', "out is not a valid PO file"),
        ("xliff", xliff((1, "Dog", "")), xliff_2((1, "Dog", "<target>Hund</target>")), "another version"),
        ("tmx", tmx({"en": "Dog"}), "<tmx><body><tu>", "out is not well-formed"),
    ],
    ids=["language", "damaged", "version", "truncated"],
)
def test_a_target_that_cannot_be_updated_is_refused(translate_file, form, source, earlier, message):
    with pytest.raises(IkkiError, match=message):
        translate_file(form, source, earlier=earlier)


def test_a_half_filled_plural_is_left_alone_and_reported(translate_file, caplog):
    text = po(PLURAL.format("Ein Hund"))
    assert translate_file("po", text) == text
    assert "line 6: only some plural forms" in caplog.text


def test_a_label_is_replaced_whole(translate_file):
    assert '"Language: de\\n"' in translate_file("po", po(("Dog", ""), language="\\No"))


def test_translations_with_no_language_are_not_relabelled(translate_file):
    written = translate_file("po", po(("Dog", "Chien"), ("Cat", ""), language=""))
    assert '"Language: \\n"' in written and "cAT" in written
    with pytest.raises(IkkiError, match="not in the script of de"):
        translate_file("po", po(("Dog", "Большая рыжая собака бежит"), ("Cat", ""), language=""))


def test_a_real_catalogue_with_nothing_to_fill_keeps_every_byte(real_data, translate_file):
    content = (real_data / "formats" / "django.ja.po").read_bytes().replace(b"Language: ja", b"Language: en")
    assert translate_file("po", content, source="ja", target="en").encode() == content


@pytest.mark.parametrize(
    ("target", "rule", "singular"),
    [
        ("ar", "", [1]),
        ("ru", RUSSIAN_RULE, [0]),
        ("ja", "", []),
        ("lv", "nplurals=3; plural=n==0 ? 0 : n==1 ? 1 : 2;", [1]),
    ],
)
def test_plural_forms_go_by_their_meaning(translate_file, target, rule, singular):
    written = translate_file(
        "po", po(PLURAL.format(""), language=target, rule=rule), target=target, model=str
    )
    assert [
        form for form, text in polib.pofile(written)[0].msgstr_plural.items() if text == "One dog"
    ] == singular


@pytest.mark.parametrize(
    ("flag", "source", "expected"),
    [
        ("c-format", "Sale %d％ off", "100%% {new} it's %d%% off"),
        ("python-brace-format", "Sale {n}", "100% {{new}} it's {n}"),
        ("java-format", "Sale {0} isn''t", "100% '{'new'}' it''s {0} isn''t"),
        ("c-format", "Sale % d", "100%% {new} it's % d"),
        ("java-format", "Sale '{'a'}'", "100% '{'new'}' it''s '{'a'}'"),
        ("no-c-format", "Sale", "100% {new} it's"),
    ],
)
def test_a_glossarys_text_is_escaped_for_the_entrys_format(translate_file, flag, source, expected):
    text = po(f'#, {flag}\nmsgid "{source}"\nmsgstr ""\n')
    written = translate_file("po", text, model=str, terms={"Sale": "100% {new} it's"})
    assert polib.pofile(written)[0].msgstr == expected


@pytest.mark.parametrize(
    ("target", "declared", "fills"),
    [
        ("zh-Hans", "zh_TW", False),
        ("sr-Latn", "sr_RS", False),
        ("zh-Hant", "zh_TW", True),
        ("zh", "zh_TW", True),
        ("de", "de_CH", True),
        ("pt-BR", "pt_PT", True),
        ("sr-Cyrl", "sr@ijekavianlatin", False),
        ("de", "de_DE_formal", True),
        ("nb", "no", True),
    ],
)
@pytest.mark.parametrize("form", ["po", "xliff"])
def test_a_model_fills_any_region_but_no_other_script(translate_file, form, target, declared, fills):
    text = po(("Dog", ""), language=declared) if form == "po" else xliff((1, "Dog", ""), language=declared)
    if fills:
        written = translate_file(form, text, target=target)
        assert "dOG" in written and declared in written
    else:
        with pytest.raises(IkkiError, match=f"is for {declared}"):
            translate_file(form, text, target=target)


def test_a_memory_gains_the_script_that_it_lacks(translate_file):
    written = translate_file(
        "tmx", tmx({"en": "Dog", "zh-TW": "狗"}, {"en": "Cat", "zh-CN": "猫"}), target="zh-Hans"
    )
    assert sides(written) == ["Dog", "dOG", "狗", "Cat", "猫"]


TRADOS = """<xliff xmlns:sdl="urn:sdl" version="1.2"><file source-language="en" target-language="de"><body>
<trans-unit id="1" approved="yes"><source>One. Two. Six.</source>
<seg-source><g id="1"><mrk mtype="seg" mid="1">One.</mrk> <mrk mtype="seg" mid="2">Two.</mrk></g>
<mrk mtype="seg" mid="3">Six.</mrk></seg-source>
<target><g id="1"><mrk mtype="seg" mid="1">Eins.</mrk> <mrk mtype="seg" mid="2"/></g>
<mrk mtype="seg" mid="3"/></target>
<sdl:seg-defs>
<sdl:seg id="1" conf="Translated"/><sdl:seg id="2"/><sdl:seg id="3" locked="true"/></sdl:seg-defs>
</trans-unit></body></file></xliff>"""


def test_only_the_empty_unlocked_segments_are_filled_and_nothing_stays_approved(translate_file):
    expected = (
        TRADOS.replace('mid="2"/>', 'mid="2">tWO.</mrk>')
        .replace('seg id="2"', 'seg id="2" conf="Draft" origin="mt"')
        .replace('approved="yes"', 'approved="no"')
        .replace("<target>", '<target state="needs-review-translation">')
    )
    assert translate_file("xliff", TRADOS) == expected


def test_a_new_target_has_the_segments_of_its_source(translate_file):
    written = translate_file("xliff", re.sub("(?s)<target>.*</sdl:seg-defs>", "", TRADOS), model=str)
    assert len(set(re.findall(r"(?s)<(?:seg-source|target).*?>(.*?)</(?:seg-source|target)>", written))) == 1


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("po", po(("Take 2", ""))),
        ("xliff", xliff((1, "Take 2", ""))),
        ("xliff", xliff_2((1, "Take 2", ""))),
        ("tmx", tmx({"en": "Take 2"})),
    ],
    ids=["po", "xliff 1.2", "xliff 2.0", "tmx"],
)
def test_a_reason_for_review_goes_into_the_file(translate_file, form, text):
    written = translate_file(form, text, model=lambda text: f"{text} of 3")
    note = (
        polib.pofile(written)[0].tcomment if form == "po" else etree.fromstring(written).findtext(".//note")
    )
    assert note == "ikki, for review: its numbers differ from the source's"
