import pytest
import torch
from torch.profiler import ProfilerActivity, profile

from ikki import Translator
from ikki.corpus.batches import Position
from ikki.corpus.synthetic import generate_pairs
from ikki.evaluation.scores import bleu
from ikki.files import read_json
from ikki.nn.denoiser import Denoiser
from ikki.text.pieces import MASK
from ikki.training.gradients import Gradients
from ikki.training.hardware import choose_hardware
from ikki.training.optimiser import Optimiser
from ikki.training.settings import HardwareSettings, TrainingSettings

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

MODELS = {
    "teacher": ("autoregressive", {}),
    "rotary": ("autoregressive", {"rotary": True}),
    "denoiser": ("autoregressive", {}),
    "soft-copy": ("soft-copy", {}),
    "ctc": ("ctc", {}),
    "reordering": ("ctc", {"reorders": True}),
}


@pytest.fixture
def learner(random_model, store_pairs, tokenizer):
    """A model on a device, and a function that gives it the gradient of one fixed batch."""
    sides = zip(*generate_pairs(40, seed=1), strict=True)
    pairs = store_pairs(*(map(tokenizer.encode, side) for side in sides))

    def build(name, device, precision="auto"):
        hardware = choose_hardware(HardwareSettings(device=device, precision=precision))
        model = random_model(MODELS[name][0], **MODELS[name][1])
        batch, position = next(pairs.stream(512, 1, Position()))
        if name == "denoiser":
            weights, model = model.state_dict(), Denoiser(model.shape)
            model.load_state_dict(weights)
            batch.target[::2, :2] = MASK
        gradients = Gradients(model.to(hardware.device).train(), 0.1, 1, hardware)
        return model, lambda: gradients.accumulate([(batch, position)])

    return build


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-3), ("bf16", 0.15)])
@pytest.mark.parametrize("name", MODELS)
def test_the_gradient_is_the_cpus(learner, name, precision, tolerance):
    def loss_and_gradient(*hardware):
        model, backward = learner(name, *hardware)
        return backward().item(), torch.cat([each.grad.flatten().cpu() for each in model.parameters()])

    expected, given = loss_and_gradient("cpu", "fp32"), loss_and_gradient("cuda", precision)
    assert given[0] == pytest.approx(expected[0], rel=tolerance / 10)
    assert (given[1] - expected[1]).norm() < tolerance * expected[1].norm()


@pytest.mark.parametrize("name", ["teacher", "rotary", "denoiser", "soft-copy"])  # torch's CTC loss waits
def test_an_update_never_waits_for_the_device(learner, name):
    model, backward = learner(name, "cuda")
    optimiser = Optimiser(model, TrainingSettings(optimiser="muon"), torch.bfloat16)
    before = model.embedding.weight.clone()
    torch.cuda.set_sync_debug_mode("error")
    try:
        backward()
        optimiser.step(1)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert not torch.equal(before, model.embedding.weight)


@pytest.mark.parametrize("name", MODELS)
def test_attention_is_fused(learner, name):
    _, backward = learner(name, "cuda")
    with profile(activities=[ProfilerActivity.CPU], acc_events=True) as profiler:
        backward()
    kernels = {event.name for event in profiler.events() if event.name.startswith("aten::_scaled_dot")}
    assert kernels
    assert all("flash" in kernel or "efficient" in kernel for kernel in kernels), kernels


def test_a_run_learns_and_its_teacher_translates_as_on_the_cpu(ctc_run, corpus, sources):
    assert "cuda" in read_json(ctc_run / "metrics.json")["student"]["hardware"]
    references = (corpus / "test.de").read_text(encoding="utf-8").splitlines()
    assert bleu(Translator(ctc_run / "model").translate(sources), references, "de") > 80
    cpu, cuda = (Translator(ctc_run / "model", "teacher", device=device) for device in ("cpu", "cuda"))
    assert bleu(cuda.translate(sources), cpu.translate(sources), "de") > 95
