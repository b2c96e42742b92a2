"""Small inputs on which naive Bayes tools are known to go wrong."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

import tallybayes as tb

BASE, LABELS = np.array([[1.0], [3], [5], [7]]), list("aabb")
MIXED = ["NaiveBayes", "AODE", "TAN", "TallyClassifier"]
NUMERIC = [*MIXED, "GaussianNB"]


def first(model, X):
    return model.predict_proba(X)[0, 0]


def test_the_prior_counts_once_in_a_mixed_table():
    model = tb.NaiveBayes().fit({"x": [1, 3, 5, 7], "box": list("ssll")}, LABELS)
    why = model.explain({"x": [4], "box": ["s"]})
    assert why.proba[0, 0] == pytest.approx(0.75)
    assert why.terms == ["x", "box"]
    assert_allclose(why.evidence[0, :, 0] - why.evidence[0, :, 1], [0, np.log(3)], atol=1e-12)


def test_an_unseen_category_is_skipped():
    model = tb.NaiveBayes().fit({"colour": ["red", "red", "blue"]}, list("aab"))
    assert first(model, {"colour": ["green"]}) == pytest.approx(2 / 3)
    assert first(model, {"colour": ["RED"]}) == first(model, {"colour": ["red"]})


@pytest.mark.parametrize("kind", [tb.NaiveBayes, tb.GaussianNB])
def test_a_row_with_a_missing_cell_counts_in_the_prior(kind):
    assert first(kind().fit([*BASE, [np.nan]], [*LABELS, "a"]), [[4]]) == pytest.approx(0.6)


@pytest.mark.parametrize("kind", [tb.NaiveBayes, tb.GaussianNB])
def test_units_do_not_matter(kind):
    X, ask = np.array([[0, 0], [0.002, 1e6], [0.01, 0], [0.012, 1e6]]), np.array([[0.001, 5e5], [0.005, 1]])
    proba = kind().fit(X, LABELS).predict_proba(ask)
    assert proba[0, 0] > 0.999
    assert_allclose(kind().fit(X * [1e7, 1e-9], LABELS).predict_proba(ask * [1e7, 1e-9]), proba, atol=1e-9)


def test_a_large_offset_costs_no_digits():
    assert first(tb.NaiveBayes().fit(BASE + 1e9, LABELS), [[3.75 + 1e9]]) == pytest.approx(0.62246, abs=1e-5)


@pytest.mark.parametrize(
    "model", [tb.NaiveBayes(), tb.NaiveBayes("kde"), tb.NaiveBayes("bins"), tb.GaussianNB()]
)
def test_a_constant_column_tells_nothing(model):
    assert_allclose(model.fit([[5], [5], [5]], list("abb")).predict_proba([[5], [6]])[:, 0], 1 / 3)


def test_a_class_without_spread_is_favoured_and_not_certain():
    X = [[2], [2], [1], [5]]
    assert first(tb.NaiveBayes().fit(X, LABELS), [[2.001]]) == pytest.approx(0.946, abs=1e-3)
    assert 0.9 < first(tb.GaussianNB().fit(X, LABELS), [[2.001]]) < 0.99


@pytest.mark.parametrize("size", [1, 7, 60])
def test_any_batches_give_the_model_of_one_fit(mixed, size):
    X, y = mixed()
    model = tb.NaiveBayes(kinds=mixed.kinds | {"size": "numeric", "mass": "numeric"}, ngrams=2, min_count=2)
    whole = tb.NaiveBayes(**model.get_params()).fit(X, y)
    for top in range(0, len(X), size):
        model.partial_fit(X[top : top + size], y[top : top + size])
    assert_allclose(model.predict_joint_log_proba(X), whole.predict_joint_log_proba(X), rtol=1e-11)


@pytest.mark.parametrize("name", NUMERIC)
def test_a_late_class_is_a_third_class(name):
    model = getattr(tb, name)().fit(BASE, LABELS).partial_fit([[20], [22]], ["c", "c"])
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.predict_proba([[21]])[0, 2] > 0.1


@pytest.mark.parametrize("name", NUMERIC)
def test_a_declared_class_without_rows_is_impossible(name):
    model = getattr(tb, name)().partial_fit(
        np.tile(BASE, (5, 1)) + np.arange(20)[:, None] / 99, LABELS * 5, list("abc")
    )
    proba = model.predict_proba([[6]])[0]
    assert (model.predict([[6]]).tolist(), proba[2], proba.sum()) == (["b"], 0, pytest.approx(1))


@pytest.mark.parametrize("name", [*NUMERIC, "MultinomialNB", "ComplementNB", "BernoulliNB", "CategoricalNB"])
def test_one_class_is_certain(name):
    assert getattr(tb, name)().fit([[1, 0], [2, 1]], ["a", "a"]).predict_proba([[3, 1]]).tolist() == [[1]]


@pytest.mark.parametrize("name", NUMERIC)
def test_a_row_without_weight_is_not_there(name):
    weighted = getattr(tb, name)().fit([*BASE, [1e9]], [*LABELS, "b"], sample_weight=[1, 1, 1, 1, 0])
    assert_allclose(weighted.predict_proba(BASE), getattr(tb, name)().fit(BASE, LABELS).predict_proba(BASE))


def test_many_columns_do_not_underflow():
    assert_allclose(
        tb.NaiveBayes().fit(np.tile(BASE, 3000), LABELS).predict_proba(np.full((1, 3000), 4)), 0.5
    )


@pytest.mark.parametrize("kind", [tb.MultinomialNB, tb.BernoulliNB, tb.CategoricalNB])
def test_no_smoothing_gives_no_nan(kind):
    model = kind(alpha=0).fit([[1, 0], [0, 1]], ["a", "b"])
    assert model.predict_proba([[1, 0], [1, 1]]).tolist() == [[1, 0], [0.5, 0.5]]


def test_a_zero_factor_is_named(watermelon):
    X, y = watermelon
    notes = tb.NaiveBayes(alpha=0).fit(X, y).explain(X[:1].assign(敲声="清脆")).worked(0).notes
    assert [note for note in notes if "敲声 = 清脆" in note and "class 是" in note]


def test_a_bad_prior_is_refused_by_name():
    with pytest.raises(ValueError, match="prior"):
        tb.NaiveBayes(prior={"a": 1.5, "b": -0.5}).fit(BASE, LABELS)
    with pytest.raises(ValueError, match="priors"):
        tb.GaussianNB(priors=[1.5, -0.5]).fit(BASE, LABELS)
    with pytest.raises(ValueError, match="class_prior"):
        tb.MultinomialNB(class_prior=[1.5, -0.5]).fit(BASE, LABELS)
    model = tb.NaiveBayes(prior={"a": 0.7, "b": 0.2, "c": 0.1}).fit([[1], [1], [1]], list("abc"))
    assert_allclose(model.predict_proba([[1]]), [[0.7, 0.2, 0.1]])


@pytest.mark.parametrize(
    "options",
    [{"prior": {"a": 0.5, "z": 0.5}}, {"class_weight": {"z": 2}}, {"bins": {"z": 3}, "numeric": "bins"}],
)
def test_options_that_do_not_fit_the_data_are_refused_by_fit(options):
    with pytest.raises(tb.OptionError, match=next(iter(options))):
        tb.NaiveBayes(**options).fit(BASE, LABELS)


@pytest.mark.parametrize(
    "model", [tb.MultinomialNB(), tb.ComplementNB(), tb.NaiveBayes(kinds={"u": "count", "v": "count"})]
)
def test_a_negative_count_is_refused_with_its_column(model):
    good, bad = pd.DataFrame({"u": [1, 0], "v": [0, 2]}), pd.DataFrame({"u": [1, 0], "v": [0, -2]})
    with pytest.raises(tb.DataError, match=r"row 2, column 'v'"):
        model.fit(bad, ["a", "b"])
    with pytest.raises(tb.DataError, match=r"row 2, column 'v'"):
        model.fit(good, ["a", "b"]).predict(bad)


@pytest.mark.parametrize("name", NUMERIC)
def test_infinity_is_refused_with_its_place(name):
    X = np.column_stack([np.arange(40.0), np.arange(40.0) // 20])
    bad, y = np.where(X == 7, np.inf, X), np.arange(40) // 20
    with pytest.raises(tb.DataError, match="row 8, column 'x0'"):
        getattr(tb, name)().fit(bad, y)
    with pytest.raises(tb.DataError, match="row 8, column 'x0'"):
        getattr(tb, name)().fit(X, y).predict(bad)


@pytest.mark.parametrize("name", MIXED)
def test_predicting_changes_nothing(name, tmp_path):
    model = getattr(tb, name)().fit(["good tea", "bad tea"], ["a", "b"])
    model.save(tmp_path / "before.tally")
    model.predict(["new words entirely"])
    model.save(tmp_path / "after.tally")
    assert (tmp_path / "before.tally").read_bytes() == (tmp_path / "after.tally").read_bytes()


def test_a_loaded_model_learns_new_words(tmp_path):
    texts, y = ["good tea", "bad tea", "splendid good coffee"], list("aba")
    tb.NaiveBayes().fit(texts[:2], y[:2]).save(tmp_path / "m.tally")
    grown = tb.load(tmp_path / "m.tally").partial_fit(texts[2:], y[2:])
    assert_allclose(grown.predict_proba(texts), tb.NaiveBayes().fit(texts, y).predict_proba(texts))


def test_a_word_that_all_classes_share_is_not_telling():
    model = tb.NaiveBayes().fit(["the the the tasty", "the the the stale"], ["a", "b"])
    assert model.summary()["words"]["text"][0] == [("tasty", pytest.approx(np.log(2)))]
    words = model.explain(["the tasty"]).words(0)
    assert {word: a - b for word, (a, b) in words.items()} == pytest.approx({"the": 0, "tasty": np.log(2)})


@pytest.mark.parametrize("labels", [[True, False], [70, -5], ["1", "01"], [2.0, 1.0], [2**62, 2**62 + 1]])
@pytest.mark.parametrize("name", NUMERIC)
def test_labels_keep_their_type(name, labels, tmp_path):
    X = np.arange(40.0)[:, None]
    getattr(tb, name)().fit(X, [labels[0]] * 20 + [labels[1]] * 20).save(tmp_path / "m.tally")
    predicted = tb.load(tmp_path / "m.tally").predict([[0], [39]]).tolist()
    assert [(label, type(label)) for label in predicted] == [(label, type(label)) for label in labels]


def test_an_identifier_is_left_out_and_a_dose_is_kept():
    X = pd.DataFrame({"编号": range(1, 21), "dose": range(1, 21)})
    with pytest.warns(tb.TallyWarning, match="编号"):
        model = tb.NaiveBayes().fit(X, ["a"] * 10 + ["b"] * 10)
    assert model.explain(X).terms == ["dose"]


def test_rows_without_a_label_are_counted():
    with pytest.warns(tb.TallyWarning, match="2 rows have no label"):
        model = tb.NaiveBayes().fit([*BASE, [9], [9]], [*LABELS, None, np.nan])
    assert model.class_count_.tolist() == [2, 2]


def test_a_large_offset_costs_sparse_rows_no_digits():
    X = np.array([[1, 1e9 + 1], [0, 1e9 + 3], [np.nan, 1e9 + 5], [4, 1e9 + 7], [0, 0]])
    model = tb.GaussianNB().fit(X[:4], LABELS)
    assert_allclose(
        model.predict_joint_log_proba(sp.csr_array(X)), model.predict_joint_log_proba(X), rtol=1e-12
    )


@pytest.mark.parametrize("container", [pd.Series, lambda values: values])
def test_ranges_and_nullable_numbers_as_labels(container):
    assert tb.NaiveBayes().fit(BASE, container(pd.cut(BASE[:, 0], [0, 4, 8]))).predict([[7]]).tolist() == [
        "(4, 8]"
    ]
    with pytest.warns(tb.TallyWarning):
        assert tb.NaiveBayes().fit(BASE, container(pd.array([1, 1, None, 2]))).classes_.dtype.kind == "i"


@pytest.mark.parametrize("model", [tb.AODE(), tb.TallyClassifier()])
def test_a_dates_bins_are_spelled_as_dates(model):
    X = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=60)})
    labels = model.fit(X, np.arange(60) // 20).explain(X, by="term").labels(30)
    assert [label for label in labels if label.startswith("day (time)") and "2024-0" in label]


def test_bins_from_a_tiny_first_batch_are_warned_of():
    model = tb.AODE().partial_fit([[0]], [0])
    with pytest.warns(tb.TallyWarning, match="larger batch"):
        model.partial_fit(np.arange(99)[:, None], np.arange(99) // 50)
