import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ikki import IkkiError
from ikki.japanese.analysis import boundary_f1, reorder
from ikki.japanese.sources import analyse, annotation_format
from ikki.text.lines import read_lines

ANALYSERS = [
    "sudachi",
    pytest.param("ginza", marks=pytest.mark.skipif(not find_spec("ginza"), reason="needs the ginza extra")),
]

# Model-written annotation of one sentence.
KNP = """\
# S-ID:1
* 1D
+ 1D
猫 ねこ 猫 名詞 6 普通名詞 1 * 0 * 0 NIL
は は は 助詞 9 副助詞 2 * 0 * 0 NIL
* -1D
+ -1D
寝る ねる 寝る 動詞 2 * 0 母音動詞 1 基本形 2 NIL
。 。 。 特殊 1 句点 1 * 0 * 0 NIL
EOS
"""
CONLLU = """\
# text = 猫は寝る。
1\t猫\t猫\tNOUN\t_\t_\t3\tnsubj\t_\tBunsetuBILabel=B|SpaceAfter=No
2\tは\tは\tADP\t_\t_\t1\tcase\t_\tBunsetuBILabel=I|SpaceAfter=No
3\t寝る\t寝る\tVERB\t_\t_\t0\troot\t_\tBunsetuBILabel=B|SpaceAfter=No
4\t。\t。\tPUNCT\t_\t_\t3\tpunct\t_\tBunsetuBILabel=I|SpaceAfter=No

"""


def one(text, source="sudachi"):
    (sentence,) = analyse([text], source)
    return sentence


@pytest.mark.parametrize(
    "written",
    [
        "私の|兄は|本を|読む。",
        "彼女は|毎日|日本語を|勉強している。",
        "東京大学の|歴史について|話さなければならない。",
        "お茶を|「静かに」|飲み始めた。",
    ],
)
def test_known_sentences(written):
    assert one(written.replace("|", "")).bunsetsu == written.split("|")


@pytest.mark.parametrize("analyser", ANALYSERS)
def test_the_reordering_of_an_analysed_sentence(analyser):
    sentence = one("私の兄は本を読む。", analyser)
    assert " ".join(map("".join, reorder(sentence.text, sentence.marks))) == "兄 私の は 読む 本を 。"


@pytest.mark.parametrize("analyser", ANALYSERS)
@given(text=st.text("猫がは読む、。「」 　aＡ1ｶﾞ㍿😀\u3099\u200d\r") | st.text(st.characters(codec="utf-8")))
@example(text="")
@example(text=" plain  Latin text ")
@example(text="ﾊﾝｶｸｶﾅを読む👨‍👩‍👧。")
@example(text="あ" * 16_384)
@example(text="㍿" * 6_000)
@example(text="ﷺ" * 4_000)
def test_any_line_joins_back(analyser, text):
    sentence = one(text, analyser)
    assert "".join(sentence.bunsetsu) == text
    assert all(sentence.bunsetsu)
    assert len(sentence.marks) == len(text)


@pytest.mark.parametrize(("source", "text"), [("knp", KNP), ("conllu", CONLLU)])
def test_annotation_reads_as_the_analyser_would(source, text):
    assert list(analyse((text * 2).split("\n"), source)) == [one("猫は寝る。")] * 2


@pytest.mark.parametrize(
    ("source", "text", "line"),
    [
        ("knp", KNP.replace("は は は 助詞 9 副助詞 2 * 0 * 0 NIL", "は は"), 5),
        ("knp", KNP.replace("* 1D\n", ""), 3),
        ("knp", KNP.removesuffix("EOS\n"), 9),
        ("knp", "猫は寝る。", 1),
        ("conllu", CONLLU.replace("\tcase", ""), 3),
        ("conllu", CONLLU.replace("BunsetuBILabel=I|", ""), 3),
        ("conllu", CONLLU.replace("3\t寝る", "x\t寝る"), 4),
        ("conllu", CONLLU.strip() + "\n" + CONLLU, 7),
        ("conllu", "猫は寝る。", 1),
    ],
)
def test_malformed_annotation_is_located(source, text, line):
    with pytest.raises(IkkiError, match=f"gold, line {line}:"):
        list(analyse(text.splitlines(), source, "gold"))


@pytest.mark.parametrize(
    ("name", "source"), [("a.knp", "knp"), ("a.b.CoNLLU.gz", "conllu"), ("a.knp.txt", None), ("knp", None)]
)
def test_the_name_shows_the_annotation(name, source):
    assert annotation_format(Path(name)) == source


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sudachipy", None)
    with pytest.raises(IkkiError, match=r'-m pip install .*"sudachipy'):
        one("猫")


def test_the_rules_agree_with_the_treebank(real_data):
    gold = list(analyse(read_lines(real_data / "ud_ja_gsd/dev.conllu.gz"), "conllu"))
    assert len(gold) == 507
    assert boundary_f1(analyse((sentence.text for sentence in gold), "sudachi"), gold) >= 0.965


def test_real_knp_is_read_whole(real_data):
    sentences = analyse(read_lines(real_data / "wac_knp/dev.knp.gz"), "knp")
    assert [sentence.text for sentence in sentences] == list(read_lines(real_data / "wac_knp/dev.ja.gz"))
