"""The native engine's files: which tensors they hold, and in what order the engine takes them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import safetensors

from ikki.errors import IkkiError

Entry = tuple[
    str, str, list[int] | None
]  # a tensor's name, type and shape; None is one dimension of any size


class NativeShape(NamedTuple):
    """`ikki_shape` in `native/ikki.h`, field for field."""

    vocabulary_size: int
    width: int
    feed_forward_width: int
    heads: int
    encoder_layers: int
    decoder_layers: int
    rotary: bool
    blends: bool
    frames_per_piece: int  # 0 for an autoregressive model
    ordering_width: int  # 0 for a model that does not reorder
    common_pieces: int
    rare_pieces: int
    shortlist: int = 0  # rare pieces for each source piece; 0 for a model that scores them all


NGRAM_LAYOUT: list[Entry] = [
    ("pieces", "I32", None),
    ("scores", "F16", None),
    ("leads_to", "I32", None),
    ("arc_counts", "I32", None),
    ("back_off_scores", "F16", None),
    ("backs_off_to", "I32", None),
]
LEXICON_LAYOUT: list[Entry] = [
    ("spelling_ends", "I32", None),
    ("links", "I32", None),
    ("omission_costs", "F32", None),
    ("repeat_costs", "F32", None),
    ("spellings", "U8", None),
    ("child_ends", "I32", None),
    ("letters", "U8", None),
    ("roles", "U8", None),
    ("edges", "U16", None),
    ("doubling_costs", "F32", None),
]


def model_layout(shape: NativeShape) -> Iterator[Entry]:
    width, frames = shape.width, shape.frames_per_piece
    yield "embedding.weight", "I8", [shape.vocabulary_size, width]
    yield "embedding.scale", "F32", [shape.vocabulary_size]
    yield from _stack("encoder", shape, shape.encoder_layers, attends_to_source=False)
    if shape.ordering_width:
        yield from _linear("ordering", 2 * shape.ordering_width, width)
    if frames:
        yield from _linear("expand", frames * width, width)
    yield from _stack("decoder", shape, shape.decoder_layers, attends_to_source=not frames)
    yield from _linear(
        "common", shape.common_pieces + bool(shape.rare_pieces), width
    )  # then the rare cluster
    if shape.rare_pieces:
        yield from _linear("rare", shape.rare_pieces + bool(shape.shortlist), width)  # then all unlisted ones
    if shape.shortlist:
        yield "shortlists", "I32", [shape.vocabulary_size, shape.shortlist]
    yield "output_pieces", "I32", [shape.common_pieces + shape.rare_pieces]


def _stack(name: str, shape: NativeShape, depth: int, attends_to_source: bool) -> Iterator[Entry]:
    width = shape.width
    for layer in (f"{name}.{index}" for index in range(depth)):
        yield from _norm(f"{layer}.self_norm", width)
        yield from _linear(f"{layer}.query_key_value", 3 * width, width)
        yield from _linear(f"{layer}.self_output", width, width)
        if attends_to_source:
            yield from _norm(f"{layer}.source_norm", width)
            yield from _linear(f"{layer}.source_query", width, width)
            yield from _linear(f"{layer}.source_key_value", 2 * width, width)
            yield from _linear(f"{layer}.source_output", width, width)
        yield from _norm(f"{layer}.feed_forward_norm", width)
        if shape.blends:
            yield from ((f"{layer}.blend.{side}", "F32", [width]) for side in ("before", "after"))
        yield from _linear(f"{layer}.widen", shape.feed_forward_width, width)
        yield from _linear(f"{layer}.narrow", width, shape.feed_forward_width)
    yield from _norm(f"{name}.norm", width)


def _linear(name: str, outputs: int, inputs: int) -> list[Entry]:
    return [
        (f"{name}.weight", "I8", [outputs, inputs]),
        (f"{name}.scale", "F32", [outputs]),
        (f"{name}.bias", "F32", [outputs]),
    ]


def _norm(name: str, width: int) -> list[Entry]:
    return [(f"{name}.gain", "F32", [width]), (f"{name}.bias", "F32", [width])]


def read_tensors(path: Path, layout: Iterable[Entry]) -> list[bytearray]:
    """Each tensor's bytes, in the layout's order. The file must hold just what the layout says."""
    try:
        stored = dict(safetensors.deserialize(path.read_bytes()))
    except safetensors.SafetensorError as error:
        raise IkkiError(f"{path} is not a safetensors file: {error}") from None
    buffers = []
    for name, dtype, shape in layout:
        if (tensor := stored.pop(name, None)) is None:
            raise IkkiError(f"{path} has no tensor {name}")
        if tensor["dtype"] != dtype or list(tensor["shape"]) != (shape or [*tensor["shape"], 0][:1]):
            raise IkkiError(
                f"{path}: {name} is {tensor['dtype']} {tensor['shape']}, not {dtype} {shape or '[N]'}"
            )
        buffers.append(tensor["data"])
    if stored:
        raise IkkiError(f"{path} has a tensor that its model does not: {min(stored)}")
    return buffers
