"""Text to pieces and back."""

import io
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import sentencepiece

from ikki.errors import IkkiError
from ikki.text.pieces import END, PAD, START, UNKNOWN, control_pieces

# In a tokenizer's training text, a place that no piece may span. Tidying removes it from real text.
PIECE_BREAK = "\x1f"


def train_tokenizer(lines: Iterator[str], vocabulary_size: int, languages: Iterable[str]) -> bytes:
    """A BPE model of at most `vocabulary_size` pieces, in which any text round-trips."""
    model = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=lines,
            model_writer=model,
            vocab_size=vocabulary_size,
            model_type="bpe",  # unigram spells out frequent words when a corpus is small
            hard_vocab_limit=False,
            byte_fallback=True,
            character_coverage=0.9999,
            normalization_rule_name="identity",
            split_digits=True,
            pretokenization_delimiter=PIECE_BREAK,
            pad_id=PAD,
            unk_id=UNKNOWN,
            bos_id=START,
            eos_id=END,
            control_symbols=control_pieces(languages),  # text that spells one of these stays text
            minloglevel=2,
        )
    except RuntimeError as error:
        if "required_chars" in str(error):
            raise IkkiError(
                f"{vocabulary_size} pieces cannot hold the corpus's characters; "
                "raise tokenizer.vocabulary_size"
            ) from None
        raise IkkiError(f"SentencePiece could not learn pieces from this corpus: {error}") from None
    return model.getvalue()


class Tokenizer:
    def __init__(self, path: Path) -> None:
        try:
            self._model = sentencepiece.SentencePieceProcessor(model_proto=path.read_bytes())
            self.pieces: list[str] = self._model.id_to_piece(list(range(len(self._model))))
        except RuntimeError:
            raise IkkiError(f"{path} is not a SentencePiece model") from None
        # Marian's two SentencePiece models share one vocabulary, so it can write the source's pieces too.
        self._source_only: dict[str, int] = {}
        if path.name == "target.spm" and (source := path.with_name("source.spm")).is_file():
            extra = sorted(set(Tokenizer(source).pieces) - set(self.pieces))
            self._source_only = {piece: number for number, piece in enumerate(extra, len(self.pieces))}
            self.pieces += extra

    def encode(self, text: str) -> list[int]:
        return self._model.encode(text)

    def decode(self, ids: list[int]) -> str:
        """Always one line, even if the bytes spell a line break."""
        if self._source_only and ids:  # SentencePiece writes a piece that it lacks as it is
            text = self._model.decode_pieces(self.spell(ids)).replace("▁", " ").strip()
        else:
            text = self._model.decode(ids)
        return text.replace("\n", " ").replace("\r", " ")

    def with_copies(self, translation: str, source: str) -> str:
        """With what a model could not spell put back. ikki's own can spell anything, in bytes."""
        return translation

    def spell(self, ids: Iterable[int]) -> list[str]:
        return [self.pieces[piece] for piece in ids]

    def look_up(self, pieces: list[str]) -> list[int]:
        ids = self._model.piece_to_id(pieces)
        return list(map(self._source_only.get, pieces, ids)) if self._source_only else ids

    @cached_property
    def text_pieces(self) -> range:
        """The ids past the reserved pieces and the bytes."""
        return range(self._model.piece_to_id("<0xFF>") + 1, len(self.pieces))

    def starts(self, ids: list[int]) -> list[int]:
        """The character at which each piece starts, in the tidy text that `ids` encodes."""
        widths = list(map(self._widths.__getitem__, ids))
        # The first piece begins with a space that the text does not have.
        starts = [end - (width or 1) - 1 for end, width in zip(accumulate(widths), widths, strict=True)]
        return [0, *starts[1:]][: len(ids)]

    @cached_property
    def _widths(self) -> list[int]:
        """Characters in each piece. A character spelt in bytes is counted at its first."""
        return [
            int(int(piece[1:-1], 16) >> 6 != 0b10) if self._model.is_byte(number) else len(piece)
            for number, piece in enumerate(self.pieces)
        ]
