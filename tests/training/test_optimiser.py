import pytest
import torch

from ikki.training.muon import Muon, orthogonalise
from ikki.training.settings import TrainingSettings


@pytest.mark.parametrize(("step", "rate"), [(1000, 0.00035), (4000, 0.0014), (16_000, 0.0007)])
def test_the_papers_schedule(step, rate):
    assert TrainingSettings().learning_rate_at(step) == pytest.approx(rate)


def test_the_linear_schedule_falls_to_nearly_nothing():
    settings = TrainingSettings(schedule="linear", learning_rate=1, warmup_steps=2, max_steps=5)
    assert [settings.learning_rate_at(step) for step in range(1, 6)] == [0.5, 1, 0.75, 0.5, 0.25]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_orthogonalising_brings_singular_values_near_one(dtype):
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalise(torch.randn(2, 16, 48), dtype).float())
    assert 0.6 < values.min() < values.max() < 1.25


@pytest.mark.parametrize("shape", [(16, 48), (48, 16), (16, 16)])
def test_muon_moves_as_torchs_does(shape):
    torch.manual_seed(0)
    ours, theirs = (torch.nn.Parameter(torch.ones(shape)) for _ in range(2))
    optimisers = [
        Muon([ours], 0.1, torch.float32),
        torch.optim.Muon([theirs], weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
    ]
    for gradient in torch.randn(3, *shape):
        ours.grad, theirs.grad = gradient.clone(), gradient.clone()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 0.1
            optimiser.step()
    assert (ours - theirs).norm() < 0.05 * (theirs - 1).norm()  # torch's works in bf16
