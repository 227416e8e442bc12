"""Training the autoregressive teacher on the parallel text, from scratch or from a pre-trained model."""

from itertools import chain
from pathlib import Path

import torch

from ikki.corpus.batches import Pairs, write_pairs
from ikki.corpus.slot_pairs import slot_pairs
from ikki.nn.layers import Shape
from ikki.nn.pretrained import read_weights
from ikki.nn.storage import save_model
from ikki.nn.transformer import Transformer
from ikki.pipeline.presets import teacher_settings
from ikki.pipeline.recipe import PRETRAINED_FILE, Recipe
from ikki.pipeline.stages import tokenizer as tokenizer_stage
from ikki.pipeline.store import LOGS, WORK, Output, Store, Summary
from ikki.training.hardware import Hardware
from ikki.training.trainer import Job, Trainer
from ikki.training.validation import DevSet


def training_pairs(recipe: Recipe, text: Output, tokenizer: Output, work: Path) -> Pairs:
    """The pairs in `text` and, unless the recipe is raw, those that teach slots."""
    pairs = Pairs.open(text.folder, "train")
    if recipe.data.raw:
        return pairs
    slotted = slot_pairs(pairs, tokenizer_stage.load(tokenizer), recipe.languages, recipe.seed)
    return write_pairs(work, "train", chain(pairs, slotted))


def run(
    recipe: Recipe,
    store: Store,
    hardware: Hardware,
    shape: dict[str, int],
    tokenizer: Output,
    prepared: Output,
    pretrained: Output | None,
) -> Output:
    pairs, pieces = prepared.summary["lines"]["train"]["kept"], prepared.summary["train_pieces"]["target"]
    settings = teacher_settings(recipe, shape, pairs, pieces, pretrained is not None)

    def build(folder: Path) -> Summary:
        torch.manual_seed(recipe.seed)
        model = Transformer(Shape(tokenizer.summary["vocabulary_size"], **shape, dropout=settings.dropout))
        if pretrained:
            model.load_state_dict(read_weights(pretrained.folder / PRETRAINED_FILE))
        train = training_pairs(recipe, prepared, tokenizer, folder / WORK)
        dev = DevSet(Pairs.open(prepared.folder, "dev"), tokenizer_stage.load(tokenizer), recipe.target)
        job = Job("teacher", train, dev, settings, recipe.seed, folder / WORK, folder / LOGS)
        summary = Trainer(model, job, hardware).run()
        save_model(folder, model, "autoregressive", {})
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
    return store.obtain("teacher", identity, build)
