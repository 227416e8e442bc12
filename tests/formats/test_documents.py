"""The stand-in model swaps the case of letters, so that what was translated shows."""

import re
import shutil
import subprocess

import polib
import pytest
from lxml import etree

from ikki import IkkiError

SRT = """7
00:00:01,000 --> 00:00:02,500 X1:10
{\\an8}<i>A sentence that runs on
over two lines</i>, and is long.

9
00:00:03,000 --> 00:00:04,000
- Who is 42?
- Me.

"""
VTT = """WEBVTT - title

NOTE stays as it is

intro
00:01.000 --> 00:02.000 line:0
<v Ann>Tea &amp; &lt;script&gt;

"""
PO = r"""msgid ""
msgstr ""
"Language: ru\n"
"Plural-Forms: nplurals=3; plural=n%10==1 ? 0 : n%10<5 ? 1 : 2;\n"

#: a.py:1
msgid "Done"
msgstr "Готово"

#, python-format
msgctxt "menu"
msgid "Hello %s\n  and %d more\n"
msgstr ""

#, python-format
msgid "One file"
msgid_plural "Many %(n)d files"
msgstr[0] ""
msgstr[1] ""

#~ msgid "Old"
#~ msgstr ""
"""
XLIFF_1 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
<file source-language="en-US"><body>
<trans-unit id="1"><source>Press <g id="a">red</g> or <x id="b"/> &amp; &lt;b&gt;</source>
<note>N</note></trans-unit>
<trans-unit id="2"><source>Kept</source><target>Bleibt</target></trans-unit>
<trans-unit id="3"><source>One.|Two.</source><target state="needs-translation">One.|Two.</target></trans-unit>
<group translate="no"><trans-unit id="4"><source>Brand</source></trans-unit></group>
</body></file></xliff>"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en">
<file id="f"><unit id="1">
<segment><source>See <pc id="a">this</pc> in <mrk id="m" translate="no">Acme</mrk></source></segment>
</unit><unit id="2" translate="no"><segment><source>Brand</source></segment></unit></file></xliff>"""
TMX = """<tmx version="1.4"><body>
<tu><tuv xml:lang="EN-GB"><seg>Go <ph>[x]</ph> now</seg></tuv></tu></body></tmx>"""
PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="latin1"><title>Home</title><script>if (a < b) go()</script></head><body>
<ul><li>First<ul><li>Inner</li></ul>Last<br>line</li></ul><!-- note -->
<div translate="no">Acme <p translate="yes">Yes</p></div><pre>Code</pre>
<p>Run <code>Make</code> in <span class="notranslate">Acme</span> <img src="a b.png" alt="Logo"></p>
</body></html>
"""
DOCUMENTS = [
    ("subtitles", SRT),
    ("subtitles", VTT),
    ("po", PO),
    ("xliff", XLIFF_1),
    ("html", PAGE),
    ("tmx", TMX),
]


def inner(element):
    return re.sub(r"^<[^>]*>|</[^>]*>$", "", etree.tostring(element, encoding="unicode", with_tail=False))


def test_srt_cues_are_joined_translated_and_wrapped_evenly(translate_file):
    expected = SRT.replace(
        "A sentence that runs on\nover two lines</i>, and is long.",
        "a SENTENCE THAT RUNS ON OVER\nTWO LINES</i>, AND IS LONG.",
    )
    assert translate_file("subtitles", SRT) == expected.replace("Who is", "wHO IS").replace("Me", "mE")


def test_japanese_subtitles_break_between_phrases(translate_file):
    written = translate_file(
        "subtitles", SRT, target="ja", model=lambda _: "今日は天気がいいので、公園まで散歩に行きました。"
    )
    assert "今日は天気がいいので、\n公園まで散歩に行きました。" in re.sub("</?i>", "", written)


def test_a_japanese_cues_lines_are_one_sentence_unless_the_first_ends_one(translate_file):
    seen = []
    cue = "1\n00:00:01,000 --> 00:00:02,000\n猫が好きです\n昨日買った\n本を見て\n"
    translate_file("subtitles", cue, source="ja", model=lambda text: seen.append(text) or "Ja.")
    assert seen == ["猫が好きです。", "昨日買った本を見て"]


@pytest.mark.parametrize(
    "cue",
    [
        "-One\n-2 more",
        "&lrm;- One\n&lrm;- Two",
        "MAN 1: One\nO'NEIL (V.O.): Two",
        "JOHN:\n[Sighs]",
        "<c.red>One</c>\n<c.blue>Two</c>",
        " \nOne",
        "One\n\n00:03.000 -> 00:04.000\nTwo",
    ],
)
def test_speakers_and_cues_keep_their_lines(translate_file, cue):
    head = "WEBVTT\n\n00:01.000 --> 00:02.000\n"
    written = translate_file("subtitles", head + cue, model=lambda text: text.replace("One", "Six"))
    assert written == head + cue.replace("One", "Six")


def test_angulars_messages_and_branches_keep_their_syntax(translate_file):
    def written(source):
        unit = XLIFF_1.replace("One.|Two.", source)
        return inner(list(etree.fromstring(translate_file("xliff", unit).encode()).iter("{*}target"))[-1])

    message = '{VAR_PLURAL, plural, =1 {one dog} other {<x id="INTERPOLATION"/> dogs}}'
    assert written(f"See {message}") == (
        '{VAR_PLURAL, plural, =1 {sEE ONE DOG} one {sEE ONE DOG} other {sEE <x id="INTERPOLATION"/> DOGS}}'
    )
    branches = '<x id="START_BLOCK_IF"/>{}<x id="CLOSE_BLOCK_IF"/><x id="START_BLOCK_ELSE"/>{}'
    assert written(branches.format("One", "Two")) == branches.format("oNE", "tWO")


def test_vtt_keeps_notes_settings_voices_and_escapes(translate_file):
    assert translate_file("subtitles", VTT) == VTT.replace("Tea", "tEA")


def test_po_fills_only_empty_entries_and_marks_them_fuzzy(translate_file):
    done, hello, plural, old = polib.pofile(translate_file("po", PO, target="ru"))
    assert (done.msgstr, done.fuzzy, done.occurrences, old.msgstr) == ("Готово", False, [("a.py", "1")], "")
    assert (hello.msgstr, hello.fuzzy, hello.msgctxt) == ("hELLO %s\n  AND %d MORE\n", True, "menu")
    assert plural.msgstr_plural == dict.fromkeys(range(3), "mANY %(n)d FILES")


def test_a_po_template_gets_the_targets_plural_rule_and_no_stray_directive(translate_file):
    template = PO.replace("Готово", "").replace("Language: ru", "Language: ")
    catalogue = polib.pofile(translate_file("po", template, model=lambda text: f"{text} %"))
    assert (catalogue.metadata["Language"], catalogue.metadata["Plural-Forms"][:10]) == ("de", "nplurals=2")
    assert catalogue[2].msgstr_plural == {0: "One file %%", 1: "Many %(n)d files %%"}


def test_xliff_1_2(translate_file):
    root = etree.fromstring(translate_file("xliff", XLIFF_1).encode())
    first, kept, copied = root.iter("{*}target")
    assert inner(first) == 'pRESS <g id="a">RED</g> OR <x id="b"/> &amp; &lt;b&gt;'
    assert (first.get("state"), first.getnext().text) == ("needs-review-translation", "N")
    assert (kept.text, kept.get("state"), copied.text) == ("Bleibt", None, "oNE.|tWO.")
    assert root[0].get("target-language") is None  # nothing says that "Bleibt" is German
    assert 'target-language="de"' in translate_file("xliff", XLIFF_1.replace("Bleibt", ""))


def test_xliff_2_0(translate_file):
    root = etree.fromstring(translate_file("xliff", XLIFF_2).encode())
    (target,) = root.iter("{*}target")
    assert inner(target) == 'sEE <pc id="a">THIS</pc> IN <mrk id="m" translate="no">Acme</mrk>'
    assert (root.get("trgLang"), target.getparent().get("state")) == ("de", "translated")


def test_tmx_gains_a_variant_that_is_marked_as_machine_made(translate_file):
    assert '<tuv xml:lang="de" creationid="MT!"><seg>gO <ph>[x]</ph> NOW</seg></tuv>' in translate_file(
        "tmx", TMX
    )


def test_an_html_page_changes_only_in_its_prose_and_language(translate_file):
    expected = PAGE.replace('"en"', '"de"').replace("latin1", "utf-8")
    for word in "Home", "First", "Inner", "Last", "line", "Yes", "Run", " in ", "Logo":
        expected = expected.replace(word, word.swapcase())
    assert translate_file("html", PAGE) == expected


def test_an_html_sentence_is_one_with_its_tags_and_its_text_stays_text(translate_file):
    seen = []
    fragment = "Hi <p>Press the <b>red</b> button &amp; wait &lt;script&gt;</p>"
    written = translate_file(
        "html", fragment, model=lambda text: seen.append(text) or text, terms={"wait": "<hr>"}
    )
    assert written == fragment.replace("wait", "&lt;hr&gt;")
    assert len(seen) == 2


@pytest.mark.parametrize(("form", "text"), DOCUMENTS)
def test_line_ends_and_a_utf_8_mark_are_kept_and_utf_16_needs_no_option(translate_file, form, text):
    clean, saved = translate_file(form, text, target="ru"), text.replace("\n", "\r\n")
    assert translate_file(form, saved.encode("utf-8-sig"), target="ru") == "\ufeff" + clean.replace(
        "\n", "\r\n"
    )
    assert translate_file(form, text.replace("\n", "\r"), target="ru") == clean.replace("\n", "\r")
    assert translate_file(form, text.encode("utf-16"), target="ru").removeprefix("\ufeff") == clean


@pytest.mark.parametrize(
    ("form", "text", "message"),
    [
        ("subtitles", "Just words", "no subtitles"),
        ("subtitles", SRT.encode("utf-16-le"), "--encoding"),
        ("po", 'msgid "a"\nnonsense', "line 2"),
        ("po", PO, "holds translations into ru"),
        ("xliff", XLIFF_1[:200], "not well-formed"),
        ("xliff", XLIFF_1.replace("en-US", "fr"), "is in fr"),
        ("xliff", TMX, "not XLIFF"),
        (
            "xliff",
            '<!DOCTYPE xliff [<!ENTITY e SYSTEM "absent.txt">]>' + XLIFF_2.replace("See", "&e;"),
            "entities",
        ),
        ("xliff", XLIFF_2.replace("this", "<pc>" * 300 + "</pc>" * 300), "depth"),
        ("tmx", TMX.replace("EN-GB", "fr"), "no text in en"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_document_is_refused_with_its_cause(translate_file, form, text, message):
    with pytest.raises(IkkiError, match=message):
        translate_file(form, text)


@pytest.mark.parametrize("language", ["ja", "ru"])
def test_a_real_catalogue_passes_msgfmt_even_if_the_model_drops_every_slot(
    real_data, translate_file, language
):
    if not shutil.which("msgfmt"):
        pytest.skip("gettext is not installed")
    catalogue = polib.pofile(real_data / "formats" / f"django.{language}.po")
    for entry in catalogue:
        entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
    written = translate_file("po", str(catalogue), target="ja", model=lambda _: "訳です。")
    assert len(polib.pofile(written).fuzzy_entries()) == len(catalogue)
    subprocess.run(
        ["msgfmt", "--check-format", "--use-fuzzy", "-o", "-", "-"],
        input=written.encode(),
        check=True,
        capture_output=True,
    )


@pytest.mark.parametrize(
    ("form", "name", "stripped"),
    [
        ("xliff", "symfony-validators.de.xlf", r"(?s)<target.*?</target>"),
        ("xliff", "symfony-validators.ja.xlf", r"(?s)<target.*?</target>"),
        ("tmx", "omegat-website.en-ja.tmx", r'(?s)<tuv lang="JA".*?</tuv>'),
    ],
)
def test_every_unit_of_a_real_file_is_translated(real_data, translate_file, form, name, stripped):
    text, units = re.subn(stripped, "", (real_data / "formats" / name).read_text("utf-8"))
    root = etree.fromstring(translate_file(form, text, target="ja", model=str).encode())
    sides = [each.text for each in root.iter("{*}source", "{*}target", "seg")]
    assert len(sides) == 2 * units
    for source, target in zip(sides[::2], sides[1::2], strict=True):
        assert re.findall(r"{{.*?}}|</?\w+/?>", source) == re.findall(r"{{.*?}}|</?\w+/?>", target)


@pytest.mark.parametrize("language", ["en", "de", "ru"])
def test_real_subtitles_keep_their_numbers_and_times(real_data, translate_file, language):
    content = (real_data / "formats" / f"tears-of-steel.{language}.srt").read_bytes()
    written = translate_file("subtitles", content, source=language, target="ja", model=lambda _: "訳です。")
    heads = re.findall(r"\d+\r?\n.*-->.*\n", content.decode())
    assert re.findall(r"(\d+\r?\n.*-->.*\n).*訳", written) == heads


def test_a_po_files_escapes_are_bytes_of_its_own_encoding(translate_file):
    header = 'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=ISO-8859-1\\n"\n'
    source = f'{header}\nmsgid "Door"\nmsgstr "T\\374r \\\\374"\n\nmsgid "Caf\\351"\nmsgstr ""\n'
    written = [(entry.msgid, entry.msgstr) for entry in polib.pofile(translate_file("po", source))]
    assert written == [("Door", "Tür \\374"), ("Café", "cAFÉ")]


@pytest.mark.parametrize(("flag", "expected"), [("c-format", "%sNEW NAME"), ("no-wrap", "%snew NAME")])
def test_only_a_flag_shows_where_a_directive_ends_within_a_word(translate_file, flag, expected):
    (entry,) = polib.pofile(translate_file("po", f'#, {flag}\nmsgid "%snew name"\nmsgstr ""\n'))
    assert entry.msgstr == expected
