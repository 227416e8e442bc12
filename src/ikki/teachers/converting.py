"""Downloading a borrowed teacher, converting it to CTranslate2, and finding how to tell it its task."""

import re
import shutil
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ikki.errors import IkkiError
from ikki.files import read_json
from ikki.installation import need_extra
from ikki.text.languages import base_language, likely_script, unicode_scripts
from ikki.text.subwords import Tokenizer

_FAMILIES = {"marian", "m2m_100", "t5", "mt5"}
_SHARED_TOKENIZERS = "spiece.model", "sentencepiece.bpe.model", "tokenizer.model", "../tokenizer.model"
_SAME_LANGUAGE = 5  # in CLDR distance: Bokmål is 1 from Norwegian, and Indonesian far from Malay
_DOWNLOADED = ["*.json", "*.model", "*.spm", "README.md", "*.safetensors"]


def _need_packages() -> None:
    need_extra("hub", "a Hugging Face teacher", "transformers")


def download(name: str, revision: str | None) -> Path:
    """The folder's name is the revision."""
    _need_packages()
    from huggingface_hub import snapshot_download

    from ikki.corpus.fetching import DRY_RUN, NotDownloaded

    if DRY_RUN.get():
        try:
            return Path(
                snapshot_download(name, revision=revision, allow_patterns=_DOWNLOADED, local_files_only=True)
            )
        except (OSError, ValueError):
            raise NotDownloaded(f"{name} must be downloaded first") from None
    return _fetched(name, revision)


@cache  # so that every stage of a run gets the same revision
def _fetched(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    try:
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=_DOWNLOADED))
        if not any(folder.glob("*.safetensors")):
            # torch reads these as bare tensors, and runs nothing in them.
            snapshot_download(name, revision=folder.name, allow_patterns=["pytorch_model*.bin", "model.bin"])
    except (OSError, ValueError) as error:
        raise IkkiError(f"teacher.model: {name} is no folder, and cannot be downloaded: {error}") from None
    return folder


def licence(given: Path) -> str | None:
    """As its model card states it."""
    card = given / "README.md"
    stated = card.is_file() and re.search(rb"(?m)^license:\s*(?:- )?['\"]?([\w.+-]+)", card.read_bytes())
    return stated[1].decode() if stated else None


def tokenizer_files(given: Path) -> tuple[Path, Path]:
    if (given / "source.spm").is_file() and (given / "target.spm").is_file():
        return given / "source.spm", given / "target.spm"
    for name in _SHARED_TOKENIZERS:
        if (given / name).is_file():
            return given / name, given / name
    raise IkkiError(
        f"{given} has no SentencePiece model. Copy the teacher's into it: source.spm and target.spm, "
        f"or one of {', '.join(_SHARED_TOKENIZERS[:-1])}"
    )


class Tuned(NamedTuple):
    """What fine-tuning made of a model."""

    model: Any
    vocabulary: list[str]
    tokenizers: Path  # the folder of its SentencePiece models


def family(given: Path) -> str:
    if not (given / "config.json").is_file():
        raise IkkiError(f"{given} is neither a Hugging Face model nor a CTranslate2 one")
    if (name := read_json(given / "config.json").get("model_type")) not in _FAMILIES:
        raise IkkiError(f"{given} is a {name} model; ikki takes Marian, M2M-100, NLLB and T5")
    return name


def quieten() -> None:
    """transformers' notices are about ikki's calls, which a user cannot mend."""
    _need_packages()
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()


def _tokenizer(given: Path) -> Any:
    quieten()
    from transformers import AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(given, trust_remote_code=False)  # unset, it would ask
    except (OSError, ValueError) as error:
        raise IkkiError(f"cannot load the tokenizer of {given}: {error}") from None
    # transformers 5 leaves M2M-100's languages out of the vocabulary that the converter reads.
    tokenizer.add_tokens(list(getattr(tokenizer, "lang_token_to_id", ())), special_tokens=True)
    return tokenizer


def vocabulary(given: Path) -> list[str]:
    """The piece of each row of a Hugging Face model's embeddings."""
    named = {number: piece for piece, number in _tokenizer(given).get_vocab().items()}
    return [
        named.get(row, f"<unused_{row}>") for row in range(read_json(given / "config.json")["vocab_size"])
    ]


def convert(given: Path, folder: Path, tuned: Tuned | None = None) -> None:
    """Write the CTranslate2 model, in int8 unless it is converted already."""
    if (given / "model.bin").is_file():
        folder.mkdir()
        for path in [given / "model.bin", *given.glob("config.json"), *given.glob("*vocabulary.*")]:
            shutil.copyfile(path, folder / path.name)
        return
    family(given)
    tokenizer = _tokenizer(given)
    from ctranslate2.converters import TransformersConverter

    if tuned:  # the converter takes the vocabulary from these two
        rows = {piece: row for row, piece in enumerate(tuned.vocabulary)}
        tokenizer.get_vocab, tokenizer.num_madeup_words = lambda: rows, 0

    class Converter(TransformersConverter):  # type: ignore[misc]
        def load_tokenizer(self, *_: Any, **options: Any) -> Any:
            return tokenizer

        def load_model(self, *arguments: Any, **options: Any) -> Any:
            return tuned.model if tuned else super().load_model(*arguments, **options)

        def _load(self) -> Any:
            return quantised(super()._load())

    try:
        Converter(str(given), trust_remote_code=False).convert(str(folder))
    except (OSError, ValueError) as error:
        raise IkkiError(f"cannot convert {given}: {error}") from None


def quantised(spec: Any) -> Any:
    """In 7 bits, like ikki's own. CTranslate2's quantiser takes 8, which saturate without VNNI."""
    import torch
    from ctranslate2.specs.model_spec import visit_spec

    from ikki.export.quantising import MATRIX_LEVELS, quantise_rows

    def quantise(layer: Any, name: str, value: Any) -> None:
        key = name.rpartition("/")[2]
        if getattr(value, "dtype", None) in ("float32", "float16", "bfloat16") and not value.is_scalar():
            floats = value.to("float32").numpy()
            if hasattr(layer, f"{key}_scale"):
                matrix, scales = quantise_rows(torch.from_numpy(floats), MATRIX_LEVELS)
                setattr(layer, f"{key}_scale", (1 / scales).numpy())
                floats = matrix.numpy()
            setattr(layer, key, floats)

    spec.validate()  # wraps every tensor alike
    visit_spec(spec, quantise)
    return spec


def _vocabulary(folder: Path) -> set[str]:
    pieces: set[str] = set()
    for path in folder.glob("*vocabulary.*"):
        pieces.update(read_json(path) if path.suffix == ".json" else path.read_text("utf-8").split("\n"))
    return pieces


def language_piece(tag: str, side: str, asked: str | None, pieces: list[str]) -> str:
    """The teacher's piece for a language: M2M-100's `__fa__`, or NLLB's `pes_Arab`."""
    found = (
        [piece for piece in pieces if piece in (asked, f"__{asked}__")] if asked else _serving(tag, pieces)
    )
    if len(found) != 1:
        raise IkkiError(
            f"the teacher has no {'single ' if found else ''}language {asked or tag}; "
            f"set teacher.{side}_code to one of {', '.join(found or pieces)}"
        )
    return found[0]


def _serving(tag: str, pieces: list[str]) -> list[str]:
    """The pieces that come closest to `tag`, in a script that it allows."""
    import langcodes
    from langcodes.data_dicts import MACROLANGUAGES

    language, region = base_language(tag), langcodes.Language.get(tag).territory
    ranked = defaultdict(list)
    for piece in pieces:
        code, _, script = piece.strip("_").partition("_")
        # CLDR gives a macrolanguage's code to its chief member, so `pes` is `fa`, and `prs` is `fa-AF`.
        own = langcodes.Language.get(langcodes.standardize_tag(code, macro=True))
        kin = (
            MACROLANGUAGES.get(own.language or "") == language or MACROLANGUAGES.get(language) == own.language
        )
        usual = script in ("", likely_script(tag))
        if (own.language == language or kin) and (usual or script in unicode_scripts(tag)):
            distance = langcodes.tag_distance(language, str(own.language))
            elsewhere = 1 if not own.territory else 0 if own.territory == region else 2
            if own.language != MACROLANGUAGES.get(language) or distance < _SAME_LANGUAGE:
                ranked[distance, not usual, elsewhere].append(piece)
    return ranked[min(ranked)] if ranked else []


def _default_prefix(given: Path, languages: tuple[str, str], vocabulary: set[str]) -> str:
    config = read_json(given / "config.json") if (given / "config.json").is_file() else {}
    task = (config.get("task_specific_params") or {}).get(
        "translation_{}_to_{}".format(*map(base_language, languages)), {}
    )
    targets = sorted(piece for piece in vocabulary if re.fullmatch(">>.+<<", piece))
    if "prefix" not in task and ("<extra_id_0>" in vocabulary or len(targets) > 1):
        examples = " or ".join(map(repr, targets[:20] or ["translate English to German: "]))
        raise IkkiError(f"this teacher must be told its task: set teacher.prefix, as in {examples}")
    return task.get("prefix", "")


def framing(
    given: Path, folder: Path, languages: tuple[str, str], prefix: str | None, codes: list[str | None]
) -> dict[str, list[str]]:
    """The pieces that the converted model in `folder` wants around a sentence's own."""
    vocabulary, tokenizer = _vocabulary(folder), Tokenizer(tokenizer_files(given)[0])
    tags = sorted(
        piece for piece in vocabulary if re.fullmatch("__[a-z]{2,3}__|[a-z]{3}_[A-Z][a-z]{3}", piece)
    )
    source, target = (
        [language_piece(language, side, code, tags)] if tags else []
        for language, side, code in zip(languages, ("source", "target"), codes, strict=True)
    )
    for word in (_default_prefix(given, languages, vocabulary) if prefix is None else prefix).split():
        source += (
            [word]
            if word in vocabulary and word.startswith(">>")
            else tokenizer.spell(tokenizer.encode(word))
        )
    config = read_json(folder / "config.json") if (folder / "config.json").is_file() else {}
    end = [] if config.get("add_source_eos") else ["</s>"]
    return {"source_start": source, "source_end": end, "target_start": target}
