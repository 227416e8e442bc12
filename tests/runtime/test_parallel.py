import subprocess
import sys

import pytest

from ikki import IkkiError, Translator
from ikki.runtime.engine import by_length, in_order
from ikki.runtime.parallel import SHARE, in_shares


@pytest.mark.parametrize("batch", [by_length, in_order])
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("count", [0, 1, 2, 500])
def test_batching_keeps_every_sentence_in_its_place(batch, threads, count):
    sources = [[n] * (n % 17) for n in range(count)]
    assert batch(lambda some: [ids[::-1] for ids in some], 64, sources, threads) == sources


@pytest.mark.parametrize("raw", [False, True])
def test_threads_change_no_line_confidence_or_warning(model, sources, raw, caplog):
    odd = ["", f"<b>{sources[0]}</b> 12 {{name}}", " ".join(sources[:9]), "the dog " * 60]
    lines = [line for _ in range(3) for line in (*sources, *odd)] * (1 + SHARE // len(sources))
    results = []
    for threads in 1, 3:
        caplog.clear()
        results.append(
            (Translator(model, threads=threads, raw=raw).translate_with_confidence(lines), caplog.messages)
        )
    assert results[0] == results[1]
    assert results[0][1]


def test_a_stream_keeps_its_order_and_gives_all_that_came_before_a_fault(model, sources):
    translator = Translator(model, threads=2)
    chunks = [
        [[line] for line in (sources * 5)[n : n + size]] for n, size in enumerate([1, 300, 2, 200, 130])
    ]
    done = []
    with pytest.raises(IkkiError, match="surrogate"):
        done.extend(translator.translate_stream(iter([*chunks, [["\ud800"]], chunks[0]])))
    assert len(chunks[1]) >= 2 * SHARE
    assert done == [(chunk, translator.translate_segments(chunk)) for chunk in chunks]


def test_a_pipe_is_still_answered_at_once_after_a_burst(model, sources):
    command, pipe = (
        [sys.executable, "-m", "ikki", "translate", "--model", model, "--threads=2"],
        subprocess.PIPE,
    )
    translator = Translator(model)
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8") as process:
        for lines in (sources * 10)[:600], sources[:1], sources[1:2]:
            print(*lines, sep="\n", file=process.stdin, flush=True)
            assert [process.stdout.readline()[:-1] for _ in lines] == translator.translate(lines)


def test_a_fault_in_one_share_reaches_the_caller():
    def model(sources):
        if sources == [["bad"]]:
            raise MemoryError
        return sources

    with pytest.raises(MemoryError):
        in_shares(lambda share, model: model(share[:1]), [["good"]] * 5 * SHARE + [["bad"]], model, 3)


@pytest.mark.parametrize(("options", "also_absent"), [([], ["typer"]), (["--threads", "1"], [])])
def test_a_plain_line_through_a_native_model_loads_no_large_library(model, options, also_absent):
    absent = ["numpy", "onnxruntime", "ctranslate2", "rich", "regex", "babel", "langcodes", *also_absent]
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({absent})); from ikki.cli.main import main; main()"
    )
    command = [sys.executable, "-c", program, "translate", "--model", model, *options]
    done = subprocess.run(command, input="The dog sees the cat.", capture_output=True, encoding="utf-8")
    assert (done.stdout, done.stderr) == (
        Translator(model).translate(["The dog sees the cat."])[0] + "\n",
        "",
    )
