"""What the stages that train a model share."""

from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from torch import Tensor

from ikki.corpus.batches import Pairs, TrainingData, write_pairs
from ikki.corpus.slot_pairs import slot_pairs
from ikki.files import read_json
from ikki.nn.base import Trainable, TranslationModel
from ikki.nn.layers import Shape
from ikki.nn.pretrained import Pretrained, read_weights, save_pretrained
from ikki.pipeline.stage import LOGS, RECORD, TOKENIZER_FILE, WORK, Input, Stage, Summary
from ikki.training.checkpoints import Checkpoints
from ikki.training.trainer import Job, Trainer
from ikki.training.validation import DevSet, Validator

_ELSEWHERE = {"analyser", "pairs", "model", "start_from"}  # these act through an input, or a file's hash


class Training(Stage):
    """Its name is that of its table in the recipe."""

    together, starts_trained = True, False
    pieces = Input("tokenizer")

    def table(self) -> Summary:
        return getattr(self.recipe, self.name).model_dump(exclude=_ELSEWHERE)

    def settings(self) -> Summary:
        return self.recipe.teacher.shape | self.table() | {"seed": self.recipe.seed}

    def shape(self, **more: Any) -> Shape:
        keys = Shape.__dataclass_fields__.keys() & (settings := self.recipe.teacher.shape | self.table())
        return Shape(self.pieces.summary["vocabulary_size"], **{key: settings[key] for key in keys}, **more)

    def train(self, model: Trainable, data: TrainingData, dev: Validator, folder: Path) -> Summary:
        settings, seed = getattr(self.recipe, self.name), self.recipe.seed
        parent = (
            partial(_weights_of, folder.with_name(settings.continue_from)) if settings.continue_from else None
        )
        job = Job(
            self.name, data, dev, settings, seed, folder / WORK, folder / LOGS, parent, self.starts_trained
        )
        return Trainer(model, job, self.hardware).run() | {"settings": self.table()}

    def save(
        self, folder: Path, model: TranslationModel, languages: list[str], mix: str, summary: Summary
    ) -> Summary:
        """With its tokenizer, so that a later run can start from it."""
        if self.hardware.ranks.leads:
            tokenizer = (self.pieces.folder / TOKENIZER_FILE).read_bytes()
            described = Pretrained(model.shape, languages, mix, summary["dev"], tokenizer)
            save_pretrained(folder / str(self.publishes), described, model.state_dict())
        return summary


class Translating(Training):
    prepared = Input("prepare", "dev.")

    def settings(self) -> Summary:
        return super().settings() | {"raw": self.recipe.data.raw}

    def with_slots(self, pairs: Pairs, folder: Path) -> tuple[Pairs, Summary]:
        """Those pairs and, unless the recipe is raw, the ones that teach slots."""
        recipe, train = self.recipe, pairs
        if not recipe.data.raw:
            if self.hardware.ranks.leads:
                slotted = slot_pairs(pairs, self.pieces.tokenizer(), recipe.languages, recipe.seed)
                write_pairs(folder / WORK, "train", chain(pairs, slotted))
            self.hardware.ranks.wait()
            train = Pairs.open(folder / WORK, "train")
        sizes = {"longest_source": int(train.source.lengths.max()), "slot_pairs": len(train) - len(pairs)}
        return train, sizes | {"taught_slots": not recipe.data.raw}

    def dev(self) -> DevSet:
        return DevSet(self.prepared.pairs("dev"), self.pieces.tokenizer(), self.recipe.target)


def _weights_of(stage: Path) -> tuple[dict[str, Tensor], int]:
    """Those that it chose or, if it never ended, its last checkpoint's; and the steps that it took."""
    if not (stage / RECORD).exists():
        return Checkpoints(stage / WORK).weights()
    return read_weights(next(stage.glob("*.safetensors"))), read_json(stage / RECORD)["summary"]["steps"]
