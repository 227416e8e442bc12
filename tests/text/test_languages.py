import pytest

from ikki import IkkiError
from ikki.text.languages import canonical_language, script_share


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
