"""Options that several commands share."""

from typing import Annotated

import typer

Encoding = Annotated[str, typer.Option(help="The input's text encoding, such as utf-16 or cp932.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of a table.")]
