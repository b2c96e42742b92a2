import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, normalized_mutual_info_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tallybayes as tb


@pytest.fixture(scope="module")
def pima():
    data = tb.read_data("example:pima")
    return data.X.to_pandas(), data.y


def folds_of(result):
    return result.tested.folds[np.argsort(result.tested.rows)]


def test_the_figures_and_the_corrected_interval_match_their_formulas(pima):
    (X, y), models = pima, [tb.NaiveBayes(), tb.NaiveBayes("bins")]
    first, second = (tb.cross_validate(model, X, y, cv=6) for model in models)
    reference, own = tb.Study(X, y, cv=6).compare(models).data_sets[0].models
    assert (reference.model, own.model, reference.accuracy_difference) == ("nb", "nb:numeric=bins", None)
    assert own.log_loss == pytest.approx(log_loss(y, second.proba))
    assert own.nmi == pytest.approx(normalized_mutual_info_score(y, second.predicted))
    folds = folds_of(second)
    by_fold = [normalized_mutual_info_score(y[folds == k], second.predicted[folds == k]) for k in range(6)]
    assert own.nmi_std == pytest.approx(np.std(by_fold, ddof=1))
    for name, gap in (("accuracy", own.accuracy_difference), ("log_loss", own.log_loss_difference)):
        gaps = second.folds[name] - first.folds[name]
        expected = stats.t.interval(0.95, 5, gaps.mean(), np.sqrt((1 / 6 + 1 / 5) * gaps.var(ddof=1)))
        assert (gap.low, gap.high) == pytest.approx(expected)


def test_leave_one_out_pairs_the_rows(watermelon):
    (X, y), models = watermelon, [tb.NaiveBayes(), tb.NaiveBayes("bins", bins=2)]
    first, second = ((tb.cross_validate(model, X, y, "loo").predicted == y) * 1.0 for model in models)
    gap = tb.Study(X, y).compare(models).data_sets[0].models[1].accuracy_difference
    assert (gap.low, gap.high) == pytest.approx(stats.ttest_rel(second, first).confidence_interval())


def test_a_peer_is_a_pipeline_on_the_same_folds(pima):
    X, y = pima
    folds = PredefinedSplit(folds_of(tb.cross_validate(tb.NaiveBayes(), X, y, cv=4)))
    pipeline = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    proba = cross_val_predict(pipeline, X, y, cv=folds, method="predict_proba")
    (own,) = tb.Study(X, y, cv=4).compare(["logistic"]).data_sets[0].models
    assert own.log_loss == pytest.approx(log_loss(y, proba))


def test_every_peer_learns_from_every_kind_of_column(mixed):
    study = tb.Study(*mixed(150), tb.NaiveBayes(kinds=mixed.kinds), cv=3)
    (data_set,) = study.compare(["sklearn-nb", "logistic", "tree", "svm", tb.GaussianNB()]).data_sets
    assert [own.log_loss is None for own in data_set.models] == [False, False, False, True, False]
    assert min(own.accuracy for own in data_set.models) > data_set.baseline


def test_no_usual_model_beats_chance_on_shuffled_labels():
    rng = np.random.default_rng(0)
    (data_set,) = tb.Study(rng.normal(size=(200, 40)), np.arange(200) % 2, cv=3).compare().data_sets
    assert [own.model for own in data_set.models] == [
        "nb", "nb:numeric=kde", "nb:numeric=bins", "aode", "tan", "tally",
    ]  # fmt: skip
    assert max(own.accuracy for own in data_set.models) < 0.6


@pytest.mark.parametrize("models", [[], ["forest"], [3], [tb.NaiveBayes(kinds={"密度": "ignore"})]])
def test_what_is_no_model_of_these_columns_is_refused(watermelon, models):
    with pytest.raises(tb.OptionError):
        tb.Study(*watermelon).compare(models)
