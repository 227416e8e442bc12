"""`ikki translate` loses and leaks nothing. These run the starter model."""

import os
import signal
import subprocess
import sys
from functools import partial

import pytest

from ikki import IkkiError, Translator

SOURCE, TARGET = "猫が好きです。", "I like cats."
POSIX = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")


@pytest.fixture
def text(tmp_path):
    (tmp_path / "a.txt").write_text(f"{SOURCE}\n", "utf-8")
    return tmp_path / "a.txt"


def shell(command, folder):
    command = command.replace("ikki", f'"{sys.executable}" -m ikki')
    return subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True, timeout=120)


def test_a_text_file_keeps_its_mark_line_ends_and_other_lines(ikki, tmp_path):
    saved = f"\ufeff  {SOURCE}\r\n\x0cNot  Japanese\u2028at all\n \n{SOURCE}"
    (tmp_path / "a.txt").write_bytes(saved.encode())
    assert ikki("translate", tmp_path / "a.txt") == saved.replace(SOURCE, TARGET)


def test_a_text_file_becomes_utf_8_only_if_a_line_is_translated(ikki, tmp_path):
    for line, expected in ("Müller", "Müller\n".encode("utf-16")), (SOURCE, f"{TARGET}\n".encode()):
        (tmp_path / "a.txt").write_bytes(f"{line}\n".encode("utf-16"))
        ikki("translate", tmp_path / "a.txt", "-o", tmp_path / "out")
        assert (tmp_path / "out").read_bytes() == expected


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.JSON5", SOURCE, "JSON"),
        ("a.toml.gz", SOURCE, "resource"),
        ("a", f'# Comment\nmsgid "{SOURCE}"\n', "PO"),
        ("a.pptx", SOURCE, "Office"),
        ("a.xml", f"<a>{SOURCE}</a>", "XML"),
        ("a.unknown", f'<?xml version="1.0"?>\n<a>{SOURCE}</a>', "XML"),
    ],
)
def test_a_structured_file_is_refused_by_name(ikki, tmp_path, name, content, kind):
    (tmp_path / name).write_text(content, "utf-8")
    message = ikki.error("translate", tmp_path / name, "-o", tmp_path / "out")
    assert name in message and kind in message and "--plain" in message
    assert not (tmp_path / "out").exists()


def test_an_option_forces_plain_text(ikki, text):
    assert ikki("translate", text.rename(text.with_suffix(".md")), "--plain") == f"{TARGET}\n"


def test_a_catalogue_that_is_written_to_keeps_its_translations(ikki, text, tmp_path):
    (tmp_path / "m.pot").write_text(f'msgid "犬"\nmsgstr ""\n\nmsgid "{SOURCE}"\nmsgstr ""\n', "utf-8")
    earlier = 'msgid ""\nmsgstr "Language: en\\nContent-Type: text/plain; charset=UTF-8\\n"\n'
    earlier += '\nmsgid "犬"\nmsgstr "Hound"\n'
    (out := tmp_path / "en.po").write_bytes(earlier.encode())
    assert "another format" in ikki.error("translate", text, "-o", out)
    out = out.rename(tmp_path / "en.po.new")
    ikki("translate", tmp_path / "m.pot", "-o", out)
    assert out.read_text("utf-8") == f'{earlier}\n#, fuzzy\nmsgid "{SOURCE}"\nmsgstr "{TARGET}"\n'


@POSIX
def test_redirections_destroy_nothing(text, tmp_path):
    (tmp_path / "log").write_text("Earlier\n")
    assert (
        shell(
            "ikki translate a.txt -o /dev/stdout >> log && ikki translate a.txt -o /dev/fd/3 3>> log",
            tmp_path,
        ).returncode
        == 0
    )
    assert (tmp_path / "log").read_text() == f"Earlier\n{TARGET}\n{TARGET}\n"
    for command in "ikki translate -o a.txt < a.txt", "ikki translate a.txt >> a.txt":
        assert "is the input" in shell(command, tmp_path).stderr
    assert text.read_text("utf-8") == f"{SOURCE}\n"


@POSIX
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_replaced_file_keeps_its_permissions_and_links(ikki, text, tmp_path, link):
    (tmp_path / "real").write_text("Old\n")
    (tmp_path / "real").chmod(0o640)
    link(tmp_path / "real", tmp_path / "out")
    ikki("translate", text, "-o", tmp_path / "out")
    assert (tmp_path / "out").samefile(tmp_path / "real")
    assert ((tmp_path / "real").read_text(), (tmp_path / "real").stat().st_mode & 0o777) == (
        f"{TARGET}\n",
        0o640,
    )


@POSIX
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGKILL"])
def test_a_signal_leaves_no_partial_file(ikki, tmp_path, name):
    (tmp_path / "out").write_text("Old\n")
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it
    with ikki.start("translate", "-o", tmp_path / "out", preexec_fn=heed_ctrl_c) as process:
        # Its warning shows that the work has begun.
        process.stdin.write("{n, plural, other {猫}が\n".encode())
        process.stdin.flush()
        assert b"review" in process.stderr.readline()
        process.send_signal(getattr(signal, name))
        assert process.wait(60) != 0
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "Old\n")]


def test_translating_leaves_an_empty_home_empty(ikki, tmp_path):
    inherited = {
        key: value for key, value in os.environ.items() if "TELEMETRY" not in key and key not in ("CI",)
    }
    homes = dict.fromkeys(["HOME", "USERPROFILE", "XDG_CACHE_HOME", "XDG_DATA_HOME", "TMPDIR"], str(tmp_path))
    assert ikki("translate", "--mode=cascade", stdin=SOURCE.encode(), env=inherited | homes) == f"{TARGET}\n"
    assert list(tmp_path.iterdir()) == []


@POSIX
def test_the_teacher_works_in_a_forked_child():
    program = f"""
import os, sys
from ikki import Translator
translator = Translator(mode="teacher")
translator.translate([{SOURCE!a}])
if os.fork() == 0:
    print(*translator.translate([{SOURCE!a}]))
    sys.exit()
sys.exit(os.wait()[1])
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=120, check=True
    )
    assert done.stdout == f"{TARGET}\n"


@pytest.mark.parametrize("raw", [False, True])
def test_a_lone_surrogate_is_named(raw):
    with pytest.raises(IkkiError, match=r"U\+D83D, a lone surrogate"):
        Translator(raw=raw).translate(["猫\ud83d"])
