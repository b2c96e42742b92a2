"""The estimators that take any mix of columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.utils import Tags

from tallybayes.data.schema import Kind, Label
from tallybayes.estimators.base import Estimator
from tallybayes.models.additive.spec import TallySpec
from tallybayes.models.aode import AodeSpec
from tallybayes.models.naive.spec import NaiveBayesSpec
from tallybayes.models.tan import TanSpec


class MixedEstimator(Estimator):
    """X is an array, a sparse matrix, a pandas, polars or Arrow table, or a list of texts."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags


class TallyClassifier(MixedEstimator):
    """The default model: a smooth effect for each column, a few pairs, and deeper terms where they clearly help.

    It needs no tuning, is deterministic, and gives calibrated probabilities.

    Parameters
    ----------
    max_order : The most columns in one term. 1 gives effects alone, and 2 adds only pairs.
    monotonic_cst : 1 or -1 for numeric columns as which rises the second of two classes may only become
        more, or less, probable: `{"Income": -1}`, or one value for every column.

    The other parameters are those of `NaiveBayes`.

    Examples
    --------
    >>> X = {"a": list("nnyy") * 10, "b": list("nyny") * 10, "row": range(40)}
    >>> y = ["same", "other", "other", "same"] * 10
    >>> TallyClassifier(kinds={"row": "numeric"}).fit(X, y).score(X, y)
    1.0
    """

    spec_type = TallySpec

    def __init__(
        self,
        *,
        max_order: int = TallySpec.max_order,
        monotonic_cst: Any = None,
        prior: Any = "empirical",
        class_weight: Any = None,
        calibration: str | None = None,
        ngrams: int = TallySpec.ngrams,
        min_count: int = 1,
        clean: bool = True,
        kinds: Mapping[Any, Kind] | None = None,
        classes: Sequence[Label] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    @property
    def loss_curve_(self) -> np.ndarray:
        """The log loss of the training rows at the prior, and after each step of the optimiser."""
        return self._fitted().learned.loss_curve


class NaiveBayes(MixedEstimator):
    """Naive Bayes over numbers, categories, counts, binary columns and texts. Missing cells are skipped.

    Parameters
    ----------
    numeric : "gaussian", "kde" or "bins"
    alpha : Laplace smoothing. It touches the prior only where `prior="smoothed"`.
    ddof : 1 for the sample variance, 0 to divide by n.
    shrink : Pulls a class's variance toward the column's, with weight shrink / (n + shrink).
    bins : "mdl", a number of quantile bins, a list of edges, or a mapping from column names to those.
    keep, keep_by : Use only the best `keep` columns, and words of each text, by "mi" or "chi2".
    prior : "empirical", "smoothed", "uniform", or a mapping from classes to probabilities.
    class_weight : "balanced" or a mapping. It scales only the prior.
    calibration : None, "temperature", "platt" or "isotonic", fitted on out-of-fold scores.
    ngrams, min_count, clean : The longest run of words, the rarest word used, and whether to clean texts.
    presence : Model which words a text has and lacks (Bernoulli), and not how often it has them.
    kinds : Overrides the inferred kind of some columns, as in `{"body": "text"}`.
    classes : Classes to have even without rows.
    n_jobs : Threads. None is every usable core.

    Examples
    --------
    >>> model = NaiveBayes().fit({"x": [1, 3, 5, 7], "box": list("ssll")}, list("aabb"))
    >>> model.predict_proba({"x": [4], "box": ["s"]}).round(2)
    array([[0.75, 0.25]])
    """

    spec_type = NaiveBayesSpec

    def __init__(
        self,
        numeric: str = "gaussian",
        *,
        alpha: float = 1.0,
        ddof: int = 1,
        shrink: float = 0.0,
        bins: Any = "mdl",
        keep: int | None = None,
        keep_by: str = "mi",
        prior: Any = "empirical",
        class_weight: Any = None,
        calibration: str | None = None,
        ngrams: int = 1,
        min_count: int = 1,
        clean: bool = True,
        presence: bool = False,
        kinds: Mapping[Any, Kind] | None = None,
        classes: Sequence[Label] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


class AODE(MixedEstimator):
    """Averaged one-dependence estimators: each column in turn is the parent of all the others.

    Numbers are put in bins. Texts, counts and binary columns join as naive terms.

    Parameters
    ----------
    min_parent_count : A value must have this many rows to be a parent. With no parent, a row gets naive Bayes.
    weighted : Weigh parents by their mutual information with the class (WAODE).
    memory_mb : Where the tables of all parents would take more, only the most informative are kept.

    The other parameters are those of `NaiveBayes`.

    Examples
    --------
    >>> X = {"a": list("nnyy"), "b": list("nyny")}
    >>> AODE().fit(X, ["same", "other", "other", "same"]).predict(X).tolist()
    ['same', 'other', 'other', 'same']
    """

    spec_type = AodeSpec

    def __init__(
        self,
        *,
        min_parent_count: float = 1,
        weighted: bool = False,
        memory_mb: float = 1024,
        alpha: float = 1.0,
        bins: Any = "mdl",
        keep: int | None = None,
        keep_by: str = "mi",
        prior: Any = "smoothed",
        class_weight: Any = None,
        calibration: str | None = None,
        ngrams: int = 1,
        min_count: int = 1,
        clean: bool = True,
        kinds: Mapping[Any, Kind] | None = None,
        classes: Sequence[Label] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


class TAN(MixedEstimator):
    """Tree-augmented naive Bayes: each column depends on the class and on one other column.

    Numbers are put in bins. Texts, counts and binary columns join as naive terms. The parameters are those
    of `NaiveBayes`.

    Examples
    --------
    >>> X = {"a": list("nnyy"), "b": list("nyny")}
    >>> TAN().fit(X, ["same", "other", "other", "same"]).explain(X).labels(0)
    ['a = n given b = n', 'b = n']
    """

    spec_type = TanSpec

    def __init__(
        self,
        *,
        alpha: float = 0.5,
        bins: Any = "mdl",
        keep: int | None = None,
        keep_by: str = "mi",
        prior: Any = "smoothed",
        class_weight: Any = None,
        calibration: str | None = None,
        ngrams: int = 1,
        min_count: int = 1,
        clean: bool = True,
        kinds: Mapping[Any, Kind] | None = None,
        classes: Sequence[Label] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())
