import ctranslate2
import pytest

from ikki.evaluation.contestants import Contestant
from ikki.runtime.translator import STARTER
from ikki.text.pieces import output_limit
from ikki.text.subwords import Tokenizer

LINES = ["猫が好きです。", "私は毎朝六時に起きて、駅の近くの公園を走ります。", "ありがとう。"]


def bare(batch_size, threads=1):
    return Contestant("bare", STARTER, "teacher", threads, 1, batch_size).open()


@pytest.mark.parametrize(("batch_size", "threads"), [(None, 1), (2, 1), (1, 2)])
def test_the_baseline_keeps_the_order_of_its_lines(batch_size, threads):
    cats, running, thanks = bare(batch_size, threads)(LINES)
    assert (cats, thanks) == ("I like cats.", "Thank you.")
    assert "park" in running


def test_the_baseline_gives_up_on_a_loop_as_early_as_ikki_does(monkeypatch):
    class Looping(ctranslate2.Translator):
        def translate_batch(self, sources, prefixes, **options):
            options["min_decoding_length"] = options.get("max_decoding_length", 256)
            results = super().translate_batch(sources, prefixes, **options)
            written.extend(len(each.result().hypotheses[0]) for each in results)
            return results

    written = []
    monkeypatch.setattr(ctranslate2, "Translator", Looping)
    bare(2)(LINES)
    longest, _, shortest = sorted(map(len, map(Tokenizer(STARTER / "tokenizer.model").encode, LINES)))[::-1]
    assert written == [output_limit(longest), output_limit(longest), output_limit(shortest)]
