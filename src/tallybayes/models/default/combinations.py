"""The evidence of combinations, and their cells in the user's words."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Levels
from tallybayes.data.schema import Schema
from tallybayes.errors import ModelError
from tallybayes.models.default.columns import PRIOR_ROWS, cell_evidence, class_shares, plain_values
from tallybayes.models.lookup import Lookup
from tallybayes.scoring.terms import Step
from tallybayes.tallies.cells import Cells
from tallybayes.tallies.coding import spell_bin
from tallybayes.tallies.default.combinations import FORGOTTEN, MISSING, Combinations, column_codes

EXPECTED_ROWS = 3.0
"""How many rows' worth of what its columns predict separately are added to a combination's cell."""
LISTED_CELLS = 16


def separately(coding: Combinations, cells: Cells, totals: np.ndarray, unit: float) -> np.ndarray:
    """Classes x cells: the P(class | cell) that the cell's columns predict separately, by naive Bayes."""
    if cells.levels != coding.levels:
        raise ModelError("The model's combinations do not match their counts. Train it again.")
    shares = class_shares(totals)
    proba = np.repeat(shares, cells.starts[-1], axis=1)
    _multiply_columns(
        cells.counts, cells.starts, coding.columns, coding.starts, PRIOR_ROWS * unit * shares[:, 0], proba
    )
    proba /= proba.sum(axis=0)
    proba += 1e-6 * shares
    return proba


@kernel
def _multiply_columns(
    counts: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    firsts: np.ndarray,
    priors: np.ndarray,
    product: np.ndarray,
) -> None:
    """Multiply each cell by 1 + count / prior for each column, counting the rows that answer as it does."""
    margin = np.empty(counts.shape[1])
    for c in range(len(starts) - 1):
        n_cells, bits = np.uint64(starts[c + 1] - starts[c] - 1), np.uint64(0)
        for q in range(firsts[c], firsts[c + 1]):
            bits |= np.uint64(1 << (q - firsts[c]))
            if q + 1 < firsts[c + 1] and columns[q + 1] == columns[q]:
                continue
            for k in range(len(counts)):
                own, out, inverse = counts[k, starts[c] + 1 :], product[k, starts[c] + 1 :], 1 / priors[k]
                for cell in range(n_cells):
                    margin[cell] = 0.0
                for cell in range(n_cells):
                    if own[cell] > 0:
                        margin[cell & bits] += own[cell]
                for cell in range(n_cells):
                    out[cell] *= 1 + margin[cell & bits] * inverse
            bits = np.uint64(0)


class Combined(Lookup):
    """One term for each combination: its cell's departure from its columns, and its correction, weighted."""

    kind = "combination"
    coding: Combinations

    def __init__(
        self,
        schema: Schema,
        coding: Combinations,
        cells: Cells,
        totals: np.ndarray,
        weights: np.ndarray,
        unit: float,
        categories: Sequence[Levels],
        corrections: np.ndarray,
    ) -> None:
        """`weights` is combinations x 2, flat. `categories` has the values of the category columns."""
        self.categories = categories
        known = cells.counts.sum(axis=0) > 0
        known[cells.starts[:-1]] = False
        seen, table = np.flatnonzero(known), np.zeros(cells.counts.shape)
        departure, correction = np.repeat(weights.reshape(-1, 2), np.diff(cells.starts), axis=0)[seen].T
        expected = separately(coding, cells, totals, unit).take(seen, axis=1)
        evidence = cell_evidence(cells.counts.take(seen, axis=1), expected, EXPECTED_ROWS * unit)
        table[:, seen] = departure * evidence + correction * corrections.take(seen, axis=1)
        table[totals == 0] = 0
        super().__init__(schema, coding, cells, table, known)

    @cached_property
    def _column_names(self) -> list[str]:
        return self.coding.column_names(self.schema)

    def labels(self, batch: Batch, term: int, rows: np.ndarray) -> Sequence[str]:
        columns = np.unique([column for column, _ in self.coding.questions[term]])
        cells = self.coding.code(batch).codes[rows, term]
        numbers = self.coding.numbers
        codes = column_codes(numbers, batch, columns)[:, rows].astype(np.float64)
        codes[codes == MISSING] = -np.inf
        for place, column in enumerate(columns[columns < numbers.width].tolist()):
            codes[place] = np.where(codes[place] < 0, -np.inf, plain_values(numbers, batch, column, rows))
        cases, each = np.unique(np.vstack([cells, codes]), axis=1, return_inverse=True)
        spelled = []
        for cell, *own in cases.T.tolist():
            held: dict[int, object] = {}
            for column, code in zip(columns.tolist(), own, strict=True):
                if code == -np.inf:
                    held[column] = None
                elif column >= numbers.width and batch.category is not None:
                    held[column] = batch.category.levels[column - numbers.width][int(code)]
                elif code < np.inf:
                    held[column] = int(code)
            spelled.append(self.names[term] if cell == MISSING else self._spell(term, int(cell), held))
        return [spelled[place] for place in each.ravel().tolist()]

    def _spell(self, term: int, cell: int, held: Mapping[int, object] | None = None) -> str:
        """A cell in words. `held` has a row's categories and plain numbers, and None where it has a missing cell."""
        answers: dict[int, dict[int | str | None, bool]] = {}
        for bit, (column, value) in enumerate(self.coding.questions[term]):
            if value != FORGOTTEN:
                answers.setdefault(column, {})[value] = bool(cell >> bit & 1)
        parts = []
        for column, own in answers.items():
            if own.get(None) or (held is not None and held.get(column, "") is None):
                said = "is missing"
            elif column < self.coding.numbers.width:
                said = self._spell_range(column, own, held)
            else:
                said = self._spell_values(column, own, held)
            parts.append(f"{self._column_names[column]} {said}")
        return " and ".join(parts)

    def _spell_range(
        self, column: int, answers: Mapping[int | str | None, bool], held: Mapping[int, object] | None
    ) -> str:
        cuts, edges = (
            sorted(int(cut) for cut in answers if cut is not None),
            self.coding.numbers.bins.edges_of(column),
        )
        if not cuts:
            return "is not missing"
        place = sum(not answers[cut] for cut in cuts)
        if held is not None and column in held and np.diff([-1, *cuts, len(edges)])[place] == 1:
            return f"= {held[column]}"
        holds_missing = (
            held is None and place == 0 and None not in answers and column not in self.coding.gapless
        )
        is_time = self.schema.is_time(self._column_names[column])
        return spell_bin(edges[cuts], place, is_time) + " or missing" * holds_missing

    def _spell_values(
        self, column: int, answers: Mapping[int | str | None, bool], held: Mapping[int, object] | None
    ) -> str:
        for value, is_yes in answers.items():
            if is_yes:
                return f"= {value}"
        n_left = len(self.categories[column - self.coding.numbers.width]) - len(answers.keys() - {None})
        if held is not None and n_left == 1:
            return f"= {held[column]}"
        return "is not " + " or ".join("missing" if value is None else str(value) for value in answers)

    def steps(self, row: Batch) -> list[list[Step]]:
        first, steps = np.zeros(1, np.int64), []
        for term, cell in enumerate(self.cells_of(row)[0].tolist()):
            is_missing = self.coding.code(row).codes[0, term] == MISSING
            note = "" if cell >= 0 else "missing" if is_missing else "not seen in training"
            steps.append(
                [Step(self.labels(row, term, first)[0], self.table[cell, : self.n_classes], (), note)]
            )
        return steps

    def spelled_cells(self, column: int) -> tuple[np.ndarray, list[str]]:
        """The cells with the most rows."""
        rows = self.cells.column(column)[:, 1:].sum(axis=0)
        cells = np.argsort(-rows, kind="stable")[: min(LISTED_CELLS, np.count_nonzero(rows))]
        return cells + 1, [self._spell(column, cell) for cell in cells.tolist()]
