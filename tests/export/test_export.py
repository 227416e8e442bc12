import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from ikki.export.autoregressive import export_autoregressive, log_probability_gap
from ikki.export.quantising import MATRIX_LEVELS, quantise_groups, quantise_rows
from ikki.runtime.autoregressive import AutoregressiveEngine
from ikki.runtime.library import CANDIDATES
from ikki.runtime.onnx_engines import with_end
from ikki.students.ctc import graph as ctc
from ikki.students.ctc.loss import TAIL_THRESHOLD
from ikki.students.soft_copy import graph as soft_copy

SOURCES = torch.randint(50, 300, (8, 9), generator=torch.Generator().manual_seed(0))
PRECISIONS = pytest.mark.parametrize(("int8", "agreement"), [(False, 1.0), (True, 0.85)])
ROTARY = pytest.mark.parametrize("rotary", [False, True])
# Before adding one, find it in the CUDA table of ONNX Runtime's docs/OperatorKernels.md.
WITH_CUDA_KERNELS = {
    *("Add", "ArgMax", "Cast", "Concat", "Conv", "Cos", "Div", "Exp", "Gather", "GatherND", "Identity"),
    *("LayerNormalization", "Less", "LogSoftmax", "MatMul", "Mul", "Range", "ReduceMax", "ReduceSum", "Relu"),
    *("Reshape", "Shape", "Sigmoid", "Sin", "Size", "Slice", "Softmax", "Sub", "Tile", "TopK", "Transpose"),
    *("Unsqueeze", "Where"),
}


def run_graph(graph, sources, **inputs):
    onnx.checker.check_model(graph, full_check=True)
    assert {node.op_type for node in onnx.load_from_string(graph).graph.node} <= WITH_CUDA_KERNELS
    outputs = onnxruntime.InferenceSession(graph).run(None, {"source": with_end(sources.tolist()), **inputs})
    return [*map(torch.from_numpy, outputs)]


@PRECISIONS
@ROTARY
@pytest.mark.parametrize(("reorders", "penalty"), [(False, 0), (False, -1), (True, 0)])
def test_the_ctc_graph_picks_torchs_pieces(random_model, int8, agreement, rotary, reorders, penalty):
    model = random_model("ctc", frames_per_piece=3, reorders=reorders, rotary=rotary)
    states = model(SOURCES)[0]
    with torch.no_grad():
        model.gate.copy_(0.5 * states.mean((0, 1)) + 0.3 * model.gate)
    expected = model.best_pieces(states, penalty)
    assert 0.2 < (expected >= 20).float().mean() < 0.8  # both the head and the tail are taken
    assert len(expected.unique()) > 10
    pieces, _ = run_graph(ctc.student_graph(model, int8, penalty), SOURCES)
    assert (pieces[..., 0] == expected).float().mean() >= agreement


@torch.no_grad()
@pytest.mark.parametrize("cluster", [-50, -0.5, 0, 50])
@pytest.mark.parametrize("common_count", [0, 10])
def test_the_candidates_are_each_frames_likeliest_pieces(random_model, cluster, common_count):
    model = random_model("ctc", common_pieces=[*range(10, 10 + common_count)])
    model.decoder.norm.bias[0], model.gate[0] = 4, cluster
    states = model(SOURCES)[0]
    head, tail = ((states @ rows.T).log_softmax(-1) for rows in model.projections())
    least = (head[..., :-1].amax(-1, keepdim=True) - 2).exp().clamp(min=TAIL_THRESHOLD)
    tail = (head[..., -1:] + tail).masked_fill(head[..., -1:].exp() < least, -torch.inf)
    expected, rows = torch.cat([head[..., :-1], tail], -1).topk(CANDIDATES)
    pieces, scores = run_graph(ctc.student_graph(model, int8=False), SOURCES)
    assert torch.allclose(scores, expected, atol=1e-3)
    assert torch.equal(pieces[expected.isfinite()], model.output_pieces[rows][expected.isfinite()])


@PRECISIONS
@ROTARY
@pytest.mark.parametrize("normalise", [False, True])
def test_the_soft_copy_graph_picks_torchs_pieces(random_model, int8, agreement, rotary, normalise):
    model = random_model("soft-copy", normalise_kernel=normalise, rotary=rotary)
    lengths = torch.tensor([1, 6, 11, 20, 40])
    states, mask = model(SOURCES[:1].expand(5, -1), lengths)
    expected = (states @ model.embedding.weight.T).argmax(-1)
    exported, _ = run_graph(soft_copy.student_graph(model, int8), SOURCES[:1], lengths=lengths.int().numpy())
    assert (exported == expected)[mask].float().mean() >= agreement


@pytest.mark.parametrize("columns", [1, 7, 16, 100, 512])
def test_native_weights_keep_each_groups_sums_within_16_bits(columns):
    torch.manual_seed(0)
    drawn = torch.randn(200, columns)
    matrix = torch.cat([drawn, drawn.abs(), -(drawn**4), torch.ones(1, columns), torch.zeros(1, columns)])
    values, scales = quantise_groups(matrix)
    groups = np.arange(columns) // 16 * 2 + np.arange(columns) // 2 % 2
    for row in values.numpy().astype(int):
        assert max(np.bincount(groups, side.clip(0)).max() for side in (row, -row)) <= 128
    assert (values * scales[:, None] - matrix)[:200].norm() < 0.02 * drawn.norm()


def test_int8_products_cannot_saturate_without_vnni():
    values, scales = quantise_rows(matrix := torch.randn(5, 40), MATRIX_LEVELS)
    assert 2 * 255 * int(values.abs().max()) < 2**15
    assert ((values * scales[:, None] - matrix).abs() <= 0.501 * scales[:, None]).all()


@pytest.mark.parametrize(("int8", "most"), [(False, 1e-4), (True, 0.025)])
@pytest.mark.parametrize("pieces", [None, [*range(50, 300)]])
@ROTARY
def test_ctranslate2_gives_torchs_log_probabilities(
    random_model, tokenizer, tmp_path, int8, most, pieces, rotary
):
    model = random_model("autoregressive", target_pieces=pieces, rotary=rotary)
    export_autoregressive(model, tokenizer, tmp_path, int8)
    engine = AutoregressiveEngine(tmp_path, tokenizer, tokenizer, threads=1)
    assert log_probability_gap(model, engine, SOURCES.tolist(), SOURCES[:, 2:].flip(0).tolist()) < most
