"""Running an autoregressive model in CTranslate2."""

import math
from pathlib import Path
from typing import Any

from ikki.runtime.engine import Ids, Rated
from ikki.text.pieces import output_limit
from ikki.text.subwords import Tokenizer


class AutoregressiveEngine:
    def __init__(
        self, folder: Path, source: Tokenizer, target: Tokenizer, threads: int, beam: int = 1
    ) -> None:
        import ctranslate2  # here, so that the CTC student and training run without it

        self.batch_pieces = 1_024 // beam
        self._model = ctranslate2.Translator(str(folder), inter_threads=threads, intra_threads=1)
        self._source, self._target, self._beam = source, target, beam

    def translate(self, sources: list[Ids]) -> list[Ids]:
        """A result as long as `output_limit` never reached its end token."""
        return [self._target.look_up(result.hypotheses[0]) for result in self._decode(sources, False)]

    def rate(self, sources: list[Ids]) -> list[Rated]:
        # CTranslate2 has divided each log-probability by the length.
        results = self._decode(sources, True)
        return [(self._target.look_up(each.hypotheses[0]), math.exp(each.scores[0])) for each in results]

    def _decode(self, sources: list[Ids], with_scores: bool) -> list[Any]:
        return self._model.translate_batch(
            [self._source.spell(ids) for ids in sources],
            beam_size=self._beam,
            max_input_length=0,  # the default cuts in silence
            max_decoding_length=output_limit(len(sources[0])),
            return_scores=with_scores,
        )

    def score(self, sources: list[Ids], targets: list[Ids]) -> list[list[float]]:
        """The log-probability of each target piece, and then of the end token."""
        results = self._model.score_batch(
            [self._source.spell(ids) for ids in sources],
            [self._target.spell(ids) for ids in targets],
            max_input_length=0,
        )
        return [result.log_probs for result in results]
