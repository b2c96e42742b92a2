"""The command line: one module for each command, which parses, calls and prints.

A command imports what it needs when it runs, so that `--help` answers at once.
"""

from tallybayes.cli.app import main

__all__ = ["main"]
