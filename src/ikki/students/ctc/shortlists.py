"""Lexical shortlists (Jean et al., 2015): a sentence may write only the rare pieces that its own align to."""

from itertools import islice
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F

from ikki.corpus.alignment import learn_translation_table
from ikki.corpus.batches import Pairs, Position, write_pairs
from ikki.export.native import Shortlists
from ikki.students.ctc.network import CtcStudent

LENGTH = 16  # for each source piece

_SHORTEST_TAIL = 512  # pieces. A sentence lists a few hundred
_ALIGNED_PAIRS = 300_000
_FITTED_BATCHES, _BATCH_TOKENS = 40, 512
_RIDGE = 0.01


def learn_shortlists(model: CtcStudent, pairs: Pairs, work: Path, seed: int) -> Shortlists | None:
    """None if the tail is too short to gain from them."""
    rare, size = model.output_pieces[model.head_size :], model.shape.vocabulary_size
    if len(rare) < _SHORTEST_TAIL:
        return None
    row_of = torch.full((size,), len(rare))
    row_of[rare] = torch.arange(len(rare))
    is_rare = set(rare.tolist()).__contains__
    sample = islice(pairs, 0, None, len(pairs) // _ALIGNED_PAIRS + 1)
    kept = ((source, own) for source, target in sample if (own := list(filter(is_rare, target))))
    table = learn_translation_table(write_pairs(work, "rare", kept), size, seed)
    # A piece may also be copied.
    rows = torch.cat([row_of[:, None], row_of[torch.as_tensor(table.pieces[:, : LENGTH - 1])]], 1)
    fitted = _fit_unlisted(model, rows, pairs, seed)
    return Shortlists(rows, fitted[None, :-1], fitted[-1:])


@torch.no_grad()
def _fit_unlisted(model: CtcStudent, rows: Tensor, pairs: Pairs, seed: int) -> Tensor:
    """The log-sum-exp of the unlisted logits, by least squares on a frame's state: [D + 1], the bias last."""
    head, tail = model.projections()
    inputs, wanted = [], []
    for batch, _ in islice(pairs.stream(_BATCH_TOKENS, seed, Position()), _FITTED_BATCHES):
        source = torch.as_tensor(batch.source)
        states, mask = model(source)
        listed = torch.zeros(len(source), len(tail) + 1, dtype=torch.bool)
        listed = listed.scatter(1, rows[source].flatten(1), True)[:, :-1]  # [B, rare]
        is_rare = mask & ((states @ head.T).argmax(-1) == model.head_size) & ~listed.all(1, keepdim=True)
        logits = (states[is_rare] @ tail.T).masked_fill(listed[is_rare.nonzero()[:, 0]], -torch.inf)
        inputs.append(F.pad(states[is_rare], (0, 1), value=1))
        wanted.append(logits.logsumexp(-1))
    x, y = torch.cat(inputs).double(), torch.cat(wanted).double()
    return torch.linalg.solve(x.T @ x + _RIDGE * torch.eye(x.shape[1]), x.T @ y).float()
