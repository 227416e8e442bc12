"""What Zhou and Keung measure of a student: losses on the teacher's output, and BLEU with gold lengths."""

from pathlib import Path

import torch

from ikki.corpus.batches import Pairs, write_pairs
from ikki.evaluation.lengths import bleu_by_length
from ikki.evaluation.scores import bleu
from ikki.pipeline.presets import distil_beam
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.stages import convert
from ikki.pipeline.stages import tokenizer as tokenizer_stage
from ikki.pipeline.stages.clean import read_split
from ikki.pipeline.store import WORK, Output, Store, Summary
from ikki.runtime.autoregressive import AutoregressiveEngine
from ikki.runtime.engine import translate_ids
from ikki.students.storage import load_model
from ikki.text.pieces import output_limit
from ikki.training.validation import mean_loss, translations

_TRAINING_SAMPLE = 2_000


def run(recipe: Recipe, store: Store, earlier: dict[str, Output]) -> Output:
    split = "test" if recipe.data.test else "dev"

    @torch.no_grad()
    def build(folder: Path) -> Summary:
        model, tokenizer = load_model(earlier["student"].folder), tokenizer_stage.load(earlier["tokenizer"])
        rows = [
            (source, target, reference)
            for line, reference in zip(*read_split(earlier["clean"], split), strict=True)
            for source, target in [(tokenizer.encode(line), tokenizer.encode(reference))]
            if max(len(source), len(target)) <= recipe.data.max_pieces
        ]
        sources, targets, references = zip(*rows, strict=True)
        converted = earlier["convert"].folder / convert.FOLDER
        teacher = AutoregressiveEngine(converted, tokenizer, tokenizer, 1, distil_beam(recipe))
        taught = zip(sources, translate_ids(teacher, sources, 1), strict=True)
        train = Pairs.open(earlier["distil"].folder, "train")
        sample = range(0, len(train), len(train) // _TRAINING_SAMPLE + 1)
        texts = {
            "training": ((train.source[n], train.target[n]) for n in sample),
            split: (pair for pair in taught if 0 < len(pair[1]) < output_limit(len(pair[0]))),
        }
        summary: Summary = {
            "losses": {
                name: mean_loss(model, write_pairs(folder / WORK, name, texts[name])) for name in texts
            }
        }
        if model.needs_target_length:
            gold = write_pairs(folder / WORK, "gold", zip(sources, targets, strict=True))
            written = list(map(tokenizer.decode, translations(model, gold)))
            summary["gold_lengths"] = {
                "bleu": bleu(written, references, recipe.target),
                "bleu_by_length": bleu_by_length(list(map(len, sources)), written, references, recipe.target),
            }
        return summary

    identity = {
        "inputs": [earlier[stage].fingerprint() for stage in ("student", "convert", "distil")],
        "text": earlier["clean"].fingerprint(f"{split}."),
    }
    return store.obtain("analyse", identity, build)
