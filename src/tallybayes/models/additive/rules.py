"""Rules on several columns, by gradient boosting. They are grown in folds, and kept if they clearly help there."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tallybayes.models.additive.folds import Fold
from tallybayes.models.additive.histograms import histogram, look_up
from tallybayes.models.additive.likelihood import Likelihood
from tallybayes.models.additive.splits import Splits
from tallybayes.models.additive.tuning import T
from tallybayes.scoring.description import Table

SKETCH = 3
"""The residuals of more classes are seen along this many random directions."""
MOST_RULE_SCORES = 1 << 15
"""The most cells x classes of a rule."""
FAVOUR = 3.0
"""How much more often a feature is offered once a rule has used it."""


class Booster:
    """Adds rules to some rows' scores, one damped Newton step in each cell."""

    def __init__(self, likelihood: Likelihood, scores: np.ndarray) -> None:
        self.likelihood = likelihood
        self._take(scores)

    def _take(self, scores: np.ndarray) -> None:
        self.prediction = self.likelihood.predict(scores)
        self.residuals, self.curvatures = self.likelihood.derivatives(self.prediction.proba)

    def add(self, cells: np.ndarray, depth: int, rate: float) -> np.ndarray:
        """Fit one rule, and return its scores x cells."""
        shape = self.likelihood.n_scores, 1 << depth
        table = (
            rate
            * histogram(cells, self.residuals, shape)
            / (histogram(cells, self.curvatures, shape) + T["lam"])
        )
        self._take(self.prediction.scores + look_up(cells, table))
        return table


class FoldBooster(Booster):
    """Grows rules on a fold's training rows, and watches the loss of those that it holds out."""

    def __init__(self, fold: Fold, scores: np.ndarray, splits: Splits, max_order: int, seed: int) -> None:
        super().__init__(fold.training, scores)
        self.fold, self.splits, self.max_order, self.random = (
            fold,
            splits,
            max_order,
            np.random.default_rng(seed),
        )
        n_classes, n = self.likelihood.n_classes, self.likelihood.n_observations
        self.depth = int(
            min(T["depth"] + 2 * (n_classes > 8), np.log2(max(min(n / 1.5, MOST_RULE_SCORES / n_classes), 2)))
        )
        self.favours = np.ones(len(splits.ranges))
        self.rules: list[np.ndarray] = []
        self.losses = [self.prediction.losses[fold.rows]]
        """Each held-out row's loss after each rule."""

    def grow(self, n_rules: int) -> None:
        splits = self.splits
        for _ in range(n_rules):
            keys = self.random.exponential(size=len(splits.ranges)) / (splits.chances * self.favours)
            n_offered = min(T["nq"], len(keys))
            offered = np.sort(np.argpartition(keys, n_offered - 1)[:n_offered])
            chosen = splits.grow(offered, *self._drawn_rows(), self.depth, self.max_order, T["lam"])
            self.favours[
                (chosen[: T.get("first", 3), None] + np.arange(-T.get("near", 3), T.get("near", 3) + 1)).clip(
                    0, len(keys) - 1
                )
            ] = T.get("fav", 8)
            chosen.sort()
            self.add(splits.cells(chosen), len(chosen), T["lr"])
            self.rules.append(chosen)
            self.losses.append(self.prediction.losses[self.fold.rows])

    def _drawn_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows drawn in proportion to their gradients, and their curvature and residuals, weighted up."""
        n_scores, ones = self.likelihood.n_scores, np.ones(self.residuals.shape[1], np.float32)
        curvatures = self.curvatures[:, 0] if n_scores == 1 else self.curvatures @ ones
        squares = np.einsum("rk,rk->r", self.residuals, self.residuals)
        sizes = np.sqrt(squares + np.float32(0.1) * curvatures**2)
        chances = np.minimum(sizes * np.float32(T["R"] / max(sizes.sum(), 1e-30)), np.float32(T["sh"]))
        rows = np.flatnonzero(self.random.random(len(chances), np.float32) < chances)
        residuals = self.residuals.take(rows, axis=0)[:, :n_scores]
        if n_scores > 1:
            directions = self.random.standard_normal((n_scores, min(n_scores - 1, SKETCH)))
            directions = np.linalg.qr(directions - directions.mean(axis=0))[0]
            residuals = residuals @ (directions * np.sqrt((n_scores - 1) / directions.shape[1])).astype(
                np.float32
            )
        amounts = np.zeros((len(rows), 2 * (residuals.shape[1] // 2 + 1)), np.float32)
        amounts[:, 0], amounts[:, 1 : 1 + residuals.shape[1]] = curvatures[rows], residuals
        return rows, amounts / chances[rows, None]


def fit_rules(boosters: Sequence[FoldBooster], final: Booster, each: Callable[..., Any]) -> list[Table]:
    """Grow rules in every fold until the held-out loss stops falling, then fit their scores on all the rows."""
    weights = np.concatenate([booster.fold.held_out.weights for booster in boosters])
    most, losses = T["trees"] // len(boosters) + 4 * (len(boosters) > 2), []
    while not losses or (len(losses) <= most and np.argmin(losses) >= len(losses) - T["pat"]):
        each(lambda booster: booster.grow(T["pat"]), boosters)
        by_row = [
            np.concatenate(step)
            for step in zip(*(booster.losses[len(losses) :] for booster in boosters), strict=True)
        ]
        losses += [float(weights @ step) for step in by_row]
    best = int(np.argmin(losses))
    gains = np.concatenate([booster.losses[0] - booster.losses[best] for booster in boosters])
    share = clearness(gains, np.concatenate([booster.fold.held_out.weights for booster in boosters]))
    T["info"] = T.get("info", "") + f" {best}/{weights @ gains:.0f}/{share:.1f}"
    tables, likelihood = [], final.likelihood
    for step in range(best if share else 0):
        for booster in boosters:
            chosen = booster.rules[step]
            cells, shape = booster.splits.cells(chosen), (likelihood.n_classes, *[2] * len(chosen))
            scores = likelihood.by_class(final.add(cells, len(chosen), share * T["flr"]))
            counts = likelihood.counts(cells, 1 << len(chosen))
            tables.append(
                Table(booster.splits.axes(chosen), scores.reshape(shape), counts.reshape(shape), kind="rule")
            )
    return tables


def clearness(gains: np.ndarray, weights: np.ndarray) -> float:
    """From 0 to 1: how clearly the held-out rows' losses fell, by the z statistic of their mean."""
    total = float(weights @ gains)
    if total < max(T.get("mg", 3), T.get("mr", 0.0005) * weights.sum()):
        return 0.0
    z = total / np.sqrt(float(weights @ gains**2))
    return float(np.clip(z - T["z"] + 0.5, 0, 1)) if z > T["z"] else 0.0
