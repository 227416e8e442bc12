"""Fitting `runtime.doubt` on dev."""

from collections.abc import Sequence

import numpy as np

from ikki.evaluation.flaws import worst_first
from ikki.runtime.doubt import is_copy, signs
from ikki.text.segments import Result

_LEAST_LINES = 200  # fewer have too few bad ones to learn from
_MARKED_SHARE = 0.13  # of the lines, with those that have another reason
_LEAST_CHANGED_COPIES = 3
_RIDGE = 0.1
_NEWTON_STEPS = 20


def fit_doubt(
    sources: Sequence[str], results: Sequence[Result], references: Sequence[str]
) -> list[float] | None:
    """By logistic regression on whether a line is in the worst tenth by chrF."""
    is_unmarked = np.array([not each.reasons for each in results])
    if is_unmarked.sum() < _LEAST_LINES:
        return None
    table = np.array([signs(a, b.text, b.confidence) for a, b in zip(sources, results, strict=True)])
    is_bad, weights = np.zeros(len(table)), np.zeros(table.shape[1])
    is_bad[worst_first(results, references)[: len(table) // 10]] = 1
    for _ in range(_NEWTON_STEPS):
        odds = 1 / (1 + np.exp(-table @ weights))
        curvature = (table.T * odds * (1 - odds)) @ table + _RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, table.T @ (is_bad - odds) - _RIDGE * weights)
    # Marks for other reasons take from the share, but cannot crowd the worst doubts out.
    count = max(_MARKED_SHARE * len(table) - (~is_unmarked).sum(), _MARKED_SHARE * is_unmarked.sum() / 3)
    doubts = np.sort((table @ weights)[is_unmarked])
    weights[-1] -= doubts[-1 - int(count) :][:2].mean()
    return weights.tolist()


def translators_change_copies(
    sources: Sequence[str], results: Sequence[Result], references: Sequence[str]
) -> bool:
    """A spreadsheet's help translates its functions' signatures, and a programmer's manual does not."""
    changed = [
        source.split() != reference.split()
        for source, each, reference in zip(sources, results, references, strict=True)
        if is_copy(source, each.text, each.confidence)
    ]
    return sum(changed) >= _LEAST_CHANGED_COPIES and 2 * sum(changed) > len(changed)
