"""A straight line through the target against each numeric column."""

from dataclasses import dataclass

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.errors import DataError
from tallybayes.studies.data.association import association
from tallybayes.studies.data.columns import Columns, Feature
from tallybayes.studies.result import Result

MOST_POINTS = 500


@dataclass(frozen=True)
class Line:
    """target = intercept + slope * column, by least squares."""

    column: str
    rows: int
    slope: float
    intercept: float
    r_squared: float
    standardised_slope: float
    """The slope with both sides in standard deviations. For one column, that is Pearson's r."""
    points: np.ndarray | None
    """Column and target of a seeded sample of rows, for the columns that are to be drawn."""


@dataclass(frozen=True)
class Regressions(Result):
    target: str
    classes: tuple[Label, ...]
    """The two classes that stand for 0 and 1. Empty for a continuous target."""
    lines: list[Line]


def has_regressions(columns: Columns) -> bool:
    """More than two classes have no order, so no line can be drawn through them."""
    return bool(columns.numeric) and (columns.sample.measured is not None or len(columns.sample.classes) == 2)


def regress_columns(columns: Columns, drawn: int) -> Regressions:
    """The line of every numeric column, with points for the `drawn` that fit best."""
    sample = columns.sample
    if not has_regressions(columns):
        raise DataError(
            "Regressions need numeric columns, and a target that is continuous or has two classes."
        )
    target = Feature(
        sample.target, sample.actual.astype(float) if sample.measured is None else sample.measured
    )
    r = np.array([association(feature, target).strength[0] for feature in columns.numeric])
    best, lines = set(np.argsort(-np.abs(r), kind="stable")[:drawn].tolist()), []
    for j, feature in enumerate(columns.numeric):
        x, y = feature.values[feature.present], target.values[feature.present]
        if len(x) and x.std() > 0:
            slope, points = float(r[j] * y.std() / x.std()), None
            if j in best:
                points = np.stack([x, y])[
                    :, np.random.default_rng(sample.seed).permutation(len(x))[:MOST_POINTS]
                ]
            intercept = float(y.mean() - slope * x.mean())
            lines.append(Line(feature.name, len(x), slope, intercept, float(r[j] ** 2), float(r[j]), points))
    return Regressions(sample.target, sample.classes if sample.measured is None else (), lines)
