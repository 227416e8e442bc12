"""A rough time for the long stages, from their arithmetic and a moment's trial of the device."""

import time
from functools import cache
from typing import Any

import torch

from ikki.pipeline.stage import Stage
from ikki.pipeline.stages.backtranslation import LastRound, TwoWay
from ikki.pipeline.stages.real_pairs import RealPairs
from ikki.recipe.plan import Facts
from ikki.training.hardware import Hardware

_EFFICIENCY = 0.7  # of training, against one large product; fitted to the `cpu` preset on one core
_STEP_SECONDS = 0.004  # for each layer and batch, spent outside the products
_GREEDY_COST = 0.3  # of translating a piece, against training on it


def rough_seconds(stage: Stage, facts: Facts) -> float | None:
    """Early stopping may end training sooner."""
    recipe, distils, is_round = stage.recipe, stage.name == "distil", isinstance(stage, TwoWay)
    settings: Any = getattr(recipe, "teacher" if distils or is_round else stage.name, None)
    if isinstance(stage, RealPairs):
        settings = stage.training()
    if is_round:
        settings = settings.model_copy(update=recipe.backtranslation.model_dump())
    if not hasattr(settings, "max_steps") or stage.quick or (distils and not recipe.trains_teacher):
        return None
    if stage.name == "teacher" and recipe.fine_tunes_teacher:  # its embeddings take no gradient
        weights = stage.given["extend"].summary.get("weights", 0)  # none, until it is downloaded
        pieces = settings.max_steps * settings.accumulate * settings.batch_tokens
        return 4 * weights * pieces / (_EFFICIENCY * _operations_a_second(stage.hardware)) or None
    shape = recipe.student if "student" in (stage.name, *stage.provides) else recipe.teacher
    width, inner = shape.width, shape.feed_forward_width
    weights = (shape.encoder_layers * 4 + shape.decoder_layers * 8) * width**2
    weights += (2 * (layers := shape.encoder_layers + shape.decoder_layers) * inner) * width
    weights += recipe.tokenizer.vocabulary_size * width
    per_piece = 6 * weights / (_EFFICIENCY * _operations_a_second(stage.hardware))
    if distils:
        return facts.distilled * per_piece * _GREEDY_COST * recipe.distil.beam**0.8
    batches = settings.max_steps * settings.accumulate
    batches *= 1 + isinstance(stage, LastRound)
    per_piece *= 1 + _GREEDY_COST * is_round
    return batches * (settings.batch_tokens * per_piece + layers * _STEP_SECONDS)


@cache
def _operations_a_second(hardware: Hardware) -> float:
    hardware.claim_threads()
    size = 4_096 if hardware.device.type == "cuda" else 512
    matrix = torch.ones(size, size, dtype=hardware.dtype, device=hardware.device)
    (matrix @ matrix)[0, 0].item()  # to warm up
    started, products = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < 0.3:
        (matrix @ matrix)[0, 0].item()
        products += 1
    return products * 2 * size**3 / elapsed
