import errno
import signal
from dataclasses import replace

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ikki import IkkiError
from ikki.corpus.synthetic import generate_pairs
from ikki.training import checkpoints
from ikki.training.hardware import choose_hardware
from ikki.training.settings import HardwareSettings, TrainingSettings
from ikki.training.trainer import Job, Trainer
from ikki.training.validation import DevSet

SETTINGS = {"max_steps": 12, "batch_tokens": 128, "accumulate": 2, "warmup_steps": 2, "validate_every": 4}


class ScriptedDev:
    """Gives the listed BLEU scores in turn, and remembers the weights that earned them."""

    def __init__(self, *scores):
        self.scores, self.weights = list(scores), []

    def score(self, model):
        self.weights.append(model.embedding.weight.detach().clone())
        return {"bleu": self.scores.pop(0), "loss": 1.0}


@pytest.fixture(scope="module")
def pairs(store_pairs, tokenizer):
    sides = zip(*generate_pairs(40, seed=1), strict=True)
    return store_pairs(*(map(tokenizer.encode, side) for side in sides))


@pytest.fixture
def train(pairs, tokenizer, random_model, tmp_path):
    """`at_call` maps the number of a forward pass in training to what must happen there."""

    def run(name="run", kind="autoregressive", at_call=None, dev=None, hardware=None, **settings):
        model, calls = random_model(kind, dropout=0.1), []

        def hook(module, inputs, output):
            if module.training:
                calls.append(1)
                return (at_call or {}).get(len(calls), lambda output: None)(output)
            return None

        model.encoder.register_forward_hook(hook)
        folder = tmp_path / name
        folder.mkdir(exist_ok=True)
        settings = TrainingSettings(**SETTINGS | settings)
        job = Job("teacher", pairs, DevSet(pairs, tokenizer, "de"), settings, 1, folder, folder / "logs")
        hardware = choose_hardware(HardwareSettings(**{"device": "cpu"} | (hardware or {})))
        summary = Trainer(model, replace(job, dev=dev or job.dev), hardware).run()
        return model.state_dict(), summary

    return run


def interrupt(_):
    signal.raise_signal(signal.SIGINT)


def crash(_):
    raise MemoryError


def assert_identical(first, second):
    torch.testing.assert_close(first, second, atol=0, rtol=0)


@pytest.mark.parametrize(
    "options",
    [
        {"optimiser": "adam", "hardware": {"precision": "fp32"}},
        {"optimiser": "muon", "hardware": {"precision": "bf16"}},
        {"optimiser": "muon", "kind": "ctc"},
        {"optimiser": "muon", "kind": "soft-copy"},
    ],
    ids=str,
)
def test_an_interrupted_and_crashed_run_ends_with_the_same_weights(train, options):
    weights, summary = train("unbroken", **options)
    with pytest.raises(KeyboardInterrupt):
        train(at_call={5: interrupt}, **options)
    with pytest.raises(MemoryError):
        train(at_call={14: crash}, **options)
    resumed_weights, resumed_summary = train(**options)
    assert_identical(resumed_weights, weights)
    assert resumed_summary["validations"] == summary["validations"]


def test_patience_survives_a_resume_and_the_best_checkpoint_is_kept(train):
    dev, options = ScriptedDev(1, 5, 4, 3, 2), {"max_steps": 100, "patience": 3, "average": 1}
    with pytest.raises(KeyboardInterrupt):
        train(dev=dev, at_call={27: interrupt}, **options)
    weights, summary = train(dev=dev, **options)
    assert (summary["steps"], summary["chosen_steps"]) == (20, [8])
    assert_identical(weights["embedding.weight"], dev.weights[1])


def test_patience_starts_after_the_warm_up(train):
    options = {"max_steps": 100, "warmup_steps": 16, "patience": 2, "average": 1}
    assert train(dev=ScriptedDev(1, 0, 0, 0, 0, 2, 1, 1), **options)[1]["steps"] == 32


def test_the_last_checkpoints_are_averaged(train):
    dev = ScriptedDev(1, 2, 3, 4)
    weights, summary = train(dev=dev, average=2)
    assert summary["chosen_steps"] == [8, 12]
    torch.testing.assert_close(weights["embedding.weight"], (dev.weights[1] + dev.weights[2]) / 2)


def test_a_nan_loss_is_explained_and_spares_the_last_good_checkpoint(train):
    with pytest.raises(IkkiError, match=r"NaN.*step 4 is whole.*teacher\.learning_rate"):
        train(at_call={11: lambda states: states * torch.nan})
    assert_identical(train()[0], train("unbroken")[0])


@pytest.mark.parametrize(
    ("fault", "reported"), [(OSError(errno.ENOSPC, "No space left"), IkkiError), (SystemExit(), SystemExit)]
)
def test_a_save_that_stops_halfway_spares_the_last_checkpoint(train, monkeypatch, caplog, fault, reported):
    save_file = checkpoints.save_file

    def fail_at_step_8(tensors, path, metadata):
        if '"step": 8' in metadata.get("progress", ""):
            path.write_bytes(b"half")
            raise fault
        save_file(tensors, path, metadata)

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "save_file", fail_at_step_8)
        with pytest.raises(reported, match="No space left.*resume" if reported is IkkiError else None):
            train()
    with caplog.at_level("INFO"):
        assert_identical(train()[0], train("unbroken")[0])
    assert "resuming at step 4" in caplog.text


def test_tensorboard_gets_the_dev_scores(train, tmp_path):
    train(dev=ScriptedDev(1, 2, 3), average=1)
    events = EventAccumulator(str(tmp_path / "run" / "logs")).Reload()
    assert [(event.step, event.value) for event in events.Scalars("dev/bleu")] == [(4, 1), (8, 2), (12, 3)]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("kind", ["autoregressive", "ctc", "soft-copy"])
def test_cuda_learns(train, kind):
    first, *_, last = train(kind=kind, hardware={"device": "cuda"})[1]["validations"]
    assert last["loss"] < first["loss"]
