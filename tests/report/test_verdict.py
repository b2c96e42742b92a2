import re

import numpy as np
import pytest
from scipy.stats import binomtest

import tallybayes as tb
from tallybayes.report.verdict import verdict
from tallybayes.studies.analysis import analyse
from tallybayes.studies.performance.metrics import wilson_interval


def answers(X, y, **options):
    study = tb.Study(X, y, tb.NaiveBayes(), cv=5, **options)
    return dict(verdict(analyse(study._validation, study._spec)))


@pytest.mark.parametrize(("right", "n"), [(11, 17), (0, 5), (768, 768)])
def test_the_interval_is_wilsons(right, n):
    expected = binomtest(right, n).proportion_ci(method="wilson")
    assert wilson_interval(right / n, n) == pytest.approx(expected, abs=1e-6)


def test_noise_is_not_called_a_success():
    said = answers(np.random.default_rng(0).normal(size=(200, 3)), np.arange(200) % 2)
    assert "not shown to beat the baseline" in said["How good"]


def test_copied_columns_are_called_too_sure_and_a_sample_is_owned_up_to():
    y = np.arange(1000) % 2
    said = answers(np.repeat(np.random.default_rng(0).normal(y)[:, None], 8, axis=1), y, rows=400)
    assert "of the baseline's mistakes" in said["How good"]
    assert "too sure" in said["How sure"]
    assert "a sample of 400 of the 1,000 rows" in said["What to distrust"]


def test_a_better_model_is_named():
    X = np.random.default_rng(0).integers(2, size=(200, 2))
    assert "is clearly more accurate, at 100.0%" in answers(X, X[:, 0] != X[:, 1])["How sure"]


@pytest.mark.parametrize("model", [tb.NaiveBayes(), tb.NaiveBayes("kde"), tb.NaiveBayes("kde", keep=3)])
def test_the_baseline_is_beaten_just_where_it_lies_below_the_interval(watermelon, model):
    study = tb.Study(*watermelon, model)
    said = dict(verdict(analyse(study._validation, study._spec)))
    low = float(re.search(r"expect ([\d.]+)%", said["How sure"])[1])
    assert ("not shown to beat" in said["How good"]) == (low / 100 < 9 / 17)
