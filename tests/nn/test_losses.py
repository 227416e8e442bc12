import math

import pytest
import torch
from torch.nn import functional as F

from ikki.nn.losses import cross_entropy
from ikki.students.ctc.loss import TAIL_THRESHOLD, ctc


@pytest.fixture
def inputs():
    torch.manual_seed(0)
    return torch.randn(3, 6, 8, requires_grad=True), torch.randn(11, 8, requires_grad=True)


def assert_same_loss_and_gradients(ours, torchs, inputs):
    torch.testing.assert_close(ours, torchs)
    gradients = [torch.autograd.grad(0.3 * loss, inputs) for loss in (ours, torchs)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_cross_entropy_equals_torchs(inputs, smoothing):
    states, projection = inputs
    labels, mask = torch.randint(11, (3, 6)), torch.arange(6) < torch.tensor([[6], [2], [4]])
    expected = F.cross_entropy(
        (states @ projection.T)[mask], labels[mask], reduction="sum", label_smoothing=smoothing
    )
    assert_same_loss_and_gradients(cross_entropy(*inputs, labels, mask, smoothing), expected, inputs)


def test_ctc_equals_torchs_with_repeats_padding_and_a_misfit(inputs):
    states, projection = inputs
    labels, counts = torch.tensor([[3, 3, 5, 3], [7, 2, 0, 0], [4, 4, 4, 0]]), torch.tensor([4, 2, 3])
    frames = torch.tensor([6, 3, 4])  # the last target needs five
    common, rare = (
        projection[:5],
        projection[5:],
    )  # so row 4 is the tail cluster, and labels from 4 on are rare
    first, second = ((states @ rows.T).log_softmax(-1) for rows in (common, rare))
    opened = first[..., 4:].exp() >= TAIL_THRESHOLD
    assert 0 < opened.sum() < opened.numel()
    second = torch.where(opened, second, -math.log(len(rare)))
    table = torch.cat([first[..., :4], first[..., 4:] + second], -1).transpose(0, 1)
    expected = F.ctc_loss(table, labels, frames, counts, reduction="sum", zero_infinity=True)
    ours = ctc(states, common, rare, labels, torch.arange(6) < frames[:, None], counts)
    assert_same_loss_and_gradients(ours, expected, inputs)
