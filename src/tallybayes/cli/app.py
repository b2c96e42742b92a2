"""The list of commands, and the way in which they end when something is wrong."""

import io
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Annotated

import typer

from tallybayes import messages
from tallybayes.cli import (
    compare,
    drift,
    evaluate,
    examples,
    explain,
    export,
    incremental,
    predict,
    serve,
    show,
    split,
    study,
    train,
)
from tallybayes.cli.options import with_groups
from tallybayes.cli.usage import Commands
from tallybayes.command_line import as_flag
from tallybayes.errors import OptionError, TallyError
from tallybayes.messages import Setting, _
from tallybayes.report.terminal import notice
from tallybayes.version import __version__

COMMANDS: list[Callable[..., None]] = [
    serve.app,
    evaluate.evaluate,
    train.train,
    predict.predict,
    explain.explain,
    show.show,
    export.export,
    drift.drift,
    study.inspect,
    compare.compare,
    study.report,
    split.split,
    incremental.update,
    incremental.forget,
    incremental.merge,
    examples.examples,
]

app = typer.Typer(
    cls=Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tallybayes {__version__}")
        raise typer.Exit


@app.callback()
def _tallybayes(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Bayesian classification for tables and texts, with the arithmetic behind every prediction.

    Try: tallybayes app, or tallybayes evaluate example:watermelon
    """


for _command in COMMANDS:
    app.command(short_help=(_command.__doc__ or "").partition("\n")[0])(with_groups(_command))


def run(arguments: Sequence[str] | None) -> None:
    """Run a command, and exit. Bad input gets one line and the status 1, or 2 for a bad option."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    messages.defaults["spell"] = as_flag
    try:
        # Patterns are expanded by the reader.
        app(arguments, prog_name="tallybayes", windows_expand_args=False)
    except TallyError as error:
        _fail(error, 2 if isinstance(error, OptionError) else 1)
    except OSError as error:
        _drop_unwritten_output()
        problem = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
        if isinstance(error, PermissionError):
            problem = _("{problem} If the file is open in another program, close it.", problem=problem)
        _fail(problem, 1)
    except MemoryError:
        _fail(
            _(
                "There is not enough memory. Leave out some columns, or use {fix}.",
                fix=Setting("model", "nb"),
            ),
            1,
        )


def _drop_unwritten_output() -> None:
    """Python would try again at exit to write what a full disk refused, and print that error too."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(problem: object, status: int) -> None:
    with suppress(OSError):
        notice(_("Error: {problem}", problem=problem))
    sys.exit(status)
