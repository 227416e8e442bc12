import pytest

from ikki import IkkiError
from ikki.text.glossary import Glossary
from ikki.text.protecting import Protector
from ikki.text.spans import Span


def spans(text, source="en", target="de", terms=None):
    protect = Protector(source, target, terms and Glossary(terms))
    return [part.text for part in protect([text]) if isinstance(part, Span)]


@pytest.mark.parametrize(
    "kept",
    [
        *["{n}", "{}", "{0:.2f}", "{{ limit }}", "${HOME}", "%{count}", "{n, plural, one {# a} other {# b}}"],
        *["%s", "%.2f", "%(name)s", "%2$d", "%@", "%1", "%name%", "%%", "&amp;", "<unk>", "</s>", "<br/>"],
        *["https://example.org/a-b?c=1&d=e#f", "www.example.org", "https://example.org/wiki/Ruby_(gem)"],
        *[
            "a.b+c@example.co.jp",
            "@ann",
            "`ls -l ｘ`",
            "snake_case",
            "run()",
            "notes.txt",
            "/usr/bin/env",
            "--force",
        ],
        *["ZX-9", "A4", "3D", "iPhone", "7000881", "1,199.50", "10:30", "2024-05-01", "$5", "25%", "-3"],
        *["👩‍🔧", "👍🏽", "🇯🇵", "1️⃣", "★★", "™", "\ufdd0", "\ufffd"],
    ],
)
def test_a_span_is_found_whole(kept):
    assert spans(f"Look at {kept}, or at {kept}.") == [kept] * 2
    assert spans(f"これは{kept}です。", "ja", "en") == [kept]


@pytest.mark.parametrize(
    "text",
    ["It's a well-known U.S. custom, e.g. tea and/or milk.", "On the 3rd, in the 1990s...", "Wait--now"],
)
def test_ordinary_words_are_no_spans(text):
    assert spans(text) == []


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("１９９８年４月に", ["1998"]),
        ("1万2500円と3千万円と1.5億円", ["12,500", "30,000,000", "150,000,000"]),
        ("平成3年", ["1991"]),
        ("1人で21人に", ["21"]),
        ("２、３日で3番目の5項目を12回目に", ["5", "12"]),
        ("1、2、3日に", ["1", "2", "3"]),
        ("5月2、3日に", ["2", "3"]),
        ("30℃のTシャツとWi-Fi", ["30", "Wi-Fi"]),
        ("ｗｗｗ．ａｂ．ｊｐへ", ["www.ab.jp"]),
    ],
)
def test_japanese_numbers_go_by_value(text, kept):
    assert spans(text, "ja", "en") == kept


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("The tenant pays the lieutenant.", ["Mieter"]),
        ("Tenant and TENANT, but {tenant} and tenant.txt", ["Mieter", "Mieter", "{tenant}", "tenant.txt"]),
        ("The tenant  union met us in the US.", ["Mieterbund", "USA"]),
        ("Windows 11 and C++, not Windows 10", ["Win 11", "C++", "10"]),
    ],
)
def test_glossary_terms_match_whole_words_and_the_longest_wins(text, kept):
    terms = {
        "tenant": "Mieter",
        "tenant union": "Mieterbund",
        "US": "USA",
        "Windows 11": "Win 11",
        "C++": "C++",
    }
    assert spans(text, terms=terms.items()) == kept


def test_japanese_terms_need_no_spaces_but_do_not_split_katakana():
    assert spans("借主はﾊﾟﾝとパンダ", "ja", "en", [("借主", "tenant"), ("パン", "bread")]) == [
        "tenant",
        "bread",
    ]


@pytest.mark.parametrize(
    ("terms", "message"), [([("a", "b"), ("a", "c")], "both"), ([("a", "")], "no translation")]
)
def test_a_doubtful_glossary_is_refused(terms, message):
    with pytest.raises(IkkiError, match=message):
        Glossary(terms)
