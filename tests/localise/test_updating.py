"""Only what changed is translated, and no person's text is lost. These run the starter model."""

import pytest

from ikki import IkkiError, Translator, check
from ikki.localise.record import RECORD_NAME, Note, Records
from ikki.localise.updating import SOURCE_CHANGED

CAT, DOG, RAIN, STATION = "猫が好きです。", "犬が好きです。", "雨が降っています。", "駅はどこですか。"


def xliff(units):
    body = "".join(
        f'<trans-unit id="{key}"><source>{text}</source></trans-unit>\n' for key, text in units.items()
    )
    return (
        f'<xliff version="1.2"><file original="a" source-language="ja"><body>\n{body}</body></file></xliff>'
    )


def xliff2(units):
    body = "".join(
        f'<unit id="{k}"><segment><source>{text}</source></segment></unit>\n' for k, text in units.items()
    )
    return f'<xliff version="2.0" srcLang="ja"><file id="a">\n{body}</file></xliff>'


def test_one_change_among_ten_thousand_translates_and_changes_one_entry(project):
    strings = {f"key{n}": "猫" for n in range(10_000)}
    project.write("ja.json", strings)
    assert project.run("ja.json", "en.json").translated == 10_000
    before, record = project.json("en.json"), project.text(RECORD_NAME).split("\n")
    project.write("ja.json", strings | {"key5000": DOG})
    report = project.run("ja.json", "en.json")
    assert (project.asked, report.translated, report.kept) == ([DOG], 1, 9_999)
    assert project.json("en.json") == before | {"key5000": "I like dogs."}
    assert len(set(project.text(RECORD_NAME).split("\n")) - set(record)) == 1


def test_a_second_run_changes_no_byte_and_a_dry_run_only_counts(project):
    project.write("ja/app.json", {"a": CAT, "b": DOG})
    project.write("ja/sub/m.pot", f'msgid "{RAIN}"\nmsgstr ""\n')
    project.write("ja/x.xlf", xliff({"a": CAT}))
    project.write("ja/page.html", f"<p>{STATION}</p>")
    project.write("ja/notes.txt", f"{CAT}\n\n")
    project.write("ja/logo.png", "")
    untouched = project.snapshot()
    foreseen = project.run("ja", "en", "review.csv", dry_run=True)
    assert (project.snapshot(), project.asked, (project.folder / "en").exists()) == (untouched, [], False)
    assert project.run("ja", "en", "review.csv") == foreseen
    assert (foreseen.translated, len(foreseen.written), len(foreseen.skipped)) == (6, 5, 1)
    review, done = project.text("review.csv"), project.snapshot()
    assert (project.run("ja", "en").written, project.asked, project.snapshot()) == ([], [], done)
    project.run("ja", "en", "review.csv")
    assert (project.text("review.csv"), len(project.rows())) == (review, 6)
    assert (project.folder / "en/sub/m.po").exists()


def test_a_persons_translation_is_outdated_until_it_is_edited_or_accepted(project):
    def outdated():
        project.run("ja.json", "en.json", "review.csv")
        keys = [row["key"] for row in project.rows() if row["reasons"] == SOURCE_CHANGED]
        assert keys == [each.key for each in check("ja.json", "en.json")]
        return keys

    project.write("ja.json", dict.fromkeys("abcd", CAT))
    project.write("en.json", theirs := {key: f"Cats, says {key}" for key in "abcd"})
    assert outdated() == []
    project.write("ja.json", dict.fromkeys("abcd", DOG))
    assert outdated() == outdated() == [*"abcd"]
    assert project.json("en.json") == theirs
    project.edit("en.json", "Cats, says a", "Dogs!")
    project.edit("ja.json", f'"b": "{DOG}"', f'"b": "{CAT}"')
    project.edit(
        RECORD_NAME,
        next(line for line in project.text(RECORD_NAME).split("\n") if line.startswith('["c"')),
        "",
    )
    assert outdated() == ["d"]


@pytest.mark.parametrize("written", [xliff, xliff2])
@pytest.mark.parametrize("later", [{"a": RAIN, "b": STATION}, {"c": STATION}])
def test_an_xliff_target_that_is_edited_is_a_persons_whatever_its_state(project, written, later):
    project.write("ja.xlf", written({"a": CAT, "b": DOG}))
    project.run("ja.xlf", "en.xlf")
    project.edit("en.xlf", "I like cats.", "Cats delight me.")
    project.write("ja.xlf", written(later))
    report = project.run("ja.xlf", "en.xlf")
    assert "Cats delight me." in project.text("en.xlf") and "dogs" not in project.text("en.xlf")
    assert (project.asked, report.outdated) == ([STATION], int("a" in later))
    done = project.snapshot()
    assert (project.run("ja.xlf", "en.xlf").outdated, project.snapshot()) == (report.outdated, done)


def test_machine_text_stays_the_machines_when_units_are_renumbered(project):
    for units in {"1": CAT}, {"1": DOG, "2": CAT}, {"1": DOG, "2": RAIN}:
        project.write("ja.xlf", xliff(units))
        project.run("ja.xlf", "en.xlf")
    assert "cats" not in project.text("en.xlf")


def test_an_edited_tmx_unit_is_not_replaced_by_the_inputs(project):
    project.write_tmx("ja.tmx", [(CAT, "")])
    project.run("ja.tmx", "en.tmx")
    project.edit("en.tmx", "I like cats.", "Cats delight me.")
    project.write_tmx("ja.tmx", [(CAT, "I am fond of cats.")])
    project.run("ja.tmx", "en.tmx")
    assert "Cats delight me." in project.text("en.tmx")


def test_a_renamed_key_takes_neither_of_two_translations_that_differ(project):
    project.write("en.json", {"a": "Cats!", "b": "Cats?"})
    for source in {"a": CAT, "b": CAT}, {"c": CAT}:
        project.write("ja.json", source)
        project.run("ja.json", "en.json")
    assert project.json("en.json") == {"a": "Cats!", "b": "Cats?", "c": "I like cats."}


def test_redoing_replaces_the_machines_text_alone(project):
    project.write("ja/a.json", {"a": CAT, "b": DOG})
    project.write("ja/a.po", f'msgid "{CAT}"\nmsgstr ""\n\nmsgid "{DOG}"\nmsgstr ""\n')
    project.write("ja/a.xlf", xliff({"a": CAT, "b": DOG}))
    project.write_tmx("ja/a.tmx", [(CAT, ""), (DOG, "")])
    project.write("ja/a.html", f"<p>{CAT}</p>")
    project.write_tmx("m.tmx", [(CAT, "Cats rule."), (DOG, "Dogs rule.")])
    *keyed, page = [f"en/a.{ending}" for ending in ("json", "po", "xlf", "tmx", "html")]
    project.run("ja", "en")
    for name in keyed:
        project.edit(name, "I like dogs.", "Mine")
    assert project.run("ja", "en", redo=True, memory=["m.tmx"]).from_memory == 5
    for text in map(project.text, keyed):
        assert ("Cats rule." in text, "Mine" in text, "like" in text, "Dogs" in text) == (
            True,
            True,
            False,
            False,
        )
    assert project.text(page) == "<p>Cats rule.</p>"


def test_a_document_that_a_person_wrote_or_edited_is_left(project):
    for name in "abc":
        project.write(f"ja/{name}.html", f"<p>{CAT}</p>\n")
    project.write("en/a.html", "<p>Mine</p>")
    project.run("ja", "en")
    project.edit("en/b.html", "cats", "kittens")
    project.edit("en/c.html", "\n", "\r\n")  # as git may on checkout
    for name in "abc":
        project.write(f"ja/{name}.html", f"<p>{DOG}</p>\n")
    assert [path.name for path in project.run("ja", "en").left] == ["a.html", "b.html"]
    found = [project.text(f"en/{name}.html").strip() for name in "abc"]
    assert found == ["<p>Mine</p>", "<p>I like kittens.</p>", "<p>I like dogs.</p>"]
    with pytest.raises(IkkiError, match="a person edited"):
        project.run("ja/b.html", "en/b.html")


def test_android_resources_with_no_text_are_skipped_and_a_target_of_no_known_format_stays(project):
    project.write("values/colors.xml", '<resources><color name="a">#fff</color></resources>')
    project.write("values/strings.xml", f'<resources><string name="a">{CAT}</string></resources>')
    project.write("values-en/strings.xml", conflict := "<<<<<<< HEAD\n<resources>Mine</resources>")
    report = project.run("values", "values-en")
    assert (report.written, len(report.skipped), len(report.failed)) == ([], 1, 1)
    assert project.text("values-en/strings.xml") == conflict


def test_an_android_name_is_in_one_file_of_its_folder(project):
    def write(name, **strings):
        body = "".join(f'<string name="{key}">{text}</string>' for key, text in strings.items())
        project.write(name, f"<resources>{body}</resources>")

    write("values-en/z.xml", a="Mine", d="Mine too")
    write("values/d.xml", d=STATION)
    for first, last in ({"a": CAT, "e": CAT}, {"b": DOG}), ({"a": CAT, "b": DOG}, {"e": CAT}):
        write("values/a.xml", **first)
        write("values/z.xml", c=RAIN, **last)
        project.run("values", "values-en")
        text = "".join(path.read_text() for path in project.folder.glob("values-en/*.xml"))
        assert [text.count(f'name="{key}"') for key in "abcde"] == [1] * 5
        assert (project.run("values", "values-en").written, check("values", "values-en")) == ([], [])


def test_a_target_whose_source_is_renamed_is_reported(project, caplog):
    source = project.write("ja/a.json", {"a": CAT})
    project.run("ja", "en")
    assert not caplog.text
    source.rename("ja/b.json")
    project.run("ja", "en", dry_run=True)
    assert "a.json has no source any more" in caplog.text


def test_androids_file_of_fixed_strings_is_skipped(project):
    project.write("values/donottranslate.xml", f'<resources><string name="a">{CAT}</string></resources>')
    project.write("values/strings.xml", f'<resources><string name="b">{CAT}</string></resources>')
    assert [path.name for path in project.run("values", "values-en").written] == ["strings.xml"]
    assert check("values", "values-en") == []


@pytest.mark.parametrize(
    ("name", "written", "before", "note"),
    [
        ("a.xlf", xliff, "</trans-unit>", "<note>Ask Ann</note>"),
        ("a.xlf", xliff2, "<segment", "<notes><note>Ask Ann</note></notes>"),
        ("a.po", lambda units: f'msgid "{units["a"]}"\nmsgstr ""\n', "#, fuzzy", "#Ask Ann\n"),
        (
            "a.tmx",
            lambda units: (
                f'<tmx><body><tu><tuv xml:lang="ja"><seg>{units["a"]}</seg></tuv></tu></body></tmx>'
            ),
            "<seg>I like",
            "<note>Ask Ann</note>",
        ),
    ],
    ids=range(4),
)
def test_a_persons_note_on_machine_text_outlives_that_text(project, name, written, before, note):
    project.write(f"ja/{name}", written({"a": CAT}))
    project.run("ja", "en")
    project.edit(f"en/{name}", before, note + before)
    assert project.run("ja", "en", redo=True).translated == 1
    project.edit(f"en/{name}", "I like cats.", "")  # to have it translated again
    assert project.run("ja", "en").translated == 1
    project.write(f"ja/{name}", written({"a": DOG}))
    project.run("ja", "en")
    assert (project.text(f"en/{name}").count("Ask Ann"), "dogs" in project.text(f"en/{name}")) == (1, True)
    assert project.run("ja", "en").written == []


@pytest.mark.parametrize(
    ("name", "line", "theirs"),
    [
        ("a.properties", "{}={}", "It''s {0}"),
        ("a.strings", '"{}" = "{}";', '\\"{0}\\" is 5%% of %@'),
    ],
)
def test_a_renamed_key_takes_a_persons_translation(project, name, line, theirs):
    text = "{0}の%@です。"
    project.write(f"ja/{name}", line.format("old", text))
    project.write(f"en/{name}", line.format("old", theirs))
    project.run("ja", "en")
    project.write(f"ja/{name}", line.format("new", text))
    assert (project.run("ja", "en").from_memory, project.asked) == (1, [])
    project.write(f"ja/{name}", line.format("new", DOG))
    assert project.run("ja", "en").outdated == 1
    assert project.text(f"en/{name}").split("\n") == [line.format(key, theirs) for key in ("new", "old")]


def test_a_label_gains_no_full_stop_and_a_line_of_prose_does(project, adding_stops):
    bare = CAT.removesuffix("。")
    project.write("ja/a.json", {"a": bare, "b": CAT, "c": f"{{n, select, a {{{bare}}} other {{{bare}}}}}"})
    project.write("ja/a.md", f"# {bare}\n\n{bare}\n")
    project.run("ja", "en")
    assert list(project.json("en/a.json").values()) == [
        "I like cats",
        "I like cats.",
        "{n, select, a {I like cats} other {I like cats}}",
    ]
    assert project.text("en/a.md") == "# I like cats\n\nI like cats.\n"


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("a.md", "| {label} |\n|---|\n| {label} |\n\n{prose}\n"),
        ("a.html", "<title>{label}</title><h2><b>{label}</b></h2><p>{prose}</p> <button>{label}</button>"),
        ("a.html", '<table><tr><td>{label}<td><p>{prose}</table><img alt="{label}"><div>{prose}</div>'),
    ],
)
def test_nor_does_a_heading_a_cell_or_a_control(project, adding_stops, name, layout):
    bare = CAT.removesuffix("。")
    project.write(f"ja/{name}", layout.format(label=bare, prose=bare))
    project.run("ja", "en")
    assert project.text(f"en/{name}") == layout.format(label="I like cats", prose="I like cats.")


def test_a_string_catalogue_is_updated_in_place(project):
    def write(**units):
        strings = {
            key: {
                "localizations": {
                    tag: {"stringUnit": {"state": "translated", "value": text}} for tag, text in each.items()
                }
            }
            for key, each in units.items()
        }
        project.write("a.xcstrings", {"sourceLanguage": "ja", "strings": strings})

    write(a={"ja": CAT}, b={"ja": CAT, "en": "Mine"})
    project.run("a.xcstrings", "a.xcstrings")
    project.edit("a.xcstrings", CAT, DOG)
    assert project.run("a.xcstrings", "a.xcstrings").outdated == 1
    units = [
        each["localizations"]["en"]["stringUnit"] for each in project.json("a.xcstrings")["strings"].values()
    ]
    assert [(each["state"], each["value"]) for each in units] == [
        ("needs_review", "I like dogs."),
        ("needs_review", "Mine"),
    ]
    assert [each.key for each in check("a.xcstrings")] == ["b"]
    project.edit("a.xcstrings", "needs_review", "translated")
    assert (project.run("a.xcstrings", "a.xcstrings").outdated, check("a.xcstrings")) == (0, [])


def test_a_bad_file_stops_no_other(project):
    project.write("ja/a.json", '{\n"a": }')
    project.write("ja/b.json", {"a": CAT})
    project.write("ja/c.json", {"a": CAT})
    project.write("en/b.json", '{"a": "Mine"')
    report = project.run("ja", "en")
    assert [path.name for path in report.failed] == ["a.json", "b.json"]
    assert "line 2" in next(iter(report.failed.values()))
    assert (project.text("en/b.json"), project.json("en/c.json")) == ('{"a": "Mine"', {"a": "I like cats."})
    assert not (project.folder / "en/a.json").exists()


def test_a_file_that_is_saved_during_the_run_stays(project, monkeypatch):
    def meddling(*arguments):
        project.write("en.json", {"a": "Just typed"})
        return by_model(*arguments)

    by_model = Translator._by_model
    monkeypatch.setattr(Translator, "_by_model", meddling)
    project.write("ja.json", {"a": CAT})
    with pytest.raises(IkkiError, match="was saved while"):
        project.run("ja.json", "en.json")
    assert project.json("en.json") == {"a": "Just typed"}


def test_a_file_has_one_record_however_it_is_named(project):
    project.write("ja/sub/a.json", {"a": CAT})
    project.run("ja", "en")
    project.write("ja/sub/a.json", {"a": DOG})
    project.run("ja/sub/a.json", "en/sub/a.json")
    assert project.json("en/sub/a.json") == {"a": "I like dogs."}
    assert list(project.folder.rglob(RECORD_NAME)) == [project.folder / "en" / RECORD_NAME]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["a"', '<<<<<<< HEAD\n["a"', "line 4: a merge conflict"),
        ('["a"', '["a"]', "line 4: this is not a line"),
        ('record": 1', 'record": 2', "later version"),
    ],
)
def test_a_damaged_record_is_named_and_nothing_is_written(project, old, new, message):
    project.write("ja.json", {"a": CAT})
    project.run("ja.json", "en.json")
    project.edit(RECORD_NAME, old, new)
    project.write("ja.json", {"a": DOG})
    before = project.snapshot()
    with pytest.raises(IkkiError, match=message):
        project.run("ja.json", "en.json")
    assert project.snapshot() == before


def test_a_record_of_the_first_format_is_read_as_an_editor_may_save_it(project):
    project.write("ja.json", {"a": DOG})
    project.write("en.json", {"a": "I like cats."})
    lines = (
        '\ufeff{"ikki-record": 1}',
        "",
        '{"file": "en.json"}',
        "",
        ' ["a", "0123456789", "student", "60291fd55b", 0.9]',
    )
    project.write(RECORD_NAME, "\r\n".join(lines))
    project.run("ja.json", "en.json")
    assert project.json("en.json") == {"a": "I like dogs."}


@pytest.mark.parametrize(
    ("names", "source", "target", "written"),
    [
        (["l/ja.json", "l/fr.json", "l/package.json"], "l", "l", ["l/en.json"]),
        (["l/ja/a.json", "l/fr/a.json", "l/app_ja.arb"], "l", "l", ["l/app_en.arb", "l/en/a.json"]),
        (["l/ja.json", "l/fr.json", "l/.hidden.json", "l/node_modules/a.json"], "l", "out", ["out/ja.json"]),
        (["ja/app.ja.json", "en/app.en.json"], "ja", "en", ["en/app.en.json"]),
        (["l/ja/app.ja.json", "l/ja-Latn/app.json"], "l", "l", ["l/en/app.en.json"]),
        (["l/values/a.json", "l/values-fr/a.json"], "l", "l", ["l/values-en/a.json"]),
        (["l/values/a.json", "l/values-ja/a.json"], "l", "l", []),
        (["docs/a.json", "docs/fr/a.json", "docs/en/b.json"], "docs", "docs/en", ["docs/en/a.json"]),
    ],
)
def test_each_source_of_a_folder_finds_its_target(project, names, source, target, written):
    for name in names:
        project.write(name, {"a": "" if "en" in name else CAT})
    assert [path.as_posix() for path in project.run(source, target).written] == written


def test_runs_for_two_languages_may_share_a_record_and_one_may_be_killed(project):
    first, second = Records(), Records()
    paths = [project.write(f"{name}.json", "{}") for name in ("de", "fr", "it")]
    assert first.notes(paths[0]) == second.notes(paths[1]) == {}
    for records, path in zip([first, second, second], paths, strict=True):
        records.put(path, {"key": Note(path.stem)}, project.folder)
        first.tidy()  # the second never gets to
    assert [Records().notes(path)["key"].source for path in paths] == ["de", "fr", "it"]
