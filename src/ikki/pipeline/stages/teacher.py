"""Training the autoregressive teacher on the parallel text, from scratch or from an earlier model."""

from itertools import chain
from pathlib import Path
from typing import Any

import torch

from ikki.corpus.batches import Pairs, write_pairs
from ikki.corpus.slot_pairs import slot_pairs
from ikki.nn.layers import Shape
from ikki.nn.pretrained import Pretrained, read_pretrained, read_weights, save_pretrained
from ikki.nn.transformer import Transformer
from ikki.pipeline.presets import teacher_settings
from ikki.pipeline.recipe import PRETRAINED_FILE, TEACHER_FILE, Recipe
from ikki.pipeline.stages import tokenizer as tokenizer_stage
from ikki.pipeline.store import LOGS, WORK, Output, Store, Summary
from ikki.training.hardware import Hardware
from ikki.training.ranks import Ranks
from ikki.training.trainer import Job, Trainer
from ikki.training.validation import DevSet


def training_pairs(recipe: Recipe, text: Output, tokenizer: Output, work: Path, ranks: Ranks) -> Pairs:
    """The pairs in `text` and, unless the recipe is raw, those that teach slots."""
    pairs = Pairs.open(text.folder, "train")
    if recipe.data.raw:
        return pairs
    if ranks.leads:
        slotted = slot_pairs(pairs, tokenizer_stage.load(tokenizer), recipe.languages, recipe.seed)
        write_pairs(work, "train", chain(pairs, slotted))
    ranks.wait()
    return Pairs.open(work, "train")


def load(teacher: Output) -> Transformer:
    path = teacher.folder / TEACHER_FILE
    model = Transformer(read_pretrained(path).shape)
    model.load_state_dict(read_weights(path))
    return model.eval()


def run(
    recipe: Recipe,
    store: Store,
    hardware: Hardware,
    shape: dict[str, Any],
    tokenizer: Output,
    prepared: Output,
    pretrained: Output | None,
) -> Output:
    pairs, pieces = prepared.summary["lines"]["train"]["kept"], prepared.summary["train_pieces"]["target"]
    settings = teacher_settings(recipe, shape, pairs, pieces, pretrained is not None)

    def build(folder: Path) -> Summary:
        torch.manual_seed(recipe.seed)
        size = tokenizer.summary["vocabulary_size"]
        model = Transformer(
            Shape(size, **shape, dropout=settings.dropout, piece_dropout=settings.piece_dropout)
        )
        if pretrained:
            model.load_state_dict(read_weights(pretrained.folder / PRETRAINED_FILE))
        train = training_pairs(recipe, prepared, tokenizer, folder / WORK, hardware.ranks)
        dev = DevSet(Pairs.open(prepared.folder, "dev"), tokenizer_stage.load(tokenizer), recipe.target)
        job = Job("teacher", train, dev, settings, recipe.seed, folder / WORK, folder / LOGS)
        summary = Trainer(model, job, hardware).run()
        if not hardware.ranks.leads:
            return {}
        pieces = (tokenizer.folder / tokenizer_stage.FILE).read_bytes()
        described = Pretrained(model.shape, list(recipe.languages), "teacher", summary["dev"], pieces)
        save_pretrained(folder / TEACHER_FILE, described, model.state_dict())
        return summary | {
            "settings": settings.model_dump(),
            "longest_source": int(train.source.lengths.max()),
            "slot_pairs": len(train) - pairs,
            "taught_slots": not recipe.data.raw,
        }

    identity = {
        "data": prepared.fingerprint("train.", "dev."),
        "tokenizer": tokenizer.fingerprint(),
        "settings": settings.model_dump(),
        "seed": recipe.seed,
        "raw": recipe.data.raw,
    }
    if pretrained:
        identity["pretrained"] = pretrained.fingerprint()
    return store.obtain("teacher", identity, build, together=True)
