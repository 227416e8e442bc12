import json
import re

import pytest

from ikki import Translator
from ikki.evaluation.scores import bleu
from ikki.runtime.manifest import STARTER
from ikki.text.lines import read_lines

MODES = pytest.mark.parametrize("mode", ["student", "teacher", "cascade"])


def test_it_is_small():
    assert sum(path.stat().st_size for path in STARTER.rglob("*")) <= 25_000_000


@MODES
def test_it_needs_no_path(mode):
    assert Translator(mode=mode).translate(["猫が好きです。"]) == ["I like cats."]


@MODES
def test_a_number_keeps_its_unit(mode):
    hours, days = Translator(mode=mode).translate(["2時間待ちました。", "3日間泊まりました。"])
    assert re.search(r"\b(2|two) hours", hours)
    assert re.search(r"\b(3|three) days", days)


def test_the_commands_need_no_model(ikki, tmp_path):
    source, reference = tmp_path / "ja", tmp_path / "en"
    source.write_text("猫が好きです。\n", encoding="utf-8")
    reference.write_text(ikki("translate", source))
    assert reference.read_text() == "I like cats.\n"
    for command in "evaluate", "bench":
        result = json.loads(ikki(command, "--source", source, "--reference", reference, "--json"))
        assert result["systems"][0]["bleu"] == pytest.approx(100)


def test_it_scores_what_its_card_says(real_data):
    sources, references = (
        list(read_lines(real_data / f"tatoeba_ja_en/test.{side}.gz")) for side in ("ja", "en")
    )
    stated = re.search(r"\| Student \| ([\d.]+)", (STARTER / "README.md").read_text(encoding="utf-8"))
    assert bleu(Translator().translate(sources), references, "en") == pytest.approx(
        float(stated[1]), abs=0.15
    )


@pytest.mark.parametrize("mode", ["student", "teacher"])
def test_a_result_carries_all_that_is_known_of_a_line(mode):
    translator, lines = Translator(mode=mode, threads=1), ["猫が好きです。", ""]
    results = translator.translate_with_details(lines)
    assert [result[:2] for result in results] == translator.translate_with_confidence(lines)
    assert results[0][2:] == (mode, (), None)
