"""What the stages that train a model share."""

from functools import partial
from pathlib import Path
from typing import Any

from torch import Tensor

from ikki.corpus.batches import Pairs, TrainingData, write_pairs
from ikki.corpus.examples import Examples
from ikki.corpus.noise import NoisedPairs
from ikki.corpus.sentences import Sentences
from ikki.files import read_json
from ikki.nn.base import Trainable, TranslationModel
from ikki.nn.layers import Shape
from ikki.nn.pretrained import Pretrained, read_weights, save_pretrained
from ikki.pipeline.stage import LOGS, RECORD, TOKENIZER_FILE, WORK, Input, Stage, Summary
from ikki.text.slots import TYPED, UNTYPED, SlotTokenizer
from ikki.training.checkpoints import Checkpoints
from ikki.training.trainer import Job, Trainer
from ikki.training.validation import DevSet, Validator

# Not the stage's version, since a model of format 1 that learnt from other examples stays good.
_EXAMPLES_VERSION = 2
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
        return super().settings() | {"raw": self.recipe.data.raw, "examples": _EXAMPLES_VERSION}

    def examples(
        self, pairs: Pairs, folder: Path, typed: bool = True, segmented: bool = False
    ) -> tuple[Pairs, TrainingData, DevSet, Summary]:
        """The training pairs as the model will meet them, their noised batches, dev, and what they teach."""
        recipe, work, dev = self.recipe, folder / WORK, self.prepared.pairs("dev")
        data: TrainingData = pairs
        if Sentences.exist(work / "train.target"):  # a store of format 1 has this, and its training goes on
            pairs = data = Pairs.open(work, "train")
            typed = False
        elif not recipe.data.raw:
            tokenizer, slots = SlotTokenizer(self.pieces.tokenizer()), TYPED if typed else UNTYPED
            if self.hardware.ranks.leads and not Sentences.exist(work / "examples.source"):
                made = Examples(tokenizer, recipe.tags, slots, recipe.seed)
                sentences = pairs if segmented else write_pairs(work, "sentences", made.segmented(pairs))
                write_pairs(work, "dev", list(made.segmented(dev)) or dev)
                write_pairs(work, "examples", made.with_invented(sentences if len(sentences) else pairs))
            self.hardware.ranks.wait()
            pairs, dev = Pairs.open(work, "examples"), Pairs.open(work, "dev")
            data = NoisedPairs(pairs, tokenizer, slots)
        taught = {"taught_slots": not recipe.data.raw, "typed_slots": typed and not recipe.data.raw}
        sizes = {"longest_source": int(pairs.source.lengths.max()), "examples": len(pairs)}
        return pairs, data, DevSet(dev, self.pieces.tokenizer(), recipe.target), taught | sizes


def _weights_of(stage: Path) -> tuple[dict[str, Tensor], int]:
    """Those that it chose or, if it never ended, its last checkpoint's; and the steps that it took."""
    if not (stage / RECORD).exists():
        return Checkpoints(stage / WORK).weights()
    return read_weights(next(stage.glob("*.safetensors"))), read_json(stage / RECORD)["summary"]["steps"]
