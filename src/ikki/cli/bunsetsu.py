"""`ikki bunsetsu`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ikki.cli.options import Encoding
from ikki.cli.streams import STANDARD_STREAM, input_lines, input_name
from ikki.text.subwords import Tokenizer


class Analyser(StrEnum):
    sudachi = "sudachi"
    ginza = "ginza"
    knp = "knp"
    conllu = "conllu"


class View(StrEnum):
    bunsetsu = "bunsetsu"
    reordered = "reordered"
    objectives = "objectives"


def bunsetsu(
    file: Annotated[
        Path, typer.Argument(help="Japanese text or annotation; - is standard input.")
    ] = STANDARD_STREAM,
    analyser: Annotated[
        Analyser | None,
        typer.Option(
            case_sensitive=False,
            help="knp and conllu read annotation. The default is the one that FILE's name shows, or sudachi.",
        ),
    ] = None,
    show: Annotated[
        View, typer.Option(case_sensitive=False, help="objectives prints the name, input and target of each.")
    ] = View.bunsetsu,
    tokenizer: Annotated[
        Path | None, typer.Option(help="A tokenizer.model, to show the objectives in its pieces.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Seeds the objectives' masks.")] = 1,
    encoding: Encoding = "utf-8",
) -> None:
    """Split Japanese into bunsetsu, separated by tabs: one line out for each line in."""
    from ikki.japanese.analysis import reorder
    from ikki.japanese.sources import analyse, annotation_format
    from ikki.objectives.samples import Sampler

    sampler = Sampler(Tokenizer(tokenizer) if tokenizer else None, seed)
    source = analyser or annotation_format(file) or Analyser.sudachi
    for sentence in analyse(input_lines(file, encoding), source, input_name(file)):
        if show == View.objectives:
            text = "".join("\t".join(sample) + "\n" for sample in sampler.samples(sentence))
        elif show == View.reordered:
            text = "\t".join(map("".join, reorder(sentence.text, sentence.marks)))
        else:
            text = "\t".join(sentence.bunsetsu)
        sys.stdout.buffer.write(f"{text}\n".encode())
        sys.stdout.buffer.flush()
