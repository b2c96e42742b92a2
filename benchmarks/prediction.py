"""How fast the default model predicts and explains, beside its peers. accuracy.py times its fits.

    python benchmarks/prediction.py [row] [reasons] [shapes] [--jobs N] [--data DIR]

A ratio above 1 is faster than the peer. The data sets are in the folder that TALLYBAYES_TEST_DATA names.
"""

import argparse
import pickle
import time
from itertools import cycle

import numpy as np
from accuracy import read, run_parts, with_categories
from lightgbm import LGBMClassifier
from measuring import print_header, print_row, ratio, seconds, side_by_side, spelled
from shapes import counts, many_classes
from sklearn.linear_model import LogisticRegression
from speed import gaussian

import tallybayes as tb

EXPLAINED_ROWS = 10_000


def models(options):
    return tb.TallyClassifier(n_jobs=options.jobs), LGBMClassifier(
        reg_lambda=1, verbose=-1, n_jobs=options.jobs
    )


def read_table(path):
    """A frame with strings, the same with LightGBM's categories, and the labels."""
    _, X, y = read(path, na_values=[""])
    return X, with_categories(X), y


def table_paths(options):
    paths = [path for folder in ("business", "tables") for path in (options.data / folder).glob("*.csv*")]
    return {path.name.split(".")[0]: path for path in sorted(paths)}


def row(options):
    """One row as a dict, another each time, against LightGBM's booster on an array that is ready."""
    print_header("One row of", "Columns", "Ours", "Booster.predict", "Ratio")
    for name in ("adult", "police-stops", "diamonds"):
        X, coded, y = read_table(table_paths(options)[name])
        ours, boosting = (
            model.fit(frame, y) for model, frame in zip(models(options), (X, coded), strict=True)
        )
        numbered = coded[:100].apply(lambda cells: cells.cat.codes if cells.dtype == "category" else cells)
        records, arrays = cycle(X[:100].to_dict("records")), cycle(numbered.to_numpy(float)[:, None].copy())
        times = side_by_side(
            lambda: ours.predict_proba(next(records)),  # noqa: B023
            lambda: boosting.booster_.predict(next(arrays)),  # noqa: B023
        )
        print_row(name, X.shape[1], *map(spelled, times), ratio(*times))


def first_reasons(model, X):
    """The seconds of a model's first explanation, which also divides its pairs and rules among the columns."""
    model = pickle.loads(pickle.dumps(model))
    start = time.perf_counter()
    model.explain(X).reasons(3)
    return time.perf_counter() - start


def reasons(options):
    """Three reasons for each row, against LightGBM's contributions, which are timed on a tenth of the rows."""
    print_header(
        f"{EXPLAINED_ROWS:,} rows of", "First call", "Later calls", "pred_contrib", "Ratio, first call"
    )
    for name in ("adult", "police-stops", "diamonds", "letter"):
        X, coded, y = read_table(table_paths(options)[name])
        ours, boosting = (
            model.fit(frame, y) for model, frame in zip(models(options), (X, coded), strict=True)
        )
        rows = np.arange(EXPLAINED_ROWS) % len(y)
        X, coded = X.iloc[rows], coded.iloc[rows[::10]]
        later = seconds(lambda: ours.explain(X).reasons(3))  # noqa: B023
        first = min(first_reasons(ours, X) for _ in range(3))
        theirs = 10 * seconds(lambda: boosting.predict(coded, pred_contrib=True), 0.3)  # noqa: B023
        print_row(name, *map(spelled, (first, later, theirs)), ratio(first, theirs))


def shapes(options):
    """Probabilities for the training rows of generated data."""
    ours, boosting = models(options)
    cases = {
        "500 rows of 10,000 columns": (lambda: gaussian(500, 10_000, 2), boosting),
        "30,000 rows of 20,000 sparse counts": (lambda: counts(10), LogisticRegression()),
        "20,000 rows of 500 classes": (lambda: many_classes(10), LogisticRegression(max_iter=10)),
    }
    print_header("Predicting", "Ours", "Peer", "Its time", "Ratio")
    for name, (make, peer) in cases.items():
        X, y = make()
        ours.fit(X, y), peer.fit(X, y)
        times = side_by_side(lambda: ours.predict_proba(X), lambda: peer.predict_proba(X))  # noqa: B023
        print_row(name, spelled(times[0]), type(peer).__name__, spelled(times[1]), ratio(*times))


def main():
    run_parts(argparse.ArgumentParser(description=__doc__.splitlines()[0]), row, reasons, shapes)


if __name__ == "__main__":
    main()
