from itertools import count, islice

import numpy as np
import pytest
import torch

from ikki import IkkiError, Translator
from ikki.corpus.batches import Position
from ikki.corpus.mixing import Curriculum, sampled
from ikki.corpus.noise import NoisedPairs
from ikki.corpus.synthetic import generate_pairs
from ikki.files import read_json, sha256
from ikki.nn.layers import Shape
from ikki.nn.pretrained import read_pretrained
from ikki.nn.transformer import Transformer
from ikki.nn.widening import widened
from ikki.pipeline.dry_run import dry_run
from ikki.pipeline.run import train
from ikki.pipeline.stages import backtranslation
from ikki.recipe.presets import PRESETS
from ikki.recipe.reading import load_recipe
from ikki.runtime.lexicon import MADE_UP, read_lexicon
from ikki.text.pieces import SYNTHETIC, language_piece
from ikki.text.slots import TYPED, SlotTokenizer
from ikki.text.subwords import Tokenizer
from ikki.training.trainer import Trainer
from ikki.training.validation import DevSet

ROUNDS = "data.mono_target=mono.de", "pretrain.mix=none", "backtranslation.max_steps=4"


def metrics(run):
    return read_json(run / "metrics.json")


def score_in_turn(monkeypatch, scores):
    """Dev BLEU of the teacher from real pairs, and then of each round."""
    scores, score, run, now = iter(scores), DevSet.score, Trainer.run, {}

    def next_stage(trainer):
        now["bleu"] = next(scores, 0)
        return run(trainer)

    monkeypatch.setattr(Trainer, "run", next_stage)
    monkeypatch.setattr(DevSet, "score", lambda *given: score(*given) | now)


def test_target_text_teaches_what_few_pairs_cannot(corpus, tmp_path):
    few = ["data.train.0.lines=1-150", "data.mono_target=mono.de", "pretrain.mix=none", "data.raw=true"]
    few += ["teacher.width=64", "teacher.max_steps=150", "teacher.validate_every=150"]
    few += ["teacher.batch_tokens=512", "backtranslation.max_steps=100", "backtranslation.rounds=1"]
    outputs = train(load_recipe(corpus / "recipe.toml", few), tmp_path, "backtranslation")
    assert outputs["backtranslation"].summary["dev"]["bleu"] > outputs["teacher"].summary["dev"]["bleu"] + 5


def test_rounds_end_once_two_have_not_paid_and_the_last_one_teaches(train_briefly, monkeypatch):
    score_in_turn(monkeypatch, [5, 5, 7, 6.9, 7.05, 8])
    monkeypatch.setitem(PRESETS["own teacher"]["backtranslation"], "rounds", 8)
    run = train_briefly(*ROUNDS)
    stages = metrics(run)
    assert [name for name in stages if "round" in name] == ["round-0", "round-1", "round-2", "round-3"]
    assert stages["backtranslation"]["merits"] == [5, 7, 6.9, 7.05, 8]
    last = run / "stages" / stages["backtranslation"]["folder"] / "teacher.safetensors"
    converted = read_json(run / "stages" / stages["convert"]["folder"] / "stage.json")["identity"]["inputs"]
    assert sha256(run / "teacher.safetensors") == sha256(last) == converted["teacher"][last.name]
    page = (run / "report.html").read_text()
    assert all(shown in page for shown in ["Back-translation", "Round 4", "+2.00", "-0.10"])
    assert [step for step in dry_run(load_recipe(run / "resolved.toml"), run).steps if step.why] == []


def test_the_teacher_from_real_pairs_stays_if_the_rounds_do_not_help(train_briefly, monkeypatch):
    score_in_turn(monkeypatch, [5, 4, 4.5])
    run = train_briefly(*ROUNDS, "backtranslation.rounds=1", until="backtranslation")
    plain = run / "stages" / metrics(run)["teacher"]["folder"] / "teacher.safetensors"
    assert sha256(run / "teacher.safetensors") == sha256(plain)


@pytest.mark.parametrize("override", ["backtranslation.rounds=0", "data.mono_target=dev.de"])
def test_there_are_no_rounds_when_turned_off_or_with_no_line_to_translate(train_briefly, override):
    assert not {"round-0", "backtranslation"} & set(
        metrics(train_briefly(*ROUNDS, override, until="convert"))
    )


def test_rounds_need_target_text(train_briefly):
    with pytest.raises(IkkiError, match=r"needs data\.mono_target"):
        train_briefly("backtranslation.rounds=2")


def test_an_interrupted_round_resumes_and_translates_nothing_twice(train_briefly, monkeypatch):
    settings = *ROUNDS, "backtranslation.rounds=2", "backtranslation.substituted_share=0.5"
    unbroken = train_briefly(*settings, until="round-1", out="unbroken")
    run, trainings = Trainer.run, count()

    def stop_the_third(trainer):
        if next(trainings) == 2:
            raise KeyboardInterrupt
        return run(trainer)

    monkeypatch.setattr(Trainer, "run", stop_the_third)
    with pytest.raises(KeyboardInterrupt):
        train_briefly(*settings, until="round-1")
    monkeypatch.setattr(backtranslation, "translate_greedily", lambda *_: pytest.fail("translated again"))
    runs = unbroken, train_briefly(*settings, until="round-1")
    assert len({sha256(next(each.glob("stages/round-1-*/teacher.safetensors"))) for each in runs}) == 1


def test_words_of_the_target_text_are_not_made_up(train_briefly, small_corpus):
    with (small_corpus / "mono.de").open("a", encoding="utf-8") as file:
        file.write("Der Hund sieht den Sternenstaub.\n")
    model = train_briefly(*ROUNDS, "backtranslation.rounds=1", until="export") / "model"
    words = [*map(Tokenizer(model / "tokenizer.model").encode, ["Sternenstaub", "Sternenstab"])]
    verdicts = read_lexicon(model / "lexicon.safetensors").review([[], []], words)
    assert [faults & MADE_UP for faults, _ in verdicts] == [0, MADE_UP]


def test_noise_keeps_the_tags(tokenizer, store_pairs):
    tags, slots = tokenizer.look_up([SYNTHETIC, language_piece("en")]), SlotTokenizer(tokenizer)
    english, german = ([*map(slots.encode, side)] for side in zip(*generate_pairs(200, seed=1), strict=True))
    pairs = store_pairs([tags + ids for ids in german], english)
    batch, _ = next(NoisedPairs(pairs, slots, TYPED).stream(100_000, 1, Position()))
    assert (batch.source[:, :2] == tags).all()
    assert any(row[row > 0][2:].tolist() not in german for row in batch.source)


@pytest.mark.parametrize(("pieces", "times"), [(20, {0, 1}), (100, {1}), (250, {2, 3})])
def test_sampling_repeats_no_pair_before_all_have_had_their_turn(store_pairs, pieces, times):
    pairs = store_pairs([[number] for number in range(50)], [[7, 8]] * 50)
    drawn = [source[0] for source, _ in sampled(pairs, pieces, np.random.default_rng(1))]
    assert (2 * len(drawn), set(np.bincount(drawn, minlength=50))) == (pieces, times)


def test_a_curriculum_changes_corpus_once_and_resumes_anywhere(store_pairs):
    first, then = (store_pairs([[start + number] for number in range(4)], [[7]] * 4) for start in (10, 20))
    stream = Curriculum(first, 5, then).stream
    drawn = [(batch.source.item(), position) for batch, position in islice(stream(2, 1, Position()), 12)]
    assert [piece // 10 for piece, _ in drawn] == [1] * 5 + [2] * 7
    for done, (_, position) in enumerate(drawn[:-1], 1):
        assert next(stream(2, 1, position))[0].source.item() == drawn[done][0]


def test_only_substituted_pairs_carry_the_synthetic_tag_in_round_0(train_briefly, monkeypatch):
    written, noised = [], backtranslation.FirstRound.noised

    def watched(stage, pairs):
        tag = stage.tags(reverse=False, synthetic=True)
        written.extend((source[:1] == tag, len(target)) for source, target in pairs)
        return noised(stage, pairs)

    monkeypatch.setattr(backtranslation.FirstRound, "noised", watched)
    for share in 0, 0.4:
        written.clear()
        train_briefly(
            *ROUNDS, f"backtranslation.substituted_share={share}", until="round-0", out=f"run-{share}"
        )
        tagged, lengths = np.array(written).T
        assert np.average(tagged, weights=lengths) == pytest.approx(share, abs=0.05)


def test_a_widened_model_computes_the_same_and_gives_a_student_its_old_units():
    torch.manual_seed(1)
    narrow, student = (Transformer(Shape(40, 16, 24, 2, 2, 2)).eval() for _ in range(2))
    wide, ids = widened(narrow, 100).eval(), torch.randint(5, 40, (3, 6))
    assert wide.shape.feed_forward_width == 100
    torch.testing.assert_close(wide(ids, ids), narrow(ids, ids))
    student.start_from(wide)
    torch.testing.assert_close(student.state_dict(), narrow.state_dict())
    assert widened(wide, 24) is wide


def test_a_widened_teacher_teaches_and_can_be_adapted(train_briefly, monkeypatch):
    score_in_turn(monkeypatch, [5, 5, 8])
    run = train_briefly(*ROUNDS, "backtranslation.rounds=1", "backtranslation.feed_forward_width=300")
    assert read_pretrained(run / "teacher.safetensors").shape.feed_forward_width == 300
    assert len(Translator(run / "model", "teacher").translate(["The dog sees the cat."])) == 1
    adapted = train_briefly(f"teacher.start_from={run}", until="teacher", out="adapted")
    assert read_pretrained(adapted / "teacher.safetensors").shape.feed_forward_width == 300
