"""The pipeline: the stages in order, and the run folder that gathers their results."""

import logging
from collections.abc import Iterator
from pathlib import Path

from ikki.errors import IkkiError
from ikki.evaluation.scores import bleu_metric
from ikki.files import write_json
from ikki.pipeline.folders import check_replaceable, exclusive_run, publish_model
from ikki.pipeline.presets import teacher_settings
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.stages import clean, convert, distil, export, prepare, report, student, teacher, tokenizer
from ikki.pipeline.store import Output, Store
from ikki.training.hardware import Hardware, choose_hardware

STAGES = "clean", "tokenizer", "prepare", "teacher", "convert", "distil", "student", "export", "report"

logger = logging.getLogger(__name__)


def train(recipe: Recipe, run: Path, until: str | None = None, store: Path | None = None) -> None:
    """Run the stages up to `until`, reusing those that the store holds already."""
    if until not in (None, *STAGES):
        raise IkkiError(f"there is no stage {until!r}; the stages are {', '.join(STAGES)}")
    # Faults that would otherwise show only once the data is prepared, or after hours of training.
    hardware = choose_hardware(recipe.hardware)
    teacher_settings(recipe, target_pieces=1)
    bleu_metric(recipe.target)
    with exclusive_run(run):
        check_replaceable(run / "model")
        metrics = {}
        outputs = _run_stages(recipe, Store(store or run / "stages"), hardware)
        for stage, output in zip(STAGES, outputs, strict=True):
            metrics[stage] = output.summary | {"seconds": output.seconds, "folder": output.folder.name}
            if stage == "export":
                publish_model(output.folder / export.FOLDER, run / "model")
                logger.info("export: the model is in %s", run / "model")
            if stage == until:
                break
        write_json(run / "metrics.json", metrics)


def _run_stages(recipe: Recipe, store: Store, hardware: Hardware) -> Iterator[Output]:
    yield (cleaned := clean.run(recipe, store))
    yield (pieces := tokenizer.run(recipe, store, cleaned))
    yield (prepared := prepare.run(recipe, store, cleaned, pieces))
    yield (taught := teacher.run(recipe, store, hardware, pieces, prepared))
    yield (converted := convert.run(store, pieces, prepared, taught))
    yield (distilled := distil.run(recipe, store, pieces, prepared, converted))
    yield (learnt := student.run(recipe, store, hardware, pieces, prepared, taught, distilled))
    yield (exported := export.run(recipe, store, cleaned, pieces, taught, converted, distilled, learnt))
    yield report.run(recipe, store, cleaned, exported)
