"""Running a grid's cells over one store, and testing each against its baselines."""

import json
import logging
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from ikki.errors import IkkiError
from ikki.evaluation.scores import compare
from ikki.files import write_json, write_text
from ikki.pipeline import run
from ikki.pipeline.folders import exclusive
from ikki.pipeline.grid_file import Cell, Grid
from ikki.pipeline.stages import analyse, report, score
from ikki.pipeline.store import Store
from ikki.report.grid_page import grid_page
from ikki.training.hardware import choose_hardware
from ikki.training.ranks import launched_with_others

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Result:
    row: dict[str, Any]
    translations: list[str]  # of test or, if the recipe has none, of dev
    references: list[str]


def run_grid(grid: Grid, folder: Path, store: Path | None = None) -> dict[str, Any]:
    for cell in grid.cells:
        run.first_plan(cell.recipe)
        if not cell.recipe.trains_teacher:
            raise IkkiError(f"a grid's runs must train their own teacher, and {cell.name} does not")
    if launched_with_others():
        raise IkkiError("a grid runs in one process. Under torchrun, run ikki train with the grid's --store")
    with exclusive(folder, "grid"):
        results = []
        for number, cell in enumerate(grid.cells, 1):
            logger.info("grid: run %d of %d, %s", number, len(grid.cells), cell.name)
            try:
                results.append(_run_cell(cell, grid.system, folder / cell.name, store or folder / "stages"))
            except IkkiError as error:
                raise IkkiError(f"in the grid's run {cell.name}: {error}") from None
        for cell, result in zip(grid.cells, results, strict=True):
            rivals = (grid.baseline_of(cell, baseline) for baseline in grid.baselines)
            result.row["p_values"] = [
                None if rival is None else _p_values(results[rival], result, cell.recipe.target)
                for rival in rivals
            ]
        table = {"system": grid.system, "baselines": grid.baselines, "runs": [each.row for each in results]}
        table["over_seeds"] = over_seeds([each.row for each in results])
        write_json(folder / "grid.json", table)
        write_text(folder / report.PAGE, grid_page(table))
    return table


def over_seeds(runs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The mean and the sample standard deviation of each group of runs that differ in their seed alone."""
    groups = defaultdict(list)
    for row in runs:
        others = {key: value for key, value in row["settings"].items() if key != "seed"}
        groups[row["recipe"], json.dumps(others)].append(row)
    summaries = []
    for (recipe, settings), rows in groups.items():
        seeded = {row["settings"].get("seed"): row for row in rows}
        if len(seeded) > 1:
            summaries.append({"recipe": recipe, "settings": json.loads(settings), "seeds": list(seeded)})
            for split in filter(rows[0].get, ["dev", "test"]):
                scores = {name: [row[split][name] for row in seeded.values()] for name in ("bleu", "chrf")}
                spreads = {name: {"mean": fmean(each), "sd": stdev(each)} for name, each in scores.items()}
                summaries[-1][split] = spreads
    return summaries


def _run_cell(cell: Cell, system: str, folder: Path, store: Path) -> _Result:
    outputs = run.train(cell.recipe, folder, "convert" if system == "teacher" else "export", store)
    outputs["teacher"] = outputs.get("backtranslation", outputs["teacher"])
    given = run.first_plan(cell.recipe).recipe, choose_hardware(cell.recipe.hardware), outputs
    scored = Store(store).obtain(score.Score(*given))
    pretrained = outputs["pretrain"].summary["dev"] if "pretrain" in outputs else {}
    row = {
        "recipe": cell.path.stem,
        "settings": cell.values,
        "folder": folder.name,
        "model": outputs[system].folder.name,
        **scored.summary,
        **(Store(store).obtain(analyse.Analyse(*given)).summary if system == "student" else {}),
        "accuracy": {task: score for task, score in pretrained.items() if "/" in task},
    }
    split = "test" if "test" in scored.summary else "dev"
    return _Result(row, list(scored.lines(split)), outputs["clean"].split(split)[1])


def _p_values(baseline: _Result, result: _Result, language: str) -> dict[str, float] | None:
    if baseline is result or baseline.references != result.references:
        return None
    systems = [("baseline", baseline.translations), ("run", result.translations)]
    tested = compare(systems, result.references, language)["systems"][1]
    return {metric: tested[f"{metric}_p_value"] for metric in ("bleu", "chrf")}
