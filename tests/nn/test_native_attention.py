"""The engine's attention against torch's, which runs on CUDA and with many threads."""

import pytest
import torch

from ikki.nn import native_attention
from ikki.nn.layers import EncoderOutput, Shape, Stack
from ikki.runtime import library

SIZES = pytest.mark.parametrize(
    ("head_width", "target", "source"), [(2, 1, 1), (24, 17, 3), (32, 16, 33), (64, 5, 16), (6, 70, 20)]
)


def run(head_width, target, source, rotary=True, causal=True, bf16=False):
    """A decoder's output, and the gradients of all that it reads."""
    torch.manual_seed(0)
    width = 3 * head_width
    stack = Stack(Shape(9, width, 8, 3, 1, 1, rotary=rotary), 1, attends_to_source=True)
    states, encoded = (torch.randn(2, length, width, requires_grad=True) for length in (target, source))
    mask, source_mask = (torch.arange(each) < torch.tensor([[each], [1]]) for each in (target, source))
    position_ids = torch.randint(99, (2, target)) if causal else None
    with torch.autocast("cpu", enabled=bf16):
        out = stack(
            states, None if causal else mask, EncoderOutput(encoded, source_mask), None, None, position_ids
        )
    return out, *torch.autograd.grad(out, [states, encoded, *stack.parameters()], torch.randn_like(out))


@pytest.fixture
def with_threads(monkeypatch):
    return lambda count: monkeypatch.setattr(torch, "get_num_threads", lambda: count)


def test_only_one_or_two_cores_take_it(with_threads):
    with_threads(2)
    assert native_attention.is_suited(torch.zeros(1))
    assert not native_attention.is_suited(torch.zeros(1, device="meta"))
    assert not native_attention.is_suited(torch.zeros(1, dtype=torch.float64))
    with_threads(16)
    assert not native_attention.is_suited(torch.zeros(1))


@SIZES
@pytest.mark.parametrize("rotary", [False, True])
@pytest.mark.parametrize("causal", [False, True])
def test_it_has_torchs_output_and_gradients(with_threads, head_width, target, source, rotary, causal):
    with_threads(1)
    ours = run(head_width, target, source, rotary, causal)
    with_threads(16)
    torch.testing.assert_close(ours, run(head_width, target, source, rotary, causal), atol=3e-5, rtol=1e-4)


def test_bf16_is_float32_rounded_to_the_nearest():
    torch.manual_seed(0)
    projected, upstream = torch.randn(2, 19, 144).bfloat16(), torch.randn(2, 19, 48).bfloat16()

    def results(given):
        mixed = native_attention.attend(given.requires_grad_(), None, 2, None)
        return mixed, *torch.autograd.grad(mixed, given, upstream.to(given.dtype))

    for wide, narrow in zip(results(projected.float()), results(projected), strict=True):
        assert torch.equal(wide.bfloat16(), narrow)


@pytest.mark.parametrize("bf16", [False, True])
def test_no_kernel_changes_a_bit(with_threads, monkeypatch, bf16):
    with_threads(1)
    expected = run(24, 17, 33, bf16=bf16)
    for kernel in library.kernels():
        monkeypatch.setenv("IKKI_KERNEL", kernel)
        assert all(map(torch.equal, run(24, 17, 33, bf16=bf16), expected))


@pytest.mark.parametrize("channel", [0, 8, 16])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_nan_comes_through_for_the_trainer_to_see(channel, dtype):
    projected = torch.ones(1, 3, 24, dtype=dtype)
    projected[0, 1, channel] = torch.nan
    assert native_attention.attend(projected, None, 1, None).isnan().any()


def test_huge_scores_do_not_overflow():
    projected = torch.tensor([[[1e4, 0, -1e4, 0, 1, 2], [1e4, 0, 1e4, 0, 3, 4]]])
    assert native_attention.attend(projected, None, 1, None).tolist() == [[[1, 2], [3, 4]]]
