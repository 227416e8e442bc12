"""The `ikki` command. Each command imports what it needs when it runs, so that `translate` starts quickly."""

import gc
import io
import logging
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

from ikki.errors import IkkiError

if TYPE_CHECKING:
    import typer

# Each command's function, and the module of `ikki.cli` that holds it.
_COMMANDS = {
    **dict.fromkeys(["init", "train", "grid", "demo"], "train"),
    "translate": "translate",
    "check": "check",
    "serve": "serve",
    **dict.fromkeys(["evaluate", "bench"], "measure"),
    "bunsetsu": "bunsetsu",
}


def _command(arguments: list[str]) -> Callable[[], object]:
    match arguments:
        case ["translate"] | ["translate", "--model", _]:
            from ikki.cli.filtering import run_filter

            return partial(run_filter, arguments[2] if arguments[2:] else None)
    return _app(arguments[0] if arguments else None)


def _app(asked: str | None) -> "typer.Typer":
    """With the command that is asked for or, if that is none, with all of them."""
    import typer

    app = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    for name, module in _COMMANDS.items():
        if name == asked or asked not in _COMMANDS:
            app.command()(getattr(import_module(f"ikki.cli.{module}"), name))

    def print_version(given: bool) -> None:
        if given:
            from importlib.metadata import version

            print(f"ikki {version('ikki')}")
            raise typer.Exit

    @app.callback()
    def _options(
        _: Annotated[
            bool, typer.Option("--version", callback=print_version, help="Print the version.")
        ] = False,
    ) -> None:
        """Build and run small, fast, offline translators."""

    return app


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # `sys.stderr` is looked up each time, because a progress bar stands in for it while it is drawn.
        label = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        print(label + record.getMessage(), file=sys.stderr)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # whatever the locale
    logger = logging.getLogger("ikki")
    logger.setLevel(logging.INFO)
    logger.addHandler(_Messages())
    logger.propagate = False
    gc.disable()  # imports make many objects and little garbage
    command = _command(sys.argv[1:])
    gc.freeze()
    gc.enable()
    try:
        command()
    except IkkiError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
