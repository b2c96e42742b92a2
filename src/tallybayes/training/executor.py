"""Running a job on every batch of a source, and adding up the results."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from numbers import Integral
from typing import Any, TypeVar

import numba

from tallybayes.data.batch import Batch
from tallybayes.data.source import Source
from tallybayes.errors import OptionError

T = TypeVar("T")
R = TypeVar("R")

Progress = Callable[[int, int], None]
"""Is told how many of a pass's batches, or of the folds, are done, and how many there are."""

HEAVY = 1 << 24
"""Results with more numbers than this are made one at a time."""

_thread = threading.local()


class Executor(ABC):
    """Where batches are read and counted: on this machine's threads, or on a cluster."""

    threads: Threads
    """For work on rows that are already here."""

    @abstractmethod
    def total(self, source: Source, job: Callable[[Batch], T]) -> T:
        """The sum of `job(batch)` over a source. The job and its results can be pickled."""


class Threads(Executor):
    """Threads that last for one call, so that there are none to lose in a fork.

    Results are added in the source's order, so they do not depend on the number of threads.
    """

    def __init__(self, n_jobs: int | None = None, progress: Progress | None = None) -> None:
        # Numba counts the usable cores, and joblib lowers its count in each worker process.
        cores: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
        if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
            raise OptionError(
                "n_jobs must be a number of threads, or -1 for every core, not {n_jobs!r}.", n_jobs=n_jobs
            )
        self.n_jobs = cores if n_jobs is None else n_jobs if n_jobs > 0 else max(cores + 1 + n_jobs, 1)
        self.progress = progress

    @property
    def threads(self) -> Threads:  # type: ignore[override]
        return self

    def each(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """The function of every item, in order."""
        return list(self._results(function, list(items)))

    def map(self, source: Source, job: Callable[[Batch], R]) -> Iterator[R]:
        """`job(batch)` for every batch, in order. Only a few batches are held at a time."""
        places = range(len(source.parts))
        for done, result in enumerate(self._results(lambda place: job(source.read(place)), places), 1):
            if self.progress is not None and len(places) > 1:
                self.progress(done, len(places))
            yield result

    def total(self, source: Source, job: Callable[[Batch], T]) -> T:
        return add_up(self.map(source, job))

    def _results(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        if self.n_jobs == 1 or len(items) <= 1 or getattr(_thread, "is_worker", False):
            yield from map(function, items)
            return
        pool = ThreadPoolExecutor(self.n_jobs, initializer=setattr, initargs=(_thread, "is_worker", True))
        pending: deque[Future[R]] = deque()
        submitted, ahead = 0, self.n_jobs
        try:
            for done in range(len(items)):
                while submitted < min(done + ahead, len(items)):
                    pending.append(pool.submit(function, items[submitted]))
                    submitted += 1
                results = [pending.popleft().result()]
                ahead = 1 if _size(results[0]) > HEAVY else self.n_jobs + 1
                yield results.pop()  # So that no reference stays here while the next is made.
        finally:
            pool.shutdown(cancel_futures=True)


def add_up(results: Iterable[Any]) -> Any:
    """The sum, in order. A small result waits for others, so that a large vocabulary is seldom copied."""
    stack: list[Any] = []
    for result in results:
        stack.append(result)
        del result
        while len(stack) > 1 and _size(stack[-2]) <= 2 * _size(stack[-1]):
            stack[-2:] = [stack[-2] + stack[-1]]
    while len(stack) > 1:
        stack[-2:] = [stack[-2] + stack[-1]]
    return stack[0]


def _size(result: Any) -> int:
    return getattr(result, "n_counts", 0)
