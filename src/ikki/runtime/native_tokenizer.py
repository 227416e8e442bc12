"""Encoding in the native engine, which is several times as quick as SentencePiece on one sentence."""

import weakref
from array import array
from ctypes import PYFUNCTYPE, c_char_p, c_int32, c_size_t, c_void_p

from ikki.runtime.library import address, check, library
from ikki.text.slots import SlotTokenizer
from ikki.text.subwords import Tokenizer

_MAX_TEXT = 1_024  # bytes, as in `ikki.h`
_INT = array("i", [0])


class NativeTokenizer(SlotTokenizer):
    """For ikki's own BPE models, which are the only ones with slots."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        first, self._handle = tokenizer.text_pieces.start, c_void_p()
        spellings = "\0".join([*tokenizer.pieces[first:], ""]).replace("▁", " ").encode()
        slots = array("i", [piece for _, piece in sorted(self.pieces.items())])
        status = library().ikki_tokenizer_open(spellings, len(spellings), first, address(slots), self._handle)
        check(status, "the tokenizer")
        weakref.finalize(self, library().ikki_tokenizer_close, self._handle).atexit = False
        # This kind of call keeps Python's lock: it is over sooner than threads could swap.
        self._encode = PYFUNCTYPE(c_int32, c_void_p, c_char_p, c_size_t, c_void_p)(("ikki_encode", library()))

    def encode(self, text: str) -> list[int]:
        encoded = text.encode()
        if len(encoded) > _MAX_TEXT or "▁" in text:  # which SentencePiece reads as a space of its own kind
            return super().encode(text)
        pieces = _INT * (len(encoded) + 1)
        return pieces[: self._encode(self._handle, encoded, len(encoded), pieces.buffer_info()[0])].tolist()
