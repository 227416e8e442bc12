"""`ikki evaluate` and `ikki bench`."""

import json
import logging
from pathlib import Path
from typing import Annotated

import typer

from ikki.cli.options import STARTER_HELP, Beam, Encoding, Json, Mode, Raw, TeacherShare
from ikki.errors import IkkiError
from ikki.runtime.manifest import STARTER
from ikki.runtime.translator import Translator
from ikki.text.lines import check_aligned, read_lines

Reference = Annotated[Path, typer.Option(help="Human translations, one a line.")]

logger = logging.getLogger(__name__)


def _read_aligned(paths: list[Path], encoding: str) -> dict[Path, list[str]]:
    texts = {path: list(read_lines(path, encoding)) for path in paths}
    check_aligned({path: len(lines) for path, lines in texts.items()})
    if not texts[paths[0]]:
        raise IkkiError(f"{paths[0]} is empty")
    return texts


def _scoring_language(asked: str | None, translators: list[Translator], references: list[str]) -> str | None:
    from ikki.text.languages import canonical_language, script_share

    if asked is not None:
        return canonical_language(asked)
    targets = sorted({translator.target for translator in translators})
    if len(targets) > 1:
        raise IkkiError(f"the models translate into different languages: {', '.join(targets)}")
    if not targets and script_share(references[:200], "ja") > 0.5:
        logger.warning(
            "the references look Japanese or Chinese; without --language, BLEU will not split their words"
        )
    return targets[0] if targets else None


def evaluate(
    reference: Reference,
    source: Annotated[Path | None, typer.Option(help="The text that each --model translates.")] = None,
    model: Annotated[list[Path] | None, typer.Option(help="A model folder to score. Repeatable.")] = None,
    hypothesis: Annotated[
        list[Path] | None, typer.Option(help="A file of translations to score. Repeatable.")
    ] = None,
    language: Annotated[
        str | None, typer.Option(help="The references' language; the models' by default.")
    ] = None,
    mode: Mode = "student",
    beam: Beam = 1,
    teacher_share: TeacherShare = None,
    raw: Raw = False,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Score systems in BLEU and chrF, and test each against the first. Models come before files."""
    from ikki.cli.tables import print_scores
    from ikki.evaluation.scores import compare

    models, hypotheses = model or [], hypothesis or []
    if not models and not hypotheses:
        if source is None:
            raise IkkiError("name something to score: --source, the text to translate, or --hypothesis")
        models = [STARTER]
    if models and source is None:
        raise IkkiError("--model needs --source, the text to translate")
    texts = _read_aligned([reference, *([source] if source else []), *hypotheses], encoding)
    translators = [
        Translator(folder, mode, beam=beam, teacher_share=teacher_share, raw=raw) for folder in models
    ]
    language = _scoring_language(language, translators, texts[reference])
    sources = texts[source] if source else []
    logging.getLogger("ikki.runtime.translator").setLevel(logging.ERROR)  # nobody reviews these lines
    systems = [
        (str(folder), translator.translate(sources))
        for folder, translator in zip(models, translators, strict=True)
    ]
    systems += [(str(path), texts[path]) for path in hypotheses]
    result = compare(systems, texts[reference], language)
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        print_scores(result)


def bench(
    source: Annotated[Path, typer.Option(help="The text to translate, one sentence a line.")],
    reference: Reference,
    model: Annotated[
        list[Path] | None,
        typer.Option(help="A model folder. Each further one adds its student.", show_default=STARTER_HELP),
    ] = None,
    threads: Annotated[int, typer.Option(min=1, max=1_024, help="Threads for each system.")] = 1,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Time every mode beside the teacher in bare CTranslate2. Use an idle machine."""
    from ikki.cli.tables import print_bench
    from ikki.evaluation.bench import bench

    texts = _read_aligned([source, reference], encoding)
    result = bench(model or [STARTER], texts[source], texts[reference], threads)
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        print_bench(result)
