"""Growing one rule: an oblivious tree, which applies the same split to every cell of a level."""

from __future__ import annotations

import numpy as np

from tallybayes.compiled import kernel, step
from tallybayes.models.additive.design import Design
from tallybayes.scoring.description import Axis
from tallybayes.scoring.features import CATEGORY

COMMON_VALUES, ORDERED_VALUES, OTHER = 32, 250, 255
"""A category is split by one of its commonest values, or by a run of its values in the order of their effects."""
LEAST_ROWS, ORDERED_ROWS = 2, 50
"""A value needs more than the first to be split off, and the second to be put in order."""


class Splits:
    """Every split that a rule may use. Each parts a range of one feature's one-byte codes from the others."""

    def __init__(
        self, design: Design, features: np.ndarray, effects: dict[int, np.ndarray], strengths: np.ndarray
    ) -> None:
        """`effects` has scores x cells for each of the `features`. Stronger features are offered more often."""
        self.features, self.codes = features, np.empty((len(features), design.codes.shape[1]), np.uint8)
        self.code_of: list[np.ndarray] = []
        """For each feature, the code of each cell."""
        self.is_ordered = False
        """Whether any split depends on the effects."""
        ranges = []
        for place, f in enumerate(features.tolist()):
            rows = design.counts_of(f).sum(axis=0)
            if design.features.blocks[f] == CATEGORY:
                code_of, lows, highs = _category_splits(rows, effects[f])
                self.is_ordered |= bool((lows < highs).any())
                self.codes[place] = code_of.take(design.codes[f])
            else:
                code_of, highs = np.arange(len(rows)), np.arange(0 if rows[0] else 1, len(rows) - 2)
                self.codes[place], lows = design.codes[f], np.zeros_like(highs)
            self.code_of.append(code_of[:-1])
            ranges.append(np.column_stack([np.full(len(highs), place), lows, highs]))
        self.ranges = np.concatenate(ranges)
        """Splits x (the feature's place, the lowest code, the highest)."""
        places = self.ranges[:, 0]
        self.chances = (1 + strengths[places]) ** 0.25 / np.bincount(places)[places]

    def cells(self, chosen: np.ndarray) -> np.ndarray:
        """Rows x 1: each row's cell in the rule of some splits."""
        return _sides(self.codes, self.ranges[chosen[::-1]])[:, None]

    def axes(self, chosen: np.ndarray) -> tuple[Axis, ...]:
        """The rule of some splits, as the axes of a table."""
        return tuple(
            Axis(int(self.features[place]), ((self.code_of[place] < low) | (self.code_of[place] > high)) * 1)
            for place, low, high in self.ranges[chosen].tolist()
        )

    def grow(
        self,
        offered: np.ndarray,
        rows: np.ndarray,
        amounts: np.ndarray,
        depth: int,
        max_order: int,
        damping: float,
    ) -> np.ndarray:
        """The best of the offered splits, level by level. `amounts` has the curvature and residuals of the `rows`."""
        ranges = self.ranges[offered]
        used, ranges[:, 0] = np.unique(ranges[:, 0], return_inverse=True)
        codes = (self.codes if len(used) == len(self.codes) else self.codes[used]).take(rows, axis=1)
        bits = np.stack(
            [_sides(codes, ranges[first : first + 32]) for first in range(0, len(ranges), 32)], axis=1
        )
        sides = np.unpackbits(bits.astype("<u4", copy=False).view(np.uint8), axis=1, bitorder="little")
        chosen, by_row = np.empty(depth, np.int64), np.zeros((3, len(sides)), np.int64)
        by_split = (
            np.zeros((amounts.shape[1], sides.shape[1]), np.float32),
            np.empty(sides.shape[1], np.float32),
        )
        scratch = *by_row, *by_split, np.zeros(amounts.shape[1], np.float32), np.zeros(len(ranges), np.int64)
        n_chosen = _grow(sides, amounts, ranges[:, 0].copy(), max_order, np.float32(damping), chosen, scratch)
        return offered[chosen[:n_chosen]]


def _category_splits(rows: np.ndarray, effect: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The code of each cell, and the lowest and highest code of each split."""
    cells = np.argsort(-rows[:-1], kind="stable")[:ORDERED_VALUES]
    n_ordered = np.count_nonzero(rows[cells] >= ORDERED_ROWS)
    cells = cells[: max(n_ordered, min(COMMON_VALUES, np.count_nonzero(rows[cells] > LEAST_ROWS)))]
    n_seen = np.count_nonzero(rows)
    code_of = np.full(len(rows), OTHER, np.uint8)
    order = np.arange(len(cells))
    runs = np.arange(1, n_ordered - 2)
    if len(runs):
        scores = effect[:, cells[:n_ordered]]
        scores = scores - scores.mean(axis=1, keepdims=True)
        order[:n_ordered] = np.argsort(
            scores[:, np.square(scores).sum(axis=0).argmax()] @ scores, kind="stable"
        )
    code_of[cells[order]] = np.arange(len(cells))
    singles = code_of[cells[: 1 if n_seen == 2 else COMMON_VALUES]]
    return code_of, np.append(singles, 0 * runs), np.append(singles, runs)


def _sides(codes: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """For each row, bit s tells whether it lies outside range s."""
    bits = np.zeros(codes.shape[1], np.uint32)
    _set_sides(codes, ranges, bits)
    return bits


@kernel
def _set_sides(codes: np.ndarray, ranges: np.ndarray, bits: np.ndarray) -> None:
    for s in range(len(ranges)):
        line = codes[ranges[s, 0]]
        low = np.uint8(ranges[s, 1])
        high = np.uint8(ranges[s, 2])
        bit = np.uint32(1 << s)
        for i in range(len(bits)):
            bits[i] |= bit if (line[i] < low) | (line[i] > high) else np.uint32(0)


@kernel
def _grow(
    sides: np.ndarray,
    amounts: np.ndarray,
    features: np.ndarray,
    max_order: int,
    damping: np.float32,
    chosen: np.ndarray,
    scratch: tuple[np.ndarray, ...],
) -> int:
    """Choose splits one by one, each time the one whose cells have the highest sum of residual² / curvature.

    Returns how many were chosen. `rows` is kept in such an order that each cell is a run. The `scratch` arrays
    come as zeros from the caller, since making them here would double the time that compiling takes.
    """
    rows, cells, spare, outside, gains, whole, is_used = scratch
    for place in range(len(rows)):
        rows[place] = place
    n_used, last = 0, -1.0
    for level in range(len(chosen)):
        _gains(sides, amounts, rows, cells, damping, outside, whole, gains)
        best = -1
        for s in range(len(features)):
            if (n_used < max_order or is_used[features[s]]) and gains[s] > 1.0001 * last:
                best = s if best < 0 or gains[s] > gains[best] else best
        if best < 0:
            return level
        chosen[level], last, n_used = best, gains[best], n_used + 1 - is_used[features[best]]
        is_used[features[best]], n_inside, n_outside = 1, 0, 0
        for place in range(len(rows)):
            row = rows[place]
            side = int(sides[row, best])
            cells[row], rows[n_inside], spare[n_outside] = 2 * cells[row] + side, row, row
            n_inside, n_outside = n_inside + 1 - side, n_outside + side
        for place in range(n_outside):
            rows[n_inside + place] = spare[place]
    return len(chosen)


@step
def _gains(
    sides: np.ndarray,
    amounts: np.ndarray,
    rows: np.ndarray,
    cells: np.ndarray,
    damping: np.float32,
    outside: np.ndarray,
    whole: np.ndarray,
    gains: np.ndarray,
) -> None:
    """For each split, the gain of the cells if it came next.

    `amounts` has an even number of columns. Two rows and two of those are added at a time, which spares most
    of the trips to memory.
    """
    n_amounts, n_splits = amounts.shape[1], len(gains)
    for s in range(n_splits):
        gains[s] = 0
    place = 0
    while place < len(rows):
        a, b = np.uint64(rows[place]), np.uint64(rows[min(place + 1, len(rows) - 1)])
        is_pair = (a != b) & (cells[a] == cells[b])
        place += 2 if is_pair else 1
        for m in range(0, n_amounts, 2):
            a0, a1 = amounts[a, m], amounts[a, m + 1]
            b0, b1 = amounts[b, m] * np.float32(is_pair), amounts[b, m + 1] * np.float32(is_pair)
            whole[m], whole[m + 1] = whole[m] + a0 + b0, whole[m + 1] + a1 + b1
            for s in range(n_splits):
                of_a, of_b = np.float32(sides[a, s]), np.float32(sides[b, s])
                outside[m, s] += a0 * of_a + b0 * of_b
                outside[m + 1, s] += a1 * of_a + b1 * of_b
        if place == len(rows) or cells[rows[place]] != cells[a]:
            for m in range(n_amounts - 1, -1, -1):
                residual, curvature = whole[m], whole[0] + damping
                for s in range(n_splits if m else 0):
                    one, other = outside[0, s] + damping, curvature - outside[0, s]
                    gains[s] += (outside[m, s] ** 2 * other + (residual - outside[m, s]) ** 2 * one) / (
                        one * other
                    )
                for s in range(n_splits):
                    outside[m, s] = 0
                whole[m] = 0
