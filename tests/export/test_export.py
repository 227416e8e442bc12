import numpy as np
import onnxruntime
import pytest
import torch

from ikki.export.autoregressive import export_autoregressive, log_probability_gap
from ikki.export.quantising import MATRIX_LEVELS, calibrate, quantise_rows
from ikki.runtime.autoregressive import AutoregressiveEngine
from ikki.runtime.one_pass import CtcEngine, with_end
from ikki.students.ctc.graph import CANDIDATES, candidates_graph, student_graph
from ikki.students.ctc.loss import TAIL_THRESHOLD
from ikki.students.soft_copy import graph as soft_copy
from ikki.text.pieces import BLANK, END

SOURCES = torch.randint(50, 300, (8, 9), generator=torch.Generator().manual_seed(0))
PRECISIONS = pytest.mark.parametrize(("int8", "agreement"), [(False, 1.0), (True, 0.85)])
ROTARY = pytest.mark.parametrize("rotary", [False, True])


def run_graph(model, int8, sources, blank_penalty=0, **inputs):
    ranges = calibrate(model, [(SOURCES, SOURCES)]) if int8 else None
    session = onnxruntime.InferenceSession(
        soft_copy.student_graph(model, ranges) if inputs else student_graph(model, ranges, blank_penalty)
    )
    source = np.pad(sources.numpy(), [(0, 0), (0, 1)], constant_values=END).astype(np.int32)
    return torch.from_numpy(session.run(None, {"source": source, **inputs})[0])


@PRECISIONS
@ROTARY
@pytest.mark.parametrize("reorders", [False, True])
def test_the_ctc_graph_picks_torchs_pieces(random_model, int8, agreement, rotary, reorders):
    model = random_model("ctc", frames_per_piece=3, reorders=reorders, rotary=rotary)
    states = model(SOURCES)[0]
    with torch.no_grad():
        model.gate.copy_(0.5 * states.mean((0, 1)) + 0.3 * model.gate)
    expected = model.best_pieces(states)
    assert 0.2 < (expected >= 20).float().mean() < 0.8  # both sides of the gate are taken
    assert len(expected.unique()) > 10
    assert (run_graph(model, int8, SOURCES) == expected).float().mean() >= agreement


@PRECISIONS
@pytest.mark.parametrize("gated", [False, True])
def test_the_ctc_graph_runs_when_no_frame_or_every_frame_takes_the_gate(random_model, int8, agreement, gated):
    model = random_model("ctc")
    with torch.no_grad():
        model.decoder.norm.bias[0], model.gate[0] = 4, 50 if gated else -50
    exported = run_graph(model, int8, SOURCES)
    assert ((exported >= 20) == gated).all()
    assert (exported == model.best_pieces(model(SOURCES)[0])).float().mean() >= agreement


@torch.no_grad()
@pytest.mark.parametrize("gate", [-50, 0, 50])
@pytest.mark.parametrize("common_count", [0, 10])
def test_the_candidates_are_each_frames_likeliest_pieces(random_model, gate, common_count):
    model = random_model("ctc", common_pieces=[*range(10, 10 + common_count)])
    model.decoder.norm.bias[0], model.gate[0] = 4, gate
    states = model(SOURCES)[0].flatten(0, 1)
    common, rare = ((states @ rows.T).log_softmax(-1) for rows in model.projections())
    rare = (common[:, -1:] + rare).masked_fill(common[:, -1:].exp() < TAIL_THRESHOLD, -torch.inf)
    expected, rows = torch.cat([common[:, :-1], rare], -1).topk(CANDIDATES)
    session = onnxruntime.InferenceSession(candidates_graph(model, None))
    pieces, scores = map(torch.from_numpy, session.run(None, {"source": with_end(SOURCES.tolist())}))
    assert torch.allclose(scores, expected, atol=1e-3)
    assert torch.equal(pieces[expected.isfinite()], model.output_pieces[rows][expected.isfinite()])


@torch.no_grad()
def test_confidence_is_the_probability_of_the_chosen_frames_for_each_piece(random_model):
    model = random_model("ctc")
    states = model(SOURCES)[0]
    model.gate.copy_(0.5 * states.mean((0, 1)) + 0.3 * model.gate)
    common, rare = ((states @ rows.T).log_softmax(-1) for rows in model.projections())
    totals = torch.cat([common[..., :-1], common[..., -1:] + rare], -1).amax(-1).sum(-1)
    rated = CtcEngine(onnxruntime.InferenceSession(student_graph(model, None))).rate(SOURCES.tolist())
    assert [sure for _, sure in rated] == pytest.approx(
        [(total / len(ids)).exp().item() for total, (ids, _) in zip(totals, rated, strict=True)], rel=1e-3
    )


@pytest.mark.parametrize("int8", [False, True])
def test_a_blank_penalty_changes_only_frames_that_were_blank(random_model, int8):
    model = random_model("ctc")
    frames = [run_graph(model, int8, SOURCES, penalty) for penalty in (-20, -1, 20)]
    always, sometimes, never = (each == BLANK for each in frames)
    assert (always.all(), sometimes.any(), sometimes.all(), never.any()) == (True, True, False, False)
    assert torch.equal(frames[1][~sometimes], frames[2][~sometimes])
    assert int8 or torch.equal(frames[1], model.best_pieces(model(SOURCES)[0], -1))


@PRECISIONS
@ROTARY
@pytest.mark.parametrize("normalise", [False, True])
def test_the_soft_copy_graph_picks_torchs_pieces(random_model, int8, agreement, rotary, normalise):
    model = random_model("soft-copy", normalise_kernel=normalise, rotary=rotary)
    lengths = torch.tensor([1, 6, 11, 20, 40])
    states, mask = model(SOURCES[:1].expand(5, -1), lengths)
    expected = (states @ model.embedding.weight.T).argmax(-1)
    exported = run_graph(model, int8, SOURCES[:1], lengths=lengths.int().numpy())
    assert (exported == expected)[mask].float().mean() >= agreement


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
