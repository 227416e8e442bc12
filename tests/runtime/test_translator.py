import re
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import ctranslate2
import pytest
import sentencepiece

from ikki import IkkiError, Translator
from ikki.corpus.synthetic import generate_pairs
from ikki.text.lines import MAX_LINE_CHARACTERS


@pytest.fixture(scope="module", params=["ctc", "soft-copy", "teacher", "cascade"])
def translator(request):
    run = request.getfixturevalue("soft_copy_run" if request.param == "soft-copy" else "ctc_run")
    mode = request.param if request.param in ("teacher", "cascade") else "student"
    return Translator(run / "model", mode, threads=2)


def test_a_translation_does_not_depend_on_its_neighbours(translator, sources):
    assert translator.translate(sources) == [translator.translate([line])[0] for line in sources]


def test_threads_may_share_a_translator(translator, sources):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(translator.translate, [sources] * 4)) == [translator.translate(sources)] * 4


def test_blank_lines_stay_blank_and_no_others_are(translator, sources):
    lines = ["", sources[0], " \t\u3000", "🐈", "。", "a\nb", "<blank>", "\u200b"]
    translations = translator.translate(lines)
    assert [bool(line.strip()) for line in translations] == [bool(line.strip()) for line in lines]
    assert not any("\n" in line for line in translations)
    assert translator.translate([]) == []


def test_a_paragraph_is_translated_sentence_by_sentence(translator, sources):
    assert translator.translate([" ".join(sources)]) == [" ".join(translator.translate(sources))]


def test_a_raw_line_is_split_only_if_it_is_too_long_and_then_with_a_warning(model, sources, caplog):
    raw = Translator(model, raw=True)
    assert raw.translate(sources) == Translator(model).translate(sources)
    assert "{x}" not in raw.translate(["The dog sees the {x}."])[0]
    assert raw.translate([" ".join(sources)]) == [" ".join(raw.translate(sources))]
    assert "in parts" in caplog.text


def test_confidence_changes_no_translation_and_is_lower_for_nonsense(translator, sources):
    rated = translator.translate_with_confidence(sources[:30])
    assert [text for text, _ in rated] == translator.translate(sources[:30])
    assert all(0 < confidence <= 1 for _, confidence in rated)
    shuffled = translator.translate_with_confidence(
        [" ".join(sorted(line[:-1].split())) for line in sources[:30]]
    )
    assert fmean(sure for _, sure in shuffled) < fmean(sure for _, sure in rated)
    ((_, of_both),) = translator.translate_with_confidence([f"{sources[0]} {sources[1]}"])
    assert of_both == pytest.approx(min(rated[0][1], rated[1][1]), abs=0.01)


def test_the_cascade_runs_from_the_student_to_the_teacher(model, corpus):
    dev = (corpus / "dev.en").read_text().splitlines()
    rated, taught = (
        Translator(model).translate_with_confidence(dev),
        Translator(model, "teacher").translate(dev),
    )
    order = sorted(confidence for _, confidence in rated)
    for share, threshold in (0, 0), (0.5, order[len(dev) // 2]), (1, 2):
        expected = [
            redone if sure < threshold else text for (text, sure), redone in zip(rated, taught, strict=True)
        ]
        assert Translator(model, "cascade", teacher_share=share).translate(dev) == expected


@pytest.mark.parametrize(
    ("mode", "given", "wanted"),
    [("teacher", "{pet}", "{pet}"), ("student", "{pet}", "{pet}"), ("student", "<b>cat</b>", "<b>Katze</b>")],
)
def test_a_model_learns_to_put_a_span_where_its_word_goes(model, mode, given, wanted):
    pairs = [
        pair for pair in generate_pairs(400, seed=3) if pair[0].count(" cat") == pair[0].count(" cat ") == 1
    ]
    written = Translator(model, mode).translate([source.replace("cat", given) for source, _ in pairs])
    right = [
        line.replace(",", "").rstrip(".").split()[re.findall(r"\w+", target).index("Katze") :][:1] == [wanted]
        for line, (_, target) in zip(written, pairs, strict=True)
    ]
    assert fmean(right) > 0.6


def test_a_glossary_file_is_applied(model, tmp_path):
    (tmp_path / "terms.csv").write_text("Pets\r\n\r\nGerman;English;Note\r\nMieze;cat;kind\r\n", "utf-8-sig")
    (written,) = Translator(model, glossary=tmp_path / "terms.csv").translate(["The dog sees the cat."])
    assert "Mieze" in written
    assert "Katze" not in written


def test_a_line_past_the_limit_is_refused(model):
    with pytest.raises(IkkiError, match="1,000,000 characters"):
        Translator(model).translate(["a" * (MAX_LINE_CHARACTERS + 1)])


def test_a_bare_string_is_not_taken_for_a_list_of_letters(model):
    with pytest.raises(TypeError, match="list"):
        Translator(model).translate("A dog.")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": "pupil"}, "student, teacher, cascade"),
        ({"teacher_share": 0.5}, "cascade mode alone"),
        ({"mode": "cascade", "teacher_share": 20}, "from 0 to 1"),
        ({"raw": True, "glossary": "terms.csv"}, "raw mode"),
        ({"glossary": "absent.csv"}, "cannot read absent.csv"),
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


@pytest.mark.parametrize("mode", ["student", "teacher"])
@pytest.mark.parametrize("device", ["cuda:99", "tpu"])
def test_an_absent_device_is_an_error(model, mode, device):
    with pytest.raises(IkkiError, match="device"):
        Translator(model, mode, device=device)
