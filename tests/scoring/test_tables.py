import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tallybayes.scoring.description import Axis, Table, Tables
from tallybayes.scoring.effects import effects
from tallybayes.scoring.features import Feature, Features
from tallybayes.scoring.phrases import Condition

EDGES, COLOURS = np.array([-1.0, 0, 0.5, 2]), ("red", "green", "blue", "grey")
FEATURES = Features.of(
    [
        Feature("numeric", 0, EDGES),
        Feature("category", 0, values=COLOURS),
        Feature("numeric", 1, EDGES),
        Feature("numeric", 0, EDGES, minus=(1, 0.5)),
    ]
)
HIGH_X, RED = Axis(0, np.array([0, 0, 0, 1, 1, 1])), Axis(1, np.array([0, 1, 0, 0, 0]))


def second_class(scores, *axes, counts=None, kind="pair"):
    scores = np.array([np.zeros(np.shape(scores)), scores])
    return Table(axes, scores, counts if counts is None else np.array([counts, counts]), kind=kind)


def random_table(rng, n_classes):
    axes, shape = [], [n_classes]
    for f in rng.integers(0, 4, rng.integers(1, 5)):
        n, style = FEATURES.sizes[f], rng.integers(3)
        groups = (None, (np.arange(n) > rng.integers(n)) ^ rng.integers(2), rng.integers(-1, 3, n))[style]
        if style == 1:
            groups[0] = rng.integers(-1, 2)
        axes.append(Axis(f, groups, rng.integers(-1, 1)))
        shape.append((n, 2, 3)[style])
    return Table(tuple(axes), rng.normal(size=shape), rng.poisson(1, shape), kind="rule")


def score_slowly(table, x, colour, y):
    cells = [0 if np.isnan(v) else 1 + (v > EDGES).sum() for v in (x, 0, y, x - 0.5 * y)]
    cells[1] = 0 if colour is None else COLOURS.index(colour) + 1 if colour in COLOURS else None
    at = [
        axis.unseen if cell is None else cell if axis.groups is None else axis.groups[cell]
        for axis in table.axes
        for cell in [cells[axis.feature]]
    ]
    return table.scores[:, *at] * (min(at) >= 0)


@given(st.integers(0, 2**32 - 1), st.integers(2, 9), st.booleans())
def test_tables_beside_a_slow_look_up(built, seed, n_classes, is_clean):
    rng = np.random.default_rng(seed)
    tables = [random_table(rng, n_classes) for _ in range(rng.choice([3, 35]))]
    x, y = rng.choice([*EDGES, -3, 0.2, 1, 5, *[np.nan] * (not is_clean)], (2, 131))
    colour = rng.choice([*COLOURS, *[None, "pink"] * (not is_clean)], 131)
    scorer = built.scorer(Tables.of(FEATURES, tables), n_classes=n_classes)
    by_term, by_column = (built.explain(scorer, by, x, colour, y) for by in ("term", "column"))
    expected = [sum(score_slowly(t, x[i], colour[i], y[i]) for t in tables) for i in range(0, 131, 10)]
    for scores in (by_term.scores, by_term.evidence.sum(axis=1), by_column.evidence.sum(axis=1)):
        assert_allclose(scores[::10], expected, atol=1e-10)


def test_an_unseen_value_takes_no_side(built):
    scorer = built.scorer(Tables.of(FEATURES, [second_class([[1, -1], [-1, 1]], HIGH_X, RED)]))
    why = built.explain(scorer, "term", [1, 1], ["blue", "maybe"])
    assert_allclose(why.scores[:, 1], [-1, 0])
    assert why.labels(0) == ["x > 0 and colour is not red"]
    assert why.labels(0)[0].conditions == (Condition("x", ">", 0), Condition("colour", "not in", ("red",)))
    assert why.worked(1).steps[0].note == "too rare in training, or not seen"


def test_a_listing_has_every_cell_that_can_occur(built):
    rule = second_class(np.arange(1, 9).reshape(2, 2, 2), HIGH_X, Axis(0, np.array([0, 0, 1, 1, 1, 1])), RED)
    (listing,) = built.scorer(Tables.of(FEATURES, [rule])).listings()
    assert dict(zip(listing.labels, listing.evidence[:, 1], strict=True)) == {
        "x <= -1 or missing and colour is not red, or is missing": 1,
        "x <= -1 or missing and colour = red": 2,
        "x -1 to 0 and colour is not red, or is missing": 3,
        "x -1 to 0 and colour = red": 4,
        "x > 0 and colour is not red, or is missing": 7,
        "x > 0 and colour = red": 8,
    }


def test_a_difference_goes_half_to_each_column(built):
    scorer = built.scorer(Tables.of(FEATURES, [second_class([0, 1, 2, 3, 4, 5], Axis(3))]))
    why = built.explain(scorer, x=2.5, y=2.0)
    assert (why.terms, why.evidence[0, :, 1].tolist()) == (["x", "colour", "y"], [2, 0, 2])
    assert built.explain(scorer, "term", x=2.5, y=2.0).labels(0) == ["x - 0.5 y 0.5-2"]
    assert [curve.name for curve in effects(scorer).columns] == ["x - 0.5 y"]


def test_a_reason_gives_the_value_and_how_it_stands(built):
    effect = second_class([0, 2, 1, 0.5, -1, -2], Axis(0), counts=[7, 1, 1, 4, 3, 1], kind="effect")
    why = built.explain(built.scorer(Tables.of(FEATURES, [effect])), x=[-0.25, 0.25, 122])
    assert why.reasons() == [
        [("x = -0.25, lower than most", 1)],
        [("x = 0.25, typical", 0.5)],
        [("x = 122, higher than most", 2)],
    ]
    assert why.labels(0)[0].conditions[0].percentile == pytest.approx(0.15)
    assert [len(reasons) for reasons in why.reasons(toward="a")] == [0, 0, 1]


def test_importances_are_mean_absolute_scores(built):
    tables = [
        second_class([-3, 3], HIGH_X, counts=[5, 5], kind="effect"),
        second_class([[1, -1], [-1, 1]], HIGH_X, RED, counts=np.ones((2, 2))),
    ]
    found = effects(built.scorer(Tables.of(FEATURES, tables)))
    assert found.importances == pytest.approx({"x": 3.5 / 4, "colour": 0.5 / 4, "y": 0})
    assert found.shares == pytest.approx({"effects": 3 / 4, "pairs": 1 / 4, "deeper": 0})
    assert found.columns[0].edges.tolist() == [0]
    assert found.pairs[0].scores[1].tolist() == [[1, -1], [-1, 1]]


def test_tables_that_a_kernel_would_overrun_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        Tables.of(FEATURES, [second_class([0, 1], Axis(0, np.array([0, 0, 0, 1, 1, 2])))])
