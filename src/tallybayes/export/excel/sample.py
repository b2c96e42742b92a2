"""The sample that is being worked out: where its cells are, and what they hold when the workbook opens."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.schema import Block, Schema
from tallybayes.export.excel.sheet import Live, number
from tallybayes.export.inputs import DATE_PARTS, Input, inputs_by_block, known_values
from tallybayes.scoring.coding import numbers_in
from tallybayes.scoring.description import Description, Gaussians, Tables
from tallybayes.scoring.features import BLOCKS, Feature

FIRST_OF_1970 = 25_569
"""As Excel numbers the days."""
MOST_SAMPLES = 1_000

Values = dict[int, Any]
"""By an input's place: a text, a number, a date as Excel numbers it, or "" for missing."""


@dataclass
class Sample:
    """Gives the formulas that read the sample, with their present results."""

    schema: Schema
    values: Values
    cells: dict[int, str] = field(default_factory=dict)
    """For each input, the cell that holds its value, tidied."""
    lists: dict[tuple[int, str], str] = field(default_factory=dict)
    """For each category, by its input's place and its part of a date, the cells that list its known values."""
    categories: dict[int, Feature] = field(default_factory=dict)
    """A feature of each input that is a category."""

    def __post_init__(self) -> None:
        self.sources = inputs_by_block(self.schema)

    def inputs_of(self, feature: Feature) -> list[Input]:
        others = [] if feature.minus is None else [self.sources["numeric"][feature.minus[0]][0]]
        return [self.sources[feature.block][feature.column][0], *others]

    def column(self, block: Block, column: int) -> Live:
        place = self.sources[block][column][0].place
        return Live(self.cells[place], self.values.get(place, ""))

    def days(self, column: int) -> Live:
        """A numeric column as the model reads it: a date is its days since 1970."""
        x = self.column("numeric", column)
        if self.sources["numeric"][column][0].type != "date":
            return x
        return Live(f"({x.formula}-{FIRST_OF_1970})", x.value and x.value - FIRST_OF_1970)

    def is_missing(self, feature: Feature) -> Live:
        places = [source.place for source in self.inputs_of(feature)]
        cells = "&".join(self.cells[place] for place in places)
        test = (
            f'{cells}=""'
            if len(places) == 1
            else "OR({})".format(",".join(f'{self.cells[p]}=""' for p in places))
        )
        return Live(test, any(self.values.get(place, "") == "" for place in places))

    def read(self, feature: Feature) -> Live:
        """A feature's number or value, where it is not missing. Months and weekdays are numbered from 1."""
        x, part = self.column(feature.block, feature.column), self.sources[feature.block][feature.column][1]
        is_there = not self.is_missing(feature).value
        if feature.minus is not None:
            a, b, factor = self.days(feature.column), self.days(feature.minus[0]), feature.minus[1]
            return Live(
                f"{a.formula}-({number(factor)})*{b.formula}", is_there and a.value - factor * b.value
            )
        if feature.block == "binary":
            return Live(f"IF({x.formula}>0,1,0)", is_there and x.value > 0)
        if part:
            day = np.datetime64(int(x.value // 1) - FIRST_OF_1970 if is_there else 0, "D").item()
            if part == "month":
                return Live(f"MONTH({x.formula})", str(day.month))
            return Live(f"WEEKDAY({x.formula},2)", str(day.isoweekday()))
        return x

    def spelled(self, feature: Feature) -> dict[str, int]:
        """A category's known values as the workbook writes them, in order, each with its cell."""
        known, part = known_values(feature), self.sources["category"][feature.column][1]
        if part:
            return {str(at): known[name] for at, name in enumerate(DATE_PARTS[part], 1) if name in known}
        with suppress(ValueError):
            return dict(sorted(known.items(), key=lambda item: float(item[0])))
        return dict(sorted(known.items()))


def values_of(batches: Iterable[Batch], schema: Schema) -> list[Values]:
    """The first rows of some data."""
    rows: list[Values] = []
    sources = inputs_by_block(schema)
    for batch in batches:
        taken = np.arange(min(batch.n_rows, MOST_SAMPLES - len(rows)))
        columns: dict[int, list[Any]] = {}
        for block in BLOCKS:
            for j, (source, part) in enumerate(sources[block]):
                if block != "category":
                    numbers = numbers_in(batch, block, j, taken, as_shown=False) + FIRST_OF_1970 * (
                        source.type == "date"
                    )
                    columns[source.place] = ["" if np.isnan(x) else x for x in numbers.tolist()]
                elif not part:
                    assert batch.category is not None
                    codes, levels = batch.category.codes[taken, j].tolist(), batch.category.levels[j]
                    columns[source.place] = ["" if code < 0 else str(levels[code]) for code in codes]
        rows += [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
        if len(rows) == MOST_SAMPLES:
            break
    return rows


def typical_values(description: Description) -> Values:
    """A sample to start from: each category's commonest value, and a round number amid each numeric column."""
    sources, values = inputs_by_block(description.schema), Values()

    def put(source: Input, x: float) -> None:
        values.setdefault(
            source.place, round(x) + FIRST_OF_1970 if source.type == "date" else float(f"{x:.3g}")
        )

    for part in description.parts:
        if isinstance(part, Gaussians):
            for j, means in zip(part.columns.tolist(), part.means.T, strict=True):
                put(sources["numeric"][j][0], np.average(np.nan_to_num(means), weights=description.totals))
        if not isinstance(part, Tables):
            continue
        for table in part:
            axis, feature = table.axes[-1], part.features[table.axes[-1].feature]
            source, date_part = sources[feature.block][feature.column]
            if table.counts is None or date_part or feature.minus is not None:
                continue
            rows = table.counts.reshape(-1, table.counts.shape[-1]).sum(axis=0)
            rows = (rows if axis.groups is None else np.append(rows, 0)[axis.groups]) * feature.known
            if feature.values is not None and rows[1:].any():
                values.setdefault(source.place, str(feature.values[rows[1:].argmax()]))
            elif feature.edges is not None and len(feature.edges):
                middle = np.searchsorted(rows[1:].cumsum(), rows[1:].sum() / 2)
                edge = feature.edges[min(middle, len(feature.edges) - 1)]
                is_between_wholes = (feature.edges % 1 == 0.5).mean() > 0.5
                put(source, edge // 1 + (middle == len(feature.edges)) if is_between_wholes else edge)
    return {
        source.place: 1.0 + FIRST_OF_1970 * (source.type == "date")
        for block in ("numeric", "count", "binary")
        for source, _ in sources[block]
    } | values
