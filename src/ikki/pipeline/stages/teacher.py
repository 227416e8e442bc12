"""Training the autoregressive teacher on the parallel text, from scratch or from an earlier model."""

from pathlib import Path

import torch

from ikki.files import sha256
from ikki.nn.pretrained import read_pretrained, read_weights
from ikki.nn.transformer import Transformer
from ikki.pipeline.stage import Input, OptionalInput, Output, Summary
from ikki.pipeline.stages.training import Translating
from ikki.recipe.schema import PRETRAINED_FILE
from ikki.teachers.trained import TEACHER_FILE


def load(teacher: Output) -> Transformer:
    path = teacher.folder / TEACHER_FILE
    model = Transformer(read_pretrained(path).shape)
    model.load_state_dict(read_weights(path))
    return model.eval()


class Teacher(Translating):
    name, publishes = "teacher", TEACHER_FILE
    parallel, pretrained = Input("parallel", "train."), OptionalInput("pretrain")

    def settings(self) -> Summary:
        return super().settings() | {"start_from": self.recipe.start_from and sha256(self.recipe.start_from)}

    def build(self, folder: Path) -> Summary:
        torch.manual_seed(self.recipe.seed)
        model = Transformer(self.shape())
        if start := self.pretrained.folder / PRETRAINED_FILE if self.pretrained else self.recipe.start_from:
            model.load_state_dict(read_weights(start))
        _, batches, dev, taught = self.examples(self.parallel.pairs("train"), folder)
        summary = self.train(model, batches, dev, folder) | taught
        return self.save(folder, model, list(self.recipe.languages), "teacher", summary)
