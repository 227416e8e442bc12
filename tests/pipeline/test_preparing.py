import gzip

import pytest

from ikki import IkkiError
from ikki.files import read_json


def stage(run, name):
    return run / "stages" / read_json(run / "metrics.json")[name]["folder"]


def prepared_ids(run):
    return {path.name: path.read_bytes() for path in stage(run, "prepare").glob("*.ids")}


def lines_of(path):
    return path.read_text(encoding="utf-8").splitlines()


def append(path, *lines):
    path.write_text("\n".join([*lines_of(path), *lines]), encoding="utf-8")


def test_every_reason_for_dropping_a_line_is_counted(small_corpus, train_briefly):
    dev, test, first = (lines_of(small_corpus / f"{split}.en")[0] for split in ("dev", "test", "train"))
    append(small_corpus / "train.en", "", "dog " * 300, "Dog.", first, dev)
    append(
        small_corpus / "train.de",
        "Leer.",
        "Hund " * 300,
        "Hund " * 40,
        lines_of(small_corpus / "train.de")[0],
        "Nein.",
    )
    append(small_corpus / "mono.en", test)
    lines = read_json(train_briefly(until="prepare") / "metrics.json")["prepare"]["lines"]
    dropped = dict.fromkeys(["empty", "too_long", "badly_matched", "repeated", "in_dev_or_test"], 1)
    assert lines["train"] == {"kept": 200, **dropped}
    assert lines["mono_source"] == {"kept": 50, "in_dev_or_test": 1}


def test_a_compressed_utf_16_table_prepares_like_two_clean_files(small_corpus, train_briefly):
    pairs = zip(lines_of(small_corpus / "train.en"), lines_of(small_corpus / "train.de"), strict=True)
    table = "\r\n".join(["id\tEnglish\tGerman", "", *(f"7\t{source}\t{target}" for source, target in pairs)])
    (small_corpus / "pairs.tsv.gz").write_bytes(gzip.compress(table.encode("utf-16-le")))
    with pytest.raises(IkkiError, match=r"pairs\.tsv\.gz.*`encoding`"):
        train_briefly('data.train={ file = "pairs.tsv.gz" }')
    run = train_briefly('data.train={ file = "pairs.tsv.gz", encoding = "utf-16-le" }', until="prepare")
    assert prepared_ids(run) == prepared_ids(train_briefly(until="prepare", out="clean"))


@pytest.mark.parametrize("split", ["train", "dev", "test"])
def test_unequal_files_are_refused_before_training(small_corpus, train_briefly, split):
    count = len(lines_of(small_corpus / f"{split}.en"))
    append(small_corpus / f"{split}.de", "Eins mehr.")
    with pytest.raises(IkkiError, match=f"has {count} lines, but .* has {count + 1} lines"):
        train_briefly()
    assert not list(small_corpus.glob("run/stages/teacher-*"))


@pytest.mark.parametrize(("source", "target", "warned"), [("ja", "en", True), ("en", "ja-JP", False)])
def test_swapped_files_get_a_warning(small_corpus, train_briefly, caplog, source, target, warned):
    for split, count in ("train", 200), ("dev", 10), ("test", 10):
        text = "".join(f"猫が{count + number}匹います。\n" for number in range(count))
        (small_corpus / f"{split}.de").write_text(text, encoding="utf-8")
    train_briefly(f"source={source}", f"target={target}", until="clean")
    assert ("look swapped" in caplog.text) == warned


CATALOGUE = r"""
msgid ""
msgstr "Language: de\nContent-Type: text/plain; charset=UTF-8\n"

#: views.py:7
msgid "Open the file"
msgstr "Datei öffnen"

#, fuzzy
msgid "Close the window"
msgstr "Fenster zu"

msgid "Save 10⁶ rows"
msgstr ""
"""


def test_a_catalogue_as_monolingual_text_gives_its_messages_or_finished_translations(
    small_corpus, train_briefly
):
    (small_corpus / "django.po").write_text(CATALOGUE, encoding="utf-8")
    run = train_briefly(
        "data.mono_source=django.po", "data.mono_target=django.po", "pretrain.pairs=[]", until="gather"
    )
    messages = ["Open the file", "Close the window", "Save 10⁶ rows"]
    assert (
        lines_of(stage(run, "clean") / "mono_source.txt")
        == lines_of(stage(run, "gather") / "en.txt")
        == messages
    )
    assert lines_of(stage(run, "gather") / "de.txt") == ["Datei öffnen"]


def test_a_recipes_script_picks_a_memorys_text(small_corpus, train_briefly):
    texts = {"en": "Software {}", "zh-CN": "软件{}", "zh-TW": "軟體{}"}
    unit = "".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in texts.items())
    units = "".join(f"<tu>{unit.replace('{}', str(number))}</tu>" for number in range(3))
    (small_corpus / "memory.tmx").write_text(
        f'<tmx version="1.4"><header/><body>{units}</body></tmx>', "utf-8"
    )
    for tag, expected in ("zh-Hant", "軟體0"), ("zh-Hans", "软件0"):
        run = train_briefly('data.train={ file = "memory.tmx" }', f"target={tag}", until="clean")
        assert lines_of(stage(run, "clean") / "train.target.txt")[0] == expected


def test_the_vocabulary_size_is_a_ceiling(train_briefly):
    run = train_briefly("data.train.0.lines=1-30", "tokenizer.vocabulary_size=8000")
    assert 300 < read_json(run / "metrics.json")["tokenizer"]["vocabulary_size"] < 2000
    assert (run / "model" / "manifest.json").exists()


def test_a_dev_set_is_held_out_if_none_is_named(small_corpus, train_briefly):
    recipe = small_corpus / "recipe.toml"
    recipe.write_text(recipe.read_text().replace("dev =", "# dev ="))
    cleaned = stage(train_briefly(until="clean"), "clean")
    train, dev = (set(lines_of(cleaned / f"{split}.source.txt")) for split in ("train", "dev"))
    assert (len(train), len(dev), train & dev) == (180, 20, set())


def test_a_tokenizer_can_come_from_an_earlier_run(train_briefly):
    earlier = stage(train_briefly(until="tokenizer"), "tokenizer") / "tokenizer.model"
    later = train_briefly(
        f"tokenizer.model={earlier}", "data.train.0.lines=1-50", until="tokenizer", out="later"
    )
    assert (stage(later, "tokenizer") / "tokenizer.model").read_bytes() == earlier.read_bytes()
    with pytest.raises(IkkiError, match="not a tokenizer that ikki made for en and fr"):
        train_briefly(f"tokenizer.model={earlier}", "target=fr", out="french")


def test_multi30k_is_prepared_whole(real_data, ikki, tmp_path, request):
    ikki("train", request.config.rootpath / "recipes/multi30k.toml", "--out", tmp_path, "--until", "prepare")
    metrics = read_json(tmp_path / "metrics.json")
    assert metrics["prepare"]["lines"]["train"] == {"kept": 28_987}
    assert metrics["tokenizer"]["vocabulary_size"] == 6000
