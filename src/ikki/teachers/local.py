"""Translating with a teacher that is a CTranslate2 model."""

import logging
from pathlib import Path

from ikki.errors import IkkiError
from ikki.runtime.autoregressive import open_autoregressive
from ikki.runtime.engine import Engine, Ids, side_by_side
from ikki.runtime.manifest import System
from ikki.teachers.kind import Translate, Translation
from ikki.text.normalising import tidy_spaces
from ikki.text.pieces import output_limit
from ikki.text.slots import SlotTokenizer
from ikki.training.hardware import Hardware

_WIDER = 3  # than the engine's own batches, since no reader waits for the first line

logger = logging.getLogger(__name__)


def _translated(model: Engine, sources: list[Ids], threads: int) -> list[Ids]:
    """In padded batches. Those of one length are so small that reading the weights takes most of the time."""
    order = sorted(range(len(sources)), key=lambda index: -len(sources[index]))
    pieces = min(_WIDER * model.batch_pieces, (sum(map(len, sources)) + len(sources)) // threads)
    batches, done = [], 0
    while done < len(order):
        size = max(pieces // (len(sources[order[done]]) + 1), 1)
        batches.append([sources[index] for index in order[done : done + size]])
        done += size
    written = dict(zip(order, side_by_side(model.translate, batches, threads), strict=True))
    return [written[index] for index in range(len(sources))]


def open_local(folder: Path, system: System, hardware: Hardware, beam: int) -> Translate:
    (source, target), engine, threads = system.open_tokenizers(folder), None, hardware.threads
    if hardware.device.type == "cuda":
        try:  # each thread is a copy of the model at work, and one keeps a GPU busy
            engine, threads = open_autoregressive(folder, system, 1, beam, str(hardware.device)), 1
        except IkkiError as error:  # torch and CTranslate2 may be built for different CUDAs
            logger.warning("distil: %s. The teacher translates on the CPU instead; see docs/scale.md", error)
    model, longest = engine or open_autoregressive(folder, system, threads, beam), system.max_source_pieces
    encode, decode = source.encode, target.decode
    if "slots" in system.abilities:
        encode, decode = SlotTokenizer(source).encode, SlotTokenizer(target).decode

    def judge(line: str, given: list[int], ids: list[int]) -> Translation:
        fault = "looping" if len(ids) >= output_limit(len(given)) else None  # it never ended
        text = tidy_spaces(source.with_copies(decode(ids), line))
        return Translation(text, "too_long" if len(given) > longest else fault, ids)

    def translate(lines: list[str]) -> list[Translation]:
        sources = list(map(encode, lines))
        written = _translated(model, [ids[:longest] for ids in sources], threads)
        return list(map(judge, lines, sources, written))

    return translate
