from itertools import product

import numpy as np
import pytest

from tallybayes.models.scorecard.binning import AUTO, SMALL_BIN, Effect, Limits, best_steps, number_bins


@pytest.mark.parametrize("seed", range(10))
def test_the_cut_is_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    effect = Effect(rng.normal(size=8), rng.uniform(1, 20, 8), rng.integers(5, 40, 8) * 1.0)
    limits, costs = Limits(4, 20, 35, 1.0), rng.uniform(0, 1, 7)

    def worth(steps):
        pooled = effect.pooled(steps)
        if len(pooled.rows) > 4 or pooled.rows.min() < 20:
            return -np.inf
        return pooled.gain - np.diff(steps) @ (1 + costs) - SMALL_BIN * (pooled.rows < 35).sum()

    best = max(worth(np.cumsum([0, *cuts])) for cuts in product([0, 1], repeat=7))
    assert worth(best_steps(effect, limits, costs)) == pytest.approx(best)


@pytest.mark.parametrize(
    ("dip", "asked", "bins", "sign"),
    [
        (0.5, AUTO, [0, 1, 1, 2], 1),
        (0.5, 0, [0, 1, 2, 3], 0),
        (-1, AUTO, [0, 1, 2, 3], 0),
        (-1, -1, [0, 0, 0, 0], -1),
    ],
)
def test_only_a_clear_turn_is_kept(dip, asked, bins, sign):
    effect = Effect(np.array([0, 1, dip, 2]), np.full(4, 30.0), np.full(4, 100.0))
    found = number_bins(effect, Limits(6, 1, 1, 1.0), asked, np.zeros(3))
    assert (found[0].tolist(), found[1]) == (bins, sign)
