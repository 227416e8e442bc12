import pytest

from ikki import IkkiError
from ikki.corpus.sources import MonolingualEntry, ParallelEntry


@pytest.fixture
def five_lines(tmp_path):
    (tmp_path / "five").write_text("1\n2\n3\n4\n5\n")
    return tmp_path / "five"


@pytest.mark.parametrize(("lines", "expected"), [("1-", "12345"), ("2-3", "23"), ("4-", "45"), ("5-5", "5")])
def test_line_ranges_count_from_one_and_include_both_ends(five_lines, lines, expected):
    assert (
        "".join(each.text for each in MonolingualEntry(file=five_lines, lines=lines).read("en", "utf-8"))
        == expected
    )
    pairs = ParallelEntry(source=five_lines, target=five_lines, lines=lines).read(("en", "de"), "utf-8")
    assert list(pairs) == list(zip(expected, expected, strict=True))


@pytest.mark.parametrize("lines", ["1-6", "6-"])
def test_a_range_past_the_end_is_refused(five_lines, lines):
    with pytest.raises(IkkiError, match="has 5 lines"):
        list(MonolingualEntry(file=five_lines, lines=lines).read("en", "utf-8"))


def test_unequal_files_are_refused_even_if_the_range_lies_in_both(five_lines, tmp_path):
    (tmp_path / "three").write_text("1\n2\n3\n")
    entry = ParallelEntry(source=five_lines, target=tmp_path / "three", lines="1-2")
    with pytest.raises(IkkiError, match=r"five has 5 lines.*three has 3 lines"):
        entry.read(("en", "de"), "utf-8")


def test_an_entrys_encoding_outranks_the_recipes(tmp_path):
    (tmp_path / "legacy").write_bytes("猫\n".encode("cp932"))
    assert (
        next(MonolingualEntry(file=tmp_path / "legacy", encoding="cp932").read("ja", "utf-16")).text == "猫"
    )
