"""Held-out figures as one thing changes: alpha, the columns kept, the rows, the prior or the cleaning."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tallybayes.errors import DataError, OptionError
from tallybayes.models.naive.spec import NaiveBayesSpec
from tallybayes.studies.performance.cross_validation import CrossValidation
from tallybayes.studies.performance.evaluation import Evaluation
from tallybayes.studies.performance.metrics import RunningMetrics
from tallybayes.studies.result import Result, name_of
from tallybayes.tallies.words import WordCounts
from tallybayes.training.incremental import with_spec
from tallybayes.training.model import Model, Spec

ALPHAS = tuple(np.geomspace(0.01, 10, 20).tolist())
SHARES, SHARES_OF_MANY, MANY_ROWS = (1 / 16, 1 / 8, 1 / 4, 1 / 2), (1 / 27, 1 / 9, 1 / 3), 10_000
N_SIZES = 12


@dataclass(frozen=True)
class Sweep(Result):
    """Held-out figures for each value."""

    model: str
    varied: Literal["alpha", "keep", "rows"]
    values: list[float]
    accuracy: list[float]
    log_loss: list[float]
    calibration_error: list[float]

    @property
    def best(self) -> float:
        """The most accurate value. Among equals, the one with the lowest log loss."""
        return min(zip(np.negative(self.accuracy), self.log_loss, self.values, strict=True))[2]


@dataclass(frozen=True)
class Contrast(Result):
    """Two settings on the same folds."""

    model: str
    varied: Literal["prior", "clean"]
    settings: dict[str, Evaluation]


@dataclass(frozen=True)
class LossCurve(Result):
    """What the optimiser of the default model's weights saw at each step. It is no held-out figure."""

    model: str
    losses: list[float]


def sweep_alpha(validation: CrossValidation, spec: Spec, values: Sequence[float] = ALPHAS) -> Sweep:
    """Smooth each fold's one tally with every alpha."""
    if not spec.smooths(validation.sample.schema):
        raise OptionError(
            "alpha smooths counts, and here {model} has none to smooth. Try NaiveBayes(numeric='bins').",
            model=spec.title,
        )
    specs = [replace(spec, alpha=float(value)) for value in values]  # type: ignore[call-arg]
    return _sweep(spec, "alpha", values, _rescored(validation, spec, specs, with_spec))


def sweep_kept(validation: CrossValidation, spec: Spec, values: Sequence[int] | None = None) -> Sweep:
    """Keep only the best columns, and as many words of each text. Each fold ranks them for itself."""
    if "keep" not in spec.counting_options:
        raise OptionError("{model} has no option keep. NaiveBayes, AODE and TAN have.", model=spec.title)
    if values is None:
        most = _candidates(validation, spec)
        sizes = np.geomspace(1, most, N_SIZES).round() if most > 2 * N_SIZES else np.arange(1, most + 1)
        values = np.unique(sizes).astype(int).tolist()
    specs = [replace(spec, keep=value) for value in values]  # type: ignore[call-arg]
    if spec.is_naive and specs:  # It counts every column, and chooses in the scorer.
        metrics = _rescored(validation, specs[0], specs, lambda model, variant: replace(model, spec=variant))
    else:
        metrics = [validation.evaluate(variant, afresh=True).metrics for variant in specs]
    return _sweep(replace(spec, keep=None), "keep", values, metrics)  # type: ignore[call-arg]


def _candidates(validation: CrossValidation, spec: Spec) -> int:
    schema = validation.sample.schema
    sizes = [
        schema.width("numeric") + schema.width("category"),
        schema.width("count"),
        schema.width("binary"),
    ]
    if schema.width("text"):
        parts = validation.fit(NaiveBayesSpec(ngrams=spec.ngrams, clean=spec.clean)).tally.parts.values()
        sizes += [len(part.vocabulary) for part in parts if isinstance(part, WordCounts)]
    return max(1, *sizes)


def _rescored(
    validation: CrossValidation, fitted: Spec, specs: Sequence[Spec], change: Callable[[Model, Spec], Model]
) -> list[dict[str, float]]:
    if fitted.calibration is not None:  # A calibration belongs to the scores that it was fitted on.
        return [validation.evaluate(spec, afresh=True).metrics for spec in specs]
    totals = [RunningMetrics(len(validation.sample.classes)) for _ in specs]
    for fold, model in validation.models(fitted):
        test = fold.held_out
        for running, spec in zip(totals, specs, strict=True):
            changed = change(model, replace(spec, classes=model.spec.classes, kinds=model.spec.kinds))
            running.add(fold.actual, changed.scorer.proba(test))
    return [running.metrics() for running in totals]


def learning_curve(validation: CrossValidation, spec: Spec, shares: Sequence[float] | None = None) -> Sweep:
    """Train each fold on growing shares of its rows, and on all. The values are the mean rows learned."""
    if shares is None:
        shares = SHARES if validation.sample.batch.n_rows < MANY_ROWS else SHARES_OF_MANY
    if not all(0 < share < 1 for share in shares):
        raise OptionError("shares must lie between 0 and 1, not {value!r}.", value=shares)
    sample, by_size = validation.sample, {}
    shuffled = np.random.default_rng(sample.seed).random(sample.batch.n_rows)
    for share in sorted(shares):
        running, sizes = RunningMetrics(len(sample.classes)), []
        for fold in validation.folds:
            train = _first_of_each_class(fold.train, sample.actual, shuffled, share)
            proba = validation.fit(spec, sample.batch[train]).scorer.proba(fold.held_out)
            running.add(fold.actual, proba)
            sizes.append(len(train))
        by_size[round(np.mean(sizes))] = running.metrics()
    whole = np.mean([len(fold.train) for fold in validation.folds])
    by_size[round(whole)] = validation.run(spec).evaluation.metrics
    return _sweep(spec, "rows", list(by_size), list(by_size.values()))


def _first_of_each_class(rows: np.ndarray, actual: np.ndarray, keys: np.ndarray, share: float) -> np.ndarray:
    rows = rows[np.lexsort((keys[rows], actual[rows]))]
    codes = actual[rows]
    rank = np.arange(len(rows)) - np.searchsorted(codes, codes)
    return np.sort(rows[rank < np.ceil(share * np.bincount(codes))[codes]])


def _sweep(
    spec: Spec, varied: Literal["alpha", "keep", "rows"], values: Sequence[float], metrics: Sequence[dict]
) -> Sweep:
    if not len(values):
        raise OptionError("A sweep needs at least one value.")
    figures = ([point[name] for point in metrics] for name in ("accuracy", "log_loss", "calibration_error"))
    return Sweep(name_of(spec), varied, list(values), *figures)


def contrast_priors(validation: CrossValidation, spec: Spec) -> Contrast:
    """The prior as the classes' shares, against the same prior for all."""
    if not spec.is_naive or spec.calibration is not None:
        settings = {
            prior: validation.evaluate(replace(spec, prior=prior)) for prior in ("empirical", "uniform")
        }
        return Contrast(name_of(spec), "prior", settings)
    answers: dict[str, list] = {"empirical": [], "uniform": []}
    for fold, model in validation.models(spec):
        test = fold.held_out
        for prior, by_fold in answers.items():
            by_fold.append((fold, with_spec(model, replace(model.spec, prior=prior)).scorer.proba(test)))
    return Contrast(
        name_of(spec), "prior", {prior: validation.score(by_fold) for prior, by_fold in answers.items()}
    )


def contrast_cleaning(validation: CrossValidation, spec: Spec) -> Contrast:
    """Words as they stand between spaces, against cleaned words."""
    if not validation.sample.schema.width("text"):
        raise DataError("{data} has no text column to clean.", data=validation.sample.name)
    settings = {
        name: validation.evaluate(replace(spec, clean=name == "cleaned")) for name in ("raw", "cleaned")
    }
    return Contrast(name_of(replace(spec, clean=True)), "clean", settings)


def loss_curve(model: Model) -> LossCurve:
    """The loss at each step of fitting the default model's weights."""
    if not hasattr(model.learned, "loss_curve"):
        raise OptionError(
            "{model} only counts, so it has no loss curve. TallyClassifier has one.", model=model.spec.title
        )
    return LossCurve(name_of(model.spec), np.asarray(model.learned.loss_curve).tolist())
