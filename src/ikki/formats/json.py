"""Messages in JSON: i18next, react-intl, Flutter's ARB, browser extensions, and any tree of strings."""

import re
from functools import cached_property

from ikki.formats.directives import with_safe_apostrophes
from ikki.formats.json_tree import Node, read_tree, spelt_like, without_comments
from ikki.formats.resource import KeyPath, Member, Resource, Value
from ikki.formats.splicing import Edit
from ikki.text.languages import is_language
from ikki.text.plurals import CATEGORIES
from ikki.text.segments import Segment, as_text

_PLURAL_KEY = re.compile(rf"(.+_)({'|'.join(CATEGORIES)})", re.DOTALL)
_COUNT = re.compile(r"\{\{-?\s*count\b")
_COMMENT_BESIDE = re.compile(r"[ \t]*+(,?)[ \t]*+(?://[^\r\n]*+|/\*(?:(?!\*/).)*+\*/(?=\r?\n))")
# An object with one of the first, and no key but these, describes one message.
_MESSAGE_KEYS = "defaultMessage", "message", "string"
_NOTE_KEYS = "description", "developer_comment", "comment", "context"
_OTHER_KEYS = "id", "placeholders", "file", "start", "end", "line", "col", "meta", "character_limit"
_DESCRIPTOR_KEYS = {*_MESSAGE_KEYS, *_NOTE_KEYS, *_OTHER_KEYS}


def _value(node: Node) -> Value:
    return Value(node.value_start, node.end, [node.text] if node.text else [])


def _message_of(node: Node) -> Node | None:
    found = (node.find(key) for key in _MESSAGE_KEYS)
    message = next((each for each in found if each and each.text is not None), None)
    return message if message and _DESCRIPTOR_KEYS.issuperset(node.children or ()) else None


class Reader(Resource):
    zero_is_exact = True
    comma = ","
    is_wrapped = False

    @cached_property
    def without_comments(self) -> str:
        return without_comments(self.text)

    def read(self) -> Member:
        tree = read_tree(self.without_comments, self.name)
        if (label := tree.find("@@locale")) and label.text:
            self.declared, self.label = label.text, (label.value_start + 1, label.end - 1)
        elif len(tree.children or ()) == 1:
            tree = self._within_locale(tree)
        # `message` is a common key too, so it describes a message only where every member is of that shape.
        members = (tree.children or {}).values()
        self._has_descriptors: bool = all(map(_message_of, members))
        if isinstance(self.like, Reader):
            self._has_descriptors = self.like._has_descriptors
        return self._member(tree, ())

    def _within_locale(self, tree: Node) -> Node:
        """Some files have everything under their language's name."""
        ((name, inner),) = (tree.children or {}).items()
        is_like_source = isinstance(self.like, Reader) and self.like.is_wrapped
        if inner.children is None or not (
            is_like_source or (self.language and is_language(name, self.language))
        ):
            return tree
        self.declared, self.label = (
            name,
            (inner.start + 1, self.without_comments.rindex('"', inner.start, inner.value_start)),
        )
        self.is_wrapped = True
        return inner

    def _member(self, node: Node, path: KeyPath) -> Member:
        if node.children is None:
            is_null = self.text.startswith("null", node.value_start)
            return Member(
                node.start, node.end, {} if node.text is None else {"": _value(node)}, is_null=is_null
            )
        is_descriptor = (self._has_descriptors and len(path) == 1) or "defaultMessage" in node.children
        if path and is_descriptor and (message := _message_of(node)):
            comment = next(filter(None, map(node.string, _NOTE_KEYS)), "")
            return Member(node.start, node.end, {"": _value(message)}, comment=comment)
        if node.is_array and self._has_descriptors and not path:
            named = {each.string("id") or place: each for place, each in node.children.items()}
            return Member(node.start, node.end, children={n: self._member(named[n], (n,)) for n in named})
        return Member(node.start, node.end, children=self._children(node, path), is_list=node.is_array)

    def _children(self, node: Node, path: KeyPath) -> dict[str, Member]:
        children: dict[str, Member] = {}
        plurals = self._plurals(node, path)
        for name, child in (node.children or {}).items():
            if name in plurals:
                children.setdefault(*plurals[name])
            elif name.startswith("@") and (name.startswith("@@") or child.text is None):
                children[name] = Member(child.start, child.end)
            else:
                children[name] = member = self._member(child, (*path, name))
                if note := node.find(f"@{name}"):
                    member.comment = note.string("description")
                    if self.text.startswith("false", getattr(note.find("translatable"), "value_start", 0)):
                        member.forms = {}
        return children

    def _plurals(self, node: Node, path: KeyPath) -> dict[str, tuple[str, Member]]:
        """i18next's `file_one` and `file_other` are one message, `file_*`. A lone `kind_other` is none."""
        groups: dict[str, dict[str, Node]] = {}
        for name, child in (node.children or {}).items():
            if (
                name.endswith(CATEGORIES)
                and child.text is not None
                and (found := _PLURAL_KEY.fullmatch(name))
            ):
                groups.setdefault(found[1], {})[found[2]] = child
        members: dict[str, tuple[str, Member]] = {}
        for stem, nodes in groups.items():
            general = nodes.get("other")
            looks_so = general is not None and (len(nodes) > 1 or bool(_COUNT.search(general.string())))
            if self.is_plural((*path, f"{stem}*"), (*path, stem + next(reversed(nodes))), looks_so):
                forms = {category: self._form(category, each) for category, each in nodes.items()}
                start, end = min(each.start for each in nodes.values()), max(n.end for n in nodes.values())
                member = Member(start, end, forms, is_spread=True, is_ordinal=stem.endswith("_ordinal_"))
                members |= {stem + category: (f"{stem}*", member) for category in nodes}
        return members

    def _form(self, category: str, node: Node) -> Value:
        value, key_end = _value(node), self.without_comments.rindex('"', node.start, node.value_start)
        value.whole, value.name, value.lead = (
            (node.start, node.end),
            (key_end - len(category), key_end),
            node.lead,
        )
        return value

    def spelt(self, translation: Segment, source: Value, place: Value) -> str:
        text = with_safe_apostrophes(as_text(translation), as_text(source.segment))
        return spelt_like(text, self.text[place.start : place.end] if self.text[place.start] == '"' else "")

    def inserted_after(self, member: Member, written: str) -> list[Edit]:
        """A comment at the end of the member's line stays there."""
        found = _COMMENT_BESIDE.match(self.text, member.end)
        if not found or not written.startswith(f",{self.newline}"):
            return super().inserted_after(member, written)
        comma = [] if found[1] else [(member.end, member.end, ",")]
        return [*comma, (found.end(), found.end(), written[1:] + found[1])]

    def spelt_label(self, tag: str) -> str:
        return tag if self.is_wrapped else tag.replace("-", "_")
