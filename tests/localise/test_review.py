import pytest
from lxml import html

from ikki import IkkiError

HOSTILE = {
    "=1+1": "=猫が好きです。",
    "007": "@ 猫が好きです。",
    "<script>": "<img src=x onerror=alert(1)>猫が好きです。",
}


def test_the_queue_has_reasons_first_and_then_the_least_sure(project):
    notes = {"@short": {"description": "[CHAR LIMIT=5]"}}
    project.write(
        "ja.arb",
        {
            "sure": "猫が好きです。",
            "odd": "鬱蒼たる森羅万象",
            "short": "犬が好きです。",
            "old": "鳥",
            **notes,
        },
    )
    project.write("en.arb", {"old": "Bird"})
    project.write("m.csv", "ja,en\n猫が大好きです。,I adore cats.\n")
    project.run("ja.arb", "en.arb", "review.csv", memory=["m.csv"])
    rows = {row["key"]: row for row in project.rows()}
    order = [(not row["reasons"], float(row["confidence"])) for row in rows.values()]
    assert (order, rows.keys()) == (sorted(order), {"sure", "odd", "short"})
    assert rows["short"]["reasons"] == "it has 12 characters, and the limit is 5"
    sure = rows["sure"]
    assert (sure["source"], sure["translation"], sure["near_translation"]) == (
        "猫が好きです。",
        "I like cats.",
        "I adore cats.",
    )
    assert "I like cats." in project.text("en.arb").split("\n")[int(sure["line"]) - 1]
    project.edit("en.arb", "I like cats.", "Cats!")
    project.run("ja.arb", "en.arb", "review.csv")
    assert {row["key"] for row in project.rows()} == {"odd", "short"}


def test_a_match_that_misses_a_term_is_for_review(project):
    project.write("ja.json", {"a": "猫が好きです。", "b": "犬"})
    project.write("m.csv", "ja,en\n猫が好きです。,I adore cats.\n犬,Hound\n")
    project.write("terms.csv", "猫,felines\n")
    project.run("ja.json", "en.json", "review.csv", memory=["m.csv"], glossary="terms.csv")
    assert [(row["origin"], "'felines'" in row["reasons"]) for row in project.rows()] == [("memory", True)]


def test_text_stays_text_in_a_spreadsheet_and_on_a_page(project):
    project.write("ja.json", HOSTILE)
    project.run("ja.json", "en.json", "review.csv")
    project.run("ja.json", "en.json", "review.html")
    assert {row["key"] for row in project.rows()} == {"'=1+1", "'007", "<script>"}
    assert not any(cell.startswith(("=", "@")) for row in project.rows() for cell in row.values())
    page = html.fromstring(project.text("review.html"))
    assert not page.xpath("//script | //img")
    assert {cell.text for cell in page.xpath("//tr/td[2]")} == set(HOSTILE.values())


@pytest.mark.parametrize(("name", "message"), [("terms.csv", "it stays"), ("a.txt", ".csv or .html")])
def test_the_queue_replaces_no_other_file(project, name, message):
    project.write("ja.json", {"a": "猫"})
    project.write(name, "猫,cat\n")
    before = project.snapshot()
    with pytest.raises(IkkiError, match=message):
        project.run("ja.json", "en.json", name)
    assert project.snapshot() == before
