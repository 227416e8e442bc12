import json

import pytest

from ikki.cli.tables import print_bench
from ikki.files import read_json


def reported_bleu(run):
    return {row["name"]: row["bleu"] for row in read_json(run / "metrics.json")["report"]["test"]["systems"]}


@pytest.fixture
def test_set(corpus):
    return ["--source", corpus / "test.en", "--reference", corpus / "test.de"]


def test_evaluate_scores_models_and_files(ikki, ctc_run, model, corpus, test_set):
    arguments = ["evaluate", *test_set, "--model", model, "--hypothesis", corpus / "test.de"]
    student, perfect = json.loads(ikki(*arguments, "--json"))["systems"]
    assert student["bleu"] == pytest.approx(reported_bleu(ctc_run)["student"])
    assert (perfect["bleu"], perfect["chrf"]) == pytest.approx((100, 100))
    assert 0 < perfect["bleu_p_value"] <= 1
    table = ikki(*arguments)
    assert f"{student['bleu']:.2f}" in table
    assert "tok:13a" in table


@pytest.mark.parametrize("code", ["ja", "ja-JP", "JA", "jpn"])
def test_every_code_for_japanese_gets_the_japanese_word_splitter(ikki, tmp_path, code):
    (tmp_path / "reference").write_text("私は毎朝パンを食べる。\n", encoding="utf-8")
    (tmp_path / "hypothesis").write_text("私は毎朝パンを買う。\n", encoding="utf-8")
    out = ikki(
        "evaluate",
        "--reference=reference",
        "--hypothesis=hypothesis",
        "--language",
        code,
        "--json",
        cwd=tmp_path,
    )
    result = json.loads(out)
    assert "ja-mecab" in result["signatures"]["bleu"]
    assert result["systems"][0]["bleu"] == pytest.approx(100 * (6 / 7 * 4 / 6 * 3 / 5 * 2 / 4) ** 0.25)


def test_evaluate_refuses_unequal_files(ikki, corpus, test_set):
    message = ikki.error("evaluate", *test_set, "--hypothesis", corpus / "dev.de")
    assert "has 100 lines" in message
    assert "has 60 lines" in message


def test_bench_measures_every_system(ikki, ctc_run, model, autoregressive_run, test_set, capsys):
    arguments = ["bench", "--model", model, "--model=model", *test_set, "--json"]
    result = json.loads(ikki(*arguments, cwd=autoregressive_run))
    rows = {row["name"]: row for row in result["systems"]}
    bare = ["ctranslate2-greedy", "ctranslate2-beam4", "ctranslate2-model"]
    assert list(rows) == ["student", "teacher", "cascade", "model", *bare]
    assert rows["model"]["bleu"] == pytest.approx(reported_bleu(autoregressive_run)["student"])
    for mode, bleu in reported_bleu(ctc_run).items():
        assert rows[mode]["bleu"] == pytest.approx(bleu)
    student, baseline = rows["student"], rows["ctranslate2-greedy"]
    assert baseline["bleu"] == pytest.approx(rows["teacher"]["bleu"], abs=1)
    assert student["latency_speedup"] == pytest.approx(baseline["p50_ms"] / student["p50_ms"])
    needed = [
        "student.safetensors",
        "lexicon.safetensors",
        "ngrams.safetensors",
        "spelling.json",
        "cooccurrence.json",
        "tokenizer.model",
    ]
    shipped = sum((model / name).stat().st_size for name in needed)
    assert student["disk_mb"] == shipped / 1e6
    for row in rows.values():
        assert 0 < row["p50_ms"] <= row["p95_ms"]
        assert row["peak_memory_mb"] > row["disk_mb"]
        assert sum(group["sentences"] for group in row["by_length"]) == 100
    assert student["changed_lines"] == 0
    print_bench(result)
    assert (
        "{latency_speedup:.2f} / {bulk_speedup:.2f}".format_map(student["by_length"][0])
        in capsys.readouterr().out
    )
