"""The log odds of a card's lines, fitted together: a logistic regression on the bins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tallybayes.models.additive.bases import LINE, NOISE, Basis
from tallybayes.models.additive.design import Design
from tallybayes.models.additive.histograms import look_up
from tallybayes.models.additive.likelihood import Likelihood
from tallybayes.models.additive.newton import SmoothFit
from tallybayes.models.additive.terms import BIAS, Term
from tallybayes.models.scorecard.binning import Effect, monotonic
from tallybayes.models.scorecard.lines import CardLines
from tallybayes.scoring.description import Axis
from tallybayes.scoring.features import Feature, Features

STEPS_FROM_PRIOR, STEPS_FROM_GUESS = 8, 2


@dataclass(frozen=True, eq=False)
class LogOdds:
    """What a card learns, before it is scaled to points: the log odds of the second class."""

    bias: float
    """What is added to those of the prior."""
    lines: np.ndarray
    """For all the lines, end to end. Each column's have a mean of 0 over the training rows."""

    @classmethod
    def of(cls, card: CardLines, bias: float, effects: Sequence[Effect]) -> "LogOdds":
        """From the result of `regress`. A column that must be monotonic is made so."""
        columns = []
        for f, effect in enumerate(effects):
            log_odds, bins = effect.log_odds.copy(), slice(card.n_bins(f))
            log_odds[bins] = monotonic(log_odds[bins], effect.curvature[bins], card.signs[f])
            mean = effect._replace(log_odds=log_odds).mean
            columns.append(log_odds - mean)
            bias += mean
        return cls(float(bias), np.concatenate([np.empty(0), *columns]))


def regress(
    codes: np.ndarray, variances: Sequence[np.ndarray], likelihood: Likelihood, guess: LogOdds | None = None
) -> tuple[float, list[Effect]]:
    """The bias and each column's effect. `codes` is columns x rows: each row's line, or -1 where it has none."""
    if not len(variances):
        return 0.0, []
    features = Features.of([Feature("category", f, values=range(len(v))) for f, v in enumerate(variances)])
    design = Design(features, (codes + 1).astype(np.uint32), likelihood)
    fit = start(design, [_term(f, of_lines) for f, of_lines in enumerate(variances)])
    fixed = np.full_like(fit.variances, 1e-6)
    fixed[:, LINE] = 1
    fit = replace(fit if guess is None else _moved_to(fit, guess), variances=fixed)
    fit = fit.improved(STEPS_FROM_PRIOR if guess is None else STEPS_FROM_GUESS, learn_variances=False)
    bias, effects = effects_of(fit, [design.counts_of(f)[:, :-1] for f in range(len(features))])
    return bias, [effect.at(slice(1, None)) for effect in effects]


def _moved_to(fit: SmoothFit, guess: LogOdds) -> SmoothFit:
    coefficients, smoother = fit.coefficients.copy(), fit.smoother
    coefficients[0, 0] = guess.bias
    coefficients[0, np.delete(np.arange(smoother.n_weights), smoother.function_starts[:-1])] = guess.lines
    scores = fit.prediction.scores + look_up(fit.cells, smoother.tables(coefficients))
    return replace(fit, coefficients=coefficients, prediction=fit.likelihood.predict(scores))


def start(design: Design, terms: list[Term]) -> SmoothFit:
    """Terms that add nothing yet to the prior."""
    likelihood = design.likelihood
    return SmoothFit.start(design, terms, np.repeat(likelihood.log_prior, len(likelihood.labels), axis=0))


def effects_of(fit: SmoothFit, counts: Sequence[np.ndarray]) -> tuple[float, list[Effect]]:
    """The bias and each term's effect, given the rows of each class in its cells. An effect's mean is 0."""
    curvatures = fit.by_cell(fit.likelihood.derivatives(fit.prediction.proba)[1])
    bias, *arrays = fit.smoother.split(np.vstack([fit.tables, curvatures], dtype=np.float64))
    effects = [Effect(both[0], both[1], rows.sum(axis=0)) for both, rows in zip(arrays, counts, strict=True)]
    centred = [effect._replace(log_odds=effect.log_odds - effect.mean) for effect in effects]
    return float(bias[0, 0]) + sum(effect.mean for effect in effects), centred


def _term(f: int, variances: np.ndarray) -> Term:
    """A free score for each line, with its prior variance. The first cell is for rows that have no line."""
    functions, spectra = np.eye(len(variances) + 1), np.zeros((NOISE, len(variances) + 1))
    functions[0], spectra[LINE, 1:] = 1, variances
    return BIAS._replace(axes=(Axis(f),), across=Basis(functions, spectra))
