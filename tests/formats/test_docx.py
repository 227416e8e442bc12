import io
import re
import zipfile
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from stand_ins import hostile

from ikki import Translator
from ikki.errors import IkkiError
from ikki.formats import docx
from ikki.formats.documents import translate_document
from ikki.formats.job import Job

TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml"
W = "{urn:w}"


def package(body, **parts):
    """Each of `parts` is named by its kind."""
    roots = {"document": "document", "header": "hdr"}
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        types = (f'<Override PartName="/word/{kind}.xml" ContentType="{TYPE}.{kind}+xml"/>' for kind in parts)
        archive.writestr("[Content_Types].xml", f"<Types>{''.join(types)}</Types>")
        archive.writestr("word/media/a.png", b"\x89PNG")
        for kind, content in ({"document": f"<w:body>{body}</w:body>"} | parts).items():
            root = roots.get(kind, kind)
            archive.writestr(f"word/{kind}.xml", f'<w:{root} xmlns:w="urn:w">{content}</w:{root}>')
    return packed.getvalue()


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*content):
    return f"<w:p>{''.join(content)}</w:p>"


def field(instruction, shown):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{n}"/></w:r>' for n in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{shown}{end}"


def part(content, name="document"):
    return etree.fromstring(zipfile.ZipFile(io.BytesIO(content)).read(f"word/{name}.xml"))


def texts(content, name="document"):
    """Each with its parent's name, and the names of its properties."""
    return [
        (
            each.text,
            *(
                at.tag.removeprefix(W)
                for at in [each.getparent().getparent(), *each.getparent().iterfind(f"{W}rPr/*")]
            ),
        )
        for each in part(content, name).iter(f"{W}t")
    ]


@pytest.fixture(scope="session")
def translate(whole_text):
    return lambda content, model=str.swapcase: translate_document(
        "docx", content, Job("a", "en", "de", whole_text(model))
    )


def test_runs_are_joined_and_formatting_and_links_stay(translate):
    asked = []
    body = paragraph(
        '<w:pPr><w:jc w:val="center"/></w:pPr>',
        run("The d"),
        "<w:proofErr/>",
        run("og &amp; its ", '<w:lang w:val="en-GB"/>'),
        run("big", "<w:b/>"),
        run(" cat see "),
        f'<w:hyperlink w:anchor="a">{run("a bird", "<w:u/>")}</w:hyperlink>',
        run(" on page "),
        field("PAGE", run("two")),
    )
    written = translate(package(body), lambda text: asked.append(text) or text.swapcase())
    assert len(asked) == 1 and part(written).find(f".//{W}p/{W}pPr/{W}jc") is not None
    assert texts(written) == [
        ("tHE DOG & ITS ", "p"),
        ("BIG", "p", "b"),
        (" CAT SEE ", "p"),
        ("A BIRD", "hyperlink", "u"),
        (" ON PAGE ", "p"),
        ("two", "p"),
    ]


def test_headers_notes_and_text_boxes_are_translated_and_code_is_not(translate):
    box = f"<w:r><w:drawing><w:txbxContent>{paragraph(run('Box'))}</w:txbxContent></w:drawing></w:r>"
    code = paragraph('<w:pPr><w:pStyle w:val="SourceCode"/></w:pPr>', run("Print"))
    body = paragraph(run("Type "), run("dog", '<w:rFonts w:ascii="Consolas"/>'), box) + code
    styles = '<w:rPrDefault><w:rPr><w:lang w:val="en-US"/></w:rPr></w:rPrDefault>'
    note = f"<w:footnote>{paragraph('<w:r><w:footnoteRef/></w:r>', run(' Note'))}</w:footnote>"
    written = translate(package(body, header=paragraph(run("Head")), footnotes=note, styles=styles))
    found = [text for name in ("document", "header", "footnotes") for text, *_ in texts(written, name)]
    assert found == ["tYPE ", "dog", "bOX", "Print", "hEAD", " nOTE"]
    assert part(written, "styles").find(f".//{W}lang").get(f"{W}val") == "de-DE"
    assert zipfile.ZipFile(io.BytesIO(written)).read("word/media/a.png") == b"\x89PNG"


PIECES = st.sampled_from(
    [
        run("the dog"),
        run("ran. Then", "<w:b/>"),
        run("ZX-9 &amp; a", "<w:i/>"),
        "<w:r><w:tab/></w:r>",
        '<w:r><w:footnoteReference w:id="1"/></w:r>',
        "<w:del><w:r><w:delText>old</w:delText></w:r></w:del>",
        field("PAGE", run("7")),
    ]
)
BODIES = st.recursive(
    PIECES,
    lambda inner: st.one_of(
        st.lists(inner, min_size=2, max_size=3).map(run(" so ").join),
        inner.map("<w:hyperlink>{}</w:hyperlink>".format),
        inner.map('<w:bookmarkStart w:id="1"/>{}<w:bookmarkEnd w:id="1"/>'.format),
        inner.map(lambda shown: field('HYPERLINK "a"', shown)),
    ),
    max_leaves=5,
).map(lambda content: package(paragraph(run("See "), content, run(" now."))))


@given(content=BODIES)
def test_a_model_that_copies_changes_no_byte(translate, content):
    assert translate(content, str) == content


@given(content=BODIES, seed=st.integers(0, 999))
def test_a_document_survives_any_model(translate, content, seed):
    def skeleton(content):
        elements = [
            each
            for each in part(content).iter()
            if each.tag.removeprefix(W) not in ("r", "rPr", "t", "b", "i")
        ]
        signs = "".join(each.get(f"{W}fldCharType", " ")[0] for each in elements).replace(" ", "")
        while "bse" in signs:
            signs = signs.replace("bse", "")
        marks = [each.tag for each in elements if "bookmark" in each.tag]
        copied = re.findall("ZX-9|7", "".join(part(content).itertext()))
        return Counter((each.tag, *each.values()) for each in elements), signs, marks[:1], Counter(copied)

    assert skeleton(translate(content, hostile(seed))) == skeleton(content)


def test_a_faulty_package_is_refused(translate, monkeypatch):
    whole = package(paragraph(run("Dog")))
    faults = {
        whole[:-30]: "a is not a DOCX file",
        package("\n<w:p>"): "a, in word/document.xml, is not well-formed XML: .* line 2",
        whole.replace(b"word/document", b"word/workbook"): "no main document",
    }
    for content, message in faults.items():
        with pytest.raises(IkkiError, match=message):
            translate(content)
    monkeypatch.setattr(docx, "MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(IkkiError, match="unpacks to over the limit of 1 MB"):
        translate(package(" " * 1_000_000))


def test_an_icu_message_is_text(translate):
    written = translate(package(paragraph(run("{n, plural, one {# dog} other {# dogs}}"))))
    assert texts(written) == [("{n, plural, one {# DOG} other {# DOGS}}", "p")]


def test_a_heading_or_a_cell_gains_no_full_stop(adding_stops, tmp_path):
    cat, heading = run("猫が好きです"), '<w:pPr><w:pStyle w:val="1"/></w:pPr>'
    body = (
        f"{paragraph(heading, cat)}{paragraph(cat)}<w:tbl><w:tr><w:tc>{paragraph(cat)}</w:tc></w:tr></w:tbl>"
    )
    styles = '<w:style w:styleId="1"><w:name w:val="heading 1"/></w:style>'
    (tmp_path / "ja.docx").write_bytes(package(body, styles=styles))
    Translator().translate_files(tmp_path / "ja.docx", tmp_path / "en.docx")
    written = [text for text, *_ in texts((tmp_path / "en.docx").read_bytes())]
    assert written == ["I like cats", "I like cats.", "I like cats"]
