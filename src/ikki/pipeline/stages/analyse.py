"""What Zhou and Keung measure of a student: losses on the teacher's output, and BLEU with gold lengths."""

from pathlib import Path

import torch

from ikki.corpus.batches import write_pairs
from ikki.evaluation.lengths import bleu_by_length
from ikki.evaluation.scores import bleu
from ikki.pipeline.stage import WORK, Input, Stage, Summary
from ikki.runtime.autoregressive import AutoregressiveEngine
from ikki.runtime.engine import translate_ids
from ikki.students.storage import load_model
from ikki.teachers.kind import FOLDER
from ikki.text.pieces import output_limit
from ikki.training.validation import mean_loss, translations

_TRAINING_SAMPLE = 2_000


class Analyse(Stage):
    name = "analyse"
    student, converted, distilled = Input("student"), Input("convert"), Input("distil")
    cleaned, pieces = Input("clean", "dev.", "test."), Input("tokenizer")

    @torch.no_grad()
    def build(self, folder: Path) -> Summary:
        recipe, split = self.recipe, "test" if self.recipe.data.test else "dev"
        model, tokenizer = load_model(self.student.folder), self.pieces.tokenizer()
        rows = [
            (source, target, reference)
            for line, reference in zip(*self.cleaned.split(split), strict=True)
            for source, target in [(tokenizer.encode(line), tokenizer.encode(reference))]
            if max(len(source), len(target)) <= recipe.data.max_pieces
        ]
        sources, targets, references = zip(*rows, strict=True)
        converted = self.converted.folder / FOLDER
        teacher = AutoregressiveEngine(converted, tokenizer, tokenizer, 1, recipe.distil.beam)
        taught = zip(sources, translate_ids(teacher, sources, 1), strict=True)
        train = self.distilled.pairs("train")
        sample = range(0, len(train), len(train) // _TRAINING_SAMPLE + 1)
        texts = {
            "training": ((train.source[n], train.target[n]) for n in sample),
            split: (pair for pair in taught if 0 < len(pair[1]) < output_limit(len(pair[0]))),
        }
        losses = {name: mean_loss(model, write_pairs(folder / WORK, name, texts[name])) for name in texts}
        summary: Summary = {"losses": losses}
        if model.needs_target_length:
            gold = write_pairs(folder / WORK, "gold", zip(sources, targets, strict=True))
            written = list(map(tokenizer.decode, translations(model, gold)))
            summary["gold_lengths"] = {
                "bleu": bleu(written, references, recipe.target),
                "bleu_by_length": bleu_by_length(list(map(len, sources)), written, references, recipe.target),
            }
        return summary
