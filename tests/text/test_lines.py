import bz2
import gzip
import lzma

import pytest

from ikki import IkkiError
from ikki.text.lines import MAX_LINE_CHARACTERS, read_lines

LINES = ["猫が好きです。", "", "Second line"]
TEXT = "\n".join(LINES) + "\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean.txt", TEXT.encode()),
        ("bom.txt", TEXT.encode("utf-8-sig")),
        ("crlf.txt", TEXT.replace("\n", "\r\n").encode()),
        ("no-final-newline.txt", TEXT.removesuffix("\n").encode()),
        ("text.gz", gzip.compress(TEXT.encode())),
        ("TEXT.GZ", gzip.compress(TEXT.encode("utf-8-sig"))),
        ("text.xz", lzma.compress(TEXT.encode())),
        ("text.bz2", bz2.compress(TEXT.encode())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_way_of_saving_reads_like_the_clean_file(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert list(read_lines(tmp_path / name)) == LINES


@pytest.mark.parametrize("mark", ["\r", "\v", "\f", "\x1c", "\x85", "\u2028", "\u2029"])
def test_only_a_line_feed_ends_a_line(tmp_path, mark):
    (tmp_path / "text").write_bytes(f"a{mark}b\nc\n".encode())
    assert list(read_lines(tmp_path / "text")) == [f"a{mark}b", "c"]


@pytest.mark.parametrize("encoding", ["shift_jis", "cp932", "utf-16-le"])
def test_other_encodings_are_read_when_named_and_refused_otherwise(tmp_path, encoding):
    path = tmp_path / "legacy.txt"
    path.write_bytes(TEXT.encode(encoding))
    assert list(read_lines(path, encoding)) == LINES
    with pytest.raises(IkkiError, match=r"legacy\.txt.*--encoding"):
        list(read_lines(path))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "utf-8-sig"])
def test_a_byte_order_mark_names_the_encoding(tmp_path, encoding):
    (tmp_path / "text").write_bytes(TEXT.encode(encoding))
    assert list(read_lines(tmp_path / "text")) == list(read_lines(tmp_path / "text", "cp932")) == LINES


def test_utf_16_that_is_also_valid_utf_8_is_refused(tmp_path):
    (tmp_path / "text").write_bytes("plain\n".encode("utf-16-le"))
    with pytest.raises(IkkiError, match="--encoding"):
        list(read_lines(tmp_path / "text"))


@pytest.mark.parametrize("encoding", ["utf-9", "base64"])
def test_an_unknown_encoding_is_named(tmp_path, encoding):
    (tmp_path / "text").write_text("a")
    with pytest.raises(IkkiError, match=encoding):
        list(read_lines(tmp_path / "text", encoding))


@pytest.mark.parametrize(("name", "compress"), [("cut.gz", gzip.compress), ("cut.xz", lzma.compress)])
def test_a_truncated_archive_is_an_error_and_not_a_shorter_corpus(tmp_path, name, compress):
    (tmp_path / name).write_bytes(compress(TEXT.encode())[:-12])
    with pytest.raises(IkkiError, match=f"{name} is damaged"):
        list(read_lines(tmp_path / name))


def test_a_line_at_the_limit_is_whole_and_one_past_it_is_refused(tmp_path):
    (tmp_path / "text").write_bytes(b"a" * MAX_LINE_CHARACTERS + b"\r\n" + b"b" * (MAX_LINE_CHARACTERS + 1))
    lines = read_lines(tmp_path / "text")
    assert len(next(lines)) == MAX_LINE_CHARACTERS
    with pytest.raises(IkkiError, match="line 2"):
        next(lines)


def test_a_file_of_bare_carriage_returns_is_refused_by_name(tmp_path):
    (tmp_path / "old").write_bytes(b"One.\rTwo.\rThree.\r")
    with pytest.raises(IkkiError, match="old ends its lines with CR alone"):
        list(read_lines(tmp_path / "old"))
