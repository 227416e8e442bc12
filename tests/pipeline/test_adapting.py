import shutil

import pytest

from ikki.corpus.batches import Pairs
from ikki.evaluation.scores import bleu
from ikki.files import read_json
from ikki.pipeline.dry_run import dry_run
from ikki.pipeline.run import train
from ikki.pipeline.stages.teacher import load
from ikki.recipe.reading import load_recipe
from ikki.text.subwords import Tokenizer
from ikki.training.decoding import translate_greedily
from ikki.training.hardware import choose_hardware

ADAPT = "teacher.start_from=first", "data.train.0.lines=101-200"


def metrics(run):
    return read_json(run / "metrics.json")


def pairs_of(run, stage, split="train"):
    return list(Pairs.open(run / "stages" / metrics(run)[stage]["folder"], split))


@pytest.fixture
def first(train_briefly):
    return train_briefly("data.train.0.lines=1-120", until="teacher", out="first")


def test_the_old_domain_is_kept_and_the_new_one_learnt(ctc_run, corpus, sources, store, small_corpus):
    """The new domain has other grammar, and numbers."""
    nouns = {"dog": "Hund", "cat": "Katze", "horse": "Pferd", "king": "König", "goat": "Ziege"}
    phrases = [
        (f"{number} a {one}", f"{two} mit {number} ist da")
        for one, two in nouns.items()
        for number in range(40)
    ]
    for split, chosen in ("train", phrases[::3]), ("dev", phrases[1::15]), ("test", phrases[2::15]):
        for language, lines in zip(["en", "de"], zip(*chosen, strict=True), strict=True):
            (small_corpus / f"{split}.{language}").write_text("\n".join(lines), encoding="utf-8")
    references = (corpus / "test.de").read_text(encoding="utf-8").splitlines()
    earlier = shutil.copytree(ctc_run, small_corpus / "earlier")
    for stage in "tokenizer", "prepare":  # the shared store must keep its one teacher
        name = metrics(earlier)[stage]["folder"]
        shutil.copytree(store / name, earlier / "stages" / name)

    def scores(out, *overrides):
        settings = ["teacher.start_from=earlier", "data.raw=true", "teacher.batch_tokens=128", *overrides]
        recipe = load_recipe(small_corpus / "recipe.toml", [*settings, "teacher.max_steps=300"])
        outputs = train(recipe, small_corpus / out, "teacher")
        tokenizer, hardware = outputs["tokenizer"].tokenizer(), choose_hardware(recipe.hardware)
        written = translate_greedily(load(outputs["teacher"]), [*map(tokenizer.encode, sources)], hardware)
        old = bleu([*map(tokenizer.decode, written)], references, "de")
        return old, outputs["teacher"].summary["dev"]["bleu"]

    (kept, gained), (forgotten, alone) = scores("mixed"), scores("alone", "adapting.old_share=0")
    assert kept > 80 > 30 > forgotten
    assert gained > 0.9 * alone > 30


def test_old_pairs_reach_the_student_and_both_domains_are_reported(first, train_briefly):
    run = train_briefly(*ADAPT)
    assert pairs_of(run, "rehearse") == pairs_of(first, "prepare")[:100]  # the new pairs replace the rest
    assert sum(metrics(run)["distil"]["lines"].values()) == 100 + 100 + 50
    assert metrics(run)["teacher"]["dev"].keys() >= {"bleu", "old_bleu"}
    assert metrics(run)["report"]["old dev"]["sentences"] == 10
    assert "Both domains" in (run / "report.html").read_text()


def test_the_new_test_set_is_not_rehearsed(first, train_briefly):
    test = 'data.test={ source = "train.en", target = "train.de", lines = "1-30" }'
    run = train_briefly(*ADAPT, test, until="rehearse")
    assert pairs_of(run, "rehearse") == pairs_of(first, "prepare")[30:100]


def test_a_third_run_rehearses_both_before_it(first, train_briefly):
    train_briefly(*ADAPT, "data.train.0.lines=121-160", until="teacher", out="second")
    third = train_briefly("teacher.start_from=second", "data.train.0.lines=161-200", until="rehearse")
    assert metrics(third)["rehearse"]["pairs"] == 160


def test_deleting_the_earlier_text_trains_nothing_again(first, train_briefly):
    run = train_briefly(*ADAPT, until="teacher")
    shutil.rmtree(first / "stages")
    assert [
        step for step in dry_run(load_recipe(run / "resolved.toml"), run, "teacher").steps if step.why
    ] == []


def test_with_its_text_gone_the_earlier_teacher_translates_invented_lines(ctc_run, small_corpus):
    shutil.copy(ctc_run / "teacher.safetensors", small_corpus)
    recipe = load_recipe(small_corpus / "recipe.toml", ["teacher.start_from=teacher.safetensors"])
    rehearsed = train(recipe, small_corpus / "run", "rehearse")["rehearse"]
    assert rehearsed.summary["invented"] and rehearsed.summary["pairs"] > 200
    decode, pairs = Tokenizer(ctc_run / "model" / "tokenizer.model").decode, rehearsed.pairs("train")
    sources, targets = (" ".join(map(decode, side)).split() for side in (pairs.source, pairs.target))
    assert sources.count("the") > 2 * sources.count("der") and targets.count("the") < targets.count("der")


def test_a_pretrained_model_has_no_old_domain(train_briefly):
    train_briefly("pretrain.mix=mass", "pretrain.max_steps=2", until="pretrain", out="first")
    assert "rehearse" not in metrics(
        train_briefly("teacher.start_from=first/pretrained.safetensors", until="teacher")
    )
