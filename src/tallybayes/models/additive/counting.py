"""What the default model tallies over every row, and the bounded sample that it learns from."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Coded, Levels
from tallybayes.data.schema import Schema
from tallybayes.data.source import Source
from tallybayes.models.additive.words import SPARSE_NUMBERS, is_wide_and_sparse, term_counters
from tallybayes.scoring.coding import Coder, names_of
from tallybayes.scoring.features import Features
from tallybayes.scoring.terms import row_slices
from tallybayes.tallies.coding import Coding
from tallybayes.tallies.tally import Layout, Tally
from tallybayes.training.distinct import DistinctRows, draw_distinct
from tallybayes.training.executor import Executor, add_up
from tallybayes.training.passes import SAMPLE_CELLS, sample_limit

NUMBERS, CATEGORIES, ROWS = "numeric", "category", "rows"
"""Names in the layout."""
MOST_SCORES, FEWEST_ROWS = 4_000_000, 1000
"""The sample has at most so many rows x classes."""
ROWS_A_CLASS = 20
"""Where that would cut the classes to fewer rows than this, a larger sample is counted instead."""


@dataclass(frozen=True, eq=False)
class BinnedNumbers(Coding):
    """The numeric, count and binary columns in their bins."""

    features: Features

    @cached_property
    def levels(self) -> tuple[Levels, ...]:
        return tuple(range(size - 1) for size in self.features.sizes.tolist())

    def code(self, batch: Batch) -> Coded:
        return Coded(
            Coder(self.features).cells(batch) - (self.features.starts[:-1] + 1).astype("int32"), self.levels
        )

    def names(self, schema: Schema) -> list[str]:
        return names_of(schema, self.features)


def has_many_classes(batch: Batch) -> bool:
    """Whether these rows have no words, and a sample that can be scored would leave each class too few of them."""
    assert batch.labels is not None
    n_classes = len(batch.labels.classes)
    is_starved = MOST_SCORES // n_classes < min(batch.n_rows, ROWS_A_CLASS * n_classes)
    return is_starved and not term_counters(batch, 1, False)


def draw_rows(source: Source, executor: Executor, is_first_fit: bool = False) -> DistinctRows:
    """The distinct rows, or as many as time and memory allow. The limit is known only once some are seen."""
    limit = sample_limit(source.schema)
    rows = draw_distinct(source.changed(_checked), limit, executor)
    assert rows.batch.labels is not None
    if is_first_fit and has_many_classes(rows.batch):
        return rows
    fitting = SAMPLE_CELLS // SPARSE_NUMBERS if is_wide_and_sparse(rows.batch) else limit
    fitting = min(fitting, max(MOST_SCORES // len(rows.batch.labels.classes), FEWEST_ROWS))
    is_right = fitting == limit or (rows.is_complete and rows.batch.n_rows <= fitting)
    return rows if is_right else draw_distinct(source, fitting, executor)


def _checked(batch: Batch) -> Batch:
    """Bad numbers are refused while their rows' places are still known."""
    for block in ("numeric", "count", "binary"):
        if batch.schema.width(block):
            batch.check(block)
    return batch


def count_rows(layout: Layout, source: Source, executor: Executor) -> Tally:
    """The tally of every row."""
    return executor.total(source, partial(count_batch, layout))


def count_batch(layout: Layout, batch: Batch) -> Tally:
    """Sparse columns are written out for a slice of rows at a time."""
    width = batch.schema.width("numeric") + batch.schema.width("count") + batch.schema.width("binary")
    slices = row_slices(max(batch.n_rows, 1), min(width, SPARSE_NUMBERS) // 2)
    return (
        Tally.of(layout, batch)
        if len(slices) == 1
        else add_up(Tally.of(layout, batch[rows]) for rows in slices)
    )
