"""The two passes that training makes over a source: counting it, and sampling it."""

from functools import partial

from tallybayes.data.batch import Batch
from tallybayes.data.schema import Schema
from tallybayes.data.source import Source
from tallybayes.errors import DataError
from tallybayes.tallies.moments import MomentCounter
from tallybayes.tallies.sample import FEWEST_ROWS, Sample
from tallybayes.tallies.tally import NOTHING_TO_LEARN, Layout, Tally
from tallybayes.training.executor import Executor, Threads, add_up

SAMPLE_ROWS, SAMPLE_CELLS = 200_000, 20_000_000
REMEMBERED_BYTES = 128 << 20


def count(layout: Layout, source: Source, executor: Executor) -> Tally:
    """The tally of every row."""
    return executor.total(source, partial(count_batch, layout))


def count_batch(layout: Layout, batch: Batch) -> Tally:
    """The tally of one batch. Only a Gaussian can leave the zeros of sparse numbers unwritten."""
    keeps_sparse = isinstance(layout.get("numeric"), MomentCounter) and "ranking" not in layout
    height = batch.dense_height
    if keeps_sparse or batch.n_rows <= height:
        return Tally.of(layout, batch)
    return add_up(Tally.of(layout, batch[top : top + height]) for top in range(0, batch.n_rows, height))


def draw_sample(source: Source, limit: int, executor: Executor, seed: int = 0) -> Sample:
    """Up to `limit` labelled rows, drawn evenly from the whole source."""
    sample = executor.total(source, partial(Sample.of, limit, seed))
    if not sample.n_seen:
        raise DataError(NOTHING_TO_LEARN)
    return sample


def sample_limit(schema: Schema) -> int:
    """How many rows are sampled to learn bins, structure or a calibration."""
    cells = schema.width("numeric") + schema.width("category") + 200 * schema.width("text")
    cells += min(schema.width("count") + schema.width("binary"), 1000)
    return max(FEWEST_ROWS, min(SAMPLE_ROWS, SAMPLE_CELLS // max(cells, 1)))


def read_once(source: Source, executor: Executor) -> Source:
    """The source, spared a second parsing by later passes as far as a bounded memory allows."""
    return source.remembering(REMEMBERED_BYTES) if isinstance(executor, Threads) else source
