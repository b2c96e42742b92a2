"""Work that runs beside the page, which shows its progress and can stop it."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from tallybayes.errors import TallyError
from tallybayes.messages import Message
from tallybayes.workflows.monitor import Event, Monitor, Notice, Progress, Step, Stopped

ROUTINE = ("Compiling ", "Read {rows} ", "Wrote ", "target: ", "{kind}: ", "Left out ")
"""How the templates of routine notices begin."""

_turn = threading.Lock()
"""A job that was stopped runs on to its next batch or fold, and the next job waits for that."""


class Job:
    """One call of `work`, which was asked for on the page `origin` and has its result on `destination`."""

    def __init__(self, title: str, work: Callable[[Monitor], None], origin: str, destination: str) -> None:
        self.title, self.origin, self.destination = title, origin, destination
        self.detail = ""
        """The latest step or notice."""
        self.share: float | None = None
        """How much of the current pass is done, where that is known."""
        self.problem: TallyError | None = None
        self.was_stopped = False
        self.ended = threading.Event()
        self.started = time.monotonic()
        self._work: Callable[[Monitor], None] | None = work
        self._monitor = Monitor(self._listen)

    @property
    def page(self) -> str:
        """Where the user should be now."""
        has_result = self.ended.is_set() and not (self.problem or self.was_stopped)
        return self.destination if has_result else self.origin

    def start(self, wording: AbstractContextManager[None]) -> None:
        threading.Thread(target=self._run, args=[wording], daemon=True).start()

    def stop(self) -> None:
        """For the page, the job ends at once. `work` checks its monitor before it stores a result."""
        if not self.ended.is_set():
            self._monitor.stop()
            self.was_stopped = True
            self.ended.set()

    def _run(self, wording: AbstractContextManager[None]) -> None:
        assert self._work is not None
        try:
            with _turn, wording:
                self._monitor.check()
                self._work(self._monitor)
        except Stopped:
            pass
        except Exception as error:
            self.problem = None if self.was_stopped else as_problem(error)
        self._work = None  # It may be all that keeps an upload on the disk.
        self.ended.set()

    def _listen(self, event: Event) -> None:
        match event:
            case Progress(task, done, total):
                self.detail, self.share = self.detail or task, done / total if 0 < done < total else None
            case Step(text):
                self.detail, self.share = text, None
            case Notice(Message(template=template) as text) if template.startswith("Compiling "):
                self.detail = text


def all_have_ended(seconds: float) -> bool:
    """Wait so long, at most, for stopped jobs to end."""
    if has_turn := _turn.acquire(timeout=seconds):
        _turn.release()
    return has_turn


@contextmanager
def warnings_of(monitor: Monitor) -> Iterator[list[str]]:
    """Gathers the notices of the block, apart from those that say what the page shows anyway."""
    found, listen = list[str](), monitor.listen

    def gather(event: Event) -> None:
        listen(event)
        if isinstance(event, Notice) and not getattr(event.text, "template", "").startswith(ROUTINE):
            found.append(event.text)

    monitor.listen = gather
    try:
        yield found
    finally:
        monitor.listen = listen


def as_problem(error: Exception) -> TallyError:
    """Any error as a message for the page, without the traceback, which holds on to the data."""
    if isinstance(error, TallyError):
        return TallyError(error.message)
    if isinstance(error, MemoryError):
        return TallyError(
            Message("There is not enough memory. Leave out some columns, or choose naive Bayes.")
        )
    if isinstance(error, OSError):
        return TallyError(Message("A file could not be read or written: {cause}", cause=error.strerror))
    logging.getLogger(__name__).error("A fault in tallybayes:", exc_info=error)
    return TallyError(
        Message("This is a fault in tallybayes. The window that started the app has the details.")
    )
