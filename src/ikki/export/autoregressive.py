"""An autoregressive Transformer as an ordinary CTranslate2 model."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import ctranslate2.specs
import numpy as np
import torch
from torch import Tensor, nn

from ikki.export.quantising import MATRIX_LEVELS, quantise_rows
from ikki.files import files_under
from ikki.nn.base import append_end
from ikki.nn.layers import Stack
from ikki.nn.positions import ROTARY_BASE
from ikki.nn.transformer import Transformer
from ikki.runtime.autoregressive import AutoregressiveEngine
from ikki.runtime.manifest import System
from ikki.text.subwords import Tokenizer


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().numpy()


def _copy_matrix(spec: Any, matrix: Tensor, int8: bool) -> None:
    if int8:
        # CTranslate2's own quantiser takes the full range, which saturates on processors without VNNI.
        values, scales = quantise_rows(matrix, MATRIX_LEVELS)
        spec.weight, spec.weight_scale = _array(values), _array(1 / scales)
    else:
        spec.weight = _array(matrix)


def _copy_linear(spec: Any, layer: nn.Linear, int8: bool) -> None:
    _copy_matrix(spec, layer.weight, int8)
    spec.bias = _array(layer.bias)


def _copy_norm(spec: Any, norm: nn.LayerNorm) -> None:
    spec.gamma, spec.beta = _array(norm.weight), _array(norm.bias)


def _copy_stack(spec: Any, stack: Stack, int8: bool) -> None:
    _copy_norm(spec.layer_norm, stack.norm)
    for layer_spec, layer in zip(spec.layer, stack, strict=True):
        attention, feed_forward = layer.self_attention, layer.feed_forward
        _copy_norm(layer_spec.self_attention.layer_norm, attention.norm)
        _copy_linear(layer_spec.self_attention.linear[0], attention.query_key_value, int8)
        _copy_linear(layer_spec.self_attention.linear[1], attention.output, int8)
        if (source_attention := layer.source_attention) is not None:
            _copy_norm(layer_spec.attention.layer_norm, source_attention.norm)
            _copy_linear(layer_spec.attention.linear[0], source_attention.query, int8)
            _copy_linear(layer_spec.attention.linear[1], source_attention.key_value, int8)
            _copy_linear(layer_spec.attention.linear[2], source_attention.output, int8)
        _copy_norm(layer_spec.ffn.layer_norm, feed_forward.norm)
        _copy_linear(layer_spec.ffn.linear_0, feed_forward.widen, int8)
        _copy_linear(layer_spec.ffn.linear_1, feed_forward.output, int8)


def export_autoregressive(model: Transformer, tokenizer: Tokenizer, folder: Path, int8: bool = True) -> None:
    shape = model.shape
    rotary = {"rotary_dim": 0, "rotary_base": ROTARY_BASE} if shape.rotary else {}  # 0 is the whole head
    spec = ctranslate2.specs.TransformerSpec(
        ctranslate2.specs.TransformerEncoderSpec(shape.encoder_layers, shape.heads, **rotary),
        ctranslate2.specs.TransformerDecoderSpec(shape.decoder_layers, shape.heads, **rotary),
    )
    _copy_stack(spec.encoder, model.encoder, int8)
    _copy_stack(spec.decoder, model.decoder, int8)
    _copy_matrix(spec.encoder.embeddings[0], model.embedding.weight, int8)
    for tied in spec.decoder.embeddings, spec.decoder.projection:
        _copy_matrix(tied, model.projection(), int8)
    if not shape.rotary:
        for stack in spec.encoder, spec.decoder:
            stack.position_encodings.encodings = _array(model.positions)
    spec.config.add_source_eos = True
    spec.register_source_vocabulary(tokenizer.pieces)
    spec.register_target_vocabulary(tokenizer.spell(model.output_pieces.tolist()))
    spec.validate()
    spec.optimize()  # stores the tied matrix once
    folder.mkdir(exist_ok=True)
    spec.save(str(folder))


def ctranslate2_system(trained: System, folder: Path) -> System:
    """`trained`, as the model that `export_autoregressive` wrote in `folder`."""
    files = [f"{folder.name}/{name}" for name in files_under(folder)]
    engine = replace(trained, kind="autoregressive", engine="ctranslate2", path=folder.name, files=files)
    return replace(engine, abilities=[*trained.abilities, "beam", "score"])


@torch.no_grad()
def log_probability_gap(
    model: Transformer, engine: AutoregressiveEngine, sources: list[list[int]], targets: list[list[int]]
) -> float:
    """The mean difference, for each target piece, between the engine's log-probability and torch's."""
    gaps = []
    for source, target, exported in zip(sources, targets, engine.score(sources, targets), strict=True):
        logits = model(torch.tensor([source]), torch.tensor([target])) @ model.projection().T
        rows = model.rows_of(append_end(torch.tensor([target])), model.output_pieces)
        expected = logits.log_softmax(-1).gather(-1, rows[..., None])
        gaps.append((expected.flatten() - torch.tensor(exported)).abs())
    return torch.cat(gaps).mean().item()
