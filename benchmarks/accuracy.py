"""The default model's accuracy and speed, beside its peers.

    python benchmarks/accuracy.py [business] [tables] [speed] [shuffled] [texts] [mnist] [lymphoma]
                                  [--peers catboost tuned-lightgbm ebm] [--seed 0] [--jobs N] [--data DIR]

Tables, texts and lymphoma are scored by three stratified, shuffled folds, and MNIST by its official split. A business
table of over 6,000 rows uses the first fold only. Only empty cells are missing. Probabilities are clipped at 1e-15,
and the calibration error comes from ten equal bins of the top probability. Times are summed over the folds. The data
sets are in the folder that TALLYBAYES_TEST_DATA names. The slow peers run only on request: see peers.py.
"""

import argparse
import os
import time
import warnings
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from measuring import peak_megabytes, print_header, print_row, print_setting, ratio, spelled
from peers import SLOW_PEERS, suits_ebm
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import tallybayes as tb

OURS, BOOSTING, BINS, SVM = "TallyClassifier", "LightGBM", "NaiveBayes, bins", "TF-IDF + LinearSVC"
PAIRS = "max_order=2"
WORDS = r"(?u)[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+"
"""Each Chinese character is a word."""


class Result(NamedTuple):
    error: float
    log_loss: float
    calibration_error: float
    fit: float
    predict: float


def measure(model, X, y, splits):
    """The metrics of all the test rows together. A model without probabilities has only an error."""
    classes, actual, answers, times = np.unique(y), [], [], np.zeros(2)
    for train, test in splits:
        seen, unseen = (X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows] for rows in (train, test))
        if X.ndim == 1:
            seen, unseen = seen.tolist(), unseen.tolist()
        start = time.perf_counter()
        fitted = clone(model).fit(seen, y[train])
        middle = time.perf_counter()
        has_proba = hasattr(fitted, "predict_proba")
        own = (
            fitted.predict_proba(unseen) if has_proba else fitted.predict(unseen)[:, None] == fitted.classes_
        )
        times += middle - start, time.perf_counter() - middle
        answers.append(np.zeros((len(test), len(classes))))
        answers[-1][:, np.searchsorted(classes, fitted.classes_)] = own
        actual.append(np.searchsorted(classes, y[test]))
    proba, actual = np.vstack(answers), np.concatenate(actual)
    top, is_right = proba.max(axis=1), proba.argmax(axis=1) == actual
    log_loss = -np.log(proba[np.arange(len(actual)), actual].clip(1e-15)).mean()
    gaps = np.bincount((10 * top).astype(int).clip(0, 9), top - is_right)
    scores = (log_loss, np.abs(gaps).sum() / len(actual)) if has_proba else (np.nan, np.nan)
    return Result(1 - is_right.mean(), *scores, *times)


def folds(y, seed):
    return list(StratifiedKFold(3, shuffle=True, random_state=seed).split(y, y))


def warm_up(model, X, y):
    """A fit that is not timed, so that compiling and loading are not either."""
    rows = np.random.default_rng(0).permutation(len(y))[:600]
    measure(model, X, y, [(rows, rows)])


def compare(models, sets, seed):
    """Print each set's results and their means. `sets` gives a name, each model's X, y, and the folds to use."""
    results = defaultdict(dict)
    print_header("Error, log loss", *models, "Fit: ours, the first peer's")
    for name, inputs, y, n_folds in sets:
        for label, model in models.items():
            if label in inputs:
                if label not in SLOW_PEERS:
                    warm_up(model, inputs[label], y)
                results[label][name] = measure(model, inputs[label], y, folds(y, seed)[:n_folds])
        last = [results[label].get(name) for label in models]
        cells = [f"{one.error:.1%}, {one.log_loss:.3f}".replace(", nan", "") if one else "" for one in last]
        print_row(name, *cells, f"{spelled(last[0].fit)}, {spelled(last[1].fit)}")
    print()
    print_header("Model", "Sets", "Mean error", "Log loss", "Calibration error", "Fit", "Predict")
    for label in models:
        print_means(label, list(results[label].values()))
    for label in [label for label in models if len(results[label]) < len(results[OURS])]:
        for ours in (OURS, PAIRS):
            print_means(f"{ours}, where {label} ran", [results[ours][name] for name in results[label]])
    peer = list(models)[1]
    ours, theirs = (Result(*np.sum(list(results[label].values()), axis=0)) for label in (OURS, peer))
    print(
        f"\nBeside {peer}: fit {ratio(ours.fit, theirs.fit)}, predict {ratio(ours.predict, theirs.predict)}."
    )
    return results


def print_means(label, results):
    total, n = Result(*np.sum(results, axis=0)), len(results)
    means = [f"{value / n:.4f}".replace("nan", "") for value in (total.log_loss, total.calibration_error)]
    print_row(label, n, f"{total.error / n:.2%}", *means, spelled(total.fit), spelled(total.predict))


def read(path, **options):
    frame = pd.read_csv(path, keep_default_na=False, **options)
    return path.name.split(".")[0], frame, frame.pop("class").to_numpy(str)


def with_categories(X):
    """The frame for a peer, whose categories are made outside its time. Ours are made inside."""
    coded = X.astype({column: "category" for column in X if X[column].dtype.kind not in "if"})
    return coded.set_axis([f"x{j}" for j in range(X.shape[1])], axis=1)


def table_sets(options, models, *folders):
    for path in (path for folder in folders for path in sorted((options.data / folder).iterdir())):
        name, X, y = read(path, na_values=[""])
        coded = with_categories(X)
        inputs = {label: coded if label == BOOSTING or label in SLOW_PEERS else X for label in models}
        if "ebm" in inputs and not suits_ebm(coded, y):
            del inputs["ebm"]
        yield name, inputs, y, 1 if path.parent.name == "business" and len(y) > 6000 else 3


def with_peers(options):
    return {
        OURS: tb.TallyClassifier(n_jobs=options.jobs),
        BOOSTING: LGBMClassifier(reg_lambda=1, verbose=-1, n_jobs=options.jobs),
        **{name: SLOW_PEERS[name](options.jobs) for name in options.peers},
        PAIRS: tb.TallyClassifier(max_order=2, n_jobs=options.jobs),
    }


def business(options):
    models = with_peers(options)
    compare(models, table_sets(options, models, "business"), options.seed)


def tables(options):
    models = with_peers(options) | {
        BINS: tb.NaiveBayes(numeric="bins", n_jobs=options.jobs),
        "AODE": tb.AODE(n_jobs=options.jobs),
        "TAN": tb.TAN(n_jobs=options.jobs),
    }
    compare(models, table_sets(options, models, "tables"), options.seed)


def speed(options):
    models = {label: model for label, model in with_peers(options).items() if label in (OURS, BOOSTING)}
    compare(models, table_sets(options, models, "business", "tables"), options.seed)


def shuffled(options):
    """With the labels shuffled, how far the log loss is above the prior's."""
    model, gaps = tb.TallyClassifier(n_jobs=options.jobs), {}
    for name, inputs, y, _ in table_sets(options, [OURS], "business", "tables"):
        y = np.random.default_rng(options.seed).permutation(y)
        shares = np.unique(y, return_counts=True)[1] / len(y)
        gaps[name] = measure(model, inputs[OURS], y, folds(y, options.seed)).log_loss + shares @ np.log(
            shares
        )
    worst = max(gaps, key=gaps.get)
    print(
        f"Above the prior's log loss: {np.mean(list(gaps.values())):.4f} on average, and {gaps[worst]:.4f} on {worst}."
    )


def texts(options):
    vectoriser = TfidfVectorizer(token_pattern=WORDS, ngram_range=(1, 2), sublinear_tf=True)
    models = {
        OURS: tb.TallyClassifier(n_jobs=options.jobs),
        SVM: make_pipeline(vectoriser, LinearSVC()),
        "NaiveBayes": tb.NaiveBayes(n_jobs=options.jobs),
    }
    found = [read(path) for path in sorted((options.data / "text").iterdir())]
    found.append(
        read(options.data / "examples/sms_spam.tsv.gz", sep="\t", quoting=3, names=["class", "text"])
    )
    sets = [(name, dict.fromkeys(models, X["text"].to_numpy(object)), y, 3) for name, X, y in found]
    compare(models, sets, options.seed)


def alone(options, X, y, splits, **peers):
    """Print the results of one set of numbers, with the memory that each model adds."""
    models = {
        OURS: tb.TallyClassifier(n_jobs=options.jobs),
        BINS: tb.NaiveBayes(numeric="bins", n_jobs=options.jobs),
        "AODE": tb.AODE(n_jobs=options.jobs),
        "TAN": tb.TAN(n_jobs=options.jobs),
    }
    print_header("Model", "Accuracy", "Log loss", "Fit", "Predict", "Memory")
    for label, model in (models | peers).items():
        warm_up(model, X[:, X.shape[1] // 2 :][:, :200].copy(), y)
        results = []
        megabytes = peak_megabytes(lambda: results.append(measure(model, X, y, splits)))  # noqa: B023
        (own,) = results
        cells = f"{1 - own.error:.2%}", f"{own.log_loss:.3f}", spelled(own.fit), spelled(own.predict)
        print_row(label, *cells, f"{megabytes:,.0f} MB")


def mnist(options):
    folder = options.data / "examples/mnist"
    train, test = (tb.read_data(folder / f"{part}-images-idx3-ubyte.gz") for part in ("train", "t10k"))
    X, y = np.vstack([train.X, test.X]), np.concatenate([train.y, test.y])
    alone(options, X, y, [np.split(np.arange(len(y)), [len(train.y)])])


def lymphoma(options):
    data = tb.read_data(options.data / "examples/lymphoma.mat")
    boosting = LGBMClassifier(reg_lambda=1, verbose=-1, n_jobs=options.jobs)
    alone(options, data.X, data.y, folds(data.y, options.seed), **{BOOSTING: boosting})


def run_parts(parser, *functions):
    """Run the functions that the command line names, or all of them."""
    parts = {part.__name__: part for part in functions}
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--jobs", type=int, help="threads for every model; all cores by default")
    parser.add_argument("--data", type=Path, default=os.environ.get("TALLYBAYES_TEST_DATA"))
    options = parser.parse_args()
    if options.data is None or not set(options.parts) <= set(parts):
        parser.error(f"Set TALLYBAYES_TEST_DATA or give --data, and choose from {', '.join(parts)}.")
    warnings.simplefilter("ignore", UserWarning)  # Columns that are left out, unseen values and tiny classes.
    print_setting("scikit-learn", "lightgbm")
    for name in options.parts or parts:
        print(f"## {name}\n")
        parts[name](options)
        print()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peers", nargs="*", default=[], choices=SLOW_PEERS, help="slow peers to add")
    parser.add_argument("--seed", type=int, default=0, help="shuffles the folds")
    run_parts(parser, business, tables, speed, shuffled, texts, mnist, lymphoma)


if __name__ == "__main__":
    main()
