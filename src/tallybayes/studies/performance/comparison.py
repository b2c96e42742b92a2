"""Several models on identical folds, each compared with the first."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np
from scipy.special import stdtrit

from tallybayes.errors import OptionError
from tallybayes.models.additive.spec import TallySpec
from tallybayes.models.aode import AodeSpec
from tallybayes.models.naive.spec import NaiveBayesSpec
from tallybayes.models.tan import TanSpec
from tallybayes.studies.performance.cross_validation import CrossValidation, Run, timed
from tallybayes.studies.performance.evaluation import Evaluation
from tallybayes.studies.performance.metrics import (
    SMALLEST_PROBABILITY,
    normalised_mutual_information,
    wilson_interval,
)
from tallybayes.studies.result import Result, name_of
from tallybayes.studies.sample import StudySample
from tallybayes.studies.splitting import describe
from tallybayes.training.model import Spec

SKLEARN_MODELS = ("sklearn-nb", "logistic", "tree", "svm")
"""scikit-learn's classifiers, by their names in `compare --model`."""

Candidate = Any
"""A `Spec`, one of `PEERS`, or a scikit-learn classifier."""


@dataclass(frozen=True)
class Difference:
    """A model's figure less the first model's, with a 95% interval."""

    mean: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class ModelScore:
    """One model on one data set. Each `_std` is over the folds, and None without several of them."""

    model: str
    accuracy: float
    accuracy_std: float | None
    nmi: float
    nmi_std: float | None
    log_loss: float | None
    """None for a model without probabilities."""
    log_loss_std: float | None
    seconds: float
    """To fit and test all the folds."""
    accuracy_difference: Difference | None
    log_loss_difference: Difference | None


@dataclass(frozen=True)
class SplitDesign:
    """How the rows were split."""

    rows: int
    rows_studied: int
    seed: int
    folds: int | None
    """None for a hold-out. For leave-one-out, the number of rows studied."""
    held_out: int
    """The rows that are tested in one repeat."""
    repeats: int
    method: str | None = None
    """In words, where the rows were split by group or by time."""

    @classmethod
    def of(cls, validation: CrossValidation) -> SplitDesign:
        sample, splitting = validation.sample, validation.splitting
        folds = None if splitting.holdout else len(validation.folds) // splitting.repeats
        tested = sum(len(fold.test) for fold in validation.folds) // splitting.repeats
        method = None if splitting.groups is None and splitting.time is None else describe(validation.rounds)
        return cls(sample.n_total, sample.batch.n_rows, sample.seed, folds, tested, splitting.repeats, method)


@dataclass(frozen=True)
class DataSetScores:
    """All the models on one data set."""

    data: str
    design: SplitDesign
    baseline: float
    models: list[ModelScore]


@dataclass(frozen=True)
class Comparison(Result):
    data_sets: list[DataSetScores]
    notes: Sequence[str] = ()
    """What was done in reading the data."""


def shared_options(spec: Spec) -> dict[str, Any]:
    """The options that every model has, where they say how to read the data or weigh the classes."""
    default = type(spec)()
    names = {field.name for field in fields(Spec)} - {"calibration", "classes"}
    return {name: getattr(spec, name) for name in spec.differences(default) if name in names}


def usual_models(samples: Sequence[StudySample], **options: Any) -> list[Spec]:
    """Naive Bayes in its three forms, AODE, TAN and the default, without those that could not differ."""
    specs: list[Spec] = [NaiveBayesSpec(**options)]
    if any(sample.is_too_wide for sample in samples):
        return specs
    if any(sample.schema.width("numeric") for sample in samples):
        specs += [NaiveBayesSpec(numeric=numeric, **options) for numeric in ("kde", "bins")]
    if any(sample.schema.width("numeric") + sample.schema.width("category") > 1 for sample in samples):
        specs += [AodeSpec(**options), TanSpec(**options)]
    return [*specs, TallySpec(**options)]


def compare_models(
    validations: Sequence[CrossValidation],
    models: Sequence[Candidate] | Mapping[str, Candidate],
    announce: Callable[[str, str], None] = lambda data, model: None,
    is_timed: bool = True,
) -> Comparison:
    """Cross-validate every model on every data set. `announce` is told of each run before it starts."""
    if not models:
        raise OptionError("Name at least one model to compare.")
    candidates = list(models.items()) if isinstance(models, Mapping) else [("", model) for model in models]
    data_sets = []
    for validation in validations:
        scores: list[ModelScore] = []
        first = None
        for given, candidate in candidates:
            name, job, has_proba = _runner(candidate, validation, is_timed)
            announce(validation.sample.name, given or name)
            run = job()
            scores.append(_model_score(given or name, run, has_proba, first, validation))
            first = first or (run.evaluation, has_proba)
        baseline = run.evaluation.metrics["baseline"]
        data_sets.append(DataSetScores(validation.sample.name, SplitDesign.of(validation), baseline, scores))
    return Comparison(data_sets, [note for validation in validations for note in validation.sample.notes])


def _runner(
    candidate: Candidate, validation: CrossValidation, is_timed: bool
) -> tuple[str, Callable[[], Run], bool]:
    if isinstance(candidate, Spec):
        return name_of(candidate), partial(validation.run, candidate, is_timed), True
    from tallybayes.studies.performance.sklearn_models import evaluate_sklearn, sklearn_model

    if isinstance(candidate, str) and candidate in SKLEARN_MODELS:
        name, candidate = sklearn_model(candidate, validation.sample)
    elif hasattr(candidate, "fit") and hasattr(candidate, "get_params"):
        name = " ".join(repr(candidate).split())
    else:
        raise OptionError(
            "{value!r} is neither a classifier nor one of {names}.",
            value=candidate,
            names=", ".join(SKLEARN_MODELS),
        )
    return (
        name,
        partial(timed, lambda again: evaluate_sklearn(candidate, validation)),
        hasattr(candidate, "predict_proba"),
    )


def _model_score(
    name: str, run: Run, has_proba: bool, first: tuple[Evaluation, bool] | None, validation: CrossValidation
) -> ModelScore:
    metrics, gaps = run.evaluation.metrics, [None, None]
    if first is not None:
        scores, other = _row_scores(run.evaluation), _row_scores(first[0])
        gaps = [paired_difference(a - b, validation) for a, b in zip(scores, other, strict=True)]  # type: ignore[misc]
    return ModelScore(
        name,
        metrics["accuracy"],
        metrics.get("accuracy_std"),
        metrics["nmi"],
        float(np.std(_fold_nmi(run.evaluation), ddof=1)) if "accuracy_std" in metrics else None,
        metrics["log_loss"] if has_proba else None,
        metrics.get("log_loss_std") if has_proba else None,
        run.seconds,
        gaps[0],
        gaps[1] if has_proba and first and first[1] else None,
    )


def accuracy_interval(evaluation: Evaluation, validation: CrossValidation) -> tuple[float, float]:
    """Wilson's 95% interval, widened to the t interval over the folds where they differ more than that allows."""
    low, high = wilson_interval(evaluation.metrics["accuracy"], validation.independent_rows(evaluation))
    if len(validation.folds) < 5 or validation.is_leave_one_out:  # Too few folds, or rows in each, to tell.
        return low, high
    over_folds = paired_difference(_row_scores(evaluation)[0], validation)
    return max(min(low, over_folds.low), 0), min(max(high, over_folds.high), 1)


def _row_scores(evaluation: Evaluation) -> tuple[np.ndarray, np.ndarray]:
    """Whether each held-out row was right, and its log loss, in the order of the folds."""
    rows, folds, actual, proba = evaluation.tested
    order, true = np.lexsort((rows, folds)), proba[np.arange(len(actual)), actual]
    return (proba.argmax(axis=1) == actual)[order].astype(float), -np.log(true.clip(SMALLEST_PROBABILITY))[
        order
    ]


def _fold_nmi(evaluation: Evaluation) -> list[float]:
    _, folds, actual, proba = evaluation.tested
    n, cells = len(evaluation.classes), actual.astype(np.int64) * proba.shape[1] + proba.argmax(axis=1)
    tables = (np.bincount(cells[folds == fold], minlength=n * n).reshape(n, n) for fold in np.unique(folds))
    return list(map(normalised_mutual_information, tables))


def paired_difference(gaps: np.ndarray, validation: CrossValidation) -> Difference:
    """The mean of some rows' differences, given in the order of the folds.

    Folds share training rows, so their variance is corrected (Nadeau and Bengio, 2003). With one split,
    or one row in each fold, the rows themselves are the pairs.
    """
    sizes = [len(fold.test) for fold in validation.folds]
    pairs, overlap = gaps, 0.0
    if len(sizes) > 1 and not validation.is_leave_one_out:
        pairs = np.array([part.mean() for part in np.split(gaps, np.cumsum(sizes)[:-1])])
        overlap = float(np.mean(sizes) / (validation.sample.batch.n_rows - np.mean(sizes)))
    mean, reach = float(gaps.mean()), np.inf
    if len(pairs) > 1:
        reach = float(
            stdtrit(len(pairs) - 1, 0.975) * np.sqrt((1 / len(pairs) + overlap) * pairs.var(ddof=1))
        )
    return Difference(mean, mean - reach, mean + reach)
