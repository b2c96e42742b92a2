"""What each column, taken alone, says about the target."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from tallybayes.models.naive.spec import RANKING_BINS
from tallybayes.studies.data.association import RARE_VALUE, association, lumped
from tallybayes.studies.data.columns import Columns, Feature
from tallybayes.studies.result import Result
from tallybayes.studies.sample import StudySample
from tallybayes.tallies.relevance import chi_square, mutual_information


@dataclass(frozen=True)
class Rank:
    column: str
    mutual_information: float
    """In nats. Missing counts as a value."""
    chi_square: float
    p_value: float
    r_squared: float
    """The squared association with the target: for two classes or a continuous one, a regression's R²."""


@dataclass(frozen=True)
class Ranking(Result):
    """The columns by falling mutual information. Numbers are counted in up to ten quantile bins."""

    columns: list[Rank]

    def best(self, features: list[Feature], most: int) -> list[Feature]:
        """The `most` best of these columns, in the order given."""
        place = {rank.column: at for at, rank in enumerate(self.columns)}
        chosen = set(sorted(features, key=lambda feature: place[feature.name])[:most])
        return [feature for feature in features if feature in chosen]


def _target(sample: StudySample) -> Feature:
    """The target as a column."""
    if sample.measured is not None:
        return Feature(sample.target, sample.measured)
    return Feature(sample.target, sample.actual, range(len(sample.classes)))


def rank_columns(columns: Columns) -> Ranking:
    """Mutual information, chi-square and R² of every numeric and category column."""
    target, ranks = _target(columns.sample), []
    n_bins = max(2, min(RANKING_BINS, columns.sample.batch.n_rows // RARE_VALUE))
    for feature, binned in zip(columns.features, columns.binned(n_bins), strict=True):
        feature = lumped(feature, len(feature.values))
        table = columns.table(binned if feature.is_numeric else feature)
        if feature.levels is not None:
            feature = Feature(feature.name, feature.values + 1, range(len(feature.levels) + 1))
        down, across = (max(int(np.count_nonzero(table.sum(axis=side))) - 1, 0) for side in (0, 1))
        statistic = float(chi_square(table))
        ranks.append(
            Rank(
                feature.name,
                float(mutual_information(table)),
                statistic,
                float(chdtrc(down * across, statistic)) if down * across else 1.0,
                float(association(feature, target).strength[0] ** 2),
            )
        )
    return Ranking(sorted(ranks, key=lambda rank: -rank.mutual_information))
