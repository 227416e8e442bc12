import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ikki import IkkiError
from ikki.text.normalising import normalise_source, tidy_spaces
from ikki.text.pieces import BLANK, END, MASK, PAD, START, UNKNOWN, control_pieces
from ikki.text.slots import SlotTokenizer
from ikki.text.subwords import PIECE_BREAK, Tokenizer, train_tokenizer


@given(text=st.text(st.characters(codec="utf-8", exclude_characters="▁")).map(tidy_spaces))
@example(text="（全角）！？…①")
def test_any_target_text_round_trips(tokenizer, text):
    assert tokenizer.decode(tokenizer.encode(text)) == text


def test_special_pieces_sit_at_their_fixed_ids(tokenizer):
    assert tokenizer.spell([PAD, UNKNOWN, START, END, BLANK]) == ["<pad>", "<unk>", "<s>", "</s>", "<blank>"]
    assert tokenizer.pieces[MASK] == "<mask>"
    assert sum(piece.startswith("<slot") for piece in tokenizer.pieces) == 32


def test_text_that_spells_a_special_piece_stays_text(tokenizer):
    text = "<pad> <unk> </s> <blank> <mask> <slot0>"
    assert min(tokenizer.encode(text)) >= BLANK + len(control_pieces(["en", "de"]))
    assert tokenizer.decode(tokenizer.encode(text)) == text


def test_decoded_text_is_one_line(tokenizer):
    assert tokenizer.decode(tokenizer.look_up(["<0x41>", "<0x0A>", "<0x42>"])) == "A B"


def test_pieces_know_where_they_start(tokenizer):
    pieces = ["▁The", "▁", "<0xE7>", "<0x8C>", "<0xAB>", "s", "▁the"]
    assert tokenizer.decode(ids := tokenizer.look_up(pieces)) == "The 猫s the"
    assert tokenizer.starts(ids) == [0, 3, 4, 4, 4, 5, 6]


def test_no_piece_spans_a_break(tmp_path):
    (tmp_path / "model").write_bytes(
        train_tokenizer(iter([f"本を{PIECE_BREAK}読む"] * 20), 400, ["ja", "en"])
    )
    learnt = Tokenizer(tmp_path / "model")
    assert learnt.spell(learnt.encode("本を読む")) == ["▁本を", "読む"]


def test_source_text_is_normalised():
    assert normalise_source(" ＡＢ　ｶﾞ\t１２ ") == "AB ガ 12"


def test_a_vocabulary_too_small_for_the_characters_names_the_setting():
    lines = (chr(0x4E00 + number) * 3 for number in range(500))
    with pytest.raises(IkkiError, match=r"tokenizer\.vocabulary_size"):
        train_tokenizer(lines, 320, ["ja", "en"])


@given(picks=st.lists(st.integers(0, 999), max_size=6), spaces=st.integers(0, 2))
def test_pieces_and_slots_are_joined_as_sentencepiece_joins_them(tokenizer, picks, spaces):
    slotted = SlotTokenizer(tokenizer)
    known = [*tokenizer.text_pieces, *slotted.pieces.values()]
    ids = [*tokenizer.look_up(["▁"]) * spaces, *(known[pick % len(known)] for pick in picks)]
    assert slotted.decode(ids) == slotted.decode([*ids, UNKNOWN])  # which SentencePiece must decode
