"""Training the autoregressive teacher on the parallel text."""

from pathlib import Path

import torch

from ikki.corpus.batches import Pairs
from ikki.nn.layers import Shape
from ikki.nn.storage import save_model
from ikki.nn.transformer import Transformer
from ikki.pipeline.presets import teacher_settings
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.stages import tokenizer as tokenizer_stage
from ikki.pipeline.store import LOGS, WORK, Output, Store, Summary
from ikki.training.hardware import Hardware
from ikki.training.trainer import Job, Trainer
from ikki.training.validation import DevSet


def run(recipe: Recipe, store: Store, hardware: Hardware, tokenizer: Output, prepared: Output) -> Output:
    settings = teacher_settings(recipe, prepared.summary["train_pieces"]["target"])

    def build(folder: Path) -> Summary:
        shape = Shape(
            vocabulary_size=tokenizer.summary["vocabulary_size"],
            width=settings.width,
            feed_forward_width=settings.feed_forward_width,
            heads=settings.heads,
            encoder_layers=settings.encoder_layers,
            decoder_layers=settings.decoder_layers,
            dropout=settings.dropout,
        )
        torch.manual_seed(recipe.seed)
        model = Transformer(shape)
        train = Pairs.open(prepared.folder, "train")
        dev = DevSet(Pairs.open(prepared.folder, "dev"), tokenizer_stage.load(tokenizer), recipe.target)
        job = Job("teacher", train, dev, settings, recipe.seed, folder / WORK, folder / LOGS)
        summary = Trainer(model, job, hardware).run()
        save_model(folder, model, "autoregressive", {})
        return summary | {
            "settings": settings.model_dump(),
            "longest_source": int(train.source.lengths.max()),
        }

    identity = {
        "data": prepared.fingerprint("train.", "dev."),
        "tokenizer": tokenizer.fingerprint(),
        "settings": settings.model_dump(),
        "seed": recipe.seed,
    }
    return store.obtain("teacher", identity, build)
