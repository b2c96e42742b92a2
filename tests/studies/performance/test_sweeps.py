import numpy as np
import pytest
from sklearn.base import clone

import tallybayes as tb
from tallybayes.studies.performance.metrics import RunningMetrics

FIGURES = ("accuracy", "log_loss", "calibration_error")


def refitted(model, X, y, **changes):
    """The metrics of plain fits on the study's folds."""
    folds = tb.cross_validate(tb.NaiveBayes(kinds=model.kinds), X, y, cv=3).tested
    proba = np.empty((len(y), 3))
    for fold in range(3):
        test = np.isin(np.arange(len(y)), folds.rows[folds.folds == fold])
        proba[test] = clone(model).set_params(**changes).fit(X[~test], y[~test]).predict_proba(X[test])
    sums = RunningMetrics(proba.shape[1])
    sums.add(np.unique(y, return_inverse=True)[1], proba)
    return sums.metrics()


@pytest.mark.parametrize(
    "model",
    [tb.NaiveBayes(), tb.NaiveBayes("kde", prior="smoothed"), tb.TAN(), tb.NaiveBayes(calibration="platt")],
    ids=repr,
)
@pytest.mark.parametrize(
    ("study", "option", "values"), [("alpha", "alpha", [0.05, 4]), ("columns_kept", "keep", [1, 3])]
)
def test_a_sweep_gives_the_answers_of_refits(mixed, model, study, option, values):
    (X, y), model = mixed(), clone(model).set_params(kinds=mixed.kinds)
    sweep = getattr(tb.Study(X, y, model, cv=3), study)(values)
    for at, value in enumerate(values):
        expected = refitted(model, X, y, **{option: value})
        assert [getattr(sweep, name)[at] for name in FIGURES] == pytest.approx([expected[n] for n in FIGURES])


def test_the_usual_values(watermelon):
    study = tb.Study(*watermelon, cv=3)
    np.testing.assert_allclose(study.alpha().values, np.logspace(-2, 1, 20))
    assert study.columns_kept().values == list(range(1, 9))


def test_columns_are_chosen_without_the_held_out_rows():
    rng = np.random.default_rng(0)
    sweep = tb.Study(rng.normal(size=(100, 2000)), np.arange(100) % 2, cv=4).columns_kept([30])
    assert sweep.accuracy[0] < 0.65


@pytest.mark.parametrize(
    "model", [tb.NaiveBayes(), tb.AODE(), tb.NaiveBayes(calibration="temperature")], ids=repr
)
def test_the_priors_and_the_cleaning_give_the_answers_of_refits(mixed, model):
    (X, y), model = mixed(), clone(model).set_params(kinds=mixed.kinds)
    X["note"] = [note.upper() + "!" if row % 2 else note for row, note in enumerate(X["note"])]
    study = tb.Study(X, y, model, cv=3)
    settings = study.priors().settings | study.cleaning().settings
    changes = {
        "empirical": {"prior": "empirical"},
        "uniform": {"prior": "uniform"},
        "raw": {"clean": False},
        "cleaned": {},
    }
    for name, result in settings.items():
        assert result.metrics["log_loss"] == pytest.approx(refitted(model, X, y, **changes[name])["log_loss"])
    assert settings["raw"].metrics["log_loss"] != settings["cleaned"].metrics["log_loss"]


def test_the_learning_curve_climbs_to_the_whole_models_figure():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    X = rng.normal(0.4 * y[:, None], size=(400, 40))
    curve = tb.Study(X, y, tb.NaiveBayes(), cv=5).learning_curve()
    assert curve.values == [20, 40, 80, 160, 320]
    assert curve.log_loss == sorted(curve.log_loss, reverse=True)
    assert curve.accuracy[-1] == tb.cross_validate(tb.NaiveBayes(), X, y, cv=5).metrics["accuracy"]


def test_the_learning_curve_never_trains_on_a_held_out_row():
    X, y = {"name": [f"n{row}" for row in range(200)]}, np.arange(200) % 2
    curve = tb.Study(X, y, tb.NaiveBayes(kinds={"name": "category"})).learning_curve()
    assert curve.log_loss == pytest.approx([np.log(2)] * 5)


def test_the_loss_curve_is_the_default_models():
    iris = tb.read_data("example:iris")
    expected = tb.TallyClassifier().fit(iris.X, iris.y).model_.learned.loss_curve
    np.testing.assert_allclose(tb.Study(iris.X, iris.y).loss_curve().losses, expected)


@pytest.mark.parametrize(
    ("model", "study", "message"),
    [
        (tb.NaiveBayes(), "alpha", "none to smooth"),
        (tb.NaiveBayes(), "loss_curve", "no loss curve"),
        (tb.NaiveBayes(), "cleaning", "no text column"),
        (tb.TallyClassifier(), "columns_kept", "no option keep"),
    ],
)
def test_a_study_that_does_not_apply_says_why(model, study, message):
    with pytest.raises(tb.TallyError, match=message):
        getattr(tb.Study(np.arange(20.0).reshape(10, 2), np.arange(10) % 2, model), study)()
