"""Nodes that read a row: its numbers, each feature's cell, and its line in a table."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from tallybayes.data.cells.dates import WEEKDAYS
from tallybayes.data.schema import Block, Schema
from tallybayes.export.graph import (
    SKIP,
    Node,
    add,
    apply,
    bin_of,
    lookup,
    missing,
    null_if,
    or_zero,
    where,
)
from tallybayes.export.inputs import DATE_PARTS, DatePart, Input, inputs_by_block, known_values, spellings
from tallybayes.scoring.description import Axis
from tallybayes.scoring.features import Feature, Features

MONTH_ENDS = np.cumsum([31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 31]) - 1.0
"""The last days of March to January, counted from the 1st of March."""


class Codes(NamedTuple):
    """The data of a `code` node. A missing text is read as the empty one."""

    cells: dict[str, int]
    unseen: int
    known: tuple[str, ...]
    """The values that training saw, without their other spellings."""


class Row:
    """Makes the nodes that read one row, each only once."""

    def __init__(self, schema: Schema) -> None:
        self.schema, self.sources = schema, inputs_by_block(schema)
        self._made: dict[Hashable, Node] = {}

    def input(self, source: Input) -> Node:
        """A column's text or number. A date is its days since 1970."""
        if source.place not in self._made:
            node = Node("input", data=source).named(source.name)
            for marker in source.markers if source.type != "text" else ():
                node = null_if(node, marker)
            self._made[source.place] = node.named(f"{source.name} checked")
        return self._made[source.place]

    def column(self, block: Block, column: int) -> Node:
        return self.input(self.sources[block][column][0])

    def number(self, feature: Feature) -> Node:
        """The number that a feature's edges divide."""
        x = self.column(feature.block, feature.column)
        if feature.block == "binary":
            return where(missing(x), x, where(x > 0.0, 1.0, 0.0)).named(f"{x.name} present")
        if feature.minus is None:
            return x
        other = self.column("numeric", feature.minus[0])
        difference = (x - other * float(feature.minus[1])).named(f"{x.name} minus {other.name}")
        return self._made.setdefault((feature.column, feature.minus), difference)

    def cell(self, features: Features, f: int) -> Node:
        """A feature's cell. An unseen value gets the one after the last."""
        if (features, f) not in self._made:
            feature = features[f]
            if feature.edges is None:
                self._made[features, f] = self._category(feature)
            else:
                x = self.number(feature)
                self._made[features, f] = bin_of(x, feature.edges).named(f"{x.name} bin")
        return self._made[features, f]

    def _category(self, feature: Feature) -> Node:
        assert feature.values is not None
        (source, part), unseen = self.sources["category"][feature.column], len(feature.values) + 1
        x = self.input(source)
        if part:
            known = known_values(feature)
            names, index = _date_part(x, part)
            cells = np.array([0, *(known.get(name, unseen) for name in names)])
            return lookup(index.named(f"{x.name} {part} bin"), cells).named(f"{x.name} {part}")
        if source.type == "number":
            return bin_of(x, np.arange(unseen - 1.0)).named(f"{x.name} code")
        codes = Codes(spellings(source.column, feature), unseen, tuple(known_values(feature)))
        return Node("code", (x,), codes, is_integer=True).named(f"{x.name} code")

    def by_cell(self, features: Features, f: int, table: np.ndarray) -> Node:
        """A line of a table that has one for each of a feature's cells, and then one for an unseen value."""
        lines = np.where(features.known[features.cells(f)], np.arange(len(table) - 1), -1)
        if features[f].edges is None:
            lines = np.append(lines, -1)
        return lookup(self.cell(features, f), table[lines])

    def position(self, features: Features, axis: Axis) -> Node:
        """The row's position on an axis, or `SKIP`. Tables that have the same axis share it."""
        positions = _positions(features, axis)
        if (key := (features, axis.feature, positions.tobytes())) not in self._made:
            node = self.by_cell(features, axis.feature, np.where(positions < 0, SKIP, positions))
            column = node.args[0].name.removesuffix(" bin").removesuffix(" code")
            self._made[key] = node.named(f"{column} {_question(features[axis.feature], positions)}")
        return self._made[key]


class Place:
    """Where a row falls in a table. Several arrays of that table's shape can be read there."""

    def __init__(self, row: Row, features: Features, axes: Sequence[Axis], shape: Sequence[int]) -> None:
        self.row, self.features, self.axes = row, features, axes
        if len(axes) > 1:
            positions = [row.position(features, axis) for axis in axes]
            strides = np.cumprod([1, *shape[:0:-1]])[::-1]
            terms = [position * stride for position, stride in zip(positions, strides, strict=True)]
            self.skips = any((position.data == SKIP).any() for position in positions)
            self.index = or_zero(add([*terms, 1])) if self.skips else add(terms)

    def read(self, values: np.ndarray, name: str) -> Node:
        """The row's line of the flattened table's cells x some width, or zeros where it skips the table."""
        zeros = np.zeros_like(values[:1])
        if len(self.axes) == 1:
            lines = np.concatenate([values, zeros])[_positions(self.features, self.axes[0])]
            return self.row.by_cell(self.features, self.axes[0].feature, lines)
        index = self.index.named(f"{name} cell")
        return lookup(index, np.concatenate([zeros, values]) if self.skips else values)


def _positions(features: Features, axis: Axis) -> np.ndarray:
    """The position on an axis of each cell, and then of an unseen value."""
    groups = np.arange(features.sizes[axis.feature]) if axis.groups is None else axis.groups
    return np.append(groups, axis.unseen).astype(np.int64)


def _question(feature: Feature, positions: np.ndarray) -> str:
    """What a position on an axis says of a column, as the end of a name."""
    by_value = positions[1:-1]
    if positions.max() != 1 or (by_value < 0).any():
        return "group"
    if feature.edges is not None and by_value[0] == 0 and by_value[-1] == 1:
        return f"over {feature.edges[by_value.argmax() - 1]:.6g}".replace("-", "minus ")
    if (
        feature.values is not None
        and 1 <= len(named := [v for v, cell in known_values(feature).items() if positions[cell]]) <= 2
    ):
        return "is " + " or ".join(named)
    return "group"


def _date_part(days: Node, part: DatePart) -> tuple[tuple[str, ...], Node]:
    """The names of a date's months or weekdays, in the order of the bins of the node that finds them."""
    whole, names = apply("floor", days).named(f"{days.name} day"), DATE_PARTS[part]
    if part == "weekday":  # 1970 began on a Thursday.
        return names, bin_of(_remainder(whole + float(WEEKDAYS.index("Thu")), 7.0), np.arange(6.0))
    # Years that start in March end with their leap day. Four centuries have 146,097 days, and four years 1,461.
    day = whole + 719_468.0
    for period in (146_097.0, 1_461.0):
        day = apply("floor", _remainder(day * 4.0 + 3.0, period) / 4.0)
    return names[2:] + names[:2], bin_of(day.named(f"{days.name} day from March"), MONTH_ENDS)


def _remainder(x: Node, divisor: float) -> Node:
    return x - apply("floor", x / divisor) * divisor
