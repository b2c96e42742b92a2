"""Combinations: a few yes-or-no questions about a row, whose answers together name one cell."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Coded, Levels, offsets_of
from tallybayes.data.schema import Schema
from tallybayes.models.default.tallies.numbers import Numbers
from tallybayes.tallies.coding import Coding

MOST_QUESTIONS = 12
MISSING, ABSENT = -1, -2
"""The code of a missing cell, and a code that no row has."""

FORGOTTEN = -1
"""Stands in a question for a category that the model has forgotten. No row has it."""

Question = tuple[int, int | str | None]
"""A column, with the numbers counted first and the categories after, and what is asked of it.

Of a number: is it missing, or in this bin or a lower one? Of a category: is it this value?
None asks only whether the cell is missing.
"""


@dataclass(frozen=True, eq=False)
class Combinations(Coding):
    """One coded column for each list of questions. Bit q of a code is 1 where question q is answered yes."""

    numbers: Numbers
    questions: tuple[tuple[Question, ...], ...]
    gapless: np.ndarray
    """The numbers that were never missing in training. Where one is, its combinations are skipped."""

    def __post_init__(self) -> None:
        if not all(0 < len(own) <= MOST_QUESTIONS for own in self.questions) or (self.columns < 0).any():
            raise ValueError("A combination has too many questions, or asks about no column.")

    @cached_property
    def columns(self) -> np.ndarray:
        """The column of every question, end to end."""
        return np.array([column for own in self.questions for column, _ in own], np.int64)

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each combination's questions start."""
        return offsets_of([len(own) for own in self.questions])

    @cached_property
    def levels(self) -> tuple[Levels, ...]:
        return tuple(range(2 ** len(own)) for own in self.questions)

    def code(self, batch: Batch) -> Coded:
        if self not in batch.memo:
            asked, places = np.unique(self.columns, return_inverse=True)
            codes = column_codes(self.numbers, batch, asked)
            cells = answer(codes, places, self._yes_codes(batch), self.starts)
            for place in np.flatnonzero(codes.min(axis=1, initial=0) == MISSING):
                if asked[place] in self.gapless:
                    asking = np.logical_or.reduceat(places == place, self.starts[:-1])
                    cells[np.ix_(codes[place] == MISSING, asking)] = MISSING
            batch.memo[self] = Coded(cells, self.levels)
        return batch.memo[self]

    def _yes_codes(self, batch: Batch) -> np.ndarray:
        """For each question, the lowest and the highest code of this batch that answer it with yes."""
        width, found = self.numbers.width, {}
        questions = [question for own in self.questions for question in own]
        for column, value in set(questions):
            if value is None or column < width:
                found[column, value] = MISSING, MISSING if value is None else int(value)
            else:
                assert batch.category is not None
                levels: Sequence[object] = batch.category.levels[column - width]
                code = levels.index(value) if value in levels else ABSENT
                found[column, value] = code, code
        return np.array([found[question] for question in questions], np.int32)

    def column_names(self, schema: Schema) -> list[str]:
        """The names of the columns, as the questions count them."""
        return self.numbers.names(schema) + schema.features("category")

    def names(self, schema: Schema) -> list[str]:
        columns, names = self.column_names(schema), []
        for start, stop in pairwise(self.starts.tolist()):
            names.append(" and ".join(columns[j] for j in dict.fromkeys(self.columns[start:stop].tolist())))
        repeats = [names[:place].count(name) for place, name in enumerate(names)]
        return [f"{name} ({n + 1})" if n else name for name, n in zip(names, repeats, strict=True)]


def column_codes(numbers: Numbers, batch: Batch, columns: np.ndarray) -> np.ndarray:
    """The codes of some columns, which are in rising order: columns x rows."""
    split = np.searchsorted(columns, numbers.width)
    codes = np.empty((len(columns), batch.n_rows), np.int32)
    if split:
        codes[:split] = numbers.code(batch).codes.T[columns[:split]]
    if split < len(columns):
        assert batch.category is not None
        codes[split:] = batch.category.codes.T[columns[split:] - numbers.width]
    return codes


@kernel
def answer(codes: np.ndarray, columns: np.ndarray, yes_codes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Rows x runs of questions: the answers as bits. `yes_codes` has the lowest and highest code that say yes."""
    cells, tile = np.empty((codes.shape[1], len(starts) - 1), np.int32), np.empty(256, np.int32)
    for top in range(0, len(cells), 256):
        height = min(256, len(cells) - top)
        for c in range(cells.shape[1]):
            for i in range(height):
                tile[i] = 0
            for q in range(starts[c], starts[c + 1]):
                own, low, high = codes[columns[q], top:], yes_codes[q, 0], yes_codes[q, 1]
                bit = np.int32(1 << (q - starts[c]))
                for i in range(height):
                    tile[i] |= bit if (own[i] >= low) & (own[i] <= high) else 0
            for i in range(height):
                cells[np.uint64(top + i), c] = tile[i]
    return cells
