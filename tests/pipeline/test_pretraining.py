from itertools import product

import pytest
import torch
from safetensors.torch import load_file

from ikki import IkkiError
from ikki.corpus.sentences import Sentences
from ikki.files import read_json
from ikki.japanese.analysis import OPENS
from ikki.pipeline.stages import bunsetsu

PRETRAIN = ["data.mono_target=mono.de", "pretrain.max_steps=6", "pretrain.batch_tokens=256"]
PRETRAIN += ["backtranslation.rounds=0"]
REVERSED = [
    "source=de",
    "target=en",
    "data.mono_source=mono.de",
    "data.mono_target=mono.en",
    *(
        f'data.{split}={{ source = "{split}.de", target = "{split}.en" }}'
        for split in ("train", "dev", "test")
    ),
]


def metrics(run):
    return read_json(run / "metrics.json")


def stage(run, name):
    return run / "stages" / metrics(run)[name]["folder"]


@pytest.fixture
def japanese(small_corpus):
    """Put generated Japanese in place of the German. Pre-training does not need it to translate."""
    parts = (
        ["私の", "彼の", "隣の"],
        ["兄", "母", "友人", "先生", "猫"],
        ["本", "手紙", "新聞", "地図", "写真"],
    )
    lines = [
        f"{owner}{person}は{thing}を{verb}。\n"
        for owner, person, thing, verb in product(*parts, ["読む", "買う", "見た", "探した"])
    ]
    for split, count in ("test", 10), ("dev", 10), ("train", 200), ("mono", 80):
        (small_corpus / f"{split}.de").write_text("".join(lines[:count]), encoding="utf-8")
        lines = lines[count:]
    return ["target=ja", *PRETRAIN]


def test_pretraining_is_announced_and_fine_tuned_into_a_teacher_of_bare_pieces(train_briefly, caplog):
    with caplog.at_level("INFO"):
        run = train_briefly(*PRETRAIN, "teacher.learning_rate=1e-12", until="teacher")
    assert "will pre-train with mass." in caplog.text
    pretrained = load_file(run / "pretrained.safetensors")
    torch.testing.assert_close(load_file(stage(run, "teacher") / "teacher.safetensors"), pretrained)
    # The shipped teacher, given a sentence's pieces and no tag, scores as the trained one does.
    run = train_briefly(*PRETRAIN, until="convert")
    assert metrics(run)["convert"]["log_probability_gap"] < 0.05
    assert metrics(run)["teacher"]["dev"]["loss"] < metrics(run)["pretrain"]["dev"]["loss"] - 1


def test_every_japanese_objective_is_learnt(train_briefly, japanese):
    summary = metrics(train_briefly(*japanese, "pretrain.max_steps=300", until="pretrain"))["pretrain"]
    assert summary["mix"] == "mass+jass"
    assert list(summary["dev"]) == ["accuracy", "loss", "en/mass", "ja/mass", "ja/bmass", "ja/brss.f"]
    assert summary["dev"]["ja/brss.f"] > 80
    # Masked words are drawn at random, so a score near 100 would mean that they leak.
    assert 35 < summary["dev"]["ja/mass"] < 85
    assert 35 < summary["dev"]["ja/bmass"] < 85


def test_the_tokenizer_respects_bunsetsu(train_briefly, japanese):
    summary = metrics(train_briefly(*japanese, until="encode"))["encode"]
    assert (summary["boundaries"], summary["moved_boundaries"]) == (280 * 5, 0)


def test_the_gathered_text_has_the_parallel_text_and_none_of_dev(small_corpus, train_briefly):
    dev = (small_corpus / "dev.de").read_text(encoding="utf-8")
    (small_corpus / "mono.de").write_text(dev.upper() + "Neu.\nNeu.\n", encoding="utf-8")
    lines = metrics(train_briefly(*PRETRAIN, until="gather"))["gather"]["lines"]
    assert lines == {"de": {"kept": 201, "in_dev_or_test": 10, "repeated": 1}, "en": {"kept": 250}}


def test_annotated_text_keeps_its_own_bunsetsu(small_corpus, train_briefly, japanese, monkeypatch):
    rows = [
        f"{number}\t{word}\t_\tX\t_\t_\t0\t_\t_\tBunsetuBILabel=B|SpaceAfter=No"
        for number, word in enumerate("猫が鳴く", 1)
    ]
    (small_corpus / "gold.conllu").write_text("\n".join(rows), encoding="utf-8")
    monkeypatch.setattr(bunsetsu, "SHARD_SENTENCES", 80)
    run = train_briefly(*japanese, "data.mono_target=gold.conllu", until="bunsetsu")
    annotated, *analysed = Sentences(stage(run, "bunsetsu") / "ja.marks")
    assert annotated == [OPENS] * 4
    assert [marks.count(OPENS) for marks in analysed] == [4] * 200


def test_any_direction_size_and_seed_can_share_one_pretraining(small_corpus, train_briefly, japanese):
    settings = [*japanese, 'pretrain.pairs={ source = "train.en", target = "train.de", lines = "1-50" }']
    backwards = [*REVERSED, "source=ja", "pretrain.pairs.source=train.de", "pretrain.pairs.target=train.en"]
    fewer = ["data.train.0.lines=1-50", "seed=2", "pretrain.seed=1"]
    for number, changes in enumerate([[], fewer, backwards]):
        train_briefly(*settings, *changes, until="teacher", out=f"run{number}", store=small_corpus / "store")
    counts = [len(list(small_corpus.glob(f"store/{name}-*"))) for name in ("bunsetsu", "pretrain", "teacher")]
    assert counts == [1, 1, 3]


def test_a_pretrained_file_gives_the_same_teacher_elsewhere(train_briefly):
    first = train_briefly(*PRETRAIN, "teacher.encoder_layers=1", until="teacher")
    second = train_briefly("pretrain.model=run", until="teacher", out="second")
    assert "gather" not in metrics(second)
    assert metrics(second)["pretrain"]["dev"] == metrics(first)["pretrain"]["dev"]
    assert len({(stage(run, "teacher") / "teacher.safetensors").read_bytes() for run in (first, second)}) == 1
    assert "teacher" in metrics(
        train_briefly(*REVERSED, "pretrain.model=run", until="teacher", out="reversed")
    )


def test_an_unfit_pretrained_file_is_refused_before_any_work(small_corpus, train_briefly):
    whole = (train_briefly(*PRETRAIN, until="pretrain") / "pretrained.safetensors").read_bytes()
    (small_corpus / "cut").write_bytes(whole[:-100])
    (small_corpus / "newer").write_bytes(whole.replace(b'format_version\\": 1', b'format_version\\": 9'))
    for override, message in [
        ("target=fr", "trained on de and en, not en and fr"),
        ("teacher.width=64", "teacher.width is 64, but .* has 32"),
        ("pretrain.mix=mass", "leave pretrain.mix out"),
        ("pretrain.model=cut", "cut is damaged"),
        ("pretrain.model=train.en", "not a model that ikki trained"),
        ("pretrain.model=newer", "newer ikki"),
    ]:
        with pytest.raises(IkkiError, match=message):
            train_briefly("pretrain.model=run", override, out="second")
    assert not (small_corpus / "second").exists()
