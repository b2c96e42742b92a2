"""Cross-validation of an estimator."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from tallybayes.data.overview import omissions
from tallybayes.data.read.memory import is_dask
from tallybayes.errors import DataError, OptionError
from tallybayes.estimators.base import Estimator
from tallybayes.studies.performance.evaluation import Evaluation, evaluate
from tallybayes.studies.splitting import Splitting
from tallybayes.training.folds import TRAIN_ONLY, UNUSED, ClassCounts, Folds, GivenFolds
from tallybayes.training.passes import read_once


def cross_validate(
    model: Estimator,
    X: Any,
    y: Any,
    cv: Any = 10,
    *,
    holdout: float | None = None,
    seed: int = 0,
    repeats: int = 1,
    sample_weight: Any = None,
    groups: Any = None,
) -> Evaluation:
    """Predict each row by a model that has not seen it. `model` gives the options, and is left as it is.

    `cv` is a number of stratified folds, "loo", a scikit-learn splitter (which is given `groups`), or a list
    of (train, test) row numbers. A `holdout` share is one stratified split instead.

    >>> from tallybayes import NaiveBayes
    >>> cross_validate(NaiveBayes(), [[1], [2], [3], [7], [8], [9]], list("aaabbb"), "loo").metrics["accuracy"]
    1.0
    """
    if not isinstance(model, Estimator):
        raise OptionError("cross_validate takes a tallybayes model, not a {kind}.", kind=type(model).__name__)
    if is_dask(X):
        raise DataError(
            "cross_validate works on one machine. Pass X.compute(), or evaluate the files themselves."
        )
    is_given = hasattr(cv, "get_n_splits") or (isinstance(cv, Iterable) and not isinstance(cv, str))
    if is_given and (holdout is not None or repeats != 1):
        raise OptionError("A splitter makes its own splits, so holdout and repeats do not apply.")
    if groups is not None and not hasattr(cv, "get_n_splits"):
        raise OptionError("groups need a splitter that uses them, such as cv=GroupKFold(5).")
    spec, (source, executor) = model.spec(), model.training_data(X, y, sample_weight)
    source = read_once(source, executor)
    census = ClassCounts.of(source, executor.threads)
    rounds = (
        _given_folds(cv, census, y, groups)
        if is_given
        else Splitting(cv, holdout, seed, repeats).plan(census)
    )
    result = evaluate(spec, source, rounds, executor.threads)
    result.notes[:0] = [*source.notes, *omissions(source.schema)]
    return result


def _given_folds(cv: Any, census: ClassCounts, y: Any, groups: Any) -> list[Folds]:
    """Splits that each train on all their other rows share one count. Any other is a round by itself."""
    if type(cv).__name__ == "LeaveOneOut":
        return Splitting("loo").plan(census)
    n_rows, is_open = census.n_rows, False
    rounds: list[np.ndarray] = []
    n_folds: list[int] = []
    for train, test in cv.split(np.empty((n_rows, 0)), y, groups) if hasattr(cv, "split") else cv:
        roles = np.full(n_rows, UNUSED, np.int32)
        try:
            train, test = np.arange(n_rows)[train], np.arange(n_rows)[test]
        except IndexError:
            raise OptionError("A split must list row numbers from 0 to {last}.", last=n_rows - 1) from None
        roles[train] = TRAIN_ONLY
        if (roles[test] != UNUSED).any() or np.count_nonzero(roles == TRAIN_ONLY) != len(train):
            raise OptionError("A split has a row twice, or both trains and tests on it.")
        roles[test] = 0
        is_whole = not (roles == UNUSED).any()
        if is_open and is_whole and (rounds[-1][test] == TRAIN_ONLY).all():
            rounds[-1][test] = n_folds[-1]
            n_folds[-1] += 1
        else:
            rounds.append(roles)
            n_folds.append(1)
            is_open = is_whole
    if not any((folds >= 0).any() for folds in rounds):
        raise OptionError("cv gave no rows to test.")
    return [GivenFolds(census, n, folds) for n, folds in zip(n_folds, rounds, strict=True)]
