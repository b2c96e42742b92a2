"""The five classes, texts and cross-validation beside scikit-learn, through the public classes.

python benchmarks/speed.py [--only WORD] [--plain]

The real texts are in TALLYBAYES_TEST_DATA.
"""

import argparse
import os
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp
from measuring import (
    peak_megabytes,
    print_header,
    print_row,
    print_setting,
    ratio,
    seconds,
    side_by_side,
    spelled,
)
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline

import tallybayes as tb

rng = np.random.default_rng(0)


def gaussian(n_rows, n_columns, n_classes):
    y = rng.integers(0, n_classes, n_rows)
    X = rng.standard_normal((n_rows, n_columns))
    X += rng.normal(0, 0.3, (n_classes, n_columns))[y]
    return X, y


def categorical():
    y = rng.integers(0, 5, 1_000_000)
    return (rng.integers(0, 7, (len(y), 30)) + y[:, None]) % 8, y


def zipf_words(n_rows, length, n_words):
    """Word numbers by Zipf's law, of which a tenth are shifted by the class."""
    y, weights = rng.integers(0, 20, n_rows), 1 / np.arange(10, n_words + 10)
    words = rng.choice(n_words, (n_rows, length), p=weights / weights.sum())
    words[:, ::10] = (words[:, ::10] + 50 * y[:, None]) % n_words
    return rng.permutation(n_words)[words], y


def sparse():
    words, y = zipf_words(200_000, 80, 100_000)
    X = sp.csr_matrix(
        (np.ones(words.size), words.ravel(), np.arange(0, words.size + 1, 80)), (len(y), 100_000)
    )
    X.sum_duplicates()
    return X, y


def real_texts(name):
    table = pd.read_csv(Path(os.environ["TALLYBAYES_TEST_DATA"], "text", f"{name}.csv.gz"))
    return table["text"].tolist(), table["class"].to_numpy(str)


def texts(n_rows=100_000, length=40):
    words, y = zipf_words(n_rows, length, 50_000)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    spellings = np.array(["".join(rng.choice(letters, rng.integers(2, 11))) for _ in range(50_000)], object)
    return [" ".join(row).capitalize() + "." for row in spellings[words]], y % 4


WORK = [
    ("1,000,000 x 50, 5 classes", partial(gaussian, 1_000_000, 50, 5), ["GaussianNB"]),
    ("2,000,000 x 8, 2 classes", partial(gaussian, 2_000_000, 8, 2), ["GaussianNB"]),
    ("60,000 x 784, 10 classes", partial(gaussian, 60_000, 784, 10), ["GaussianNB"]),
    ("1,000,000 x 30, 8 values, 5 classes", categorical, ["CategoricalNB"]),
    ("sparse 200,000 x 100,000, 20 classes", sparse, ["MultinomialNB", "ComplementNB", "BernoulliNB"]),
]
TEXTS = [("ag-news", "word"), ("sentence-polarity", "word"), ("thucnews-titles", "char"), ("waimai", "char")]
"""With what the peer counts: in Chinese, characters, as tallybayes does."""


def forms(X, y):
    yield "1/100 of the rows", X[: len(y) // 100], y[: len(y) // 100]
    yield "float32", X.astype(np.float32), y
    yield "column-major", X.tocsc() if sp.issparse(X) else np.asfortranarray(X), y
    if not sp.issparse(X):
        yield "DataFrame", pd.DataFrame(X).add_prefix("c"), y


def read_once(X):
    if isinstance(X, list):
        return spelled(seconds(lambda: "".join(X).encode(), 0.1))
    arrays = [X.data, X.indices] if sp.issparse(X) else [np.asarray(X)]
    return spelled(seconds(lambda: [array.max() for array in arrays], 0.1))


def compare(title, ours, theirs, X, y, reading):
    cells = []
    for method, arguments in (("fit", (X, y)), ("predict_proba", (X,))):
        calls = [partial(getattr(model, method), *arguments) for model in (ours, theirs)]
        if method == "fit":  # Our logarithms wait for the first prediction, and are charged to the fit.
            calls[0] = lambda: ours.fit(X, y).model_.scorer
        times = side_by_side(*calls)
        cells += [
            spelled(times[0]),
            ratio(*times),
            " / ".join(f"{peak_megabytes(call):.0f}" for call in calls),
        ]
    print_row(title, reading, *cells)


def compare_once(title, ours, theirs):
    times = side_by_side(ours, theirs)
    print_row(title, spelled(times[0]), spelled(times[1]), ratio(*times))


def one_row():
    X, y = gaussian(1000, 20, 3)
    return [partial(own.GaussianNB().fit(X, y).predict_proba, X[:1]) for own in (tb, naive_bayes)]


def folds(shape, cv, splitter):
    X, y = gaussian(*shape)
    return (
        lambda: tb.cross_validate(tb.GaussianNB(), X, y, cv).proba,
        lambda: cross_val_predict(naive_bayes.GaussianNB(), X, y, cv=splitter, method="predict_proba"),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the rows whose title has this word")
    parser.add_argument("--plain", action="store_true", help="leave out the other sizes and forms")
    options = parser.parse_args()
    print_setting("scikit-learn")
    print_header(
        "Work",
        "Read once",
        "fit",
        "Ratio",
        "MB, ours / theirs",
        "predict_proba",
        "Ratio",
        "MB, ours / theirs",
    )
    for title, make, names in WORK:
        names = [name for name in names if options.only in f"{name}, {title}"]
        X, y = make() if names else (None, None)
        for name in names:
            models = getattr(tb, name)(), getattr(naive_bayes, name)()
            compare(f"{name}, {title}", *models, X, y, read_once(X))
            for form, *data in () if options.plain else forms(X, y):
                compare(f"... {form}", *models, *data, read_once(data[0]))
    if options.only in (title := "NaiveBayes, 1,000,000 x 50, 5 classes"):
        X, y = gaussian(1_000_000, 50, 5)
        compare(title, tb.NaiveBayes(), naive_bayes.GaussianNB(), X, y, read_once(X))
    for name, analyzer in TEXTS if "TALLYBAYES_TEST_DATA" in os.environ else ():
        if options.only in (title := f"NaiveBayes, texts of {name}"):
            X, y = real_texts(name)
            pipeline = make_pipeline(CountVectorizer(analyzer=analyzer), naive_bayes.MultinomialNB())
            compare(title, tb.NaiveBayes(), pipeline, X, y, read_once(X))
    print()
    print_header("Work", "Ours", "scikit-learn", "Ratio")
    for title, make in [
        ("One row, 20 columns", one_row),
        ("10-fold cross-validation, 1,000,000 x 50", partial(folds, (1_000_000, 50, 5), 10, 10)),
        ("Leave-one-out, 2,000 x 20", partial(folds, (2000, 20, 3), "loo", LeaveOneOut())),
    ]:
        if options.only in title:
            compare_once(title, *make())


if __name__ == "__main__":
    main()
