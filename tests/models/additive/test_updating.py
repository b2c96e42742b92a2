"""The default model under update, forget and merge."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss

import tallybayes as tb
from tallybayes.errors import TallyWarning


def test_adult_in_twenty_batches_ends_near_one_fit(shared_data):
    X = pd.read_csv(shared_data / "tables/adult.csv.gz")
    y, model = X.pop("class").to_numpy(str), tb.TallyClassifier()
    for rows in np.array_split(np.random.default_rng(0).permutation(32561), 20):
        model.partial_fit(X.iloc[rows], y[rows])
    whole = tb.TallyClassifier().fit(X[:32561], y[:32561])
    assert model.score(X[32561:], y[32561:]) > whole.score(X[32561:], y[32561:]) - 0.01


def test_updates_improve_on_a_small_first_batch():
    X, y = make_classification(5000, 10, n_informative=6, random_state=0)
    first, model = (tb.TallyClassifier().fit(X[:100], y[:100]) for _ in range(2))
    for rows in np.array_split(np.arange(100, 3000), 10):
        model.partial_fit(X[rows], y[rows])
    losses = [log_loss(y[3000:], one.predict_proba(X[3000:])) for one in (model, first)]
    assert losses[0] < losses[1] - 0.05


def test_rows_one_at_a_time_teach_what_a_batch_does():
    X, y = make_classification(3000, 6, n_informative=4, random_state=0)
    singly, together = (tb.TallyClassifier().fit(X[:100], y[:100]) for _ in range(2))
    first = log_loss(y[300:], singly.predict_proba(X[300:]))
    for row in range(100, 250):
        singly.partial_fit(X[row : row + 1], y[row : row + 1])
    together.partial_fit(X[100:250], y[100:250])
    losses = [log_loss(y[300:], model.predict_proba(X[300:])) for model in (singly, together)]
    assert max(losses) < first - 0.005
    assert abs(losses[0] - losses[1]) < 0.01


def test_wrong_labels_are_forgotten_by_a_model_that_was_sure():
    X = np.random.default_rng(0).integers(0, 4, (3000, 6))
    y = np.minimum(X[:, 0] + (X[:, 1] > X[:, 2]), 3) + 2 * (X == 3)[:, :4].all(axis=1)
    model = tb.TallyClassifier().fit(X[:2000], y[:2000])
    before, wrong = model.predict_proba(X), np.roll(y[2000:], 1)
    assert np.abs(model.partial_fit(X[2000:], wrong).predict_proba(X) - before).mean() > 0.02
    assert np.abs(model.forget(X[2000:], wrong).predict_proba(X) - before).mean() < 0.005


def test_forgetting_training_rows_is_near_a_fit_without_them():
    X, y = make_classification(3000, 8, n_informative=5, n_classes=3, class_sep=2.5, random_state=0)
    X[:, -1] = 1
    forgotten = tb.TallyClassifier().fit(X[:1500], y[:1500]).forget(X[:500], y[:500])
    without = tb.TallyClassifier().fit(X[500:1500], y[500:1500])
    assert (
        log_loss(y[1500:], forgotten.predict_proba(X[1500:]))
        < log_loss(y[1500:], without.predict_proba(X[1500:])) + 0.02
    )


@pytest.mark.parametrize("early", [["a"], ["a", "c"]])
def test_a_late_class_is_learned(mixed, early):
    X, y = mixed(600)
    is_early = np.isin(y, early)
    model = tb.TallyClassifier(kinds=mixed.kinds).fit(X[is_early], y[is_early])
    model.partial_fit(X[~is_early], y[~is_early])
    X, y = mixed(300, seed=1)
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert (model.predict(X[y == "b"]) == "b").mean() > 0.6


def test_a_tiny_first_batch_is_pointed_out_once():
    X, y = make_classification(400, 4, random_state=0)
    model = tb.TallyClassifier().fit(X[:3], y[:3])
    with pytest.warns(TallyWarning, match="first 3 rows"):
        model.partial_fit(X[3:300], y[3:300])
    model.partial_fit(X[300:], y[300:])


def test_a_merged_model_beats_its_parts_and_can_forget_one(mixed):
    (X, y), (fresh, labels) = mixed(600), mixed(2000, seed=1)
    X, fresh, kinds = (
        X.drop(columns="note"),
        fresh.drop(columns="note"),
        {"town": "category", "colour": "category"},
    )
    first = tb.TallyClassifier(kinds=kinds).fit(X[:300], y[:300])
    both = first.merge(tb.TallyClassifier().fit(X[300:], y[300:], like=first))
    assert both.class_count_.sum() == 600
    alone, merged = (log_loss(labels, model.predict_proba(fresh)) for model in (first, both))
    assert merged < alone
    both.forget(X[300:], y[300:])
    assert_allclose(both.class_count_, first.class_count_)
    assert np.abs(both.predict_proba(fresh) - first.predict_proba(fresh)).mean() < 0.02


def test_models_with_other_pairs_do_not_merge():
    X = pd.DataFrame(np.random.default_rng(0).choice(["no", "yes"], (400, 3)), columns=list("abc"))
    with pytest.raises(tb.ModelError, match="like"):
        tb.TallyClassifier().fit(X, X.a == X.b).merge(tb.TallyClassifier().fit(X, X.a == X.c))


def test_a_forgotten_category_word_and_class_are_not_in_the_file(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"town": rng.choice(["Alton", "Bree", "Secretville"], 900), "x": rng.normal(size=900)})
    is_secret = (X.town == "Secretville").to_numpy()
    X["note"] = np.where(is_secret, "a secret word", "a plain word")
    y = np.where(is_secret == (X.x > 0), "yes", "no").astype(object)
    y[np.flatnonzero(is_secret)[:5]] = "secret class"
    model = tb.TallyClassifier(kinds={"note": "text"}).fit(X, y)
    assert "Secretville" in model.model_.learned.values[0]
    model.forget(X[is_secret], y[is_secret]).save(tmp_path / "m.tally")
    with zipfile.ZipFile(tmp_path / "m.tally") as archive:
        assert not any(b"secret" in archive.read(name).lower() for name in archive.namelist())
    loaded = tb.load(tmp_path / "m.tally")
    assert loaded.score(X[~is_secret], y[~is_secret]) > 0.95
    assert "-1" not in loaded.explain(X[~is_secret]).labels(0)[-1].split()


@pytest.mark.parametrize("n_first", [1, 100, 400])
def test_rows_sorted_by_class_end_near_one_fit(n_first):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10_000, 4))
    y = X[:, 0] + X[:, 1] > rng.logistic(size=len(X))
    train, test = np.argsort(y[:8000], kind="stable"), slice(8000, None)
    first, model = np.count_nonzero(~y[train]) + n_first, tb.TallyClassifier()
    for rows in np.split(train, [3000, *range(first, 8000, 1000)]):
        model.partial_fit(X[rows], y[rows])
    whole = tb.TallyClassifier().fit(X[train], y[train])
    assert (
        log_loss(y[test], model.predict_proba(X[test]))
        < log_loss(y[test], whole.predict_proba(X[test])) + 0.12
    )
