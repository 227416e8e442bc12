"""The native engine through its Python binding, against the torch models that it was exported from."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from difflib import SequenceMatcher
from statistics import fmean

import pytest
import torch
from safetensors.torch import load_file, save_file
from torch.nn import functional as F

from ikki import IkkiError, Translator
from ikki.corpus.ngrams import ngram_automaton
from ikki.export.native import Shortlists, write_autoregressive
from ikki.export.quantising import quantise_groups
from ikki.runtime import library, onnx_engines
from ikki.runtime.autoregressive import open_autoregressive
from ikki.runtime.manifest import read_manifest
from ikki.runtime.native import NativeEngine
from ikki.runtime.opening import open_engine
from ikki.runtime.search import NgramModel, NgramSearch
from ikki.students.ctc import export as ctc
from ikki.students.ctc.graph import student_graph
from ikki.text.pieces import END, MAX_POSITIONS, output_limit

DRAW = torch.Generator().manual_seed(0)
SOURCES = [
    torch.randint(50, 300, (length,), generator=DRAW).tolist() for length in (1, 2, 9, 9, 15, 16, 17, 40)
]
ROTARY = pytest.mark.parametrize("rotary", [False, True])
KINDS = pytest.mark.parametrize("kind", ["ctc", "autoregressive"])


@pytest.fixture
def weights(tmp_path):
    return tmp_path / "student.safetensors"


@pytest.fixture
def exported(random_model, weights):
    """A torch model and its shape. A CTC model takes both parts of its adaptive softmax."""

    @torch.no_grad()
    def export(kind, shortlists=None, **options):
        model = random_model(kind, **options)
        if kind == "autoregressive":
            return model, write_autoregressive(model, weights)
        model.gate.copy_(0.5 * model(torch.tensor(SOURCES[-1:]))[0].mean((0, 1)) + 0.3 * model.gate)
        shape = ctc.write_native(model, weights, shortlists)
        # With the same rounded weights, only the rounding of activations parts the two.
        matrices = [each.weight for each in model.modules() if isinstance(each, torch.nn.Linear)]
        for matrix in *matrices, model.output_embedding.weight, model.gate[None]:
            values, scales = quantise_groups(matrix)
            matrix.copy_(values * scales[:, None])
        return model, shape

    return export


def assert_close(rated, expected):
    """Rounding flips a random model's near ties, and a miswired layer would change most pieces."""
    ours, theirs = ([piece for ids, _ in each for piece in ids] for each in (rated, expected))
    assert len(set(theirs)) > 5
    assert SequenceMatcher(None, ours, theirs, autojunk=False).ratio() > 0.88
    same = [(mine[1], other[1]) for mine, other in zip(rated, expected, strict=True) if mine[0] == other[0]]
    assert same
    assert [sure for sure, _ in same] == pytest.approx([sure for _, sure in same], rel=0.06)


@ROTARY
@pytest.mark.parametrize(
    ("reorders", "blends", "frames"), [(False, False, 1), (False, True, 3), (True, True, 2)]
)
@pytest.mark.parametrize("penalty", [0, -1.5])
@torch.no_grad()
def test_the_ctc_student_writes_torchs_pieces(exported, weights, rotary, reorders, blends, frames, penalty):
    model, shape = exported("ctc", rotary=rotary, reorders=reorders, blends=blends, frames_per_piece=frames)
    expected = []
    for source in SOURCES[:-1]:
        states = model(torch.tensor([source]))[0][0]
        head, tail = (states @ rows.T for rows in model.projections())
        head[:, 0] -= penalty
        head, tail = head.log_softmax(-1), tail.log_softmax(-1)
        scores, rows = torch.cat([head[:, :-1], head[:, -1:] + tail], -1).max(-1)
        ids = model.output_pieces[[row for row in rows.unique_consecutive().tolist() if row]].tolist()
        expected.append((ids, (scores.sum() / len(ids)).exp().item()))
    assert_close(NativeEngine(weights, shape, blank_penalty=penalty).rate(SOURCES[:-1]), expected)


@pytest.mark.parametrize("unlisted", [-20.0, 3.0])
@torch.no_grad()
def test_a_sentence_writes_its_own_shortlist_and_shares_the_rest(exported, weights, tokenizer, unlisted):
    size, rare = len(tokenizer.pieces), len(tokenizer.pieces) - 20
    lists = torch.randint(rare + 1, (size, 5), generator=DRAW)
    model, shape = exported("ctc", Shortlists(lists, torch.zeros(1, 32), torch.tensor([unlisted])))
    expected = []
    for source in SOURCES:
        head, tail = (model(torch.tensor([source]))[0][0] @ rows.T for rows in model.projections())
        tail = tail.masked_fill(~torch.isin(torch.arange(rare), lists[source]), -torch.inf)
        head, tail = head.log_softmax(-1), F.pad(tail, (0, 1), value=unlisted).log_softmax(-1)[:, :-1]
        scores, rows = torch.cat([head[:, :-1], head[:, -1:] + tail], -1).max(-1)
        ids = model.output_pieces[[row for row in rows.unique_consecutive().tolist() if row]].tolist()
        expected.append((ids, (scores.sum() / len(ids)).exp().item()))
    engine = NativeEngine(weights, shape)
    assert_close(rated := engine.rate(SOURCES), expected)
    assert rated == [engine.rate([source])[0] for source in SOURCES]
    assert any(piece >= 20 for ids, _ in rated for piece in ids)


def test_the_search_finds_what_it_does_from_the_float_graph(exported, weights, tmp_path):
    model, shape = exported("ctc")
    (tmp_path / "graph").write_bytes(student_graph(model, int8=False))
    arrays = ngram_automaton(SOURCES, shape.vocabulary_size)
    search = NgramSearch(NgramModel([*map(bytearray, arrays.values())], "arrays"), 0.6, 3)
    graph = onnx_engines.CandidatesEngine(onnx_engines.open_session(tmp_path / "graph"), search)
    rated = NativeEngine(weights, shape, search=search).rate(SOURCES)
    assert_close(rated, [graph.rate([source])[0] for source in SOURCES])
    assert [ids for ids, _ in rated] != NativeEngine(weights, shape).translate(SOURCES)


@ROTARY
@pytest.mark.parametrize("pieces", [None, [*range(50, 300)]])
@pytest.mark.parametrize("beam", [1, 5])
@torch.no_grad()
def test_the_autoregressive_student_has_torchs_probabilities(exported, weights, rotary, pieces, beam):
    model, shape = exported("autoregressive", rotary=rotary, target_pieces=pieces)
    for source, (ids, sure) in zip(SOURCES, NativeEngine(weights, shape, beam).rate(SOURCES), strict=True):
        written = ids if len(ids) == output_limit(len(source)) else [*ids, END]
        table = (model(torch.tensor([source]), torch.tensor([ids]))[0] @ model.projection().T)[: len(written)]
        table[0, END] = -torch.inf  # no translation is empty
        table = table.log_softmax(-1)
        chosen = table.gather(1, model.rows_of(torch.tensor(written), model.output_pieces)[:, None])[:, 0]
        assert sure == pytest.approx(chosen.mean().exp().item(), rel=0.04)
        assert beam > 1 or (table.amax(-1) - chosen).max() < 0.08


@pytest.mark.parametrize("beam", [1, 4])
def test_a_trained_autoregressive_student_decodes_as_ctranslate2_does(autoregressive_run, sources, beam):
    folder = autoregressive_run / "model"
    manifest = read_manifest(folder)
    system = manifest.systems["student"]
    ids = [*map(system.open_tokenizers(folder)[0].encode, sources)]
    peer = open_autoregressive(folder, system.portable, 1, beam)
    ours = open_engine(folder, manifest, system, 1, beam, "cpu").rate(ids)
    pairs = [(mine, peer.rate([source])[0]) for source, mine in zip(ids, ours, strict=True)]
    assert fmean(mine[0] == theirs[0] for mine, theirs in pairs) >= 0.95
    assert fmean(abs(mine[1] - theirs[1]) for mine, theirs in pairs) < 0.005


def test_a_trained_teacher_runs_natively_with_the_alternatives_of_ctranslate2(model, sources):
    manifest = read_manifest(model)
    system = manifest.systems["teacher"]
    assert (system.engine, system.portable.path) == ("native", "teacher")
    ids = [*map(system.open_tokenizers(model)[0].encode, sources)]
    peer, ours = (
        open_autoregressive(model, system.portable, 1),
        open_engine(model, manifest, system, 1, 1, "cpu"),
    )
    assert (
        fmean(mine == peer.translate([each])[0] for each, mine in zip(ids, ours.translate(ids), strict=True))
        >= 0.95
    )
    shared = []
    for source, mine in zip(ids, ours.alternatives(ids), strict=True):
        assert mine == ours.alternatives([source])[0] == sorted(mine, key=lambda each: -each[1])
        theirs = [pieces for pieces, _ in peer.alternatives([source])[0]]
        shared.append(sum(pieces in theirs for pieces, _ in mine) / 4)
    assert fmean(shared) >= 0.85


def test_on_cuda_a_ctc_student_is_its_graph(model, sources, monkeypatch):
    opened, on_cpu = [], onnx_engines.open_session
    monkeypatch.setattr(onnx_engines, "open_session", lambda *given: opened.append(given) or on_cpu(given[0]))
    graph, native = (Translator(model, device=device).translate(sources) for device in ("cuda:1", "cpu"))
    assert opened == [(model / "student.onnx", "cuda:1")]
    assert fmean(map(str.__eq__, graph, native)) >= 0.9


@KINDS
def test_no_kernel_batch_or_thread_changes_a_bit(exported, weights, kind, monkeypatch):
    _, shape = exported(kind, rotary=True)
    expected = [NativeEngine(weights, shape, beam=2).rate([source])[0] for source in SOURCES]
    for kernel in library.kernels():
        monkeypatch.setenv("IKKI_KERNEL", kernel)
        engine = NativeEngine(weights, shape, beam=2)
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(engine.rate, [SOURCES * 3] * 4)) == [expected * 3] * 4
    assert engine.rate([]) == []


def test_a_kernel_that_the_processor_lacks_is_refused(exported, weights, monkeypatch):
    monkeypatch.setenv("IKKI_KERNEL", "abacus")
    with pytest.raises(IkkiError, match=r"'abacus'.*portable"):
        NativeEngine(weights, exported("ctc")[1])


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_translator_works_in_the_child_of_a_fork(model, sources):
    translator, context = Translator(model, threads=2), multiprocessing.get_context("fork")
    expected, (answers, answer) = translator.translate(sources * 5), context.Pipe(duplex=False)
    child = context.Process(target=lambda: answer.send(translator.translate(sources * 5)), daemon=True)
    child.start()
    assert answers.poll(60)
    assert answers.recv() == expected
    child.join()


@KINDS
def test_lengths_and_pieces_are_checked(exported, weights, kind):
    engine = NativeEngine(weights, shape := exported(kind)[1])
    assert all(engine.translate([[60] * (MAX_POSITIONS - 1), [shape.vocabulary_size - 1]]))
    for source, fault in (
        ([60] * MAX_POSITIONS, "length"),
        ([-1], "piece"),
        ([shape.vocabulary_size], "piece"),
    ):
        with pytest.raises(IkkiError, match=fault):
            engine.translate([[60], source])


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        (
            "expand.weight",
            lambda old: old.T.contiguous(),
            r"expand\.weight is I8 \[32, 64\], not I8 \[64, 32\]",
        ),
        ("expand.bias", lambda old: old.int(), r"expand\.bias is I32"),
        ("expand.bias", None, r"no tensor expand\.bias"),
        ("surplus", lambda _: torch.zeros(1), "surplus"),
        ("expand.weight", lambda old: torch.full_like(old, 17), "out of range"),
        ("expand.scale", lambda old: old * torch.nan, "out of range"),
        ("output_pieces", lambda old: old * 100, "out of range"),
        ("common.scale", lambda old: torch.full_like(old, 3e38), "overflow"),
    ],
)
def test_spoilt_weights_are_refused_by_name(exported, weights, name, spoil, message):
    _, shape = exported("ctc")
    tensors = {key: tensor.clone() for key, tensor in load_file(weights).items()}
    old = tensors.pop(name, None)
    save_file(tensors | ({name: spoil(old)} if spoil else {}), weights)
    with pytest.raises(IkkiError, match=rf"student\.safetensors.*{message}"):
        NativeEngine(weights, shape).translate(SOURCES)
