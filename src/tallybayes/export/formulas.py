"""A description as a graph. The arithmetic of each kind of part is written here once, for SQL and ONNX."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tallybayes.export.cells import Place, Row
from tallybayes.export.graph import (
    IMPOSSIBLE,
    Node,
    add,
    apply,
    clip,
    constant,
    exp,
    missing,
    walk,
    where,
)
from tallybayes.export.joint import JointGraph
from tallybayes.export.posterior import POSSIBLE, calibrated, softmax
from tallybayes.scoring.coding import inputs_of, names_of
from tallybayes.scoring.description import (
    Average,
    Axis,
    Description,
    Gaussians,
    JointGaussian,
    Linear,
    Tables,
)
from tallybayes.scoring.gaussians import normal_curve
from tallybayes.scoring.smoothing import log, smoothed_share
from tallybayes.scoring.tables import TableTerms

AVERAGE = -1
"""In the place of a column: what AODE's averaging adds to the columns' own factors."""


class Outputs(NamedTuple):
    best: Node
    """The place of the most probable class."""
    probabilities: Node
    points: Node | None


class Formulas:
    """Builds the graph of a description that `limits.check_exportable` has passed."""

    def __init__(self, description: Description) -> None:
        self.description, self.classes, self.row = description, description.classes, Row(description.schema)
        self.joints: list[JointGraph] = []
        self.by_column: dict[int, list[Node]] = defaultdict(list)
        """The terms that belong to one column each."""
        self.places: dict[tuple[Tables, int], Place] = {}

    @cached_property
    def outputs(self) -> Outputs:
        scores = calibrated(self.description, self.scores, self.has_zeros)
        best = scores.argmax().named("best")
        return Outputs(best, softmax(scores, best.args[1], self.classes), self.points)

    @cached_property
    def scores(self) -> Node:
        """Each class's score before calibration, less something that is the same for all classes."""
        if (scale := self.description.points) is not None:
            assert self.points is not None
            slopes = scale.factor * (np.arange(len(self.classes)) == scale.favoured)
            return ((self.points - float(scale.even)).named("points over even odds") * slopes).named(
                "score", self.classes
            )
        terms = [term for part in self.description.parts for term in self._terms(part)]
        return add([_as_odds(self.description.bias), *terms]).named("score", self.classes)

    @cached_property
    def has_zeros(self) -> bool:
        """Whether some factor is 0."""
        numbers = (node.data for node in walk([self.scores]) if node.op in ("constant", "lookup", "dot"))
        return any(some.min(initial=0) < POSSIBLE for some in numbers)

    @cached_property
    def points(self) -> Node | None:
        """A scorecard's total."""
        scale, terms = self.description.points, []
        if scale is None:
            return None
        for part in self.description.parts:
            assert isinstance(part, Tables)
            inputs = inputs_of(self.row.schema, part.features)
            for t, name in enumerate(self._names(part)):
                points = np.rint(part[t].scores[scale.favoured].ravel() / scale.factor).astype(np.int64)
                terms.append(self._place(part, t).read(points, name).named(f"{name} points"))
                self.by_column[inputs[part[t].axes[0].feature]].append(terms[-1])
        return add([int(scale.start), *terms]).named("total points")

    def contributions(self) -> dict[int, Node]:
        """What each input column, by its place, adds to each class's score, or to a scorecard's points."""
        is_possible = self.scores.largest() > POSSIBLE
        shares = defaultdict(list, {column: list(terms) for column, terms in self.by_column.items()})
        for part in self.description.parts if self.points is None else ():
            if isinstance(part, Tables | Average):
                for column, share in self._table_shares(part if isinstance(part, Tables) else part.naive):
                    shares[column].append(share)
        for joint in self.joints:
            columns = inputs_of(self.row.schema, joint.part.features)[joint.part.inputs]
            for column, share in zip(columns.tolist(), joint.shares(), strict=True):
                shares[column].append(share)
        sums = {column: add(terms) for column, terms in sorted(shares.items())}
        return {at: where(is_possible, one, 0.0) if self.has_zeros else one for at, one in sums.items()}

    def _terms(self, part: object) -> list[Node]:
        match part:
            case Tables():
                return list(self._tables(part))
            case Gaussians():
                return list(self._gaussians(part))
            case Linear():
                return list(self._linear(part))
            case JointGaussian():
                self.joints.append(JointGraph(self.row, part, f"joint {len(self.joints) + 1}", self.classes))
                return [self.joints[-1].scores]
            case Average():
                return [self._average(part)]
        raise TypeError(f"{part!r} has no formula.")

    def _names(self, tables: Tables) -> list[str]:
        features, names, n_rules = names_of(self.row.schema, tables.features), [], 0
        for table in tables:
            n_rules += table.kind == "rule"
            columns = [features[axis.feature] for axis in table.axes]
            name = " given ".join(columns[::-1]) if table.kind == "conditional" else " and ".join(columns)
            names.append(f"rule {n_rules}" if table.kind == "rule" else name)
        return names

    def _place(self, tables: Tables, t: int) -> Place:
        if (tables, t) not in self.places:
            table = tables[t]
            self.places[tables, t] = Place(self.row, tables.features, table.axes, table.scores.shape[1:])
        return self.places[tables, t]

    def _tables(self, tables: Tables, as_odds: bool = True) -> Iterator[Node]:
        for t, name in enumerate(self._names(tables)):
            scores = tables.scores[:, tables.starts[t] : tables.starts[t + 1]].T
            term = self._place(tables, t).read(_as_odds(scores) if as_odds else scores, name)
            yield term.named(f"{name} score", self.classes)

    def _table_shares(self, tables: Tables) -> Iterator[tuple[int, Node]]:
        terms = TableTerms(self.row.schema, tables)
        for t, name in enumerate(self._names(tables)):
            columns, shares = terms.shares_of(t)
            for at, column in enumerate(columns.tolist()):
                yield column, self._place(tables, t).read(_as_odds(shares[:, at]), name)

    def _gaussians(self, part: Gaussians) -> Iterator[Node]:
        for j, means, variances in zip(part.columns.tolist(), part.means.T, part.variances.T, strict=True):
            if (is_used := variances > 0).any():
                x = self.row.column("numeric", j)
                log_height, steepness = np.multiply(normal_curve(np.where(is_used, variances, 1)), is_used)
                density = constant(log_height) - apply("square", x - means) * steepness
                term = where(missing(x), 0.0, density).named(f"{x.name} log density", self.classes)
                self.by_column[self.row.sources["numeric"][j][0].place].append(term)
                yield term

    def _linear(self, part: Linear) -> Iterator[Node]:
        block, threshold = part.source.block, part.source.threshold  # type: ignore[union-attr]
        cells = [self.row.column(block, j) for j in range(len(part.known))]
        amounts = [
            where(missing(x), 0.0, x) if threshold is None else where(x > float(threshold), 1.0, 0.0)
            for x in cells
        ]
        if part.scaling == "log-l2":  # The base of the logarithm cancels.
            logs = [apply("log", amount + 1.0) for amount in amounts]
            length = apply("sqrt", add(apply("square", one) for one in logs)).named(f"{block} length")
            amounts = [one / clip(length, 1e-150) for one in logs]
        for j in np.flatnonzero(part.known).tolist():
            term = _times(amounts[j], part.weights[:, j])
            if part.absent is not None:
                term = where(missing(cells[j]), 0.0, term + _times(1.0 - amounts[j], part.absent[:, j]))
            self.by_column[self.row.sources[block][j][0].place].append(term)
            yield term.named(f"{cells[j].name} score", self.classes)

    def _average(self, part: Average) -> Node:
        features, naive = part.naive.features, add(self._tables(part.naive, as_odds=False))
        names, joints, weights = names_of(self.row.schema, features), [], []
        shares = smoothed_share(part.joint.counts, part.joint.totals, part.joint.alpha, part.joint.n_values)
        starts = log(np.where(part.weights > 0, shares * part.weights, 0)).T
        for parent in part.parents.tolist():
            cells, never = features.cells(parent), np.full(len(self.classes), -np.inf)
            weights.append(self.row.by_cell(features, parent, np.append(part.weights[cells], 0.0)))
            start = self.row.by_cell(features, parent, np.vstack([starts[cells], never]))
            joint = add([start, *self._children(part, parent, names)])
            joints.append(joint.named(f"parent {names[parent]}", self.classes))
        if not joints:
            return naive
        highest = Node("maximum", tuple(joints), width=naive.width).named("highest parent", self.classes)
        total, weight = add(exp(joint - highest) for joint in joints), add(weights).named("parents weight")
        average = (
            highest + apply("log", total / weight) - np.where(part.log_prior > -np.inf, part.log_prior, 0)
        )
        term = where(weight > 0.0, average, naive).named("average", self.classes)
        self.by_column[AVERAGE].append(term - naive)
        return term

    def _children(self, part: Average, parent: int, names: list[str]) -> Iterator[Node]:
        """log P(child's value | class, parent's value) for each other column."""
        features, pairs = part.naive.features, part.pairs.pairs
        for pair in np.flatnonzero((pairs == parent).any(axis=1)).tolist():
            child, counts = int(pairs[pair].sum()) - parent, part.pairs.table(pair)
            counts = counts if pairs[pair, 0] == parent else counts.mT
            totals = counts[..., 1:].sum(axis=2, keepdims=True)
            logs = log(smoothed_share(counts, totals, part.alpha[child], max(part.n_values[child], 1)))
            place = Place(self.row, features, [Axis(parent), Axis(child)], counts.shape[1:])
            name = f"{names[child]} given {names[parent]}"
            yield place.read(logs.reshape(len(logs), -1).T, name).named(name, self.classes)


def _as_odds(scores: np.ndarray) -> np.ndarray:
    """Scores with the classes last. Of two classes, the first's are taken off both, which halves an export."""
    return scores - scores[..., :1] if scores.shape[-1] == 2 and np.isfinite(scores).all() else scores


def _times(amount: Node, weights: np.ndarray) -> Node:
    """amount * weights, where no amount of a factor of 0 is no factor at all."""
    is_zero = np.isneginf(weights)
    product = amount * np.where(is_zero, 0, _as_odds(weights))
    return product + where(amount > 0.0, is_zero * IMPOSSIBLE, 0.0) if is_zero.any() else product
