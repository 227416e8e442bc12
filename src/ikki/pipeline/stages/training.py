"""What the stages that train a model share."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from torch import Tensor

from ikki.corpus.batches import Pairs, TrainingData, write_pairs
from ikki.corpus.examples import Encoded, Examples
from ikki.corpus.noise import NoisedPairs
from ikki.corpus.sentences import Sentences
from ikki.files import read_json
from ikki.nn.base import Trainable, TranslationModel
from ikki.nn.layers import Shape
from ikki.nn.pretrained import Pretrained, read_weights, save_pretrained
from ikki.pipeline.stage import LOGS, RECORD, TOKENIZER_FILE, WORK, Input, Stage, Summary
from ikki.text.slots import TYPED, UNTYPED, SlotTokenizer
from ikki.training.checkpoints import Checkpoints
from ikki.training.settings import TrainingSettings
from ikki.training.trainer import Job, Trainer
from ikki.training.validation import DevSet, Validator

# Not the stage's version, since a model of format 1 that learnt from other examples stays good.
_EXAMPLES_VERSION = 2
# These act through an input, a file's hash or the stage's own seed.
_ELSEWHERE = {"analyser", "pairs", "model", "start_from", "seed"}


class Training(Stage):
    together, starts_trained = True, False
    continuable = True  # whether it has a table in the recipe, by its own name, with `continue_from`
    pieces = Input("tokenizer")

    def training(self) -> TrainingSettings:
        return getattr(self.recipe, self.name)

    def applied(self) -> TrainingSettings:
        """The settings that the trainer gets."""
        return self.training()

    def seed(self) -> int:
        return self.recipe.seed

    def table(self) -> Summary:
        return self.training().model_dump(exclude=_ELSEWHERE)

    def settings(self) -> Summary:
        return self.recipe.teacher.shape | self.table() | {"seed": self.seed()}

    def shape(self, **more: Any) -> Shape:
        keys = Shape.__dataclass_fields__.keys() & (settings := self.recipe.teacher.shape | self.table())
        return Shape(self.pieces.summary["vocabulary_size"], **{key: settings[key] for key in keys}, **more)

    def train(self, model: Trainable, data: TrainingData, dev: Validator, folder: Path) -> Summary:
        settings, seed = self.applied(), self.seed()
        parent = (
            partial(_weights_of, folder.with_name(settings.continue_from)) if settings.continue_from else None
        )
        job = Job(
            self.name, data, dev, settings, seed, folder / WORK, folder / LOGS, parent, self.starts_trained
        )
        return Trainer(model, job, self.hardware).run() | {"settings": self.table()}

    def save(
        self, path: Path, model: TranslationModel, languages: list[str], mix: str, summary: Summary
    ) -> Summary:
        """With its tokenizer, so that a later run can start from it."""
        if self.hardware.ranks.leads:
            tokenizer = (self.pieces.folder / TOKENIZER_FILE).read_bytes()
            described = Pretrained(model.shape, languages, mix, summary["dev"], tokenizer)
            save_pretrained(path, described, model.state_dict())
        return summary


class Translating(Training):
    prepared = Input("prepare", "dev.")

    def settings(self) -> Summary:
        return super().settings() | {"raw": self.recipe.data.raw, "examples": _EXAMPLES_VERSION}

    def examples(
        self, pairs: Pairs, work: Path, typed: bool = True, segmented: bool = False, dev: Pairs | None = None
    ) -> tuple[Pairs, DevSet, Summary]:
        """The training pairs as the model will meet them, dev, and what they teach."""
        recipe, dev = self.recipe, dev or self.prepared.pairs("dev")
        if is_format_1(work):
            pairs, typed = Pairs.open(work, "train"), False
        elif not recipe.data.raw:
            tokenizer, slots = SlotTokenizer(self.pieces.tokenizer()), TYPED if typed else UNTYPED
            if self.hardware.ranks.leads and not Sentences.exist(work / "examples.source"):
                work.mkdir(exist_ok=True)
                made = Examples(tokenizer, recipe.tags, slots, recipe.seed)
                sentences = pairs if segmented else write_pairs(work, "sentences", made.segmented(pairs))
                write_pairs(work, "dev", list(made.segmented(dev)) or dev)
                write_pairs(work, "examples", made.with_invented(sentences if len(sentences) else pairs))
            self.hardware.ranks.wait()
            pairs, dev = Pairs.open(work, "examples"), Pairs.open(work, "dev")
        taught = {"taught_slots": not recipe.data.raw, "typed_slots": typed and not recipe.data.raw}
        sizes = {"longest_source": int(pairs.source.lengths.max()), "examples": len(pairs)}
        return pairs, DevSet(dev, self.pieces.tokenizer(), recipe.target), taught | sizes

    def noised(self, pairs: TrainingData, typed: bool = True) -> TrainingData:
        if self.recipe.data.raw:
            return pairs
        return NoisedPairs(pairs, SlotTokenizer(self.pieces.tokenizer()), TYPED if typed else UNTYPED)

    def written(self, folder: Path, name: str, make: Callable[[], Iterable[Encoded]]) -> Pairs:
        """Every rank calls this. The first makes the pairs, unless an interrupted try has."""
        if self.hardware.ranks.leads and not Sentences.exist(folder / WORK / f"{name}.source"):
            write_pairs(folder / WORK, name, make())
        self.hardware.ranks.wait()
        return Pairs.open(folder / WORK, name)


def is_format_1(work: Path) -> bool:
    """Whether release 125b74d began the training here. It goes on with that release's examples."""
    return Sentences.exist(work / "train.target")


def _weights_of(stage: Path) -> tuple[dict[str, Tensor], int]:
    """Those that it chose or, if it never ended, its last checkpoint's; and the steps that it took."""
    if not (stage / RECORD).exists():
        return Checkpoints(stage / WORK).weights()
    return read_weights(next(stage.glob("*.safetensors"))), read_json(stage / RECORD)["summary"]["steps"]
