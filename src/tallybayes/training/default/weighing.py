"""The terms that are being weighed, with their left-out evidence in one array."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tallybayes.models.terms import row_slices
from tallybayes.training.default import newton
from tallybayes.training.default.left_out import Family
from tallybayes.training.default.rows import Rows

RK=RC=25.0
RS=12.0
RG=6.0
MOST_BIASES = 64
"""More classes than this get no bias."""
RIDGE, BIAS_RIDGE = 8.0, 0.1
SHARED_WEIGHT = 0.5
"""What the common weight of the single columns is believed to be, before any row is seen."""

Chosen = Mapping[str, np.ndarray]
"""Some terms, in rising order, of each part of the tally."""


class Term(NamedTuple):
    part: str
    place: int
    toll: float = 0.0
    believed: float = 0.0


def n_biases(n_classes: int) -> int:
    return n_classes if n_classes <= MOST_BIASES else 0


def shared_scale(shared: Chosen) -> float:
    """The common term is the sum of its terms over the root of their number."""
    return 1 / np.sqrt(max(sum(map(len, shared.values())), 1))


class Weighing:
    """The common term, and then the terms that have a weight of their own."""

    def __init__(self, rows: Rows, room: int) -> None:
        self.rows, self.n_biases = rows, n_biases(rows.n_classes)
        self._evidence = np.empty((1 + room, rows.n_classes - 1, len(rows)), np.float32)
        self.terms = [Term("", 0, believed=SHARED_WEIGHT)]
        self.values = np.zeros(self.n_biases + 1)
        self.proba, loss = newton.predict(self._evidence[:0], rows, np.zeros(0))
        self.losses = [loss / float(rows.weights.sum())]
        self.curvature = np.zeros((0, 0))

    @property
    def evidence(self) -> np.ndarray:
        return self._evidence[: len(self.terms)]

    @property
    def weights(self) -> np.ndarray:
        return self.values[self.n_biases :]

    def share(self, families: Mapping[str, Family], shared: Chosen) -> dict[str, np.ndarray]:
        """Sum the common term. Return the strength of each of its terms alone."""
        self._evidence[0], strengths = 0, {}
        for name, terms in shared.items():
            strengths[name] = np.empty(len(terms))
            for some in row_slices(len(terms), self._evidence[0].size):
                evidence = np.empty((len(terms[some]), *self._evidence.shape[1:]), np.float32)
                families[name].fill(terms[some], evidence)
                self._evidence[0] += evidence.sum(axis=0)
                strengths[name][some] = self.strengths(evidence)
        self._evidence[0] *= shared_scale(shared)
        return strengths

    def strengths(self, evidence: np.ndarray) -> np.ndarray:
        """How steeply each term would lower the loss, in standard errors."""
        noise = newton.noise(newton.contests(evidence, self.rows, self.proba))
        return -newton.gradient(evidence, self.rows, self.proba) / noise.clip(1e-3)

    def add(self, family: Family, terms: list[Term], first: int = 0) -> None:
        """Add some of a family's terms, with no weight yet. Its own first term has the place `first`."""
        out = self._evidence[len(self.terms) : len(self.terms) + len(terms)]
        family.fill(np.array([term.place - first for term in terms], np.int64), out)
        self.terms += terms
        self.values = np.append(self.values, np.zeros(len(terms)))

    def ridge(self) -> newton.Belief:
        """What is believed before any row is seen."""
        centre = np.append(np.zeros(self.n_biases), [term.believed for term in self.terms])
        return newton.Belief(centre, np.diag([BIAS_RIDGE] * self.n_biases + [{'combinations':RK if t.place%2 else RC,'':RS,'values':RG,'ranks':RG}.get(t.part,RIDGE) for t in self.terms]))

    def fit(self, belief: newton.Belief | None = None) -> None:
        """Go on from the present weights to the best."""
        tolls = np.array([term.toll for term in self.terms])
        fit = newton.minimise(self.evidence, self.rows, self.values, belief or self.ridge(), tolls)
        self.values, self.proba, self.curvature = fit.values, fit.proba, fit.curvature
        self.losses += fit.losses

    def keep(self, kept: np.ndarray) -> None:
        """Keep only the terms at these places, which rise."""
        for place, old in enumerate(kept.tolist()):
            if place != old:
                self._evidence[place] = self._evidence[old]
        values = np.append(np.arange(self.n_biases), self.n_biases + kept)
        self.terms, self.values = [self.terms[old] for old in kept.tolist()], self.values[values]
        self.curvature = self.curvature[np.ix_(values, values)]
