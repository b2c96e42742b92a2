"""Measuring an estimator: by cross-validation, or on separate rows."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from tallybayes.data.overview import omissions
from tallybayes.data.read.memory import is_dask
from tallybayes.errors import DataError, OptionError, TallyWarning
from tallybayes.estimators.base import Estimator
from tallybayes.estimators.splits import prepared
from tallybayes.scoring.policy import Policy
from tallybayes.studies.performance import held_out
from tallybayes.studies.performance.evaluation import Evaluation
from tallybayes.studies.splitting import Splitting
from tallybayes.training.folds import TRAIN_ONLY, UNUSED, ClassCounts, Folds, GivenFolds, LeaveOneOut
from tallybayes.training.passes import read_once


def cross_validate(
    model: Estimator,
    X: Any,
    y: Any,
    cv: Any = None,
    *,
    holdout: float | None = None,
    seed: int = 0,
    repeats: int = 1,
    sample_weight: Any = None,
    groups: Any = None,
    time: Any = None,
    costs: Any = None,
    threshold: Any = None,
    sure: float | None = None,
) -> Evaluation:
    """Predict each row by a model that has not seen it. `model` gives the options, and is left as it is.

    `cv` is a number of stratified folds (by default 10), "loo", a scikit-learn splitter, or a list of
    (train, test) row numbers. A `holdout` share is one stratified split instead.

    `groups` keeps the rows of each value in one fold, and `time` tests on the latest rows. Each is a column's
    name or a value for each row. Without them, a column that seems to name an entity gets a warning, and the
    figures for new entities are in the result's `by_entity`. `costs`, `threshold` and `sure` are as in `decide`.

    >>> from tallybayes import NaiveBayes
    >>> cross_validate(NaiveBayes(), [[1], [2], [3], [7], [8], [9]], list("aaabbb"), "loo").metrics["accuracy"]
    1.0
    """
    _check("cross_validate", model, X)
    is_splitter = hasattr(cv, "get_n_splits")
    is_given = is_splitter or (isinstance(cv, Iterable) and not isinstance(cv, str))
    if is_given and (holdout is not None or repeats != 1):
        raise OptionError("A splitter makes its own splits, so holdout and repeats do not apply.")
    if is_given and (time is not None or (groups is not None and not is_splitter)):
        raise OptionError("cv gives its own splits, so groups and time do not apply. Leave cv out.")
    spec, (source, executor) = model.spec(), model.training_data(X, y, sample_weight)
    recording, threads = held_out.Recording(Policy(costs, threshold, sure)), executor.threads
    if is_given:
        if isinstance(groups, str):
            source, by_name = prepared(source, X, Splitting(), groups, None, threads)
            groups = np.concatenate([batch.keys[str(by_name.groups)] for batch in source])
        source = read_once(source, executor)
        rounds = _given_folds(cv, ClassCounts.of(source, threads), y, groups)
        result = held_out.evaluate(spec, source, rounds, threads, recording)
    else:
        source, splitting = prepared(source, X, Splitting(cv, holdout, seed, repeats), groups, time, threads)
        source = read_once(source, executor)
        result = held_out.evaluate_split(
            spec, source, ClassCounts.of(source, threads), splitting, threads, recording
        )
    result.notes[:0] = [*source.notes, *omissions(source.schema)]
    for note in result.entity_warnings:
        warnings.warn(note, TallyWarning, stacklevel=2)
    return result


def evaluate(
    model: Estimator, X: Any, y: Any, *, costs: Any = None, threshold: Any = None, sure: float | None = None
) -> Evaluation:
    """Measure a fitted model on rows that it has not seen. The result is like that of `cross_validate`.

    >>> from tallybayes import NaiveBayes
    >>> model = NaiveBayes().fit([[1], [2], [8], [9]], list("aabb"))
    >>> evaluate(model, [[0], [7], [3]], list("abb")).confusion.tolist()
    [[1, 0], [1, 1]]
    """
    _check("evaluate", model, X)
    source, executor = model.training_data(X, y, None, model.schema_)
    source, threads = read_once(replace(source, name="X"), executor), executor.threads
    recording = held_out.Recording(Policy(costs, threshold, sure))
    result = held_out.evaluate_on(model.model_, source, ClassCounts.of(source, threads), threads, recording)
    result.notes[:0] = source.notes
    return result


def _check(function: str, model: Any, X: Any) -> None:
    if not isinstance(model, Estimator):
        raise OptionError(
            "{function} takes a tallybayes model, not a {kind}.", function=function, kind=type(model).__name__
        )
    if is_dask(X):
        raise DataError(
            "{function} works on one machine. Pass X.compute(), or evaluate the files themselves.",
            function=function,
        )


def _given_folds(cv: Any, class_counts: ClassCounts, y: Any, groups: Any) -> list[Folds]:
    """Splits that each train on all their other rows share one count. Any other is a round by itself."""
    if type(cv).__name__ == "LeaveOneOut":
        return [LeaveOneOut(class_counts, class_counts.n_rows)]
    n_rows, is_open = class_counts.n_rows, False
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
    return [GivenFolds(class_counts, n, folds) for n, folds in zip(n_folds, rounds, strict=True)]
