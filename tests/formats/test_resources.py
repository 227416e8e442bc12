"""Android, Apple, YAML and Java: each platform's escapes, plurals and layout."""

import codecs
import json

import pytest
import yaml

from ikki.errors import IkkiError
from ikki.formats.documents import earlier_translation, read_entries, translate_document
from ikki.formats.job import Job
from ikki.formats.recognising import document_format
from ikki.text.segments import as_text

XLIFF = 'xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2"'
ANDROID = f"""<?xml version="1.0" encoding="utf-8"?>
<!-- Not an <html> page -->
<resources {XLIFF}>
    <string name="id" translatable="false">Fixed</string>
    <string name="alias">@string/id</string>

    <!-- A button [CHAR LIMIT=20] -->
    <string name="open">Open <b>the
        door</b> for <xliff:g id="who">%s</xliff:g></string>
    <string name="open" product="tablet">"It's here"</string>
    <string-array name="sizes"><item>Small</item><item>@string/id</item><item>Large</item></string-array>
    <plurals name="dogs">
        <item quantity="one">One dog</item>
        <item quantity="other">%d dogs</item>
    </plurals>
</resources>
"""
YAML = """# Head
en:
  # A button, max-length: 20
  open: Open  # tail
  base: &base
    quoted: 'It''s here'
  more:
    <<: *base
    flags: [Yes please, true, 1.5]
    order: :day
  long: >-
    The dog
    runs

    Then sits

  dogs:
    one: One dog
    other: "%{count} dogs"
"""


def android(*strings):
    return f"<resources>{''.join(strings)}</resources>"


def entries(form, text):
    return read_entries(form, ("a", text.encode())).entries


def test_android_keeps_markup_and_leaves_out_what_is_not_text(translate_file, tmp_path):
    (tmp_path / "strings.xml").write_text(ANDROID)
    assert document_format(tmp_path / "strings.xml") == "android"
    expected = ANDROID.replace("the\n        door</b> for", "THE DOOR</b> FOR").replace(
        '"It\'s here"', "iT\\'S HERE"
    )
    for text in "Open ", "Small", "Large", "One dog", " dogs":
        expected = expected.replace(text, text.swapcase())
    untranslatable = ANDROID[ANDROID.index('<string name="id"') : ANDROID.index("<!-- A button")]
    assert translate_file("android", ANDROID) == expected.replace(untranslatable, "")
    found = [(each.key, each.line, each.max_length) for each in entries("android", ANDROID)]
    assert found[:3] == [("open", 8, 20), ("open (tablet)", 10, None), ("array/sizes.0", 11, None)]


@pytest.mark.parametrize(
    ("form", "source", "term", "expected"),
    [
        ("android", "dog", '@a\'s "b" <&> \\', '\\@a\\\'s \\"b\\" &lt;&amp;&gt; \\\\'),
        ("android", "%s dog", "5%", "%s 5%%"),
        ("android", '" dog\\n"', "5%", "\\u00205%\\n"),
        ("android", "<![CDATA[<b>dog</b>]]>", "it's", "<![CDATA[<b>it\\'s</b>]]>"),
        ("apple", '"a" = "%@ dog\\n";', '"5%" \\', '"a" = "%@ \\"5%%\\" \\\\\\n";'),
        ("apple", "dog;", "Hund", 'dog = "Hund";'),
        ("apple", "a = /* b */ dog;", "Hund", 'a = /* b */ "Hund";'),
        ("properties", "a dog", "=it's \\ é🐕", "a \\=it's \\\\ \\u00E9\\uD83D\\uDC15"),
        ("properties", "a=é\nb:dog", "é", "a=É\nb:é"),
        ("properties", "a={0} d\\\n   \\u006fg", "it's {", "a={0} it''s '{'"),
        (
            "properties",
            "a={0,choice,0#no dog|1<{0} dog}",
            "l'a",
            "a={0,choice,0#NO l\\u2019a|1<{0} l\\u2019a}",
        ),
        ("yaml", "a: dog", "Hund: a #b", 'a: "Hund: a #b"'),
        ("yaml", "a: dog", "No", 'a: "No"'),
        ("yaml", "a: &x [dog]", "a, b", 'a: &x ["a, b"]'),
        ("yaml", "a: &x !!str 'dog'", "it's", "a: &x !!str 'it''s'"),
        ("yaml", "a: |+ # c\n   dog\n    dog\n\nb: 1", "a: b", "a: |+ # c\n   a: b\n    a: b\n\nb: 1"),
    ],
)
def test_each_platforms_escapes_are_written(translate_file, form, source, term, expected):
    if form == "android":
        source, expected = (android(f'<string name="a">{each}</string>') for each in (source, expected))
    assert translate_file(form, source, terms={"dog": term}) == expected


@pytest.mark.parametrize("target", ["ja", "ru"])
def test_plurals_get_the_targets_categories(translate_file, target):
    names = ["other"] if target == "ja" else ["one", "few", "many", "other"]
    items = "".join(f'        <item quantity="{name}">%d dogs</item>\n' for name in names)
    assert f'"dogs">\n{items}    </plurals>' in translate_file("android", ANDROID, model=str, target=target)
    written = yaml.safe_load(translate_file("yaml", YAML, model=str, target=target))
    assert written[target]["dogs"] == dict.fromkeys(names, "%{count} dogs")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_yaml_keeps_comments_anchors_and_other_values(translate_file, newline):
    expected = YAML.replace("\nen:", "\nde:").replace("The dog\n    runs", "The dog runs")
    for text in "Open", "It''s here", "Yes please", "The dog runs", "Then sits", "One dog", ' dogs"':
        expected = expected.replace(text, text.swapcase())
    head = "# é🐕\n"
    assert translate_file("yaml", (head + YAML).replace("\n", newline)) == (head + expected).replace(
        "\n", newline
    )
    first = entries("yaml", YAML)[0]
    assert (first.key, first.line, first.max_length) == ("open", 4, 20)


def test_norwegian_is_not_false(translate_file):
    assert translate_file("yaml", "en:\n  a: Go\n", target="no") == '"no":\n  a: gO\n'


@pytest.mark.parametrize(
    ("form", "source", "earlier", "expected"),
    [
        (
            "android",
            ANDROID[: ANDROID.index('    <string name="open" p')] + "</resources>",
            '<resources>\n  <string name="alias">Eins</string>\n</resources>',
            f'<resources {XLIFF}>\n  <string name="alias">Eins</string>\n'
            "\n  <!-- A button [CHAR LIMIT=20] -->\n"
            '  <string name="open">oPEN <b>THE DOOR</b> FOR <xliff:g id="who">%s</xliff:g></string>\n'
            "</resources>",
        ),
        ("android", *(android(f'<string name="a"{end}') for end in (">Go</string>", "/>", ">gO</string>"))),
        (
            "apple",
            '/* A */\n"a" = "One";\n\n/* B */\n"b" = "Two";\n',
            '"a" = "Eins"; // Ann\r\n',
            '"a" = "Eins"; // Ann\r\n\r\n/* B */\r\n"b" = "tWO";\r\n',
        ),
        ("apple", '"a" = "One";\n', "// Only this", '// Only this\n"a" = "oNE";\n'),
        ("properties", "# A\na=Café\nb=Two\nc=Go", "c\nb = Zwei", "# A\na=cAF\\u00C9\nc=gO\nb = Zwei"),
        (
            "yaml",
            "en:\n  a: One\n  b:\n    c: |\n      Two\n  d: Go\n  e: [Run, Sit]\n",
            "de-AT:\n    a: Eins # Ann\n    d:\n    e:\n    - Lauf\n",
            "de-AT:\n    a: Eins # Ann\n    b:\n      c: |\n        tWO\n"
            "    d: gO\n    e:\n    - Lauf\n    - sIT\n",
        ),
        ("yaml", "en:\n  a: One\n", "# Ann\nde-AT:\n", "# Ann\nde-AT:\n  a: oNE\n"),
        ("yaml", "a:\n  one: Dog\n  other: Dogs\n", "a: Hunde\n", "a: Hunde\n"),
    ],
    ids=range(8),
)
def test_a_target_gains_only_what_it_lacks(translate_file, form, source, earlier, expected):
    assert translate_file(form, source, earlier=earlier) == expected
    assert translate_file(form, source, earlier=expected, model=None) == expected


@pytest.mark.parametrize(
    ("form", "source", "earlier", "encoding", "option"),
    [
        ("apple", 'a = "Dog";b = "Dog";', 'a = "Tür";', "utf-16", None),
        ("properties", "a=Dog\nb=Dog", "a=Tür", "latin-1", "latin-1"),
    ],
)
def test_a_target_keeps_its_encoding(whole_text, form, source, earlier, encoding, option):
    job = Job("a", "en", "de", whole_text(terms={"dog": "Kö€"}))
    written = translate_document(form, source.encode(), job, option, ("b", earlier.encode(encoding)))
    assert written.startswith(earlier.encode(encoding))
    found = read_entries(form, ("a", source.encode()), ("b", written), encoding=option).entries
    assert [as_text(each.target_forms[""]) for each in found] == ["Tür", "Kö€"]


@pytest.mark.parametrize("form", ["json", "properties"])
@pytest.mark.parametrize("held", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("earlier", ["Tür", None])
def test_a_target_need_not_be_in_its_sources_encoding(whole_text, form, held, earlier):
    both, one = {
        "json": ('{"a": "Café", "b": "Café"}', '{"a": "%s"}'),
        "properties": ("a=Café\nb=Café", "a=%s"),
    }[form]
    source, target = both.encode("cp1252"), (one % earlier if earlier else "\r\n").encode(held)
    written = translate_document(form, source, Job("a", "en", "de", whole_text()), "cp1252", ("b", target))
    found = read_entries(form, ("a", source), ("b", written), encoding="cp1252").entries
    assert [as_text(each.target_forms[""]) for each in found] == [earlier or "cAFÉ", "cAFÉ"]


def test_a_new_file_is_utf8(translate_file):
    assert translate_file("apple", codecs.BOM_UTF16_BE + 'a = "Dog";'.encode("utf-16-be")) == 'a = "dOG";'


LAUGHS = "a0: &a0 [Ha, Ha]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("form", "source", "message"),
    [
        ("android", "<resources>\n<string>", "not well-formed XML: .* line 2"),
        ("android", android('\n<plurals name="a"><item>b</item></plurals>'), "line 2: .* needs a quantity"),
        ("android", android('\n<string name="a">\\u12</string>'), "line 2: .* four hexadecimal"),
        ("apple", 'a = b;\n"c" = "d"\n"e" = "f";', "line 2: an entry must have the form"),
        ("apple", "a = b;\n/* c", "line 2: .* not closed"),
        ("properties", "\na=C:\\users", "line 2: .* four hexadecimal"),
        ("properties", "\na=\\uD800", "line 2: .* half of a surrogate pair"),
        ("yaml", "a: b\nc: d: e\n", "line 2: this is not valid YAML"),
        ("yaml", "a: b\nc: \x01\n", "line 2: this is not valid YAML"),
        ("yaml", "a: b\nc: *d\n", "line 2: the alias"),
        ("yaml", "a: b\n---\nc: d\n", "line 3: a second YAML document"),
        ("yaml", "en:\n  a: b\nja:\n  a: b\n", "line 3: a second locale"),
        ("yaml", "fr:\n  a: b\n", "is in fr"),
        ("yaml", "[" * 200, "depth of over 100"),
        ("yaml", LAUGHS, "line 2.: aliases take the file over the limit"),
        ("xcstrings", "[]", "needs `sourceLanguage`"),
        ("xcstrings", '{"sourceLanguage": "en", "strings": {\n"a": 1}}', "line 2: .* must be objects"),
        ("xcstrings", '{"sourceLanguage": "fr", "strings": {}}', "has no text in en"),
    ],
    ids=range(18),
)
def test_a_faulty_file_is_refused_with_its_line_and_cause(translate_file, form, source, message):
    with pytest.raises(IkkiError, match=f"^document.*{message}"):
        translate_file(form, source)


def unit(value, state="translated"):
    return {"stringUnit": {"state": state, "value": value}}


def plural(**forms):
    return {"variations": {"plural": forms}}


def catalogue(strings):
    """As Xcode lays it out."""
    content = {"sourceLanguage": "en", "strings": strings, "version": "1.0"}
    written = json.dumps(content, indent=2, separators=(",", " : "), sort_keys=True, ensure_ascii=False)
    return written.replace("{}", "{\n\n    }")


def localised(**languages):
    return {"localizations": languages}


def test_a_string_catalogue_gains_a_language(translate_file):
    def found(sentence, **forms):
        return sentence | {"substitutions": {"n": {"argNum": 1, "formatSpecifier": "lld"} | plural(**forms)}}

    def draft(value):
        return unit(value, "needs_review")

    strings = {
        "Fixed": {"shouldTranslate": False},
        "Open %@": {},
        "done": localised(en=unit("Done"), ja=unit("完了")),
        "dogs": localised(en=plural(one=unit("One dog"), other=unit("%lld dogs")), ko=unit("개")),
        "found": localised(en=found(unit("Found %#@n@"), one=unit("%arg dog"), other=unit("%arg dogs"))),
        "tap": localised(en={"variations": {"device": {"mac": unit("Click")}}}, ja=unit("Click", "new")),
    }
    source = catalogue(strings)
    strings["Open %@"] = localised(ja=draft("oPEN %@"))
    strings["dogs"]["localizations"]["ja"] = plural(other=draft("%lld DOGS"))
    strings["found"]["localizations"]["ja"] = found(draft("%#@n@"), other=draft("fOUND %arg DOGS"))
    strings["tap"]["localizations"]["ja"] = {"variations": {"device": {"mac": draft("cLICK")}}}
    assert (written := translate_file("xcstrings", source, target="ja")) == catalogue(strings)
    assert translate_file("xcstrings", source, target="ja", earlier=written, model=None) == written


def test_a_string_catalogue_keeps_an_earlier_ones_work(translate_file):
    gone = localised(de=unit("Weg"))
    source = catalogue({"a": localised(en=unit("New")), "b": localised(en=unit("Same"))})
    earlier = {
        "a": localised(en=unit("Old"), fr=unit("Vieux")),
        "b": localised(en=unit("Same"), de=unit("Gleich")),
        "c": gone,
    }
    drafts = {"de": unit("nEW", "needs_review"), "fr": unit("Vieux", "needs_review")}
    expected = earlier | {"a": localised(en=unit("New"), **drafts)}
    assert translate_file("xcstrings", source, earlier=catalogue(earlier)) == catalogue(expected)


def test_a_damaged_android_target_is_not_replaced(tmp_path):
    (path := tmp_path / "strings.xml").write_text("<<<<<<< ours\n" + ANDROID)
    assert earlier_translation(path, "android") == (str(path), path.read_bytes())
