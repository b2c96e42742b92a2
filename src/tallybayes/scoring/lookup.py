"""The kernel that finds each row's cell in every table, and adds up their scores."""

import numpy as np

from tallybayes.compiled import interpretable, kernel
from tallybayes.data.blocks import offsets_of
from tallybayes.scoring.description import Tables
from tallybayes.scoring.simd import add_lines, padded

HEIGHT, WIDTH = 128, 32
"""Rows and tables that are worked on together, so that both stay in the cache."""
SLOT, STRIDE, UNSEEN, GROUPS, LEAST, LOW, SPAN, OUTSIDE = range(8)
"""The columns of an axis's plan. The last four describe a split: one run of cells against the others."""
NEVER = 2**31 - 1


class Lookup:
    """Tables laid out for the kernel: a line of scores for each cell, and a last line of zeros."""

    def __init__(self, tables: Tables) -> None:
        self.lines = padded(tables.scores.T)
        (feature, size, unseen, is_grouped), firsts = tables.axes.T, tables.axis_starts[:-1]
        is_direct = (tables.n_axes == 1) & (is_grouped[firsts] == 0) & (unseen[firsts] < 0)
        cell_starts, rest = tables.features.starts[feature], np.repeat(~is_direct, tables.n_axes)
        direct = np.where(is_direct, feature[firsts], -1)
        self.is_by_feature = np.array_equal(direct, np.arange(len(tables.features)))
        """Whether table f is simply feature f's, so that a cell's number is its line's."""
        self._plan = np.stack([direct, tables.starts[:-1] - cell_starts[firsts] * is_direct], axis=1)
        self._axis_starts = offsets_of(tables.n_axes * ~is_direct)
        self._transposed, slots = np.unique(feature[rest], return_inverse=True)
        self._axes, self._groups = np.zeros((len(slots), 8), np.int64), tables.groups
        if len(slots):
            n_groups, n_cells = len(tables.groups), tables.features.sizes[feature[rest]]
            self._groups = np.append(tables.groups, np.arange(n_cells.max(), dtype=np.int32))
            groups = np.where(is_grouped, tables.group_starts[:-1], n_groups)[rest]
            self._axes[:, SLOT], self._axes[:, UNSEEN] = slots, unseen[rest]
            self._axes[:, GROUPS] = groups - cell_starts[rest]
            _plan_axes(self._axis_starts, size[rest], cell_starts[rest], n_cells, self._groups, self._axes)

    def add_to(self, cells: np.ndarray, scores: np.ndarray) -> None:
        """Add every table's scores to rows x classes."""
        self._run(cells, scores, np.empty((0, 0), np.int32))

    def find(self, cells: np.ndarray) -> np.ndarray:
        """Rows x tables: each row's line. A table that is skipped gives the last."""
        found = np.empty((len(cells), len(self._plan)), np.int32)
        self._run(cells, np.empty((0, 0)), found)
        return found

    def _run(self, cells: np.ndarray, scores: np.ndarray, found: np.ndarray) -> None:
        axes = self._axis_starts, self._axes, self._groups, self._transposed
        _look_up(cells, self._plan, *axes, self.lines, scores, found)


@interpretable
@kernel
def add_categories(
    codes: np.ndarray,
    columns: np.ndarray,
    firsts: np.ndarray,
    found: np.ndarray,
    table: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Where each table is one category's, as in naive Bayes: code and add in one pass, which halves the time."""
    lines, ones, blank = np.empty(len(firsts), np.uint64), np.ones(len(firsts)), np.uint64(len(table) - 1)
    for i in range(len(codes)):
        for t in range(len(firsts)):
            cell = found[np.uint64(firsts[t] + codes[i, np.uint64(columns[t])])]
            lines[t] = min(np.uint64(cell), blank)  # -1 turns huge.
        add_lines(table, lines, ones, len(firsts), scores, i)


@interpretable
@kernel
def _plan_axes(
    axis_starts: np.ndarray,
    sizes: np.ndarray,
    firsts: np.ndarray,
    n_cells: np.ndarray,
    groups: np.ndarray,
    axes: np.ndarray,
) -> None:
    """Fill in the strides, and mark the splits: those need a comparison for each row, and no look-up."""
    for t in range(len(axis_starts) - 1):
        stride = 1
        for a in range(axis_starts[t + 1] - 1, axis_starts[t] - 1, -1):
            axes[a, STRIDE], stride, at = stride, stride * sizes[a], axes[a, GROUPS]
            least = firsts[a] + (groups[at + firsts[a]] < 0)
            is_split, low, high, n_inside = sizes[a] == 2 and n_cells[a] > 1, NEVER, -1, 0
            for cell in range(least, firsts[a] + n_cells[a]):
                is_split &= groups[at + cell] >= 0
                if groups[at + cell] != groups[at + least]:
                    low, high, n_inside = min(low, cell), cell, n_inside + 1
            axes[a, LEAST] = NEVER
            if is_split and n_inside == high - low + 1:
                axes[a, LEAST], axes[a, LOW], axes[a, SPAN] = least, low, high - low
                axes[a, OUTSIDE] = groups[at + least]


@interpretable
@kernel
def _look_up(
    cells: np.ndarray,
    plan: np.ndarray,
    axis_starts: np.ndarray,
    axes: np.ndarray,
    groups: np.ndarray,
    transposed: np.ndarray,
    table: np.ndarray,
    scores: np.ndarray,
    found: np.ndarray,
) -> None:
    """Add the rows' lines to `scores`, or if `found` has rows, write their numbers there."""
    tile = np.empty((len(transposed), min(HEIGHT, len(cells))), np.int32)
    least = np.empty(len(transposed), np.int32)
    line, skipped = np.empty(HEIGHT, np.int32), np.empty(HEIGHT, np.int32)
    lines, ones, blank = np.empty((HEIGHT, WIDTH), np.int64), np.ones(WIDTH), len(table) - 1
    for top in range(0, len(cells), HEIGHT):
        height = min(HEIGHT, len(cells) - top)
        for s in range(len(transposed)):
            lowest, feature = NEVER, np.uint64(transposed[s])
            for i in range(height):
                tile[s, i] = cells[np.uint64(top + i), feature]
                lowest = min(lowest, tile[s, i])
            least[s] = lowest
        for left in range(0, len(plan), WIDTH):
            width = min(WIDTH, len(plan) - left)
            for t in range(width):
                direct, start = plan[left + t, 0], plan[left + t, 1]
                if direct >= 0:
                    for i in range(height):
                        cell = cells[np.uint64(top + i), np.uint64(direct)]
                        lines[i, t] = blank if cell < 0 else start + cell
                    continue
                for i in range(height):
                    line[i], skipped[i] = start, 0
                for a in range(axis_starts[left + t], axis_starts[left + t + 1]):
                    slot, stride = np.uint64(axes[a, SLOT]), np.int32(axes[a, STRIDE])
                    if least[slot] >= axes[a, LEAST]:
                        low, span = np.int32(axes[a, LOW]), np.uint32(axes[a, SPAN])
                        outside = np.int32(axes[a, OUTSIDE] * stride)
                        inside = np.int32(stride - outside)
                        for i in range(height):
                            line[i] += inside if np.uint32(tile[slot, i] - low) <= span else outside
                    else:
                        at, unseen = axes[a, GROUPS], np.int32(axes[a, UNSEEN])
                        for i in range(height):
                            position = unseen if tile[slot, i] < 0 else groups[np.uint64(at + tile[slot, i])]
                            line[i] += position * stride
                            skipped[i] |= position
                for i in range(height):
                    lines[i, t] = blank if skipped[i] < 0 else line[i]
            for i in range(height):
                if len(found):
                    for t in range(width):
                        found[top + i, left + t] = lines[i, t]
                else:
                    add_lines(table, lines[i], ones, width, scores, top + i)
