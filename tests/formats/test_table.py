import csv
import io

import pytest

from ikki import IkkiError
from ikki.formats.table import Table

PAIRS = [
    ("Hello, world.", "こんにちは。"),
    ('He said "no".', "彼は「いや」と言った。"),
    ('"Yes," I said.', "はい。"),
    ("A cat; a dog.", "猫と犬。"),
]
ROWS = [f"{source}\t{target}\n" for source, target in PAIRS]


def spreadsheet(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        (tmp_path / "pairs.tsv").write_bytes(text.encode())
        return list(Table(tmp_path / "pairs.tsv", ("en", "ja"), **settings).pairs())

    return read


SAVED = {
    "clean": "".join(ROWS),
    "bom and crlf": "\ufeff" + "".join(ROWS).replace("\n", "\r\n"),
    "blank rows": "\n" + "\t\n".join(ROWS) + "\n\n",
    "header of codes": "EN\tja-JP\n" + "".join(ROWS),
    "header of names": "English\t日本語\n" + "".join(ROWS),
    "header of roles": "Source text\tTarget text\n" + "".join(ROWS),
    "title above the header": "Our phrases\n\nen\tja\n" + "".join(ROWS),
    "columns the other way round": "ja\ten\n" + "".join(f"{target}\t{source}\n" for source, target in PAIRS),
    "a named third column": "en\tja\tnote\n" + "".join(row.replace("\n", "\tchecked\n") for row in ROWS),
    "tatoeba ids": "".join(f"12\t{source}\t34\t{target}\n" for source, target in PAIRS),
    "spreadsheet tsv": spreadsheet(PAIRS, delimiter="\t"),
    "spreadsheet csv": spreadsheet([("en", "ja"), *PAIRS]),
    "semicolons": spreadsheet(PAIRS, delimiter=";"),
    "every cell quoted": spreadsheet(PAIRS, delimiter="\t", quoting=csv.QUOTE_ALL),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_reads_like_the_clean_file(read, way):
    assert read(SAVED[way]) == PAIRS


@pytest.mark.parametrize("columns", [2, 3])
@pytest.mark.parametrize("broken", [0, 1])
def test_a_line_break_within_a_cell_stays_in_that_cell(read, columns, broken):
    rows = [["en", "ja", "note"], ["tenant", "借主", "a"], ["landlord", "大家", "b"], ["rent", "家賃", "c"]]
    rows[2][broken] += "\nowner"
    text = spreadsheet([row[:columns] for row in rows], delimiter="\t")
    assert read(text) == [(source, target) for source, target, _ in rows[1:]]


def test_a_quotation_that_runs_over_two_rows_of_a_corpus_leaves_them_apart(read):
    pairs = [('"Wait.', '"待て。'), ('Come back."', '戻れ。"'), ("Yes.", "はい。")]
    assert read("".join(f"{source}\t{target}\n" for source, target in pairs)) == pairs


def test_three_columns_of_text_need_the_setting(read):
    text = "".join(f"a note\t{row}" for row in ROWS)
    with pytest.raises(IkkiError, match="columns = "):
        read(text)
    assert read(text, columns=(2, 3)) == PAIRS


def test_columns_past_the_last_are_refused(read):
    with pytest.raises(IkkiError, match="has 2 columns"):
        read(SAVED["clean"], columns=(1, 3))


def test_a_header_that_ikki_cannot_know_can_be_declared(read):
    assert read("left\tright\n" + SAVED["clean"], header=True) == PAIRS


def test_a_stray_separator_does_not_cut_a_sentence_in_silence(read):
    with pytest.raises(IkkiError, match="row 5"):
        read(SAVED["clean"] + "one\ttwo\t三\n")


def test_a_missing_cell_is_empty_so_that_cleaning_counts_it(read):
    assert read(SAVED["clean"] + "alone\n")[-1] == ("alone", "")


def test_plain_text_is_no_table(read):
    with pytest.raises(IkkiError, match="not a table"):
        read("One line.\nAnother, longer line.\nA third.\n")
