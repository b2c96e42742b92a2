"""Fitting the smooth terms: Newton steps on the log posterior, each solved by conjugate gradients."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from tallybayes.models.additive.design import Design
from tallybayes.models.additive.histograms import histogram, look_up
from tallybayes.models.additive.likelihood import Likelihood, Prediction
from tallybayes.models.additive.posterior import Posterior, Smoother
from tallybayes.models.additive.terms import BIAS, FIRST_VARIANCES, Term

N_ITERATIONS, TOLERANCE = 4, 1e-3
"""Conjugate gradients stop after so many iterations, or when the squared gradient has fallen to this share."""
CONVERGED, LONGEST = 1e-4, 100.0
"""They also stop where so little loss is left to gain, or the step would be so many times the terms' own.

The terms' constants can cancel each other, and rounding would otherwise send a step far along that flat direction.
"""


@dataclass(frozen=True, eq=False)
class SmoothFit:
    """The smooth terms at one stage of fitting."""

    smoother: Smoother
    cells: np.ndarray
    """Rows x terms."""
    likelihood: Likelihood
    coefficients: np.ndarray
    variances: np.ndarray
    """Terms x components."""
    prediction: Prediction
    earlier: np.ndarray | None = None
    """In an update, the curvature that earlier rows gave each cell. It holds the tables' change near zero."""
    posterior: Posterior | None = None
    """As it was at the start of the last step."""
    losses: tuple[float, ...] = ()
    """The mean log loss after each step."""

    @classmethod
    def start(cls, design: Design, terms: list[Term], scores: np.ndarray) -> SmoothFit:
        """Terms that add nothing yet to the rows' scores."""
        smoother, likelihood = Smoother([BIAS, *terms]), design.likelihood
        zeros, variances = smoother.zeros(likelihood.n_scores), FIRST_VARIANCES[smoother.kinds]
        return cls(
            smoother,
            design.term_cells(smoother.terms),
            likelihood,
            zeros,
            variances,
            likelihood.predict(scores),
        )

    def with_terms(self, design: Design, terms: list[Term]) -> SmoothFit:
        """This fit with more terms, which add nothing yet."""
        smoother = Smoother(self.smoother.terms + terms)
        return replace(
            self,
            smoother=smoother,
            cells=np.hstack(
                [self.cells, design.term_cells(terms) + np.uint32(self.smoother.cell_starts[-1])]
            ),
            coefficients=smoother.extended(self.coefficients, self.smoother),
            variances=np.vstack([self.variances, FIRST_VARIANCES[[term.kind for term in terms]]]),
            posterior=None,
        )

    @property
    def tables(self) -> np.ndarray:
        """Scores x cells."""
        return self.smoother.tables(self.coefficients)

    def by_cell(self, values: np.ndarray) -> np.ndarray:
        """The sum of the rows' values in each cell."""
        return histogram(self.cells, values, (self.likelihood.n_scores, self.smoother.cell_starts[-1]))

    def improved(
        self, n_steps: int, n_iterations: int = N_ITERATIONS, learn_variances: bool = True
    ) -> SmoothFit:
        """The fit after some Newton steps, between which the prior's variances are learned."""
        fit = self
        for _ in range(n_steps):
            variances = fit.variances
            if learn_variances and fit.posterior is not None:
                variances = fit.posterior.likelier_variances(fit.coefficients)
            residuals, curvatures = fit.likelihood.derivatives(fit.prediction.proba)
            curvature = fit.by_cell(curvatures) + (0 if fit.earlier is None else fit.earlier)
            fit = replace(fit, variances=variances, posterior=Posterior(fit.smoother, variances, curvature))
            fit = fit._stepped(residuals, curvatures, n_iterations)
        return fit

    def refitted(self, likelihood: Likelihood) -> SmoothFit:
        """About the fit to the same rows with other weights, such as zero for a fold."""
        fit = replace(self, likelihood=likelihood)
        return fit._stepped(*likelihood.derivatives(fit.prediction.proba), N_ITERATIONS).improved(1)

    def faded(self) -> SmoothFit:
        """The fit with each term's `share` of its scores."""
        smoother, shares = self.smoother, np.array([term.share for term in self.smoother.terms], np.float32)
        if shares.min() == 1:
            return self
        kept = self.coefficients * np.append(
            shares.repeat(smoother.n_functions), shares.repeat(smoother.n_cells)
        )
        kept[:, smoother.function_starts[:-1]] = self.coefficients[:, smoother.function_starts[:-1]]
        scores = self.prediction.scores + look_up(self.cells, smoother.tables(kept - self.coefficients))
        return replace(self, coefficients=kept, prediction=self.likelihood.predict(scores))

    def effects(self) -> dict[int, np.ndarray]:
        """Scores x cells, for each feature that has a term to itself."""
        by_term = zip(self.smoother.terms, self.smoother.split(self.tables), strict=True)
        return {term.axes[0].feature: table for term, table in by_term if len(term.axes) == 1}

    def _stepped(self, residuals: np.ndarray, curvatures: np.ndarray, n_iterations: int) -> SmoothFit:
        """One Newton step, halved until it lowers the penalised loss."""
        step, change = self._newton_step(residuals, curvatures, n_iterations)
        before = self.likelihood.loss(self.prediction) + self._penalty(self.coefficients)
        for _ in range(8):
            prediction = self.likelihood.predict(self.prediction.scores + change)
            loss, coefficients = self.likelihood.loss(prediction), self.coefficients + step
            if loss + self._penalty(coefficients) <= before:
                losses = (*self.losses, loss / self.likelihood.n_observations)
                return replace(self, coefficients=coefficients, prediction=prediction, losses=losses)
            step, change = step / 2, change / 2
        return self

    def _penalty(self, coefficients: np.ndarray) -> float:
        assert self.posterior is not None
        penalty = _dot(coefficients, self.posterior.precision * coefficients)
        if self.earlier is not None:
            tables = self.smoother.tables(coefficients)
            penalty += _dot(tables, self._earlier_hessian_times(tables))
        return penalty / 2

    def _earlier_hessian_times(self, tables: np.ndarray) -> np.ndarray:
        """The earlier rows hold each table's departures from its mean, and the sum of all the means."""
        assert self.earlier is not None
        weighted, weights = (
            np.add.reduceat(a, self.smoother.cell_starts[:-1], axis=1)
            for a in (self.earlier * tables, self.earlier)
        )
        means = weighted / weights
        shifts = means.sum(axis=1, keepdims=True) * weights[:, :1] / weights - means
        return self.earlier * (tables + np.repeat(shifts, self.smoother.n_cells, axis=1))

    def _newton_step(
        self, residuals: np.ndarray, curvatures: np.ndarray, n_iterations: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The step in the coefficients and in the rows' scores. The terms' own steps are the preconditioner."""
        smoother, posterior, is_update = self.smoother, self.posterior, self.earlier is not None
        assert posterior is not None
        by_cell = self.by_cell(residuals) - (self._earlier_hessian_times(self.tables) if is_update else 0)
        gradient = smoother.gradient(by_cell) - posterior.precision * self.coefficients
        step, change = np.zeros_like(gradient), np.zeros_like(residuals)
        direction = posterior.solve(gradient)
        first = size = _dot(gradient, direction)
        for iteration in range(n_iterations if first > CONVERGED else 0):
            tables = smoother.tables(direction)
            moved = look_up(self.cells, tables)
            by_cell = self.by_cell(self.likelihood.hessian_times(self.prediction.proba, curvatures, moved))
            if is_update:
                by_cell += self._earlier_hessian_times(tables)
            resistance = smoother.gradient(by_cell) + posterior.precision * direction
            if (curvature := _dot(direction, resistance)) * LONGEST < size:
                break
            length = size / curvature
            step += length * direction
            change += length * moved
            if iteration == n_iterations - 1:
                break
            gradient -= length * resistance
            alone = posterior.solve(gradient)
            size, last = _dot(gradient, alone), size
            if size < max(TOLERANCE * first, CONVERGED):
                break
            direction = alone + size / last * direction
        return step, change


def _dot(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.vdot(a, b))
