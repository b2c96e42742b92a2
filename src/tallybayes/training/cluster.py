"""An executor that runs a job on each part on a Dask cluster, and adds up the results in a tree."""

import logging
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from tallybayes.data.batch import Batch
from tallybayes.data.source import Part, Source, read_part
from tallybayes.errors import DataError, OptionError
from tallybayes.training.executor import Executor, Threads

T = TypeVar("T")

CONNECT_SECONDS, WORKER_SECONDS = 4, 20


class Cluster(Executor):
    """A Dask client's cluster, or else whatever scheduler Dask is set to use.

    A source's part may be a Dask `Delayed` that gives the part. Dask runs a lost worker's tasks again.
    """

    def __init__(self, threads: Threads, client: Any = None) -> None:
        self.threads, self.client = threads, client

    def total(self, source: Source, job: Callable[[Batch], T]) -> T:
        from dask import delayed

        shared = delayed(_Job(job), traverse=False)  # One copy in the graph, however many tasks use it.
        level = [delayed(_run)(shared, part, place) for place, part in enumerate(source.parts)]
        while len(level) > 1:
            pairs = zip(level[::2], level[1::2], strict=False)
            level = [delayed(operator.add)(a, b) for a, b in pairs] + level[len(level) // 2 * 2 :]
        if self.client is None:
            return level[0].compute()
        from distributed import KilledWorker

        try:
            return self.client.compute(level[0]).result()
        except FileNotFoundError as error:
            raise DataError(
                "A worker cannot read the data ({cause}). All need it under the same path.", cause=str(error)
            ) from None
        except KilledWorker:
            raise DataError("Workers keep dying on one part of the data. Give them more memory.") from None


class _Job:
    """Keeps Dask from looking inside a job, or calling it as a task."""

    def __init__(self, function: Callable[[Batch], Any]) -> None:
        self.function = function


def _run(job: _Job, part: Part, place: int) -> Any:
    return job.function(read_part(part, place))


@contextmanager
def connected(address: str, threads: Threads) -> Iterator[Cluster]:
    """The cluster whose scheduler is at an address such as `tcp://host:8786`."""
    try:
        from distributed import Client
    except ImportError:
        raise OptionError(
            '--scheduler needs Dask. In the project\'s folder, run: pip install ".[dask]"'
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise OptionError(
            "No Dask scheduler answers at {address}. Start one with `dask scheduler`, and use the address it prints.",
            address=address,
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise OptionError(
                "The scheduler has no workers. Start some with `dask worker {address}`.", address=address
            ) from None
        yield Cluster(threads, client)
