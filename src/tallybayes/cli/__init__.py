"""The command line. A command parses its flags, calls a workflow and shows the result.

It imports what it needs when it runs, so that `--help` answers at once.
"""

import atexit
import gc
import signal
import sys
import threading
from collections.abc import Sequence

from tallybayes.messages import _, defaults

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and exit. Ctrl-C ends it with one line, also while libraries are being imported."""
    signals: list[int] = []
    before = dict(defaults)

    def interrupt(number: int, frame: object) -> None:
        signals.append(number)
        sys.unraisablehook = lambda unraisable: None
        raise KeyboardInterrupt  # So that a half-written file is removed.

    try:
        if arguments is None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, interrupt)
            if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                signal.signal(signal.SIGINT, interrupt)
            # Numba's imports make many objects and no garbage. Searching them is a seventh of a short command.
            gc.set_threshold(200_000)
            atexit.register(gc.freeze)
        from tallybayes.cli.app import run

        run(arguments)
    except BaseException as error:  # An extension module turns an interrupt of its import into another error.
        has_ended_well = isinstance(error, SystemExit) and not error.code
        if has_ended_well or not (signals or isinstance(error, KeyboardInterrupt)):
            raise
        print(_("Interrupted."), file=sys.stderr)
        sys.exit(INTERRUPTED)
    finally:
        defaults.update(before)
