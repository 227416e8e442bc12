"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Encoding = Annotated[str, typer.Option(help="The input's text encoding, such as utf-16 or cp932.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of a table.")]

STARTER_HELP = "the starter, Japanese to English"

Mode = Annotated[str, typer.Option(help="student, teacher or cascade.")]
Beam = Annotated[int, typer.Option(help="The beam size, for an autoregressive model.")]
Threads = Annotated[int | None, typer.Option(help="Threads to use; every core by default.")]
Device = Annotated[str, typer.Option(help="cpu, cuda or cuda:N.")]
TeacherShare = Annotated[
    float | None, typer.Option(help="The share of sentences that the cascade sends on, from 0 to 1.")
]
Raw = Annotated[bool, typer.Option("--raw", help="Give each line to the model as it is.")]
GlossaryFile = Annotated[Path | None, typer.Option(help="A CSV or TSV file of terms and their translations.")]
GlossaryEncoding = Annotated[str, typer.Option(help="The glossary's text encoding.")]
MemoryPaths = Annotated[
    list[Path] | None,
    typer.Option(help="A file or folder of people's translations, used before the model. Repeatable."),
]
Protect = Annotated[
    list[str] | None,
    typer.Option(metavar="REGEX", help="A placeholder of your own, to be copied. Repeatable."),
]
