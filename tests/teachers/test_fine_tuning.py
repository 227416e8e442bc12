"""Fine-tuning a borrowed teacher, on tiny random models."""

import os
import random
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest
import torch
from safetensors.torch import load_file
from tiny_teachers import SHAPE, m2m_100, marian, nllb, save_teacher, t5, write_pieces

from ikki import IkkiError, Translator
from ikki.files import read_json
from ikki.pipeline.dry_run import dry_run
from ikki.pipeline.run import train
from ikki.recipe.plan import Facts, resolve
from ikki.recipe.reading import load_recipe
from ikki.runtime.manifest import System
from ikki.teachers import converting
from ikki.teachers.extending import extended_model, new_pieces
from ikki.teachers.network import BorrowedNetwork
from ikki.text.extended import ExtendedTokenizer
from ikki.text.subwords import Tokenizer

TUNING = ["teacher.model=given", "teacher.fine_tune=true", "teacher.batch_tokens=256", "teacher.max_steps=6"]


def untied_t5(folder):
    tokenizer, model, prefix, start = t5(folder)
    model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight))
    model.config.tie_word_embeddings = False
    return tokenizer, model, prefix, start


@pytest.fixture
def recipe(small_corpus):
    """The tiny tokenizers know none of these marks."""
    for language, mark in ("en", "<b>{}</b>"), ("de", "„<b>{}</b>“ …"):
        for path in small_corpus.glob(f"*.{language}"):
            path.write_text("".join(f"{mark.format(line)}\n" for line in path.read_text().splitlines()))
    return lambda *more: load_recipe(small_corpus / "recipe.toml", [*TUNING, *more])


def weights(outputs):
    return load_file(outputs["teacher"].folder / "weights.safetensors")


@pytest.mark.parametrize("family", [marian, m2m_100, nllb, t5, untied_t5])
def test_the_converted_teacher_is_the_one_that_was_trained(family, recipe, small_corpus, monkeypatch):
    import ctranslate2

    monkeypatch.setattr(converting, "quantised", lambda spec: spec)
    save_teacher(family, small_corpus / "given")
    outputs = train(
        recipe("data.dev.lines=1-2", "teacher.learning_rate=0.01", "teacher.max_steps=20"),
        small_corpus / "run",
        "convert",
    )
    extended, converted = outputs["extend"], outputs["convert"]
    assert {"<b>", "</b>", "„", "“", "…"} <= set(extended.summary["added"])
    assert outputs["teacher"].summary["chosen_steps"] == [20]
    network = BorrowedNetwork(small_corpus / "given", read_json(extended.folder / "added.json")).eval()
    network.load_state_dict(weights(outputs))
    trained = network.loss(*(torch.tensor([ids]) for ids in next(iter(extended.pairs("dev")))), 0.0)

    system = System(**converted.summary["system"])
    sides = zip(system.open_tokenizers(converted.folder), outputs["clean"].split("dev"), strict=True)
    source, target = (tokenizer.spell(tokenizer.encode(lines[0])) for tokenizer, lines in sides)
    [scored] = ctranslate2.Translator(str(converted.folder / "teacher")).score_batch(
        [[*system.options["source_start"], *source, *system.options["source_end"]]],
        [[*system.options["target_start"], *target]],
    )
    # Marian's padding has a logit in torch, and none in CTranslate2.
    assert -sum(scored.log_probs) == pytest.approx(trained.item(), rel=2e-3)


def test_a_teacher_learns_what_it_could_not_spell_and_teaches_it(tmp_path, monkeypatch):
    monkeypatch.setitem(SHAPE, "init_std", 0.1)
    save_teacher(marian, tmp_path / "given")
    words, draw = {"dog": "Äffchen…", "cat": "Katze", "the": "der"}, random.Random(1)
    pairs = set()
    for number in range(200):
        pattern = draw.choice(["{} {} ", "<b>{}</b> {} "]) + chr(0x4E00 + number)  # each is unknown
        chosen = draw.choices(list(words), k=2)
        pairs.add((pattern.format(*chosen), pattern.format(*map(words.get, chosen))))
    (tmp_path / "pairs.tsv").write_text("".join("\t".join(pair) + "\n" for pair in sorted(pairs)), "utf-8")
    (tmp_path / "recipe.toml").write_text(
        'source = "en"\ntarget = "de"\npreset = "demo"\ndata.train = { file = "pairs.tsv" }\n'
    )
    learning = "teacher.max_steps=400", "teacher.learning_rate=0.01", "teacher.validate_every=400"
    student = "teacher.width=32", "student.max_steps=2", "decoding.blank_penalty=0"
    settings = [*TUNING, *learning, *student, "export.include_teacher=true"]
    outputs = train(load_recipe(tmp_path / "recipe.toml", settings), tmp_path / "run")
    taught = set(zip(*outputs["distil"].split("train"), strict=True))
    assert len(taught & pairs) > 0.7 * len(pairs)
    written = Translator(tmp_path / "run" / "model", "teacher").translate(["<b>dog</b> cat ²", "cat dog ⌘"])
    assert written == ["<b>Äffchen…</b> Katze ²", "Katze Äffchen… ⌘"]


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_an_interrupted_run_ends_with_the_same_weights(precision, recipe, small_corpus, monkeypatch):
    save_teacher(t5, small_corpus / "given")
    given = recipe("teacher.dropout=0.1", f"hardware.precision={precision}")
    unbroken = train(given, small_corpus / "unbroken", "teacher")
    loss, calls = BorrowedNetwork.loss, iter(range(99))

    def interrupting(*arguments):
        if next(calls) == 2:
            signal.raise_signal(signal.SIGINT)
        return loss(*arguments)

    monkeypatch.setattr(BorrowedNetwork, "loss", interrupting)
    with pytest.raises(KeyboardInterrupt):
        train(given, small_corpus / "broken", "teacher")
    resumed = train(given, small_corpus / "broken", "teacher")
    assert next(calls) == 6
    assert precision in resumed["teacher"].summary["hardware"]
    torch.testing.assert_close(weights(resumed), weights(unbroken), rtol=0, atol=0)


def test_two_ranks_learn_what_one_does(recipe, small_corpus):
    save_teacher(m2m_100, small_corpus / "given")
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    settings = [*TUNING, "hardware.device=cpu", "hardware.precision=fp32"]
    command = [sys.executable, "-m", "ikki", "train", "recipe.toml", "--out=two", "--until=teacher"]
    command += [f"--set={setting}" for setting in settings]
    with ExitStack() as stack:
        ranks = []
        for rank in "01":
            ranks.append(
                subprocess.Popen(command, cwd=small_corpus, env=os.environ | meeting | {"RANK": rank})
            )
            stack.callback(ranks[-1].kill)
        one = train(recipe(*settings), small_corpus / "one", "teacher")["teacher"].summary
        assert [process.wait(600) for process in ranks] == [0, 0]
    two = read_json(small_corpus / "two" / "metrics.json")["teacher"]
    assert "2 ranks" in two["hardware"]
    assert two["dev"]["loss"] == pytest.approx(one["dev"]["loss"], rel=1e-4)
    assert two["dev"]["loss"] < 0.999 * two["validations"][0]["loss"]


def test_further_tuning_that_harms_is_undone(recipe, small_corpus):
    save_teacher(marian, small_corpus / "given")
    first = train(
        recipe("teacher.max_steps=30", "teacher.learning_rate=0.01"), small_corpus / "run", "teacher"
    )
    further = f"teacher.continue_from={first['teacher'].folder.name}", "teacher.max_steps=32"
    second = train(recipe(*further, "teacher.learning_rate=50"), small_corpus / "run", "teacher")
    torch.testing.assert_close(weights(second), weights(first))


def test_the_plan_follows_the_family_and_the_students_shape_trains_nothing_again(recipe, small_corpus):
    save_teacher(t5, small_corpus / "given")
    forecast = dry_run(recipe(), small_corpus / "run")
    assert "learning_rate = 0.001 " in forecast.recipe
    assert [step.stage for step in forecast.steps][:5] == ["clean", "extend", "teacher", "convert", "distil"]
    train(recipe(), small_corpus / "run", "teacher")
    for again in recipe("teacher.width=64"), load_recipe(small_corpus / "run" / "resolved.toml"):
        assert [step.why for step in dry_run(again, small_corpus / "run", "teacher").steps] == [None] * 3


@pytest.mark.parametrize(("lines", "times"), [(5_000, 3), (40_000, 2), (100_000, 0.2), (500_000, 0)])
def test_a_short_source_text_is_topped_up(recipe, lines, times):
    plan = resolve(recipe("preset=cpu"), Facts(sources=lines))
    assert plan.recipe.distil.recombine == times


def test_which_pieces_are_added_and_what_they_spell(tmp_path):
    known = set(write_pieces(old := tmp_path / "old.model"))
    pairs = [("the <b>dog</b> {the}", "<b>der</b> Ä {der}…")] * 20 + [("the ⌘ ²", "der ⌘ ² ¶")]
    added, _ = new_pieces(lambda: pairs, (old, old), known)
    assert added == {"<b>", "</b>", "{", "}", "Ä", "…", "¶"}
    (tmp_path / "new.model").write_bytes(extended_model(old, added))
    new = ExtendedTokenizer(tmp_path / "new.model")
    for line in *pairs[0], *pairs[-1], "the<b>dog</b> ⌘⌥ the <i>⇧</i>.":
        assert new.with_copies(new.decode(new.encode(line)), line) == line
    tags = new.look_up(["<b>", "</b>"])
    assert [at for at in new.encode("the <b>dog</b>") if at not in tags] == Tokenizer(old).encode("the dog")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["data.train=[]"], "fine_tune needs pairs"),
        (["teacher.fine_tune=false"], "leave out batch_tokens, max_steps, or set teacher.fine_tune"),
        (["teacher.piece_dropout=0.1"], "takes no piece_dropout"),
        (["teacher.endpoint=http://127.0.0.1/v1"], "not both"),
        ([], "CTranslate2 model, which cannot be trained"),
    ],
)
def test_what_cannot_be_fine_tuned_is_refused(recipe, small_corpus, overrides, message):
    (small_corpus / "given").mkdir()
    write_pieces(small_corpus / "given" / "spiece.model")
    (small_corpus / "given" / "model.bin").touch()
    with pytest.raises(IkkiError, match=message):
        train(recipe(*overrides), small_corpus / "run")


@pytest.mark.parametrize(("option", "tunes"), [("--train=pairs.tsv", True), ("--mono=mono.en", False)])
def test_init_fine_tunes_when_there_are_pairs(ikki, small_corpus, option, tunes):
    (small_corpus / "pairs.tsv").write_text("a dog\tein Hund\n")
    ikki("init", "--teacher=google-t5/t5-small", option, "--out=new.toml", cwd=small_corpus)
    written = load_recipe(small_corpus / "new.toml")
    assert (written.teacher.model, written.fine_tunes_teacher) == ("google-t5/t5-small", tunes)
