"""Some rows, typed and laid out for the kernels. One row is a batch of one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tallybayes.data.blocks import Coded, Matrix, Sparse, Strings, stack_matrices
from tallybayes.data.cell_errors import CellError, quoted
from tallybayes.data.limits import MAX_TALLY_CELLS
from tallybayes.data.schema import Block, Label, Schema
from tallybayes.messages import Message

LARGEST_NUMBER = 1e150
"""Squares of larger numbers overflow."""
DENSE_CELLS = 1 << 22


@dataclass(frozen=True, eq=False)
class Labels:
    """Each row's class. Each batch numbers the classes in its own way."""

    codes: np.ndarray
    """int32: a place in `classes`, or -1 for a row without a label."""
    classes: tuple[Label, ...]
    """Distinct, in any order. A class may have no rows."""

    def __getitem__(self, rows: slice | np.ndarray) -> Labels:
        return Labels(self.codes[rows], self.classes)

    def codes_in(self, classes: Sequence[Label]) -> np.ndarray:
        """Each row's place in other classes, or -1."""
        places = {label: place for place, label in enumerate(classes)}
        return np.array([*(places.get(label, -1) for label in self.classes), -1], np.int32).take(self.codes)

    @classmethod
    def stack(cls, parts: Sequence[Labels]) -> Labels:
        """The rows of all the parts, with the classes sorted."""
        classes = tuple(sorted({label for part in parts for label in part.classes}))
        return cls(np.concatenate([part.codes_in(classes) for part in parts]), classes)


@dataclass(frozen=True, eq=False)
class Batch:
    """Rows split into one block for each kind of column. A block without columns is None."""

    schema: Schema
    n_rows: int
    numeric: Matrix | None = None
    category: Coded | None = None
    count: Matrix | None = None
    binary: Matrix | None = None
    text: tuple[Strings, ...] = ()
    labels: Labels | None = None
    weights: np.ndarray | None = None
    """float64, finite and not negative. None gives every row weight 1."""
    part: int = 0
    """The place of this batch in its source."""
    first_row: int | None = None
    """The place of the first row in an array or frame, for messages."""
    cells: Any = None
    """The rows as they were read (an Arrow table), where the source was asked to keep them."""
    keys: Mapping[str, np.ndarray] = field(default_factory=dict)
    """By column, each row's group or time, where those decide the folds."""
    memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)
    """What has been worked out from these rows and is needed again, such as their words."""

    def __getitem__(self, rows: slice | np.ndarray) -> Batch:
        """The rows in a slice (without a copy) or at some positions."""
        n_rows, first_row = len(rows) if isinstance(rows, np.ndarray) else len(range(self.n_rows)[rows]), None
        if isinstance(rows, slice) and self.first_row is not None:
            first_row = self.first_row + range(self.n_rows)[rows].start

        def chosen(block: Any) -> Any:
            return None if block is None else block[rows]

        return Batch(
            self.schema,
            n_rows,
            numeric=chosen(self.numeric),
            category=chosen(self.category),
            count=chosen(self.count),
            binary=chosen(self.binary),
            text=tuple(map(chosen, self.text)),
            labels=chosen(self.labels),
            weights=chosen(self.weights),
            part=self.part,
            first_row=first_row,
            keys={name: keys[rows] for name, keys in self.keys.items()},
        )

    @property
    def row_weights(self) -> np.ndarray:
        """The weights, written out even where they are all 1."""
        return np.ones(self.n_rows) if self.weights is None else self.weights

    @property
    def source_rows(self) -> slice:
        """Where these rows lie in their array or frame."""
        assert self.first_row is not None
        return slice(self.first_row, self.first_row + self.n_rows)

    @property
    def dense_height(self) -> int:
        """How many rows may have their numbers written out at a time. Dense numbers already are."""
        return max(1, DENSE_CELLS // self.numeric.width if isinstance(self.numeric, Sparse) else self.n_rows)

    @property
    def n_bytes(self) -> int:
        """About how much memory the rows take."""
        size = sum(8 * len(strings.used) for strings in self.text) + 4 * self.n_rows  # With their words.
        for block in (self.numeric, self.count, self.binary, self.category.codes if self.category else None):
            if isinstance(block, Sparse):
                size += 12 * (block.entries.stop - block.entries.start)
            elif block is not None:
                size += block.nbytes
        return size + 8 * self.n_rows * len(self.keys)

    @classmethod
    def stack(cls, batches: Sequence[Batch]) -> Batch:
        """One batch with the rows of all."""
        if len(batches) == 1:
            return batches[0]

        def stacked(name: str, stack: Callable[[list[Any]], Any]) -> Any:
            blocks = [getattr(batch, name) for batch in batches]
            return None if blocks[0] is None else stack(blocks)

        return cls(
            batches[0].schema,
            sum(batch.n_rows for batch in batches),
            numeric=stacked("numeric", stack_matrices),
            category=stacked("category", Coded.stack),
            count=stacked("count", stack_matrices),
            binary=stacked("binary", stack_matrices),
            text=tuple(map(Strings.stack, zip(*(batch.text for batch in batches), strict=True))),
            labels=stacked("labels", Labels.stack),
            weights=stacked("weights", np.concatenate),
            keys={name: np.concatenate([batch.keys[name] for batch in batches]) for name in batches[0].keys},
        )

    def check(self, block: Block) -> None:
        """Refuse infinity in a block of numbers, and negative counts.

        Arrays are not searched on the way in, which would read them twice. A kernel that meets such a
        number has its caller ask here, for a message that says where it is.
        """
        try:
            self.check_numbers(block)
        except CellError as error:
            raise error.located(self.first_row) from None

    def check_numbers(self, block: Block, *, zero_or_one: bool = False) -> None:
        """Raise a `CellError` for the first number that its kind of column cannot hold."""
        matrix = getattr(self, block)
        values = matrix.values[matrix.entries] if isinstance(matrix, Sparse) else matrix
        if values is None or not values.size:
            return
        low, high = float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))
        if max(-low, high) > LARGEST_NUMBER:
            bad = np.abs(values) > np.float64(LARGEST_NUMBER)
            problem = Message("is infinity or too large. Leave the cell empty, or rescale the column")
        elif block == "count" and low < 0:
            bad = values < 0
            problem = Message(
                "is negative. Negative values in data cannot be counts; give the column the kind numeric"
            )
        elif zero_or_one and (bad := (values != 0) & (values != 1) & ~np.isnan(values)).any():
            problem = Message(
                "is neither 0 nor 1. Correct it, or give the column the kind category or numeric"
            )
        else:
            return
        first = int(np.argmax(bad))
        if isinstance(matrix, Sparse):
            row, column = matrix.rows_of_entries()[first], matrix.columns[matrix.entries][first]
        else:
            row, column = divmod(first, matrix.shape[1])
        error = CellError("{cell} {problem}", cell=quoted(values.flat[first]), problem=problem)
        raise error.at(row, self.schema.features(block)[column])


def check_codes(numbers: np.ndarray, names: Sequence[str]) -> None:
    """Raise a `CellError` unless these columns hold only 0, 1, 2, ... and NaN."""
    bad = (numbers < 0) | (numbers >= MAX_TALLY_CELLS) | (numbers > np.floor(numbers))
    if bad.any():
        row, column = np.argwhere(bad)[0]
        raise CellError(
            "{number:g} cannot be a category's number. Negative values in data, fractions and huge values are "
            "refused: number the categories 0, 1, 2, ..., or use NaiveBayes, which takes them as they are",
            number=numbers[row, column],
        ).at(row, names[column])
