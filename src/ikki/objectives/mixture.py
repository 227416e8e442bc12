"""Batches that mix languages and objectives, with every example drawn afresh each epoch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from random import Random

import numpy as np

from ikki.corpus.batches import Batch, Position
from ikki.corpus.sentences import Indices, Sentences
from ikki.objectives.objective import Objective
from ikki.text.pieces import MASK, PAD, language_piece
from ikki.text.subwords import Tokenizer

_MAX_HELD_OUT = 500


@dataclass(frozen=True)
class Text:
    """One language's sentences, and what is taught with them."""

    language: str
    sentences: Sentences
    marks: Sentences  # of bunsetsu; empty in other languages
    objectives: Sequence[str]

    def split(self) -> tuple[Indices, Indices]:
        """The sentences to train on, and those to measure accuracy on. No seed, so runs can be compared."""
        order = np.random.default_rng(0).permutation(len(self.sentences))
        held_out = min(len(order) // 10, _MAX_HELD_OUT)
        return order[held_out:], order[: max(held_out, 1)]


def _padded(rows: Sequence[list[int]]) -> Indices:
    width = max(map(len, rows))
    return np.array([row + [PAD] * (width - len(row)) for row in rows], np.int64)


class Mixture:
    def __init__(self, texts: Sequence[Text], objectives: dict[str, Objective], tokenizer: Tokenizer) -> None:
        self._texts, self._objectives = texts, objectives
        self._tasks = [(text, name) for text in texts for name in text.objectives]
        self._tags = [
            tokenizer.look_up([objectives[name].tag, language_piece(text.language)])
            for text, name in self._tasks
        ]
        self._shares = np.array([objectives[name].share for _, name in self._tasks])

    def stream(self, batch_tokens: int, seed: int, start: Position) -> Iterator[tuple[Batch, Position]]:
        for epoch in count(start.epoch):
            random = np.random.default_rng([seed, epoch])
            batches = self._batches(self._epoch(random), batch_tokens)
            order = random.permutation(len(batches))
            for index in range(start.batch if epoch == start.epoch else 0, len(batches)):
                batch = self._draw(batches[order[index]], Random(f"{seed} {epoch} {index}"))
                yield batch, Position(epoch, index + 1)

    def held_out(self, batch_tokens: int) -> dict[str, list[Batch]]:
        """The same examples at every call, by task, as in `ja/bmass`."""
        batches = {}
        for task, (text, name) in enumerate(self._tasks):
            _, chosen = text.split()
            rows = np.stack([np.full_like(chosen, task), chosen, text.sentences.lengths[chosen]], 1)
            random = Random(name)
            batches[f"{text.language}/{name}"] = [
                self._draw(batch, random) for batch in self._batches(rows, batch_tokens)
            ]
        return batches

    def _epoch(self, random: np.random.Generator) -> Indices:
        """Shuffled rows of task, sentence and length. The smaller language repeats to match the larger."""
        trained = [text.split()[0] for text in self._texts]
        size, first_task, rows = max(map(len, trained)), 0, []
        for text, sentences in zip(self._texts, trained, strict=True):
            chosen = np.resize(random.permutation(sentences), size)
            tasks = first_task + random.integers(len(text.objectives), size=size)
            rows.append(np.stack([tasks, chosen, text.sentences.lengths[chosen]], 1))
            first_task += len(text.objectives)
        return np.concatenate(rows)[random.permutation(size * len(rows))]

    def _batches(self, rows: Indices, batch_tokens: int) -> list[Indices]:
        """Bucketed by length, and sized in predicted pieces, so that a step teaches as much in every mix."""
        rows = rows[np.argsort(rows[:, 2], kind="stable")]
        numbers = np.cumsum(np.maximum(self._shares[rows[:, 0]] * rows[:, 2], 1)) // batch_tokens
        return np.split(rows, np.flatnonzero(np.diff(numbers)) + 1)

    def _draw(self, rows: Indices, random: Random) -> Batch:
        sources, targets = [], []
        for task, index, _ in rows.tolist():
            text, name = self._tasks[task]
            marks = text.marks[index] if self._objectives[name].needs_bunsetsu else []
            source, target = self._objectives[name].draw(text.sentences[index], marks, random)
            sources.append(self._tags[task] + source)
            targets.append(target)
        pieces = sum(len(target) - target.count(MASK) for target in targets)
        return Batch(_padded(sources), _padded(targets), pieces)
