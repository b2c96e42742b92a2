"""Left-out evidence against the evidence of a tally that is counted again without the row."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import tallybayes as tb
from tallybayes.data.read.memory import source_of
from tallybayes.models.default import columns, words
from tallybayes.models.default.clouds import Shapes
from tallybayes.models.default.combinations import EXPECTED_ROWS, separately
from tallybayes.models.default.tallies.combinations import Combinations
from tallybayes.models.default.training.cell_evidence import DAMPING
from tallybayes.models.default.training.cloud_evidence import FOLDS
from tallybayes.models.default.training.rows import Distinct, Rows
from tallybayes.models.default.training.weighing import families_of
from tallybayes.models.default.training.word_evidence import WORD_DAMPING
from tallybayes.tallies.cells import CellCounter
from tallybayes.tallies.tally import Tally
from tallybayes.training.executor import Threads

SOME_ROWS = range(0, 120, 7)


class Case:
    def __init__(self, mixed):
        X, y = mixed()
        model = tb.TallyClassifier(kinds=mixed.kinds).fit(X, y).model_
        weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
        self.batch = source_of(X, y, weights, schema=model.schema).read(0)
        numbers = model.layout["numeric"].coding
        coding = Combinations(numbers, (((0, 8), (1, 5), (numbers.width, "red")),), np.empty(0, int))
        self.layout = {**model.layout, "combinations": CellCounter(coding)}
        self.tally = Tally.of(self.layout, self.batch)
        self.rows = Rows.of(self.batch, Distinct.of(self.batch, []), self.layout, self.tally, Threads(1))
        self.families = families_of(self.rows, self.layout, self.tally, 1, {})
        self.proba = softmax(np.random.default_rng(1).normal(size=(3, len(y))), axis=0).astype(np.float32)

    def evidence(self, name):
        family = self.families[name]
        if hasattr(family, "learn_from"):
            family.learn_from(self.proba)
        out = np.empty((family.size, 2, len(self.rows)), np.float32)
        family.fill(np.arange(family.size), out)
        return out

    def without(self, rows):
        weights = self.batch.weights.copy()
        weights[rows] = 0
        return Tally.of(self.layout, replace(self.batch, weights=weights))

    def correction(self, row, amounts, damping):
        """One Newton step from the other rows, each of which has the cell or word by some amount."""
        weights = self.rows.weights * (np.arange(len(self.rows)) != row)
        surprise, variance = np.eye(3)[:, self.rows.own] - self.proba, self.proba * (1 - self.proba)
        return surprise @ (weights * amounts) / (variance @ (weights * amounts**2) + damping)


@pytest.fixture(scope="module")
def case(mixed):
    return Case(mixed)


def assert_same_odds(found, expected):
    assert_allclose(found, expected[1:] - expected[0], atol=2e-5)


@pytest.mark.parametrize("name", ["numeric", "category"])
def test_columns(case, name):
    found, coding = case.evidence(name), case.layout[name].coding
    for row in SOME_ROWS:
        rest = case.without(row)
        cells = rest.parts[name].starts[:-1] + 1 + coding.code(case.batch).codes[row]
        # The class shares lose the row, and the rows that are added of them keep their number in each class.
        shares = (rest.totals / case.tally.totals.sum())[:, None]
        expected = [
            columns.cell_evidence(
                columns.blurred(rest.parts[name], blur), shares, columns.PRIOR_ROWS * case.rows.unit
            )
            for blur in columns.blurs_of(coding)
        ]
        assert_same_odds(found[:, :, row].T, np.hstack([own[:, cells] for own in expected]))


def test_combinations(case):
    (departures, corrections), coding = case.evidence("combinations"), case.layout["combinations"].coding
    cells, unit, totals = coding.code(case.batch).codes[:, 0] + 1, case.rows.unit, case.tally.totals
    expected = separately(coding, case.tally.parts["combinations"], totals, unit)
    for row in SOME_ROWS:
        rest = case.without(row)
        rarer = expected * (rest.totals / totals)[:, None]
        evidence = columns.cell_evidence(rest.parts["combinations"].counts, rarer, EXPECTED_ROWS * unit)
        assert_same_odds(departures[:, row], evidence[:, cells[row]])
        assert_same_odds(corrections[:, row], case.correction(row, 1.0 * (cells == cells[row]), DAMPING))


@pytest.mark.parametrize("name", ["values", "ranks"])
def test_clouds(case, name):
    found, points = case.evidence(name), case.layout[name].points(case.batch)
    fold = np.argsort(case.rows.own, kind="stable")[2::FOLDS]
    rest = case.without(fold)
    shapes = Shapes(rest.parts[name], rest.totals, case.rows.unit)
    assert_same_odds(found[0][:, fold], shapes.common(points[fold]))
    assert_same_odds(found[1][:, fold], shapes.own(points[fold]))


@pytest.mark.parametrize("name", ["text 0", "count"])
def test_words(case, name):
    found, family = case.evidence(name), case.families[name]
    amounts = case.layout[name].rows(case.batch)[0].to_scipy().toarray()
    for row in SOME_ROWS:
        counts = case.without(row).parts[name].counts / family.unit
        groups = words.group_of(family.tally.orders, counts.sum(axis=0))
        expected = [
            evidence @ (amounts[row] * (groups == group))
            for evidence in words.word_evidence(counts, family.tally.shares)
            for group in range(family.size // words.N_SIDES)
        ]
        own = np.flatnonzero(amounts[row])
        steps = [amounts[row, word] * case.correction(row, amounts[:, word], WORD_DAMPING) for word in own]
        assert_same_odds(found[:, :, row].T, np.transpose([*expected, sum(steps, np.zeros(3))]))
