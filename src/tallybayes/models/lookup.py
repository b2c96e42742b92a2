"""Terms that are read from a table: one line for each value of each coded column."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Coded, Levels
from tallybayes.data.matching import Matcher
from tallybayes.data.schema import Schema
from tallybayes.scoring.simd import add_lines, padded
from tallybayes.scoring.terms import Listing, Step, Terms
from tallybayes.tallies.cells import Cells, cell_starts
from tallybayes.tallies.coding import Coding


class CellFinder:
    """Finds a batch's values among a tally's cells, by value."""

    def __init__(self, levels: Sequence[Levels], known: np.ndarray) -> None:
        """`known` marks the cells that the model has something to say about. The others get -1."""
        self.levels, self.starts = levels, cell_starts(levels)
        self.cell = np.append(np.where(known, np.arange(len(known)), -1), -1)
        self._matchers: dict[int, Matcher] = {}
        self._last: tuple[Sequence[Levels], tuple[np.ndarray, np.ndarray]] = (
            levels,
            (self.starts, self.cell),
        )

    def translation(self, levels: Sequence[Levels]) -> tuple[np.ndarray, np.ndarray]:
        """`starts` and `cells` such that a batch's code c in column j is cell `cells[starts[j] + c + 1]`."""
        last = self._last
        if levels is not last[0] and levels != last[0]:
            places: list[int] = []
            for j, (start, own, values) in enumerate(
                zip(self.starts.tolist(), self.levels, levels, strict=False)
            ):
                places.append(start)
                if isinstance(own, range):
                    places += range(start + 1, start + 1 + min(len(own), len(values)))
                    places += [-1] * (len(values) - len(own))
                else:
                    places += self._places(j, values)
            last = self._last = levels, (cell_starts(levels), self.cell[places])
        assert len(levels) == len(self.levels)
        return last[1]

    def cells(self, coded: Coded) -> np.ndarray:
        """Each row's cell in each column."""
        starts, cells = self.translation(coded.levels)
        return cells.take(coded.codes + (starts[:-1] + 1))

    def _places(self, column: int, values: Levels) -> list[int]:
        """Each value's cell. One that is not known may be a known one in another spelling: `RED` for `red`."""
        index = self._indexes[column]
        places = [index.get(value, -1) for value in values]
        if -1 not in places:
            return places
        if column not in self._matchers:
            self._matchers[column] = Matcher(index)
        return [index.get(value, -1) for value in self._matchers[column].respell(values)]

    @cached_property
    def _indexes(self) -> list[dict[str | int, int]]:
        known = (self.cell >= 0).tolist()
        return [
            {}
            if isinstance(values, range)
            else {value: cell for cell, value in enumerate(values, start + 1) if known[cell]}
            for start, values in zip(self.starts.tolist(), self.levels, strict=False)
        ]


class Lookup(Terms):
    """One term for each coded column, or for those in `columns`. A cell that is not known is skipped."""

    kind = "category"

    def __init__(
        self,
        schema: Schema,
        coding: Coding,
        cells: Cells,
        table: np.ndarray,
        known: np.ndarray,
        columns: np.ndarray | None = None,
    ) -> None:
        """`table` is the evidence of the tally's `cells`, as classes x cells. `columns` are in order."""
        self.schema, self.coding, self.cells, self.known = schema, coding, cells, known
        self.columns = np.arange(len(cells.levels)) if columns is None else columns
        self.n_classes, self.table = len(table), padded(table.T)
        self.finder = CellFinder(cells.levels, known)

    @cached_property
    def names(self) -> Sequence[str]:
        return [self.column_names[j] for j in self.columns.tolist()]

    @cached_property
    def column_names(self) -> list[str]:
        """Of all the coded columns, terms or not."""
        return self.coding.names(self.schema)

    def spell_values(self, coded: Coded, column: int, rows: np.ndarray) -> list[str]:
        """What some rows hold in a coded column, such as `Sex = female`."""
        codes, each = np.unique(coded.codes[rows, column], return_inverse=True)
        name, values = self.column_names[column], coded.levels[column]
        spelled = [
            f"{name} {'is missing' if c < 0 else self._spell_value(column, values[c])}"
            for c in codes.tolist()
        ]
        return [spelled[place] for place in each.tolist()]

    def _spell_value(self, column: int, value: str | int) -> str:
        return self.coding.spell(column, value, self.schema.is_time(self.column_names[column]))

    def add_to(self, batch: Batch, scores: np.ndarray) -> None:
        coded = self.coding.code(batch)
        starts, cells = self.finder.translation(coded.levels)
        codes = coded.codes if len(self.columns) == len(coded.levels) else coded.codes[:, self.columns]
        _add_codes(codes, starts[self.columns] + 1, cells, self.table, scores)

    def cells_of(self, batch: Batch) -> np.ndarray:
        """Each row's cell for each term, or -1."""
        return self.finder.cells(self.coding.code(batch))[:, self.columns]

    def evidence(self, batch: Batch) -> np.ndarray:
        return self.table[:, : self.n_classes].take(self.cells_of(batch), axis=0)

    def labels(self, batch: Batch, term: int, rows: np.ndarray) -> Sequence[str]:
        return self.spell_values(self.coding.code(batch), self.columns[term], rows)

    def working(self, column: int, cell: int) -> Sequence[str]:
        """Where a cell's factors come from."""
        return ()

    def steps(self, row: Batch) -> list[list[Step]]:
        coded, first, steps = self.coding.code(row), np.zeros(1, np.int64), []
        for j, cell in zip(self.columns.tolist(), self.finder.cells(coded)[0, self.columns], strict=True):
            (label,) = self.spell_values(coded, j, first)
            note = "" if cell >= 0 else "missing" if coded.codes[0, j] < 0 else "not seen in training"
            steps.append(
                [Step(label, self.table[cell, : self.n_classes], () if note else self.working(j, cell), note)]
            )
        return steps

    def spelled_cells(self, column: int) -> tuple[np.ndarray, list[str]]:
        """A column's known cells in order, counted from its first, and their values in words."""
        values, known = self.cells.levels[column], self.known[slice(*self.cells.starts[column : column + 2])]
        own = sorted(
            np.flatnonzero(known).tolist(), key=lambda cell: (cell > 0, values[cell - 1] if cell else 0)
        )
        labels = [
            self._spell_value(column, values[c - 1]).removeprefix("= ") if c else "(missing)" for c in own
        ]
        return np.array(own, np.int64), labels

    def listings(self) -> list[Listing]:
        listings = []
        for name, j in zip(self.names, self.columns.tolist(), strict=True):
            own, labels = self.spelled_cells(j)
            cells = self.cells.starts[j] + own
            evidence = self.table[cells, : self.n_classes]
            listings.append(Listing(name, self.kind, labels, self.cells.counts.T[cells], evidence))
        return listings


@kernel
def add_cells(cells: np.ndarray, table: np.ndarray, scores: np.ndarray) -> None:
    """Add the lines of a `padded` table that each row names. -1 names none."""
    lines, ones = np.empty(cells.shape[1], np.uint64), np.ones(cells.shape[1])
    for i in range(len(cells)):
        for t in range(len(lines)):
            lines[t] = len(table) - 1 if cells[i, t] < 0 else cells[i, t]
        add_lines(table, lines, ones, len(lines), scores, i)


@kernel
def _add_codes(
    codes: np.ndarray, firsts: np.ndarray, cells: np.ndarray, table: np.ndarray, scores: np.ndarray
) -> None:
    lines, ones, blank = np.empty(len(firsts), np.uint64), np.ones(len(firsts)), np.uint64(len(table) - 1)
    for i in range(len(codes)):
        for t in range(len(firsts)):
            lines[t] = min(np.uint64(cells[np.uint64(firsts[t] + codes[i, t])]), blank)  # -1 turns huge.
        add_lines(table, lines, ones, len(firsts), scores, i)
