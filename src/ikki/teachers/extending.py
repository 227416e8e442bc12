"""Vocabulary extension: new pieces for the characters and tags that a borrowed teacher cannot spell."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from ikki.corpus.cleaning import Pair
from ikki.text.extended import NEVER_KNOWN, TAG, UNKNOWN_MARK

_OFTEN = 20  # a rarer piece would not be learnt
_COPYING_SHARE = 0.03


def new_pieces(
    pairs: Callable[[], Iterable[Pair]], models: tuple[Path, Path], vocabulary: set[str]
) -> tuple[set[str], set[str]]:
    """For each side. A rare character that targets only copy gets none: it travels as the unknown piece."""
    counts = Counter(tag for source, _ in pairs() for tag in TAG.findall(source))
    tags = {tag for tag, count in counts.items() if count >= _OFTEN} - vocabulary  # which has `</s>`
    read, written, not_copied = Counter[str](), set[str](), set[str]()
    for pair in pairs():
        source, target = (TAG.sub(lambda tag: "" if tag[0] in tags else tag[0], side) for side in pair)
        read.update(source)
        written.update(target)
        not_copied.update(set(target) - set(source))
    reader, writer = (SentencePieceProcessor(model_proto=path.read_bytes()) for path in models)

    def lacking(characters: Iterable[str], model: SentencePieceProcessor) -> set[str]:
        """A character is lost too if the model rewrites it, as it may `…` to `...`."""
        spelt = {each: model.encode(each) for each in set(characters) - {" ", "▁", UNKNOWN_MARK}}
        return {
            each
            for each, ids in spelt.items()
            if model.decode(ids) != each or not vocabulary.issuperset(model.id_to_piece(ids))
        }

    copied = {each for each in lacking(read, reader) if read[each] < _OFTEN} - not_copied
    sources, targets = (tags | lacking(*side) - copied for side in [(read, reader), (written, writer)])
    return (sources | targets, sources | targets) if models[0] == models[1] else (sources, targets)


def extended_model(path: Path, pieces: set[str]) -> bytes:
    """The SentencePiece model with those pieces, which its normaliser then leaves alone."""
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    model = ModelProto.FromString(path.read_bytes())
    known = {each.piece: each for each in model.pieces}
    for piece in sorted(pieces):
        entry = known[piece] if piece in known else model.pieces.add(piece=piece)
        if entry.type == entry.NORMAL:
            entry.type = entry.USER_DEFINED
    model.trainer_spec.unk_surface = UNKNOWN_MARK  # the default adds spaces
    return model.SerializeToString()


def with_copying(pairs: Iterable[Pair], seed: int) -> Iterator[Pair]:
    """Those pairs, and a few more with an unknown character beside a shared word or at an end."""
    draw = random.Random(seed)
    for source, target in pairs:
        yield source, target
        if draw.random() < _COPYING_SHARE:
            sides = source.split(" "), target.split(" ")
            shared = [word for word in sides[0] if sides[0].count(word) == sides[1].count(word) == 1]
            word, after, gap = draw.choice(shared or [""]), draw.random() < 0.5, draw.choice(["", " "])
            for words in sides:
                at = words.index(word) if word else -after
                words[at] = words[at] + gap + NEVER_KNOWN if after else NEVER_KNOWN + gap + words[at]
            yield " ".join(sides[0]), " ".join(sides[1])
