"""What to count, chosen from a sample without a look at its labels."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Sparse
from tallybayes.data.schema import Block, Schema
from tallybayes.models.default.spec import TallySpec
from tallybayes.models.default.tallies.numbers import Numbers, read_numbers
from tallybayes.models.default.tallies.portions import PortionCounter
from tallybayes.models.default.tallies.scatter import ScatterCounter
from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.tallies.coding import Bins, Categories, halfway
from tallybayes.tallies.statistic import Counter
from tallybayes.tallies.sums import SumCounter, nonzero_cells
from tallybayes.tallies.words import WordCounter
from tallybayes.training.binning import quantile_cuts

MOST_BINS, FEWEST_BINS, MOST_BIN_COUNTS = 250, 4, 10_000_000
"""A number has about 2 sqrt(rows) bins, as far as bins x columns x classes stays within `MOST_BIN_COUNTS`."""
SPARSE_NUMBERS, BAG_NUMBERS = 1024, 128
"""How many sparse numeric columns, and how many count or binary columns, are binned: the fullest."""
MANY_AXES, PRINCIPAL_AXES, MOST_PRODUCTS = 128, 48, 500_000
"""A cloud has an axis for each column if there are three rows for each, or ten beyond `MANY_AXES`, and if
classes x axes x axes is within `MOST_PRODUCTS`. A wider table is seen along its principal axes."""
SURVEY_ROWS = 3_000
"""How many rows the centre, the scale and the principal axes are taken from."""

_NORMAL_QUANTILES = np.array([NormalDist().inv_cdf((step + 0.5) / 2000) for step in range(2000)])


def word_counters(spec: TallySpec, schema: Schema) -> list[WordCounter]:
    """One for each text column."""
    return [WordCounter.of(schema, column, spec.ngrams, spec.clean) for column in range(schema.width("text"))]


def is_wide_and_sparse(batch: Batch) -> bool:
    """Whether the numeric columns are too many to write out, so that they are read as a bag."""
    return isinstance(batch.numeric, Sparse) and batch.numeric.width > SPARSE_NUMBERS


def plain_layout(spec: TallySpec, batch: Batch, numbers: Numbers) -> dict[str, Counter]:
    """The counters of single columns and of words."""
    layout: dict[str, Counter] = {}
    if numbers.width:
        layout["numeric"] = CellCounter(numbers)
    if batch.category is not None:
        layout["category"] = CellCounter(Categories())
    bags: dict[str, WordCounter | SumCounter] = {}
    if batch.schema.width("count") > 1:
        bags["count"] = SumCounter("count")
    if batch.schema.width("binary") > BAG_NUMBERS:
        bags["binary"] = SumCounter("binary", threshold=0.0)
    if is_wide_and_sparse(batch):
        bags["sparse"] = SumCounter("numeric", threshold=0.0)  # type: ignore[arg-type]
    bags |= {f"text {counter.column}": counter for counter in word_counters(spec, batch.schema)}
    for name, items in bags.items():
        layout[name] = PortionCounter(items)
        if spec.min_count > 1:
            layout[f"{name} counts"] = items
    return layout


def learn_numbers(batch: Batch, rows: np.ndarray) -> Numbers:
    """The columns to read as numbers, and bins for them from some rows."""
    assert batch.labels is not None
    chosen: dict[Block, np.ndarray] = {}
    if batch.numeric is not None:
        batch.check("numeric")
        limit = SPARSE_NUMBERS if is_wide_and_sparse(batch) else batch.numeric.shape[1]
        chosen["numeric"] = _fullest(batch, "numeric", limit)
    for block in ("count", "binary"):
        if batch.schema.width(block):
            chosen[block] = _fullest(batch, block, BAG_NUMBERS)
    values = read_numbers(chosen, batch)
    room = MOST_BIN_COUNTS // max(values.shape[1] * len(batch.labels.classes), 1)
    n_bins = max(FEWEST_BINS, min(MOST_BINS, int(2 * np.sqrt(len(rows))), room))
    columns = np.array((values if len(rows) == len(values) else values[rows]).T, order="C")
    columns.sort(axis=1)
    return Numbers(chosen, Bins.at([_edges(column, n_bins) for column in columns]))


def _fullest(batch: Batch, block: Block, limit: int) -> np.ndarray:
    if batch.schema.width(block) <= limit:
        return np.arange(batch.schema.width(block))
    cells = nonzero_cells(getattr(batch, block))
    filled = np.bincount(cells.columns[cells.entries], minlength=cells.width)
    return np.sort(np.argsort(-filled, kind="stable")[:limit])


def _edges(ordered: np.ndarray, n_bins: int) -> np.ndarray:
    """Quantile edges. A very common value takes one bin, and leaves the others to the rest."""
    ordered = ordered[: np.searchsorted(ordered, np.nan)].astype(np.float64)
    cuts = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
    if len(cuts) >= n_bins:
        bounds = np.concatenate([[0], cuts, [len(ordered)]])
        rows = bounds[1:] - bounds[:-1]
        for _ in range(4):
            rows = np.minimum(rows, rows.sum() / n_bins)
        cuts = bounds[quantile_cuts(ordered[bounds[:-1]], rows, n_bins)]
    return halfway(ordered[cuts - 1], ordered[cuts])


def cloud_layout(
    numbers: Numbers, cells: Cells, columns: np.ndarray, batch: Batch, rows: np.ndarray
) -> dict[str, Counter]:
    """The counters of two joint Gaussians over some columns: of their values, and of their ranks."""
    affordable = int(np.sqrt(MOST_PRODUCTS / len(cells.counts)))
    n_axes = min(affordable, max(8, min(len(rows) // 3, MANY_AXES), len(rows) // 10))
    columns = columns[numbers.bins.sizes[columns] > 0]
    if len(columns) < 2:
        return {}
    surveyed = rows[:: -(-len(rows) // SURVEY_ROWS)]
    values = numbers.read(batch)[0]
    lowest, highest = (extreme.reduce(values, axis=0)[columns] for extreme in (np.fmin, np.fmax))
    span, ones = np.where(highest > lowest, highest - lowest.astype(np.float64), 1.0), np.ones(len(columns))
    centre = np.nan_to_num(lowest).astype(np.float64)
    own = (values[surveyed].take(columns, axis=1) - centre) / span
    centre += span * np.nansum(own, axis=0) / np.isfinite(own).sum(axis=0).clip(1)
    layout: dict[str, Counter] = {}
    for name, counter in (
        ("values", ScatterCounter(numbers, columns, centre, span)),
        ("ranks", ScatterCounter(numbers, columns, 0 * ones, ones, _normal_scores(cells))),
    ):
        points = counter.standardised(batch, surveyed)
        if len(columns) > n_axes:
            layout[name] = replace(counter, axes=_principal_axes(points, min(n_axes, PRINCIPAL_AXES)))
        else:
            deviations = points.std(axis=0)
            layout[name] = replace(counter, scale=counter.scale * np.where(deviations > 1e-6, deviations, 1))
    return layout


def _normal_scores(cells: Cells) -> np.ndarray:
    """For each bin, the quantile of the normal distribution at the middle of its rows. Missing gets 0."""
    firsts, sizes, rows = cells.starts[:-1], np.diff(cells.starts), cells.counts.sum(axis=0)
    rows[firsts] = 0
    rows /= np.repeat(np.add.reduceat(rows, firsts), sizes).clip(1e-300)
    below = np.cumsum(rows)
    middles = below - np.repeat(below[firsts], sizes) - rows / 2
    scores = np.interp(middles * len(_NORMAL_QUANTILES) - 0.5, np.arange(2000), _NORMAL_QUANTILES)
    scores -= np.repeat(np.add.reduceat(scores * rows, firsts), sizes)
    scores[firsts] = 0
    return scores


def _principal_axes(points: np.ndarray, n_axes: int) -> np.ndarray:
    """The directions of most spread, scaled to unit deviation, by the method of Halko, Martinsson and Tropp."""
    basis = np.random.default_rng(0).standard_normal((points.shape[1], n_axes + 8))
    for _ in range(3):
        basis = np.linalg.qr(points.T @ (points @ basis))[0]
    seen = points @ basis
    variances, turns = np.linalg.eigh(seen.T @ seen / len(points))
    return (basis @ turns / np.sqrt(variances.clip(1e-6 * variances[-1] + 1e-12)))[:, -n_axes:]
