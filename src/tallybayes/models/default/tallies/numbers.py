"""The columns that the default model reads as numbers, and their bins."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Coded, Matrix, Sparse
from tallybayes.data.schema import Block, Schema
from tallybayes.errors import DataError
from tallybayes.tallies.coding import Bins, Coding

Chosen = Mapping[Block, np.ndarray]
"""Some columns, in rising order, of the numeric, count and binary blocks."""


def read_numbers(chosen: Chosen, batch: Batch) -> np.ndarray:
    """The chosen columns side by side, with their zeros written out. A binary cell is 0, 1 or missing."""
    blocks = []
    for block, columns in chosen.items():
        values = _written_out(getattr(batch, block), columns)
        if block != "numeric":
            batch.check(block)
        blocks.append(np.sign(values).clip(0) if block == "binary" else values)
    return blocks[0] if len(blocks) == 1 else np.hstack([np.empty((batch.n_rows, 0)), *blocks])


def _written_out(matrix: Matrix, columns: np.ndarray) -> np.ndarray:
    if isinstance(matrix, Sparse):
        matrix.check_columns()
        return matrix.to_scipy()[:, columns].toarray().astype(np.float64, copy=False)
    return matrix if len(columns) == matrix.shape[1] else matrix[:, columns]


@dataclass(frozen=True, eq=False)
class Numbers(Coding):
    """Numeric, count and binary columns, cut into bins."""

    chosen: Chosen
    bins: Bins

    def __post_init__(self) -> None:
        if sum(map(len, self.chosen.values())) != self.width:
            raise ValueError("The bins do not match their columns.")

    @property
    def width(self) -> int:
        return len(self.bins.sizes)

    @cached_property
    def _key(self) -> tuple[bytes, ...]:
        """Equal for the copies that a model file or a cluster makes, so that they bin a batch only once."""
        return tuple(array.tobytes() for array in (self.bins.edges, self.bins.sizes, *self.chosen.values()))

    def read(self, batch: Batch) -> tuple[np.ndarray, Coded]:
        """The numbers of a batch, and their bins."""
        if self._key not in batch.memo:
            values = read_numbers(self.chosen, batch)
            try:
                coded = self.bins.code(Batch(batch.schema, batch.n_rows, numeric=values))
            except DataError:
                batch.check("numeric")  # The batch itself can name the row and the column.
                raise
            batch.memo[self._key] = values, coded
        return batch.memo[self._key]

    def code(self, batch: Batch) -> Coded:
        return self.read(batch)[1]

    def names(self, schema: Schema) -> list[str]:
        return [schema.features(block)[j] for block, columns in self.chosen.items() for j in columns.tolist()]
