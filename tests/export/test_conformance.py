"""Every kind of model, through every target that takes it, gives Python's probabilities on the real engine."""

import io
import warnings
from dataclasses import replace
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest

import tallybayes as tb
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Sparse
from tallybayes.data.read.memory import source_of
from tallybayes.export.excel.workbook import workbook_of
from tallybayes.scoring.description import Axis, JointGaussian, SparseLinear, Table, Tables
from tallybayes.scoring.explanation import Explanation
from tallybayes.scoring.features import Feature, Features
from tallybayes.scoring.scorer import Scorer
from tallybayes.tallies.sums import SumCounter

DIALECTS = ["duckdb", "sqlite", "postgres"]
COUNTS = ["apples", "pears", "member"]

# Each has the number of classes, the estimator, and the columns if it does not take all.
MODELS = {
    "gaussian": (3, tb.NaiveBayes),
    "two classes": (2, tb.NaiveBayes),
    "one class": (1, tb.NaiveBayes),
    "unsmoothed": (3, partial(tb.NaiveBayes, "bins", bins=40, alpha=0)),
    "kde": (2, partial(tb.NaiveBayes, "kde")),
    "best columns": (3, partial(tb.NaiveBayes, "bins", keep=3, prior="smoothed")),
    "empty class": (2, partial(tb.NaiveBayes, classes=["unused"], calibration="platt")),
    "temperature": (3, partial(tb.NaiveBayes, calibration="temperature")),
    "platt": (3, partial(tb.NaiveBayes, calibration="platt", alpha=0)),
    "isotonic": (3, partial(tb.NaiveBayes, calibration="isotonic")),
    "isotonic of two": (2, partial(tb.NaiveBayes, calibration="isotonic")),
    "tan": (3, partial(tb.TAN, bins=4)),
    "aode": (3, partial(tb.AODE, bins=4)),
    "aode without parents": (2, partial(tb.AODE, bins=4, min_parent_count=150)),
    "waode": (2, partial(tb.AODE, bins=3, weighted=True, calibration="temperature")),
    "default": (3, tb.TallyClassifier),
    "default of two": (2, tb.TallyClassifier),
    "default of pairs": (3, partial(tb.TallyClassifier, max_order=2)),
    "default of effects": (2, partial(tb.TallyClassifier, max_order=1)),
    "scorecard": (2, tb.Scorecard),
    "GaussianNB": (3, tb.GaussianNB, ["age", "apples"]),
    "MultinomialNB": (3, tb.MultinomialNB, COUNTS),
    "ComplementNB": (3, partial(tb.ComplementNB, norm=True), COUNTS),
    "BernoulliNB": (2, partial(tb.BernoulliNB, binarize=1), COUNTS),
    "CategoricalNB": (3, tb.CategoricalNB, COUNTS),
}
N_TYPED = 16
"""The last rows, which are the hardest, are typed into each workbook."""


def random_tables(description, deep=True):
    """A description with each option of the parts that training does not always choose."""
    rng, n_classes = np.random.default_rng(0), len(description.classes)
    colours = ("red", "=1+1", "青绿", "1", "it's", "*", *(f"shade {n}" for n in range(120)))
    features = Features.of(
        [
            Feature("numeric", 0, np.arange(20.0, 70.0)),
            Feature("numeric", 1, np.sort(rng.normal(6, 2, 200))),
            Feature("category", 0, values=colours, known=np.arange(len(colours) + 1) != 2),
            Feature("category", 2, values=("Feb", "Dec", "Jan", "Mar")),
            Feature("binary", 0, np.array([0.5])),
            Feature("count", 1, np.array([0.0, 2.0])),
            Feature("numeric", 0, np.arange(-20.0, 20.0), minus=(1, 7.0)),
        ]
    )

    def table(kind, *axes):
        sizes = [
            features.sizes[axis.feature] if axis.groups is None else axis.groups.max() + 1 for axis in axes
        ]
        return Table(
            axes, rng.normal(size=(n_classes, *sizes)), rng.poisson(3, (n_classes, *sizes)), kind=kind
        )

    def split(f, at, missing):
        return Axis(f, np.array([missing, *(np.arange(1, features.sizes[f]) > at)], int))

    tables = [
        *(table("effect", Axis(f)) for f in range(6)),
        table("pair", Axis(6)),
        table("pair", Axis(0, np.arange(52) // 5), Axis(3)),
        table("pair", Axis(2, np.arange(len(colours) + 1).clip(0, 4)), Axis(4)),
    ]
    if not deep:
        return replace(description, parts=(Tables.of(features, tables),), view="column")
    subset = Axis(2, np.arange(len(colours) + 1) % 2, unseen=1)
    tables.append(table("rule", split(0, 20, 1), split(1, 100, 0), subset, split(0, 30, -1), split(6, 20, 0)))

    def joint(n_matrices, d, **options):
        roots = rng.normal(size=(n_matrices, d, d))
        options |= {"centre": np.array([40.0, 6, 1]), "scale": np.array([9.0, 2, 1]), "limit": 2.5}
        options |= {"means": rng.normal(size=(n_classes, d)), "covariances": roots @ roots.mT + np.eye(d)}
        options |= {"shares": rng.dirichlet(np.ones(n_classes)), "floor": 0.01, "weight": 0.7}
        return JointGaussian(features, np.array([0, 1, 5]), **options)

    by_rank = np.where(rng.random(features.starts[-1]) < 0.1, np.nan, rng.normal(6, 9, features.starts[-1]))
    joints = [
        joint(1, 3, cell_values=by_rank),
        joint(n_classes, 3),
        joint(n_classes, 2, degrees=5.0, projection=rng.normal(size=(3, 2))),
    ]
    return replace(description, parts=(Tables.of(features, tables), *joints))


def sparse_weights(description):
    weights = Sparse(np.array([0, 2, 3]), np.array([0, 2, 1], np.int32), np.array([1.5, -0.5, 2.0]), 3)
    return replace(
        description, parts=(SparseLinear(SumCounter("count"), weights, np.ones(3), np.array([0.3, 0, -1])),)
    )


# Each has the model whose schema and classes it takes, and what replaces its parts.
BUILT = {
    "every part": ("gaussian", random_tables),
    "every part of two": ("two classes", random_tables),
    "every pair": ("two classes", partial(random_tables, deep=False)),
    "sparse weights": ("gaussian", sparse_weights),
}
TOO_DEEP = {
    "aode",
    "aode without parents",
    "waode",
    "default",
    "default of two",
    "every part",
    "every part of two",
}
IN_EXCEL = [name for name in [*MODELS, *BUILT] if name not in TOO_DEEP]


def hard_rows(description, X):
    """New rows, then rows with unseen values, far numbers, only missing cells, and numbers on the cuts."""
    rng, odd = np.random.default_rng(1), X.head(8).copy()
    for name, cells in X.items():
        if cells.dtype.kind == "f":
            odd[name] = [np.nan, 0, 1, 17, *rng.permutation([np.nan, 2, 40, 900])]
        elif cells.dtype.kind == "M":
            days = [
                "1969-12-31 18:00",
                "2000-02-29",
                "2020-02-29 12:00",
                "2020-03-01",
                "2100-03-01",
                "2019-12-31",
            ]
            odd[name] = [pd.NaT, pd.NaT, *map(pd.Timestamp, days)]
        else:
            odd[name] = [None, "never seen", "", "?", "r*", "NA", "%", "1.0"]
    on_cuts, names = X.head(8).copy(), description.schema.features("numeric")
    for part in description.parts:
        features = getattr(getattr(part, "naive", part), "features", ())
        for feature in map(features.__getitem__, range(len(features))):
            if feature.block == "numeric" and names[feature.column] in X and len(feature.edges):
                on_cuts[names[feature.column]] = rng.choice(feature.edges, len(on_cuts))
    return pd.concat([X, odd, on_cuts], ignore_index=True)


@pytest.fixture(scope="module")
def cases(people):
    """Makes a model's description, rows to try it on, and Python's explanation of them."""

    @cache
    def make(name):
        if name in BUILT:
            description = BUILT[name][1](make(BUILT[name][0])[0])
            X = people(25, seed=1)[0]
        else:
            n_classes, estimator, *columns = MODELS[name]
            (train, y), X = people(600, n_classes), people(25, n_classes, seed=1)[0]
            if columns:
                train, X = train[columns[0]].fillna(0), X[columns[0]]
            with warnings.catch_warnings(action="ignore", category=tb.TallyWarning):
                model = estimator(**({} if columns else {"kinds": people.kinds})).fit(train, y)
            description = model.model_.description
        rows = hard_rows(description, X)
        batch = Batch.stack(list(source_of(rows, schema=description.schema)))
        return description, rows, Explanation(Scorer(description), batch, by="column")

    return make


def assert_agrees(result, expected, tolerance):
    proba = result[[f"p_{label}" for label in expected.classes]].to_numpy(float)
    np.testing.assert_allclose(proba, expected.proba, rtol=0, atol=tolerance)
    chosen = expected.proba[
        np.arange(len(proba)), [expected.classes.index(one) for one in result["predicted"]]
    ]
    np.testing.assert_allclose(chosen, expected.proba.max(axis=1), rtol=0, atol=tolerance)


@pytest.mark.parametrize("target", [*DIALECTS, "onnx"])
@pytest.mark.parametrize("name", [*MODELS, *BUILT])
def test_the_engine_gives_pythons_probabilities(cases, score, name, target):
    description, rows, expected = cases(name)
    result = score(target, description, rows)
    assert_agrees(result, expected, 1e-6 if target == "onnx" else 1e-9)
    if target != "onnx":
        added = ["predicted", *(f"p_{label}" for label in description.classes)]
        assert list(result) == [*rows, *added, *["points"] * (name == "scorecard")]


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("name", ["gaussian", "tan", "aode", "default of two", *BUILT])
def test_contributions_are_those_of_the_explanation_by_column(cases, score, name, dialect):
    description, rows, expected = cases(name)
    result, classes = score(dialect, description, rows, contributions=True), description.classes
    assert_agrees(result, expected, 1e-9)
    # An explanation has one term for all the counts, and one for all the binary columns.
    groups = {"count columns": ["apples", "pears"], "binary columns": ["member"], "AODE average": []}
    groups = {term: [term, *columns] for term, columns in groups.items()}
    groups |= {name: [name] for name in [*rows, "base"] if name not in COUNTS}
    base = np.broadcast_to(expected.base, expected.proba.shape)
    by_term = dict(zip(expected.terms, expected.evidence.swapaxes(0, 1), strict=True)) | {"base": base}
    assert set(by_term) <= {term for group in groups.values() for term in group}
    for group in groups.values():
        evidence = sum((by_term[term] for term in group if term in by_term), 0 * base)
        names = [{"base": "base", "AODE average": "average"}.get(term, f"c_{term}") for term in group]
        if len(classes) == 2:
            found, evidence = result.filter(names).sum(axis=1), evidence[:, 1] - evidence[:, 0]
        else:
            found = np.transpose([result.filter([f"{n}_{k}" for n in names]).sum(axis=1) for k in classes])
        np.testing.assert_allclose(np.asarray(found, float), evidence, rtol=1e-9, atol=1e-8, err_msg=group[0])


@pytest.mark.parametrize("target", [*DIALECTS, "onnx"])
def test_a_scorecard_gives_its_points(people, score, target):
    X, y = people(600, 2)
    card = tb.Scorecard(kinds=people.kinds).fit(X, y)
    rows = hard_rows(card.model_.description, X.head(20))
    result = score(target, card.model_.description, rows, contributions=True)
    assert result["points"].tolist() == card.points(rows).tolist()
    if target != "onnx":
        assert result.filter(regex="^(base|points_.*)$").sum(axis=1).tolist() == result["points"].tolist()


@pytest.fixture(scope="module")
def workbooks(cases, recalculate):
    """Each workbook as it is written, and as LibreOffice works it out with a copy of the first sheet for each row."""
    written, books = [], []
    for name in IN_EXCEL:
        description, rows, _ = cases(name)
        content = workbook_of(description)
        written.append(openpyxl.load_workbook(io.BytesIO(content), data_only=True))
        books.append(book := openpyxl.load_workbook(io.BytesIO(content)))
        entries = {
            a.value: b.coordinate
            for a, b in book["Predict"].iter_rows(max_col=2)
            if "FFF6D6" in b.fill.fgColor.rgb
        }
        for row in rows.tail(N_TYPED).to_dict("records"):
            sheet = book.copy_worksheet(book["Predict"])
            for column, cell in entries.items():
                sheet[cell] = None if pd.isna(row[column]) else row[column]
                if isinstance(row[column], str):
                    sheet[cell].data_type = "s"
    return dict(zip(IN_EXCEL, zip(written, recalculate(books), strict=True), strict=True))


@pytest.mark.parametrize("name", IN_EXCEL)
def test_the_workbook_gives_pythons_probabilities(cases, workbooks, name):
    expected, found = cases(name)[2], []
    for sheet in workbooks[name][1].worksheets[-N_TYPED:]:
        *above, posterior = (row for row in sheet.values if row[0])
        predicted = next(row[1] for row in above if row[0] == "Predicted class")
        found.append(
            [
                next(c for c in expected.classes if c == predicted),
                *(p for p in posterior[1:] if p is not None),
            ]
        )
    result = pd.DataFrame(found, columns=["predicted", *(f"p_{label}" for label in expected.classes)])
    assert_agrees(result, SimpleNamespace(classes=expected.classes, proba=expected.proba[-N_TYPED:]), 1e-9)


@pytest.mark.parametrize("name", IN_EXCEL)
def test_the_results_stored_in_a_workbook_are_those_of_its_formulas(workbooks, name):
    written, recalculated = workbooks[name]
    for sheet in written:
        for cell in (cell for row in sheet.iter_rows() for cell in row):
            found = recalculated[sheet.title][cell.coordinate].value
            expected = pytest.approx(found, rel=1e-9) if isinstance(found, float | int) else found or None
            assert (cell.value if cell.value != "" else None) == expected, (sheet.title, cell.coordinate)
