"""The report of a grid: its table, and a chart along each key that takes numbers."""

from collections import defaultdict
from typing import Any

from ikki.report.charts import Chart, Line, length_points
from ikki.report.page import Section, render

Run = dict[str, Any]

_MAX_LINES = 8

OVER_SEEDS = "The mean, and the sample standard deviation."


def grid_rows(table: dict[str, Any]) -> list[dict[str, Any]]:
    """Headings break where a narrow column should."""
    runs, split = table["runs"], scored_split(table)
    rows = []
    for run in runs:
        row = {"recipe": run["recipe"]} if len({other["recipe"] for other in runs}) > 1 else {}
        row |= {key: str(value) for key, value in run["settings"].items()}
        row |= {f"{name}\nBLEU": f"{run[name]['bleu']:.2f}" for name in ("dev", "test") if name in run}
        for baseline, tested in zip(table["baselines"], run["p_values"], strict=True):
            row["p against\n" + ", ".join(map(str, baseline.values()))] = tested and f"{tested['bleu']:.3f}"
        row[f"{split}\nchrF"] = run.get(split) and f"{run[split]['chrf']:.2f}"
        row |= {f"{name}\nloss": f"{loss:.3f}" for name, loss in run.get("losses", {}).items()}
        if "gold_lengths" in run:
            row["BLEU with\ngold lengths"] = f"{run['gold_lengths']['bleu']:.2f}"
        rows.append(row | {f"accuracy\n{task}": f"{score:.1f}" for task, score in run["accuracy"].items()})
    return rows


def seed_rows(table: dict[str, Any]) -> list[dict[str, Any]]:
    groups, rows = table["over_seeds"], []
    for group in groups:
        row = {"recipe": group["recipe"]} if len({other["recipe"] for other in groups}) > 1 else {}
        row |= {key: str(value) for key, value in group["settings"].items()} | {
            "seeds": str(len(group["seeds"]))
        }
        for split, name in ("dev", "BLEU"), ("test", "BLEU"), (scored_split(table), "chrF"):
            if split in group:
                row[f"{split}\n{name}"] = "{mean:.2f} ± {sd:.2f}".format_map(group[split][name.lower()])
        rows.append(row)
    return rows


def scored_split(table: dict[str, Any]) -> str:
    return "test" if all("test" in run for run in table["runs"]) else "dev"


def grid_page(table: dict[str, Any]) -> str:
    runs, split = table["runs"], scored_split(table)
    keys = [key for key in runs[0]["settings"] if key != "seed" and _takes_numbers(runs, key)]
    sections = [
        Section(
            "Loss",
            "For each piece of the teacher's translations, with no dropout and no label smoothing.",
            [chart for key in keys for chart in _loss_chart(runs, key)],
        ),
        Section(
            "BLEU",
            f"On {split}. A gold length is that of the reference, which no real translation can know.",
            [chart for key in keys for chart in _bleu_chart(runs, key, split)] + _length_chart(runs, split),
        ),
        Section("Over seeds", OVER_SEEDS, rows=seed_rows(table)),
        Section("Runs", f"p: paired bootstrap of {split} BLEU.", rows=grid_rows(table)),
    ]
    return render(f"ikki: a grid of {len(runs)} {table['system']}s", sections)


def _takes_numbers(runs: list[Run], key: str) -> bool:
    values = [run["settings"][key] for run in runs]
    return all(type(value) in (int, float) for value in values) and len(set(values)) > 1


def _name(run: Run, runs: list[Run], leaving_out: str = "") -> str:
    """A label for a run, from the settings in which it differs from the others."""
    words = [run["recipe"]] if any(other["recipe"] != run["recipe"] for other in runs) else []
    for key, value in run["settings"].items():
        if key != leaving_out and any(other["settings"][key] != value for other in runs):
            words.append(f"{key.rpartition('.')[2]} {value}")
    return ", ".join(words)


def _series(runs: list[Run], key: str) -> dict[str, list[Run]]:
    """Runs that differ in `key` alone."""
    series = defaultdict(list)
    for run in sorted(runs, key=lambda run: run["settings"][key]):
        series[_name(run, runs, key)].append(run)
    return {name: members for name, members in series.items() if len(members) > 1}


def _distinct_models(runs: list[Run]) -> list[Run]:
    """Runs that differ only in decoding share a model."""
    return [run for number, run in enumerate(runs) if run["model"] not in (r["model"] for r in runs[:number])]


def _charted(title: str, across: str, up: str, lines: list[Line], dashed: list[Line]) -> list[Chart]:
    return [Chart(title, across, up, lines + dashed)] if 0 < len(lines) <= _MAX_LINES else []


def _loss_chart(runs: list[Run], key: str) -> list[Chart]:
    lines: list[Line] = []
    dashed = []
    for name, members in _series(_distinct_models([run for run in runs if "losses" in run]), key).items():
        training, held_out = (
            [(run["settings"][key], list(run["losses"].values())[side]) for run in members] for side in (0, 1)
        )
        dashed.append(Line(f"training {name}", training, len(lines)))
        lines.append(Line(f"{list(members[0]['losses'])[1]} {name}", held_out))
    return _charted("Training and held-out loss", key, "loss", lines, dashed)


def _bleu_chart(runs: list[Run], key: str, split: str) -> list[Chart]:
    lines: list[Line] = []
    dashed = []
    for name, members in _series(runs, key).items():
        if "gold_lengths" in members[0] and len(_distinct_models(members)) == 1:
            gold = [(run["settings"][key], run["gold_lengths"]["bleu"]) for run in members]
            dashed.append(Line(f"{name}, gold lengths".lstrip(", "), gold, len(lines)))
        lines.append(Line(name, [(run["settings"][key], run[split]["bleu"]) for run in members]))
    return _charted(f"BLEU against {key}", key, "BLEU", lines, dashed)


def _length_chart(runs: list[Run], split: str) -> list[Chart]:
    gold = all("gold_lengths" in run for run in runs)
    runs = _distinct_models(runs) if gold else runs
    groups = [run["gold_lengths" if gold else split]["bleu_by_length"] for run in runs]
    if any([group[:2] for group in each] != [group[:2] for group in groups[0]] for each in groups):
        return []  # the runs count lengths in different pieces
    lines = [Line(_name(run, runs), length_points(each)) for run, each in zip(runs, groups, strict=True)]
    title = "BLEU by source length" + (", with gold lengths" if gold else "")
    return _charted(title, "source pieces (sentences)", "BLEU", lines, [])
