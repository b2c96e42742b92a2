"""Did my change help? Several models on identical folds, each against the first."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np
from scipy.special import stdtrit

from tallybayes.errors import OptionError
from tallybayes.models.aode import AodeSpec
from tallybayes.models.default.spec import TallySpec
from tallybayes.models.naive_bayes import NaiveBayesSpec
from tallybayes.models.spec import Spec
from tallybayes.models.tan import TanSpec
from tallybayes.studies.bench import Bench, Run, name_of, timed
from tallybayes.studies.performance.evaluation import Evaluation
from tallybayes.studies.performance.metrics import SMALLEST_PROBABILITY, normalised_mutual_information
from tallybayes.studies.result import Result
from tallybayes.studies.rows import Rows

PEERS = ("sklearn-nb", "logistic", "tree", "svm")
"""scikit-learn's classifiers, by their names in `compare --model`."""

Entrant = Any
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
class Standing:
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
class Design:
    """How the rows were split."""

    rows: int
    rows_studied: int
    seed: int
    folds: int | None
    """None for a hold-out. For leave-one-out, the number of rows studied."""
    held_out: int
    """The rows that are tested in one repeat."""
    repeats: int

    @classmethod
    def of(cls, bench: Bench) -> Design:
        rows, repeats = bench.rows, len(bench.rounds)
        folds = None if bench.holdout else bench.rounds[0].n_folds
        tested = sum(len(fold.test) for fold in bench.folds) // repeats
        return cls(rows.n_total, rows.batch.n_rows, rows.seed, folds, tested, repeats)


@dataclass(frozen=True)
class Contest:
    """All the models on one data set."""

    data: str
    design: Design
    baseline: float
    models: list[Standing]


@dataclass(frozen=True)
class Comparison(Result):
    data_sets: list[Contest]


def shared_options(spec: Spec) -> dict[str, Any]:
    """The options that every model has, where they say how to read the data or weigh the classes."""
    default = type(spec)()
    names = {field.name for field in fields(Spec)} - {"calibration", "classes"}
    return {name: getattr(spec, name) for name in spec.differences(default) if name in names}


def usual_models(rows: Sequence[Rows], **options: Any) -> list[Spec]:
    """Naive Bayes in its three forms, AODE, TAN and the default, without those that could not differ."""
    specs: list[Spec] = [NaiveBayesSpec(**options)]
    if any(own.is_too_wide for own in rows):
        return specs
    if any(own.schema.width("numeric") for own in rows):
        specs += [NaiveBayesSpec(numeric=numeric, **options) for numeric in ("kde", "bins")]
    if any(own.schema.width("numeric") + own.schema.width("category") > 1 for own in rows):
        specs += [AodeSpec(**options), TanSpec(**options)]
    return [*specs, TallySpec(**options)]


def compare_models(
    benches: Sequence[Bench],
    models: Sequence[Entrant] | Mapping[str, Entrant],
    announce: Callable[[str, str], None] = lambda data, model: None,
) -> Comparison:
    """Run every model on every bench. `announce` is told of each run before it starts."""
    if not models:
        raise OptionError("Name at least one model to compare.")
    entrants = list(models.items()) if isinstance(models, Mapping) else [("", model) for model in models]
    contests = []
    for bench in benches:
        standings: list[Standing] = []
        first = None
        for given, entrant in entrants:
            name, job, has_proba = _entered(entrant, bench)
            announce(bench.rows.name, given or name)
            run = job()
            standings.append(_standing(given or name, run, has_proba, first, bench))
            first = first or (run.evaluation, has_proba)
        baseline = run.evaluation.metrics["baseline"]
        contests.append(Contest(bench.rows.name, Design.of(bench), baseline, standings))
    return Comparison(contests)


def _entered(entrant: Entrant, bench: Bench) -> tuple[str, Callable[[], Run], bool]:
    if isinstance(entrant, Spec):
        return name_of(entrant), partial(bench.run, entrant), True
    from tallybayes.studies.performance.peers import evaluate_peer, peer

    if isinstance(entrant, str) and entrant in PEERS:
        name, entrant = peer(entrant, bench.rows)
    elif hasattr(entrant, "fit") and hasattr(entrant, "get_params"):
        name = " ".join(repr(entrant).split())
    else:
        raise OptionError(f"{entrant!r} is neither a classifier nor one of {', '.join(PEERS)}.")
    return (
        name,
        partial(timed, lambda again: evaluate_peer(entrant, bench)),
        hasattr(entrant, "predict_proba"),
    )


def _standing(
    name: str, run: Run, has_proba: bool, first: tuple[Evaluation, bool] | None, bench: Bench
) -> Standing:
    metrics, gaps = run.evaluation.metrics, [None, None]
    if first is not None:
        own, other = _row_scores(run.evaluation), _row_scores(first[0])
        gaps = [paired_difference(a - b, bench) for a, b in zip(own, other, strict=True)]  # type: ignore[misc]
    return Standing(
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


def gain_over_baseline(evaluation: Evaluation, bench: Bench) -> Difference:
    """The accuracy less that of always naming the largest class."""
    actual = np.concatenate([bench.rows.actual[fold.test] for fold in bench.folds])
    return paired_difference(_row_scores(evaluation)[0] - (actual == evaluation.majority), bench)


def _row_scores(evaluation: Evaluation) -> tuple[np.ndarray, np.ndarray]:
    """Whether each held-out row was right, and its log loss, in the order of the bench's folds."""
    rows, folds, actual, proba = evaluation.tested
    order, own = np.lexsort((rows, folds)), proba[np.arange(len(actual)), actual]
    return (proba.argmax(axis=1) == actual)[order].astype(float), -np.log(own.clip(SMALLEST_PROBABILITY))[
        order
    ]


def _fold_nmi(evaluation: Evaluation) -> list[float]:
    _, folds, actual, proba = evaluation.tested
    n, cells = len(evaluation.classes), actual.astype(np.int64) * proba.shape[1] + proba.argmax(axis=1)
    tables = (np.bincount(cells[folds == fold], minlength=n * n).reshape(n, n) for fold in np.unique(folds))
    return list(map(normalised_mutual_information, tables))


def paired_difference(gaps: np.ndarray, bench: Bench) -> Difference:
    """The mean of some rows' differences, given in the order of the bench's folds.

    Folds share training rows, so their variance is corrected (Nadeau and Bengio, 2003). With one split,
    or one row in each fold, the rows themselves are the pairs.
    """
    sizes = [len(fold.test) for fold in bench.folds]
    pairs, overlap = gaps, 0.0
    if len(sizes) > 1 and not bench.is_leave_one_out:
        pairs = np.array([own.mean() for own in np.split(gaps, np.cumsum(sizes)[:-1])])
        overlap = float(np.mean(sizes) / (bench.rows.batch.n_rows - np.mean(sizes)))
    mean, reach = float(gaps.mean()), np.inf
    if len(pairs) > 1:
        reach = float(
            stdtrit(len(pairs) - 1, 0.975) * np.sqrt((1 / len(pairs) + overlap) * pairs.var(ddof=1))
        )
    return Difference(mean, mean - reach, mean + reach)
