import numpy as np
import pytest
from scipy.stats import ks_2samp
from sklearn.metrics import average_precision_score, confusion_matrix, roc_auc_score

import tallybayes as tb
from tallybayes.studies.performance.evaluation import Evaluation
from tallybayes.training import out_of_fold


def evaluation_of(is_bad, p_bad, kept=1.0, **policy):
    result, n = Evaluation(("bad", "good"), len(p_bad), "test", 1, kept=kept), len(p_bad)
    proba = np.column_stack([p_bad, 1 - np.asarray(p_bad)])
    result.add(out_of_fold.Tested(np.arange(n), np.zeros(n, int), 1 - np.asarray(is_bad, int), proba))
    return result.decided(**policy) if policy else result


def drawn(seed, decimals):
    random = np.random.default_rng(seed)
    p_bad = random.beta(1, 3, 500).round(decimals)
    return random.random(500) < p_bad, p_bad


@pytest.mark.parametrize("decimals", [1, 2, 12])
def test_ks_gini_and_average_precision_agree_with_scipy_and_scikit_learn(decimals):
    is_bad, p_bad = drawn(0, decimals)
    result = evaluation_of(is_bad, p_bad)
    assert result.positive == "bad"
    assert result.metrics["ks"] == pytest.approx(ks_2samp(p_bad[is_bad], p_bad[~is_bad]).statistic)
    assert result.metrics["gini"] == pytest.approx(2 * roc_auc_score(is_bad, p_bad) - 1)
    assert result.metrics["average_precision"] == pytest.approx(average_precision_score(is_bad, p_bad))
    assert result.cutoffs("good").average_precision == pytest.approx(
        average_precision_score(~is_bad, 1 - p_bad)
    )


def test_gains_and_lift_by_hand():
    gains = evaluation_of([1, 1, 0, 1, 0, 0, 0, 1, 0, 0], np.arange(9.5, 0, -1) / 10).cutoffs().gains
    assert [band.rows for band in gains] == list(range(1, 11))
    assert [band.recall for band in gains] == [0.25, 0.5, 0.5, 0.75, 0.75, 0.75, 0.75, 1, 1, 1]
    assert (gains[3].cutoff, gains[3].precision, gains[3].lift, gains[3].cost) == (0.6, 0.75, 1.875, 0.2)


def test_rows_of_equal_probability_stay_in_one_band():
    gains = evaluation_of([1, 0] * 5 + [0] * 10, [0.5] * 10 + [0.1] * 10).cutoffs().gains
    assert [(band.cutoff, band.rows) for band in gains] == [(0.5, 10), (0.1, 20)]


@pytest.mark.parametrize("decimals", [1, 12])
@pytest.mark.parametrize("costs", [{"bad": 5}, {"good": 30}, {"bad:good": 4, "good:good": -1}])
def test_the_best_cutoff_is_the_cheapest_and_gives_its_cost_when_used(costs, decimals):
    is_bad, p_bad = drawn(1, decimals)
    result = evaluation_of(is_bad, p_bad, costs=costs)
    matrix, best = result.policy.cost_matrix(result.classes), result.cutoffs().best
    each = [matrix[1 - is_bad, (p_bad < cutoff).astype(int)].mean() for cutoff in [*p_bad, 1]]
    assert best.cost == pytest.approx(min(each))
    assert result.decided(costs, {"bad": best.cutoff}).metrics["cost"] == pytest.approx(best.cost)


def test_no_cutoff_spares_a_row_of_probability_one():
    assert evaluation_of([0, 0, 0, 1], [1, 0.5, 0.4, 0.1]).cutoffs().best.rows == 1


def test_costs_and_thresholds_are_scored_as_decided():
    is_bad, p_bad = drawn(2, 12)
    by_cost, by_threshold = (
        evaluation_of(is_bad, p_bad, costs={"bad": 4}),
        evaluation_of(is_bad, p_bad, threshold=0.8),
    )
    expected = confusion_matrix(~is_bad, p_bad < 0.2)
    assert by_cost.confusion.tolist() == by_threshold.confusion.tolist() == expected.tolist()
    assert by_cost.metrics["accuracy"] == expected.trace() / 500
    assert by_cost.metrics["cost"] == pytest.approx((4 * expected[0, 1] + expected[1, 0]) / 500)
    assert by_cost.metrics["baseline_cost"] == pytest.approx(min(4 * is_bad.mean(), 1 - is_bad.mean()))
    assert by_cost.cutoffs().used.cutoff == pytest.approx(0.2)
    assert by_cost.cutoffs().used.cost == pytest.approx(by_cost.metrics["cost"])
    assert by_threshold.positive == "good"
    assert (by_cost.predicted == np.where(p_bad < 0.2, "good", "bad")).all()
    for name in ("log_loss", "calibration_error", "ks"):
        assert by_cost.metrics[name] == evaluation_of(is_bad, p_bad).metrics[name]


def test_accuracy_against_the_share_answered():
    result = evaluation_of([1, 0, 0, 1, 0], [0.95, 0.9, 0.25, 0.45, 0.0], sure=0.75)
    coverage = result.coverage()
    assert (coverage.asked.rows, coverage.asked.accuracy) == (4, 0.75)
    levels = {level.sure: (level.share, level.accuracy) for level in coverage.levels}
    assert (levels[0], levels[0.9], levels[0.99]) == ((1, 0.6), (0.6, 2 / 3), (0.2, 1))
    assert result.predicted.tolist() == ["bad", "bad", "good", None, "good"]
    assert result.wrong_labels().tolist() == [1, 3]
    assert evaluation_of([1, 0], [0.6, 0.5]).coverage().levels[-1].accuracy is None


def test_a_sample_is_marked_as_one():
    cutoffs = evaluation_of(*drawn(3, 12), kept=0.5).cutoffs()
    assert cutoffs.is_sample
    assert 200 < cutoffs.n_rows < 300


def test_cutoffs_need_rows_of_two_classes():
    result = evaluation_of([1, 1], [0.2, 0.7])
    assert result.metrics["ks"] is result.to_dict()["cutoffs"] is None
    with pytest.raises(tb.DataError, match="two classes"):
        result.cutoffs()


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_figure_marks_the_best_cutoff(lang):
    result = evaluation_of(*drawn(4, 12), costs={"bad": 5}, sure=0.85)
    best = result.cutoffs().best
    marks = tb.figure(result.cutoffs(), lang).axes[2].collections
    assert marks[0].get_offsets().tolist() == [[best.cutoff, best.cost]]
    assert "0.85" in [text.get_text() for text in tb.figure(result.coverage(), lang).axes[0].texts]
