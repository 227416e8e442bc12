from concurrent.futures import ThreadPoolExecutor

import ctranslate2
import pytest
import sentencepiece

from ikki import IkkiError, Translator
from ikki.text.lines import MAX_LINE_CHARACTERS


@pytest.fixture(scope="module", params=["ctc", "soft-copy", "teacher"])
def translator(request):
    run = request.getfixturevalue("soft_copy_run" if request.param == "soft-copy" else "ctc_run")
    return Translator(run / "model", "teacher" if request.param == "teacher" else "student", threads=2)


def test_a_translation_does_not_depend_on_its_neighbours(translator, sources):
    assert translator.translate(sources) == [translator.translate([line])[0] for line in sources]


def test_threads_may_share_a_translator(translator, sources):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(translator.translate, [sources] * 4)) == [translator.translate(sources)] * 4


def test_blank_lines_stay_blank_and_no_others_are(translator, sources):
    lines = ["", sources[0], " \t\u3000", "🐈", "。", "a\nb", "<blank>", "\u200b"]
    translations = translator.translate(lines)
    assert [bool(line) for line in translations] == [bool(line.strip()) for line in lines]
    assert not any("\n" in line for line in translations)
    assert translator.translate([]) == []


def test_a_long_line_is_translated_whole_with_a_warning(translator, sources, caplog):
    assert translator.translate([" ".join(sources)]) == [" ".join(translator.translate(sources))]
    assert f"in {len(sources)} parts" in caplog.text


def test_a_line_past_the_limit_is_refused(model):
    with pytest.raises(IkkiError, match="1,000,000 characters"):
        Translator(model).translate(["a" * (MAX_LINE_CHARACTERS + 1)])


def test_a_bare_string_is_not_taken_for_a_list_of_letters(model):
    with pytest.raises(TypeError, match="list"):
        Translator(model).translate("A dog.")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": "pupil"}, "student and teacher"),
        ({"beam": 4}, "teacher mode"),
        ({"threads": 0}, "threads must be"),
        ({"mode": "teacher", "beam": 0}, "beam must be"),
    ],
)
def test_bad_options_are_explained(model, options, message):
    with pytest.raises(IkkiError, match=message):
        Translator(model, **options)


@pytest.mark.parametrize("beam", [1, 4])
def test_the_teacher_is_an_ordinary_ctranslate2_model(model, sources, beam):
    pieces = sentencepiece.SentencePieceProcessor(str(model / "tokenizer.model"))
    engine = ctranslate2.Translator(str(model / "teacher"))
    results = engine.translate_batch(
        pieces.encode(sources[:20], out_type=str), beam_size=beam, max_batch_size=1
    )
    bare = [pieces.decode(result.hypotheses[0]) for result in results]
    assert bare == Translator(model, "teacher", beam=beam).translate(sources[:20])
