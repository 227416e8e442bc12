"""Random histories of a source's changes and a person's edits, in each keyed format."""

import json
import random
import re
from contextlib import closing
from itertools import count

import pytest
import yaml
from lxml import etree

from ikki.localise.updating import Means, Options, Updater
from ikki.text.segments import Translation, as_text

REFERENCE = "@string/z"


def android(tree):
    def element(key, value):
        if isinstance(value, str):
            return f'<string name="{key}">{value}</string>'
        return (
            f'<string-array name="{key}">{"".join(f"<item>{each}</item>" for each in value)}</string-array>'
        )

    return "<resources>\n" + "".join(f"  {element(*each)}\n" for each in tree.items()) + "</resources>\n"


def read_android(text):
    nodes = etree.fromstring(text).iterchildren("string", "string-array")
    return {node.get("name"): node.text if node.tag == "string" else [n.text for n in node] for node in nodes}


def flat(line):
    def write(tree):
        return "".join(line % each for each in tree.items() if isinstance(each[1], str))

    return write, lambda text: dict(re.findall("(?m)^" + line.strip() % (r"(\w+)", r"(\w+)"), text))


# A writer, another's reader, a comment, and an item of a list that is no text.
FORMATS = {
    "json": (
        lambda tree: json.dumps(tree, indent=2),
        lambda text: json.loads(re.sub("//.*", "", text)),
        "// %s",
        7,
    ),
    "yml": (lambda tree: yaml.dump(tree, sort_keys=False), yaml.safe_load, "# %s", 7),
    "xml": (android, read_android, "<!-- %s -->", REFERENCE),
    "strings": (*flat('"%s" = "%s";\n'), "/* %s */", None),
    "properties": (*flat("%s=%s\n"), "# %s", None),
}


def update(source, target):
    def translate(segments, _places):
        return [Translation([([as_text(each).upper()], 0.5)]) for each in segments]

    means = Means(("en", "de"), translate, lambda _: None, lambda *_: [])
    with closing(Updater(means, None, Options(False, False, None))) as updater:
        updater.file(source, target)
    return updater.report


def leaves(tree):
    return {
        (key, place): item
        for key, value in tree.items()
        for place, item in (enumerate(value) if isinstance(value, list) else [(None, value)])
    }


@pytest.mark.parametrize("ending", FORMATS)
@pytest.mark.parametrize("seed", range(8))
def test_a_persons_text_and_comments_stay_in_place_and_the_machines_is_current(tmp_path, ending, seed):
    (write, read, comment, fixed), draw = FORMATS[ending], random.Random(seed)
    source, target = tmp_path / f"en.{ending}", tmp_path / f"de.{ending}"
    words, tree, theirs, remarks = (f"w{n}" for n in count()), {"z": "last", "list": ["first"]}, {}, []
    for step in range(10):
        for key in draw.sample("abcd", 2):
            tree = {key: next(words)} | tree if draw.random() < 0.3 else tree | {key: next(words)}
            _ = draw.random() < 0.4 and tree.pop(key)
        items = tree["list"]
        if len(items) > 1 and draw.random() < 0.5:
            items.pop(draw.randrange(len(items)))
        else:
            items.insert(draw.randrange(len(items) + 1), fixed if draw.random() < 0.2 else next(words))
        source.write_text(write(tree))
        update(source, target)
        assert update(source, target).written == []
        found, wanted = leaves(read(text := target.read_text())), leaves(read(write(tree)))
        assert theirs.items() <= found.items() and all(each in text for each in remarks)
        theirs |= {place: item for place, item in found.items() if str(item).startswith("Mine")}
        for place, item in wanted.items():
            # A target's item that is no text may be a person's choice.
            if place not in theirs and fixed not in (item, found.get(place, "")):
                assert found[place] == item.upper()
        assert all(place[1] is not None for place in found.keys() - wanted.keys() - theirs.keys())
        machines = [place for place, item in found.items() if re.fullmatch(r"W\d+", str(item))]
        if machines and draw.random() < 0.4:
            theirs[place := draw.choice(machines)] = f"Mine{step}"
            text = re.sub(rf"\b{found[place]}\b", theirs[place], text)
        if starts := list(re.finditer(r'(?m)^ *(?:<string name=)?"?[abcd]\b', text)):
            start = draw.choice(starts).start()
            remarks.append(comment % f"Remark {step}")
            text = f"{text[:start]}{remarks[-1]}\n\n{text[start:]}"
        target.write_text(text)
