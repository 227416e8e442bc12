from ikki.evaluation.flaws import flaws, tag_placement
from ikki.runtime.lexicon import MADE_UP
from ikki.runtime.modes import FAULTS
from ikki.text.segments import Result


def test_tags_are_scored_by_the_words_that_they_hold():
    sources, references = (
        ["Press <b>Open</b> (now).", "No tags."],
        ["Drücke <b>Öffnen</b> (jetzt).", "Nichts."],
    )
    assert tag_placement(sources, references, references) == {"tags_whole": 100, "tags_chrf": 100}
    misplaced = tag_placement(sources, ["<b>Tu</b> Öffnen (jetzt).", "Nichts."], references)
    assert misplaced == {"tags_whole": 100, "tags_chrf": 0}
    assert tag_placement(sources, ["Drücke Öffnen (jetzt).", "Nichts."], references)["tags_whole"] == 0
    assert tag_placement(sources[1:], references[1:], references[1:]) == {}


def test_marks_are_counted_and_set_against_the_worst_tenth():
    rows = [("Der Hund.", ())] * 17 + [("Der Hundt.", (FAULTS[MADE_UP],)), ("Nix", ("why",)), ("Aha", ())]
    results = [Result(text, 1.0, "student", reasons, None) for text, reasons in rows]
    assert flaws(["The dog."] * 20, results, ["Der Hund."] * 20) == {
        "made_up": 5,
        "marked": 10,
        "worst_tenth_marked": 50,
        "reasons": {FAULTS[MADE_UP]: 1, "why": 1},
    }
