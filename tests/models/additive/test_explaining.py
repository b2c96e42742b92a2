from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import tallybayes as tb
from tallybayes.errors import ModelError
from tallybayes.storage.file import save_model


@pytest.fixture(scope="module")
def passengers():
    """A table in which sex and age tell nothing apart from each other."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(1, 5, 600) * 10.0, "sex": rng.choice(["female", "male"], 600)})
    y = np.where((X.sex == "female") == (X.age < 25), "lived", "died")
    return X, y, tb.TallyClassifier().fit(X, y)


def test_the_explanation_adds_up_for_every_kind_of_column(mixed):
    X, y = mixed(400)
    model, unseen = tb.TallyClassifier(kinds=mixed.kinds).fit(X, y), mixed(30, seed=1)[0]
    why = model.explain(unseen)
    assert_allclose(softmax(why.base + why.evidence.sum(axis=1), axis=1), model.predict_proba(unseen))
    assert len(set(why.terms)) == len(why.terms)
    for row in range(30):
        worked = why.worked(row)
        assert_allclose(worked.prior.log + sum(step.log for step in worked.steps), worked.log_sum)
    assert_allclose(
        sum(log for name, log in why.words(0).items() if name.startswith("note")),
        why.evidence[0, why.terms.index("note")],
    )


def test_a_pair_is_named_in_the_users_words(passengers):
    why = passengers[2].explain(pd.DataFrame({"age": [10.0, 40.0], "sex": ["female", "male"]}), "term")
    assert [reasons[0][0] for reasons in why.reasons()] == [
        "age = 10 and sex = female",
        "age = 40 and sex = male",
    ]


def test_a_whole_number_that_has_a_bin_to_itself_is_named():
    X = pd.DataFrame({"deck": [1, 2, 3] * 200, "sex": ["female", "male"] * 300})
    why = tb.TallyClassifier().fit(X, (X.deck == 3) ^ (X.sex == "male")).explain(X, "term")
    assert why.labels(2)[:3] == ["deck = 3", "sex = female", "deck = 3 and sex = female"]
    assert why.worked(2).steps[0].label == "deck = 3"


def test_a_number_missing_for_the_first_time_gives_no_evidence(passengers):
    why = passengers[2].explain(pd.DataFrame({"age": [np.nan], "sex": ["male"]}), "term")
    assert [step.note for step in why.worked(0).steps if "age" in step.label][:2] == ["missing"] * 2
    assert abs(why.proba[0, 0] - 0.5) < 0.1


def test_order_one_has_effects_alone(passengers):
    X, y, _ = passengers
    assert tb.TallyClassifier(max_order=1).fit(X.assign(fare=X.age % 7), y).explain(
        X.assign(fare=0)
    ).terms == ["age", "sex", "fare"]


def test_a_saved_model_predicts_and_learns_as_before(mixed, tmp_path):
    X, y = mixed(400)
    model = tb.TallyClassifier(kinds=mixed.kinds).fit(X, y)
    model.save(tmp_path / "m.tally")
    loaded, more = tb.load(tmp_path / "m.tally"), mixed(100, seed=1)
    assert_allclose(loaded.predict_proba(X), model.predict_proba(X), rtol=1e-12)
    assert_allclose(
        loaded.partial_fit(*more).predict_proba(X), model.partial_fit(*more).predict_proba(X), rtol=1e-5
    )


@pytest.mark.parametrize("part", ["bias", "curvature", "variances"])
def test_a_file_whose_terms_do_not_fit_is_refused(passengers, tmp_path, part):
    learned = copy(passengers[2].model_.learned)
    vars(learned)[part] = getattr(learned, part)[:-1]
    save_model(replace(passengers[2].model_, learned=learned), tmp_path / "m.tally")
    with pytest.raises(ModelError, match="damaged"):
        tb.load(tmp_path / "m.tally")


def test_a_reason_from_a_difference_compares_with_the_other_column():
    rng = np.random.default_rng(0)
    length, gap = rng.normal(10, 2, 3000), rng.normal(0, 0.1, 3000)
    y = np.where(np.abs(gap) + rng.normal(0, 0.02, 3000) > 0.1, "oval", "round")
    model = tb.TallyClassifier(max_order=2).fit({"length": length, "width": length + gap}, y)
    rows = {"length": [14.0, 6.0, np.nan], "width": [13.8, 6.2, 14.0]}
    why = model.explain(rows)
    assert why.labels(0) == [
        "length = 14, higher than most with a similar width",
        "width = 13.8, lower than most with a similar length",
    ]
    assert why.labels(1)[1] == "width = 6.2, higher than most with a similar length"
    assert why.labels(1)[1].conditions[0].relative_to == "length"
    assert why.labels(2) == ["length is missing", "width = 14, higher than most"]
