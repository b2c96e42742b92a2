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


def test_updates_improve_on_the_weights_of_a_small_first_batch():
    X, y = make_classification(5000, 10, n_informative=6, random_state=0)
    first, model = (tb.TallyClassifier().fit(X[:100], y[:100]) for _ in range(2))
    for rows in np.array_split(np.arange(100, 3000), 10):
        model.partial_fit(X[rows], y[rows])
    counted = tb.TallyClassifier().fit(X[:3000], y[:3000], like=first)
    losses = [log_loss(y[3000:], own.predict_proba(X[3000:])) for own in (model, counted, first)]
    assert losses[0] < losses[1] < losses[2]


def test_a_batch_of_one_class_moves_no_weight(mixed):
    model, (X, y) = tb.TallyClassifier(kinds=mixed.kinds).fit(*mixed(300)), mixed(300, seed=1)
    before = model.model_.learned.optimum.values
    assert_allclose(
        model.partial_fit(X[y == "b"], y[y == "b"]).model_.learned.optimum.values, before, atol=1e-6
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


def test_merging_and_forgetting_work_on_the_tallies(mixed):
    X, y = mixed(500)
    first = tb.TallyClassifier(kinds=mixed.kinds).fit(X[:300], y[:300])
    second, whole = (tb.TallyClassifier().fit(X[start:], y[start:], like=first) for start in (300, 0))
    both = first.merge(second)
    assert_allclose(both.predict_proba(X), whole.predict_proba(X), atol=1e-9)
    assert_allclose(both.forget(X[300:], y[300:]).predict_proba(X), first.predict_proba(X), atol=1e-9)


def test_a_forgotten_category_word_and_class_are_not_in_the_file(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"town": rng.choice(["Alton", "Bree", "Secretville"], 900), "x": rng.normal(size=900)})
    is_secret = (X.town == "Secretville").to_numpy()
    X["note"] = np.where(is_secret, "a secret word", "a plain word")
    y = np.where(is_secret == (X.x > 0), "yes", "no").astype(object)
    y[np.flatnonzero(is_secret)[:5]] = "secret class"
    model = tb.TallyClassifier(kinds={"note": "text"}).fit(X, y)
    assert "Secretville" in str(model.model_.layout["combinations"].coding.questions)
    model.forget(X[is_secret], y[is_secret]).save(tmp_path / "m.tally")
    with zipfile.ZipFile(tmp_path / "m.tally") as archive:
        assert not any(b"secret" in archive.read(name).lower() for name in archive.namelist())
    loaded = tb.load(tmp_path / "m.tally")
    assert loaded.score(X[~is_secret], y[~is_secret]) > 0.95
    assert "-1" not in loaded.explain(X[~is_secret]).labels(0)[-1].split()
