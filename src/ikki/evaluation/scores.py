"""BLEU, chrF and paired significance, all through sacreBLEU."""

from collections.abc import Sequence
from typing import Any

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from ikki.errors import IkkiError
from ikki.text.languages import base_language, is_cjk, written_without_spaces


def bleu_metric(language: str | None, references: Sequence[str] | None = None) -> BLEU:
    """sacreBLEU knows how to split ja, ko and zh, by those codes alone, and takes any other by its spaces."""
    tag = language or ""
    language = (
        "" if "-Latn" in tag else "zh" if is_cjk(tag) and base_language(tag) != "ja" else base_language(tag)
    )
    by_characters = "char" if written_without_spaces(tag) and not is_cjk(tag) else None
    try:
        return BLEU(
            tokenize=by_characters,
            trg_lang=language,
            force=True,
            references=[references] if references else None,
        )
    except RuntimeError:
        raise IkkiError(
            f"scoring {language} needs a word splitter: pip install 'sacrebleu[{language}]'"
        ) from None


def _check_lengths(hypotheses: Sequence[str], references: Sequence[str]) -> None:
    """sacreBLEU would truncate the longer list in silence."""
    if len(hypotheses) != len(references) or not references:
        raise IkkiError(f"cannot score {len(hypotheses)} translations against {len(references)} references")


def bleu(hypotheses: Sequence[str], references: Sequence[str], language: str | None) -> float:
    _check_lengths(hypotheses, references)
    return bleu_metric(language).corpus_score(hypotheses, [references]).score


def chrf(hypotheses: Sequence[str], references: Sequence[str]) -> float:
    _check_lengths(hypotheses, references)
    return CHRF().corpus_score(hypotheses, [references]).score


def compare(
    systems: Sequence[tuple[str, Sequence[str]]], references: Sequence[str], language: str | None
) -> dict[str, Any]:
    """Score named systems, and test each against the first by paired bootstrap."""
    for _, hypotheses in systems:
        _check_lengths(hypotheses, references)
    metrics = {"bleu": bleu_metric(language, references), "chrf": CHRF(references=[references])}
    rows: list[dict[str, Any]] = [{"name": name} for name, _ in systems]
    signatures = {}
    for key, metric in metrics.items():
        for row, (_, hypotheses) in zip(rows, systems, strict=True):
            row[key] = metric.corpus_score(hypotheses, None).score
        signatures[key] = str(metric.get_signature())
        if len(systems) > 1:
            tested_signatures, results = PairedTest(list(systems), {key: metric}, None, test_type="bs")()
            ((name, signature),) = tested_signatures.items()
            signatures[key] = str(signature)
            for row, result in zip(rows[1:], results[name][1:], strict=True):
                # With no difference at all, sacreBLEU's count of larger differences reads as p = 0.001.
                row[f"{key}_p_value"] = 1.0 if row[key] == rows[0][key] else float(result.p_value)
    return {"systems": rows, "signatures": signatures, "sentences": len(references)}
