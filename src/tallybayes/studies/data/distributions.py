"""Each numeric column's values in each class, beside the normal curve that naive Bayes fits to them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from tallybayes.data.schema import Label
from tallybayes.studies.data.columns import Columns, Feature
from tallybayes.studies.result import Result

BAD_FIT = 0.15
"""From this distance a fit is called bad, unless so few rows could stray as far by chance."""
ROUNDED_VALUES = 10
"""So many different whole numbers are taken as rounded measurements, whose steps are no misfit."""
LILLIEFORS = 1.031
"""Normal rows stray further than this over the root of their number once in a hundred times."""


@dataclass(frozen=True)
class Histogram:
    """The arrays have one entry, or one row, for each class."""

    edges: np.ndarray
    density: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray


@dataclass(frozen=True)
class Distribution:
    column: str
    distance: float
    """The Kolmogorov-Smirnov distance between a class's rows and its curve, averaged over the rows."""
    fits_badly: bool
    histogram: Histogram | None
    """For the columns that are to be drawn."""


@dataclass(frozen=True)
class Distributions(Result):
    classes: tuple[Label, ...]
    columns: list[Distribution]
    """Constant columns are left out."""


def normal_distance(values: np.ndarray, rounding: float = 0.0) -> float:
    """The largest gap between the share of values below a point and the share of their normal curve.

    A value stands for all that lie within `rounding` of it.
    """
    if values.min() == values.max():
        return 0.5
    low, high = (
        ndtr((np.sort(values) + side - values.mean()) / values.std(ddof=1)) for side in (-rounding, rounding)
    )
    below = np.arange(len(values) + 1) / len(values)
    return float(max((below[1:] - high).max(), (low - below[:-1]).max()))


def fit_distributions(columns: Columns, drawn: list[Feature]) -> Distributions:
    """How well a Gaussian fits every numeric column, with histograms of those to be `drawn`."""
    actual, found = columns.sample.actual, []
    members = np.split(np.argsort(actual, kind="stable"), np.cumsum(np.bincount(actual))[:-1])
    for feature in columns.numeric:
        values = feature.values[feature.present]
        if not len(values) or values.min() == values.max():
            continue
        by_class = [feature.values[rows[feature.present[rows]]] for rows in members]
        filled = [cells for cells in by_class if len(cells)]
        rounding = 0.5 * (_are_whole(values) and len(np.unique(values)) >= ROUNDED_VALUES)
        distance = sum(len(cells) * normal_distance(cells, rounding) for cells in filled) / len(values)
        by_chance = sum(LILLIEFORS * len(cells) ** 0.5 for cells in filled) / len(values)
        histogram = _histogram(values, by_class) if feature in drawn else None
        found.append(Distribution(feature.name, distance, distance > max(BAD_FIT, by_chance), histogram))
    return Distributions(columns.sample.classes, found)


def _are_whole(values: np.ndarray) -> bool:
    return bool((values == values.round()).all())


def _histogram(values: np.ndarray, by_class: list[np.ndarray]) -> Histogram:
    """A few far values would squeeze the rest into one bar, so the outer half percent may go unseen."""
    low, high = np.quantile(values, [0.005, 0.995], method="nearest")
    low, high = (low, high) if low < high else (values.min(), values.max())
    n_bins = int(np.clip(1.5 * np.sqrt(len(values) / len(by_class)), 5, 30))
    if _are_whole(values) and high - low < 1e9:  # Each bar gets equally many whole numbers.
        step = np.ceil((high - low + 1) / n_bins)
        edges = low - 0.5 + step * np.arange(np.ceil((high - low + 1) / step) + 1)
    else:
        edges = np.unique(np.linspace(low, high, n_bins + 1))
    return Histogram(
        edges,
        np.stack([np.histogram(cells, edges)[0] / max(len(cells), 1) / np.diff(edges) for cells in by_class]),
        np.array([cells.mean() if len(cells) else np.nan for cells in by_class]),
        np.array([cells.std(ddof=1) if len(cells) > 1 else 0.0 for cells in by_class]),
    )
