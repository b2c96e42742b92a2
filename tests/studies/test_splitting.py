import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold

import tallybayes as tb
from tallybayes.data.read.memory import source_of
from tallybayes.data.source import Source
from tallybayes.studies import group_folds
from tallybayes.studies.splitting import Splitting
from tallybayes.training.executor import Threads
from tallybayes.training.folds import ClassCounts

pytestmark = pytest.mark.filterwarnings("ignore:Left out")


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    who = random.permutation(np.repeat(np.arange(200), random.integers(2, 8, 200)))
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 100, len(who)), "D")
    X = pd.DataFrame({"customer": [f"c{i}" for i in who], "x": random.normal(size=len(who)), "day": days})
    return X, (random.random(200) < 0.3)[who]


def folds_of(result):
    return pd.Series(result.tested.folds, result.tested.rows).sort_index()


def test_a_group_stays_in_one_fold_and_the_folds_are_alike(rows):
    X, y = rows
    result = tb.cross_validate(tb.NaiveBayes(), X, y, 5, groups="customer")
    folds = folds_of(result)
    assert (folds.groupby(X.customer).nunique() == 1).all()
    assert np.ptp(result.folds["rows"]) < 15
    assert np.ptp(pd.Series(y).groupby(folds).mean()) < 0.05
    test = (folds == 2).to_numpy()
    assert result.proba[test] == pytest.approx(tb.NaiveBayes().fit(X[~test], y[~test]).predict_proba(X[test]))
    assert not folds.equals(folds_of(tb.cross_validate(tb.NaiveBayes(), X, y, 5, groups="customer", seed=1)))


def test_the_folds_are_the_same_however_the_groups_are_given(rows):
    X, y = rows
    numbers = X.customer.str[1:].astype(int)
    runs = [
        (tb.NaiveBayes(), X.assign(customer=numbers), "customer"),
        (tb.NaiveBayes(), X.assign(customer=numbers.astype(str)), 0),
        (tb.NaiveBayes(kinds={"customer": "ignore"}), X.assign(customer=numbers), "Customer"),
        (tb.NaiveBayes(), X[["x"]].to_numpy(), numbers.tolist()),
    ]
    first, *others = (folds_of(tb.cross_validate(model, X, y, groups=groups)) for model, X, groups in runs)
    assert all(first.equals(other) for other in others)


def test_leaving_one_group_out_and_holding_out_groups(rows):
    X, y = rows
    assert (
        len(tb.cross_validate(tb.NaiveBayes(), X, y, "loo", groups=np.arange(len(y)) % 7).folds["rows"]) == 7
    )
    tested = tb.cross_validate(tb.NaiveBayes(), X, y, holdout=0.3, groups="customer").tested.rows
    assert set(X.customer[tested]).isdisjoint(X.customer.drop(tested))
    assert len(tested) / len(y) == pytest.approx(0.3, abs=0.02)


def test_a_splitter_takes_groups_by_name(rows):
    X, y = rows
    folds = folds_of(tb.cross_validate(tb.NaiveBayes(), X, y, GroupKFold(4), groups="customer"))
    assert (folds.groupby(X.customer).nunique() == 1).all()


def test_rows_without_a_group_are_spread_over_the_folds(rows):
    X, y = rows
    result = tb.cross_validate(tb.NaiveBayes(), X, y, groups=X.customer.where(X.index >= 100))
    assert folds_of(result)[:100].nunique() == 10
    assert "each a group of their own: 100" in result.notes[-1]


def test_too_many_groups_are_pooled_and_still_whole(rows, monkeypatch):
    monkeypatch.setattr(group_folds, "MOST_GROUPS", 40)
    X, y = rows
    batch, threads = source_of(X, y).read(0), Threads(1)
    pieces = Source.of(batch[:30], batch[30:500], batch[500:])
    source, splitting = Splitting(5, groups="customer").prepare(pieces, threads)
    (folds,) = splitting.plan(source, ClassCounts.of(source, threads), threads)
    assert 10 < len(folds.groups.ids) <= 40
    assert folds.groups.sizes.sum() == len(y)
    assert (pd.Series(np.concatenate(list(map(folds.of, source)))).groupby(X.customer).nunique() == 1).all()


def test_both_figures_come_unasked_for_an_entity(rows):
    with pytest.warns(tb.TallyWarning, match="groups='customer'"):
        result = tb.cross_validate(tb.NaiveBayes(alpha=0.1), *rows)
    grouped = tb.cross_validate(tb.NaiveBayes(alpha=0.1), *rows, groups="customer")
    assert result.by_entity["customer"].metrics == grouped.metrics
    assert result.metrics["accuracy"] > 0.95 > 0.75 > grouped.metrics["accuracy"]
    assert (
        tb.Study(*rows, tb.NaiveBayes(alpha=0.1)).evaluate().by_entity["customer"].metrics == grouped.metrics
    )


def test_time_tests_the_latest_rows_on_a_model_of_the_earlier_ones(rows):
    X, y = rows
    X = X.assign(day=X.day.where(X.index >= 10))
    result = tb.cross_validate(tb.NaiveBayes(), X, y, time="day")
    start = X.day[result.tested.rows].min()
    test, train = X.day >= start, X.day < start
    assert sorted(result.tested.rows) == X.index[test].tolist()
    assert test.mean() == pytest.approx(0.2, abs=0.02)
    assert f"day from {start:%Y-%m-%d}," in result.method
    assert result.proba[test] == pytest.approx(tb.NaiveBayes().fit(X[train], y[train]).predict_proba(X[test]))
    assert "Rows without 'day' were neither learned nor tested: 10." in result.notes


@pytest.mark.parametrize("model", [tb.NaiveBayes(), tb.NaiveBayes(numeric="bins")])
def test_each_period_learns_only_from_before_it(rows, model):
    X, y = rows
    result = tb.cross_validate(model, X[["x"]], y, 3, time=X.day.dt.strftime("%d/%m/%Y"))
    for _, days in X.day[result.tested.rows].groupby(folds_of(result)):
        test, train = X.day.between(days.min(), days.max()), X.day < days.min()
        assert test.sum() == len(days) == pytest.approx(len(y) / 4, rel=0.1)
        assert result.proba[test] == pytest.approx(
            model.fit(X[["x"]][train], y[train]).predict_proba(X[["x"]][test])
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": "custmer"}, "Did you mean 'customer'"),
        ({"groups": [1, 2]}, "one value for each"),
        ({"groups": "customer", "time": "day"}, "only one of"),
        ({"groups": "customer", "cv": 1}, "at least 2"),
        ({"time": "day", "holdout": 20}, "between 0 and 1"),
        ({"time": "day", "repeats": 2}, "does not apply"),
        ({"time": "customer"}, "needs dates or numbers"),
        ({"time": "same"}, "two different times"),
        ({"groups": "same"}, "no group can be held out"),
    ],
)
def test_what_cannot_be_split_is_refused(rows, options, message):
    with pytest.raises(tb.TallyError, match=message):
        tb.cross_validate(tb.NaiveBayes(), rows[0].assign(same=1), rows[1], **options)


def test_copies_within_a_group_do_not_narrow_the_interval():
    random = np.random.default_rng(0)
    x, who = random.normal(size=100), np.repeat(np.arange(100), 5)
    y = x + random.normal(size=100) > 0
    copies, apart = (
        tb.Study(x[who, None], y[who], tb.NaiveBayes(), groups=ids) for ids in (who, np.arange(500))
    )
    assert copies._validation.independent_rows(copies.evaluate()) == pytest.approx(100, abs=1)
    assert apart._validation.independent_rows(apart.evaluate()) == pytest.approx(500, abs=1)
