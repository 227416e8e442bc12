"""`ikki init`, `ikki train`, `ikki grid` and `ikki demo`."""

import json
import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ikki.cli.options import Json
from ikki.errors import IkkiError
from ikki.installation import need_extra
from ikki.runtime.translator import Translator
from ikki.text.lines import read_lines

if TYPE_CHECKING:
    from ikki.pipeline.dry_run import Forecast

Run = Annotated[Path, typer.Option(help="The run folder: new, empty, or from an earlier run.")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a recipe key. Repeatable.")
]
SharedStore = Annotated[
    Path | None, typer.Option(help="A stage store that runs share; OUT/stages by default.")
]
_TRAIN_HELP = "A folder, glob or file of translations. Repeatable. Two of plain text are source and target."
_DEV_HELP = "A dev set: one file with both languages; or twice, the source file and then the target."

_STARTER_SAMPLES = ["猫が好きです。", "駅はどこですか。", "明日は雨が降ると思います。"]

logger = logging.getLogger(__name__)


class Preset(StrEnum):
    demo = "demo"
    cpu = "cpu"
    base = "base"
    big = "big"


@contextmanager
def _training(run: Path) -> Iterator[None]:
    need_extra("train", "training", "torch", "pydantic", "safetensors", "tensorboard", "onnx", "matplotlib")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # how schedulers say Ctrl-C
    try:
        yield
    except KeyboardInterrupt:
        logger.info("Interrupted. The work so far is saved in %s; run the same command again to resume.", run)
        raise typer.Exit(130) from None
    except OSError as error:
        raise IkkiError(
            f"{error}. The work so far is kept; mend this, then run the same command to resume"
        ) from None


def init(
    source: Annotated[str, typer.Option(help="The source language's code.")] = "en",
    target: Annotated[str, typer.Option(help="The target language's code.")] = "de",
    train: Annotated[list[Path] | None, typer.Option(help=_TRAIN_HELP)] = None,
    dev: Annotated[list[Path] | None, typer.Option(help=_DEV_HELP)] = None,
    test: Annotated[list[Path] | None, typer.Option(help="A test set, given like --dev.")] = None,
    mono: Annotated[list[Path] | None, typer.Option(help="Monolingual source text. Repeatable.")] = None,
    mono_target: Annotated[
        list[Path] | None, typer.Option(help="Monolingual target text. Repeatable.")
    ] = None,
    teacher: Annotated[
        str | None,
        typer.Option(
            metavar="ID", help="A Hugging Face model or a folder to borrow, and fine-tune on --train."
        ),
    ] = None,
    preset: Annotated[Preset, typer.Option(help="The model sizes and budgets.")] = Preset.cpu,
    out: Annotated[Path, typer.Option("--out", "-o", help="The recipe to write.")] = Path("recipe.toml"),
) -> None:
    """Write a commented recipe for your files."""
    from ikki.recipe.template import write_recipe

    write_recipe(
        out,
        (source, target),
        preset,
        {"train": train or [], "dev": dev or [], "test": test or []},
        {"mono_source": mono or [], "mono_target": mono_target or []},
        teacher,
    )
    first = "" if train or (teacher and mono) else "name your files in it, then "
    logger.info(
        "Wrote %s, for %s to %s. Next, %srun: ikki train %s --out run", out, source, target, first, out
    )


def train(
    recipe: Annotated[Path, typer.Argument(help="A TOML recipe; `ikki init` writes one.")],
    out: Run,
    overrides: Overrides = None,
    until: Annotated[
        str | None, typer.Option(metavar="STAGE", help="Stop after this stage, such as teacher.")
    ] = None,
    store: SharedStore = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the plan; train and download nothing.")
    ] = False,
) -> None:
    """Turn a recipe's corpora into a model. Run it again to resume."""
    with _training(out):
        from ikki.recipe.reading import load_recipe

        loaded = load_recipe(recipe, overrides or [])  # before the seconds that torch takes to import
        from ikki.pipeline import dry_run as planning
        from ikki.pipeline import run

        if dry_run:
            _print_forecast(planning.dry_run(loaded, out, until, store))
        else:
            run.train(loaded, out, until, store)


def _print_forecast(forecast: "Forecast") -> None:
    print(forecast.recipe)
    for step in forecast.steps:
        time = f" ({_duration(step.seconds)})" if step.seconds is not None else ""
        print(f"{step.stage:<10} " + (f"to run{time}: {step.why}" if step.why else "reused"))
    if to_run := [step for step in forecast.steps if step.why]:
        untimed = ", ".join(step.stage for step in to_run if step.seconds is None)
        total = _duration(sum(step.seconds or 0 for step in to_run))
        print(
            f"\nRough time: {total} on {forecast.hardware}"
            + (f", not counting {untimed}." if untimed else ".")
        )
    else:
        print("\nNothing needs to run.")
    sys.stdout.flush()
    for warning in forecast.warnings:
        logger.warning("%s", warning)


def _duration(seconds: float) -> str:
    for unit, size in ("days", 86_400), ("hours", 3_600), ("minutes", 60):
        if seconds >= 2 * size:
            return f"about {seconds / size:.0f} {unit}"
    return "about a minute" if seconds >= 30 else "seconds"


def grid(
    file: Annotated[Path, typer.Argument(help="A TOML grid: a recipe, and the settings to vary.")],
    out: Annotated[Path, typer.Option(help="The folder for the runs: new, empty, or from an earlier grid.")],
    overrides: Overrides = None,
    store: SharedStore = None,
    as_json: Json = False,
) -> None:
    """Run a recipe over a grid of settings, and print one table. Run it again to resume."""
    with _training(out):
        from ikki.pipeline.grid_file import load_grid

        loaded = load_grid(file, overrides or [])
        from ikki.cli.tables import print_grid
        from ikki.pipeline.grid import run_grid

        result = run_grid(loaded, out, store)
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        print_grid(result)


def demo(out: Run = Path("runs/demo"), overrides: Overrides = None) -> None:
    """Run the whole pipeline on a built-in synthetic corpus, in about three minutes."""
    with _training(out):
        from ikki.pipeline.demo import write_demo

        recipe = write_demo(out)
    train(recipe, out, overrides)

    from ikki.cli.tables import print_bench
    from ikki.evaluation.bench import bench

    sources, references = (list(read_lines(recipe.parent / f"test.{language}")) for language in ("en", "de"))
    print("\nEnglish to German. The corpus is synthetic, so its scores say nothing of real text.\n")
    for source, translation, reference in zip(
        sources, Translator(out / "model").translate(sources[:4]), references, strict=False
    ):
        print(f"source     {source}\nstudent    {translation}\nreference  {reference}\n", flush=True)
    result = bench([out / "model"], sources, references)
    print_bench(result)
    student = result["systems"][0]
    if "latency_speedup" in student:
        print(
            f"\nThe student scores {student['bleu']:.1f} BLEU, "
            f"with a speed-up of {student['latency_speedup']:.1f}x on one sentence."
        )
    print("\nThe starter model ships with ikki, and translates everyday Japanese.\n")
    for source, translation in zip(_STARTER_SAMPLES, Translator().translate(_STARTER_SAMPLES), strict=True):
        print(f"{source}\n{translation}\n")
