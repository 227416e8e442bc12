import random

import pytest

from ikki.runtime.manifest import STARTER
from ikki.runtime.native_tokenizer import NativeTokenizer
from ikki.text.normalising import tidy_spaces
from ikki.text.slots import MARK_SLOTS, WORD_SLOTS, SlotTokenizer
from ikki.text.subwords import Tokenizer


@pytest.fixture(params=["small", "starter"])
def model(request, tokenizer):
    return tokenizer if request.param == "small" else Tokenizer(STARTER / "tokenizer.model")


def test_it_gives_the_pieces_that_sentencepiece_does(model):
    draw, ours, theirs = random.Random(1), NativeTokenizer(model), SlotTokenizer(model)
    spellings = [model.pieces[piece].replace("▁", " ") for piece in model.text_pieces]
    others = [
        *MARK_SLOTS,
        *WORD_SLOTS,
        *' .,;:!?"▁\0é😀\ufdcf\ufdf0',
        "<unk>",
        "<slot1>",
        "<0x41>",
        "aaaa",
        *" " * 9,
    ]
    for _ in range(4_000):
        parts = (draw.choice(draw.choice([spellings, others])) for _ in range(draw.randrange(12)))
        text = tidy_spaces("".join(parts))
        assert ours.encode(text) == theirs.encode(text), text


@pytest.mark.parametrize("text", ["", " ", "  a  b ", "a\tb\n", "a" * 1_024, "a" * 1_025, "猫" * 341 + "a"])
def test_odd_spaces_and_long_words_are_encoded_alike_too(model, text):
    assert NativeTokenizer(model).encode(text) == model.encode(text)
