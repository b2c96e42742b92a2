"""The folds in which the default model weighs its parts, and tries deeper terms."""

from typing import NamedTuple

import numpy as np

from tallybayes.models.additive.likelihood import Likelihood
from tallybayes.models.additive.observations import Observations

N_FOLDS, MANY_ROWS = 4, 8000
"""With so many rows, half of the folds are enough."""
CLEAR_Z, LEAST_GAIN, LEAST_GAIN_A_ROW = 1.6, 3.0, 0.0005
"""A deeper term must lower the held-out log loss by so many standard errors, and by so much in all and a row."""


class Fold(NamedTuple):
    """Some observations held out from the rest."""

    training: Likelihood
    """All the rows, with the weight that is not held out."""
    rows: np.ndarray
    held_out: Likelihood
    """Those `rows`, with the weight that is."""


def make_folds(likelihood: Likelihood, observations: Observations) -> list[Fold]:
    """Deal each class's groups out in turn. The separate observations of one row are scattered at random."""
    groups = observations.groups
    labels = np.empty(groups.max() + 1, np.int16)
    labels[groups] = likelihood.labels
    fold_of = np.empty(len(labels), np.int64)
    fold_of[np.argsort(labels, kind="stable")] = np.arange(len(labels)) % N_FOLDS
    shares = (np.arange(N_FOLDS)[:, None] == fold_of[groups]).astype(np.float32)
    repeated = np.flatnonzero(observations.repeats > 1)
    repeats = np.rint(observations.repeats[repeated]).clip(1, 1e15).astype(np.int64)
    shares[:, repeated] = np.random.default_rng(0).multinomial(repeats, [1 / N_FOLDS] * N_FOLDS).T / repeats
    folds = []
    for share in shares[: N_FOLDS if len(groups) < MANY_ROWS else N_FOLDS // 2]:
        rows, held_out = np.flatnonzero(share), likelihood.weighted(likelihood.weights * share)
        if len(rows) and share.min() < 1:
            folds.append(Fold(likelihood.weighted(likelihood.weights * (1 - share)), rows, held_out[rows]))
    return folds


def clearness(gains: np.ndarray, weights: np.ndarray) -> float:
    """How clearly the held-out rows' losses fell: 0 if not enough, and else from a half to 1."""
    total = float(weights @ gains)
    if total < max(LEAST_GAIN, LEAST_GAIN_A_ROW * weights.sum()):
        return 0.0
    z = total / np.sqrt(float(weights @ gains**2))
    return float(min(z - CLEAR_Z + 0.5, 1)) if z > CLEAR_Z else 0.0
