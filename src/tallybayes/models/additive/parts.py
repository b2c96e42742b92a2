"""The parts that are weighed against each other: the smooth terms, each text, naive Bayes and joint Gaussians."""

from dataclasses import replace

import numpy as np

from tallybayes.models.additive.discriminant import discriminants, fit_gaussians
from tallybayes.models.additive.folds import clearness, leaves_room
from tallybayes.models.additive.histograms import look_up
from tallybayes.models.additive.likelihood import Likelihood
from tallybayes.models.additive.naive import USUAL_WEIGHT, fewness, naive_tables, tempering
from tallybayes.models.additive.newton import SmoothFit
from tallybayes.models.additive.stacking import Stacked, stack
from tallybayes.models.additive.task import Task
from tallybayes.scoring.description import JointGaussian

FITTED_GAIN = 1.5
"""By about this much the held-out log loss falls only because the weights were fitted to it."""
FEW_FOR_WIDE = 200
"""With fewer rows, a wide table keeps every part. So few can prove little, and they flatter the smooth terms, whose
columns they helped to choose."""


class Parts:
    """What each part says of every row, in each fold and in the final fit, and the parts' weights."""

    def __init__(self, task: Task) -> None:
        """Fit the parts that need not wait for the smooth terms."""
        self.task, self.likelihood = task, task.design.likelihood
        trainings, views = [*(fold.training for fold in task.folds), self.likelihood], discriminants(task)
        naive = [naive_tables(task, training) for training in trainings]
        self.naive_tables = naive[-1]
        self.scores = [[*task.words, look_up(task.design.cells, tables)] for tables in naive]
        """For each fold and the final fit, and each part: padded, and without the prior."""
        self._fitted = [fit_gaussians(views, training) for training in trainings]
        self._joint_scores = [
            [view.scores(part, fold.held_out, fold.rows) for view, part in fitted]
            for fold, fitted in zip(task.folds, self._fitted, strict=False)
        ]
        self.gaussians: list[JointGaussian] = []

    def weigh(self, fits: list[SmoothFit], is_wide: bool) -> None:
        """Add the smooth terms of the folds and the final fit. In a wide table most columns have none."""
        task, naive_at = self.task, 1 + len(self.task.words)
        for fit, parts in zip(fits, self.scores, strict=True):
            parts.insert(0, fit.prediction.scores - sum(task.words, fit.likelihood.log_prior))
        self.stacked = Stacked(
            np.append(np.ones(naive_at), USUAL_WEIGHT + fewness(self.likelihood.n_observations)),
            self.likelihood.log_prior,
            np.empty(0),
        )
        if task.folds and (len(task.distinct) or task.words):
            self._stack(is_wide)
            # Words alone are tempered by their own fit, and no update could undo a weight near 0.
            if len(task.distinct):
                self._shrink_without_signal()
        weights = self.stacked.weights.tolist()
        self.smooth_weight, self.word_weights = weights[0], weights[1:naive_at]
        self.naive_weight, self.naive_tables = (
            weights[naive_at] * tempering(task),
            weights[naive_at] * self.naive_tables,
        )

    def _stack(self, is_wide: bool) -> None:
        """Parts that slow prediction down must clearly help.

        Those are joint Gaussians, naive Bayes where it brings in many more columns, and tables beside a bag of words.
        """
        folds, centre = self.task.folds, self.stacked.weights
        held_out = Likelihood.joined([fold.held_out for fold in folds])
        scores = np.hstack(
            [[part[fold.rows] for part in parts] for fold, parts in zip(folds, self.scores, strict=False)]
        )

        def stacked(scores: np.ndarray, centre: np.ndarray) -> Stacked:
            return stack(scores, held_out, self.likelihood.log_prior, centre)

        def helps(simpler: Stacked, richer: Stacked) -> bool:
            return clearness(simpler.losses, richer.losses, held_out.weights) > 0

        def drop_unless_helpful(parts: list[int]) -> None:
            fewer, lower = scores.copy(), centre.copy()
            fewer[parts] = lower[parts] = 0
            if not helps(without := stacked(fewer, lower), self.stacked):
                scores[parts], centre[parts], self.stacked = 0, 0, without

        self.stacked = stacked(scores, centre)
        is_short = is_wide and self.likelihood.n_observations < FEW_FOR_WIDE
        keeps_all = is_short and leaves_room(held_out.weights @ self.stacked.losses)
        if is_wide and not keeps_all:
            drop_unless_helpful([-1])
        if self.task.is_bag_of_words:
            drop_unless_helpful([0, -1])
        if (joint := self._joint_scores)[0]:
            richer = stacked(np.vstack([scores, np.hstack(joint)]), np.append(centre, [0] * len(joint[0])))
            if keeps_all or helps(self.stacked, richer):
                self._add_gaussians(richer)

    def _shrink_without_signal(self) -> None:
        """Shrink all weights by the probability that the columns tell nothing, from the held-out rows' Bayes factor."""
        held_out, log_prior = (
            Likelihood.joined([fold.held_out for fold in self.task.folds]),
            self.likelihood.log_prior,
        )
        gain = -held_out.totals @ np.log(self.likelihood.shares) - held_out.weights @ self.stacked.losses
        share = min(
            (1 + np.tanh((gain - FITTED_GAIN) / 2)) / 2 + 2 * fewness(self.likelihood.n_observations), 1
        )
        bias = log_prior + np.float32(share) * (self.stacked.bias - log_prior)
        self.stacked = self.stacked._replace(weights=share * self.stacked.weights, bias=bias)

    def _add_gaussians(self, richer: Stacked) -> None:
        n_others, fitted = len(self.stacked.weights), self._fitted
        used = np.flatnonzero(richer.weights[n_others:]).tolist()
        weights = richer.weights[n_others:][used]
        added = self.task.each(
            lambda some: [some[u][0].scores(some[u][1], self.likelihood) for u in used], fitted
        )
        self.scores = [parts + more for parts, more in zip(self.scores, added, strict=True)]
        self.stacked = richer._replace(weights=np.append(richer.weights[:n_others], weights))
        self.gaussians = [
            replace(fitted[-1][u][1], weight=w) for u, w in zip(used, weights.tolist(), strict=True)
        ]
