"""The cells of a column that are looked at one by one to tell its kind."""

from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tallybayes.data import arrow
from tallybayes.data.cells.missing import MARKERS

SAMPLE_ROWS = 2_000
PROBES = 48
"""In how many places a large source is sampled."""
_DISTINCT_SHARE = 0.95


def sample_of(cells: arrow.Cells) -> arrow.Cells:
    """A seeded sample of a column's cells, in order. A mostly empty column is sampled where it is not."""
    if len(cells) <= SAMPLE_ROWS:
        return cells
    if pa.types.is_string_view(cells.type):  # Arrow cannot take rows of these.
        cells = arrow.plain(cells)
    if cells.null_count > len(cells) // 2:
        return sample_of(cells.drop_null())
    sample = cells.take(_sampled_rows(len(cells), SAMPLE_ROWS))
    if arrow.is_text(cells) and sum(cell in MARKERS for cell in sample[::20].to_pylist()) > SAMPLE_ROWS // 25:
        filled = cells.filter(pc.invert(pc.is_in(cells, value_set=arrow.texts(sorted(MARKERS)))))
        return sample_of(filled) if len(filled) < len(cells) else sample
    return sample


@lru_cache(maxsize=8)
def _sampled_rows(n_rows: int, size: int) -> arrow.Cells:
    return arrow.from_numpy(np.sort(np.random.default_rng(0).choice(n_rows, size, replace=False)))


def seldom_repeats(cells: arrow.Cells) -> bool:
    """Whether values that all differ in a sample, as many categories may by chance, do so in more rows."""
    if len(cells) <= SAMPLE_ROWS:
        return True
    more = arrow.plain(cells[: 100 * SAMPLE_ROWS]).drop_null()
    return bool(len(more.unique()) >= _DISTINCT_SHARE * len(more))


def spread(n_items: int, most: int = PROBES) -> list[int]:
    """A seeded choice of places, one from each stretch of the items, with the first and the last."""
    if n_items <= most:
        return list(range(n_items))
    bounds = 1 + np.arange(most - 1) * (n_items - 2) // (most - 2)
    return [0, *np.random.default_rng(0).integers(bounds[:-1], bounds[1:]).tolist(), n_items - 1]
