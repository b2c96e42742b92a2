"""The studies from Python: ordinary X, y and estimators in, plain data out."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from tallybayes.data.batch import Batch, Labels
from tallybayes.data.read.containers import is_scalar
from tallybayes.data.read.memory import source_of
from tallybayes.data.read.targets import label_array, target_column
from tallybayes.data.schema import Column, Label
from tallybayes.data.source import Source
from tallybayes.errors import DataError, OptionError
from tallybayes.estimators.base import Estimator
from tallybayes.estimators.splits import prepared
from tallybayes.language import check_language
from tallybayes.messages import language, speaking
from tallybayes.models.additive.spec import TallySpec
from tallybayes.models.naive.single_kind import SingleKindSpec
from tallybayes.models.naive.spec import NaiveBayesSpec
from tallybayes.scoring.policy import Policy
from tallybayes.studies.analysis import analyse
from tallybayes.studies.data import words
from tallybayes.studies.data.columns import Columns
from tallybayes.studies.data.inspection import DRAWN, Inspection, inspect_columns
from tallybayes.studies.explanation import nomogram, reasons
from tallybayes.studies.performance import comparison, curves, dropping, sweeps
from tallybayes.studies.performance.cross_validation import CrossValidation
from tallybayes.studies.performance.evaluation import Evaluation
from tallybayes.studies.sample import sample_for_study
from tallybayes.studies.splitting import Splitting
from tallybayes.training.executor import Threads
from tallybayes.training.model import Spec

Models = Sequence[Any] | Mapping[str, Any]
"""tallybayes estimators, scikit-learn classifiers, or "sklearn-nb", "logistic", "tree" and "svm"."""


class Study:
    """Data, a model and one set of folds. Each method is a study, whose result `tallybayes.figure` draws.

    Parameters
    ----------
    model : `TallyClassifier` (the default), `NaiveBayes`, `AODE` or `TAN`. It gives the options, and is left
        as it is. Where none is given, the studies of naive Bayes' own settings use `NaiveBayes()`.
    cv, holdout, seed, repeats, groups, time : As for `cross_validate`. Without `cv`: 10 folds, 5 for large data, and
        leave-one-out under 50 rows.
    rows : Study a stratified sample of so many rows, or "all". By default, the limit follows from the work.
    continuous : `y` holds measurements. They can only be inspected.
    name, target : What to call the data and `y`.

    Examples
    --------
    >>> import tallybayes as tb
    >>> iris = tb.read_data("example:iris")
    >>> study = Study(iris.X, iris.y, tb.NaiveBayes())
    >>> len(study.drop_columns().without), study.mistakes().n_tested
    (4, 150)
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        model: Estimator | None = None,
        *,
        cv: int | str | None = None,
        holdout: float | None = None,
        seed: int = 0,
        repeats: int = 1,
        groups: Any = None,
        time: Any = None,
        rows: int | str | None = None,
        continuous: bool = False,
        name: str = "X",
        target: str | None = None,
    ) -> None:
        if y is None:
            raise DataError("A study needs y: the label of each row.")
        self._spec = TallySpec() if model is None else _spec_of(model)
        self._naive = NaiveBayesSpec() if model is None else self._spec
        self._splitting = Splitting(cv, holdout, seed, repeats)
        self._call = {
            "model": model,
            "cv": cv,
            "holdout": holdout,
            "repeats": repeats,
            "seed": seed,
            "rows": rows,
            "groups": groups if groups is None or is_scalar(groups) else ...,
            "time": time if time is None or is_scalar(time) else ...,
        }
        self._threads = Threads(model and model.n_jobs)
        kinds = self._spec.kinds
        source = _measured(source_of(X, kinds=kinds), y) if continuous else source_of(X, y, kinds=kinds)
        if not continuous:
            source, self._splitting = prepared(source, X, self._splitting, groups, time, self._threads)
        column = Column(target or target_column(y, ("",)).name, "numeric" if continuous else "category")
        source = replace(source, name=name, schema=replace(source.schema, target=column))
        self._sample = sample_for_study(source, self._threads, rows, seed)

    @cached_property
    def _validation(self) -> CrossValidation:
        return CrossValidation(self._sample, self._threads, self._splitting)

    def inspect(self, columns: int = DRAWN) -> Inspection:
        """The data's profile, findings, ranking, distributions, correlations, regressions and words."""
        return inspect_columns(Columns(self._sample, self._threads), columns)

    def evaluate(self) -> Evaluation:
        """The held-out predictions for the rows studied, and their metrics."""
        return self._validation.with_entities(self._spec)

    def compare(self, models: Models | None = None) -> comparison.Comparison:
        """Models on these folds, each against the first. By default, all of tallybayes' own."""
        return compare([self], models)

    def alpha(self, values: Sequence[float] = sweeps.ALPHAS) -> sweeps.Sweep:
        """Accuracy against the smoothing: by default 20 values from 0.01 to 10."""
        return sweeps.sweep_alpha(self._validation, self._naive, values)

    def columns_kept(self, values: Sequence[int] | None = None) -> sweeps.Sweep:
        """Accuracy and calibration against the number of columns, or words, that are kept."""
        return sweeps.sweep_kept(self._validation, self._naive, values)

    def drop_columns(self) -> dropping.Dropped:
        """Accuracy and log loss without each column in turn."""
        return dropping.drop_columns(self._validation, self._naive)

    def priors(self) -> sweeps.Contrast:
        """The empirical prior against a uniform one."""
        return sweeps.contrast_priors(self._validation, self._naive)

    def cleaning(self) -> sweeps.Contrast:
        """Raw against cleaned text."""
        return sweeps.contrast_cleaning(self._validation, self._naive)

    def curves(self) -> curves.Curves:
        """ROC, precision-recall and reliability, before and after calibration."""
        return curves.performance_curves(self._validation, curves.before_and_after(self._spec, self._sample))

    def learning_curve(self, shares: Sequence[float] | None = None) -> sweeps.Sweep:
        """Accuracy against the rows learned: these shares of each fold's training rows, and all of them."""
        return sweeps.learning_curve(self._validation, self._spec, shares)

    def loss_curve(self) -> sweeps.LossCurve:
        """The default model's training loss at each step of its optimiser."""
        return sweeps.loss_curve(self._validation.fit(self._spec))

    def drivers(self) -> reasons.Drivers:
        """The columns by how far they move the scores."""
        return reasons.rank_drivers(self._validation, self._spec)

    def mistakes(self, n: int = 6) -> reasons.Mistakes:
        """The `n` rows that were wrong by the widest margin, each with its evidence."""
        return reasons.worst_mistakes(self._validation, self._spec, n)

    def top_words(self, n: int = 10) -> words.TopWords:
        """The `n` most telling words of each class."""
        return words.top_words(self._validation.sample, self._naive, self._threads, n)

    def nomogram(self, classes: tuple[Label, Label] | None = None) -> nomogram.Nomogram:
        """Naive Bayes as rulers of points, for the first of two `classes` against the second."""
        return nomogram.build_nomogram(self._validation, self._naive, classes)

    def report(
        self,
        path: str | os.PathLike[str],
        lang: str | None = None,
        figures: str | os.PathLike[str] | None = None,
        *,
        title: str = "",
        author: str = "",
        costs: Any = None,
        threshold: Any = None,
        sure: float | None = None,
    ) -> None:
        """Write the report as .html or .docx, and its figures as PNG and SVG into the folder `figures`.

        `costs`, `threshold` and `sure` are as in `decide`.
        """
        from tallybayes.report.documents import document_of
        from tallybayes.report.publishing import publish

        lang = check_language(lang) or language()
        analysis = analyse(self._validation, self._spec, policy=Policy(costs, threshold, sure))
        keywords = {"costs": costs, "threshold": threshold, "sure": sure}
        keywords |= {"title": title or None, "author": author or None}
        more = "".join(f", {name}={value!r}" for name, value in keywords.items() if value is not None)
        given = (
            f"{name}={name if value is ... else repr(value)}"
            for name, value in self._call.items()
            if value is not None
        )
        call = " ".join(
            f"tallybayes.Study(X, y, {', '.join(given)}).report({Path(path).name!r}, {lang!r}{more})".split()
        )
        with speaking(lang):
            document = document_of(analysis, call, title, author)
            publish(document, Path(path), None if figures is None else Path(figures))


def compare(studies: Sequence[Study], models: Models | None = None) -> comparison.Comparison:
    """Several models on each of several data sets, against the first model.

    >>> import tallybayes as tb
    >>> iris = tb.read_data("example:iris")
    >>> result = compare([Study(iris.X, iris.y, name="iris")], [tb.NaiveBayes(), tb.AODE()])
    >>> [score.model for score in result.data_sets[0].models]
    ['nb', 'aode']
    """
    if (
        not isinstance(studies, Sequence)
        or not studies
        or not all(isinstance(study, Study) for study in studies)
    ):
        raise OptionError("compare takes a list of studies, as in compare([Study(X, y)], models).")
    validations = [study._validation for study in studies]
    if models is None:
        models = comparison.usual_models([validation.sample for validation in validations])
    elif isinstance(models, Mapping):
        models = {str(name): _candidate(model) for name, model in models.items()}
    else:
        models = list(map(_candidate, models))
    for spec in models.values() if isinstance(models, Mapping) else models:
        if (
            isinstance(spec, Spec)
            and spec.kinds
            and any(spec.kinds != study._spec.kinds for study in studies)
        ):
            raise OptionError("All the models see the same columns, so give kinds to the Study's own model.")
    return comparison.compare_models(validations, models)


def _candidate(model: Any) -> Any:
    """The classes with scikit-learn's names take prepared numbers, as scikit-learn's own do."""
    is_mixed = isinstance(model, Estimator) and not issubclass(model.spec_type, SingleKindSpec)
    return model.spec() if is_mixed else model


def _spec_of(model: Any) -> Spec:
    if not isinstance(spec := _candidate(model), Spec):
        raise OptionError(
            "A study takes a TallyClassifier, NaiveBayes, AODE or TAN, not a {kind}.",
            kind=type(model).__name__,
        )
    return spec


def _measured(source: Source, y: Any) -> Source:
    try:
        values = np.asarray(label_array(y), np.float64)
    except (TypeError, ValueError):
        raise DataError("A continuous y must hold one number for each row.") from None
    if len(values) != source.n_rows:
        raise DataError("X has {n} rows, and y has {m}.", n=source.n_rows, m=len(values))
    return source.changed(partial(_with_values, values))


def _with_values(values: np.ndarray, batch: Batch) -> Batch:
    targets = values[batch.first_row or 0 :][: batch.n_rows]
    distinct = np.unique(targets[np.isfinite(targets)])
    codes = np.where(np.isfinite(targets), np.searchsorted(distinct, targets), -1)
    return replace(batch, labels=Labels(codes.astype(np.int32), tuple(distinct.tolist())))
