"""The units of TMX and XLIFF files, with their inline codes and contexts."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from ikki.errors import IkkiError
from ikki.formats.decoding import decode_document, read_document
from ikki.formats.entries import Entries, Entry
from ikki.formats.tmx import is_machine_made, language_of, unit_key
from ikki.formats.xliff_units import UNIT_NAMES, xliff_units
from ikki.formats.xml import Document, Node, declared_encoding, read_nodes, text_chunks, with_attributes
from ikki.formats.xml_inline import InlineReader, is_blank
from ikki.localise.pairs import OtherLanguages, Pair, entry_pairs, is_backwards
from ikki.text.languages import is_language, likely_script, variants_for
from ikki.text.segments import Segment


class _Unwritten(Document):
    """Spells tags from their nodes, so that a file of any size can be read as a stream."""

    def __init__(self) -> None:
        super().__init__("", "")

    def start_tag(self, node: Node) -> str:
        return node.written or with_attributes(f"<{node.tag}>", dict(sorted(node.attributes.items())))

    def end_tag(self, node: Node) -> str:
        return f"</{node.tag}>" if node.children else ""

    def whole(self, node: Node) -> str:
        children = (child if isinstance(child, str) else self.whole(child) for child in node.children)
        return self.start_tag(node) + "".join(children) + self.end_tag(node)


_UNWRITTEN = _Unwritten()


def _segment(variant: Node, language: str) -> Segment:
    node = variant.find("seg")
    if node is None or is_blank(node):
        return []
    if len(node.children) == 1 and isinstance(text := node.children[0], str):
        return [text]
    return InlineReader(_UNWRITTEN, language).segment(node)


@lru_cache(maxsize=256)
def _sides(codes: tuple[str, ...], languages: tuple[str, str]) -> list[str]:
    """The closest of a unit's codes to each language, or nothing. They differ, as from en-US to en-GB."""
    source = next(iter(variants_for(codes, languages[0])), "")
    return [source, next((code for code in variants_for(codes, languages[1]) if code != source), "")]


def _context(unit: Node) -> str:
    """OmegaT and others keep a message's key in a property."""
    for child in unit.find_all("prop"):
        if child.get("type").lower() in ("id", "x-id", "x-key", "x-context", "x-resname", "x-msgctxt"):
            return "".join(each for each in child.children if isinstance(each, str)).strip()
    return unit.get("tuid")


def _variants(unit: Node, languages: tuple[str, str]) -> list[Node | None]:
    variants = {language_of(variant): variant for variant in unit.find_all("tuv")}
    return [variants.get(code) if code else None for code in _sides(tuple(variants), languages)]


def tmx_pairs(path: Path, languages: tuple[str, str]) -> Iterator[Pair]:
    seen: set[str] = set()
    for unit in read_nodes(text_chunks(path), str(path), "tmx", ["tu"]):
        source, target = _variants(unit, languages) if unit.name == "tu" else (None, None)
        if not source or is_machine_made(source):
            continue
        if target and (code := language_of(target)) not in seen:
            seen.add(code)
            if len(set(map(likely_script, seen))) > 1:
                raise IkkiError(
                    f"{path} holds {' and '.join(sorted(seen))}, which differ in script, "
                    f"and {languages[1]} could be either"
                )
        translation = _segment(target, languages[1]) if target and not is_machine_made(target) else []
        yield Pair(_segment(source, languages[0]), translation, _context(unit))
    if not seen:
        raise OtherLanguages(f"{path} has no unit in both {' and '.join(languages)}")


def _document(name: str, content: bytes) -> Document:
    return Document(decode_document(content, name, declared_encoding(content)), name)


def tmx_entries(name: str, content: bytes, languages: tuple[str, str]) -> Entries:
    """Languages that are not given are the header's source language, and the first other."""
    nodes, entries = _document(name, content).nodes("tmx", ["header", "tu"]), []
    for node in nodes:
        if node.name == "header" and not languages[0] and node.get("srclang") not in ("", "*all*"):
            languages = node.get("srclang"), languages[1]
        for code in map(language_of, node.find_all("tuv")) if not all(languages) else ():
            if not languages[0] and not (languages[1] and is_language(code, languages[1])):
                languages = code, languages[1]
            elif not languages[1] and code.lower() != languages[0].lower():
                languages = languages[0], code
        if node.name != "tu" or not languages[0]:
            continue
        source, target = _variants(node, (languages[0].lower(), languages[1].lower() or "und"))
        if source and (text := _segment(source, languages[0])):
            entries.append(Entry(unit_key(node, source), source.line, {"": text}, context=_context(node)))
            if target and (translation := _segment(target, languages[1])):
                entries[-1].target_forms, entries[-1].target_line = {"": translation}, target.line
                entries[-1].finished = not is_machine_made(target)
    return Entries(entries, languages)


def xliff_pairs(path: Path, languages: tuple[str, str]) -> Iterator[Pair]:
    document = _document(str(path), read_document(path))
    refusal, has_any = None, False
    for unit in xliff_units(document.nodes("xliff", UNIT_NAMES)):
        try:
            reverse, has_any = is_backwards(unit.languages, languages, str(path)), True
        except OtherLanguages as error:  # each <file> has its own languages
            refusal = error
            continue
        if unit.node.inherited("translate") != "no":
            yield from entry_pairs(unit.entry(document), languages, reverse)
    if refusal and not has_any:
        raise refusal
