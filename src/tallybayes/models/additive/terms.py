"""The smooth terms of the default model: each column's effect, and pairs."""

from typing import NamedTuple

import numpy as np

from tallybayes.models.additive import bases
from tallybayes.models.additive.bases import Basis
from tallybayes.scoring.description import Axis
from tallybayes.scoring.features import CATEGORY, Features

NUMBER, VALUES, PAIR = range(3)
"""The kinds of term. Terms of one kind share what they learn about their variances."""
FIRST_VARIANCES = np.array([[0.03, 0.03, 0.03, 0.03, 0.1, 0.003], [0.1] * 6, [0.02] * 5 + [0.003]])
"""Kinds x components: what is assumed before the rows are seen."""
MOST_WAVES, MOST_PAIR_WAVES = 60, 7
"""The most cosines along an effect, and along one side of a pair."""


class Term(NamedTuple):
    """A table over one or two axes, and its prior: the products of the functions along each."""

    axes: tuple[Axis, ...]
    kind: int
    down: Basis
    across: Basis
    share: float = 1.0
    """How much of its fitted scores is kept. A pair fades in with its evidence, so that one row cannot switch it on."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.down.functions.shape[1], self.across.functions.shape[1]


_ONE_LINE = Basis(np.ones((1, 1)), np.ones((bases.NOISE, 1)))
BIAS = Term((), VALUES, _ONE_LINE, bases.constant_basis(1))


def first_variances(features: Features) -> np.ndarray:
    """Those of each feature's effect."""
    return FIRST_VARIANCES[np.where(features.blocks == CATEGORY, VALUES, NUMBER)]


def resolution(counts: np.ndarray) -> float:
    """How much detail the rows can show along an axis: the cube root of the rows of two classes."""
    return float(2 * counts.sum() / max(len(counts), 2)) ** (1 / 3)


def effect_term(features: Features, f: int, counts: np.ndarray) -> Term:
    """One feature's term, from the counts of each class in its cells and in the one for unknown values."""
    if features.blocks[f] == CATEGORY:
        return Term((Axis(f),), VALUES, _ONE_LINE, bases.constant_basis(counts.shape[1]))
    edges = features.edges[slice(*features.edge_starts[f : f + 2])]
    n_waves = min(int(1.2 * resolution(counts)) + 2, MOST_WAVES)
    return Term((Axis(f),), NUMBER, _ONE_LINE, bases.number_basis(edges, counts.sum(axis=0), n_waves))


def pair_basis(features: Features, f: int, counts: np.ndarray, most_waves: int = MOST_PAIR_WAVES) -> Basis:
    """The functions along a pair's axis, from the counts of each class at its positions."""
    n_waves = int(np.clip(0.5 * resolution(counts), 3, most_waves))
    if features.blocks[f] == CATEGORY:
        return bases.category_pair_basis(counts.sum(axis=0), n_waves + 2)
    return bases.number_pair_basis(counts.sum(axis=0), n_waves)


def pair_term(features: Features, axes: tuple[Axis, ...], margins: list[np.ndarray]) -> Term:
    """A pair's term, from the counts of each class along each axis."""
    down, across = (pair_basis(features, a.feature, counts) for a, counts in zip(axes, margins, strict=True))
    return Term(axes, PAIR, down, across)
