"""Distilling from an endpoint."""

import shutil
from itertools import chain
from pathlib import Path

from ikki.pipeline.stage import Input, Summary
from ikki.pipeline.stages.convert import Borrow
from ikki.pipeline.stages.distil import Distil
from ikki.teachers.endpoint import Endpoint


class Brief(Borrow):
    """Keeps the pairs that the prompts' examples come from. It sends nothing."""

    quick = True
    text = Input("clean", "train.")

    def build(self, folder: Path) -> Summary:
        for name in "train.source.txt", "train.target.txt":
            shutil.copyfile(self.text.folder / name, folder / name)
        return super().build(folder)


class Ask(Distil):
    def forecast(self, store: Path) -> str:
        teacher, (lines, parallel, monolingual) = self.recipe.teacher, self.sources()
        lines = chain(lines, self.new_sentences(self.sources()[0], parallel + monolingual))
        assert isinstance(teacher, Endpoint) and self.converted
        if not self.text.summary["dev_has_references"]:
            lines = chain(lines, self.read("dev.source"))
        return teacher.cost(self.converted.folder, self.converted.summary, lines, store)
