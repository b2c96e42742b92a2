"""The scorecard as a scikit-learn classifier."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
from sklearn.utils import Tags

from tallybayes.data.schema import Kind
from tallybayes.estimators.mixed import MixedEstimator
from tallybayes.models.scorecard.spec import ScorecardSpec, cannot_change
from tallybayes.scoring.points import Card, Line, total_points


class Scorecard(MixedEstimator):
    """For two classes: a few bins in each column and whole points for each bin, which add up on paper.

    The odds of the good class are `base_odds * 2 ** ((points - base_points) / pdo)`.

    Parameters
    ----------
    max_bins : The most bins in a column, besides the one for missing cells.
    base_points, base_odds, pdo : The scale: so many points mean these odds, and `pdo` more double them.
    monotonic_cst : "auto" lets a number's points turn only where the rows clearly do, and None lets them turn
        freely. `{"Income": -1}` makes the second of two classes only less probable as that column rises,
        1 only more, and 0 frees it. Columns that are not named stay at "auto".
    good : The class that more points speak for. By default, the commoner.

    The other parameters are those of `NaiveBayes`.

    Examples
    --------
    >>> X = {"home": ["own"] * 100 + ["rent"] * 100}
    >>> card = Scorecard().fit(X, ["good"] * 90 + ["bad"] * 10 + ["good"] * 60 + ["bad"] * 40)
    >>> card.card().select(["bin", "rate"]).to_pydict()
    {'bin': ['(every row)', 'rent', 'own'], 'rate': [0.25, 0.4, 0.1]}
    """

    spec_type = ScorecardSpec

    def __init__(
        self,
        max_bins: int = ScorecardSpec.max_bins,
        *,
        base_points: float = ScorecardSpec.base_points,
        base_odds: float = ScorecardSpec.base_odds,
        pdo: float = ScorecardSpec.pdo,
        monotonic_cst: Any = "auto",
        good: Any = None,
        prior: Any = "empirical",
        class_weight: Any = None,
        kinds: Mapping[Any, Kind] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def card(self) -> pa.Table:
        """The card: column, bin, rows, rate, woe, iv and points. Its first line is the points to start with.

        `rate` is the share of a bin's rows that are not of the class `good_`.
        """
        lines = Card(self._fitted().description).lines()
        table = pa.table(dict(zip(Line._fields, map(list, zip(*lines, strict=True)), strict=True)))
        if all(line.rows % 1 == 0 and line.rows < 2**53 for line in lines):
            table = table.set_column(2, "rows", table["rows"].cast(pa.int64()))
        return table

    def points(self, X: Any) -> Any:
        """Each row's total, as whole numbers."""
        return total_points(Card(self._fitted().description).scale, self.predict_joint_log_proba(X))

    @property
    def good_(self) -> Any:
        """The class that more points speak for."""
        return self.classes_[Card(self._fitted().description).scale.favoured]

    @property
    def partial_fit(self) -> Any:
        """Absent, so that scikit-learn does not take a scorecard for a model that learns in batches."""
        raise AttributeError(str(cannot_change()))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
