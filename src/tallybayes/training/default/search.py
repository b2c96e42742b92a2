"""The search for combinations whose cells explain what the model still gets wrong."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.tallies.cells import Cells
from tallybayes.tallies.default.combinations import MISSING, Question, column_codes
from tallybayes.tallies.default.numbers import Numbers
from tallybayes.training.default.left_out import DAMPING
from tallybayes.training.default.rows import Rows

TEAMS, TEAM_SIZE = 4, 4
"""A round has this many teams of combinations. A team shares its rows and the questions to choose from."""
TEAM_ROWS, TEAM_QUESTIONS = 4000, 256
SEARCHED_COLUMNS, COMMON_VALUES = 1024, 32
"""Questions are about the most telling columns, and about the most common values of a category."""
DEEPEST, MOST_COUNTS = 10, 1 << 15
"""A combination has this many questions at most, and this many cells x classes."""
SKETCH = 3
"""The residuals of more classes are seen along this many random directions."""

TOLL = 0.33
LR = 0.5


class Search:
    """Every question that could be asked of some rows."""

    def __init__(
        self,
        rows: Rows,
        numbers: Numbers,
        tallies: Mapping[str, Cells],
        strengths: np.ndarray,
        max_order: int,
    ) -> None:
        """`strengths` has each column's strength in standard errors, or NaN if it is not to be used."""
        self.rows, self.numbers, self.max_order = rows, numbers, max_order
        usable = np.flatnonzero(~np.isnan(strengths))
        self.columns = np.sort(usable[np.argsort(-strengths[usable], kind="stable")[:SEARCHED_COLUMNS]])
        self.codes = column_codes(numbers, rows.batch, self.columns)
        self.levels = tallies["category"].levels if "category" in tallies else ()
        codes = [self._codes_to_ask(column, tallies) for column in self.columns.tolist()]
        sizes = np.array([len(own) for own in codes], np.int64)
        self.places = np.repeat(np.arange(len(sizes)), sizes)
        """For each question, the place of its column in `columns`."""
        self.highest = np.concatenate([np.empty(0), *codes]).astype(np.int32)
        self.lowest = np.where(self.columns[self.places] < numbers.width, np.int32(MISSING), self.highest)
        self.chances = (np.sqrt(1 + strengths[self.columns].clip(0)) / sizes.clip(1))[self.places]
        cells = min(rows.weights.sum() / 2, MOST_COUNTS / rows.n_classes)
        self.depth = min(int(np.log2(max(cells, 1))), DEEPEST)

    def _codes_to_ask(self, column: int, tallies: Mapping[str, Cells]) -> np.ndarray:
        if column < self.numbers.width:
            rows = tallies["numeric"].column(column).sum(axis=0)
            return np.arange(MISSING if rows[0] else 0, len(rows) - 2)
        rows = tallies["category"].column(column - self.numbers.width).sum(axis=0)
        common = np.argsort(-rows, kind="stable")[:COMMON_VALUES]
        common = common[rows[common] > 2 * self.rows.unit]
        return (common[:1] if np.count_nonzero(rows) == 2 else common) - 1

    def _question(self, place: int) -> Question:
        column, code = int(self.columns[self.places[place]]), int(self.highest[place])
        if code == MISSING:
            return column, None
        return column, code if column < self.numbers.width else self.levels[column - self.numbers.width][code]

    def team(self, proba: np.ndarray, seed: tuple[int, int]) -> list[tuple[Question, ...]]:
        """Grow some combinations, each on half of a draw of rows in which the worst predicted are favoured."""
        random, rows = np.random.default_rng(seed), self.rows
        curvature, residuals = _curvature(proba), _sketch(rows.residuals(proba), random)
        need = rows.weights * np.sqrt(np.square(residuals).sum(axis=0) + 0.1 * curvature**2) + 1e-12
        chance = np.minimum(1, need * (min(TEAM_ROWS / 2, rows.weights.sum() / 2) / need.sum()))
        drawn = np.flatnonzero(random.random(len(rows), np.float32) < 2 * chance)
        chance = chance[drawn]
        amounts = np.vstack([curvature[drawn], residuals[:, drawn]]) * (rows.weights[drawn] / chance)
        amounts = np.ascontiguousarray(amounts.T, np.float32)
        keys = random.exponential(size=len(self.places)) / self.chances
        offered = np.sort(np.argsort(keys)[:TEAM_QUESTIONS])
        places = self.places[offered]
        codes = self.codes.take(rows.picked[drawn], axis=1)[places]
        answers = np.zeros((len(drawn), -(-len(offered) // 32) * 32), np.uint8)
        answers[:, : len(offered)] = (
            (codes >= self.lowest[offered, None]) & (codes <= self.highest[offered, None])
        ).T
        found = []
        for _ in range(TEAM_SIZE):
            own = np.flatnonzero(random.random(len(drawn)) < np.maximum(chance, 0.5))
            chosen = np.sort(_grow(answers, amounts, own, places, self.depth, self.max_order))
            if len(set(places[chosen].tolist())) > 1:
                found.append(tuple(map(self._question, offered[chosen].tolist())))
                if LR:
                    cell = answers[:, chosen] @ (1 << np.arange(len(chosen)))
                    h = np.bincount(cell, amounts[:, 0]) + DAMPING
                    for lane in range(1, amounts.shape[1]):
                        amounts[:, lane] -= (
                            LR * amounts[:, 0] * (np.bincount(cell, amounts[:, lane]) / h)[cell]
                        )
        return found

    def tolls(self, cells: np.ndarray, depths: np.ndarray, proba: np.ndarray) -> np.ndarray:
        """The toll of each combination, given its cells as combinations x rows.

        Having been chosen on these rows, it looks better on them than it is. The toll starts from what the
        best of so many choices gains by chance, and falls to zero as the real gain grows to three times that.
        """
        rows = self.rows
        residuals = _sketch(rows.residuals(proba), np.random.default_rng(0)).astype(np.float64)
        products = (residuals * rows.weights) @ residuals.T
        overlap = np.square(products).sum() / max(np.trace(products) ** 2, 1e-300)
        squares = np.square(residuals).sum(axis=0) * (rows.held / rows.unit)
        amounts = np.vstack([_curvature(proba), squares, squares**2 * (rows.held / rows.unit), residuals])
        amounts = np.ascontiguousarray((amounts * rows.weights).T)
        strengths = np.empty(len(cells))
        for place, own in enumerate(cells):
            sums = np.zeros((own.max() + 1, amounts.shape[1]))
            _sum_cells(own, amounts, sums)
            damped, squared, fourths = sums[:, 0] + 1, sums[:, 1], sums[:, 2]
            gain = ((np.square(sums[:, 3:]).sum(axis=1) - squared) / damped).sum()
            variance = overlap * (2 * (squared**2 - fourths) / damped**2).sum()
            strengths[place] = gain / np.sqrt(max(variance, 1e-30))
        by_chance = np.sqrt(2 * depths * np.log(min(len(self.places), TEAM_QUESTIONS) + 1))
        return TOLL * by_chance * (1 - strengths / (3 * by_chance)).clip(0, 1)


def _curvature(proba: np.ndarray) -> np.ndarray:
    return (1 - np.einsum("kr,kr->r", proba, proba)).clip(0) / (2 if len(proba) == 2 else 1)


def _sketch(residuals: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The residuals along a few directions, at right angles to each other and to their sum, which is zero."""
    n_classes = len(residuals)
    if n_classes == 2:
        return residuals[1:]
    directions = random.standard_normal((n_classes, min(n_classes - 1, SKETCH)))
    directions = np.linalg.qr(directions - directions.mean(axis=0))[0]
    return (directions.T * np.sqrt((n_classes - 1) / directions.shape[1])).astype(np.float32) @ residuals


@kernel
def _sum_cells(cells: np.ndarray, amounts: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(cells)):
        for lane in range(amounts.shape[1]):
            sums[np.uint64(cells[i]), lane] += amounts[i, lane]


@kernel
def _grow(
    answers: np.ndarray,
    amounts: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    depth: int,
    max_order: int,
) -> np.ndarray:
    """Choose questions one by one, each time the one whose cells have the highest sum of residual^2 / curvature.

    `answers` is rows x questions. `amounts` has each row's curvature, then its residuals. `rows` is kept in
    order of `cells`.
    """
    chosen, gains = np.empty(depth, np.int64), np.empty(answers.shape[1], np.float32)
    cells, is_used = np.zeros(len(answers), np.int64), np.zeros(columns[-1] + 1, np.bool_)
    spare, n_used, last = np.empty(len(rows), np.int64), 0, 0.0
    for level in range(depth):
        _gains(answers, amounts, rows, cells, gains)
        best = -1
        for q in range(len(columns)):
            if (n_used < max_order or is_used[columns[q]]) and gains[q] > 1.0001 * last:
                best = q if best < 0 or gains[q] > gains[best] else best
        if best < 0:
            return chosen[:level]
        chosen[level], last, n_used = best, gains[best], n_used + (not is_used[columns[best]])
        is_used[columns[best]], n_no, n_yes = True, 0, 0
        for place in range(len(rows)):
            row = rows[place]
            answer = np.int64(answers[row, best])
            cells[row], rows[n_no], spare[n_yes] = 2 * cells[row] + answer, row, row
            n_no, n_yes = n_no + 1 - answer, n_yes + answer
        for place in range(n_yes):
            rows[n_no + place] = spare[place]
    return chosen


@kernel
def _gains(
    answers: np.ndarray, amounts: np.ndarray, rows: np.ndarray, cells: np.ndarray, gains: np.ndarray
) -> None:
    """For each question, the gain of the cells if it were asked next."""
    n_lanes, n_questions, damping = amounts.shape[1], len(gains), np.float32(DAMPING)
    yes, whole = np.zeros((n_lanes, n_questions), np.float32), np.zeros(n_lanes, np.float32)
    for q in range(n_questions):
        gains[q] = 0
    for place in range(len(rows)):
        row = np.uint64(rows[place])
        for lane in range(n_lanes):
            amount = amounts[row, lane]
            whole[lane] += amount
            for q in range(n_questions):
                yes[lane, q] += amount * np.float32(answers[row, q])
        if place + 1 == len(rows) or cells[rows[place + 1]] != cells[row]:
            for lane in range(n_lanes - 1, -1, -1):
                residual, curvature = whole[lane], whole[0] + damping
                for q in range(n_questions if lane else 0):
                    a, b = yes[lane, q], residual - yes[lane, q]
                    gains[q] += a * a / (yes[0, q] + damping) + b * b / (curvature - yes[0, q])
                for q in range(n_questions):
                    yes[lane, q] = 0
                whole[lane] = 0
