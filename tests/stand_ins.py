"""Fixtures that put a stand-in model behind ikki's text handling."""

import random

import pytest

from ikki.formats.documents import translate_document
from ikki.formats.job import Job
from ikki.runtime.engine import Answer
from ikki.runtime.whole_text import WholeText
from ikki.text.glossary import Glossary
from ikki.text.phrases import PhraseTable, sealed
from ikki.text.segments import Code, Kind, Origin, as_text, joined
from ikki.text.slots import MARK_SLOTS, SLOT, WORD_SLOTS, SlotTokenizer


def hostile(seed):
    """The worst of models: it swaps, drops, doubles and invents."""
    draw = random.Random(seed)
    invented = [*WORD_SLOTS, *MARK_SLOTS, "\ufffd", "<b>", "%s", "{x}", "(", "&", '"', "<", "]]>", "-->", "%"]

    def model(text):
        words = [*SLOT.sub(r" \g<0> ", text).split(), *draw.sample(invented, 3)]
        return " ".join(draw.choices(words, k=draw.randrange(len(words))) + ["und"] * draw.choice([0, 6]))

    return model


def nearly_simple(draw, depth=0):
    """Words, names and pairs, with now and then something that changes how they are read."""
    words = (
        "a s x D the The HTML café it's X/Y Add-In AutoText A1 iOS 1 25 100 Ctrl Alt-F www mailto ~Open Sa&ve"
    )
    stops = [*',;:.!?)("-', "...", "::", "<b>", "</b>", "-in", "'s", " ", Kind.OPENING]
    given = [Code(f"<{kind.name}>", kind, Origin.MARKUP) for kind in (Kind.OPENING, Kind.CLOSING)]
    pairs = [("(", ")"), ('"', '"'), ("<b>", "</b>"), ("<a>", "</a>"), ("<code>", "</code>"), given]
    parts = []
    for number in range(draw.randint(1, 3)):
        parts += [draw.choice([*"      ", " - ", ""])] * bool(number)
        if depth < 2 and draw.random() < 0.3:
            opening, closing = draw.choice(pairs)
            parts += opening, *nearly_simple(draw, depth + 1), closing
        else:
            parts.append(draw.choice(words.split()))
        parts += draw.choices(stops, k=draw.choice([0, 0, 0, 0, 0, 1, 1, 2]))
    return joined(parts)


@pytest.fixture(scope="session")
def whole_text(tokenizer):
    """Builds a translator of segments. Its model maps text with slots to text with slots."""
    slotted = SlotTokenizer(tokenizer)

    def build(
        model=str.swapcase, source="en", target="de", terms=None, max_pieces=400, phrases=None, speller=None
    ):
        glossary, table = terms and Glossary(terms.items()), phrases and PhraseTable(sealed(phrases))
        handling = WholeText(tokenizer, source, target, max_pieces, glossary, phrases=table, speller=speller)

        def run(sources):
            return [Answer(slotted.encode(model(slotted.decode(ids)))) for ids in sources]

        return lambda segments: handling.translate(segments, run)

    return build


@pytest.fixture(scope="session")
def translate_line(whole_text):
    return lambda line, *arguments, **options: as_text(whole_text(*arguments, **options)([[line]])[0].segment)


@pytest.fixture(scope="session")
def translate_file(whole_text):
    """A document's translation by a stand-in model, as text."""

    def run(form, content, encoding=None, source="en", target="de", earlier=None, keys=None, **options):
        job = Job(
            "document", source, target, whole_text(source=source, target=target, **options), **keys or {}
        )
        content = content if isinstance(content, bytes) else content.encode()
        return translate_document(
            form, content, job, encoding, earlier and ("out", earlier.encode())
        ).decode()

    return run
