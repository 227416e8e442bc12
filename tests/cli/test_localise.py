"""The commands of docs/localisation.md. These run the starter model."""

import json

from ikki.recipe.reading import load_recipe

CAT, DOG = "猫が好きです。", "犬が好きです。"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


def test_a_folder_is_translated_and_checked_and_a_bad_file_fails_both(ikki, tmp_path):
    write(tmp_path, {"ja/a.json": {"a": CAT, "b": DOG}, "ja/bad.json": "{", "m.tsv": f"{DOG}\tDogs rule.\n"})
    command = "translate", "ja", "-o", "en", "--memory=m.tsv", "--review=review.csv"
    counted = ikki.run(*command, "--dry-run", cwd=tmp_path)[1]
    assert counted == "Strings: 1 to translate, 1 from the memory. Files: 1 to write, 1 failed.\n"
    assert "error: ja/bad.json, line 1" in ikki.error(*command, cwd=tmp_path)
    assert json.loads((tmp_path / "en/a.json").read_bytes()) == {"a": "I like cats.", "b": "Dogs rule."}
    (tmp_path / "ja/bad.json").unlink()
    assert ikki("check", "ja", "en", "--json", cwd=tmp_path) == "[]\n"
    write(tmp_path, {"en/a.json": {"a": "I like %s.", "b": "Dogs rule."}})
    assert ikki.run("check", "ja", "en", cwd=tmp_path)[:2] == (1, "en/a.json:1: codes: 'a': it adds %s\n")


def test_plain_text_has_a_memory_and_a_review_queue(ikki, tmp_path):
    write(tmp_path, {"m.tsv": f"{DOG}\tDogs rule.\n"})
    options = "--memory=m.tsv", "--review=review.csv"
    out = ikki("translate", *options, stdin=f"{DOG}\n\n{CAT}\n".encode(), cwd=tmp_path)
    _, row = (tmp_path / "review.csv").read_text("utf-8").splitlines()
    assert out == "Dogs rule.\n\nI like cats.\n"
    assert row.startswith(f'"standard input","3","","{CAT}","I like cats."') and row.endswith('"Dogs rule."')
    assert "is the input" in ikki.error("translate", *options, "-o", "m.tsv", cwd=tmp_path)


def test_init_pairs_files_by_key_and_leaves_out_the_machines_text(ikki, tmp_path):
    def android(**strings):
        return "<resources>{}</resources>".format(
            "".join(f'<string name="{k}">{v}</string>' for k, v in strings.items())
        )

    files = {
        "locale/ja/app.json": {"a": CAT, "b": DOG},
        "locale/en/app.json": {"a": "Cats rule."},
        "locale/fr/app.json": {"a": "Vive les chats."},
        "locale/fr/m.po": 'msgid "鳥"\nmsgstr "Oiseau"\n',
        "locale/en/m.po": 'msgid "鳥"\nmsgstr "Bird"\n',
        "res/values/strings.xml": android(z="Unused", x="Horse"),
        "res/values-ja/strings.xml": android(x="馬"),
        "res/values-fr/strings.xml": android(x="Cheval"),
        "more/1.tsv": "ja\ten\n魚\tFish\n",
        "more/2.tsv": "ja\tfr\n魚\tPoisson\n",
    }
    write(tmp_path, files)
    ikki("translate", "locale/ja", "-o", "locale/en", cwd=tmp_path)
    options = "--source=ja", "--target=en", "--train=locale", "--train=res", "--train=more/*.tsv"
    status, _, messages = ikki.run("init", *options, cwd=tmp_path)
    assert (status, messages.count("found "), messages.count("skipped: ")) == (0, 4, 4)
    data = load_recipe(tmp_path / "recipe.toml").data
    pairs = {pair for entry in data.train for pair in entry.read(("ja", "en"), "utf-8") if all(pair)}
    assert pairs == {(CAT, "Cats rule."), ("鳥", "Bird"), ("馬", "Horse"), ("魚", "Fish")}
    assert DOG in [each.text for entry in data.mono_source for each in entry.read("ja", "utf-8")]
