"""Following a workflow as it runs, and stopping it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from typing import TypeVar

from tallybayes.compiled import announcing_compilation, interpreting
from tallybayes.data.batch import Batch
from tallybayes.data.source import Source
from tallybayes.messages import Message
from tallybayes.training.executor import Threads

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Notice:
    """Something that the user should know. `str(text)` words it in the current language."""

    text: str
    is_detail: bool = False
    """Whether it belongs under the notice before it."""


@dataclass(frozen=True)
class Step:
    """A stage of a long job is starting."""

    text: str


@dataclass(frozen=True)
class Progress:
    """So many batches or folds of the current pass are done."""

    task: str
    done: int
    total: int


Event = Notice | Step | Progress


class Stopped(Exception):
    """Raised out of a workflow after `Monitor.stop`. No half-written file is left."""


class Monitor:
    """Passes a workflow's events to a callback, which may be called from any thread.

    >>> monitor = Monitor(print)
    >>> monitor.step("Counting")
    Step(text='Counting')
    """

    def __init__(
        self, listen: Callable[[Event], None] = lambda event: None, n_jobs: int | None = None
    ) -> None:
        self.listen, self.n_jobs, self._is_stopped = listen, n_jobs, False

    def stop(self) -> None:
        """Make the workflow raise `Stopped` at its next batch, fold or step. Any thread may call this."""
        self._is_stopped = True

    def check(self) -> None:
        """Raise `Stopped` if that was asked for."""
        if self._is_stopped:
            raise Stopped

    def notice(self, *texts: str, is_detail: bool = False) -> None:
        for text in texts:
            self.listen(Notice(text, is_detail))

    def step(self, text: str) -> None:
        self.check()
        self.listen(Step(text))

    @contextmanager
    def working(self, task: str) -> Iterator[Threads]:
        """Threads that report their progress. Small jobs skip the compiler, and a notice tells of the others."""
        compiling = Message("Compiling the parts that have not run here before. That takes some seconds.")
        with interpreting(True), announcing_compilation(lambda: self.notice(compiling)):
            yield _MonitoredThreads(self, task)


class _MonitoredThreads(Threads):
    def __init__(self, monitor: Monitor, task: str) -> None:
        super().__init__(monitor.n_jobs, lambda done, total: monitor.listen(Progress(task, done, total)))
        self._check = monitor.check

    def each(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        return super().each(self._stoppable(function), items)

    def map(self, source: Source, job: Callable[[Batch], R]) -> Iterator[R]:
        return super().map(source, self._stoppable(job))

    def _stoppable(self, function: Callable[[T], R]) -> Callable[[T], R]:
        context = copy_context()  # So that the threads speak the caller's language.

        def checked(item: T) -> R:
            self._check()
            return context.copy().run(function, item)

        return checked
