"""The folds in which the default model weighs its parts, and tries deeper terms."""

from typing import NamedTuple

import numpy as np

from tallybayes.models.additive.likelihood import Likelihood
from tallybayes.models.additive.observations import Observations

N_FOLDS, MANY_ROWS = 4, 8000
"""With so many rows, half of the folds are enough."""
CLEAR_SHARE, CLEAR_GAIN, LEAST_GAIN_A_ROW = 0.03, (3.0, 7.0), 0.0005
"""A deeper term must lower the summed held-out log loss by this share, kept within these bounds, and this a row."""
CLEAR_Z = 1.2, 2.0
"""It fades in as that fall goes from the first number of standard errors to the second."""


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
        # A class that is wholly held out cannot be predicted, and its huge losses would decide every weight.
        share *= (np.bincount(likelihood.labels, 1 - share) > 0)[likelihood.labels]
        rows, held_out = np.flatnonzero(share), likelihood.weighted(likelihood.weights * share)
        if len(rows) and share.min() < 1:
            folds.append(Fold(likelihood.weighted(likelihood.weights * (1 - share)), rows, held_out[rows]))
    return folds


def leaves_room(loss: float) -> bool:
    """Whether a summed held-out log loss is high enough that it could clearly fall."""
    return loss >= CLEAR_GAIN[0]


def clearness(before: np.ndarray, after: np.ndarray, weights: np.ndarray) -> float:
    """From 0 to 1: how clearly the held-out rows' losses fell."""
    gains = before - after
    total, enough = float(weights @ gains), np.clip(CLEAR_SHARE * (weights @ before), *CLEAR_GAIN)
    if total < max(enough, LEAST_GAIN_A_ROW * weights.sum()):
        return 0.0
    return float(np.interp(total / np.sqrt(weights @ gains**2), CLEAR_Z, (0, 1)))
