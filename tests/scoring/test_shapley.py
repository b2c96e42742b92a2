from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tallybayes.scoring.shapley import shapley_values


@pytest.mark.parametrize("shape", [(3,), (4, 3), (2, 3, 2, 2)])
def test_shapley_values_beside_their_definition(shape):
    rng, m = np.random.default_rng(0), len(shape)
    scores, rows = rng.normal(size=(*shape, 2)), rng.integers(1, 9, (*shape, 1))

    def worth(known):
        others = tuple(set(range(m)) - set(known))
        return (scores * rows).sum(axis=others, keepdims=True) / rows.sum(axis=others, keepdims=True)

    expected, orders = np.zeros((m, *scores.shape)) + worth(()) / m, list(permutations(range(m)))
    for order in orders:
        for at, axis in enumerate(order):
            expected[axis] += (worth(order[: at + 1]) - worth(order[:at])) / len(orders)
    assert_allclose(shapley_values(scores, rows[..., 0]), expected, atol=1e-8)
