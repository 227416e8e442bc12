import gzip
import json
import re

import pytest

from ikki import IkkiError
from ikki.corpus.sources import ParallelEntry
from ikki.formats.training_text import document_lines, document_pairs

TMX = """<?xml version="1.0" encoding="UTF-16"?><tmx version="1.4"><header/><body>
<tu><tuv xml:lang="ja-JP"><seg>赤い<ph>{1}</ph>本</seg></tuv>
<tuv xml:lang="EN-us"><seg>A <bpt i="1">&lt;b></bpt>red<ept i="1">&lt;/b></ept> <hi>book</hi></seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>Alone</seg></tuv></tu></body></tmx>"""
XLIFF = """<xliff version="1.2"><file source-language="ja" target-language="en"><body>
<trans-unit id="1"><source>赤い本</source><target>A <g id="1">red</g> book</target></trans-unit>
<trans-unit id="2"><source>猫</source><target state-qualifier="mt-suggestion">Dog</target></trans-unit>
</body></file></xliff>"""
PO = """msgid ""
msgstr "Language: ja_JP\\n"

msgid "A red book"
msgstr "赤い本"

#, fuzzy
msgid "Cat"
msgstr "犬"
"""
FILES = [
    ("memory.TMX", TMX.encode("utf-16")),
    ("a.xlf.gz", gzip.compress(XLIFF.encode())),
    ("a.po", PO.encode()),
]


def read(path, *languages):
    return list(ParallelEntry(file=path).read(languages, "utf-8"))


@pytest.mark.parametrize(("name", "content"), FILES, ids=[name for name, _ in FILES])
def test_finished_units_are_read_in_either_direction_and_others_have_an_empty_side(tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content)
    good, unfinished = read(path, "en", "ja")
    assert good == ("A red book", "赤い本")
    assert not all(unfinished)
    assert read(path, "ja", "en")[0] == good[::-1]
    with pytest.raises(IkkiError, match="en and de"):
        read(path, "en", "de")


def test_a_real_memory(real_data):
    pairs = read(real_data / "formats" / "omegat-website.en-ja.tmx", "en", "ja")
    assert len(pairs) == 1_856
    assert sum(map(all, pairs)) > 1_800


def finished(tmp_path, name, text, *languages):
    (path := tmp_path / name).write_text(text, "utf-8")
    return list(filter(all, read(path, *(languages or ("en", "de")))))


@pytest.mark.parametrize(
    ("unit", "target", "counts"),
    [
        ("", "", True),
        ("", 'state="translated"', True),
        ("", 'state="final" state-qualifier="mt-suggestion"', True),
        ('approved="yes"', 'state-qualifier="fuzzy-match"', True),
        ("", 'state="needs-translation"', False),
        ("", 'state="new"', False),
        ('approved="yes"', 'state="needs-review-translation"', False),
        ("", 'state="translated" state-qualifier="fuzzy-match"', False),
        ("", 'state-qualifier="leveraged-tm"', False),
        ('translate="no"', "", False),
        ('mq:status="PreTranslated"', "", False),
        ('mq:status="ManuallyConfirmed"', "", True),
    ],
)
def test_only_finished_xliff_1_units_count(tmp_path, unit, target, counts):
    text = f"""<xliff><file source-language="en" target-language="de"><body><trans-unit id="1" {unit}>
    <source>A<x ctype="lb"/>dog</source><target {target}>Ein\n  Hund</target>
    </trans-unit></body></file></xliff>"""
    assert finished(tmp_path, "a.mqxliff", text) == [("A dog", "Ein Hund")] * counts


@pytest.mark.parametrize(
    ("state", "counts"),
    [
        ("", True),
        ('state="initial"', False),
        ('state="translated" subState="ikki:machine-translated"', False),
        ('state="final" subState="ikki:machine-translated"', True),
    ],
)
def test_only_finished_xliff_2_segments_count(tmp_path, state, counts):
    text = f"""<xliff srcLang="en" trgLang="de"><file><unit><segment {state}>
    <source>Dog</source><target>Hund</target></segment></unit></file></xliff>"""
    assert finished(tmp_path, "a.xlf", text) == [("Dog", "Hund")] * counts


@pytest.mark.parametrize(
    ("unit", "variant", "counts"),
    [
        ('creationid="MT!"', "", False),
        ("", 'creationid="MT!"', False),
        ('changeid="ann"', 'creationid="MT!"', False),
        ('creationid="MT!" changeid="ann"', "", True),
    ],
)
def test_a_memorys_machine_text_does_not_count_until_a_person_changes_it(tmp_path, unit, variant, counts):
    text = f"""<tmx><body><tu {unit}><tuv lang="en"><seg>A<ph>&lt;br/></ph>dog</seg></tuv>
    <tuv lang="de" {variant}><seg>Hund</seg></tuv></tu></body></tmx>"""
    assert finished(tmp_path, "a.tmx", text) == [("A dog", "Hund")] * counts


def test_a_memory_with_two_scripts_gives_the_one_named_or_asks(tmp_path):
    variants = (
        f'<tuv lang="{code}"><seg>{text}</seg></tuv>'
        for code, text in [("en", "Book"), ("zh-CN", "书"), ("zh-TW", "書")]
    )
    text = f"<tmx><body><tu>{''.join(variants)}</tu></body></tmx>"
    assert finished(tmp_path, "a.tmx", text, "en", "zh-Hant") == [("Book", "書")]
    with pytest.raises(IkkiError, match="zh-CN and zh-TW"):
        finished(tmp_path, "a.tmx", text, "en", "zh")


def test_arabic_plural_forms_are_paired_by_their_meaning(tmp_path):
    forms = "".join(
        f'msgstr[{n}] "{form}"\n' for n, form in enumerate(["zero", "one", "two", "few", "many", "other"])
    )
    text = f'msgid ""\nmsgstr "Language: ar\\n"\n\nmsgid "A\\nday"\nmsgid_plural "%d days"\n{forms}'
    assert finished(tmp_path, "a.po", text, "en", "ar") == [("A day", "one"), ("%d days", "few")]


@pytest.mark.parametrize(("name", "content"), FILES, ids=[name for name, _ in FILES])
def test_a_bilingual_file_gives_its_messages_as_monolingual_text(tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content)
    assert re.sub("</?g\\d>", "", next(document_lines(path, "en", "utf-8", is_source=True))) == "A red book"
    assert next(document_lines(path, "ja", "utf-8", is_source=False)) == (
        "赤い{1}本" if "TMX" in name else "赤い本"
    )


def test_a_page_gives_its_prose_and_toml_is_refused(tmp_path):
    (tmp_path / "a.html").write_text("<script>go()</script><p>A <b>red</b><br>book</p>")
    assert list(document_lines(tmp_path / "a.html", "en", "utf-8", is_source=True)) == ["A <g1>red</g1> book"]
    with pytest.raises(IkkiError, match=r"a\.toml is an app"):
        document_lines(tmp_path / "a.toml", "en", "utf-8", is_source=True)


def test_text_that_a_tracked_change_deletes_does_not_count(tmp_path):
    target = '<mrk mtype="x-sdl-deleted">alt</mrk><mrk mtype="x-sdl-added">neu</mrk>'
    text = f"<xliff><file><body><trans-unit><source>new</source><target>{target}</target></trans-unit>"
    assert finished(tmp_path, "a.sdlxliff", f"{text}</body></file></xliff>") == [("new", "neu")]


@pytest.mark.parametrize(
    ("suffix", "source", "target", "expected"),
    [
        (
            ".json",
            '{"a": "Open", "b": "Shut", "c": "See {n, plural, one {a dog} other {# dogs}}"}',
            '{"c": "{n, plural, one {# пса} many {# псов} other {# пса}}", "z": "Нет", "a": "Открыть"}',
            [("Open", "Открыть"), ("Shut", ""), ("See a dog", "{n} пса"), ("See {n} dogs", "{n} псов")],
        ),
        (".yml", "en:\n a:\n  one: Dog\n  other: Dogs\n", "ru:\n a: Псы\n", [("Dog", ""), ("Dogs", "Псы")]),
        (".properties", "a=It''s {0}", "a=\\u0414\\u0430 {0}", [("It's {0}", "Да {0}")]),
        (".strings", 'a = "One\\nTwo";', 'a = "Раз";', [("One Two", "Раз")]),
        (
            ".xml",
            '<resources xmlns:x="x"><string name="a"><b>Hi</b> <x:g id="a">%s</x:g></string></resources>',
            '<resources xmlns:x="x"><string name="a">"<b>Да</b> <x:g id="A_1">%s</x:g>"</string></resources>',
            [("<g1>Hi</g1> %s", "<g1>Да</g1> %s")],
        ),
    ],
)
def test_keyed_files_are_paired_by_key(tmp_path, suffix, source, target, expected):
    paths = {"source": tmp_path / f"en{suffix}", "target": tmp_path / f"ru{suffix}"}
    for path, text in zip(paths.values(), [source, target], strict=True):
        path.write_text(text, "utf-8")
    assert list(ParallelEntry(**paths).read(("en", "ru"), "utf-8")) == expected
    assert list(document_lines(paths["source"], "en", "utf-8", True)) == [line for line, _ in expected]


def test_a_string_catalogue_gives_its_finished_translations_either_way(tmp_path):
    strings = {
        key: {"localizations": {"ja": {"stringUnit": {"state": state, "value": "犬"}}}}
        for key, state in [("Dog", "translated"), ("Cat", "needs_review")]
    }
    (path := tmp_path / "a.xcstrings").write_text(json.dumps({"sourceLanguage": "en", "strings": strings}))
    assert list(document_pairs(path, ("en", "ja"), "utf-8")) == [("Dog", "犬"), ("Cat", "")]
    assert list(document_pairs(path, ("ja", "en"), "utf-8")) == [("犬", "Dog"), ("犬", "")]


@pytest.mark.parametrize(
    ("name", "template"),
    [
        (
            "a.xlf",
            "<xliff><file><body><trans-unit><source>{}</source><target>{}</target></trans-unit></body></file></xliff>",
        ),
        (
            "a.tmx",
            '<tmx><body><tu><tuv lang="en"><seg>{}</seg></tuv>'
            '<tuv lang="de"><seg>{}</seg></tuv></tu></body></tmx>',
        ),
    ],
)
def test_the_codes_that_both_sides_have_are_kept(tmp_path, name, template):
    pair = '<bpt id="7" i="{0}">[b]</bpt>{1}<ept id="7" i="{0}">[/b]</ept>'
    source = f'<ph id="a"/> sees {pair.format(1, "the dog")} {{1}}<ph id="lost"/> and <ph id="b"/>'
    target = f'<ph id="b"/> und {pair.format(2, "den Hund")} {{1}} sieht <ph id="a"/>'
    (path := tmp_path / name).write_text(template.format(source, target))
    assert list(document_pairs(path, ("en", "de"), "utf-8")) == [
        ("{2} sees <g3>the dog</g3> {1} and {4}", "{4} und <g3>den Hund</g3> {1} sieht {2}")
    ]
