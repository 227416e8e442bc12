import pytest

from ikki import IkkiError, check

PLURAL = "{n, plural, one {# file} other {# files}}"


@pytest.fixture
def faults(project):
    def run(source, target, language="de", **options):
        project.write("en.json", {"key": source})
        project.write(f"{language}.json", {"key": target})
        return [f"{each.check}: {each.message}" for each in check("en.json", f"{language}.json", **options)]

    return run


@pytest.mark.parametrize(
    ("source", "target", "language"),
    [
        ("%s has %d", "%2$d hat %1$s", "de"),
        ("100% sure, 50%off", "Zu 100 % sicher, 50 % Rabatt", "de"),
        ("{{ name }} and {0,number}", "{0} und {{name}}", "de"),
        ('<a href="x" title="Go">Here</a><br>now', "<a href='x' title='Los'>Hier</a> jetzt", "de"),
        ("1,234.5 on 12/31/2024", "1.234,5 am 31.12.2024", "de"),
        ("10,000 files", "10 000 fichiers", "fr"),
        ("30,000 files in 3 steps, in January", "1月に、三つの手順で3万件", "ja"),
        ("Open ZX-9 in Files", "ファイルでZX-９を開く", "ja"),
        (PLURAL, "{n, plural, =1 {Eine Datei} other {{n} Dateien}}", "de"),
        (PLURAL, "{n}個のファイル", "ja"),
        (PLURAL, "{n, plural, one {# fichier} other {# fichiers}}", "fr"),
        ("{{n}} file|{{n}} files", "{{n}}個", "ja"),
    ],
)
def test_a_translator_may_do_this(faults, source, target, language):
    assert faults(source, target, language) == []


@pytest.mark.parametrize(
    ("source", "target", "language", "expected"),
    [
        ("Hello {name}", "Hallo {Name}", "de", "codes: it lacks {name} and adds {Name}"),
        ("Hello %s", "Hallo", "de", "codes: it lacks %s"),
        ("%s has %d", "%d hat %s", "de", "codes: codes are out of order"),
        ("Hi %(user)s", "Hallo %(user)", "de", "codes: it lacks %(user)s"),
        ("Hi {{user}}", "Hallo {{user}", "de", "codes: it lacks {{user}} and adds {user}"),
        (
            "<b>Go <i>on</i></b>",
            "<b>Los <i>jetzt</b></i>",
            "de",
            "codes: tags are not nested as in the source",
        ),
        ("<0>Go</0> on", "<0></0>Weiter", "de", "codes: a pair of tags or brackets is left empty"),
        (
            "See https://a.example/x.",
            "Siehe https://a.example/y.",
            "de",
            "codes: it lacks https://a.example/x and",
        ),
        ("Wait 30 days", "3 Tage warten", "de", "numbers: it lacks the number 30 and adds the number 3"),
        ("Step 1", "ステップ", "ja", "numbers: it lacks the number 1"),
        (
            PLURAL,
            "{n, plural, one {# файл} other {# файла}}",
            "ru",
            "plurals: its plural of n lacks the form few, many",
        ),
        (
            PLURAL,
            "{n, plural, one {# Datei} andere {# Dateien}}",
            "de",
            "plurals: its plural or select message has",
        ),
        (PLURAL, "{n} Dateien", "de", "plurals: it lacks the plural of n"),
        (PLURAL, "{n, plural, one {# Datei} other {Dateien}}", "de", "codes: [other] it lacks {n}"),
        (
            PLURAL,
            "{n, plural, one {Файл} few {# ф} many {# ф} other {# ф}}",
            "ru",
            "codes: [one] it lacks {n}",
        ),
        (
            "{g, select, she {Her} other {Their}}",
            "{g, select, sie {Ihr} other {Ihr}}",
            "de",
            "plurals: its select",
        ),
        ("Hello", "", "de", "missing: it has no translation"),
    ],
)
def test_each_fault_is_named(faults, source, target, language, expected):
    (found,) = faults(source, target, language)
    assert found.startswith(expected)


def test_terms_own_placeholders_and_exceptions(project, faults):
    project.write("terms.csv", "tenant,Mieter\n")
    assert faults("Pay the tenant", "Den Mietern zahlen", glossary="terms.csv") == []
    assert faults("Pay the tenant", "Dem Pächter zahlen", glossary="terms.csv")[0].startswith(
        "terms: it lacks 'Mieter'"
    )
    assert faults("Hi :name", "Hallo :Name") == []
    assert faults("Hi :name", "Hallo", protect=[r":\w+"]) == ["codes: it lacks :name"]
    assert [len(faults("1 %s", "x", ignore=[rule])) for rule in ("codes", "codes:k*", "codes:other")] == [
        1,
        1,
        2,
    ]
    with pytest.raises(IkkiError, match="no check 'code'"):
        faults("a", "b", ignore=["code"])


def test_a_catalogue_is_checked_alone_or_against_its_template(project):
    header = 'msgid ""\nmsgstr "Language: ru\\nPlural-Forms: nplurals=3; plural=n%3;\\n"\n\n'
    plural = 'msgid "%d cat"\nmsgid_plural "%d cats"\nmsgstr[0] "%d кот"\nmsgstr[1] "%d кота"\n\n'
    project.write("ru.po", f'{header}{plural}#. max-length: 5\nmsgid "Dog"\nmsgstr "Собака"\n')
    project.write("app.pot", 'msgid "Dog"\nmsgstr ""\n\nmsgid "Bird"\nmsgstr ""\n')
    assert [each[:4] for each in check("ru.po")] == [
        ("ru.po", 4, "%d cat", "plurals"),
        ("ru.po", 9, "Dog", "length"),
    ]
    assert [each[:4] for each in check("app.pot", "ru.po")][1:] == [("app.pot", 4, "Bird", "missing")]


def test_a_folder_names_what_is_missing_broken_or_out_of_date(project):
    for name in "abc":
        project.write(f"ja/{name}.json", {"a": "猫が好きです。"})
    project.write("ja/d.html", "<p><b>猫</b>が好きです。</p>")
    project.write("ja/e.txt", "猫\n犬\n")
    project.run("ja", "en")
    assert check("ja", "en") == []
    (project.folder / "en/a.json").unlink()
    project.write("en/b.json", "{")
    project.edit("ja/c.json", "猫", "犬")
    project.edit("en/d.html", "</b>", "")
    project.edit("ja/e.txt", "犬", "犬25匹")
    assert [(each.file[3:], each.check) for each in check("ja", "en")] == [
        *[("a.json", "missing"), ("b.json", "file"), ("c.json", "outdated"), ("d.html", "codes")],
        *[("e.txt", "outdated"), ("e.txt", "numbers")],
    ]


def test_few_of_peoples_translations_are_reported(real_data):
    resources = real_data / "formats/resources"
    names = (
        "aosp-contacts.{}.strings.xml",
        "gitblit.{}.properties",
        "yubico-authenticator.{}.arb",
    )  # 1,875 entries
    found = [
        each for name in names for each in check(*(resources / name.format(tag) for tag in ("en", "ja")))
    ]
    assert sum(each.check != "missing" for each in found) <= 18
    assert "it lacks {0}" in [each.message for each in found]
