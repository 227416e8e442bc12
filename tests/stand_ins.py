"""Fixtures that put a stand-in model behind ikki's text handling."""

import pytest

from ikki.formats.documents import translate_document
from ikki.formats.job import Job
from ikki.runtime.preparing import WholeText
from ikki.text.glossary import Glossary
from ikki.text.segments import sentence_gap
from ikki.text.slots import SlotTokenizer


@pytest.fixture(scope="session")
def whole_text(tokenizer):
    """ikki's text handling around a stand-in model, which maps text with slots to text with slots."""

    def build(model=str.swapcase, source="en", target="de", terms=None, max_pieces=200):
        handling = WholeText(tokenizer, source, target, max_pieces, terms and Glossary(terms.items()))
        slotted, gap = SlotTokenizer(tokenizer), sentence_gap(target)

        def translate(passage):
            sentences = handling.split(passage)
            written = (handling.write(each, slotted.encode(model(each.text))) for each in sentences)
            return [part for sentence in written for part in (gap, *sentence)][1:]

        return translate

    return build


@pytest.fixture(scope="session")
def translate_file(whole_text):
    """A document's translation by a stand-in model, as text."""

    def run(form, content, encoding="utf-8", source="en", target="de", **options):
        translate = whole_text(source=source, target=target, **options)
        content = content if isinstance(content, bytes) else content.encode()
        job = Job("document", content, source, target, lambda many: list(map(translate, many)), encoding)
        return translate_document(form, job).decode()

    return run
