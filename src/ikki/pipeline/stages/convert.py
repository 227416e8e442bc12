"""The trained teacher to CTranslate2 int8. A stage of its own, so that training needs no CTranslate2."""

import logging
from itertools import islice
from pathlib import Path

from ikki.corpus.batches import Pairs
from ikki.errors import IkkiError
from ikki.pipeline.stages import teacher as teacher_stage
from ikki.pipeline.stages import tokenizer as tokenizer_stage
from ikki.pipeline.store import Output, Store, Summary
from ikki.runtime.autoregressive import AutoregressiveEngine

FOLDER = "teacher"
_CHECKED_SENTENCES = 50
_MAX_GAP = 0.25  # int8 moves a log-probability by hundredths; a miswired layer moves it by whole units

logger = logging.getLogger(__name__)


def run(store: Store, tokenizer_output: Output, prepared: Output, teacher: Output) -> Output:
    def build(folder: Path) -> Summary:
        from ikki.export.autoregressive import export_autoregressive, log_probability_gap

        model, tokenizer = teacher_stage.load(teacher), tokenizer_stage.load(tokenizer_output)
        export_autoregressive(model, tokenizer, folder / FOLDER)
        engine = AutoregressiveEngine(folder / FOLDER, tokenizer, tokenizer, threads=1)
        dev = Pairs.open(prepared.folder, "dev")
        sources, targets = (list(islice(side, _CHECKED_SENTENCES)) for side in (dev.source, dev.target))
        gap = log_probability_gap(model, engine, sources, targets)
        if gap > _MAX_GAP:
            raise IkkiError(
                f"CTranslate2's log-probabilities differ from the trained teacher's by {gap:.2f} a piece"
            )
        logger.info(
            "convert: the int8 teacher's log-probabilities are within %.3f of torch's, on average", gap
        )
        return {"log_probability_gap": gap}

    return store.obtain(
        "convert", {"teacher": teacher.fingerprint(), "tokenizer": tokenizer_output.fingerprint()}, build
    )
