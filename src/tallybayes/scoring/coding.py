"""Finding each row's cell in each feature, and the input column that a feature comes from."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Levels, Sparse, offsets_of
from tallybayes.data.matching import Matcher
from tallybayes.data.schema import Block, Schema
from tallybayes.scoring.features import BLOCKS, Features
from tallybayes.tallies.coding import find_bins


class Coder:
    """Codes batches by some features."""

    def __init__(self, features: Features) -> None:
        self.features = features
        self._cell = np.append(np.where(features.known, np.arange(len(features.known)), -1), -1).astype(
            np.int32
        )
        kinds = features.blocks.copy()
        kinds[features.differences] = len(BLOCKS)
        *numbers, self._categories, differences = (np.flatnonzero(kinds == b) for b in range(len(BLOCKS) + 1))
        plan = np.stack(
            [features.edge_starts[:-1], features.sizes - 2, features.starts[:-1], np.arange(len(kinds))]
        )
        self._numbers = [
            (block, features.columns[f], plan.take(f, axis=1))
            for block, f in zip(BLOCKS, numbers, strict=False)
            if len(f)
        ]
        self._differences = plan.take(differences, axis=1)
        self._category_columns = features.columns[self._categories]
        self._last: tuple[Sequence[Levels], np.ndarray, np.ndarray] | None = None

    def cells(self, batch: Batch) -> np.ndarray:
        """Rows x features of int32: places among all the features' cells, or -1 for a cell that is not known."""
        if self.features not in batch.memo:
            cells = np.empty((batch.n_rows, len(self.features)), np.int32)
            for block, columns, plan in self._numbers:
                x, places = read_numbers(batch, block, columns)
                if not find_bins(x, places, self.features.edges, plan, self._cell, cells):
                    batch.check(block)
            if len(self.features.differences):
                x = read_differences(batch, self.features)
                find_bins(x, np.arange(x.shape[1]), self.features.edges, self._differences, self._cell, cells)
            if len(self._categories):
                _translate(*self.categories(batch), self._categories, cells)
            batch.memo[self.features] = cells
        return batch.memo[self.features]

    def categories(self, batch: Batch) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """(codes, columns, firsts, found): row i's cell in category j is `found[firsts[j] + codes[i, columns[j]]]`."""
        assert batch.category is not None
        return batch.category.codes, self._category_columns, *self._translation(batch.category.levels)

    def _translation(self, levels: Sequence[Levels]) -> tuple[np.ndarray, np.ndarray]:
        last = self._last
        if last is None or (levels is not last[0] and levels != last[0]):
            places: list[int] = []
            firsts = []
            for column, start, matcher, cells in self._lists:
                places.append(start)
                firsts.append(len(places))
                values = levels[column]
                if matcher is None:
                    places += cells[: len(values)]
                    places += [-1] * (len(values) - len(cells))
                elif len(values) == 1:  # As in every column of a single row.
                    places.append(cells[matcher.place(values[0])])
                else:
                    places += [cells[at] for at in matcher.places(values)]
            last = self._last = levels, np.array(firsts), self._cell.take(places)
        return last[1:]

    @cached_property
    def _lists(self) -> list[tuple[int, int, Matcher | None, Sequence[int]]]:
        """For each category: its column, its first cell, a matcher unless it is numbered, and the cells to match."""
        known, starts = self.features.known.tolist(), self.features.starts[self._categories].tolist()
        lists: list[tuple[int, int, Matcher | None, Sequence[int]]] = []
        for column, start, values in zip(
            self._category_columns.tolist(), starts, self.features.values, strict=True
        ):
            cells = range(start + 1, start + 1 + len(values))
            is_known = known[start + 1 : start + 1 + len(values)]
            if isinstance(values, range):
                lists.append((column, start, None, cells))
            else:
                lists.append(
                    (column, start, Matcher(compress(values, is_known)), [*compress(cells, is_known), -1])
                )
        return lists


@kernel
def _translate(
    codes: np.ndarray,
    columns: np.ndarray,
    firsts: np.ndarray,
    found: np.ndarray,
    places: np.ndarray,
    cells: np.ndarray,
) -> None:
    for top in range(0, len(codes), 64):
        for j in range(len(columns)):
            column, first, place = np.uint64(columns[j]), firsts[j], np.uint64(places[j])
            for i in range(np.uint64(top), np.uint64(min(top + 64, len(codes)))):
                cells[i, place] = found[np.uint64(first + codes[i, column])]


def read_numbers(batch: Batch, block: Block, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A dense matrix that holds some columns of a block, and their places in it. Binary cells become 0 or 1."""
    x = getattr(batch, block)
    if block != "numeric":
        batch.check(block)
    if isinstance(x, Sparse):
        x.check_columns()
        x, columns = x.to_scipy()[:, columns].toarray(), np.arange(len(columns))
    return (np.sign(x[:, columns]).clip(0), np.arange(len(columns))) if block == "binary" else (x, columns)


def read_differences(batch: Batch, features: Features) -> np.ndarray:
    """Rows x the features that are differences."""
    f = features.differences
    assert features.minus is not None
    assert features.factors is not None
    x, places = read_numbers(batch, "numeric", np.append(features.columns[f], features.minus[f]))
    x = x.take(places, axis=1).astype(np.float64, copy=False)
    if np.isinf(x).any():
        batch.check("numeric")
    return np.ascontiguousarray(x[:, : len(f)] - features.factors[f] * x[:, len(f) :])


def numbers_in(
    batch: Batch, block: Block, column: int, rows: np.ndarray, as_shown: bool = True
) -> np.ndarray:
    """One column's numbers in some rows. As shown, a float32 loses the digits that it never had."""
    x = getattr(batch, block)
    values = x[rows].to_scipy()[:, [column]].toarray()[:, 0] if isinstance(x, Sparse) else x[rows, column]
    if block == "binary":
        values = np.sign(values).clip(0)
    return (values.astype(str) if as_shown and values.dtype == np.float32 else values).astype(np.float64)


def input_columns(schema: Schema, block: Block) -> np.ndarray:
    """For each of a block's columns, the place of the input column that it comes from."""
    starts = offsets_of([column.n_columns for column in schema.columns]).tolist()
    places: list[int] = []
    for column, start, stop in zip(schema.columns, starts, starts[1:], strict=False):
        places += range(start, stop) if column.kind == block else [start] * len(column.features(block))
    return np.array(places, np.int64)


def inputs_of(schema: Schema, features: Features) -> np.ndarray:
    """The input column of each feature. For a difference, it is the first of the two."""
    by_block = [input_columns(schema, block) for block in BLOCKS]
    return np.concatenate(by_block)[offsets_of(list(map(len, by_block)))[features.blocks] + features.columns]


def names_of(schema: Schema, features: Features) -> list[str]:
    """The name of each feature. That of a difference is such as `x - 0.998 y`."""
    names = {b: schema.features(BLOCKS[b]) for b in np.unique(features.blocks).tolist()}
    found = [names[b][j] for b, j in zip(features.blocks.tolist(), features.columns.tolist(), strict=True)]
    for f in features.differences.tolist():
        other, factor = features[f].minus or (0, 0)
        times = f"{abs(factor):.6g} " * (abs(factor) != 1)
        found[f] += f" {'+' if factor < 0 else '-'} {times}{names[0][other]}"
    return found


def check_columns(schema: Schema, features: Features) -> None:
    """Refuse features of columns that the schema lacks, before a kernel reads them."""
    columns = features.columns if features.minus is None else np.maximum(features.columns, features.minus)
    if (columns >= np.array([schema.width(block) for block in BLOCKS])[features.blocks]).any():
        raise ValueError("A feature names a column that does not exist.")
