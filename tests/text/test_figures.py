import pytest

from ikki.text.codes import CodeFinder
from ikki.text.segments import as_text


@pytest.mark.parametrize(
    ("languages", "text", "expected"),
    [
        ("en de", "It is 2.5, -$1,234.50, 0.5% or 1.5–2.5cm.", "It is 2,5, -$1.234,50, 0,5% or 1,5–2,5cm."),
        ("en de", "Returns 2.0959 for 10,000", "Returns 2,0959 for 10.000"),
        ("en fr", "It is 1,234.5", "It is 1\u202f234,5"),
        ("de en", "Der Preis 1.234,5 am 24.12.2024", "Der Preis 1,234.5 am 24.12.2024"),
        ("ru en", "это 1 234,5", "это 1,234.5"),
        ("ja de", "これは2.5です", "これは2,5です"),
    ],
)
def test_marks_follow_the_target_language(languages, text, expected):
    assert as_text(CodeFinder(*languages.split())([text])) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Use LibreOffice 7.4 or 7.5, version 2.5 or 1.2.3",
        "See section 3.2 at 10.30 am on 192.168.0.1",
        "Call `f(2.5)` with x=2.5, 1,2 or 01.5",
        "1.2 Getting started",
    ],
)
def test_versions_addresses_and_code_keep_their_marks(text):
    assert as_text(CodeFinder("en", "de")([text])) == text
