import pytest

from ikki import IkkiError
from ikki.text.languages import canonical_language, canonical_tag, is_language, script_share, variants_for
from ikki.text.words import in_own_script


@pytest.mark.parametrize("code", ["ja", "JA", "ja-JP", "ja_JP", "jpn", " ja "])
def test_every_spelling_of_japanese(code):
    assert canonical_language(code) == "ja"


@pytest.mark.parametrize("code", ["", "jp", "Japanese", "und", "e n"])
def test_what_is_no_language_code_is_refused(code):
    with pytest.raises(IkkiError, match="not a language code"):
        canonical_language(code)


@pytest.mark.parametrize(
    ("text", "language", "share"),
    [
        ("猫がコーヒー。", "ja", 1),
        ("猫 cat", "en", 0.75),
        ("кошка", "ru", 1),
        ("cat", "ru", 0),
        ("12", "en", 0),
    ],
)
def test_script_share(text, language, share):
    assert script_share([text], language) == share


@pytest.mark.parametrize(
    ("code", "tag"),
    [
        ("ja_JP", "ja"),
        ("zh_tw.UTF-8", "zh-TW"),
        ("ZH-hans", "zh-Hans"),
        ("sr@latin", "sr-Latn"),
        ("pt_BR", "pt-BR"),
    ],
)
def test_a_tag_keeps_its_script_and_region(code, tag):
    assert canonical_tag(code) == tag


@pytest.mark.parametrize(
    ("written", "tag", "served"),
    [
        ("zh_TW", "zh-Hans", False),
        ("zh_CN", "zh-Hans", True),
        ("zh-HK", "zh-TW", True),
        ("zh_TW", "zh", True),
        ("sr@latin", "sr-Cyrl", False),
        ("de_CH", "de", True),
        ("pt_PT", "pt-BR", True),
        ("nonsense", "de", False),
    ],
)
def test_only_another_script_is_refused(written, tag, served):
    assert is_language(written, tag) == served


def test_a_file_with_several_variants_gives_the_closest_first():
    codes = ["EN-GB", "EN-US", "zh-CN", "zh-TW", "pt-BR", "pt-PT"]
    assert variants_for(codes, "zh-Hant") == ["zh-TW"]
    assert variants_for(codes, "pt-PT") == ["pt-PT"]
    assert variants_for(codes, "en") == ["EN-US", "EN-GB"]


@pytest.mark.parametrize(
    ("language", "others"), [("en", ""), ("ru", "да"), ("zh", "▁本"), ("ja", "▁本 です ページ")]
)
def test_a_language_is_written_in_its_own_script_with_latin_and_signs(language, others):
    common = ["▁café", "<0xE3>", "。", "5", "µ"]
    pieces = [*common, "да", "▁本", "です", "ページ"]
    assert [pieces[place] for place in in_own_script(pieces, language)] == common + others.split()
