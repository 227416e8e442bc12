"""The commented recipe that `ikki init` writes."""

import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path

from ikki.errors import IkkiError
from ikki.files import write_text
from ikki.localise.inventory import take_inventory
from ikki.text.languages import canonical_tag

_TEMPLATE = """\
# Train with: ikki train {name} --out run
# Paths are relative to this file. Every key is described in ikki's docs/recipe.md.
source = "{source}"
target = "{target}"
preset = "{preset}"  # cpu sizes the models and budgets from your data; base and big want a GPU

[data]
# Two files, aligned by line or by key, or one that holds both languages: {{ file = "pairs.tsv" }}.
# Add lines = "1-5000" to take a part.
{train}

# Chooses the checkpoints. Without it, up to 1,000 training pairs are held out.
{dev}

# Scored at the end, and used for nothing else.
{test}

# Plain {source} text. The teacher translates it, and the student learns from the result.
{mono_source}

# Plain {target} text, for back-translation. With both, and under 20,000 pairs, ikki also pre-trains.
{mono_target}

# encoding = "cp932"  # if the files are not UTF-8

{teacher}

# [student]
# kind = "soft-copy"  # the paper's student, in place of the faster "ctc"
"""
_FINE_TUNE = "\nfine_tune = true  # on the training pairs, before it teaches"
_NO_TEACHER = """\
# With few pairs, a pretrained teacher is far better than one trained on them alone.
# [teacher]
# model = "Helsinki-NLP/opus-mt-en-de"  # a Hugging Face model for your languages
# fine_tune = true"""

logger = logging.getLogger(__name__)


def write_recipe(
    path: Path,
    languages: tuple[str, str],
    preset: str,
    parallel: dict[str, Sequence[Path]],
    mono: dict[str, Sequence[Path]],
    teacher: str | None = None,
) -> None:
    """`parallel` gives train any files, folders and globs, and dev and test a pair of files, one, or none."""
    if path.exists():
        raise IkkiError(f"{path} already exists; name another file with --out")
    source, target = map(canonical_tag, languages)

    def quoted(file: Path, folder: bool = False) -> str:
        if not (file.is_file() or folder):
            raise IkkiError(f"there is no file {file}")
        written = file if file.is_absolute() else Path(os.path.relpath(file.resolve(), path.resolve().parent))
        return json.dumps(written.as_posix(), ensure_ascii=False)  # a JSON string is a TOML string

    def entry(split: str, files: Sequence[Path]) -> str:
        match files:
            case []:
                return f'{{ source = "{split}.{source}", target = "{split}.{target}" }}'
            case [table]:
                return f"{{ file = {quoted(table)} }}"
            case [source_file, target_file]:
                return f"{{ source = {quoted(source_file)}, target = {quoted(target_file)} }}"
        raise IkkiError(f"give --{split} once, for a table, or twice: the source file, then the target file")

    def listed(items: list[str]) -> str:
        return "".join(items) if len(items) < 2 else "".join(f"\n    {item}," for item in items) + "\n"

    inventory = take_inventory(parallel["train"], (source, target))
    for line in inventory.lines:
        logger.info("%s", line)
    held_out = {file.resolve() for split in ("dev", "test") for file in parallel[split]}
    corpora = [each.files for each in inventory.parallel if each.source.resolve() not in held_out]
    if parallel["train"] and not (corpora or (teacher and inventory.untranslated)):
        raise IkkiError(
            f"--train names no translation from {source} to {target}; check --source and --target"
        )
    train = listed([entry("train", files) for files in corpora or [[]]])
    optional = {
        at: f"{'' if parallel[at] else '# '}{at} = {entry(at, parallel[at])}" for at in ("dev", "test")
    }
    mono = mono | {"mono_source": [*mono["mono_source"], *inventory.untranslated]}
    for key, language in ("mono_source", source), ("mono_target", target):
        files = listed([quoted(file) for file in dict.fromkeys(mono[key])])
        optional[key] = f"{key} = [{files}]" if files else f'# {key} = ["mono.{language}"]'
    pairs = bool(corpora) or not (teacher and mono["mono_source"])
    optional["train"] = f"{'' if pairs else '# '}train = [{train}]"
    optional["teacher"] = _NO_TEACHER
    if teacher:
        given = Path(teacher)
        model = quoted(given, folder=True) if given.is_dir() else json.dumps(teacher, ensure_ascii=False)
        trainable = pairs and not (given / "model.bin").is_file()  # a CTranslate2 model is not
        optional["teacher"] = f"[teacher]\nmodel = {model}" + _FINE_TUNE * trainable
    known = {"name": json.dumps(path.name, ensure_ascii=False), "source": source, "target": target}
    write_text(path, _TEMPLATE.format(preset=preset, **known, **optional))
