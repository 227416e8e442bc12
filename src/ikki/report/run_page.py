"""The report of one run."""

from itertools import pairwise
from typing import Any

from ikki.report.charts import Chart, Line, length_points
from ikki.report.page import Section, render

Summary = dict[str, Any]
Rows = list[dict[str, str]]

_FLAWS = {
    "made_up": "lines with a made-up word, %",
    "tags_whole": "lines with all their tags, %",
    "tags_chrf": "chrF inside tags",
    "marked": "lines marked for review, %",
    "worst_tenth_marked": "of the worst tenth, marked, %",
}
_MORE_TEXT = {
    "rehearse": "the old domain",
    "monolingual": "mono_target",
    "backtranslation": "back-translated in the last round",
    "real-pairs": "real sentences, for the student",
}


def run_page(languages: tuple[str, str], stages: dict[str, Summary], samples: Rows, worst: Rows) -> str:
    """`stages` holds each stage's summary, as `metrics.json` does."""
    report = stages["report"]
    split = "test" if "test" in report else "dev"
    by_length = [Line(mode, length_points(groups)) for mode, groups in report["bleu_by_length"].items()]
    sections = [
        _quality_and_speed(report, split),
        Section(
            "Where the quality goes",
            f"On {split}. The cascade sends the student's least sure sentences to the teacher.",
            [
                Chart("BLEU by source length", "source pieces (sentences)", "BLEU", by_length),
                *_cascade(report),
            ],
        ),
        *_flaws(report["flaws"], split),
        *_domains(stages),
        *_rounds(stages),
        *_real_pairs(stages),
        Section("Learning curves", "On dev, in training precision.", _curves(stages)),
        Section("Data", "Lines kept, and lines dropped for each reason.", rows=_data(stages)),
        Section("Samples", f"Evenly spaced lines of {split}.", rows=samples, prose=True),
        Section(
            "The worst translations", f"The student's lowest by chrF on {split}.", rows=worst, prose=True
        ),
    ]
    return render("ikki: {} to {}".format(*languages), sections)


def _quality_and_speed(report: Summary, split: str) -> Section:
    scores = {row["name"]: row for row in report[split]["systems"]}
    speeds = report["speed"]["modes"]
    rows = [
        {
            "mode": mode,
            "BLEU": f"{row['bleu']:.2f}",
            "p against the first": "bleu_p_value" in row and f"{row['bleu_p_value']:.3f}",
            "chrF": f"{row['chrf']:.2f}",
            "one sentence, ms": f"{1000 / speeds[mode]['alone']:.2f}",
            "in bulk, a second": f"{speeds[mode]['bulk']:,.0f}",
        }
        for mode, row in scores.items()
    ]
    charts = [
        Chart(
            title,
            "sentences a second",
            "BLEU",
            [Line(mode, [(speeds[mode][way], row["bleu"])]) for mode, row in scores.items()],
            from_zero=True,
        )
        for way, title in (("alone", "One sentence at a time"), ("bulk", "In bulk"))
    ]
    note = (
        f"{report[split]['sentences']:,} {split} sentences. Speeds are a quick reading on one thread of "
        f"{report['speed']['processor']}, taken as the run ended; ikki bench measures them with more care. "
        f"BLEU {report[split]['signatures']['bleu']}"
    )
    return Section("Quality against speed", note, charts, rows)


def _flaws(flaws: dict[str, Summary], split: str) -> list[Section]:
    scores = [
        {"mode": mode} | {title: f"{found[key]:.1f}" for key, title in _FLAWS.items() if key in found}
        for mode, found in flaws.items()
    ]
    reasons = [
        {"reason": reason} | {mode: f"{found['reasons'].get(reason, 0):,}" for mode, found in flaws.items()}
        for reason in dict.fromkeys(reason for found in flaws.values() for reason in found["reasons"])
    ]
    note = (
        f"On {split}. A word counts as made up if the model's lexicon refuses it. The worst tenth is by chrF."
    )
    return [
        Section("What BLEU does not see", note, rows=scores),
        Section("Why lines are marked", f"Lines of {split}, for each reason.", rows=reasons),
    ]


def _domains(stages: dict[str, Summary]) -> list[Section]:
    if "old dev" not in (report := stages["report"]):
        return []
    rows = [
        {"mode": new["name"], "new domain": f"{new['bleu']:.2f}", "old domain": f"{old['bleu']:.2f}"}
        for new, old in zip(report["dev"]["systems"], report["old dev"]["systems"], strict=True)
    ]
    note = "BLEU on each domain's dev set."
    if stages["rehearse"]["invented"]:
        note += " The old text was not found, so its references are the earlier teacher's translations."
    return [Section("Both domains", note, rows=rows)]


def _rounds(stages: dict[str, Summary]) -> list[Section]:
    if not (last := stages.get("backtranslation")):
        return []
    names = ["Real pairs", "Real pairs, in both directions"]
    names += [f"Round {number}" for number in range(1, len(last["merits"]))]
    scores = [last["baseline"], *last["merits"]]
    gains = ["", *(f"{after - before:+.2f}" for before, after in pairwise(scores))]
    rows = [
        {"model": name, "BLEU": f"{score:.2f}", "gain": gain}
        for name, score, gain in zip(names, scores, gains, strict=True)
    ]
    kept = "last" if last["helped"] else "first, since the rounds did not help"
    return [Section("Back-translation", f"On dev. The teacher is the {kept}.", rows=rows)]


def _real_pairs(stages: dict[str, Summary]) -> list[Section]:
    if "after" not in (tried := stages.get("real-pairs", {})):
        return []
    names = {"before": "The teacher's translations", "after": "The real pairs too"}
    rows = [{"the student learnt from": name, "BLEU": f"{tried[key]:.2f}"} for key, name in names.items()]
    note = f"On dev. The model has the {'second' if tried['helped'] else 'first'}."
    return [Section("Real pairs", note, rows=rows)]


def _cascade(report: Summary) -> list[Chart]:
    lines = [
        Line(name, [(100 * share, score) for share, score in curve])
        for name, curve in report["cascade_curves"].items()
    ]
    return [Chart("The cascade", "sentences sent to the teacher, %", "BLEU", lines)] if lines else []


def _curves(stages: dict[str, Summary]) -> list[Chart]:
    def line(stage: str, score: str, name: str) -> Line:
        return Line(name, [(each["step"], each[score]) for each in stages[stage]["validations"]])

    trained = [stage for stage in ("teacher", "student") if "validations" in stages.get(stage, {})]
    charts = [
        Chart(
            title,
            "step",
            up,
            [line(stage, score, stage) for stage in trained if score in stages[stage]["dev"]],
        )
        for title, score, up in (("Dev BLEU", "bleu", "BLEU"), ("Dev loss", "loss", "loss for each piece"))
    ]
    if "validations" in stages.get("pretrain", {}):
        tasks = [line("pretrain", task, task) for task in stages["pretrain"]["dev"] if "/" in task]
        charts.append(Chart("Pre-training", "step", "accuracy, %", tasks))
    return charts


def _data(stages: dict[str, Summary]) -> Rows:
    own_teacher = "teacher" in stages and "extend" not in stages
    counted = stages["clean"]["lines"] | (stages["prepare"]["lines"] if own_teacher else {})
    for language, counts in stages.get("gather", {}).get("lines", {}).items():
        counted[f"pre-training, {language}"] = counts
    for stage, name in _MORE_TEXT.items():
        counted[name] = stages.get(stage, {}).get("lines", {})
    # Without a teacher of its own, a run prepares the text that it has distilled.
    taught = stages["distil"]["lines"] if own_teacher else stages["prepare"]["lines"]["train"]
    counted["the teacher's translations"] = taught
    return [
        {"text": name, "kept": "0"} | {why.replace("_", " "): f"{n:,}" for why, n in counts.items() if n}
        for name, counts in counted.items()
        if any(counts.values())
    ]
