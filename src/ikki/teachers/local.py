"""Translating with a teacher that is a CTranslate2 model."""

import logging
from pathlib import Path

from ikki.errors import IkkiError
from ikki.runtime.autoregressive import open_autoregressive
from ikki.runtime.engine import translate_ids
from ikki.runtime.manifest import System
from ikki.teachers.kind import Translate, Translation
from ikki.text.normalising import tidy_spaces
from ikki.text.pieces import output_limit
from ikki.text.slots import SlotTokenizer
from ikki.training.hardware import Hardware

logger = logging.getLogger(__name__)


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
        written = translate_ids(model, [ids[:longest] for ids in sources], threads)
        return list(map(judge, lines, sources, written))

    return translate
