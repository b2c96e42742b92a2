import copy
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy import stats

import tallybayes as tb
from tallybayes.data.read import arrays, memory
from tallybayes.studies.data.psi import chance_psi, critical_z, normal_psi, poisson_psi, psi

MODELS = [
    tb.NaiveBayes(),
    tb.NaiveBayes("kde"),
    tb.NaiveBayes("bins"),
    tb.AODE(),
    tb.TAN(),
    tb.TallyClassifier(),
]


def loans(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": rng.lognormal(10.5, 0.7, n_rows),
            "age": rng.integers(20, 70, n_rows) * 1.0,
            "home": rng.choice(["rent", "own", "other"], n_rows, p=[0.5, 0.4, 0.1]),
        }
    )
    odds = 2 * (10.3 - np.log(X.income)) + (X.home == "rent") - (X.age - 45) / 20
    return X, np.where(rng.logistic(size=n_rows) < odds, "bad", "good")


def changed(drift):
    return [shift.name for shift in drift.shifts if shift.level in ("shifted", "moved")]


def test_a_worked_example():
    """0.2 ln(5/3) + 0 + 0.2 ln 2"""
    model = tb.NaiveBayes().fit({"grade": list("A" * 50 + "B" * 30 + "C" * 20)}, [0, 1] * 50)
    drift = model.drift({"grade": list("A" * 60 + "B" * 60 + "C" * 80)})
    assert drift.columns == {"grade": pytest.approx(0.240795, abs=1e-6)}
    assert (drift.shifts[0].bins, drift.shifts[0].level) == (["A", "B", "C"], "shifted")


def test_psi_is_the_symmetric_divergence():
    old, new = np.random.default_rng(0).integers(1, 99, (2, 10))
    assert psi(old, new) == pytest.approx(stats.entropy(old, new) + stats.entropy(new, old))
    x = np.linspace(-20, 20, 4001)
    assert normal_psi(0.7, 2.25) == pytest.approx(psi(stats.norm.pdf(x), stats.norm.pdf(x, 0.7, 1.5)))
    assert poisson_psi(2, 3.5) == pytest.approx(
        psi(*(stats.poisson.pmf(range(50), mean) for mean in (2, 3.5)))
    )


@pytest.mark.parametrize("n_rows", [20, 100, 1000])
def test_chance_seldom_passes_its_limit(n_rows):
    rng = np.random.default_rng(0)
    old, new = (rng.multinomial(n, [0.1] * 10, 4000) for n in (2000, n_rows))
    assert (psi(old, new) > chance_psi(old, new, critical_z(1))).mean() < 0.015
    assert (psi(old, new) > chance_psi(old, new, 0)).mean() > 0.3


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_another_unit_is_found_and_chance_is_not(model):
    model = copy.deepcopy(model).fit(*loans(3000, 0))
    X = loans(1500, 1)[0]
    same = model.drift(X)
    assert max(*same.columns.values(), same.score) < 0.05
    assert not any(changed(model.drift(X[top : top + 25])) for top in range(0, 250, 25))
    moved = model.drift(X.assign(income=X.income / 1000))
    assert changed(moved) == list(moved.columns)[:1] == ["income"]
    assert moved.score > 0.25


def test_unseen_values_and_missing_cells():
    X = loans(200, 1)[0]
    X.loc[:49, "home"], X.loc[:19, "age"] = "council", np.nan
    home, age, _ = tb.NaiveBayes().fit(*loans(1000, 0)).drift(X).shifts
    assert (home.name, home.unseen, home.examples, home.level) == ("home", 0.25, ["council"], "moved")
    assert (age.name, age.missing_before, age.missing_now) == ("age", 0, 0.1)


def test_a_model_of_moments():
    X, y = loans(3000, 0)
    model, new = tb.GaussianNB().fit(X[["income", "age"]], y), loans(500, 1)[0]
    assert model.drift(X).columns == pytest.approx({"income": 0, "age": 0}, abs=1e-6)
    assert changed(model.drift(new)) == []
    for income in (new.income / 12, new.income * 12):
        assert changed(model.drift(new.assign(income=income))) == ["income"]
    assert model.drift(new).score is None


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("kind", [tb.MultinomialNB, tb.BernoulliNB, tb.CategoricalNB])
def test_counts(kind, form):
    rng, form = np.random.default_rng(0), np.asarray if kind is tb.CategoricalNB else form
    model = kind().fit(form(rng.poisson([1, 2, 0.2, 0], (900, 4))), np.arange(900) % 2)
    assert changed(model.drift(form(rng.poisson([1, 2, 1.5, 0], (400, 4))))) == ["x2"]


def test_texts_are_compared_with_held_out_ones():
    """Words that are noise let a model tell its training texts apart, and new texts have unknown words."""
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in rng.zipf(1.3, 20)) for _ in range(2000)]
    model = tb.NaiveBayes().fit(texts[:1000], np.arange(1000) % 2)
    same = model.drift(texts[1000:])
    assert max(same.score, same.columns["text"]) < 0.1 < same.shifts[0].unseen
    other = model.drift([text.replace("w1 ", "novel ").replace("w2", "v2") for text in texts[1000:]])
    assert (changed(other), other.shifts[0].examples[0]) == (["text"], "novel")


def test_a_score_with_few_values_is_stable():
    (X, y), new = loans(600, 0), loans(2000, 1)[0]
    assert tb.NaiveBayes().fit(X[["home"]], y).drift(new).score < 0.02


def test_batches_give_the_result_of_the_whole(mixed, monkeypatch):
    model, X = tb.NaiveBayes(kinds=mixed.kinds).fit(*mixed(300)), mixed(500, 1)[0]
    whole = model.drift(X)
    monkeypatch.setattr(arrays, "BATCH_ROWS", 70)
    assert len(memory.source_of(X).parts) > 1
    assert model.drift(X).columns == pytest.approx(whole.columns)
    assert set(whole.columns) == set(X)


def test_the_reference_is_saved_without_rows_and_dropped_by_an_update(tmp_path):
    (X, y), new = loans(500, 0), loans(300, 1)[0]
    pickled = pickle.dumps(tb.NaiveBayes().fit(X, y))
    assert X.income.to_numpy()[7].tobytes() not in pickled
    model = tb.NaiveBayes().fit(X, y)
    model.save(tmp_path / "m.tally")
    for twin in (tb.load(tmp_path / "m.tally"), pickle.loads(pickled)):
        assert twin.drift(new).columns == pytest.approx(model.drift(new).columns)
        assert twin.drift(new).score == model.drift(new).score > 0
    assert model.partial_fit(X, y).drift(new).score is None
    assert tb.NaiveBayes().fit(X, y).forget(X[:9], y[:9]).drift(new).score is None
