"""Quality estimation: marking the lines that are likeliest to be among a model's worst."""

import math
import re
from collections.abc import Sequence
from operator import mul

UNSURE = "the model is unsure of it"
COPIED = "it looks like code and is copied, but translators change such lines"
SURE = 0.8  # a confidence at which no line is marked, however good the model

_TAG = re.compile("<[^<>]*>")
_WORD = re.compile(r"[^\W\d_]{3,}")
_SIGN_OF_CODE = re.compile(r"[;=\d]|\w\(")  # a name that the phrase table keeps as it is has none


def _log_length(text: str) -> float:
    return math.log(len(_TAG.sub("", text) if "<" in text else text) + 3)


def signs(source: str, translation: str, confidence: float) -> list[float]:
    """One wrong word spoils a short line, and a translation that is short for its source has lost one."""
    length, written = _log_length(source), _log_length(translation)
    return [math.log(confidence + 1e-3), length, written - length, 1.0]


def is_doubtful(weights: Sequence[float], source: str, translation: str, confidence: float) -> bool:
    """`evaluation.doubt` fits the weights."""
    return confidence < SURE and sum(map(mul, weights, signs(source, translation, confidence))) > 0


def is_copy(source: str, translation: str, confidence: float) -> bool:
    """A line of several words that no model saw, such as `PRICE(Rate; Yield)`."""
    if confidence < 1 or translation != source:
        return False
    text = _TAG.sub("", source).strip()
    return " " in text and len(_WORD.findall(text)) > 1 and bool(_SIGN_OF_CODE.search(text))
