import json

import pytest

import tallybayes as tb


@pytest.mark.parametrize("kind", [tb.NaiveBayes, tb.TallyClassifier])
def test_models_evaluations_and_explanations_display(awkward, kind):
    X, y = awkward
    model = kind().fit(X, y)
    for shown in (model, tb.cross_validate(model, X, y, cv=2), model.explain(X[:1])):
        html = shown._repr_html_()
        assert "<table" in html
        assert "data:image/svg+xml" in html
        assert "&lt;img src=x&gt;" in html
        assert "<img src=x>" not in html


def test_a_result_displays_and_is_plain_data(analysis):
    assert "Reliability" in analysis.curves._repr_html_()
    plain = json.loads(json.dumps(analysis.to_dict(), allow_nan=False))
    assert plain["curves"]["models"][0]["roc_auc"] == analysis.curves.models[0].roc_auc


@pytest.mark.parametrize("kind", [tb.NaiveBayes, tb.TallyClassifier])
def test_no_result_of_a_model_is_a_raw_dump(awkward, kind):
    X, y = awkward
    model = kind().fit(X, y)
    why = model.explain(X)
    for shown in (model.effects(), model.drift(X), model.summary(), why.reasons(9), why.worked(0)):
        html = shown._repr_html_()
        assert "&lt;b&gt;" in html or "data:image/svg+xml" in html
        assert "<b>" not in html
    assert json.loads(json.dumps(model.summary()))["counts"] == model.summary()["counts"]
    assert why.reasons(0) == [[]] * len(y)
