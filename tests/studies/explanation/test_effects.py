import numpy as np
import pytest

import tallybayes as tb
from tallybayes.scoring.effects import Effect
from tallybayes.scoring.phrases import Condition, in_bins, phrase
from tallybayes.studies.explanation.effects import log_odds, pool


def values_of(*conditions):
    return [phrase("value", conditions=(said,)) for said in conditions]


def test_the_log_odds_of_two_classes_are_the_textbooks(watermelon):
    colour = tb.NaiveBayes(alpha=0).fit(*watermelon).effects().columns[0]
    odds = log_odds(colour)
    at = colour.labels.index("乌黑")
    assert (odds.values[0, at], odds.rows[at], odds.margins) == (
        pytest.approx(np.log(4 / 8 / (2 / 9))),
        6,
        None,
    )


def test_an_interval_is_the_same_however_two_classes_share_the_score():
    for shares in ([[0], [1]], [[-0.5], [0.5]]):
        odds = log_odds(Effect("x", "category", [], None, 3.0 * np.array(shares), np.abs(shares)))
        assert (odds.values.item(), odds.margins.item()) == pytest.approx((3, 1.96), abs=1e-3)


def test_pooled_bins_keep_a_step_and_a_rare_tail():
    edges = np.arange(1.0, 128)
    labels = values_of(Condition("x", "missing"), *(in_bins("x", edges, at, at) for at in range(128)))
    values = np.concatenate([[5], np.zeros(40), np.ones(86), [-4, -4]])
    lines, members = pool(labels, values, np.full(129, 10.0), 3)
    assert lines == ["<= 40", "40-126", "> 126", "(missing)"]
    assert members.sum(axis=1).tolist() == [40, 86, 2, 1]


def test_pooled_categories_keep_the_commonest():
    labels = values_of(*(Condition("x", "=", value) for value in "abcde"))
    lines, members = pool(labels, np.zeros(5), np.array([1.0, 9, 2, 8, 3]), 3)
    assert (lines, members[-1].tolist()) == (["b", "d", "3 other values"], [1, 0, 1, 0, 1])


def test_the_values_that_share_a_line_of_a_pair_are_not_listed():
    conditions = [Condition("town", "not in", tuple("abcde")), *(Condition("town", "=", v) for v in "abcde")]
    labels = [phrase("value", conditions=(said,)) for said in conditions]
    names, members = pool(labels, np.zeros(6), np.array([90, 5, 4, 3, 2, 1]), 3)
    assert names == ["a", "b", "(other values)"]
    assert members[-1].tolist() == [1, 0, 0, 1, 1, 1]
