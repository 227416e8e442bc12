"""Fine-tuning a borrowed teacher: its vocabulary is extended, it is trained, and it is converted."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from ikki.corpus.batches import write_pairs
from ikki.corpus.cleaning import Pair, piece_fault
from ikki.errors import IkkiError
from ikki.evaluation.scores import bleu
from ikki.files import read_json, write_json
from ikki.pipeline.stage import Input, Output, Stage, Summary
from ikki.pipeline.stages.clean import describe
from ikki.pipeline.stages.training import Training
from ikki.teachers import converting
from ikki.teachers.extending import extended_model, new_pieces, with_copying
from ikki.teachers.fine_tuned import FineTuned
from ikki.teachers.network import BorrowedNetwork, NextPiece
from ikki.text.extended import ExtendedTokenizer
from ikki.text.subwords import Tokenizer
from ikki.training.settings import TrainingSettings

_WEIGHTS = "weights.safetensors"
_VOCABULARY, _ADDED = "vocabulary.json", "added.json"
_VALIDATED_PAIRS = 250


def _teacher(stage: Stage) -> FineTuned:
    assert isinstance(stage.recipe.teacher, FineTuned)
    return stage.recipe.teacher


def _network(stage: Stage, extended: Output) -> BorrowedNetwork:
    return BorrowedNetwork(
        _teacher(stage).folder, read_json(extended.folder / _ADDED), _teacher(stage).dropout
    )


class Extend(Stage):
    """The teacher's tokenizers with the pieces that they lacked, and the pairs in those pieces."""

    name, quick = "extend", True
    text = Input("clean", "train.", "dev.")

    def settings(self) -> Summary:
        recipe = self.recipe
        limits = recipe.data.model_dump(include={"max_pieces", "max_length_ratio"})
        return recipe.teacher.identity() | limits | {"languages": recipe.tags, "seed": recipe.seed}

    def pairs(self, split: str = "train") -> Iterator[Pair]:
        return zip(self.text.lines(f"{split}.source"), self.text.lines(f"{split}.target"), strict=True)

    def build(self, folder: Path) -> Summary:
        teacher, data = _teacher(self), self.recipe.data
        if (teacher.folder / "model.bin").is_file():
            raise IkkiError(
                f"{teacher.model} is a CTranslate2 model, which cannot be trained. "
                "Name the Hugging Face model that it came from, or leave out teacher.fine_tune"
            )
        family, models = converting.family(teacher.folder), converting.tokenizer_files(teacher.folder)
        pieces = converting.vocabulary(teacher.folder)
        ids = {piece: number for number, piece in enumerate(pieces)}
        wanted = new_pieces(self.pairs, models, set(ids))
        for path, more in zip(models, wanted, strict=True):
            (folder / path.name).write_bytes(extended_model(path, more))
        added, old = sorted((wanted[0] | wanted[1]) - ids.keys()), Tokenizer(models[1])
        plain = (unicodedata.normalize("NFKC", piece) for piece in added)
        alike = (old.spell(old.encode(text.lower())) for text in plain)
        write_json(
            folder / _ADDED,
            [[ids[at] for at in like if at in ids and at not in ("▁", "<unk>")] for like in alike],
        )
        first = len(pieces) - (family == "marian" and pieces[-1] == "<pad>")
        pieces[first:first] = added
        write_json(folder / _VOCABULARY, pieces)

        ids = {piece: number + 1 for number, piece in enumerate(pieces)}
        framing = teacher.framing(folder, self.recipe.tags)
        frames = (framing["source_start"], framing["source_end"]), (framing["target_start"], ["</s>"])
        tokenizers = [ExtendedTokenizer(folder / path.name) for path in models]

        def encoded(
            pairs: Iterable[Pair], ratio: float, counts: Counter[str]
        ) -> Iterator[tuple[list[int], list[int]]]:
            for pair in pairs:
                sides = [each.spell(each.encode(text)) for each, text in zip(tokenizers, pair, strict=True)]
                fault = piece_fault(len(sides[0]), len(sides[1]), data.max_pieces, ratio)
                counts[fault or "kept"] += 1
                if not fault:
                    source, target = (
                        [ids.get(piece, ids["<unk>"]) for piece in (*start, *side, *end)]
                        for side, (start, end) in zip(sides, frames, strict=True)
                    )
                    yield source, target

        lines = {"train": Counter[str](), "dev": Counter[str]()}
        taught = with_copying(self.pairs(), self.recipe.seed)
        train = write_pairs(folder, "train", encoded(taught, data.max_length_ratio, lines["train"]))
        write_pairs(
            folder, "dev", islice(encoded(self.pairs("dev"), data.max_pieces, lines["dev"]), _VALIDATED_PAIRS)
        )
        for split, counts in lines.items():
            if not counts["kept"]:
                advice = "See data.max_pieces and data.max_length_ratio"
                raise IkkiError(f"no {split} pairs are left: {describe(counts)}. {advice}")
        files = [*teacher.folder.glob("*.safetensors")] or teacher.folder.glob("pytorch_model*.bin")
        found = {"family": family, "weights": sum(path.stat().st_size for path in files) // 4}
        return found | {"added": added, "lines": dict(lines["train"]), "pieces": train.pieces()}

    def facts(self, summary: Summary) -> Summary:
        return {"family": summary["family"], "tuning": summary["pieces"]["target"]}

    def messages(self, summary: Summary) -> Iterator[str]:
        yield describe(summary["lines"])
        if added := summary["added"]:
            yield f"the teacher gains {len(added)} pieces: {' '.join(added[:30])}{' ...' * (len(added) > 30)}"


class FineTune(Training):
    name, starts_trained = "teacher", True
    pieces = Input("extend")

    def table(self) -> Summary:
        return self.recipe.teacher.model_dump(include=set(TrainingSettings.model_fields))

    def settings(self) -> Summary:
        """The shape keys size only the student."""
        return self.recipe.teacher.identity() | self.table() | {"seed": self.recipe.seed}

    def build(self, folder: Path) -> Summary:
        torch.manual_seed(self.recipe.seed)
        model = _network(self, self.pieces)
        summary = self.train(model, self.pieces.pairs("train"), NextPiece(self.pieces.pairs("dev")), folder)
        if self.hardware.ranks.leads:
            save_file(model.state_dict(), folder / _WEIGHTS)
        return summary


class ConvertTuned(Stage):
    name = "convert"
    teacher, extended, text = Input("teacher"), Input("extend"), Input("clean", "dev.")

    def settings(self) -> Summary:
        return self.recipe.teacher.identity() | {"languages": self.recipe.tags}

    def build(self, folder: Path) -> Summary:
        teacher, network = _teacher(self), _network(self, self.extended)
        network.load_state_dict(load_file(self.teacher.folder / _WEIGHTS))
        tuned = converting.Tuned(
            network.merged(), read_json(self.extended.folder / _VOCABULARY), self.extended.folder
        )
        summary = teacher.convert(folder, self.recipe.tags, tuned)
        sources, references = self.text.split("dev")
        written = [each.text for each in teacher.open(folder, summary, self.hardware, 1)(sources)]
        return summary | {"dev_bleu": round(bleu(written, references, self.recipe.target), 2)}

    def messages(self, summary: Summary) -> Iterator[str]:
        origin = summary["origin"]
        yield f"the teacher is {origin['name']}, with the licence {origin['licence'] or 'not stated'}"
        yield f"fine-tuned, it has a dev BLEU of {summary['dev_bleu']:.2f}"
