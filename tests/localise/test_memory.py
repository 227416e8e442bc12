import pytest

from ikki import IkkiError, NearMatch, Translator
from ikki.localise import memory_index
from ikki.localise.memory import SEVERAL, Memory
from ikki.text.segments import as_text


@pytest.fixture
def recall(project):
    def run(units, line, languages=("en", "de")):
        found = Memory([project.write_tmx("m.tmx", units, languages)], languages).recall([line])
        return found and as_text(found.segment)

    return run


@pytest.mark.parametrize(
    ("source", "target", "line", "expected"),
    [
        ("Open", "Öffnen", "  Open ", "  Öffnen "),
        ("Open", "Öffnen", "open", None),
        ("Open", "Auf\nmachen", "Open", "Auf machen"),
        ("Delete 3 files", "3 Dateien löschen", "Delete 12 files", "12 Dateien löschen"),
        ("Delete 3 files", "3 Dateien löschen", "Delete 1 files", None),
        ("Delete 3 files", "Drei Dateien löschen", "Delete 4 files", None),
        ("Delete 3 files", "3 Dateien löschen", "Delete %d files", None),
        ("It costs 1,200.5", "Es kostet 1.200,5", "It costs 7,000.25", "Es kostet 7.000,25"),
        ("Move 3 to 4", "Nach 4 kommt 3", "Move 4 to 3", "Nach 3 kommt 4"),
        ("Move 3 to 3", "Nach 3 kommt 3", "Move 4 to 5", None),
        ("Wait 3 days", "3 Tage oder 3 Nächte", "Wait 4 days", None),
        ("Wait 3 of 13 days", "Von 13 Tagen 3 warten", "Wait 4 of 13 days", "Von 13 Tagen 4 warten"),
        ("Go 10 miles", "10 Meilen (16 km) gehen", "Go 20 miles", None),
        ("%2$s has 2 cats", "2 Katzen hat %2$s", "%2$s has 7 cats", "7 Katzen hat %2$s"),
        ("Hello {name}", "Hallo {name}", "Hello %s", "Hallo %s"),
        ("Copy {a} to {b}", "Nach {b} kommt {a}", "Copy %s to %d", None),
        ("Press &lt;b>Go&lt;/b>", "&lt;b>Los&lt;/b> drücken", "Press <i>Go</i>", "<i>Los</i> drücken"),
        ('Hello <ph x="1">%s</ph>', '<ph x="1">%s</ph>, hallo', "Hello {name}", "{name}, hallo"),
    ],
)
def test_a_match_is_used_only_where_numbers_and_codes_can_be_replaced(recall, source, target, line, expected):
    assert recall([(source, target)], line) == expected


def test_a_number_takes_the_unit_of_its_plural_category(recall):
    units = [("Found 2 files", "Найдено 2 файла"), ("Found 5 files", "Найдено 5 файлов")]
    found = [recall(units, f"Found {number} files", ("en", "ru")) for number in (23, 11, 21)]
    assert found == ["Найдено 23 файла", "Найдено 11 файлов", None]


def test_context_chooses_among_translations_and_doubt_is_marked(project):
    units = [
        ("開く", "Open", "menu"),
        *(("開く", "Opens", f"k{n}") for n in range(40)),
        ("開く", "Unfold", "map"),
    ]
    project.write_tmx("m.tmx", units)
    project.write("ja.json", {"menu": "開く", "map": "開く", "other": "開く"})
    project.run("ja.json", "en.json", "review.csv", memory=["m.tmx"])
    assert (project.json("en.json")["menu"], project.json("en.json")["map"], project.asked) == (
        "Open",
        "Unfold",
        [],
    )
    assert [(row["key"], row["reasons"]) for row in project.rows()] == [("other", SEVERAL)]


def test_the_first_memory_wins_and_a_near_match_is_only_shown(project):
    project.write("first.csv", "ja,en\n猫が好きです。,Cats please me.\n")
    project.write_tmx(
        "second.tmx", [("猫が好きです。", "I love cats."), ("明日は雨が降ると思います。", "Rain, I fear.")]
    )
    translator = Translator(memory=["first.csv", "second.tmx"])
    exact, near, far = translator.translate_with_details(
        ["猫が好きです。", "明日は雪が降ると思います。", "駅はどこですか。"]
    )
    assert exact == ("Cats please me.", 1.0, "memory", (), None)
    assert near.near_match == NearMatch("明日は雨が降ると思います。", "Rain, I fear.", 92)
    assert (near.origin, "snow" in near.text, far.near_match) == ("student", True, None)


def test_a_match_keeps_its_directives_and_tags_in_any_format(project):
    tags = '<bpt i="1">[</bpt>{}<ept i="1">]</ept>'
    project.write_tmx(
        "m.tmx",
        [
            ("%d%%が完了", "%d%% done &amp; dusted"),
            (tags.format("赤") + "を押す", "Press " + tags.format("red &amp; go")),
        ],
    )
    project.write("a.pot", '#, c-format\nmsgid "%d%%が完了"\nmsgstr ""\n')
    project.write("a.html", '<p><a href="x">赤</a>を押す</p>')
    project.run("a.pot", "a.po", memory=["m.tmx"])
    project.run("a.html", "b.html", memory=["m.tmx"])
    assert '#, c-format\nmsgid "%d%%が完了"\nmsgstr "%d%% done & dusted"' in project.text("a.po")
    assert project.text("b.html") == '<p>Press <a href="x">red &amp; go</a></p>'


def test_a_catalogue_serves_either_direction_and_each_plural_form(project):
    project.write(
        "ja.po",
        'msgid ""\nmsgstr "Language: ja\\n"\n\nmsgid "{{count}} cat"\n'
        'msgid_plural "{{count}} cats"\nmsgstr[0] "猫{{count}}匹"\n\n'
        '#, fuzzy\nmsgid "Hound"\nmsgstr "犬"\n',
    )
    project.write("ja.json", {"n_other": "猫{{count}}匹", "dog": "犬"})
    project.run("ja.json", "en.json", memory=["ja.po"])
    assert project.json("en.json").items() >= {"n_one": "{{count}} cat", "n_other": "{{count}} cats"}.items()
    assert project.asked == ["犬"]


def test_a_folder_gives_neither_machine_text_nor_outdated_text(project):
    project.write("locale/ja.json", {"a": "猫", "b": "犬", "c": "鳥"})
    project.write("locale/en.json", {"a": "Puss", "b": "Hound"})
    project.write("locale/fr.json", {"a": "Chat", "b": "Chien", "c": "Oiseau"})
    project.run("locale/ja.json", "locale/en.json")
    project.edit("locale/ja.json", "犬", "馬")
    results = Translator(memory=["locale"]).translate_with_details(["猫", "馬", "鳥"])
    assert [each.origin for each in results] == ["memory", "student", "student"]


def test_two_files_that_are_named_apart_are_one_memory_and_an_entry_keeps_its_line_breaks(project):
    project.write("old/ja.json", {"a": "猫"})
    project.write("old/en.json", {"a": "A\ncat"})
    project.run("old/ja.json", "en.json", memory=["old/ja.json", "old/en.json"])
    assert project.json("en.json") == {"a": "A\ncat"}


def test_an_index_is_kept_until_its_memory_changes(project, monkeypatch):
    def answer():
        return as_text(Memory(["m.tmx"], ("ja", "en")).recall(["猫"]).segment)

    monkeypatch.setattr(memory_index, "_CACHED_FROM_BYTES", 0)
    project.write_tmx("m.tmx", [("猫", "Cat")])
    assert answer() == "Cat"
    indexed = project.snapshot()
    assert (answer(), project.snapshot(), len(indexed)) == ("Cat", indexed, 2)
    project.write_tmx("m.tmx", [("猫", "Kitten")])
    assert answer() == "Kitten"
    next(project.folder.rglob("*.sqlite")).write_bytes(b"damaged")
    assert answer() == "Kitten"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("de.tmx", "no finished translation from ja to en"),
        ("bad.tmx", "line 1"),
        ("no", "no file"),
        ("old.csv", "must be UTF-8"),
    ],
)
def test_a_memory_that_cannot_serve_is_refused(project, name, message):
    project.write_tmx("de.tmx", [("Cat", "Katze")], ("en", "de"))
    (project.folder / "old.csv").write_bytes("猫,Cat\n".encode("cp932"))
    project.write("bad.tmx", "<tmx><body><tu></body>")
    with pytest.raises(IkkiError, match=message):
        Translator(memory=[name])


def test_protected_text_is_copied():
    (line,) = Translator(protect=["＠.+?＠"]).translate(["＠名前＠は猫が好きです。"])
    assert "＠名前＠" in line and "cats" in line
    with pytest.raises(IkkiError, match="no regular expression"):
        Translator(protect=["("])


def test_a_number_is_not_replaced_beside_a_figure_that_only_the_translation_has(project):
    project.write_tmx("m.tmx", [("10 km先です", "10 km (6 miles) ahead"), ("10 kmあります", "It is 10 km")])
    results = Translator(memory=["m.tmx"]).translate_with_details(["20 km先です", "20 kmあります"])
    assert [each.origin for each in results] == ["student", "memory"]
