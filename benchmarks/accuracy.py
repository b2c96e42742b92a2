"""The default model's accuracy and speed, beside its peers.

    python benchmarks/accuracy.py [tables] [texts] [mnist] [lymphoma] [--seed 0] [--jobs N] [--data DIR]

Tables, texts and lymphoma are scored by three stratified, shuffled folds, and MNIST by its official split. Only
empty cells are missing. Probabilities are clipped at 1e-15, and the calibration error comes from ten equal bins of
the top probability. Times are summed over the folds. The data sets are in the folder that TALLYBAYES_TEST_DATA names.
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
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import tallybayes as tb

OURS, BOOSTING, BINS, SVM = "TallyClassifier", "LightGBM", "NaiveBayes, bins", "TF-IDF + LinearSVC"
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
    """Print each set's results and their means. `sets` gives a name, each model's X, and y."""
    results = defaultdict(list)
    print_header("Error, log loss", *models, "Fit: ours, the first peer's")
    for name, inputs, y in sets:
        for label, model in models.items():
            warm_up(model, inputs[label], y)
            results[label].append(measure(model, inputs[label], y, folds(y, seed)))
        last = [own[-1] for own in results.values()]
        cells = [f"{own.error:.1%}, {own.log_loss:.3f}".replace(", nan", "") for own in last]
        print_row(name, *cells, f"{spelled(last[0].fit)}, {spelled(last[1].fit)}")
    print()
    print_header("Model", "Mean error", "Log loss", "Calibration error", "Fit", "Predict")
    totals = {label: Result(*np.sum(own, axis=0)) for label, own in results.items()}
    for label, total in totals.items():
        n = len(results[label])
        means = [f"{value / n:.4f}".replace("nan", "") for value in (total.log_loss, total.calibration_error)]
        print_row(label, f"{total.error / n:.2%}", *means, spelled(total.fit), spelled(total.predict))
    (_, ours), (peer, theirs) = list(totals.items())[:2]
    print(
        f"\nBeside {peer}: fit {ratio(ours.fit, theirs.fit)}, predict {ratio(ours.predict, theirs.predict)}."
    )
    return results


def read(path, **options):
    frame = pd.read_csv(path, keep_default_na=False, **options)
    return path.name.split(".")[0], frame, frame.pop("class").to_numpy(str)


def tables(options):
    models = {
        OURS: tb.TallyClassifier(n_jobs=options.jobs),
        BOOSTING: LGBMClassifier(reg_lambda=1, verbose=-1, n_jobs=options.jobs),
        BINS: tb.NaiveBayes(numeric="bins", n_jobs=options.jobs),
        "AODE": tb.AODE(n_jobs=options.jobs),
        "TAN": tb.TAN(n_jobs=options.jobs),
    }

    def sets():
        for path in sorted((options.data / "tables").iterdir()):
            name, X, y = read(path, na_values=[""])
            # LightGBM takes no strings, and its categories are made outside its time. Ours are made inside.
            coded = X.astype({column: "category" for column in X if X[column].dtype.kind not in "if"})
            yield name, dict.fromkeys(models, X) | {BOOSTING: coded.set_axis(range(X.shape[1]), axis=1)}, y

    results = compare(models, sets(), options.seed)
    worst = max(ours.error - bins.error for ours, bins in zip(results[OURS], results[BINS], strict=True))
    print(f"On its worst table, the error is {100 * worst:+.1f} points from that of {BINS}.")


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
    sets = [(name, dict.fromkeys(models, X["text"].to_numpy(object)), y) for name, X, y in found]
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


def main():
    parts = {part.__name__: part for part in (tables, texts, mnist, lymphoma)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--seed", type=int, default=0, help="shuffles the folds")
    parser.add_argument("--jobs", type=int, help="threads for every model; all cores by default")
    parser.add_argument("--data", type=Path, default=os.environ.get("TALLYBAYES_TEST_DATA"))
    options = parser.parse_args()
    if options.data is None or not set(options.parts) <= set(parts):
        parser.error(f"Set TALLYBAYES_TEST_DATA or give --data, and choose from {', '.join(parts)}.")
    warnings.simplefilter("ignore", UserWarning)  # Columns that are left out, and classes with two rows.
    print_setting("scikit-learn", "lightgbm")
    for name in options.parts or parts:
        print(f"## {name}\n")
        parts[name](options)
        print()


if __name__ == "__main__":
    main()
