from pathlib import Path

import pytest


def test_each_figure_is_that_of_evaluate(run):
    models = "--model nb --model nb:bins=100,140,alpha=0.5,prior=0=0.4,1=0.6 --model aode:weighted"
    (data_set,) = run(f"compare example:pima {models} --cv 4 --seed 2 --json").json["data_sets"]
    flags = ["nb", "nb --bins 100,140 --alpha 0.5 --prior 0=0.4,1=0.6", "aode --weighted"]
    for item, same in zip(data_set["models"], flags, strict=True):
        expected = run(f"evaluate example:pima --model {same} --cv 4 --seed 2 --json").json
        for name in ("accuracy", "accuracy_std", "nmi", "log_loss"):
            assert item[name] == pytest.approx(expected[name])


def test_several_data_sets_with_scikit_learn_and_a_page(run):
    out = run("compare example:iris example:watermelon --model nb --sklearn --cv 3 -o page.html").out
    assert [out.count(name) >= 2 for name in ("GaussianNB", "LogisticRegression", "Tree", "SVC")] == [
        True
    ] * 4
    command = "tallybayes compare example:iris example:watermelon --model nb --sklearn --seed 0 --cv 3"
    assert command in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("forest", "--model is one of"),
        ("nb:depth=3", "no option 'depth'"),
        ("nb:alpha=much", "alpha needs a number"),
        ("nb:alpha=-1", "alpha must be"),
        ("tally:alpha=1", "belongs to --model nb"),
    ],
)
def test_a_bad_model_is_refused_in_one_line(run, model, message):
    assert message in run(f"compare example:iris --model {model}", fails=True).err
