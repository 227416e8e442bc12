"""Pre-training one encoder-decoder on both languages, or taking one that an earlier run pre-trained."""

from pathlib import Path
from typing import Any

import torch

from ikki.corpus.sentences import Sentences
from ikki.errors import IkkiError
from ikki.files import copy_file, sha256
from ikki.nn.denoiser import Denoiser
from ikki.nn.layers import Shape
from ikki.nn.pretrained import Pretrained, read_pretrained, save_pretrained
from ikki.objectives.mixes import build_objectives, objectives_of
from ikki.objectives.mixture import Mixture, Text
from ikki.pipeline.presets import pretrain_settings
from ikki.pipeline.recipe import PRETRAINED_FILE, SHAPE_KEYS, Recipe
from ikki.pipeline.stages import tokenizer as tokenizer_stage
from ikki.pipeline.store import LOGS, WORK, Output, Store, Summary
from ikki.text.pieces import MASK
from ikki.training.hardware import Hardware
from ikki.training.trainer import Job, Trainer
from ikki.training.validation import BATCH_TOKENS, HeldOutText


def run(
    recipe: Recipe,
    store: Store,
    hardware: Hardware,
    mix: str,
    shape: dict[str, Any],
    tokenizer_output: Output,
    encoded: Output,
) -> Output:
    settings = pretrain_settings(recipe, encoded.summary["pieces"])
    recorded = settings.model_dump(exclude={"analyser", "pairs", "model"}) | {"mix": mix}

    def build(folder: Path) -> Summary:
        tokenizer, languages = tokenizer_stage.load(tokenizer_output), list(encoded.summary["lines"])
        texts = [
            Text(
                language,
                Sentences(encoded.folder / language),
                Sentences(encoded.folder / f"{language}.marks"),
                objectives_of(mix, language, settings.brss_direction),
            )
            for language in languages
        ]
        objectives = build_objectives(MASK, tokenizer.text_pieces, recorded)
        mixture = Mixture(texts, objectives, tokenizer)
        torch.manual_seed(recipe.seed)
        size = len(tokenizer.pieces)
        model = Denoiser(Shape(size, **shape, dropout=settings.dropout, blends_neighbours=False))
        dev = HeldOutText(mixture.held_out(BATCH_TOKENS))
        job = Job("pretrain", mixture, dev, settings, recipe.seed, folder / WORK, folder / LOGS)
        summary = Trainer(model, job, hardware).run()
        if not hardware.ranks.leads:
            return {}
        pieces = (tokenizer_output.folder / tokenizer_stage.FILE).read_bytes()
        described = Pretrained(model.shape, languages, mix, summary["dev"], pieces)
        save_pretrained(folder / PRETRAINED_FILE, described, model.state_dict())
        return summary | {"mix": mix, "settings": recorded}

    identity = {
        "inputs": [encoded.fingerprint(), tokenizer_output.fingerprint()],
        "shape": shape,
        "settings": recorded,
        "seed": recipe.seed,
    }
    return store.obtain("pretrain", identity, build, together=True)


def open_given(recipe: Recipe, path: Path) -> Pretrained:
    """Refuse a model that the recipe cannot fine-tune."""
    given = read_pretrained(path)
    if set(given.languages) != set(recipe.languages):
        raise IkkiError(
            f"{path} was trained on {' and '.join(given.languages)}, not {' and '.join(recipe.languages)}"
        )
    for key in sorted(SHAPE_KEYS & recipe.teacher.model_fields_set):
        if (asked := getattr(recipe.teacher, key)) != getattr(given.shape, key):
            raise IkkiError(
                f"teacher.{key} is {asked}, but {path} has {getattr(given.shape, key)}; leave it out"
            )
    return given


def take_given(store: Store, path: Path, given: Pretrained) -> Output:
    def build(folder: Path) -> Summary:
        copy_file(path, folder / PRETRAINED_FILE)
        return {"mix": given.mix, "dev": given.scores}

    return store.obtain("pretrain", {"given": sha256(path)}, build)
