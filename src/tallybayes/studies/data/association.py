"""How strongly two columns go together, whatever their kinds: over all rows, and within each class."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from tallybayes.studies.data.columns import Feature
from tallybayes.studies.result import Result
from tallybayes.tallies.relevance import chi_square

MANY_LEVELS, MOST_LEVELS, RARE_VALUE = 20, 50, 5
DEPENDENT = 0.3
"""From this strength within the classes, a pair is named, unless chance could explain it."""
CHANCE = 0.05


class Association(NamedTuple):
    """One number for each group of rows."""

    strength: np.ndarray
    """Pearson's r for two numbers, the correlation ratio for a number and a category, else Cramér's V."""
    rows: np.ndarray
    """The rows that have both values."""
    statistic: np.ndarray
    """It follows chi-square if the columns are independent."""
    freedom: np.ndarray

    @property
    def p_value(self) -> float:
        """Of all the groups together."""
        return float(chdtrc(self.freedom.sum(), self.statistic.sum())) if self.freedom.any() else 1.0


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    overall: float
    within: float


@dataclass(frozen=True)
class Correlations(Result):
    """Matrices of columns x columns."""

    columns: list[str]
    overall: np.ndarray
    within: np.ndarray | None
    """The root of the mean square over the classes, weighted by their rows. None for a continuous target."""
    dependent: list[Pair]
    """The pairs that break the independence that naive Bayes assumes, strongest first."""
    n_columns: int
    """How many columns there were to choose from."""
    overall_is_clear: np.ndarray
    """Whether a figure is significant, after Bonferroni's correction for the number of pairs."""
    within_is_clear: np.ndarray


def association(a: Feature, b: Feature, groups: np.ndarray | None = None) -> Association:
    """The association of two columns in each group, from the rows that have both."""
    both = a.present & b.present
    n_groups = 1 if groups is None else int(groups.max()) + 1
    groups = np.zeros(np.count_nonzero(both), np.int64) if groups is None else groups[both].astype(np.int64)
    a, b = sorted((a, b), key=lambda feature: not feature.is_numeric)
    x, y, n = a.values[both], b.values[both], np.bincount(groups, minlength=n_groups)

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(groups, values, n_groups)

    def centred(values: np.ndarray) -> np.ndarray:
        origin = np.zeros(n_groups)
        origin[groups] = values  # One of the group's own values, so that a constant gives exact zeros.
        values = values - origin[groups]
        values /= np.abs(values).max(initial=0) or 1
        return values - (total(values) / n.clip(1))[groups]

    if b.is_numeric:
        x, y = centred(x), centred(y)
        spread = np.sqrt(total(x * x) * total(y * y))
        r = _ratio(total(x * y), spread).clip(-1, 1)
        return Association(r, n, (n - 1) * r * r, (spread > 0).astype(np.int64))
    width = int(y.max(initial=0)) + 1
    if a.is_numeric:
        x, cells = centred(x), groups * width + y
        counts, sums = (np.bincount(cells, w, n_groups * width).reshape(-1, width) for w in (None, x))
        explained = _ratio(_ratio(sums * sums, counts).sum(axis=1), total(x * x)).clip(0, 1)
        freedom = (np.count_nonzero(counts, axis=1) - 1).clip(0) * (total(x * x) > 0)
        return Association(np.sqrt(explained), n, (n - 1) * explained, freedom)
    height = int(x.max(initial=0)) + 1
    cells = (x.astype(np.int64) * width + y) * n_groups + groups
    table = np.bincount(cells, minlength=height * width * n_groups).reshape(height, width, n_groups)
    down, across = ((np.count_nonzero(table.sum(axis=side), axis=0) - 1).clip(0) for side in (1, 0))
    statistic = chi_square(table)
    return Association(np.sqrt(_ratio(statistic, n * np.minimum(down, across))), n, statistic, down * across)


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros(above.shape), where=below > 0)


def lumped(feature: Feature, most: int = MOST_LEVELS) -> Feature:
    """A category of many values with its rare ones as one, since chance would make them look telling."""
    if feature.levels is None or len(feature.levels) <= MANY_LEVELS:
        return feature
    counts = np.bincount(feature.values[feature.present], minlength=len(feature.levels))
    n_kept = min(int((counts >= RARE_VALUE).sum()), most - 1)
    rank = np.argsort(np.argsort(-counts, kind="stable")).clip(0, n_kept)
    return Feature(feature.name, np.append(rank, -1)[feature.values], range(n_kept + 1))


def correlations(features: list[Feature], actual: np.ndarray | None, n_columns: int) -> Correlations:
    """The association of every pair of these columns. `actual` gives each row's class, if it has one."""
    features, dependent = list(map(lumped, features)), []
    overall, within = np.eye(len(features)), np.eye(len(features))
    is_clear = np.zeros((2, *overall.shape), bool)
    pairs = list(combinations(enumerate(features), 2))
    for (i, a), (j, b) in pairs:
        whole = association(a, b)
        overall[i, j] = overall[j, i] = whole.strength[0]
        is_clear[0, i, j] = is_clear[0, j, i] = whole.p_value * len(pairs) < CHANCE
        if actual is None:
            continue
        by_class = association(a, b, actual)
        shares = by_class.rows / max(by_class.rows.sum(), 1)
        within[i, j] = within[j, i] = np.copysign(
            np.sqrt(shares @ by_class.strength**2), shares @ by_class.strength
        )
        is_clear[1, i, j] = is_clear[1, j, i] = by_class.p_value * len(pairs) < CHANCE
        if abs(within[i, j]) >= DEPENDENT and is_clear[1, i, j]:
            dependent.append(Pair(a.name, b.name, float(overall[i, j]), float(within[i, j])))
    dependent.sort(key=lambda pair: -abs(pair.within))
    names = [feature.name for feature in features]
    return Correlations(names, overall, None if actual is None else within, dependent, n_columns, *is_clear)
