"""Fixtures that put a stand-in model behind ikki's text handling."""

import random

import pytest

from ikki.formats.documents import translate_document
from ikki.formats.job import Job
from ikki.runtime.engine import Answer
from ikki.runtime.whole_text import WholeText
from ikki.text.glossary import Glossary
from ikki.text.phrases import PhraseTable, sealed
from ikki.text.segments import as_text
from ikki.text.slots import MARK_SLOTS, SLOT, WORD_SLOTS, SlotTokenizer


def hostile(seed):
    """The worst of models: it swaps, drops, doubles and invents."""
    draw = random.Random(seed)
    invented = [*WORD_SLOTS, *MARK_SLOTS, "\ufffd", "<b>", "%s", "{x}", "(", "&", '"', "<", "]]>", "-->", "%"]

    def model(text):
        words = [*SLOT.sub(r" \g<0> ", text).split(), *draw.sample(invented, 3)]
        return " ".join(draw.choices(words, k=draw.randrange(len(words))) + ["und"] * draw.choice([0, 6]))

    return model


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
