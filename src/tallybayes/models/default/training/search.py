"""The search for combinations whose cells explain what the model still gets wrong."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Mapping

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.models.default.tallies.combinations import MISSING, Question, answer, column_codes
from tallybayes.models.default.tallies.numbers import Numbers
from tallybayes.models.default.training.cell_evidence import DAMPING, ColumnFamily
from tallybayes.models.default.training.rows import Rows
from tallybayes.models.default.training.weighing import Chosen

TEAMS, TEAM_SIZE = 4, 4
"""A round has this many teams of combinations. A team shares its rows, and the questions that it is offered."""
TEAM_ROWS, TEAM_QUESTIONS = 4000, 256
SEARCHED_COLUMNS, COMMON_VALUES = 1024, 32
"""Questions are about the most telling columns, and about the most common values of a category."""
DEEPEST, MOST_COUNTS = 10, 1 << 15
"""A combination has this many questions at most, and this many cells x classes."""
COLUMN_FAVOUR, NEAR_FAVOUR = 3.0, 10.0
"""How much more often a column is offered once it has proved useful, and a cut within three bins of a useful one."""
CODES = 1 << 32
"""More than any column has."""
SKETCH = 3
"""The residuals of more classes are seen along this many random directions."""
EXPLAINED = 0.5
"""The share of its cells' residuals that a combination takes away before the next of its team is grown."""


class Search:
    """Every question that could be asked of some rows."""

    def __init__(
        self,
        rows: Rows,
        numbers: Numbers,
        blocks: Mapping[str, ColumnFamily],
        terms: Chosen,
        strengths: Chosen,
        max_order: int,
    ) -> None:
        """Only the columns of these `terms` are asked about, the stronger ones more often."""
        self.rows, self.blocks, self.n_numbers, self.max_order = rows, blocks, numbers.width, max_order
        strongest = np.full(sum(family.width for family in blocks.values()), -1.0)
        for name, family in blocks.items():
            columns = terms[name] % family.width + numbers.width * (name == "category")
            np.maximum.at(strongest, columns, strengths[name].clip(0))
        best = np.argsort(-strongest, kind="stable")[
            : min(SEARCHED_COLUMNS, np.count_nonzero(strongest >= 0))
        ]
        self.columns = np.sort(best)
        self.codes = column_codes(numbers, rows.batch, self.columns)
        codes = [self._codes_to_ask(column) for column in self.columns.tolist()]
        sizes = np.array([len(own) for own in codes])
        self.places = np.repeat(np.arange(len(sizes)), sizes)
        """For each question, the place of its column in `columns`."""
        highest = np.concatenate(codes)
        lowest = np.where(self.columns[self.places] < numbers.width, MISSING, highest)
        self.yes_codes = np.column_stack([lowest, highest]).astype(np.int32)
        self.chances = (np.sqrt(1 + strongest[self.columns]) / sizes.clip(1))[self.places]
        self.favours = np.ones(len(self.places))
        self.n_offered = min(len(self.places), TEAM_QUESTIONS)
        cells = min(rows.weights.sum() / 2, MOST_COUNTS / rows.n_classes)
        self.depth = min(int(np.log2(max(cells, 1))), DEEPEST)

    def _codes_to_ask(self, column: int) -> np.ndarray:
        if column < self.n_numbers:
            counts = self.blocks["numeric"].tally.column(column)
            return np.arange(MISSING if counts[:, 0].any() else 0, counts.shape[1] - 2)
        tally, place = self.blocks["category"].tally, column - self.n_numbers
        rows, values = tally.column(place).sum(axis=0), tally.levels[place]
        # Ties fall by value, so that it does not matter how a batch happens to number them.
        common = heapq.nsmallest(
            1 if np.count_nonzero(rows) == 2 else COMMON_VALUES,
            np.flatnonzero(rows > 2 * self.rows.unit).tolist(),
            key=lambda cell: (-rows[cell], str(values[cell - 1]) if cell else ""),
        )
        return np.array(common, np.int64) - 1

    def _questions(self, chosen: np.ndarray) -> tuple[Question, ...]:
        questions: list[Question] = []
        for column, code in zip(
            self.columns[self.places[chosen]].tolist(), self.yes_codes[chosen, 1].tolist(), strict=True
        ):
            if code != MISSING and column >= self.n_numbers:
                code = self.blocks["category"].tally.levels[column - self.n_numbers][code]
            questions.append((column, None if code == MISSING else code))
        return tuple(questions)

    def favour(self, questions: Iterable[Question]) -> None:
        """Offer more often the columns of questions that have proved useful, and above all the cuts near theirs."""
        columns, useful = self.columns[self.places], set(questions)
        cuts = [(column, cut) for column, cut in useful if column < self.n_numbers and cut is not None]
        near = np.array(cuts, np.int64).reshape(-1, 2) @ [CODES, 1]
        is_near = np.isin(columns * CODES + self.yes_codes[:, 1], near[:, None] + np.arange(-3, 4))
        is_useful = np.isin(columns, [column for column, _ in useful])
        self.favours = np.where(is_near, NEAR_FAVOUR, np.where(is_useful, COLUMN_FAVOUR, 1.0))

    def round(self, proba: np.ndarray, turn: int) -> list[tuple[Question, ...]]:
        """Combinations of two or more columns, grown on what these probabilities get wrong."""
        if self.depth < 2 or len(np.unique(self.places)) < 2:
            return []
        rows = self.rows
        variance, residuals = variance_of(proba), rows.residuals(proba)
        squares = np.einsum("kr,kr->r", residuals, residuals) / (2 if rows.n_classes == 2 else 1)
        need = rows.weights * np.sqrt(squares + 0.1 * variance**2) + 1e-12
        chance = np.minimum(1, need * (min(TEAM_ROWS, rows.weights.sum()) / 2 / need.sum()))

        def team(place: int) -> list[np.ndarray]:
            random = np.random.default_rng([turn, place])
            drawn = np.flatnonzero(random.random(len(rows), np.float32) < 2 * chance)
            seen = sketch(residuals.take(drawn, axis=1), random)
            amounts = np.zeros((len(drawn), 2 * (len(seen) // 2 + 1)), np.float32)
            amounts[:, 0], amounts[:, 1 : 1 + len(seen)] = variance[drawn], seen.T
            amounts *= (rows.weights[drawn] / chance[drawn])[:, None]
            return self._team(drawn, amounts, np.maximum(chance[drawn], 0.5), random)

        teams = rows.each(team, TEAMS, weight=20)
        return [self._questions(chosen) for found in teams for chosen in found if np.ptp(self.places[chosen])]

    def _team(
        self, drawn: np.ndarray, amounts: np.ndarray, chance: np.ndarray, random: np.random.Generator
    ) -> list[np.ndarray]:
        """Grow each combination on its own part of the drawn rows, among which the worst predicted are favoured."""
        keys = random.exponential(size=len(self.places)) / (self.chances * self.favours)
        offered = np.sort(np.argpartition(keys, self.n_offered - 1)[: self.n_offered])
        columns, places = np.unique(self.places[offered], return_inverse=True)
        codes = self.codes[columns] if len(columns) < len(self.codes) else self.codes
        starts = np.append(np.arange(0, len(offered), 32), len(offered))
        bits = answer(codes.take(self.rows.picked[drawn], axis=1), places, self.yes_codes[offered], starts)
        answers = np.unpackbits(bits.astype("<i4", copy=False).view(np.uint8), axis=1, bitorder="little")
        found = []
        for _ in range(TEAM_SIZE):
            own = np.flatnonzero(random.random(len(drawn), np.float32) < chance)
            chosen = _grow(answers, amounts, own, places, self.depth, self.max_order)
            _explain(answers, amounts, chosen)
            found += [offered[np.sort(chosen)]] if len(chosen) else []
        return found


def variance_of(proba: np.ndarray) -> np.ndarray:
    """The expected square of each row's sketched residuals."""
    return (1 - np.einsum("kr,kr->r", proba, proba)).clip(0) / (2 if len(proba) == 2 else 1)


def sketch(residuals: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The residuals along a few directions, at right angles to each other and to their sum, which is zero."""
    n_classes = len(residuals)
    if n_classes == 2:
        return residuals[1:]
    directions = random.standard_normal((n_classes, min(n_classes - 1, SKETCH)))
    directions = np.linalg.qr(directions - directions.mean(axis=0))[0]
    return (directions.T * np.sqrt((n_classes - 1) / directions.shape[1])).astype(np.float32) @ residuals


@kernel
def _grow(
    answers: np.ndarray,
    amounts: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    depth: int,
    max_order: int,
) -> np.ndarray:
    """Choose questions one by one, each time the one whose cells have the highest sum of residual^2 / variance.

    `amounts` has each row's variance, then its residuals, in an even number of lanes.
    `rows` is kept in such an order that each cell is a run.
    """
    chosen, gains = np.empty(depth, np.int64), np.empty(answers.shape[1], np.float32)
    cells, is_used = np.zeros(len(answers), np.int64), np.zeros(len(columns), np.int64)
    spare, n_used, last = np.empty(len(rows), np.int64), 0, -1.0
    for level in range(depth):
        _gains(answers, amounts, rows, cells, gains)
        best = -1
        for q in range(len(columns)):
            if (n_used < max_order or is_used[columns[q]]) and gains[q] > 1.0001 * last:
                best = q if best < 0 or gains[q] > gains[best] else best
        if best < 0:
            return chosen[:level]
        chosen[level], last, n_used = best, gains[best], n_used + 1 - is_used[columns[best]]
        is_used[columns[best]], n_no, n_yes = 1, 0, 0
        for place in range(len(rows)):
            row = rows[place]
            is_yes = int(answers[row, best])
            cells[row], rows[n_no], spare[n_yes] = 2 * cells[row] + is_yes, row, row
            n_no, n_yes = n_no + 1 - is_yes, n_yes + is_yes
        for place in range(n_yes):
            rows[n_no + place] = spare[place]
    return chosen


@kernel
def _gains(
    answers: np.ndarray, amounts: np.ndarray, rows: np.ndarray, cells: np.ndarray, gains: np.ndarray
) -> None:
    """For each question, the gain of the cells if it were asked next.

    Two rows and two lanes are added at a time, which spares most of the trips to memory.
    """
    n_lanes, n_questions, damping = amounts.shape[1], len(gains), np.float32(DAMPING)
    yes, whole = np.zeros((n_lanes, n_questions), np.float32), np.zeros(n_lanes, np.float32)
    for q in range(n_questions):
        gains[q] = 0
    place = 0
    while place < len(rows):
        a, b = np.uint64(rows[place]), np.uint64(rows[min(place + 1, len(rows) - 1)])
        is_pair = (a != b) & (cells[a] == cells[b])
        place += 2 if is_pair else 1
        for lane in range(0, n_lanes, 2):
            a0, a1 = amounts[a, lane], amounts[a, lane + 1]
            b0, b1 = amounts[b, lane] * np.float32(is_pair), amounts[b, lane + 1] * np.float32(is_pair)
            whole[lane], whole[lane + 1] = whole[lane] + a0 + b0, whole[lane + 1] + a1 + b1
            even, odd = yes[lane], yes[lane + 1]
            for q in range(n_questions):
                of_a, of_b = np.float32(answers[a, q]), np.float32(answers[b, q])
                even[q] += a0 * of_a + b0 * of_b
                odd[q] += a1 * of_a + b1 * of_b
        if place == len(rows) or cells[rows[place]] != cells[a]:
            for lane in range(n_lanes - 1, -1, -1):
                residual, variance = whole[lane], whole[0] + damping
                for q in range(n_questions if lane else 0):
                    of_yes, of_no = yes[0, q] + damping, variance - yes[0, q]
                    gains[q] += (yes[lane, q] ** 2 * of_no + (residual - yes[lane, q]) ** 2 * of_yes) / (
                        of_yes * of_no
                    )
                for q in range(n_questions):
                    yes[lane, q] = 0
                whole[lane] = 0


@kernel
def _explain(answers: np.ndarray, amounts: np.ndarray, chosen: np.ndarray) -> None:
    """Take from each row's residuals a share of what its cell explains."""
    cells, sums = np.zeros(len(answers), np.int64), np.zeros((1 << len(chosen), amounts.shape[1]), np.float32)
    for q in chosen:
        for row in range(len(cells)):
            cells[row] = 2 * cells[row] + answers[row, q]
    for row in range(len(cells)):
        for lane in range(amounts.shape[1]):
            sums[cells[row], lane] += amounts[row, lane]
    for row in range(len(cells)):
        share = EXPLAINED * amounts[row, 0] / (sums[cells[row], 0] + DAMPING)
        for lane in range(1, amounts.shape[1]):
            amounts[row, lane] -= share * sums[cells[row], lane]
