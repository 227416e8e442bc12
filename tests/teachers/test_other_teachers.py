"""Teachers that a run does not train from nothing: borrowed, absent, or an earlier run's."""

import pytest
import sentencepiece
import torch
from safetensors.torch import load_file
from tiny_teachers import m2m_100, marian, nllb, save_teacher, t5, write_pieces

from ikki import IkkiError, Translator
from ikki.corpus.synthetic import generate_pairs
from ikki.evaluation.scores import bleu
from ikki.files import read_json
from ikki.pipeline.run import train
from ikki.recipe.reading import load_recipe
from ikki.runtime.autoregressive import open_autoregressive
from ikki.runtime.manifest import System
from ikki.teachers import converting, local
from ikki.teachers.kind import Translation
from ikki.text.languages import canonical_tag
from ikki.text.pieces import output_limit


@pytest.fixture
def run_recipe(small_corpus):
    def run(*overrides, until=None):
        brief = ["data.train=[]", "student.max_steps=4", "teacher.width=32"]
        return train(
            load_recipe(small_corpus / "recipe.toml", [*brief, *overrides]), small_corpus / "run", until
        )

    return run


@pytest.mark.parametrize("family", [marian, m2m_100, nllb, t5])
def test_a_converted_teacher_begins_as_its_own_library_does(family, small_corpus, run_recipe, monkeypatch):
    monkeypatch.setattr(converting, "quantised", lambda spec: spec)  # int8 would flip random near ties
    tokenizer, model, prefix, start = save_teacher(family, small_corpus / "given")
    converted = run_recipe("teacher.model=given", until="convert")["convert"]
    assert converted.summary["origin"] == {"name": "given", "revision": None, "licence": "cc-by-4.0"}
    system = System(**converted.summary["system"])
    engine = open_autoregressive(converted.folder, system, threads=1)
    source_pieces, target_pieces = system.open_tokenizers(converted.folder)
    for line, _ in generate_pairs(3, seed=2):
        begun = torch.tensor([[model.config.decoder_start_token_id, *start]])
        inputs = tokenizer(prefix + line, return_tensors="pt")
        expected = model.generate(
            **inputs, decoder_input_ids=begun, max_new_tokens=5, forced_eos_token_id=None
        )
        pieces = tokenizer.convert_ids_to_tokens(expected[0, begun.shape[1] :])
        source = source_pieces.encode(line)
        [written] = engine.translate([source])
        assert len(written) <= output_limit(len(source))
        assert written[:5] == target_pieces.look_up([piece for piece in pieces if piece != "</s>"])


def test_a_converted_teacher_has_seven_bit_weights(tmp_path):
    _, model, _, _ = save_teacher(marian, tmp_path / "given")
    converting.convert(tmp_path / "given", tmp_path / "converted")
    weight = model.model.encoder.layers[0].fc1.weight.detach()
    levels = (weight / (weight.abs().amax(1, keepdim=True) / 64)).round().to(torch.int8)
    assert levels.numpy().tobytes() in (tmp_path / "converted" / "model.bin").read_bytes()


def test_marian_writes_a_piece_that_only_its_source_model_has(small_corpus, run_recipe):
    tokenizer, model, _, _ = save_teacher(marian, given := small_corpus / "given")
    piece = next(piece for piece in tokenizer.encoder if piece[0] == "▁" and piece[1:].isalpha())
    with torch.no_grad():  # whatever the source, write one piece and end
        model.model.decoder.layers[0].final_layer_norm.weight.zero_()
        model.final_logits_bias[0, [tokenizer.eos_token_id, tokenizer.encoder[piece]]] = torch.tensor(
            [9.0, 5]
        )
    model.save_pretrained(given)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["xq qx xxq"]), model_prefix=given / "target", model_type="char", minloglevel=2
    )
    (given / "target.model").replace(given / "target.spm")
    teacher = "teacher.model=given", "export.include_teacher=true", "data.max_length_ratio=50"
    outputs = run_recipe(*teacher, until="export")
    assert "unknown_piece" not in outputs["distil"].summary["lines"]["train"]
    source, written = (
        (outputs["distil"].folder / f"train.{side}.txt").read_text("utf-8").splitlines()[0]
        for side in ("source", "target")
    )
    assert written == Translator(small_corpus / "run" / "model", "teacher").translate([source])[0]
    assert written == piece[1:]


NLLB = """ace_Arab ace_Latn acm_Arab als_Latn arb_Arab arb_Latn ary_Arab azb_Arab azj_Latn ckb_Arab deu_Latn
ind_Latn jpn_Jpan khk_Cyrl kmr_Latn kor_Hang lvs_Latn ltg_Latn nno_Latn nob_Latn npi_Deva pbt_Arab pes_Arab
por_Latn prs_Arab quy_Latn srp_Cyrl swh_Latn tgl_Latn uzn_Latn ydd_Hebr yue_Hant zho_Hans zho_Hant zsm_Latn"""
CODES = """ar:arb_Arab ko:kor_Hang fa:pes_Arab fa-AF:prs_Arab ms:zsm_Latn sw:swh_Latn lv:lvs_Latn sq:als_Latn
uz:uzn_Latn az:azj_Latn ne:npi_Deva mn:khk_Cyrl yi:ydd_Hebr no:nob_Latn nn:nno_Latn tl:tgl_Latn fil:tgl_Latn
ps:pbt_Arab qu:quy_Latn ku:kmr_Latn zh:zho_Hans zh-TW:zho_Hant pt-BR:por_Latn ja:jpn_Jpan id:ind_Latn"""


@pytest.mark.parametrize("row", CODES.split())
def test_nllb_codes_follow_from_the_language(row):
    code, expected = row.split(":")
    assert converting.language_piece(canonical_tag(code), "source", None, NLLB.split()) == expected


def test_a_neighbouring_language_or_another_script_is_never_taken():
    assert converting.language_piece("nb", "source", None, ["__da__", "__no__"]) == "__no__"
    assert converting.language_piece("fil", "source", None, ["__ceb__", "__tl__"]) == "__tl__"
    for tag, pieces in ("sr-Latn", NLLB.split()), ("id", ["__ms__"]), ("yue", ["__zh__"]):
        with pytest.raises(IkkiError, match=f"no language {tag}"):
            converting.language_piece(tag, "source", None, pieces)


def test_a_language_that_the_teacher_lacks_names_the_key_to_set(small_corpus, run_recipe):
    save_teacher(m2m_100, small_corpus / "given")
    with pytest.raises(IkkiError, match=r"no language eo; set teacher\.target_code"):
        run_recipe("teacher.model=given", "target=eo", until="convert")


def test_a_model_that_brings_its_own_code_is_refused_unrun(small_corpus, run_recipe):
    (given := small_corpus / "given").mkdir()
    write_pieces(given / "spiece.model")
    (given / "own.py").write_text(f"open({str(given / 'ran')!r}, 'w')")
    (given / "config.json").write_text('{"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}')
    with pytest.raises(IkkiError, match="ikki takes Marian"):
        run_recipe("teacher.model=given")
    assert not (given / "ran").exists()


def test_t5_small_teaches_from_monolingual_text_alone(small_corpus, run_recipe):
    try:
        revision = converting.download("google-t5/t5-small", None).name
    except IkkiError as error:
        pytest.skip(str(error))
    recipe = small_corpus / "recipe.toml"
    recipe.write_text("\n".join(line for line in recipe.read_text().split("\n") if line[:3] != "dev"))
    teacher = "teacher.model=google-t5/t5-small", "export.include_teacher=true"
    outputs = run_recipe(*teacher, "data.test.lines=1-3")
    assert outputs["distil"].summary["lines"]["train"]["kept"] > 30
    model = small_corpus / "run" / "model"
    origin = read_json(model / "manifest.json")["teacher_origin"]
    assert origin == {"name": "google-t5/t5-small", "revision": revision, "licence": "apache-2.0"}
    assert Translator(model, "teacher").translate(["The house is wonderful."]) == ["Das Haus ist wunderbar."]
    assert outputs["tokenizer"].summary["vocabulary_size"] < 2_000


def test_a_ctranslate2_folder_teaches_as_it_translates(model, small_corpus, run_recipe):
    outputs = run_recipe(f"teacher.model={(model / 'teacher').as_posix()}")
    sources, targets = (
        (outputs["distil"].folder / f"train.{side}.txt").read_text("utf-8").splitlines()
        for side in ("source", "target")
    )
    assert targets == Translator(model, "teacher", raw=True).translate(sources)
    assert list(read_json(small_corpus / "run" / "model" / "manifest.json")["systems"]) == ["student"]


def test_translations_from_elsewhere_need_no_teacher(small_corpus, run_recipe):
    for language in "en", "de":
        with (small_corpus / f"train.{language}").open("a") as file:
            file.write("This line was left in English.\n")
    supplied = 'data.distilled=[{ source = "train.en", target = "train.de" }]'
    brief = "student.max_steps=300", "student.batch_tokens=256", "decoding.blank_penalty=1"
    outputs = run_recipe(supplied, "data.mono_source=[]", *brief, until="export")
    assert outputs["distil"].summary["lines"]["train"]["untranslated"] == 1
    sources, taught = outputs["distil"].split("train")
    assert bleu(Translator(small_corpus / "run" / "model").translate(sources), taught, "de") > 20


def test_one_filter_serves_a_trained_teacher_too(train_briefly, monkeypatch):
    written = {0: "und und und und und", 1: "Ein ⁇.", 2: " "}

    def open_local(*_):
        return lambda lines: [
            Translation(written.get(n, line if n == 3 else "Ja."), ids=[9]) for n, line in enumerate(lines)
        ]

    monkeypatch.setattr(local, "open_local", open_local)
    faults = {"looping": 1, "unknown_piece": 1, "empty": 1}
    for target, expected in ("de", {"kept": 246, "untranslated": 1}), ("en-GB", {"kept": 247}):
        run = train_briefly(f"target={target}", until="distil")
        assert read_json(run / "metrics.json")["distil"]["lines"] == faults | expected


def test_supplied_translations_join_those_of_a_trained_teacher(train_briefly, small_corpus):
    supplied = 'data.distilled=[{ source = "mono.en", target = "mono.de" }]'
    runs = (train_briefly(*more, "data.mono_source=[]", until="distil") for more in ([], [supplied]))
    plain, joined = (read_json(run / "metrics.json")["distil"]["lines"] for run in runs)
    assert joined["kept"] - plain["kept"] > 40


def test_an_adapted_teacher_starts_as_the_earlier_one_ended(train_briefly, small_corpus):
    first = train_briefly(until="export", out="first")
    adapting = "teacher.start_from=first", "data.train.0.lines=1-50", "teacher.learning_rate=1e-12"
    second = train_briefly(*adapting, until="export", out="second")
    torch.testing.assert_close(*(load_file(run / "teacher.safetensors") for run in (first, second)))
    lines = (small_corpus / "test.en").read_text().splitlines()
    earlier, adapted = (Translator(run / "model", "teacher").translate(lines) for run in (first, second))
    assert adapted == earlier != lines


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ([], "data.train is required"),
        (["teacher.model=./absent"], "there is no folder"),
        (["teacher.model=a/b", "teacher.max_steps=9"], "does not train teacher.model"),
        (["teacher.prefix=go"], "prefix needs teacher.model"),
        (["teacher.model=a/b", "pretrain.mix=mass"], "trains no teacher"),
        (["teacher.model=a/b", "student.kind=soft-copy"], "half_width = 0"),
    ],
)
def test_recipes_that_cannot_work_are_refused(run_recipe, overrides, message):
    with pytest.raises(IkkiError, match=message):
        run_recipe(*overrides)
