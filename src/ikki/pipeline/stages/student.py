"""Training a student on the distilled text, from its own teacher's embeddings and encoder if it has one."""

from pathlib import Path

import torch

from ikki.pipeline.stage import Input, OptionalInput, Summary
from ikki.pipeline.stages.teacher import load
from ikki.pipeline.stages.training import Translating
from ikki.students.storage import save_model


class Student(Translating):
    name = "student"
    taught, teacher = Input("taught", "train."), OptionalInput("teacher")

    def build(self, folder: Path) -> Summary:
        kind, teacher = (
            self.recipe.student,
            self.recipe.trains_teacher and self.teacher and load(self.teacher),
        )
        train, sizes = self.with_slots(self.taught.pairs("train"), folder)
        options, fitted = kind.fit(train)
        torch.manual_seed(self.recipe.seed)
        model = kind.network(self.shape(blends_neighbours=kind.blends_neighbours), **options)
        if teacher:
            model.start_from(teacher)
        kind.before_training(model, train, self.recipe.seed)
        summary = self.train(model, train, self.dev(), folder) | sizes | fitted
        if self.hardware.ranks.leads:
            save_model(folder, model, kind.kind, options)
        return summary
