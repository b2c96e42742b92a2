"""A table's cells as conditions on its columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tallybayes.scoring.description import Table
from tallybayes.scoring.features import Feature
from tallybayes.scoring.phrases import Condition, in_bins


class Side(NamedTuple):
    """One feature of a table. Its cells fall into groups that the table cannot tell apart."""

    number: int
    feature: Feature
    name: str
    is_time: bool
    offsets: np.ndarray
    """For each cell and then an unseen value, what it adds to a place in the flattened table, or -1 to skip."""
    points: np.ndarray | None

    def condition(self, cell: int, listed: bool = False) -> Condition:
        """The group of a cell. In a listing, it also says whether missing cells belong to it."""
        assert self.feature.known is not None
        is_alike = self.offsets[:-1] == self.offsets[cell]
        members, edges, values = np.flatnonzero(is_alike[1:]), self.feature.edges, self.feature.values
        if cell == 0 and not (listed and len(members)):
            return Condition(self.name, "missing")
        if len(members) == len(is_alike) - 1 > 1:
            return Condition(self.name, "any" if is_alike[0] else "present")
        if self.points is not None:
            said = Condition(self.name, "near", float(self.points[cell]), is_time=self.is_time)
        elif edges is not None:
            said = in_bins(self.name, edges, members[0], members[-1], self.is_time)
        elif len(members) == 1:
            said = Condition(self.name, "=", values[members[0]])  # type: ignore[index]
        else:
            is_most = 2 * len(members) > len(is_alike) - 1
            named = tuple(values[at] for at in np.flatnonzero(is_alike[1:] != is_most))  # type: ignore[index]
            said = Condition(self.name, "not in" if is_most else "in", named)
        return said._replace(or_missing=True) if listed and is_alike[0] and self.feature.known[0] else said

    def groups(self) -> list[tuple[int, Condition]]:
        """The offset and condition of each group in use: missing first, then rising bins or sorted values."""
        assert self.feature.known is not None
        cells = np.flatnonzero(self.feature.known & (self.offsets[:-1] >= 0)).tolist()
        values = self.feature.values
        if values is not None:
            cells.sort(key=lambda cell: (cell > 0, values[cell - 1] if cell else 0))
        firsts: dict[int, int] = {}
        for cell, offset in zip(cells, self.offsets[cells].tolist(), strict=True):
            firsts.setdefault(offset, cell)
        # Spares a search for each.
        if len(firsts) == len(cells) and values is not None and self.offsets[-1] < 0:
            return [
                (at, Condition(self.name, "=", values[cell - 1]) if cell else Condition(self.name, "missing"))
                for at, cell in firsts.items()
            ]
        found = [(offset, self.condition(cell, listed=True)) for offset, cell in firsts.items()]
        if self.offsets[-1] >= 0 and self.offsets[-1] not in firsts:
            found.append((int(self.offsets[-1]), Condition(self.name, "any")))
        return found


def offsets_by_feature(table: Table, sizes: Sequence[int] | np.ndarray) -> dict[int, np.ndarray]:
    """The `offsets` of each of a table's features, in the order of their first axes."""
    found: dict[int, np.ndarray] = {}
    stride = table.scores[0].size
    for axis, size in zip(table.axes, table.scores.shape[1:], strict=True):
        stride //= size
        positions = np.append(
            np.arange(sizes[axis.feature]) if axis.groups is None else axis.groups, axis.unseen
        )
        before = found.get(axis.feature, 0)
        found[axis.feature] = np.where((positions < 0) | (before < 0), -1, before + positions * stride)
    return found
