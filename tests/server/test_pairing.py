import pytest
from hypothesis import given
from hypothesis import strategies as st

from ikki import Translator
from ikki.server.pairing import paragraphs, sentences, unwrapped
from ikki.server.tasks import Desk, Sentences

PIECES = [
    "今日は",
    "暑いです",
    "。",
    "！",
    " ",
    "　",
    "\n",
    "\r",
    "<b>",
    "</b>",
    "「",
    "」",
    "(",
    ")",
    "Dog. ",
    "a?b",
    "😀",
    "- ",
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@pytest.fixture(scope="module")
def desk():
    return Desk(Translator(threads=1))


@pytest.mark.parametrize(
    ("language", "text", "lines"),
    [
        ("en", "The dog sees\n  the cat.\nIt runs.", ["The dog sees the cat.", "It runs."]),
        ("en", "A long line that goes on to meet\nMary in the well-\nknown park.", None),
        (
            "en",
            "Title\nThe first line of the text is a long one.",
            ["Title", "The first line of the text is a long one."],
        ),
        ("en", "apples\npears\nplums", ["apples", "pears", "plums"]),
        (
            "en",
            "Buy these things at the market today\n- pears\n2. plums.",
            ["Buy these things at the market today", "- pears", "2. plums."],
        ),
        ("en", "The dog sees\n\nthe cat.", ["The dog sees", "", "the cat."]),
        ("ja", "今日はとても\n暑いですね。", ["今日はとても暑いですね。"]),
        (
            "ja",
            "昨日私は友達と一緒に新しい図\n書館へ行きました。",
            ["昨日私は友達と一緒に新しい図書館へ行きました。"],
        ),
        ("ja", "こんにちは\nお元気ですか。", ["こんにちは", "お元気ですか。"]),
        (
            "ja",
            "昨日私は友達と図書館へ行きました\n今日は暑い。",
            ["昨日私は友達と図書館へ行きました", "今日は暑い。"],
        ),
        (
            "ja",
            "私がいつも使っているのは Visual\nStudio です。",
            ["私がいつも使っているのは Visual Studio です。"],
        ),
    ],
)
def test_only_lines_that_were_wrapped_are_joined(language, text, lines):
    lines = lines or ["A long line that goes on to meet Mary in the well-known park."]
    assert [unwrapped(each, language) for each in paragraphs(text)] == lines


@given(texts, st.sampled_from(["ja", "en"]))
def test_cutting_loses_nothing(text, language):
    assert "\n".join(paragraphs(text)) == text
    assert "".join(sentences(text, language)) == text


@given(texts)
def test_the_pairs_add_up_to_the_source_and_to_its_usual_translation(desk, text):
    pairs = Sentences(0, text, unwrap=False).run(desk)
    usual = desk.translator.translate_segments([[line] for line in text.split("\n")])
    assert "".join(each["source"] for each in pairs) == text
    assert "".join(each["text"] for each in pairs) == "\n".join(each.result().text for each in usual)


def test_a_sentence_that_differs_alone_spoils_no_other_pair(desk, translated):
    parts = ["今日は暑いですね！", "私は https://example.org/a?b=1 を見た。", "窓を開けてもいいですか。"]
    pairs = Sentences(0, "".join(parts), unwrap=True).run(desk)
    assert [each["text"].strip() for each in (pairs[0], pairs[-1])] == [
        translated(parts[0]),
        translated(parts[2]),
    ]
    assert [each["source"] for each in (pairs[0], pairs[-1])] == [parts[0], parts[2]]
    assert any("https://example.org/a?b=1" in each["text"] for each in pairs)
