import pytest
import torch

from ikki.nn.denoiser import Denoiser
from ikki.text.pieces import MASK, PAD

SOURCE = torch.tensor([[50, MASK, MASK, 53, 54], [61, 60, 62, PAD, PAD], [70, 71, MASK, MASK, PAD]])
TARGET = torch.tensor([[MASK, 51, 52, MASK, MASK], [60, 61, 62, PAD, PAD], [MASK, MASK, 72, 73, PAD]])


@pytest.fixture(params=[False, True])
def transformer(random_model, request):
    return random_model("autoregressive", rotary=request.param)


@pytest.fixture
def denoiser(transformer):
    model = Denoiser(transformer.shape)
    model.load_state_dict(transformer.state_dict())
    return model.eval()


def test_with_no_masks_it_is_the_transformer(denoiser, transformer):
    target = TARGET.masked_fill(TARGET == MASK, 99)
    torch.testing.assert_close(denoiser.loss(SOURCE, target, 0.1), transformer.loss(SOURCE, target, 0.1))


def test_a_mixed_batch_costs_what_its_sentences_do(denoiser):
    alone = [
        denoiser.loss(source[None, source != PAD], target[None, target != PAD], 0.1)
        for source, target in zip(SOURCE, TARGET, strict=True)
    ]
    torch.testing.assert_close(denoiser.loss(SOURCE, TARGET, 0.1), sum(alone))


def test_a_span_keeps_its_position_and_the_masks_after_it_cost_nothing(denoiser):
    def loss(*target):
        return denoiser.loss(SOURCE[:1], torch.tensor([target]), 0.0).item()

    assert loss(MASK, 51, 52, MASK) == pytest.approx(loss(MASK, 51, 52, MASK, MASK, MASK))
    assert loss(51, MASK, 52, MASK) != pytest.approx(loss(51, MASK, MASK, 52, MASK))


@pytest.mark.parametrize(("always", "right"), [(MASK, 0), (51, 1)])
def test_accuracy_counts_real_pieces_alone(denoiser, always, right):
    with torch.no_grad():
        denoiser.embedding.weight[always] *= 10
        denoiser.decoder.norm.weight.zero_()
        denoiser.decoder.norm.bias.copy_(denoiser.embedding.weight[always])
        assert denoiser.score(SOURCE, TARGET)[0] == right
