"""Pre-training one encoder-decoder on both languages, or taking one that an earlier run pre-trained."""

from pathlib import Path

import torch

from ikki.corpus.sentences import Sentences
from ikki.errors import IkkiError
from ikki.files import copy_file, sha256
from ikki.nn.denoiser import Denoiser
from ikki.nn.pretrained import read_pretrained
from ikki.objectives.mixes import build_objectives, objectives_of
from ikki.objectives.mixture import Mixture, Text
from ikki.pipeline.stage import Input, Stage, Summary
from ikki.pipeline.stages.training import Training
from ikki.recipe.schema import PRETRAINED_FILE, Recipe
from ikki.teachers.kind import SHAPE_KEYS
from ikki.text.pieces import MASK
from ikki.training.validation import BATCH_TOKENS, HeldOutText


class Pretrain(Training):
    name, publishes = "pretrain", PRETRAINED_FILE
    encoded = Input("encode")

    def seed(self) -> int:
        return self.recipe.seed if (own := self.recipe.pretrain.seed) is None else own

    def build(self, folder: Path) -> Summary:
        mix, direction = self.recipe.pretrain.mix, self.recipe.pretrain.brss_direction
        tokenizer, languages = self.pieces.tokenizer(), list(self.encoded.summary["lines"])
        texts = []
        for language in languages:
            sentences, marks = (Sentences(self.encoded.folder / f"{language}{end}") for end in ("", ".marks"))
            texts.append(Text(language, sentences, marks, objectives_of(mix, language, direction)))
        mixture = Mixture(texts, build_objectives(MASK, tokenizer.text_pieces, self.table()), tokenizer)
        torch.manual_seed(self.seed())
        model = Denoiser(self.shape())
        summary = self.train(model, mixture, HeldOutText(mixture.held_out(BATCH_TOKENS)), folder)
        return self.save(folder / PRETRAINED_FILE, model, languages, mix, summary | {"mix": mix})


class Given(Stage):
    name, publishes, quick = "pretrain", PRETRAINED_FILE, True

    def settings(self) -> Summary:
        return {"given": sha256(Path(str(self.recipe.starting_model)))}

    def build(self, folder: Path) -> Summary:
        copy_file(Path(str(self.recipe.starting_model)), folder / PRETRAINED_FILE)
        given = read_pretrained(folder / PRETRAINED_FILE)
        return {"mix": given.mix, "dev": given.scores}


def given_shape(recipe: Recipe) -> Summary:
    """Of the model that the teacher starts from, if any. One that the recipe cannot fine-tune is refused."""
    if not (path := recipe.starting_model):
        return {}
    given = read_pretrained(path)
    if set(given.languages) != set(recipe.languages):
        languages = " and ".join(given.languages), " and ".join(recipe.languages)
        raise IkkiError(f"{path} was trained on {languages[0]}, not {languages[1]}")
    for key in sorted(SHAPE_KEYS & recipe.teacher.model_fields_set):
        if (asked := getattr(recipe.teacher, key)) != (found := getattr(given.shape, key)):
            raise IkkiError(f"teacher.{key} is {asked}, but {path} has {found}; leave it out")
    return {key: getattr(given.shape, key) for key in SHAPE_KEYS}
