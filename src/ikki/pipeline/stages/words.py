"""What the stages that build a lexicon share."""

from collections.abc import Iterator
from itertools import chain

from ikki.corpus.sentences import Sentences
from ikki.pipeline.stage import Input, OptionalInput, Output, Stage


class KnowsWords(Stage):
    pieces = Input("tokenizer")
    rehearsed, monolingual = OptionalInput("rehearse", "train."), OptionalInput("monolingual", "target")

    def target_text(self, parallel: Output) -> Iterator[str]:
        """All that the teacher learnt to write, since the lexicon refuses a word that is not in it."""
        texts = [parallel.pairs("train").target]
        texts += [self.rehearsed.pairs("train").target] if self.rehearsed else []
        texts += [Sentences(self.monolingual.folder / "target")] if self.monolingual else []
        return map(self.pieces.tokenizer().decode, chain(*texts))
