"""More source text for a teacher to translate, made from the sentences that there are.

A student that sees only the teacher's own training lines learns little of how the teacher generalises.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from ikki.text.slots import TYPED

_WRITTEN_TAG = regex.compile(r"<(/?)([A-Za-z][\w:-]*)[^<>]{0,200}(?<!/)>")  # as a borrowed teacher reads it
_WORD = regex.compile(r"\s*(?:</?[A-Za-z][^<>]{0,200}>|\p{Han}+|\p{Hiragana}+|[\p{Katakana}ー]+|[\w'’-]+|\S)")
_TAG = regex.compile(f"[{TYPED.openings}{TYPED.closings}]")
_CLOSING = str.maketrans(TYPED.openings + TYPED.closings, TYPED.closings + "?" * len(TYPED.closings))
_CONTENT = regex.compile(r"\s*(?:\p{Han}|[\w--\p{Hiragana}]{4})", regex.V1)
_MOST_WORDS = 60
_TRIES = 3  # for each sentence asked for, since a small corpus soon repeats itself


def recombined(sentences: Sequence[str], count: int, seed: int) -> Iterator[str]:
    """At most `count` new sentences: two crossed where they share two words, or one with words replaced."""
    draw, split, seen = random.Random(seed), list(map(_WORD.findall, sentences)), set(sentences)
    enough = len(seen) + count
    crossings: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    followers: dict[str, dict[str, None]] = defaultdict(dict)  # by type, so that rare words get their turn
    for number, words in enumerate(split):
        for at, (before, word) in enumerate(pairwise(["", *words])):
            crossings[before, word].append((number, at))
            if _CONTENT.match(word):
                followers[before][word] = None
    choices = {before: list(words) for before, words in followers.items()}
    for words in filter(None, draw.choices(split, k=_TRIES * count) if split else []):
        if len(words) > 4 and draw.random() < 0.5:
            at = draw.randrange(2, len(words) - 1)
            other, its_at = draw.choice(crossings[words[at - 1], words[at]])
            made = words[:at] + split[other][its_at:]
        else:
            made, content = list(words), [at for at, word in enumerate(words) if _CONTENT.match(word)]
            for at in draw.sample(content, min(len(content), 1 + len(content) // 4)):
                made[at] = draw.choice(choices[words[at - 1] if at else ""])
        text = "".join(made)
        if text not in seen and len(made) <= _MOST_WORDS and _tags_pair_up(text):
            seen.add(text)
            yield text
            if len(seen) >= enough:
                return


def _tags_pair_up(text: str) -> bool:
    """None inside another, and each slot once."""
    tags = "".join(_TAG.findall(text))
    written = _WRITTEN_TAG.findall(text)
    return (
        len(set(tags)) == len(tags)
        and tags[::2].translate(_CLOSING) == tags[1::2]
        and [("/", name) for slash, name in written[::2] if not slash] == written[1::2]
        and len(written) % 2 == 0
    )
