"""The stand-in model swaps the case of letters, so that what was translated shows."""

import pytest


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<p>One</p></body></html>Two<p>Six", "<p>oNE</p></body></html>tWO<p>sIX"),
        ("<P CLASS=a title=One>Two &copy; it&#39;s", '<P CLASS=a title="oNE">tWO &copy; IT&#39;S'),
        ("<p>See <a title='One' href=?a&b>Two</a> now", "<p>sEE <a title='oNE' href=?a&b>tWO</a> NOW"),
        ('<img alt="Hi {{ a|b:"c" }}">', '<img alt="hI {{ a|b:"c" }}">'),
        ('<a {% if a > 1 %}id="a"{% endif %}>One</a>', '<a {% if a > 1 %}id="a"{% endif %}>oNE</a>'),
        ("<p>Hi <?= $a->b ?> and <%= c && d %></p>", "<p>hI <?= $a->b ?> AND <%= c && d %></p>"),
        ("{% if a < b %}\n  One\n{% else %}\n  Two\n", "{% if a < b %}\n  oNE\n{% else %}\n  tWO\n"),
        ("<nav>\n <a>\n  One\n </a>\n <a>Two</a>\n</nav>", "<nav>\n <a>\n  oNE\n </a>\n <a>tWO</a>\n</nav>"),
        (
            "<p>Say <i lang=fr>Oui</i> now<p lang=fr>Non<p>Six",
            "<p>sAY <i lang=fr>Oui</i> NOW<p lang=fr>Non<p>sIX",
        ),
        ("<p lang='en-GB'>One</p>", "<p lang='de'>oNE</p>"),
        ("<p>One <b><i>two</b></i> <u>six", "<p>oNE <b><i>TWO</b></i> <u>SIX"),
        ("<b v-if=a>One</b> <b v-else>Two</b>", "<b v-if=a>oNE</b> <b v-else>tWO</b>"),
        ("@if (a) { One } @else { Two }", "@if (a) { oNE } @else { tWO }"),
        (
            "<p>Hi<pre lang=en>One</pre><p class=notranslate lang=en>",
            "<p>hI<pre lang=en>One</pre><p class=notranslate lang=en>",
        ),
        ("<a>One<div>Two</div></a>", "<a>oNE<div>tWO</div></a>"),
        ("<p>See <svg><title>A</title><path/></svg> now", "<p>sEE <svg><title>A</title><path/></svg> NOW"),
        (
            "<script>'<p>A</p>'</script><textarea>B</textarea>Hi",
            "<script>'<p>A</p>'</script><textarea>B</textarea>hI",
        ),
        ("---\ntitle: One\n---\n<p>Two", "---\ntitle: One\n---\n<p>tWO"),
        ("<ruby>One<rp>(<rt>wun<rp>)</ruby> more", "oNE MORE"),
        ("<div>" * 5_000 + "Deep", "<div>" * 5_000 + "dEEP"),
    ],
    ids=lambda text: text[:20],
)
def test_only_the_prose_changes(translate_file, page, expected):
    assert translate_file("html", page) == expected


@pytest.mark.parametrize(
    "head",
    [
        "<meta charset={}>",
        '<META content="text/html; charset={}" HTTP-EQUIV="Content-Type">',
        '<?xml version="1.0" encoding="{}"?>',
    ],
)
def test_a_declared_encoding_is_read_and_updated(translate_file, head):
    page = f"{head}<p>髙い猫</p>".format("Shift_JIS").encode("cp932")
    written = translate_file("html", page, source="ja", target="en", model=lambda text: f"Cat {text[0]}")
    assert written.replace("UTF", "utf") == f"{head}<p>Cat 髙</p>".format("utf-8")


@pytest.mark.parametrize(
    ("page", "sentences"),
    [
        ("See <router-link>the</router-link> <label>dog</label>", 1),
        ("<button>One</button><button>Two</button>", 2),
        ("One<!--{else}-->two <!-- a -->six", 2),
    ],
)
def test_what_parts_sentences(translate_file, page, sentences):
    seen = []
    assert translate_file("html", page, model=lambda text: seen.append(text) or text) == page
    assert len(seen) == sentences
