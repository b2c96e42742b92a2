"""Some rows, typed and laid out for the kernels. One row is a batch of one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from tallybayes.data.blocks import Coded, Matrix, Sparse, Strings, stack_matrices
from tallybayes.data.schema import Block, Label, Schema
from tallybayes.errors import DataError

LARGEST_NUMBER = 1e150
"""Squares of larger numbers overflow."""
DENSE_CELLS = 1 << 22


@dataclass(frozen=True, eq=False)
class Labels:
    """Each row's class. The numbering is this batch's own."""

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
        )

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
        return size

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
        )

    def check(self, block: Block) -> None:
        """Refuse infinity in a block of numbers, and negative counts.

        Arrays are not searched on the way in, which would read them twice. A kernel that meets such a
        number has its caller ask here, for a message that says where it is.
        """
        matrix = getattr(self, block)
        values = matrix.values[matrix.entries] if isinstance(matrix, Sparse) else matrix
        huge = np.abs(values) > np.float64(LARGEST_NUMBER)
        if huge.any():
            self._refuse(block, huge, "is infinity or too large. Leave the cell empty, or rescale the column")
        if block == "count" and (values < 0).any():
            remedy = "Negative values in data cannot be counts; give the column the kind numeric"
            self._refuse(block, values < 0, f"is negative. {remedy}")

    def _refuse(self, block: Block, bad: np.ndarray, problem: str) -> NoReturn:
        matrix, first = getattr(self, block), int(np.argmax(bad))
        if isinstance(matrix, Sparse):
            entry = matrix.entries.start + first
            row, column, value = matrix.rows_of_entries()[first], matrix.columns[entry], matrix.values[entry]
        else:
            row, column = divmod(first, matrix.shape[1])
            value = matrix[row, column]
        where = "" if self.first_row is None else f"row {self.first_row + row + 1}, "
        raise DataError(f"{where}column {self.schema.features(block)[column]!r}: {value:g} {problem}.")
