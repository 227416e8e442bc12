"""Fitting `runtime.doubt` on dev."""

from collections.abc import Sequence

import numpy as np

from ikki.evaluation.flaws import worst_first
from ikki.runtime.doubt import Doubt
from ikki.text.segments import Result

_LEAST_LINES = 200  # fewer have too few bad ones to learn from
_MARKED_SHARE = 0.13  # of the lines, with those that have another reason
# Where other reasons use that up, a line that is nearly twice as likely as most to be bad is still marked.
_LIKELY, _MOST_LIKELY_SHARE = 0.18, 0.1
_LEAST_CHANGED_COPIES = 3
_RIDGE = 0.1
_NEWTON_STEPS = 20


def fit_doubt(
    doubt: Doubt,
    sources: Sequence[str],
    results: Sequence[Result],
    references: Sequence[str],
    marks_copies: bool = False,
) -> list[float] | None:
    """By logistic regression on whether a line is in the worst tenth by chrF.

    Lines with another reason are left out, and so are those too sure to be marked. A bad copy has a
    confidence of 1, and would teach that a confidence says nothing.
    """
    lines = [(source, each.text, each.confidence) for source, each in zip(sources, results, strict=True)]
    unmarked = [
        place
        for place, (source, text, _) in enumerate(lines)
        if not (results[place].reasons or (marks_copies and doubt.is_copy([source], text)))
    ]
    if len(unmarked) < _LEAST_LINES:
        return None
    if not (open_lines := [place for place in unmarked if doubt.may_be_unsure(*lines[place])]):
        return None
    table = np.array([doubt.signs(*lines[place]) for place in open_lines])
    is_bad = np.isin(open_lines, worst_first(results, references)[: len(lines) // 10])
    weights = np.zeros(table.shape[1])
    for _ in range(_NEWTON_STEPS):
        odds = 1 / (1 + np.exp(-table @ weights))
        curvature = (table.T * odds * (1 - odds)) @ table + _RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, table.T @ (is_bad - odds) - _RIDGE * weights)
    likely = min(np.sum(table @ weights > np.log(_LIKELY / (1 - _LIKELY))), _MOST_LIKELY_SHARE * len(lines))
    count = max(_MARKED_SHARE * len(lines) - (len(lines) - len(unmarked)), likely)
    doubts = np.sort(table @ weights)
    weights[0] -= doubts[-1 - int(count) :][:2].mean()
    return weights.tolist()


def translators_change_copies(
    doubt: Doubt, sources: Sequence[str], results: Sequence[Result], references: Sequence[str]
) -> bool:
    """A spreadsheet's help translates its functions' signatures, and a programmer's manual does not."""
    changed = [
        source.split() != reference.split()
        for source, each, reference in zip(sources, results, references, strict=True)
        if doubt.is_copy([source], each.text) and not each.reasons
    ]
    return sum(changed) >= _LEAST_CHANGED_COPIES and 2 * sum(changed) > len(changed)
