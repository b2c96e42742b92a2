"""What `predict` says of cells that the model cannot use. Any warning that is not expected fails a test."""

import numpy as np
import pandas as pd
import pytest

import tallybayes as tb
from tallybayes.data.read import arrays

pytestmark = pytest.mark.filterwarnings("error::tallybayes.InputWarning")

RNG = np.random.default_rng(0)
X = pd.DataFrame({"income": RNG.lognormal(10, 1, 600), "sex": ["male", "female"] * 300})
Y = (np.log(X.income) + (X.sex == "male") + RNG.normal(0, 0.5, 600) > 10.5).to_numpy()


@pytest.fixture(scope="module", params=[tb.NaiveBayes, tb.AODE, tb.TAN, tb.TallyClassifier])
def model(request):
    return request.param().fit(X, Y)


def test_ordinary_rows_get_no_warning(model):
    for rows in (X, X[:1], X[:12], X[:1].assign(income=np.nan), X.assign(sex=X.sex.str.upper())):
        assert len(model.predict(rows)) == len(rows)


def test_a_mistyped_value(model):
    with pytest.warns(tb.TallyWarning, match="'sex': skipped 3 of 6 cells.*nearest.* 'femael' is 'female'"):
        model.predict_proba(X[:6].replace("female", "femael"))


@pytest.mark.parametrize("column", ["income", "sex"])
def test_an_empty_column(model, column):
    with pytest.warns(tb.TallyWarning, match=f"'{column}' was skipped: all 600 cells are empty"):
        model.predict(X.assign(**{column: np.nan}))


@pytest.mark.parametrize(("factor", "side"), [(1000, "above"), (0.001, "below")])
def test_another_unit(model, factor, side):
    with pytest.warns(tb.TallyWarning, match=f"'income' has moved.*{side}"):
        model.predict(X.assign(income=X.income * factor))


def test_a_table_of_which_nothing_is_known_is_refused_but_one_row_gets_the_prior(model):
    unknown = pd.DataFrame({"income": [np.nan] * 3, "sex": "?!"})
    with pytest.raises(tb.DataError, match=r"recognises no cell.*It knows 'female', 'male'"):
        model.predict(unknown)
    with pytest.warns(tb.TallyWarning):
        assert model.predict_proba(unknown[:1])[0, 1] == pytest.approx(Y.mean(), abs=0.1)


def test_counts_cover_every_batch(model, monkeypatch):
    monkeypatch.setattr(arrays, "BATCH_ROWS", 100)
    with pytest.warns(tb.TallyWarning, match="skipped 250 of 600"):
        model.predict(X.assign(sex=X.sex.mask(X.index < 250, "x"), income=X.income.mask(X.index < 250)))


def test_a_column_of_many_values_may_get_some_new_ones():
    towns = pd.DataFrame({"town": [f"t{n}" for n in RNG.zipf(1.4, 2000)], "x": RNG.normal(size=2000)})
    model = tb.NaiveBayes(kinds={"town": "category"}).fit(towns[:1000], np.arange(1000) % 2)
    assert not towns.town[1000:].isin(towns.town[:1000]).all()
    model.predict(towns[1000:])
    with pytest.warns(tb.TallyWarning, match="skipped 1,000 of 1,000"):
        model.predict(towns[1000:].assign(town="u" + towns.town))


def test_texts_in_another_language():
    model = tb.NaiveBayes().fit(["good tea", "bad tea"], ["a", "b"])
    model.predict(["茶很好"] * 50 + ["good"])
    with pytest.warns(tb.TallyWarning, match="knows none of its words"):
        model.predict(["茶很好"])
    with pytest.raises(tb.DataError, match="knows none of its words"):
        model.predict(["茶很好"] * 50)
