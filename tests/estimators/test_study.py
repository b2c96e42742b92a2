import html

import numpy as np
import pytest

import tallybayes as tb


def test_a_study_writes_its_report_and_figures_and_leaves_the_model_unfitted(tmp_path):
    model, texts = (
        tb.NaiveBayes(alpha=0.5),
        ["good fine tea", "bad stale tea", "fine fresh tea", "poor bad tea"] * 5,
    )
    tb.Study(texts, ["yes", "no"] * 10, model, cv=2).report(
        tmp_path / "tea.html", figures=tmp_path / "new/figures"
    )
    page = html.unescape((tmp_path / "tea.html").read_text(encoding="utf-8"))
    assert "tallybayes.Study(X, y, model=NaiveBayes(alpha=0.5), cv=2, repeats=1, seed=0)" in page
    names = {path.name for path in (tmp_path / "new/figures").iterdir()}
    assert {"words.png", "words.svg", "classes.png"} <= names
    assert not hasattr(model, "model_")


def test_several_data_sets_give_grouped_bars(watermelon):
    iris = tb.read_data("example:iris")
    studies = [tb.Study(*watermelon, name="melons"), tb.Study(iris.X, iris.y, name="iris")]
    comparison = tb.compare(studies, {"plain": tb.NaiveBayes(), "pairs": tb.AODE()})
    for axes, name in zip(tb.figure(comparison).axes, ("accuracy", "nmi"), strict=True):
        expected = [[getattr(item, name) for item in data_set.models] for data_set in comparison.data_sets]
        assert [bar.get_width() for bar in axes.patches] == pytest.approx(np.transpose(expected).ravel())


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([0, 1], {"model": tb.GaussianNB()}, "not a GaussianNB"),
        (["a", "b"], {"continuous": True}, "one number for each row"),
        ([0.5], {"continuous": True}, "y has 1"),
        (None, {}, "needs y"),
    ],
)
def test_what_cannot_be_studied_is_refused(y, options, message):
    with pytest.raises(tb.TallyError, match=message):
        tb.Study([[1], [2]], y, **options)
