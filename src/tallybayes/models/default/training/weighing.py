"""The terms that are being weighed, with their left-out evidence in one array."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.models.default.learned import COMBINATIONS, Optimum
from tallybayes.models.default.tallies.portions import PortionCounter
from tallybayes.models.default.tallies.scatter import Scatter, ScatterCounter
from tallybayes.models.default.training import newton
from tallybayes.models.default.training.cell_evidence import ColumnFamily, CombinationFamily
from tallybayes.models.default.training.cloud_evidence import CloudFamily
from tallybayes.models.default.training.left_out import Family
from tallybayes.models.default.training.rows import Rows
from tallybayes.models.default.training.word_evidence import WordFamily
from tallybayes.models.default.words import WordTally
from tallybayes.scoring.terms import row_slices
from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.tallies.tally import Layout, Tally

MOST_BIASES = 64
"""More classes than this get no bias."""
RIDGE, BIAS_RIDGE = 5.0, 0.1


LEAST_WEIGHT = 2.0
"""Over the number of rows, this is added to the common weight, and half of it to those of words.

A handful of rows, each left out, may prove nothing. The model then still leans the way that naive Bayes does.
"""
SIGNAL = 10.0
"""A fall in the summed log loss that shuffled labels seldom give."""

Chosen = Mapping[str, np.ndarray]
"""Some terms of each part of the tally."""


class Term(NamedTuple):
    """One of a part's terms."""

    part: str
    place: int
    toll: float = 0.0
    """How many standard errors of evidence it must show before it gets a weight."""
    ridge: float = RIDGE
    """How firmly its weight is pulled toward zero."""


def families_of(
    rows: Rows, layout: Layout, tally: Tally, min_count: int, portions: Mapping[str, float]
) -> dict[str, Family]:
    """The terms of each part. A bag of words that `portions` does not name measures its own."""
    families: dict[str, Family] = {}
    for name, counter in layout.items():
        if isinstance(counter, CellCounter):
            kind = CombinationFamily if name == COMBINATIONS else ColumnFamily
            families[name] = kind(rows, counter, tally.part(name, Cells))
        elif isinstance(counter, ScatterCounter):
            families[name] = CloudFamily(rows, counter, tally.part(name, Scatter))
        elif isinstance(counter, PortionCounter):
            families[name] = WordFamily(rows, counter, WordTally(tally, name, min_count), portions.get(name))
    return families


class Weighing:
    """The common term, and then the terms that have a weight of their own.

    The common term is the sum of the `shared` terms over the root of their number: naive Bayes, tempered.
    """

    def __init__(self, rows: Rows, shared: Chosen, room: int) -> None:
        self.rows, self.shared = rows, shared
        self.n_biases = rows.n_classes if rows.n_classes <= MOST_BIASES else 0
        self._scale = 1 / np.sqrt(max(sum(map(len, shared.values())), 1))
        self._evidence = np.empty((1 + room, rows.n_classes - 1, len(rows)), np.float32)
        self._evidence[0] = 0
        self.terms = [Term("", 0)]
        self.values = np.zeros(self.n_biases + 1)
        """The biases, then the weights."""
        self.proba, loss = newton.predict(self._evidence[:0], rows, np.zeros(0))
        self.losses = [loss / float(rows.weights.sum())]
        self.curvature = np.zeros((0, 0))

    @property
    def evidence(self) -> np.ndarray:
        return self._evidence[: len(self.terms)]

    @property
    def weights(self) -> np.ndarray:
        return self.values[self.n_biases :]

    @property
    def has_signal(self) -> bool:
        """Whether the loss has fallen further from the prior's than it does by chance."""
        return (self.losses[0] - self.losses[-1]) * float(
            self.rows.weights.sum()
        ) > SIGNAL + self.rows.n_classes / 2

    def add(self, family: Family, terms: list[Term], first: int = 0) -> np.ndarray:
        """Add some terms, with no weight yet, and return their evidence. The family's first has the place `first`."""
        out = self._evidence[len(self.terms) : len(self.terms) + len(terms)]
        family.fill(np.array([term.place - first for term in terms], np.int64), out)
        self.terms += terms
        self.values = np.append(self.values, np.zeros(len(terms)))
        return out

    def share(self, evidence: np.ndarray) -> np.ndarray:
        """Add shared terms to the common one, and return their strengths."""
        self._evidence[0] += self._scale * evidence.sum(axis=0)
        return self.strengths(evidence)

    def share_all(self, family: Family, terms: np.ndarray) -> np.ndarray:
        """As `share`, for terms that may be too many to hold at once."""
        strengths = np.empty(len(terms))
        for some in row_slices(len(terms), self._evidence[0].size // 2):
            evidence = np.empty((len(terms[some]), *self._evidence.shape[1:]), np.float32)
            family.fill(terms[some], evidence)
            strengths[some] = self.share(evidence)
        return strengths

    def strengths(self, evidence: np.ndarray) -> np.ndarray:
        """How steeply each term would lower the loss, in standard errors."""
        noise = newton.noise(newton.contests(evidence, self.rows, self.proba))
        return -newton.gradient(evidence, self.rows, self.proba) / noise.clip(1e-3)

    def effects(self) -> np.ndarray:
        """By how much each term moves the log odds between the classes that are in doubt, as a root mean square."""
        doubt = self.rows.weights @ (1 - np.square(self.proba).sum(axis=0)) / 2
        squares = np.diagonal(self.curvature)[self.n_biases :] - [term.ridge for term in self.terms]
        return self.weights * np.sqrt(squares.clip(0) / max(doubt, 1e-9))

    def ridge(self) -> newton.Belief:
        """What is believed before any row is seen."""
        ridges = [BIAS_RIDGE] * self.n_biases + [term.ridge for term in self.terms]
        return newton.Belief(np.zeros(len(ridges)), np.diag(ridges))

    def fit(self, belief: newton.Belief | None = None) -> None:
        """Go on from the present weights to the best."""
        tolls = np.array([term.toll for term in self.terms])
        fit = newton.minimise(self.evidence, self.rows, self.values, belief or self.ridge(), tolls)
        self.values, self.proba, self.curvature = fit.values, fit.proba, fit.curvature
        self.losses += fit.losses

    def keep(self, is_kept: np.ndarray) -> None:
        """Keep only some terms. The last ones move into the gaps."""
        kept = np.arange(np.count_nonzero(is_kept))
        gaps = np.flatnonzero(~is_kept[kept])
        kept[gaps] = len(kept) + np.flatnonzero(is_kept[len(kept) :])
        for gap in gaps.tolist():
            self._evidence[gap] = self._evidence[kept[gap]]
        self.values, self.curvature = self._values_of(kept)
        self.terms = [self.terms[old] for old in kept.tolist()]

    def _values_of(self, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        places = np.append(np.arange(self.n_biases), self.n_biases + terms)
        return self.values[places], self.curvature[np.ix_(places, places)]

    def outcome(
        self, classes: Sequence[Label], sizes: Mapping[str, int], bags: Iterable[str]
    ) -> tuple[dict[str, np.ndarray], dict[Label, float], Optimum]:
        """The weights of each part's terms, the biases, and what an update needs. Some parts are `bags` of words."""
        least = LEAST_WEIGHT * self.rows.unit / self.rows.totals.sum()
        weights, free, order = {name: np.zeros(size) for name, size in sizes.items()}, {}, [0]
        for name, terms in self.shared.items():
            weights[name][terms] = (self.weights[0] + least) * self._scale
        for name in bags:
            weights[name][:-1] = least / 2
        for name in sizes:
            own = [at for at, term in enumerate(self.terms) if term.part == name]
            free[name] = np.array([self.terms[at].place for at in own], np.int64)
            weights[name][free[name]] += self.weights[own]
            order += own
        bias = dict(zip(classes, self.values[: self.n_biases].tolist(), strict=False))
        return weights, bias, Optimum(self.shared, free, *self._values_of(np.array(order)))
