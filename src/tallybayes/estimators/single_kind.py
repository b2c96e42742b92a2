"""scikit-learn's five naive Bayes classes, with its parameters and fitted attributes."""

from contextlib import suppress
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags

from tallybayes.data.read.memory import is_sparse, source_of
from tallybayes.data.schema import Schema
from tallybayes.data.source import Source
from tallybayes.errors import DataError
from tallybayes.estimators.base import Estimator
from tallybayes.models.naive.single_kind import (
    BernoulliSpec,
    CategoricalSpec,
    ComplementSpec,
    GaussianSpec,
    MultinomialSpec,
    SingleKindSpec,
)
from tallybayes.scoring.smoothing import log, log_laplace
from tallybayes.tallies.moments import Moments
from tallybayes.training.model import Spec
from tallybayes.training.predicting import Answer

SAMPLE_ROWS = 1000
"""The first rows, which tell `CategoricalNB` whether its numbers are codes or values."""


class SingleKindEstimator(Estimator):
    """Every column is of the one kind that the model takes. The fitted arrays are worked out when they are read."""

    spec_type: ClassVar[type[SingleKindSpec]]
    is_drop_in = True

    def _source(self, X: Any, y: Any = None, weights: Any = None, schema: Schema | None = None) -> Source:
        return source_of(X, y, weights, schema=schema, default_kind=self.spec_type.kind)

    @property
    def _part(self) -> Any:
        return self._fitted().description.parts[0]

    @property
    def _prior(self) -> np.ndarray:
        model = self._fitted()
        shares = model.spec.prior_shares(model.tally.totals, model.classes)
        return shares / shares.sum()


class GaussianNB(SingleKindEstimator):
    """A normal curve for each class and column.

    Parameters
    ----------
    priors : A probability for each class, in the order of `classes_`.
    var_smoothing : The share of each column's own variance that is added to its classes' variances.
    n_jobs : Threads. None is every usable core.

    Examples
    --------
    >>> GaussianNB().fit([[1], [3], [5], [7]], list("aabb")).theta_.tolist()
    [[2.0], [6.0]]
    """

    spec_type = GaussianSpec
    var_smoothing: float

    def __init__(self, *, priors: Any = None, var_smoothing: float = 1e-9, n_jobs: int | None = None) -> None:
        self._store(locals())

    @property
    def class_prior_(self) -> np.ndarray:
        return self._prior

    @property
    def theta_(self) -> np.ndarray:
        """Classes x columns: the means."""
        return self._part.means.copy()

    @property
    def var_(self) -> np.ndarray:
        """Classes x columns: the variances in use. They are 0 for a constant column, which is skipped."""
        return self._part.variances.copy()

    @property
    def epsilon_(self) -> float:
        """The most that `var_smoothing` adds to any column's variances."""
        pooled = self._fitted().tally.part("numeric", Moments).pooled()
        return float(self.var_smoothing * (pooled.squares / pooled.count.clip(1e-300)).max())


class SmoothedEstimator(SingleKindEstimator):
    """What the four models of counts share."""

    def _fit(self, spec: Spec, X: Any, y: Any, weights: Any) -> Self:
        try:
            return super()._fit(spec, X, y, weights)
        except DataError as error:
            raise self._in_scikit_learns_words(error) from None

    def _answer(self, X: Any, answer: Answer) -> Any:
        try:
            return super()._answer(X, answer)
        except DataError as error:
            raise self._in_scikit_learns_words(error) from None

    def _in_scikit_learns_words(self, error: DataError) -> DataError:
        """A refusal of negative values also gets the sentence that code written for scikit-learn looks for."""
        if "Negative values in data" not in error.message:
            return error
        return DataError(
            "Negative values in data passed to {kind} (input X). {cause}",
            kind=type(self).__name__,
            cause=error,
        )

    @property
    def class_log_prior_(self) -> np.ndarray:
        return log(self._prior)

    @property
    def feature_count_(self) -> np.ndarray:
        """Classes x columns: the sums."""
        return self._part.counts.copy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # On the clouds of points that the checks use.
        tags.input_tags.positive_only = self.spec_type.kind != "binary"
        return tags


class MultinomialNB(SmoothedEstimator):
    """For counts, such as of words.

    Parameters
    ----------
    alpha : Laplace smoothing: one number, or one for each column.
    force_alpha : If false, an alpha below 1e-10 is raised to that.
    fit_prior : If false, the prior is uniform.
    class_prior : A probability for each class, in the order of `classes_`.
    n_jobs : Threads. None is every usable core.

    Examples
    --------
    >>> MultinomialNB().fit([[2, 0], [0, 2]], ["a", "b"]).predict_proba([[1, 0]]).round(2)
    array([[0.75, 0.25]])
    """

    spec_type = MultinomialSpec

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    @property
    def feature_log_prob_(self) -> np.ndarray:
        """Classes x columns: log P(column | class)."""
        return self._part.weights.copy()


class ComplementNB(SmoothedEstimator):
    """For counts in classes of unequal size: each class is judged by the counts of all the others.

    The parameters are those of `MultinomialNB`, and `norm`, which scales each class's weights to sum to 1.
    As in scikit-learn, the classes' sizes take no part in the score. A `class_prior` that is given does.

    Examples
    --------
    >>> ComplementNB().fit([[2, 0], [0, 2]], ["a", "b"]).predict([[1, 0]]).tolist()
    ['a']
    """

    spec_type = ComplementSpec

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        norm: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    @property
    def feature_all_(self) -> np.ndarray:
        """Each column's sum."""
        return self._part.counts.sum(axis=0)

    @property
    def feature_log_prob_(self) -> np.ndarray:
        """Classes x columns: the weights."""
        return self._part.weights.copy()


class BernoulliNB(SmoothedEstimator):
    """For presence and absence.

    The parameters are those of `MultinomialNB`, and `binarize`: a cell above it is present. With None,
    the cells are 0 and 1 already.

    Examples
    --------
    >>> BernoulliNB().fit([[1, 0], [0, 1]], ["a", "b"]).predict_proba([[5, 0]]).round(2)
    array([[0.8, 0.2]])
    """

    spec_type = BernoulliSpec

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    @property
    def feature_log_prob_(self) -> np.ndarray:
        """Classes x columns: log P(present | class)."""
        return self._part.weights.copy()


class CategoricalNB(SmoothedEstimator):
    """For categories, numbered 0, 1, 2, ... or spelled out.

    The parameters are those of `MultinomialNB`, and `min_categories`: the fewest values that each numbered
    column has, seen or not. A value beyond a column's range is skipped. Fractions are no codes, so where
    there are some, each distinct number is a category.

    Examples
    --------
    >>> CategoricalNB().fit([[0], [0], [1]], list("aab")).category_count_[0].tolist()
    [[2.0, 0.0], [0.0, 1.0]]
    """

    spec_type = CategoricalSpec

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        min_categories: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _source(self, X: Any, y: Any = None, weights: Any = None, schema: Schema | None = None) -> Source:
        if schema is None and not is_sparse(X):
            with suppress(TypeError, ValueError, KeyError):  # X is not a matrix of numbers.
                first = np.asarray(X[:SAMPLE_ROWS])
                first = first.astype(np.float64, casting="unsafe" if first.dtype == object else "same_kind")
                if first.ndim == 2 and (first > np.floor(first)).any() and not (first < 0).any():
                    schema = source_of(X, kinds=dict.fromkeys(range(first.shape[1]), "category")).schema
        return super()._source(X, y, weights, schema)

    @property
    def feature_count_(self) -> np.ndarray:
        raise AttributeError("CategoricalNB has category_count_ instead.")

    @property
    def n_categories_(self) -> np.ndarray:
        return self._part.fractions.n_values[self._part.starts[:-1]]

    @property
    def category_count_(self) -> list[np.ndarray]:
        """For each column, classes x values. Spelled-out values are in sorted order."""
        return self._by_column(self._part.counts)

    @property
    def feature_log_prob_(self) -> list[np.ndarray]:
        """For each column, classes x values: log P(value | class)."""
        share = self._part.fractions
        return self._by_column(log_laplace(share.counts, share.totals, share.alpha, share.n_values))

    def _by_column(self, cells: np.ndarray) -> list[np.ndarray]:
        return [column[:, 1:].copy() for column in np.split(cells, self._part.starts[1:-1], axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical, tags.input_tags.string, tags.input_tags.sparse = True, True, False
        return tags
