"""What numbers and careless typing cost a model.

python benchmarks/real_text.py numbers MODEL SOURCE REFERENCE    lines with digits, against --raw
python benchmarks/real_text.py typing MODEL SOURCE REFERENCE     with typos, and no final stops
"""

import logging
import random
import re
import sys
from pathlib import Path

from ikki import Translator
from ikki.evaluation.scores import bleu
from ikki.text.lines import read_lines
from ikki.text.number_words import ENGLISH

TYPO_SHARE = 0.05
TAG = re.compile(r"</?\w+>|[~_](?=\w)")  # copied tags and access keys would inflate BLEU
NUMBER_WORD = re.compile(rf"(?i)\b(?:{'|'.join(reversed(ENGLISH))})\b")
# Not the slips of `ikki.corpus.noise`, which a model has trained on: these come from a keyboard.
KEY_ROWS = "qwertyuiop", "asdfghjkl", "zxcvbnm"


def numbers(model: str, sources: list[str], references: list[str]) -> None:
    """Into English. "two" is read as 2, in the references too."""

    def in_digits(lines: list[str]) -> list[str]:
        return [NUMBER_WORD.sub(lambda word: str(ENGLISH.index(word[0].lower())), line) for line in lines]

    rows = [row for row in zip(sources, references, strict=True) if re.search(r"\d", row[0])]
    for raw in False, True:
        written = Translator(model, raw=raw).translate(source for source, _ in rows)
        score = bleu(in_digits(written), in_digits([reference for _, reference in rows]), "en")
        print(f"{len(rows)} lines, {'raw' if raw else 'by default'}: {score:.2f} BLEU")


def mistyped(word: str, draw: random.Random) -> str:
    at = draw.randrange(len(word) - 1)
    row = next((row for row in KEY_ROWS if word[at] in row), word[at] * 2)
    beside = row[row.index(word[at]) - 1 if row.index(word[at]) else 1]
    slips = word[at + 1], beside + word[at + 1], word[at] + beside + word[at + 1], word[at + 1] + word[at]
    return word[:at] + draw.choice(slips) + word[at + 2 :]


def typing(model: str, sources: list[str], references: list[str]) -> None:
    """A line with no stop should get none, so a reference loses its stop with its source."""
    draw, translator = random.Random(1), Translator(model)

    def slip(word: re.Match[str]) -> str:
        return mistyped(word[0], draw) if draw.random() < TYPO_SHARE else word[0]

    typed = [re.sub(r"(?<!\S)[A-Za-z]{2,}(?![^\s.,])", slip, line).removesuffix(".") for line in sources]
    stopless = [
        b.removesuffix(".") if a.endswith(".") else b for a, b in zip(sources, references, strict=True)
    ]
    for name, lines, wanted in ("clean", sources, references), ("careless", typed, stopless):
        written, wanted = (
            [TAG.sub("", line) for line in side] for side in (translator.translate(lines), wanted)
        )
        print(f"{name}: {bleu(written, wanted, translator.target):.2f} BLEU")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    task, model, *paths = sys.argv[1:]
    {"numbers": numbers, "typing": typing}[task](model, *(list(read_lines(Path(path))) for path in paths))
