import pytest

from ikki.text.labels import without_new_stops
from ikki.text.segments import Code, Kind, as_text

BREAK, END = Code("\n", Kind.BOUNDARY), Code("</b>", Kind.CLOSING)


@pytest.mark.parametrize(
    ("source", "written", "expected"),
    [
        ("保存", ["Save."], "Save"),
        ("Save", ["保存。"], "保存"),
        ("<b>保存</b>", ["Save.", END], "Save</b>"),
        ("a.txtを開く\n閉じる", ["Open.", BREAK, "Close. "], "Open\nClose "),
        ("開く。\n閉じる", ["Open.", BREAK, "Close."], "Open.\nClose"),
        ("<b>保存。</b>", ["Save", END, "."], "Save</b>."),
        ("保存しますか？", ["Save it."], "Save it."),
        ("米国", ["The U.S."], "The U.S."),
        ("待機中", ["Wait..."], "Wait..."),
        ("番号%d", ["No.", Code("%d")], "No.%d"),
    ],
)
def test_only_a_stop_that_the_source_lacks_goes(source, written, expected):
    assert as_text(without_new_stops(written, [source])) == expected
