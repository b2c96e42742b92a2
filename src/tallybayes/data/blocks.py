"""The containers that a batch is made of: sparse rows, coded categories and strings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from tallybayes.compiled import interpretable, kernel
from tallybayes.errors import DataError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Levels = tuple[str, ...] | range
"""What the codes of one column stand for: spelled-out values, or the numbers 0, 1, 2, ..."""


def offsets_of(sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each of these runs starts when they are laid end to end, and where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def gather_runs(items: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some runs of `items` laid end to end: their offsets, and their items."""
    offsets = offsets_of(stops - starts)
    gathered = np.empty(offsets[-1], items.dtype)
    _copy_runs(
        read_only(items.view(np.uint8)),
        starts * np.int64(items.itemsize),
        offsets * items.itemsize,
        gathered.view(np.uint8),
    )
    return offsets, gathered


@interpretable
@kernel
def _copy_runs(data: np.ndarray, starts: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for run in range(len(starts)):
        source, target = np.uint64(starts[run]), np.uint64(offsets[run])
        for place in range(np.uint64(offsets[run + 1] - offsets[run])):
            out[target + place] = data[source + place]


def read_only(array: np.ndarray) -> np.ndarray:
    """A read-only view. Arrow's buffers are read-only, and one kind of array means one compilation."""
    view = array.view()
    view.flags.writeable = False
    return view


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
        offsets, columns, values = map(np.ascontiguousarray, (matrix.indptr, matrix.indices, matrix.data))
        return cls(offsets, columns, values, matrix.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.offsets) - 1, self.width

    @property
    def entries(self) -> slice:
        """The part of `columns` and `values` that these rows use."""
        return slice(int(self.offsets[0]), int(self.offsets[-1]))

    def with_values(self, values: np.ndarray) -> Sparse:
        """These rows with other values, one for each of their `entries`."""
        used = self.entries
        return Sparse(self.offsets - used.start, self.columns[used], values, self.width)

    def rows_of_entries(self) -> np.ndarray:
        """The row of each entry."""
        return np.repeat(np.arange(self.shape[0]), np.diff(self.offsets))

    def __getitem__(self, rows: slice | np.ndarray) -> Sparse:
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(self.shape[0])
            return Sparse(self.offsets[start : stop + 1], self.columns, self.values, self.width)
        starts, stops = self.offsets[:-1][rows], self.offsets[1:][rows]
        offsets, columns = gather_runs(self.columns, starts, stops)
        values = gather_runs(self.values, starts, stops)[1]
        return Sparse(offsets.astype(self.offsets.dtype), columns, values, self.width)

    def check_columns(self) -> None:
        """Refuse column numbers outside the shape, which SciPy lets through."""
        columns = self.columns[self.entries]
        if len(columns) and not 0 <= columns.min() <= columns.max() < self.width:
            raise DataError("The sparse matrix has a column index outside its shape.")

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
            for j, values in enumerate(part.levels):
                levels[j], places = unite(levels[j], values)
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
        return Strings(*gather_runs(self.data, self.offsets[:-1][rows], self.offsets[1:][rows]))

    def frozen(self) -> tuple[np.ndarray, np.ndarray]:
        """The offsets and the bytes, for a kernel."""
        return read_only(self.offsets), read_only(self.data)

    def is_whole(self) -> bool:
        """Whether the offsets rise and stay within the bytes."""
        bounds = np.concatenate([[0], self.offsets, [len(self.data)]])
        return (self.offsets.dtype, self.data.dtype) == (np.int64, np.uint8) and bool(
            (np.diff(bounds) >= 0).all()
        )

    @property
    def used(self) -> np.ndarray:
        """The bytes of these strings."""
        return self.data[self.offsets[0] : self.offsets[-1]]

    def tolist(self) -> list[str]:
        data, offsets = self.used.tobytes(), (self.offsets - self.offsets[0]).tolist()
        return [data[start:stop].decode() for start, stop in pairwise(offsets)]

    @classmethod
    def stack(cls, parts: Sequence[Strings]) -> Strings:
        sizes = np.concatenate([np.diff(part.offsets) for part in parts])
        return cls(offsets_of(sizes), np.concatenate([part.used for part in parts]))
