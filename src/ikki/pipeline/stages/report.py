"""The shipped model's scores on dev and test, in every mode."""

import logging
from pathlib import Path

from ikki.evaluation.scores import compare
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.stages import export
from ikki.pipeline.stages.clean import read_split
from ikki.pipeline.store import Output, Store, Summary
from ikki.runtime.manifest import read_manifest
from ikki.runtime.translator import Translator

logger = logging.getLogger(__name__)


def run(recipe: Recipe, store: Store, cleaned: Output, exported: Output) -> Output:
    def build(_: Path) -> Summary:
        model = exported.folder / export.FOLDER
        modes = sorted(read_manifest(model).systems, reverse=True)  # the teacher first, as the baseline
        translators = {mode: Translator(model, mode, recipe.hardware.threads) for mode in modes}
        summary = {}
        for split in "dev", "test":
            sources, references = read_split(cleaned, split)
            if sources:
                systems = [(mode, translator.translate(sources)) for mode, translator in translators.items()]
                summary[split] = compare(systems, references, recipe.target)
        return summary

    identity = {"model": exported.fingerprint(), "text": cleaned.fingerprint("dev.", "test.")}
    output = store.obtain("report", identity, build)
    for split, scores in output.summary.items():
        logger.info(
            "report: %s BLEU: %s",
            split,
            ", ".join(f"{row['name']} {row['bleu']:.2f}" for row in scores["systems"]),
        )
    return output
