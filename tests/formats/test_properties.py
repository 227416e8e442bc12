"""Generated documents, through a model that copies and through one that garbles."""

import io
import json
import re
import shutil
import subprocess
from collections import Counter
from html.parser import HTMLParser

import polib
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from markdown_it import MarkdownIt
from stand_ins import hostile

from ikki.formats.documents import read_entries
from ikki.text.icu import branches
from ikki.text.segments import as_text

SEEDS = st.integers(0, 999)
NEWLINES = st.sampled_from(["\n", "\r\n"])
WORDS = [
    "the dog",
    "sees",
    "it's",
    "a cat,",
    "(a bird)",
    "ran. Then",
    "{name}",
    "1100",
    "🐕",
    "&amp;",
    "ZX-9",
]
COPIED = "{name}", "1100", "🐕", "ZX-9"


def texts(standalone=(), pairs=()):
    """Words, with standalone codes and nested pairs among them."""

    def joined(parts):
        return st.lists(parts, min_size=1, max_size=4).map(" ".join)

    def wrapped(inner):
        return joined(st.one_of(inner, *(inner.map(pair.replace("{}", "%s").__mod__) for pair in pairs)))

    return st.recursive(joined(st.sampled_from([*WORDS, *standalone])), wrapped, max_leaves=4).map(
        "See {} now.".format
    )


def documents(template, text):
    """`template` has a head, a unit and a tail."""
    head, unit, tail = template

    def build(found, newline):
        units = (
            unit.replace("#N", str(number)).replace("#TEXT", each) for number, each in enumerate(found, 1)
        )
        return (head + "".join(units) + tail).replace("\n", newline)

    return st.builds(build, st.lists(text, min_size=1, max_size=3), NEWLINES)


def copied(text):
    return [text.count(code) for code in COPIED]


HTML = documents(
    (
        "<!doctype html>\n<HTML lang=en><body>\n",
        "<P class='a'  id=p#N>#TEXT\n</P><!-- #N -->\n",
        "</body>\n<script>a<b</script>",
    ),
    texts(
        [
            "<img src='a b' alt=\"A cat\">",
            "<br/>",
            "<code>a &lt; b</code>",
            "{{ a|b }}",
            "{% if a > 1 %}",
            "&copy;",
        ],
        ["<b>{}</b>", "<A HREF='?a=1&b=2'>{}</A>"],
    ),
)
SRT = documents(
    ("", "#N\n00:00:01,000 --> 00:00:02,000\n{\\an8}- #TEXT\n- Yes.\n\n", ""), texts([], ["<i>{}</i>"])
)
VTT = documents(
    ("WEBVTT\n\nNOTE a\n\n", "c#N\n00:01.000 --> 00:02.000 line:0\n<v Ann>#TEXT\n\n", ""),
    texts(["<00:01.500>so"], ["<c.a>{}</c>"]),
)
PLAIN = documents(
    ("\ufeff", "\t#N. #TEXT \n\n", "Last"), texts(["%s", "$x + 1$", "a\tb"], ["**{}**", "[{}](a.md)"])
)
PO = documents(
    (
        'msgid ""\nmsgstr ""\n"Language: de\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
        '\nmsgid "\\033[1mA"\nmsgstr "\\033[1m"\n  "B"\n',
        '\n#:  a.c:#N\n#, c-format\nmsgctxt "#N"\nmsgid "#TEXT"\nmsgstr ""\n',
        '\n#~ msgid "Old"\n#~ msgstr "Alt"',
    ),
    texts(["%s", "%5d", "50%%", '\\"so\\"', "and\\nso"], ["<b>{}</b>"]),
)
XML = {
    "xliff 1.2": documents(
        (
            "<?xml version='1.0'?>\n<xliff version='1.2'>"
            "<file source-language='en' target-language='de'><body>\n",
            "  <trans-unit id='#N' >\n    <source>#TEXT</source>\n  </trans-unit><!-- a -->\n",
            "</body></file></xliff>",
        ),
        texts(
            ["<x id='1' />", "<ph id='2'>&lt;br></ph>", "&quot;so&quot;"],
            ["<g id='3'>{}</g>", "<bx rid='4'/>{}<ex rid='4'/>"],
        ),
    ),
    "xliff 2.0": documents(
        (
            "<x:xliff xmlns:x='urn:x' version='2.0' srcLang='en' trgLang='de'><x:file id='f'>\n",
            "<x:unit id='#N'><x:segment><x:source>#TEXT</x:source></x:segment></x:unit>\n",
            "</x:file></x:xliff>\n",
        ),
        texts(["<x:ph id='1'/>", "<x:mrk id='m' translate='no'>Acme</x:mrk>"], ["<x:pc id='2'>{}</x:pc>"]),
    ),
    "tmx": documents(
        (
            "<!DOCTYPE tmx SYSTEM 'tmx14.dtd'>\n<tmx><body>\n",
            "<tu><tuv xml:lang='en'><seg>#TEXT</seg></tuv></tu>\n",
            "</body></tmx>",
        ),
        texts(["<ph>[1]</ph>"], ["<hi>{}</hi>", "<bpt i='1'>&lt;b></bpt>{}<ept i='1'>&lt;/b></ept>"]),
    ),
}
ADDED = r"\s*<(x:)?target\b.*?</(x:)?target>|<tuv xml:lang=\"de\".*?</tuv>| state=\"\w+\" subState=\"[^\"]+\""


@pytest.mark.parametrize(
    ("form", "strategy"), [("html", HTML), ("subtitles", SRT), ("subtitles", VTT), ("plain", PLAIN)]
)
@given(data=st.data())
def test_a_model_that_copies_changes_no_byte(translate_file, form, strategy, data):
    text = data.draw(strategy)
    assert translate_file(form, text, model=str) == text


@given(text=PO)
def test_po_gains_only_its_translations_and_flags(translate_file, text):
    written = translate_file("po", text, model=str)
    assert all(entry.msgstr == entry.msgid for entry in polib.pofile(written).fuzzy_entries())
    assert re.sub(r'(?<=now\.")(\r?\nmsgstr )(?:\s*".*")+', r'\1""', written).replace(" fuzzy,", "") == text


@pytest.mark.parametrize("name", XML)
@given(data=st.data())
def test_xml_gains_only_its_targets_and_states(translate_file, name, data):
    text = data.draw(XML[name])
    written = translate_file(name.split()[0], text, model=str)
    assert re.sub(ADDED, "", written) == text
    sides = re.findall(r"<(?:x:)?(?:source|target|seg)\b[^>]*>(.*?)</(?:x:)?(?:source|target|seg)>", written)
    assert sides[::2] == sides[1::2]


def inline_elements(side):
    return Counter(
        (each.tag, each.getparent().tag if each.getparent() is not side else "", *each.values())
        for each in side.iterdescendants()
    )


@pytest.mark.parametrize("name", XML)
@given(data=st.data(), seed=SEEDS)
def test_xml_survives_any_model(translate_file, name, data, seed):
    written = translate_file(name.split()[0], data.draw(XML[name]), model=hostile(seed))
    sides = list(etree.parse(io.BytesIO(written.encode())).iter("{*}source", "{*}target", "seg"))
    for source, target in zip(sides[::2], sides[1::2], strict=True):
        assert inline_elements(target) == inline_elements(source)
        assert copied("".join(target.itertext())) == copied("".join(source.itertext()))


def html_tags(text):
    """Each element with its parent's name. Asserts that they nest."""
    found, unclosed, parser = Counter(), [""], HTMLParser()

    def start(name, attributes):
        found[
            name,
            unclosed[-1] if name in ("a", "b") else "",
            *(pair for pair in attributes if pair[0] != "alt"),
        ] += 1
        unclosed.extend([name] * (name not in ("img", "br", "html")))

    def end(name):
        assert name == "br" or unclosed.pop() == name

    parser.handle_starttag, parser.handle_endtag = start, end
    parser.feed(text)
    return found


@given(text=HTML, seed=SEEDS)
def test_html_survives_any_model(translate_file, text, seed):
    written = translate_file("html", text, model=hostile(seed), target="en")
    assert (html_tags(written), copied(written)) == (html_tags(text), copied(text))
    assert Counter(re.findall(r"{[{%].*?[%}]}|<code>.*?</code>", written)) == Counter(
        re.findall(r"{[{%].*?[%}]}|<code>.*?</code>", text)
    )


@given(text=st.one_of(SRT, VTT), seed=SEEDS)
def test_subtitles_survive_any_model(translate_file, text, seed):
    def skeleton(subtitles):
        cues = [cue.splitlines() for cue in re.split(r"\r?\n\r?\n", subtitles)]
        return [
            (cue[:2], sorted(re.findall(r"</?[icv\d][^<>]*>|{\\an8}-", "".join(cue[2:])))) for cue in cues
        ]

    written = translate_file("subtitles", text, model=hostile(seed))
    assert (skeleton(written), copied(written)) == (skeleton(text), copied(text))
    assert written.count("-->") == text.count("-->")


@given(text=PO, seed=SEEDS)
def test_po_survives_any_model(translate_file, text, seed):
    written = translate_file("po", text, model=hostile(seed))
    for entry in polib.pofile(written).fuzzy_entries():
        directives = [re.findall(r"%5?[a-z]", side.replace("%%", "")) for side in (entry.msgid, entry.msgstr)]
        assert (directives[0], copied(entry.msgid)) == (directives[1], copied(entry.msgstr))
    if shutil.which("msgfmt"):
        command = ["msgfmt", "--check-format", "--use-fuzzy", "-o", "-", "-"]
        subprocess.run(command, input=written.encode(), check=True, capture_output=True)


ICU = "{n, plural, one {# dog} other {# dogs}}"
KEYED = {
    "json": documents(
        ('{\n "a": [1.0, null],\n', ' "k#N" : {"v": "#TEXT"},\n', ' "z": "\\u0031"}'),
        texts(["{{n}}", '\\"so\\"', "and\\nso", "$t(a.b)", ICU], ["<0>{}</0>"]),
    ),
    "android": documents(
        (
            "<resources xmlns:x='urn:x'>\n",
            "  <!-- #N -->\n  <string name='k#N' >#TEXT</string>\n",
            "</resources>",
        ),
        texts(["%s", "<x:g id='a'>%d</x:g>", "50%%", "and\\nso"], ["<b>{}</b>"]).map(
            lambda t: t.replace("it's", "it\\'s")
        ),
    ),
    "apple": documents(
        ("// a\n", '/* #N */\n"k#N"="#TEXT" ;\n', ""),
        texts(["%@", "%lld", '\\"so\\"', "and\\nso"], ["**{}**"]),
    ),
    "properties": documents(
        ("! a\nb=€\n", "# #N\nk#N : #TEXT\n", ""), texts(["{0}", "caf\\u00e9", "and \\\n  so"], ["<b>{}</b>"])
    ),
    "yaml": st.sampled_from(
        ["#TEXT # a", '"#TEXT"', "|\n      #TEXT\n", ">-\n      #TEXT\n      So."]
    ).flatmap(
        lambda value: documents(
            ("---\nall:\n", f"  k#N:\n    v: {value}\n", "  z: 1"), texts(["%{n}"], ["<b>{}</b>"])
        )
    ),
}
XCSTRINGS = documents(
    ('{"sourceLanguage": "en", "strings": {\n', '"#N #TEXT": {"comment": "a"},\n', '"": {}}}'),
    texts(["%@", "%lld"], ["**{}**"]),
)
MARKDOWN = st.sampled_from(["## #TEXT\n\n", "> #N. #TEXT\n>    So.\n\n", "|#TEXT|b|\n|-|-|\n\n"]).flatmap(
    lambda block: documents(
        ("---\ntitle: A dog\n---\n", block, "```\nA dog\n```"),
        texts(
            ["`a b`", "![a cat](a.png)", "\\*", "<https://a.b>", "<br>"],
            ["**a {} so**", "_a {} so_", "[{}](a.md)"],
        ),
    )
)


def unruly(seed):
    """A hostile model that writes these formats' signs too."""
    model, signs = hostile(seed), ["'", "\\", "#", ":", "- ", "@", "=", "|", "1. ", "!", "_", "[a]", "?"]
    return lambda text: f"{signs[seed % 13]}{model(text)}{signs[seed // 13 % 13]}"


def directives(text):
    return [*copied(text), *re.findall(r"%(?:ll)?[a-z@]", text.replace("%%", ""))]


@pytest.mark.parametrize("form", [*KEYED, "markdown"])
@given(data=st.data())
def test_a_model_that_copies_changes_no_byte_of_a_resource(translate_file, form, data):
    text = data.draw((KEYED | {"markdown": MARKDOWN})[form])
    assert translate_file(form, text, model=str) == text


@given(text=XCSTRINGS, seed=SEEDS)
def test_a_string_catalogue_gains_only_its_translations(translate_file, text, seed):
    for model, kept in (
        (str, str),
        (unruly(seed), lambda text: directives(text)[: None if "%" in text else 4]),
    ):
        written = translate_file("xcstrings", text, model=model)
        assert re.sub(r',"localizations": {"de": {"stringUnit": {.*?"}}}', "", written) == text
        for key, string in json.loads(written)["strings"].items():
            value = string["localizations"]["de"]["stringUnit"]["value"] if key else ""
            assert kept(value)[: len(kept(key))] == kept(key)


@pytest.mark.parametrize("form", KEYED)
@given(data=st.data(), seed=SEEDS)
def test_a_resource_survives_any_model(translate_file, form, data, seed):
    text = data.draw(KEYED[form])
    written = translate_file(form, text, model=unruly(seed))
    if form == "android":
        for source, target in zip(
            *(etree.fromstring(each).iter("string") for each in (text, written)), strict=True
        ):
            assert inline_elements(target) == inline_elements(source)
            assert not re.search("^[@?]|['\"]", re.sub(r"\\.", "x", "".join(target.itertext())))
    elif parse := {"json": json.loads, "yaml": lambda each: yaml.safe_load(each)["all"]}.get(form):
        assert parse(written).keys() == parse(text).keys()
    for entry in read_entries(form, ("a", text.encode()), ("b", written.encode())).entries:
        sides = entry.forms[""], entry.target_forms[""]
        if ICU not in as_text(sides[0]):
            kept = directives if re.search("%[sd@l]", as_text(sides[0])) else copied
            assert kept(as_text(sides[1])) == kept(as_text(sides[0]))
        assert branches(sides[1]).keys() == branches(sides[0]).keys()


@pytest.mark.parametrize("form", KEYED)
@given(data=st.data())
def test_keys_that_are_dropped_come_back_as_they_were(translate_file, form, data):
    text = data.draw(KEYED[form])
    keys = [entry.key for entry in read_entries(form, ("a", text.encode())).entries if "k" in entry.key]
    dropped = {"drop": data.draw(st.sets(st.sampled_from(keys), max_size=len(keys) - 1))}
    written = translate_file(form, text)
    again = translate_file(form, text, earlier=written, keys=dropped)
    assert again.split() == written.split()


@given(text=MARKDOWN, seed=SEEDS)
def test_markdown_survives_any_model(translate_file, text, seed):
    def skeleton(page):
        rendered = MarkdownIt().enable("table").render(page.split("---", 2)[2])
        return Counter(re.findall(r'<code>[^<]*|<img src="[^"]*|</?\w[^<>]*>', rendered)), copied(page)

    written = translate_file("markdown", text, model=unruly(seed))
    assert skeleton(written) == skeleton(text)
    assert list(yaml.safe_load(written.split("---")[1])) == ["title"]
