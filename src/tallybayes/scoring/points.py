"""A scorecard's description read in whole points: each row's total, the points that it lost, and the card."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.schema import Label, Schema
from tallybayes.display import Displayed
from tallybayes.messages import _
from tallybayes.scoring.coding import inputs_of, names_of
from tallybayes.scoring.description import Description, Points, Table, Tables
from tallybayes.scoring.features import Feature
from tallybayes.scoring.phrases import spell_time
from tallybayes.scoring.policy import Policy
from tallybayes.scoring.tables import TableTerms

LISTED_WITH_OTHERS = 8
"""The line for other values names so many of its own at most. Whatever no other line names belongs to it."""


def total_points(scale: Points, scores: np.ndarray) -> np.ndarray:
    """The whole points behind some scores, which have the classes on their last axis."""
    return np.rint(scores[..., scale.favoured] / scale.factor + scale.even).astype(np.int64)


def line_points(scale: Points, scores: np.ndarray) -> np.ndarray:
    """The whole points of some terms, which have the classes on their last axis."""
    return np.rint(scores[..., scale.favoured] / scale.factor).astype(np.int64)


def doubling_points(scale: Points) -> float:
    """The points that double the odds."""
    return round(float(np.log(2) / scale.factor), 9)


class CardTerms(TableTerms):
    """A scorecard's columns. A reason is the points that a row lost against a column's best line."""

    names_groups = False

    def __init__(self, schema: Schema, tables: Tables, scale: Points) -> None:
        super().__init__(schema, tables)
        self.scale, points = scale, line_points(scale, tables.scores.T)
        self.best, self.worst = (end.reduceat(points, tables.starts[:-1]) for end in (np.maximum, np.minimum))

    def margins(self, batch: Batch, winner: np.ndarray, rival: np.ndarray) -> np.ndarray:
        points = line_points(self.scale, self.evidence(batch))
        is_for_favoured = winner[:, None] == self.scale.favoured
        return np.where(is_for_favoured, points - self.worst, self.best - points).astype(np.float64)


def weights_of_evidence(good: np.ndarray, bad: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the counts in a column's bins: ln(share of the good / share of the bad), and each bin's part of the IV.

    A bin that lacks a class has half a row added to both its counts.

    >>> [values.round(4).tolist() for values in weights_of_evidence(np.array([60, 20]), np.array([5, 15]))]
    [[1.0986, -1.0986], [0.5493, 0.5493]]
    """
    half = min(1.0, (good + bad)[good + bad > 0].min(initial=1)) / 2 * ((good == 0) != (bad == 0))
    of_good, of_bad = ((rows + half) / max(rows.sum(), 1e-300) for rows in (good, bad))
    woe = np.log(np.divide(of_good, of_bad, out=np.ones(len(good)), where=of_bad > 0))
    return woe, (of_good - of_bad) * woe


class Line(NamedTuple):
    """One line of a card."""

    column: str
    bin: str
    rows: float
    rate: float
    """The share of its rows that are of the class that the points speak against."""
    woe: float
    iv: float
    points: int


@dataclass(frozen=True, eq=False)
class Card(Displayed):
    """A scorecard as it is printed."""

    description: Description

    @property
    def scale(self) -> Points:
        assert self.description.points is not None
        return self.description.points

    @property
    def good(self) -> Label:
        """The class that more points speak for."""
        return self.description.classes[self.scale.favoured]

    @property
    def bad(self) -> Label:
        return self.description.classes[1 - self.scale.favoured]

    def probability(self, points: Any) -> Any:
        """That of the good class, at some totals."""
        return (1 + np.tanh((points - self.scale.even) * self.scale.factor / 2)) / 2

    def cutoff(self, policy: Policy) -> int | None:
        """The fewest points at which a policy gives the good class. None if it gives one class at any points."""
        reach, good = round(30 / self.scale.factor), self.scale.favoured
        totals = range(round(self.scale.even) - reach, round(self.scale.even) + reach)

        def is_good(points: int) -> bool:
            p = self.probability(points)
            proba = np.array([[1 - p, p] if good else [p, 1 - p]])
            return bool(policy.choose(proba, self.description.classes)[0] == good)

        at = bisect_left(totals, True, key=is_good)
        return totals[at] if 0 < at < len(totals) else None

    def header(self) -> list[str]:
        """The titles of a line's fields, in the current language."""
        return [_("Column"), _("Bin"), _("Rows"), _("Rate of {bad}", bad=self.bad), "WoE", "IV", _("Points")]

    def legend(self) -> list[str]:
        """How to read the card, in the current language."""
        names = {"good": repr(self.good), "bad": repr(self.bad)}
        return [
            _(
                "More points mean {good}. Add one line of each column to the start; a value with no line adds 0.",
                **names,
            ),
            _(
                "The odds of {good} are even at {even:.7g} points, and double with every {pdo:g} more.",
                good=names["good"],
                even=self.scale.even,
                pdo=doubling_points(self.scale),
            ),
            _(
                "WoE is ln(share of all {good} / share of all {bad}). The points also allow for the other columns.",
                **names,
            ),
        ]

    def start(self) -> Line:
        """The points that every row starts with, in the current language."""
        totals = self.description.totals
        rows, rate = float(totals.sum()), float(totals[1 - self.scale.favoured] / totals.sum())
        return Line(_("(start)"), _("(every row)"), rows, rate, 0.0, 0.0, self.scale.start)

    def columns(self) -> list[list[Line]]:
        """Each column's lines in the current language. Columns are in the input's order."""
        return [self._lines(*column) for column in self._tables()]

    def lines(self) -> list[Line]:
        """The whole card."""
        return [self.start(), *(line for lines in self.columns() for line in lines)]

    def left_out(self) -> list[str]:
        """The columns that were read, and are not on the card."""
        used = {name for name, _feature, _table in self._tables()}
        return [
            column.name
            for column in self.description.schema.single_columns
            if column.kind != "ignore"
            and used.isdisjoint([column.name, *column.features("numeric"), *column.features("category")])
        ]

    def to_dict(self) -> dict[str, Any]:
        scale = {"good": self.good, "even": self.scale.even, "pdo": doubling_points(self.scale)}
        return scale | {"lines": [line._asdict() for line in self.lines()], "left_out": self.left_out()}

    def _tables(self) -> Iterator[tuple[str, Feature, Table]]:
        schema = self.description.schema
        for part in self.description.parts:
            assert isinstance(part, Tables)
            names, f = names_of(schema, part.features), part.axes[:, 0]
            for t in np.argsort(inputs_of(schema, part.features)[f], kind="stable").tolist():
                yield names[f[t]], part.features[f[t]], part[t]

    def _lines(self, name: str, feature: Feature, table: Table) -> list[Line]:
        assert table.counts is not None
        good, bad = table.counts[self.scale.favoured], table.counts[1 - self.scale.favoured]
        rows, points = good + bad, line_points(self.scale, table.scores.T)
        numbers = rows, bad / np.where(rows > 0, rows, np.nan), *weights_of_evidence(good, bad), points
        labels = _bin_labels(feature, table, self.description.schema.is_time(name))
        lines = [Line(name, *line) for line in zip(labels, *(a.tolist() for a in numbers), strict=True)]
        if feature.edges is None:
            lines.sort(key=lambda line: (line.bin == _("(missing)"), line.points))
        return lines


def _bin_labels(feature: Feature, table: Table, is_time: bool) -> list[str]:
    """What falls on each of a table's lines. Edges are written in full, so that a reader's sum is the model's."""
    (_feature, groups, unseen), labels = table.axes[0], []
    groups = np.arange(table.scores.shape[1]) if groups is None else groups
    for line in range(table.scores.shape[1]):
        members = np.flatnonzero(groups[1:] == line).tolist()
        if feature.edges is None:
            assert feature.values is not None
            is_listed = line != unseen or len(members) <= LISTED_WITH_OTHERS
            said = [str(feature.values[at]) for at in members if is_listed] + [_("(other values)")] * (
                line == unseen
            )
        else:
            said = [_interval(feature.edges, members[0] - 1, members[-1], is_time)] if members else []
        labels.append(_(", ").join(said + [_("(missing)")] * int(groups[0] == line)))
    return labels


def _interval(edges: np.ndarray, below: int, above: int, is_time: bool) -> str:
    ends = [
        f"{sign} {spell_time(edges[at]) if is_time else str(float(edges[at])).removesuffix('.0')}"
        for sign, at in ((">", below), ("<=", above))
        if 0 <= at < len(edges)
    ]
    return _(" and ").join(ends) or _("(not missing)")
