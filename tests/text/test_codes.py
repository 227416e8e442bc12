import random
import sys
import unicodedata

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from stand_ins import nearly_simple

from ikki import IkkiError
from ikki.text import inline, simple, words
from ikki.text.codes import CodeFinder
from ikki.text.glossary import Glossary
from ikki.text.normalising import normalise
from ikki.text.plain import plain_test
from ikki.text.segments import Kind, as_text, codes_of, flatten


def found(text, source="en", target="en", terms=None):
    return codes_of(CodeFinder(source, target, terms and Glossary(terms))([text]))


def codes(*arguments, **options):
    return [code.text for code in found(*arguments, **options)]


PLACEHOLDERS = r"""{n} {} {0:.2f} ${HOME} %{count} #{a.b} %s %.2f %(name)s %2$d %@ %1 %name% %% %jd
%L1 %-5s %*d %PRODUCTNAME $(ARG1) $t(app.name) %<name>s %#@books@ %[1]s :name __name__
$1 $name$ @ann [[key]] \V[1] <%=x%>"""
NAMES = r"""https://example.org/a-b?c=1&d=e#f www.example.org https://example.org/wiki/Ruby_(gem)
a.b+c@example.co.jp @shop@example.social #ねこ :blob_cat: snake_case run() print(x) notes.txt
main.c .NET *.txt /usr/bin/env C:\new\a.txt --dry-run -v
ZX-9 A4 3D iPhone C++ C# Ctrl+C Cmd+Shift+P name="x" &amp; &lt;b&gt; <unk> </s> <a@example.org>"""
FIGURES = "7000881 1,199.50 10:30 2024-05-01 $5 25% -3 10⁶ 1½ 20㎡ 5×10⁻³ H₂O 1990–1995 -5℃"
SIGNS = r"👩‍🔧 👍🏽 🇯🇵 1️⃣ ★★ ™ (^o^) (´・ω・`) ヽ(ﾟ∀ﾟ)ノ （＾＿＾） ¯\_(ツ)_/¯ ^_^ Спасибо Ελλάδα 안녕 ภาษาไทย"
WITH_SPACES = [
    *["{{ limit }}", "{n, plural, one {# a} other {# b}}", "%(a b)s", "`ls -l ｘ`", "``a b``", ":ref:`a b`"],
    *[
        "$x^2 + y = 1$",
        r"\(a + b\)",
        "$$a + b$$",
        "x + y = 1",
        "Ctrl + Alt + Del",
        "m(_ _)m",
        "<code>a b</code>",
    ],
    *["Привет, как дела", "10\u00a0000", "\ufdd0", "\ufffd"],
]


@pytest.mark.parametrize("kept", [*f"{PLACEHOLDERS} {NAMES} {FIGURES} {SIGNS}".split(), *WITH_SPACES])
def test_what_is_no_word_is_one_code(kept):
    assert codes(f"Look at {kept}, or at {kept}.") == [kept] * 2
    assert codes(f"これは{kept}、です。", "ja", "en") == [kept]


ORDINARY = {
    "en": [
        "It's a well-known U.S. custom, e.g. tea and/or milk.",
        "On the 3rd, in the 1990s...",
        'Wait--now! "Why?" she asked — ‘really’… R&D, pre- and post-war, the girls\' file(s).',
    ],
    "fr": ["« L’élève n'a-t-il pas l'œuf ? »"],
    "es": ["¿Cómo estás? ¡Bien!"],
    "vi": [unicodedata.normalize("NFD", "Tôi yêu Việt Nam.")],
    "ru": ["«Кто-то пришёл», — сказал он."],
    "ar": ["مرحبًا، كيف حالك؟"],
    "hi": ["मैं ठीक हूँ। आप कैसे हैं?"],
    "ko": ['그는 "안녕하세요"라고 말했다.'],
    "th": ["ฉันชอบกินข้าว มากๆ"],
    "sr": ["Добар дан.", "Dobar dan."],
    "ja": [
        "「えっ！？」と、佐々木・スミスさんは言った…",
        "ｺｰﾋｰとTシャツが三つ、十分です。",
        "八百屋の五十嵐さん",
    ],
}


@pytest.mark.parametrize(("language", "text"), [(code, text) for code in ORDINARY for text in ORDINARY[code]])
def test_an_ordinary_sentence_has_no_code(language, text):
    assert codes(text, language) == []


@settings(max_examples=500)
@given(
    text=st.text("aAé 'X-,.\"!?猫は三十年時半分割平成元千、。「」・", max_size=12),
    language=st.sampled_from(["en", "ja"]),
)
def test_the_quick_test_passes_only_text_with_no_code(text, language):
    for each in (text[:end] for end in range(len(text))):
        assert not (plain_test(language)(each) and found(each, language))


def test_a_simple_or_plain_line_has_the_codes_that_the_full_search_finds(monkeypatch):
    draw, finder, is_plain = random.Random(1), CodeFinder("en", "de"), plain_test("en")
    lines = [nearly_simple(draw) for _ in range(15_000)]
    quickly = [repr(finder(line)) for line in lines]
    assert sum(bool(simple.simple_codes(*flatten(line))) for line in lines) > 3_000
    monkeypatch.setattr(simple, "_LINE", regex.compile("(?!)"))
    for line, quick in zip(lines, quickly, strict=True):
        assert quick == repr(finder(line))
        assert not is_plain(flatten(line)[0]) or quick == repr(line)


@pytest.mark.parametrize(
    ("label", "has_key"),
    [
        ("Search for st_yles", True),
        ("Search by w_ord", True),
        ("Do_n’t search", True),
        ("Gr_id", True),
        ("File_name", True),
        ("Search for file_name", False),
        ("Search for log_in", False),
        ("Search for db_name", False),
        ("Search for st_yles first.", False),
        ("Log_file", False),
        ("SIN(Odd_number)", False),
    ],
)
def test_known_words_tell_a_key_inside_a_word_from_a_programs_name(label, has_key):
    known = {"styles", "word", "file", "name", "filename", "log", "login"}
    segment = CodeFinder("en", "de", knows=lambda word: word.lower() in known)([label])
    assert (Kind.ACCESS_KEY in flatten(segment)[0]) == has_key


def test_passing_over_prose_loses_no_code(monkeypatch):
    signs = [*"     ,.:+=\\()[<-/@_'\né猫", "\\N", ". ", ", ", "a) ", " + ", "(^_^)", "<b>"]
    signs += [*';>1"', " - ", ": ", "</b>", "<1>", "\\n"]
    signs += [*"?!\u20e3\ufe0f%$#", "12", ".5", "......", "   "]
    prose = "a m x C to the The HTML iOS Ctrl www http mailto txt 1"
    parts = 8 * [*signs, *prose.split()] + [*PLACEHOLDERS.split(), *NAMES.split()]
    draw = random.Random(1)
    lines = ["".join(draw.choices(parts, k=8)) for _ in range(3_000)]
    lines += ["".join(draw.choices([*signs, *2 * prose.split()], k=5)) for _ in range(6_000)]

    def all_codes():
        finder = CodeFinder("en", "de")
        return [repr(finder([line])) for line in lines]

    quickly = all_codes()
    thorough = regex.compile(inline._SYNTAX.pattern.replace(inline._PROSE, "(?!)"), inline._SYNTAX.flags)
    monkeypatch.setattr(inline, "_SYNTAX", thorough)
    monkeypatch.setattr(inline, "_PROSE_AND_TAG", regex.compile("(?P<tag>(?!))?"))
    monkeypatch.setattr(words, "_PROSE", "(?!)")
    monkeypatch.setattr(words, "_ALL_PROSE", regex.compile("(?!)"))
    monkeypatch.setattr(inline, "_NO_SYNTAX", regex.compile("(?!)"))
    monkeypatch.setattr(simple, "_LINE", regex.compile("(?!)"))
    assert quickly == all_codes()


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("A 3-year-old's {n}-byte file", ["3", "{n}"]),
        (
            "Item_count is f(&x) or &y, not ~Ann at http://a/~Ann.",
            ["Item_count", "f(&x)", "&y", "~Ann", "http://a/~Ann"],
        ),
        ("Cannot open `%s' for `%s', and $5 is less than 10$", ["`%s'", "`%s'", "$5", "10$"]),
        (
            "http://a.jp/?q=ねこ&b=1とhttp://a.jp/吾輩は猫 とhttp://a.jp/を見て",
            ["http://a.jp/?q=ねこ&b=1", "http://a.jp/吾輩は猫", "http://a.jp/"],
        ),
        ("C:\\たなか\\お知らせ.txtを@田中さんへ(^_^)/~", ["C:\\たなか\\お知らせ.txt", "@田中", "(^_^)/~"]),
        (
            ":param name: 猫\\hです\n.. _猫: http://a.jp/",
            [":param name: ", "\\h", "\n", ".. _猫: http://a.jp/"],
        ),
        ("&lt;名前&gt;と[この本][参考]", ["&lt;", "&gt;", "[", "][参考]"]),
        ("It is %s's turn. Name*", ["%s", "*"]),
        ("私はJosé Garcíaと「Who is it?」とAボタン", ["José García", "Who is it?", "A"]),
        (
            "報告書.pdfと/home/太郎/メモを{名前}と%名前%へ",
            ["報告書.pdf", "/home/太郎/メモ", "{名前}", "%名前%"],
        ),
    ],
)
def test_a_code_ends_where_words_begin(text, kept):
    assert codes(text, "en" if text.isascii() else "ja") == kept


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        *[("<b>", "</b>"), ("<0>", "</0>"), ("&lt;i&gt;", "&lt;/i&gt;"), ("[url=a]", "[/url]"), ("**", "**")],
        *[("_", "_"), ("~~", "~~"), ("[", '](a_(b).md "c")'), ("![", "](a.png)"), ("[", "][1]"), ("(", ")")],
        *[("`", " <https://example.org>`_"), (":ref:`", " <a>`"), ("\\emph{", "}"), ("\x1b[1m", "\x1b[0m")],
    ],
)
def test_a_pair_holds_text_to_translate(opening, closing):
    for text, language in (
        (f"See {opening}this book{closing} now", "en"),
        (f"{opening}本{closing}を見て", "ja"),
    ):
        pair = [(code.kind, code.text) for code in found(text, language)]
        assert pair == [(Kind.OPENING, opening), (Kind.CLOSING, closing)]


@pytest.mark.parametrize(
    "boundary",
    [
        "\t",
        "\n",
        "\\N",
        "\\n",
        "|",
        "   ",
        "<br>",
        "{% else %}",
        "{{else}}",
        "{{#if a}}",
        "<% end %>",
        "{/if}",
    ],
)
def test_boundaries(boundary):
    assert [(code.kind, code.text) for code in found(f"Yes{boundary}No")] == [(Kind.BOUNDARY, boundary)]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("１９９８年４月に", ["1998"]),
        ("1万2500円と3千万円と1.5億円", ["12,500", "30,000,000", "150,000,000"]),
        (
            "三千五百円と二十三人と一九九八年と千円と一億二千万",
            ["3,500", "23", "1998", "1,000", "120,000,000"],
        ),
        ("2〜3万円と二、三百人と5～6千円", ["20,000–30,000", "200–300", "5,000–6,000"]),
        ("5000〜1万円と2万〜3万円と2〜3日", ["5000–10,000", "20,000–30,000", "2–3"]),
        ("平成3年と令和元年と昭和六十四年", ["1991", "2019", "1989"]),
        ("八時三十分と5時半と10時5分に-1度", ["8:30", "5:30", "10:05", "-1"]),
        ("二千二十四年に$5万と2〜3割と２０㎡", ["2024", "$", "50,000", "20–30%", "20㎡"]),
        ("5 万円と約 3 億 5000 万人と平成 30 年の 3 割", ["50,000", "350,000,000", "2018", "30%"]),
        ("100万分の1と5千分の3と三分の一", ["1/1,000,000", "3/5,000"]),
        ("三・五パーセントと3・5万円と百二十店舗", ["3.5", "35,000", "120"]),
        ("3分の1と2割5分", ["1/3", "25%"]),
        ("1人で21人に", ["21"]),
        ("２、３日で3番目の5項目を12回目に", ["5", "12"]),
        ("1、2、3日に", ["1", "2", "3"]),
        ("5月2、3日に", ["2", "3"]),
        ("数十万円と何百人と十二月と万一", []),
        ("ｗｗｗ．ａｂ．ｊｐへ", ["www.ab.jp"]),
    ],
)
def test_japanese_numbers_go_by_value(text, kept):
    assert codes(text, "ja", "en") == kept


def test_normalising_makes_no_digit_of_any_other_character():
    signs = (chr(code) for code in range(sys.maxunicode + 1) if unicodedata.decomposition(chr(code)))
    made = [sign for sign in signs if not sign.isdecimal() and any(map(str.isdecimal, normalise(sign)))]
    assert made == []
    assert normalise("ｶﾞ１０⁶") == "ガ10⁶"


@pytest.mark.parametrize(
    "ruby", ["<ruby>窓<rp>(</rp><rt>まど</rt><rp>)</rp></ruby>", "｜窓《まど》", "窓《まど》"]
)
def test_a_reading_is_dropped(ruby):
    assert as_text(CodeFinder("ja", "en")([f"{ruby}を開けて"])) == "窓を開けて"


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
    assert codes(text, terms=terms.items()) == kept


def test_japanese_terms_need_no_spaces_but_do_not_split_katakana():
    terms = [("借主", "tenant"), ("パン", "bread")]
    assert codes("借主はﾊﾟﾝとパンダ", "ja", "en", terms) == ["tenant", "bread"]


@pytest.mark.parametrize(
    ("terms", "message"), [([("a", "b"), ("a", "c")], "both"), ([("a", "")], "no translation")]
)
def test_a_doubtful_glossary_is_refused(terms, message):
    with pytest.raises(IkkiError, match=message):
        Glossary(terms)


@pytest.mark.parametrize(
    "tag",
    [
        "@auth",
        "@endauth",
        "@if(count(f($b)))",
        "@section('a', 'B c')",
        "} @else if (a) {",
        "[% ELSE %]",
        "{{!-- {{a}} --}}",
    ],
)
def test_a_templates_logic_is_a_boundary(tag):
    assert [(code.kind, code.text) for code in found(f"Yes {tag} No")] == [(Kind.BOUNDARY, tag)]
