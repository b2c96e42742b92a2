"""The containers that a batch is made of: sparse rows, coded categories and strings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Levels = tuple[str, ...] | range
"""What the codes of one column stand for: spelled-out values, or the numbers 0, 1, 2, ..."""


def offsets_of(sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each of these runs starts when they are laid end to end, and where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def take_runs(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offsets of the chosen runs laid end to end, and the old position of each of their items."""
    starts = offsets[:-1][rows]
    sizes = offsets[1:][rows] - starts
    taken = offsets_of(sizes)
    return taken, np.repeat(starts - taken[:-1], sizes) + np.arange(taken[-1])


@dataclass(frozen=True, eq=False)
class Sparse:
    """Compressed sparse rows. A slice shares its arrays with the whole, which SciPy's does not."""

    offsets: np.ndarray
    """Row i is entries offsets[i] to offsets[i + 1]. The first offset need not be 0."""
    columns: np.ndarray
    """No column appears twice in one row."""
    values: np.ndarray
    width: int

    @classmethod
    def of(cls, matrix: Any) -> Sparse:
        """View a SciPy CSR matrix."""
        return cls(matrix.indptr, matrix.indices, matrix.data, matrix.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.offsets) - 1, self.width

    @property
    def entries(self) -> slice:
        """The part of `columns` and `values` that these rows use."""
        return slice(int(self.offsets[0]), int(self.offsets[-1]))

    def rows_of_entries(self) -> np.ndarray:
        """The row of each entry."""
        return np.repeat(np.arange(self.shape[0]), np.diff(self.offsets))

    def __getitem__(self, rows: slice | np.ndarray) -> Sparse:
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(self.shape[0])
            return Sparse(self.offsets[start : stop + 1], self.columns, self.values, self.width)
        offsets, items = take_runs(self.offsets, rows)
        return Sparse(offsets.astype(self.offsets.dtype), self.columns[items], self.values[items], self.width)

    def to_scipy(self) -> csr_array:
        from scipy.sparse import csr_array

        used = self.entries
        return csr_array((self.values[used], self.columns[used], self.offsets - used.start), self.shape)


Matrix = np.ndarray | Sparse
"""Rows by columns of float32 or float64, in any memory order, perhaps read-only. NaN is missing."""


def dense(matrix: Matrix) -> np.ndarray:
    """The matrix with its zeros written out."""
    return matrix.to_scipy().toarray() if isinstance(matrix, Sparse) else matrix


def stack_matrices(matrices: Sequence[Matrix]) -> Matrix:
    """One matrix with the rows of all, which are all dense or all sparse."""
    sparse = [matrix.to_scipy() for matrix in matrices if isinstance(matrix, Sparse)]
    if not sparse:
        return np.concatenate([dense(matrix) for matrix in matrices])
    from scipy.sparse import vstack

    return Sparse.of(vstack(sparse, format="csr"))


def unite(known: Levels, other: Levels) -> tuple[Levels, np.ndarray]:
    """`known` followed by the values that only `other` has, and the place there of each of `other`."""
    if isinstance(known, range) or isinstance(other, range) or known == other:
        return max(known, other, key=len), np.arange(len(other))
    places = dict(zip(known, range(len(known)), strict=True))
    found = [places.setdefault(value, len(places)) for value in other]
    return tuple(places), np.array(found, np.int64)


@dataclass(frozen=True, eq=False)
class Coded:
    """Categories as whole numbers. The numbering is this batch's own, so only the values can be compared."""

    codes: np.ndarray
    """Rows by columns of int32 or int64: a place in the column's levels, or -1 for missing."""
    levels: tuple[Levels, ...]
    """Distinct values for each column. A level may have no rows."""

    def __getitem__(self, rows: slice | np.ndarray) -> Coded:
        return Coded(self.codes[rows], self.levels)

    @classmethod
    def stack(cls, parts: Sequence[Coded]) -> Coded:
        """The rows of all the parts under one numbering."""
        levels = list(parts[0].levels)
        codes = np.empty((sum(len(part.codes) for part in parts), len(levels)), np.int32)
        for start, part in zip(offsets_of([len(part.codes) for part in parts]), parts, strict=False):
            for j, own in enumerate(part.levels):
                levels[j], places = unite(levels[j], own)
                codes[start : start + len(part.codes), j] = np.append(places, -1)[part.codes[:, j]]
        return cls(codes, tuple(levels))


@dataclass(frozen=True, eq=False)
class Strings:
    """Strings as Arrow lays them out: valid UTF-8 end to end. A missing string is an empty one."""

    offsets: np.ndarray
    """int64. String i is bytes offsets[i] to offsets[i + 1]. The first offset need not be 0."""
    data: np.ndarray
    """uint8."""

    @classmethod
    def of(cls, strings: Sequence[str]) -> Strings:
        encoded = [string.encode(errors="replace") for string in strings]
        sizes = np.fromiter(map(len, encoded), np.int64, len(encoded))
        return cls(offsets_of(sizes), np.frombuffer(b"".join(encoded), np.uint8))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: slice | np.ndarray) -> Strings:
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self))
            return Strings(self.offsets[start : stop + 1], self.data)
        offsets, items = take_runs(self.offsets, rows)
        return Strings(offsets, self.data[items])

    @property
    def used(self) -> np.ndarray:
        """The bytes of these strings."""
        return self.data[self.offsets[0] : self.offsets[-1]]

    def tolist(self) -> list[str]:
        data, offsets = self.used.tobytes(), (self.offsets - self.offsets[0]).tolist()
        return [data[start:stop].decode() for start, stop in zip(offsets, offsets[1:], strict=False)]  # noqa: RUF007

    @classmethod
    def stack(cls, parts: Sequence[Strings]) -> Strings:
        sizes = np.concatenate([np.diff(part.offsets) for part in parts])
        return cls(offsets_of(sizes), np.concatenate([part.used for part in parts]))
