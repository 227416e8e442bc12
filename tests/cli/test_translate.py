import gzip
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ikki import Translator


def as_text(lines):
    return "".join(f"{line}\n" for line in lines)


@pytest.mark.parametrize(("mode", "beam"), [("student", 1), ("teacher", 3)])
def test_one_line_out_for_each_line_in(ikki, model, sources, mode, beam):
    lines = [*sources[:5], "", "A dog\u2028sees a cat.", *sources[5:]]
    saved = "\r\n".join(lines).encode("utf-8-sig")
    out = ikki("translate", "--model", model, "--mode", mode, "--beam", beam, stdin=saved)
    assert out == "\r\n".join(Translator(model, mode, beam=beam).translate(lines)) + "\n"


def test_a_line_in_an_open_pipe_is_answered_at_once(ikki, model, sources):
    with ThreadPoolExecutor(1) as pool, ikki.start("translate", "--model", model) as process:
        try:
            for line, expected in zip(sources[:2], Translator(model).translate(sources[:2]), strict=True):
                process.stdin.write(f"{line}\n".encode())
                process.stdin.flush()
                assert pool.submit(process.stdout.readline).result(timeout=60).decode() == f"{expected}\n"
        finally:
            process.kill()


def test_files_in_other_encodings_and_compressed_output(ikki, model, sources, tmp_path):
    source, out = tmp_path / "source.txt", tmp_path / "out.gz"
    source.write_text(as_text(sources), encoding="utf-16-le")
    out.write_bytes(b"earlier work")
    message = ikki.error("translate", source, "--model", model, "-o", out)
    assert "source.txt" in message
    assert "--encoding" in message
    assert out.read_bytes() == b"earlier work"
    ikki("translate", source, "--model", model, "-o", out, "--encoding", "utf-16-le")
    assert gzip.decompress(out.read_bytes()).decode() == as_text(Translator(model).translate(sources))


def test_the_input_is_never_overwritten(ikki, model, tmp_path):
    (tmp_path / "text").write_text("A dog.\n")
    assert "is the input" in ikki.error(
        "translate", tmp_path / "text", "--model", model, "-o", tmp_path / "text"
    )


def test_a_reader_that_leaves_early_causes_no_noise(ikki, model, corpus):
    with ikki.start("translate", corpus / "train.en", "--model", model) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("mode", ["student", "teacher"])
def test_translating_needs_none_of_the_training_extra(soft_copy_run, mode):
    absent = ["torch", "onnx", "tensorboard", "filelock", "pydantic"]
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({absent})); from ikki.cli.main import main; main()"
    )
    command = [sys.executable, "-c", program, "translate", "--model", soft_copy_run / "model", "--mode", mode]
    out = subprocess.run(command, input=b"The dog sees the cat.\n", capture_output=True, check=True).stdout
    assert b"Hund" in out


def test_confidence_comes_before_each_line(ikki, model, sources):
    out = ikki(
        "translate", "--model", model, "--mode=cascade", "--confidence", stdin=as_text(sources).encode()
    )
    rated = Translator(model, "cascade").translate_with_confidence(sources)
    assert out == as_text(f"{confidence:.3f}\t{text}" for text, confidence in rated)


def test_a_document_is_known_by_its_name_and_a_failure_leaves_no_output(ikki, model, sources, tmp_path):
    (tmp_path / "good.HTML").write_text(f"<p>{sources[0]}</p>")
    assert (
        ikki("translate", tmp_path / "good.HTML", "--model", model)
        == f"<p>{Translator(model).translate(sources)[0]}</p>"
    )
    (tmp_path / "bad.xlf").write_text("<xliff><file>")
    assert "bad.xlf" in ikki.error(
        "translate", tmp_path / "bad.xlf", "--model", model, "-o", tmp_path / "out.xlf"
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.xlf", "good.HTML"]
