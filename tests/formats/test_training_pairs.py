import gzip

import pytest

from ikki import IkkiError
from ikki.corpus.sources import ParallelEntry

TMX = """<?xml version="1.0" encoding="UTF-16"?><tmx version="1.4"><header/><body>
<tu><tuv xml:lang="ja-JP"><seg>赤い<ph>{1}</ph>本</seg></tuv>
<tuv xml:lang="EN-us"><seg>A <bpt i="1">&lt;b></bpt>red<ept i="1">&lt;/b></ept> <hi>book</hi></seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>Alone</seg></tuv></tu></body></tmx>"""
XLIFF = """<xliff version="1.2"><file source-language="ja" target-language="en"><body>
<trans-unit id="1"><source>赤い本</source><target>A <g id="1">red</g> book</target></trans-unit>
<trans-unit id="2"><source>猫</source><target state-qualifier="mt-suggestion">Dog</target></trans-unit>
</body></file></xliff>"""
PO = """msgid ""
msgstr "Language: ja_JP\\n"

msgid "A red book"
msgstr "赤い本"

#, fuzzy
msgid "Cat"
msgstr "犬"
"""
FILES = [
    ("memory.TMX", TMX.encode("utf-16")),
    ("a.xlf.gz", gzip.compress(XLIFF.encode())),
    ("a.po", PO.encode()),
]


def read(path, *languages):
    return list(ParallelEntry(file=path).read(languages, "utf-8"))


@pytest.mark.parametrize(("name", "content"), FILES, ids=[name for name, _ in FILES])
def test_finished_units_are_read_in_either_direction_and_others_have_an_empty_side(tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content)
    good, unfinished = read(path, "en", "ja")
    assert good == ("A red book", "赤い本")
    assert not all(unfinished)
    assert read(path, "ja", "en")[0] == good[::-1]
    with pytest.raises(IkkiError, match="en and de"):
        read(path, "en", "de")


def test_a_real_memory(real_data):
    pairs = read(real_data / "formats" / "omegat-website.en-ja.tmx", "en", "ja")
    assert len(pairs) == 1_856
    assert sum(map(all, pairs)) > 1_800
