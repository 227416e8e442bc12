"""Training a student on the distilled text, from its own teacher's embeddings and encoder if it has one."""

from pathlib import Path

import torch

from ikki.pipeline.stage import WORK, Input, OptionalInput, Summary
from ikki.pipeline.stages.teacher import load
from ikki.pipeline.stages.training import Translating, is_format_1
from ikki.students.storage import save_model


class Student(Translating):
    name = "student"
    taught, teacher = Input("taught", "train."), OptionalInput("teacher")

    def build(self, folder: Path) -> Summary:
        kind, own = self.recipe.student, self.teacher if self.recipe.trains_teacher else None
        # The cascade hands the student's pieces on to the teacher, so both have the same slots.
        typed = not own or own.summary.get("typed_slots", False)
        segmented = self.taught.summary.get("segmented", False)
        train, dev, taught = self.examples(self.taught.pairs("train"), folder / WORK, typed, segmented)
        batches = train if is_format_1(folder / WORK) else self.noised(train, typed)
        options, fitted = kind.fit(train)
        torch.manual_seed(self.recipe.seed)
        model = kind.network(self.shape(blends_neighbours=kind.blends_neighbours), **options)
        if own:
            model.start_from(load(own))
        kind.before_training(model, train, self.recipe.seed)
        summary = self.train(model, batches, dev, folder) | taught | fitted
        if self.hardware.ranks.leads:
            save_model(folder, model, kind.kind, options)
        return summary
