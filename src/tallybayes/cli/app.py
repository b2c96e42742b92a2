"""The list of commands, and the way in which they end when something is wrong."""

import atexit
import gc
import io
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from tallybayes import __version__, messages
from tallybayes.cli.options import as_flag, with_groups
from tallybayes.cli.terminal import notice
from tallybayes.errors import OptionError, TallyError

COMMANDS = [
    "evaluate",
    "train",
    "predict",
    "explain",
    "show",
    "inspect",
    "compare",
    "report",
    "split",
    "update",
    "forget",
    "merge",
    "examples",
]
"""Each is a function in the module of its name."""

app = typer.Typer(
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

    Try: tallybayes evaluate example:watermelon
    """


for _name in COMMANDS:
    _command = getattr(import_module(f"tallybayes.cli.{_name}"), _name)
    app.command(_name, short_help=(_command.__doc__ or "").partition("\n")[0])(with_groups(_command))


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and exit. Bad input gets one line and the status 1, or 2 for a bad option."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if arguments is None and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a half-written file is removed.
        # Numba's imports make many objects and no garbage. Searching them is a seventh of a short command.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    before = dict(messages.defaults)
    messages.defaults["spell"] = as_flag
    try:
        app(arguments, prog_name="tallybayes", windows_expand_args=False)
    except TallyError as error:
        _fail(str(error), 2 if isinstance(error, OptionError) else 1)
    except OSError as error:
        remedy = " If the file is open in another program, close it." * isinstance(error, PermissionError)
        _fail(f"{error.filename}: {error.strerror}.{remedy}" if error.filename else str(error), 1)
    except MemoryError:
        _fail("There is not enough memory. Leave out some columns, or use --model nb.", 1)
    finally:
        messages.defaults.update(before)


def _fail(message: str, status: int) -> None:
    notice(f"Error: {message}")
    sys.exit(status)
