import numpy as np
import pytest
from numpy.testing import assert_allclose

from tallybayes.models.default.training import search, tolls
from tallybayes.models.default.training.cell_evidence import DAMPING


def gain(answers, amounts, questions):
    cells = answers[:, questions] @ (1 << np.arange(len(questions)))
    sums = np.array([np.bincount(cells, lane) for lane in amounts.T])
    return (sums[1:] ** 2 / (sums[0] + DAMPING)).sum()


@pytest.mark.parametrize(("n_lanes", "max_order"), [(2, 2), (4, 6)])
def test_growing_takes_the_best_question_each_time(n_lanes, max_order):
    rng = np.random.default_rng(0)
    answers, columns = rng.integers(0, 2, (301, 32), np.uint8), np.arange(30) // 6
    amounts = rng.normal(size=(301, n_lanes)).astype(np.float32)
    amounts[:, 0] = rng.uniform(0, 0.25, 301)
    rows, expected = np.flatnonzero(rng.random(301) < 0.8), []
    for _ in range(5):
        allowed = [q for q in range(30) if len({*columns[expected], columns[q]}) <= max_order]
        gains = {q: gain(answers[rows], amounts[rows], [*expected, q]) for q in allowed}
        if (best := max(gains, key=gains.get)) not in expected:  # Or no new question gains anything.
            expected.append(best)
    assert search._grow(answers, amounts, rows, columns, 5, max_order).tolist() == expected


def test_a_sketch_of_few_classes_loses_nothing():
    residuals = np.random.default_rng(0).normal(size=(4, 9)).astype(np.float32)
    residuals -= residuals.mean(axis=0)
    seen = search.sketch(residuals, np.random.default_rng(1))
    assert_allclose(seen.T @ seen, residuals.T @ residuals, atol=1e-5)


def test_the_gain_sums_over_pairs_of_different_rows_in_one_cell():
    rng = np.random.default_rng(0)
    cells, residuals, variances = rng.integers(0, 4, 40).astype(np.int32), rng.normal(size=40), rng.random(40)
    is_pair = (cells[:, None] == cells) & ~np.eye(40, dtype=bool)
    products = is_pair * np.outer(residuals, residuals) / (np.bincount(cells, variances)[cells] + 1)
    found = tolls._gain(cells, 4, np.column_stack([variances, residuals**2, residuals**4, residuals]))
    assert_allclose(found, [products.sum(), 2 * np.square(products).sum()])
