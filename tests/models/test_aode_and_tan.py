import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.metrics import mutual_info_score

import tallybayes as tb

SEEDS = st.integers(0, 2**32 - 1)


def table(seed, n_rows=70, missing=0.15):
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % 3
    codes = np.cumsum(rng.binomial(1 + y[:, None], 0.3, (n_rows, 5)), axis=1) % [2, 3, 4, 3, 2]
    X = pd.DataFrame(np.array(list("pqrs"))[codes]).add_prefix("c").astype("category")
    return X.mask(rng.random(X.shape) < missing), y


def share(X, y, k, alpha, column, value, given=None):
    rows = X[column].notna() & (y == k) & (True if given is None else X[given[0]] == given[1])
    return ((X[column][rows] == value).sum() + alpha) / (rows.sum() + alpha * X[column].nunique())


@given(SEEDS, st.sampled_from([1, 20, 1000]))
def test_aode_beside_its_formula(seed, least):
    X, y = table(seed)
    row, joint = X.iloc[0].dropna().to_dict(), []
    parents = [(i, a) for i, a in row.items() if (X[i] == a).sum() >= least]
    for k in range(3):
        products = [
            (((X[i] == a) & (y == k)).sum() + 1)
            / (X[i].count() + 3 * X[i].nunique())
            * np.prod([share(X, y, k, 1, j, b, (i, a)) for j, b in row.items() if j != i])
            for i, a in parents
        ]
        naive = (
            ((y == k).sum() + 1) / (len(y) + 3) * np.prod([share(X, y, k, 1, *cell) for cell in row.items()])
        )
        joint.append(np.mean(products) if parents else naive)
    model = tb.AODE(min_parent_count=least).fit(X, y)
    assert_allclose(np.exp(model.predict_joint_log_proba(X[:1])[0]), joint, rtol=1e-11)
    asides = model.explain(X[:1]).worked(0).asides
    assert len(asides) == len(parents)
    for step in asides:
        by_hand = [
            np.prod([np.divide(*map(float, part.split("/"))) for part in text.split(" x ")])
            for text in step.working
        ]
        assert_allclose(by_hand, step.factor)


@given(SEEDS)
def test_tan_beside_its_formula(seed):
    X, y = table(seed)
    model, row = tb.TAN().fit(X, y), X.iloc[0].dropna().to_dict()
    parents = {X.columns[child]: X.columns[parent] for parent, child in model.model_.layout["pairs"].pairs}
    for k, joint in enumerate(np.exp(model.predict_joint_log_proba(X[:1])[0])):
        givens = {j: (parents[j], row[parents[j]]) if parents.get(j) in row else None for j in row}
        factors = [share(X, y, k, 0.5, j, b, givens[j]) for j, b in row.items()]
        assert joint == pytest.approx(((y == k).sum() + 0.5) / (len(y) + 1.5) * np.prod(factors))


@given(SEEDS)
def test_tans_tree_has_the_strongest_links(seed):
    X, y = table(seed, missing=0)
    links, codes = np.zeros((5, 5)), np.stack([X[name].cat.codes for name in X], axis=1)
    for a, b in itertools.combinations(range(5), 2):
        links[a, b] = 1 + sum(
            np.mean(y == k) * mutual_info_score(codes[y == k, a], codes[y == k, b]) for k in range(3)
        )
    pairs = tb.TAN().fit(X, y).model_.layout["pairs"].pairs
    assert len(set(pairs[:, 1])) == 4
    assert (links + links.T)[*pairs.T].sum() == pytest.approx(-minimum_spanning_tree(-links).sum())


def test_on_one_column_tan_and_aode_without_parents_are_naive_bayes():
    X, y = table(0)
    naive = tb.NaiveBayes(prior="smoothed").fit(X[["c1"]], y).predict_proba(X)
    for model in (tb.TAN(alpha=1), tb.AODE(min_parent_count=1000)):
        assert_allclose(model.fit(X[["c1"]], y).predict_proba(X), naive)


def test_over_its_budget_aode_keeps_the_most_informative_parents():
    X, y = table(0, 300)
    X["giveaway"] = pd.Categorical(y)
    with pytest.warns(tb.TallyWarning, match="1 most informative of 6"):
        model = tb.AODE(memory_mb=0.005).fit(X, y)
    assert [step.label for step in model.explain(X).worked(0).asides] == ["parent giveaway = 0 (weight 1)"]
    with pytest.warns(tb.TallyWarning, match="0 most informative"):
        none = tb.AODE(memory_mb=0).fit(X, y)
    assert_allclose(none.predict_proba(X), tb.NaiveBayes(prior="smoothed").fit(X, y).predict_proba(X))


@pytest.mark.parametrize("kind", [tb.AODE, tb.TAN])
def test_text_joins_as_a_naive_term(kind, mixed):
    X, y = mixed()
    why, naive = (own(alpha=1, kinds=mixed.kinds).fit(X, y).explain(X) for own in (kind, tb.NaiveBayes))
    assert_allclose(why.evidence[:, why.terms.index("note")], naive.evidence[:, naive.terms.index("note")])
