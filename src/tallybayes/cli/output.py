"""Showing a workflow's events on standard error, and its result on standard output."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tallybayes.report.blocks import Section
from tallybayes.report.terminal import notice, print_json, print_sections, shown
from tallybayes.workflows.monitor import Event, Monitor, Notice, Progress, Step

PATIENCE = 1.0
"""Seconds before a progress bar appears."""


def present(result: Any, view: Callable[[Any], Section | list[Section]], as_json: bool = False) -> None:
    """Print a result as JSON, or as the sections that `view` makes of it."""
    if as_json:
        print_json(result.to_dict())
    else:
        sections = view(result)
        print_sections(sections if isinstance(sections, list) else [sections])


@contextmanager
def monitored(n_jobs: int | None = None, show_bar: bool = True) -> Iterator[Monitor]:
    """A monitor that prints notices and steps. In a terminal, work that takes a while gets a progress bar."""
    start, bar = time.monotonic(), _Bar()

    def listen(event: Event) -> None:
        seconds = time.monotonic() - start
        match event:
            case Notice(text, is_detail):
                notice("  " * is_detail + str(text))
            case Step(text):
                notice(f"[{seconds:4.0f} s] {text}")
            case Progress() if show_bar and seconds > PATIENCE and sys.stderr.isatty():
                bar.show(event)

    try:
        yield Monitor(listen, n_jobs)
    finally:
        if bar.display is not None:
            bar.display.stop()


class _Bar:
    display: Any = None

    def show(self, event: Progress) -> None:
        if self.display is None:
            from rich import console, progress

            self.display = progress.Progress(
                progress.TextColumn(shown(event.task), markup=False),
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                progress.TimeElapsedColumn(),
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self.display.add_task("")
            self.display.start()
        self.display.update(self.display.task_ids[0], completed=event.done, total=event.total)
