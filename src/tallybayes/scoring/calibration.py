"""Maps from a model's log probabilities to honest ones. `training.calibrating` fits them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.scoring.smoothing import log

LARGEST_LOG_ODDS = 1e12
"""Stands for certainty, so that a straight line can be drawn through it."""


class Calibration(ABC):
    """A map that is fitted once. A class that is impossible stays so."""

    @abstractmethod
    def adjusted(self, log_proba: np.ndarray) -> np.ndarray:
        """Scores whose softmax is the calibrated probability."""

    def for_classes(self, classes: tuple[Label, ...]) -> Self:
        """The same map for a model whose classes have changed."""
        return self


@dataclass(frozen=True)
class Temperature(Calibration):
    """Every score is divided by one number, so the most probable class stays the same."""

    temperature: float
    knee: float = np.inf

    def adjusted(self, log_proba: np.ndarray) -> np.ndarray:
        return softened(log_proba - log_proba.max(axis=1, keepdims=True), self.knee) / self.temperature


@dataclass(frozen=True, eq=False)
class OneAgainstRest(Calibration):
    """A curve for each class, from its log odds against the rest to its probability."""

    classes: tuple[Label, ...]
    curves: dict[Label, np.ndarray]
    """A class without a curve, such as one that was learned later, keeps its probability."""

    @abstractmethod
    def log_probability(self, curve: np.ndarray, odds: np.ndarray) -> np.ndarray:
        """One class's curve at some log odds."""

    def adjusted(self, log_proba: np.ndarray) -> np.ndarray:
        scores, odds = log_proba.copy(), log_odds(log_proba)
        for k, label in enumerate(self.classes):
            if label in self.curves:
                scores[:, k] = self.log_probability(self.curves[label], odds[:, k])
        return np.where(np.isneginf(log_proba), -np.inf, scores)

    def for_classes(self, classes: tuple[Label, ...]) -> Self:
        return replace(self, classes=classes, curves={c: self.curves[c] for c in classes if c in self.curves})


@dataclass(frozen=True, eq=False)
class Platt(OneAgainstRest):
    """A curve is a slope, an intercept and a knee: p = 1 / (1 + exp(-(slope * odds + intercept)))."""

    def log_probability(self, curve: np.ndarray, odds: np.ndarray) -> np.ndarray:
        return -np.logaddexp(0, -(curve[0] * softened(odds, curve[2]) + curve[1]))


@dataclass(frozen=True, eq=False)
class Isotonic(OneAgainstRest):
    """A curve is a row of rising log odds over a row of rising probabilities, joined by straight lines."""

    def log_probability(self, curve: np.ndarray, odds: np.ndarray) -> np.ndarray:
        return log(np.interp(odds, curve[0], curve[1]))


def softened(odds: np.ndarray, knee: float) -> np.ndarray:
    """Log odds as they are well below the knee, and growing like their logarithm beyond it.

    One far value under a narrow Gaussian can give log odds in the millions, and would set the scale for all.
    """
    return odds if knee == np.inf else knee * np.arcsinh(odds / knee)


def log_odds(log_proba: np.ndarray) -> np.ndarray:
    """log(p / (1 - p)), where the top class's 1 - p is summed from the others so that it keeps its digits."""
    top = np.arange(len(log_proba)), log_proba.argmax(axis=1)
    others = log_proba.copy()
    others[top] = -np.inf
    log_rest = np.log1p(-np.exp(others))
    log_rest[top] = np.logaddexp.reduce(others, axis=1)
    return np.clip(log_proba - log_rest, -LARGEST_LOG_ODDS, LARGEST_LOG_ODDS)
