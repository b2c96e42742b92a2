"""What every command does around its work: opening data, saying what was read, and showing progress."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tallybayes.cli.terminal import counted, notice, shown
from tallybayes.compiled import announcing_compilation
from tallybayes.data.overview import columns_by_kind, listed, omissions
from tallybayes.data.source import Source
from tallybayes.training.executor import Threads

PATIENCE = 1.0
"""Seconds before a progress bar appears."""
COMPILING = "Compiling for this machine. That takes some seconds, and only the first time."


def tell_what_was_read(source: Source, n_rows: float, n_classes: int | None = None) -> None:
    """Say how many rows there were, what the target and each column are, and what was left out."""
    schema = source.schema
    notice(f"Read {counted(n_rows, 'row')} from {source.name}.")
    if n_classes is not None and schema.target is not None:
        notice(f"  target: {schema.target.name or 'the labels'} ({counted(n_classes, 'class', 'classes')})")
    for kind, names in columns_by_kind(schema).items():
        notice(f"  {kind}: {listed(names, 40)}")
    for note in (*omissions(schema, asked=True), *source.notes):
        notice(f"  {note}")


class _Bar:
    """A bar on standard error, where that is a terminal and the work has taken a while."""

    def __init__(self, task: str) -> None:
        self.task, self.start = shown(task), time.monotonic()
        self.display: Any = None

    def __call__(self, done: int, total: int) -> None:
        if self.display is None and time.monotonic() - self.start > PATIENCE and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

            columns = (
                TextColumn(self.task, markup=False),
                BarColumn(),
                TaskProgressColumn(),
                TimeElapsedColumn(),
            )
            self.display = Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self.display.add_task("")
            self.display.start()
        if self.display is not None:
            self.display.update(self.display.task_ids[0], completed=done, total=total)


@contextmanager
def working(task: str, n_jobs: int | None, show_bar: bool = True) -> Iterator[Threads]:
    """Threads that show the progress of each pass, and a word of warning before the first compilation."""
    bar = _Bar(task)
    try:
        with announcing_compilation(lambda: notice(COMPILING)):
            yield Threads(n_jobs, bar if show_bar else None)
    finally:
        if bar.display is not None:
            bar.display.stop()
