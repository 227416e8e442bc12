"""Training a student on the distilled text, from its own teacher's embeddings and encoder if it has one."""

import logging
import math
import operator
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ikki.corpus.alignment import learn_translation_table
from ikki.corpus.batches import Pairs
from ikki.errors import IkkiError
from ikki.nn.ctc_student import CtcStudent
from ikki.nn.layers import Shape
from ikki.nn.storage import build_model, save_model
from ikki.pipeline.presets import student_settings
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.stages import teacher as teacher_stage
from ikki.pipeline.stages import tokenizer as tokenizer_stage
from ikki.pipeline.store import LOGS, WORK, Output, Store, Summary
from ikki.training.hardware import Hardware
from ikki.training.trainer import Job, Trainer
from ikki.training.validation import DevSet

_TOLERATED_MISFITS = 0.01

logger = logging.getLogger(__name__)


def run(
    recipe: Recipe,
    store: Store,
    hardware: Hardware,
    shape: dict[str, Any],
    tokenizer: Output,
    prepared: Output,
    teacher: Output | None,
    distilled: Output,
) -> Output:
    parallel_pieces = prepared.summary["train_pieces"]["target"]
    taught = Pairs.open(distilled.folder, "train")
    teacher_width = teacher.summary["settings"]["width"] if teacher else shape["width"]
    settings = student_settings(recipe, shape, teacher_width, parallel_pieces, taught.pieces()["target"])
    blends = settings.kind == "ctc"

    def build(folder: Path) -> Summary:
        train = teacher_stage.training_pairs(recipe, distilled, tokenizer, folder / WORK, hardware.ranks)
        summary: Summary = {
            "settings": settings.model_dump(),
            "longest_source": int(train.source.lengths.max()),
            "slot_pairs": len(train) - len(taught),
            "taught_slots": not recipe.data.raw,
        }
        options: dict[str, Any]
        if settings.kind == "ctc":
            frames, misfits = choose_frames(train, settings.frames_per_piece)
            logger.info(
                "student: %d frames a piece; %d of %d targets do not fit", frames, misfits, len(train)
            )
            summary |= {"frames_per_piece": frames, "misfits": misfits}
            total_frames = frames * int((train.source.lengths + 1).sum())
            common, rare = split_at_gate(train.target.piece_counts(), total_frames)
            summary |= {"common_pieces": len(common), "rare_pieces": len(rare)}
            options = {"frames_per_piece": frames, "common_pieces": common, "rare_pieces": rare}
            options["reorders"] = settings.reorder
        elif settings.kind == "autoregressive":
            options = {"target_pieces": sorted(train.target.piece_counts())}
        else:
            options = {"normalise_kernel": settings.normalise_kernel}
        teacher_model = teacher and teacher_stage.load(teacher)
        size = tokenizer.summary["vocabulary_size"]
        torch.manual_seed(recipe.seed)
        built = Shape(size, **shape, dropout=settings.dropout, blends_neighbours=blends)
        model = build_model(settings.kind, built, options)
        if teacher_model:
            model.start_from(teacher_model)
        if isinstance(model, CtcStudent) and model.ordering:
            table = learn_translation_table(train, size, recipe.seed)
            model.ordering.learn_from(torch.from_numpy(table.pieces), torch.from_numpy(table.probabilities))
        dev = DevSet(Pairs.open(prepared.folder, "dev"), tokenizer_stage.load(tokenizer), recipe.target)
        job = Job("student", train, dev, settings, recipe.seed, folder / WORK, folder / LOGS)
        summary = Trainer(model, job, hardware).run() | summary
        if hardware.ranks.leads:
            save_model(folder, model, settings.kind, options)
        return summary

    identity = {
        "train": distilled.fingerprint("train."),
        "dev": prepared.fingerprint("dev."),
        "teacher": teacher.fingerprint() if teacher else [shape, tokenizer.fingerprint()],
        # Left out when off, so that students in earlier stores keep their names.
        "settings": settings.model_dump(exclude=None if settings.reorder else {"reorder"}),
        "blends_neighbours": blends,
        "seed": recipe.seed,
        "raw": recipe.data.raw,
    }
    return store.obtain("student", identity, build, together=True)


def choose_frames(pairs: Pairs, asked: int | None) -> tuple[int, int]:
    """Frames for each source piece, and how many targets CTC cannot fit in them and so cannot learn."""
    needs: Counter[int] = Counter()
    for source_length, target in zip(pairs.source.lengths.tolist(), pairs.target, strict=True):
        blanks = sum(map(operator.eq, target, target[1:]))  # one must part each adjacent repeat
        needs[math.ceil((len(target) + blanks) / (source_length + 1))] += 1
    for frames in [asked] if asked else [2, 3, 4]:
        misfits = sum(count for need, count in needs.items() if need > frames)
        if misfits <= _TOLERATED_MISFITS * len(pairs):
            break
    if misfits == len(pairs):
        raise IkkiError(f"no target fits in {frames} frames a source piece; raise student.frames_per_piece")
    return frames, misfits


def split_at_gate(counts: Counter[int], frames: int) -> tuple[list[int], list[int]]:
    """The common and the rare pieces, parted where the mean frame scores the fewest. One at least is rare."""
    pieces, numbers = zip(*counts.most_common(), strict=True)
    common = np.arange(len(pieces))
    gated_share = np.cumsum(numbers[::-1])[::-1] / frames
    best = int(np.argmin(common + gated_share * (len(pieces) - common)))
    return list(pieces[:best]), list(pieces[best:])
