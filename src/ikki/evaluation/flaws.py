"""What BLEU does not see: made-up words, misplaced tags, the lines marked for review, and the worst ones."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sacrebleu.metrics import CHRF

from ikki.evaluation.choosing import made_up_share
from ikki.evaluation.scores import chrf
from ikki.text.cooccurrence import without_markup
from ikki.text.inline import tagged_parts
from ikki.text.segments import Result


def tag_placement(
    sources: Sequence[str], written: Sequence[str], references: Sequence[str]
) -> dict[str, Any]:
    """The percentage of tagged lines that keep all their tags, and chrF inside those that a reference has."""
    whole, spans = [], []
    for source, ours, theirs in zip(
        *(map(tagged_parts, side) for side in (sources, written, references)), strict=True
    ):
        if counts := {tags: len(held) for tags, held in source.items()}:
            whole.append(counts == {tags: len(held) for tags, held in ours.items()})
            shared = [tags for tags, count in counts.items() if len(theirs[tags]) == count]
            spans += [
                [" ".join(held for _, held, _ in side[tags]) for side in (ours, theirs)] for tags in shared
            ]
    scores = {"tags_whole": 100 * sum(whole) / len(whole)} if whole else {}
    return scores | ({"tags_chrf": chrf(*zip(*spans, strict=True))} if spans else {})


def worst_first(results: Sequence[Result], references: Sequence[str]) -> list[int]:
    """The lines' places, by chrF without tags and access keys, which would lift a wrong label."""
    metric, pairs = CHRF(), zip(results, references, strict=True)
    scores = [metric.sentence_score(without_markup(a.text), [without_markup(b)]).score for a, b in pairs]
    return sorted(range(len(scores)), key=scores.__getitem__)


def flaws(sources: Sequence[str], results: Sequence[Result], references: Sequence[str]) -> dict[str, Any]:
    """Shares are percentages of lines."""
    worst = worst_first(results, references)[: max(len(results) // 10, 1)]
    # What follows a colon names the words.
    sorts = (
        sort for each in results for sort in {reason.partition(": ")[0]: None for reason in each.reasons}
    )
    return {
        "made_up": made_up_share(results),
        **tag_placement(sources, [each.text for each in results], references),
        "marked": 100 * sum(bool(each.reasons) for each in results) / len(results),
        "worst_tenth_marked": 100 * sum(bool(results[place].reasons) for place in worst) / len(worst),
        "reasons": dict(Counter(sorts).most_common()),
    }
