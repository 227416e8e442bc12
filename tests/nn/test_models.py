import math
from dataclasses import replace

import pytest
import torch

from ikki.files import read_json, write_json
from ikki.nn.layers import DepthwiseConvolution, Dropout
from ikki.nn.transformer import Transformer
from ikki.students.soft_copy.network import soft_copy_weights
from ikki.students.storage import load_model, save_model
from ikki.text.pieces import END, MASK, START, UNKNOWN

SOURCE = torch.tensor([[20, 21, 22, 23, 24], [30, 31, 0, 0, 0]])
TARGET = torch.tensor([[40, 41, 0, 0], [50, 51, 52, 53]])
MODELS = pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("autoregressive", {}),
        ("ctc", {}),
        ("ctc", {"rotary": True}),
        ("ctc", {"reorders": True}),
        ("soft-copy", {}),
    ],
)


@MODELS
def test_padding_changes_no_loss(random_model, kind, options):
    model = random_model(kind, **options)
    alone = model.loss(SOURCE[:1], TARGET[:1, :2], 0.1) + model.loss(SOURCE[1:, :2], TARGET[1:], 0.1)
    torch.testing.assert_close(model.loss(SOURCE, TARGET, 0.1), alone)


@MODELS
def test_every_parameter_learns(random_model, kind, options):
    model = random_model(kind, **options)
    model.loss(SOURCE, TARGET, 0.1).backward()
    assert [name for name, parameter in model.named_parameters() if not parameter.grad.any()] == []


def test_the_teacher_cannot_see_ahead(random_model):
    model = random_model("autoregressive")
    first, second = (model(SOURCE[:1], torch.tensor([[40, 41, last]])) for last in (42, 43))
    torch.testing.assert_close(first[:, :3], second[:, :3])
    assert not torch.allclose(first[:, 3], second[:, 3])


@pytest.mark.parametrize("rotary", [False, True])
def test_cached_decoding_picks_what_a_whole_pass_picks(random_model, rotary):
    model = random_model("autoregressive", rotary=rotary)
    (written,) = model.translate(SOURCE[:1], torch.tensor([0]))
    best = (model(SOURCE[:1], torch.tensor([written])) @ model.embedding.weight.T).argmax(-1)
    assert written
    assert END not in written
    assert best[0, :-1].tolist() == written


def test_piece_dropout_hides_its_share_in_training_alone(random_model):
    model = Transformer(replace(random_model("autoregressive", rotary=True).shape, piece_dropout=0.25))
    ids = torch.full((100, 100), 20)

    def hidden_share():
        return (model.embed(ids) == model.embed(torch.tensor([[MASK]]))).all(-1).float().mean().item()

    assert hidden_share() == pytest.approx(0.25, abs=0.02)
    model.eval()
    assert hidden_share() == 0


def test_a_rotary_stack_sees_only_how_far_apart_pieces_are(random_model):
    model = random_model("autoregressive", rotary=True)
    near, shifted, far = (
        model.encoder(model.embed(SOURCE, position_ids), SOURCE != 0, position_ids=position_ids)
        for position_ids in (torch.arange(5), torch.arange(5) + 30, torch.arange(5) * 2)
    )
    torch.testing.assert_close(near, shifted)
    assert not torch.allclose(near, far, atol=0.01)


@pytest.mark.parametrize("kind", ["ctc", "soft-copy"])
def test_a_student_starts_with_the_teachers_encoder(random_model, kind):
    teacher, student = random_model("autoregressive"), random_model(kind, blends=False)
    assert not torch.allclose(student.encode(SOURCE).states, teacher.encode(SOURCE).states)
    student.start_from(teacher)
    assert torch.equal(student.encode(SOURCE).states, teacher.encode(SOURCE).states)


def test_a_ctc_frame_takes_its_most_probable_piece_though_the_tail_cluster_is_likelier(random_model):
    model = random_model("ctc")
    states = model(SOURCE)[0]
    with torch.no_grad():
        model.gate.copy_(0.4 * states.mean((0, 1)))
    common, rare = ((states @ rows.T).softmax(-1) for rows in model.projections())
    best = torch.cat([common[..., :-1], common[..., -1:] * rare], -1).argmax(-1)
    assert 0 < (best >= model.head_size).sum() < (common.argmax(-1) == model.head_size).sum()
    assert torch.equal(model.best_pieces(states), model.output_pieces[best])


@torch.no_grad()
def test_the_depthwise_convolution_adds_a_share_of_the_unpadded_neighbours():
    blend = DepthwiseConvolution(2)
    blend.before[:], blend.after[:] = torch.tensor([10, 0]), torch.tensor([100, -1])
    states = torch.tensor([[[1.0, 4], [2, 5], [3, 7], [9, 9]]])
    blended = blend(states, torch.tensor([[True, True, True, False]]))
    assert blended[0, :3].tolist() == [[201, -1], [312, -2], [23, 7]]


def test_a_model_stored_with_no_word_of_blends_opens_without_them(random_model, tmp_path):
    options = {"frames_per_piece": 2, "common_pieces": [40, 41], "rare_pieces": [50, 51, 52, 53]}
    model = random_model("ctc", blends=False, **options)
    save_model(tmp_path, model, "ctc", options)
    described = read_json(tmp_path / "model.json")
    del described["shape"]["blends_neighbours"]
    write_json(tmp_path / "model.json", described)
    assert torch.equal(load_model(tmp_path)(SOURCE)[0], model(SOURCE)[0])


def test_a_soft_copy_decoder_sees_ahead_and_has_positions_at_every_layer(random_model):
    model, seen = random_model("soft-copy"), []
    first, second = model.decoder
    first.register_forward_hook(lambda _, inputs, output: seen.extend([inputs[0], output]))
    second.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    states, _ = model(SOURCE[:1], torch.tensor([4]))
    torch.testing.assert_close(seen[2] - seen[1], model.positions[None, :4])
    (gradient,) = torch.autograd.grad(states[0, 0, 0], seen[0])
    assert gradient[0, -1].any()


def test_soft_copy_weights_are_the_papers_gaussian_density():
    mask, log_sigma = torch.tensor([[True, True, True, False]]), torch.tensor(math.log(2))
    weights = soft_copy_weights(mask, torch.tensor([2]), 2, log_sigma, normalise=False)
    density = torch.distributions.Normal(torch.tensor([[1.5], [3.0]]), 2).log_prob(torch.arange(1, 4)).exp()
    torch.testing.assert_close(weights[0, :, :3], density)
    assert not weights[..., 3].any()
    normalised = soft_copy_weights(mask, torch.tensor([2]), 2, log_sigma, normalise=True)
    torch.testing.assert_close(normalised, weights / weights.sum(-1, keepdim=True))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_dropout_drops_its_share_and_keeps_the_mean(dtype):
    torch.manual_seed(0)
    dropped = Dropout(0.3)(torch.ones(200_001, dtype=dtype)).float()
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


def test_a_narrower_student_takes_evenly_spaced_weights_from_every_head(random_model):
    teacher = random_model("autoregressive")
    student = Transformer(replace(teacher.shape, width=16, feed_forward_width=24, decoder_layers=1))
    student.start_from(teacher)
    wide, narrow = (model.decoder.layers[0].self_attention.query_key_value for model in (teacher, student))
    assert torch.equal(narrow.weight, wide.weight[::2, ::2])
    torch.testing.assert_close(student.embed(SOURCE), teacher.embed(SOURCE)[..., ::2])


def test_an_autoregressive_student_writes_only_its_target_pieces(random_model):
    model = random_model("autoregressive", target_pieces=[40, 41, 50])
    written = {piece for row in model.translate(SOURCE, torch.tensor([0, 0])) for piece in row}
    assert written
    assert written <= {40, 41, 50, START, UNKNOWN}
