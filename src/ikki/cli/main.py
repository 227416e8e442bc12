"""The `ikki` command. Each command imports what it needs when it runs, so that `translate` starts quickly."""

import io
import logging
import sys
from typing import Annotated

import typer

from ikki.cli import bunsetsu, measure, serve, train, translate
from ikki.errors import IkkiError

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (
    *(train.init, train.train, train.grid, train.demo),
    *(translate.translate, serve.serve, measure.evaluate, measure.bench, bunsetsu.bunsetsu),
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"ikki {version('ikki')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Build and run small, fast, offline translators."""


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # `sys.stderr` is looked up each time, because a progress bar stands in for it while it is drawn.
        print(
            ("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage(), file=sys.stderr
        )


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # whatever the locale
    logger = logging.getLogger("ikki")
    logger.setLevel(logging.INFO)
    logger.addHandler(_Messages())
    logger.propagate = False
    try:
        app()
    except IkkiError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
