"""For each parent column, P(class, row) when all the other columns depend on it.

A parent's value has one line of log P(child's value | class, parent's value) for each cell of the other
columns. The lines are kept as differences from each column's commonest value, so a row pays only for the
cells in which it is unusual. In an image, that is the ink.
"""

import numpy as np

from tallybayes.compiled import interpretable, kernel
from tallybayes.data.blocks import offsets_of
from tallybayes.scoring.description import Average
from tallybayes.scoring.simd import add_lines, padded_width
from tallybayes.scoring.smoothing import log, smoothed_share


def table_bytes(n_classes: int, parent_cells: int, all_cells: int, unpaired_cells: int) -> int:
    """What one more parent costs: its lines, and its counts with the columns that are not parents yet."""
    return 8 * parent_cells * (all_cells * padded_width(n_classes) + unpaired_cells * n_classes)


class ParentTables:
    """The tables of some parents, whose pairs with every other column are in the tally."""

    def __init__(self, part: Average) -> None:
        pairs, parents, joint = part.pairs, part.parents, part.joint
        self.pairs, self.parents, self.cell_starts = pairs, parents, pairs.singles.starts
        log_joint = log(smoothed_share(joint.counts, joint.totals, joint.alpha, joint.n_values))
        sizes, n_cells, n_classes = pairs.sizes, self.cell_starts[-1], len(log_joint)
        self.slot = np.full(len(sizes), -1)
        self.slot[parents] = np.arange(len(parents))
        self.pair_of = np.full((len(parents) + 1, len(sizes)), -1)  # The last row takes what is no parent.
        for first, second in (pairs.pairs.T, pairs.pairs.T[::-1]):
            self.pair_of[self.slot[first], second] = np.arange(len(pairs.pairs))
        assert ((self.pair_of[:-1] < 0).sum(axis=1) == 1).all()
        by_count = np.lexsort((-pairs.singles.counts.sum(axis=0), np.repeat(np.arange(len(sizes)), sizes)))
        self.usual = by_count[self.cell_starts[:-1]]
        self.line_starts = offsets_of(sizes[parents] * n_cells)
        self.lines = np.zeros((self.line_starts[-1], padded_width(n_classes)))
        self.bases = log_joint.T.copy()
        """For each cell as a parent: log P(class, row) for the row that is usual in all other columns."""
        for slot, parent in enumerate(parents):
            out = self.lines[self.line_starts[slot] : self.line_starts[slot + 1]]
            tally = pairs.counts, pairs.pairs, pairs.starts, self.pair_of[slot], self.cell_starts
            _fill(
                parent,
                tally,
                part.naive.features.known,
                part.n_values,
                part.alpha,
                self.usual,
                out,
                self.bases,
            )

    def log_joints(self, cells: np.ndarray) -> np.ndarray:
        """Parents x rows x classes, from each row's cells, where -1 is skipped."""
        joints = np.empty((len(self.parents), len(cells), self.bases.shape[1]))
        layout = self.parents, self.cell_starts, self.line_starts
        _sum_lines(np.ascontiguousarray(cells), self.usual, layout, self.bases, self.lines, joints)
        return joints

    def counts_given(
        self, parent: int, parent_cell: int, child: int, child_cell: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each class, the rows with both values, and those with the parent's value and any child's."""
        pair, starts = self.pair_of[self.slot[parent], child], self.cell_starts
        table = self.pairs.table(pair)
        given = (table if self.pairs.pairs[pair, 0] == parent else table.mT)[:, parent_cell - starts[parent]]
        return given[:, child_cell - starts[child]], given[:, 1:].sum(axis=1)


@interpretable
@kernel
def _fill(
    parent: int,
    tally: tuple[np.ndarray, ...],
    is_value: np.ndarray,
    n_values: np.ndarray,
    alpha: np.ndarray,
    usual: np.ndarray,
    lines: np.ndarray,
    bases: np.ndarray,
) -> None:
    counts, pairs, table_starts, pair_of, starts = tally
    size, seen = starts[parent + 1] - starts[parent], np.empty(len(counts) + 1, np.int64)
    totals, never, usually = np.empty(len(counts)), np.empty(len(counts)), np.empty(len(counts))
    for child in range(len(usual)):
        if child == parent:
            continue
        pair, width = pair_of[child], starts[child + 1] - starts[child]
        down, across = (width, 1) if pairs[pair, 0] == parent else (1, size)
        smoothing, n, common = alpha[child], n_values[child], usual[child] - starts[child]
        for a in range(1, size):
            first, row = a * starts[-1] + starts[child], table_starts[pair] + a * down
            for k in range(len(counts)):
                total = 0.0
                for b in range(1, width):
                    total += counts[k, np.uint64(row + b * across)]
                totals[k], never[k] = total, np.log(smoothed_share(0.0, total, smoothing, n))
                count = counts[k, row + common * across]
                usually[k] = np.log(smoothed_share(count, total, smoothing, n)) if common > 0 else 0.0
                bases[starts[parent] + a, k] += usually[k]
            for b in range(width):
                line, cell = np.uint64(first + b), np.uint64(row + b * across)
                if not is_value[starts[child] + b]:
                    for k in range(len(counts)):
                        lines[line, k] = -usually[k]
                elif b != common:
                    n_seen = 0
                    for k in range(len(counts)):  # Most counts are 0, and need no logarithm of their own.
                        lines[line, k], seen[n_seen] = never[k] - usually[k], k
                        n_seen += counts[k, cell] > 0
                    for at in range(n_seen):
                        k = seen[at]
                        share = smoothed_share(counts[k, cell], totals[k], smoothing, n)
                        lines[line, k] = np.log(share) - usually[k]


@interpretable
@kernel
def _sum_lines(
    cells: np.ndarray,
    usual: np.ndarray,
    layout: tuple[np.ndarray, ...],
    bases: np.ndarray,
    table: np.ndarray,
    joints: np.ndarray,
) -> None:
    parents, starts, line_starts = layout
    n_rows, n_columns = cells.shape
    unusual, n_unusual = np.empty((n_rows, n_columns), np.int64), np.zeros(n_rows, np.int64)
    for i in range(n_rows):
        for j in range(n_columns):
            cell = starts[j] if cells[i, j] < 0 else cells[i, j]
            unusual[i, n_unusual[i]] = cell
            n_unusual[i] += cell != usual[j]
    ones = np.ones(n_columns)
    for slot in range(len(parents)):
        parent, out = parents[slot], joints[slot]
        for i in range(n_rows):
            cell = max(cells[i, parent], starts[parent])
            for k in range(bases.shape[1]):
                out[i, k] = bases[cell, k]
            first = line_starts[slot] + (cell - starts[parent]) * starts[-1]
            add_lines(table[first:], unusual[i], ones, n_unusual[i], out, i)
