from collections import Counter

import pytest
import torch

from ikki import IkkiError, Translator
from ikki.evaluation.scores import bleu
from ikki.files import read_json
from ikki.pipeline.run import train
from ikki.pipeline.stages import shards
from ikki.recipe.reading import load_recipe
from ikki.students.ctc.network import CtcStudent
from ikki.students.ctc.sizing import choose_frames, split_vocabulary
from ikki.teachers import local


def folders(run):
    return {stage: summary["folder"] for stage, summary in read_json(run / "metrics.json").items()}


def changed(before, after):
    return [stage for stage in before if before[stage] != after[stage]]


def scores(run):
    return {row["name"]: row["bleu"] for row in read_json(run / "metrics.json")["report"]["test"]["systems"]}


def test_the_teacher_and_the_ctc_student_learn_the_synthetic_grammar(ctc_run):
    assert scores(ctc_run)["teacher"] > 85
    assert scores(ctc_run)["student"] > 75
    assert abs(read_json(ctc_run / "metrics.json")["export"]["quantising_cost"]) < 2


def test_the_soft_copy_student_learns_it_and_gains_from_reranking(soft_copy_run, train_fully):
    one_candidate = train_fully("student.kind=soft-copy", "decoding.half_width=0")
    assert scores(soft_copy_run)["student"] > max(65, scores(one_candidate)["student"])
    assert changed(folders(soft_copy_run), folders(one_candidate)) == ["export", "report"]


def test_a_narrow_autoregressive_student_learns_it_and_takes_a_beam(autoregressive_run, sources):
    assert scores(autoregressive_run)["student"] > 75
    greedy, searched = (Translator(autoregressive_run / "model", beam=n).translate(sources) for n in (1, 4))
    assert sum(map(str.__eq__, greedy, searched)) > 0.7 * len(sources)


def test_the_cpu_preset_trains_a_student_that_reorders(corpus, tmp_path):
    """German read backwards stands for a language whose verb comes last."""
    for path in corpus.glob("*.*"):
        lines = path.read_text("utf-8").splitlines()
        lines = [" ".join(line[:-1].split()[::-1]) for line in lines] if path.suffix == ".de" else lines
        (tmp_path / path.name).write_text("\n".join(lines), "utf-8")
    brief = (
        "teacher.max_steps=130",
        "student.max_steps=90",
        "data.mono_source=[]",
        "data.train.0.lines=1-1500",
        "distil.recombine=0.3",
    )
    outputs = train(
        load_recipe(tmp_path / "recipe.toml", ["preset=cpu", "target=tr", *brief]), tmp_path / "run", "export"
    )
    assert outputs["student"].summary["settings"].items() >= {"width": 128, "reorder": True}.items()
    assert sum(outputs["distil"].summary["lines"].values()) == 1_950
    sources, references = outputs["clean"].split("test")
    translated = {
        mode: Translator(tmp_path / "run" / "model", mode).translate(sources)
        for mode in ("teacher", "student")
    }
    teacher, student = (bleu(lines, references, "de") for lines in translated.values())
    assert teacher > 60
    assert student > 40


def test_the_blank_penalty_is_the_best_on_dev_unless_the_recipe_sets_it(ctc_run, train_fully, sources):
    exported = read_json(ctc_run / "metrics.json")["export"]
    tried = dict(exported["dev_bleu_by_blank_penalty"])
    assert max(tried.values()) - 1 < tried[exported["blank_penalty"]] == exported["dev_bleu"]["int8"]
    options = read_json(ctc_run / "model" / "manifest.json")["systems"]["student"]["options"]
    assert options["piece_bonus"] == 5 * exported["ngram_weight"] + exported["blank_penalty"]
    # A search has no blank to choose where so sure a student rules it out.
    terse = train_fully("decoding.blank_penalty=-6", "decoding.ngrams=false")
    assert changed(folders(ctc_run), folders(terse)) == ["export", "report"]
    short, usual = (len("".join(Translator(run / "model").translate(sources))) for run in (terse, ctc_run))
    assert short < usual


def test_the_search_trains_nothing_again_and_ignores_batching(ctc_run, train_fully, sources):
    unsearched = train_fully("decoding.ngrams=false", "decoding.blank_penalty=0.5")
    assert changed(folders(ctc_run), folders(unsearched)) == ["export", "report"]
    assert read_json(ctc_run / "model" / "manifest.json")["systems"]["student"]["kind"] == "ctc-ngrams"
    assert scores(ctc_run)["student"] >= scores(unsearched)["student"]
    translator = Translator(ctc_run / "model", threads=2)
    rated = translator.translate_with_confidence(sources)
    assert [text for text, _ in rated] == [translator.translate([source])[0] for source in sources]
    assert all(0 < confidence <= 1 for _, confidence in rated)


def test_the_teacher_can_be_left_out(train_fully, model, sources):
    alone = train_fully("export.include_teacher=false") / "model"
    assert sorted(path.name for path in alone.iterdir()) == [
        "cooccurrence.json",
        "lexicon.safetensors",
        "manifest.json",
        "ngrams.safetensors",
        "spelling.json",
        "student.onnx",
        "student.safetensors",
        "tokenizer.model",
    ]
    assert Translator(alone).translate(sources) == Translator(model).translate(sources)


def test_a_second_run_reuses_every_stage_even_from_renamed_files(small_corpus, train_briefly, caplog):
    stages = folders(train_briefly())
    (small_corpus / "mono.en").rename(small_corpus / "moved.en")
    with caplog.at_level("INFO"):
        train_briefly("data.mono_source=moved.en", "hardware.precision=fp32")
    assert caplog.text.count("reused") == len(stages) == 9


def test_a_region_reaches_the_manifest_and_trains_nothing_again(train_briefly):
    bare = folders(train_briefly(until="export"))
    run = train_briefly("source=en_gb", "target=de-DE", until="export")
    assert not {"tokenizer", "teacher", "distil", "student"} & set(changed(bare, folders(run)))
    assert (Translator(run / "model").source, Translator(run / "model").target) == ("en-GB", "de-DE")


def test_a_change_reruns_only_what_depends_on_it(small_corpus, train_briefly):
    first = folders(train_briefly())
    assert changed(first, folders(train_briefly("student.max_steps=5"))) == ["student", "export", "report"]
    (small_corpus / "mono.en").write_text("A dog sees a cat.\n")
    rerun = changed(first, folders(train_briefly()))
    assert "distil" in rerun
    assert "teacher" not in rerun


def test_the_student_keeps_its_threads_after_ctranslate2_has_run(train_briefly, monkeypatch):
    loss, threads = CtcStudent.loss, set()

    def counting(*arguments, **options):
        threads.add(torch.get_num_threads())
        return loss(*arguments, **options)

    monkeypatch.setattr(CtcStudent, "loss", counting)
    train_briefly("hardware.threads=2", until="student")
    assert threads == {2}


def test_a_damaged_stage_is_built_again(train_briefly, caplog):
    run = train_briefly(until="prepare")
    ids = run / "stages" / folders(run)["prepare"] / "train.source.ids"
    whole = ids.read_bytes()
    ids.write_bytes(whole[:100])
    train_briefly(until="prepare")
    assert ids.read_bytes() == whole
    assert "damaged" in caplog.text


@pytest.mark.parametrize(("share", "lines"), [(0, 0), (0.5, 25), (1, 50)])
def test_the_share_of_monolingual_text(train_briefly, share, lines):
    summary = read_json(train_briefly(f"distil.mono_share={share}", until="distil") / "metrics.json")[
        "distil"
    ]
    assert (summary["monolingual_lines"], sum(summary["lines"].values())) == (lines, 200 + lines)


def test_a_beam_changes_the_distilled_text_alone(train_briefly):
    greedy = folders(train_briefly(until="distil"))
    run = train_briefly("distil.beam=3", until="distil")
    assert changed(greedy, folders(run)) == ["distil"]
    assert len({ids.read_bytes() for ids in run.glob("stages/distil-*/train.target.ids")}) == 2


def test_distilling_resumes_after_its_last_whole_shard(train_briefly, monkeypatch):
    translated, calls = local._translated, []

    def interrupt_the_third(engine, sources, threads):
        calls.append(len(sources))
        if len(calls) == 3:
            raise KeyboardInterrupt
        return translated(engine, sources, threads)

    unbroken = train_briefly(until="distil", out="unbroken")
    monkeypatch.setattr(shards, "SHARD_SENTENCES", 100)
    monkeypatch.setattr(local, "_translated", interrupt_the_third)
    with pytest.raises(KeyboardInterrupt):
        train_briefly(until="distil")
    runs = unbroken, train_briefly(until="distil")
    assert calls == [100, 100, 50, 50]
    assert len({next(run.glob("stages/distil-*/train.target.ids")).read_bytes() for run in runs}) == 1


def test_ctc_misfits_are_counted_with_their_repeats(store_pairs):
    pairs = store_pairs([[9], [9]], [[5, 6, 7, 8], [5, 5, 6, 7]])  # a piece and the end token: two states
    assert choose_frames(pairs, 2) == (2, 1)
    assert choose_frames(pairs, None) == (3, 0)


def test_the_adaptive_softmax_is_cut_where_a_frame_scores_the_fewest_pieces():
    counts = Counter({7: 60, 8: 30} | dict.fromkeys(range(10, 20), 1))
    # Of 100 frames, 1 common piece costs 1 + 0.4 · 11; 2 cost 2 + 0.1 · 10; 3 cost 3 + 0.09 · 9.
    assert split_vocabulary(counts, frames=100) == ([7, 8], [*range(10, 20)])
    assert split_vocabulary(Counter({7: 5}), frames=10) == ([], [7])


@pytest.mark.parametrize(
    "override", ["student.width=64", "student.width=20", "student.feed_forward_width=999"]
)
def test_a_student_that_cannot_start_from_its_teacher_is_refused_before_training(train_briefly, override):
    with pytest.raises(IkkiError, match=override.partition("=")[0]):
        train_briefly(override, until="tokenizer")


@pytest.mark.parametrize(("overrides", "until"), [(["teacher.heads=5"], None), ([], "techer")])
def test_a_mistake_is_found_before_any_work(small_corpus, train_briefly, overrides, until):
    with pytest.raises(IkkiError, match="teacher"):
        train_briefly(*overrides, until=until)
    assert not (small_corpus / "run").exists()
