"""A joint Gaussian as a graph: its score, and each input's share of it."""

from collections.abc import Sequence

import numpy as np

from tallybayes.export.cells import Row
from tallybayes.export.graph import (
    Node,
    absolute,
    add,
    apply,
    clip,
    constant,
    equal,
    exp,
    missing,
    stack,
    where,
)
from tallybayes.scoring.description import JointGaussian
from tallybayes.scoring.joint import JointTerm
from tallybayes.scoring.smoothing import log


class JointGraph:
    """The formulas are those of `JointGaussian`, with the constants that `JointTerm` derives."""

    def __init__(self, row: Row, part: JointGaussian, name: str, classes: Sequence[object]) -> None:
        self.part, self.term, self.name, self.classes = part, JointTerm(row.schema, part), name, classes
        self.z = [self._standardised(row, j) for j in range(len(part.inputs))]
        self.projection = np.eye(len(self.z)) if part.projection is None else part.projection
        self.point = (stack(self.z) @ self.projection).named(f"{name} point")
        self.densities = self._log_densities(self.point).named(f"{name} log density", classes)

        has_rows, joint = part.shares > 0, (self.densities + log(part.shares)).named(f"{name} joint", classes)
        gaps = clip(joint - joint.largest().named(f"{name} highest"), -300.0).named(f"{name} gap", classes)
        odds = exp(gaps).named(f"{name} odds", classes)
        ratios = odds / odds.sum().named(f"{name} all odds") / np.where(has_rows, part.shares, 1)
        self.scores = (apply("log", ratios + part.floor) * (part.weight * has_rows)).named(name, classes)

    def _standardised(self, row: Row, j: int) -> Node:
        part, f = self.part, int(self.part.inputs[j])
        name = f"{self.name} z {j + 1}"
        if part.cell_values is not None:
            z = (np.append(part.cell_values[part.features.cells(f)], np.nan) - part.centre[j]) / part.scale[j]
            return row.by_cell(part.features, f, np.nan_to_num(z).clip(-part.limit, part.limit)).named(name)
        x = row.number(part.features[f])
        z = where(missing(x), 0.0, (x - part.centre[j]) / part.scale[j])
        return clip(z, -float(part.limit), float(part.limit)).named(name)

    def _log_densities(self, point: Node) -> Node:
        term, degrees = self.term, self.part.degrees
        if term.is_linear:
            return point @ term.slopes.T - (term.white_means**2).sum(axis=1) / 2
        by_class = zip(term.whitening, term.white_means, strict=True)
        squares = stack([apply("square", point @ matrix.T - mean).sum() for matrix, mean in by_class])
        if degrees < np.inf:
            squares = apply("log", squares / float(degrees) + 1.0) * float(degrees + point.width)
        return constant(term.log_heights) - squares * 0.5

    def shares(self) -> list[Node]:
        """What each input adds to each class's score, as an explanation by column divides it."""
        part, term, has_rows = self.part, self.term, self.part.shares > 0
        slopes, curvatures = term.slopes @ self.projection.T, term.whitening.mT @ term.whitening
        curvatures = curvatures @ self.projection.T / 2 * (not term.is_linear)
        terms = [
            z * (constant(slopes[:, j]) - self.point @ curvatures[..., j].T) for j, z in enumerate(self.z)
        ]
        if part.degrees < np.inf:
            squares = (term.white_means**2).sum(axis=1)
            at_centre = (
                term.log_heights - (part.degrees + self.point.width) * np.log1p(squares / part.degrees) / 2
            )
            tails = _slope(self.densities - at_centre, add(terms))
            terms = [one * tails for one in terms]
        densest = (self.densities + log(has_rows * 1.0)).argmax()
        is_densest = where(equal(densest, np.arange(len(has_rows))), 1.0, 0.0)

        def relative(by_class: Node) -> Node:
            return by_class - (by_class * is_densest).sum()

        scale = _slope(relative(self.scores), relative(self.densities)) * has_rows
        terms = [relative(one) * scale for one in terms]
        is_off_centre = [where(equal(z, 0.0), 0.0, 1.0) for z in self.z]
        n_off_centre, rest = add(is_off_centre), self.scores - add(terms)
        parts = (where(n_off_centre > 0.0, off / n_off_centre, 1 / len(terms)) for off in is_off_centre)
        return [one + rest * share for one, share in zip(terms, parts, strict=True)]


def _slope(rise: Node, run: Node) -> Node:
    return where(absolute(run) > 1e-9, rise / run, 1.0)
