"""Every model on awkward shapes and through every container, each also ten times as large, beside its nearest peer.

python benchmarks/shapes.py [--shape NAME] [--model NAME]

A cell is our time on the large input, its ratio to the peer's (above 1 is faster), and in brackets how many
times longer it took than on the small input. The peer of save and load is pickle; explain is timed on 100 rows.
"""

import argparse
import pickle
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import scipy.sparse as sp
from lightgbm import LGBMClassifier
from measuring import print_header, print_row, print_setting, ratio, seconds, spelled
from sklearn import naive_bayes
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.svm import LinearSVC
from speed import gaussian, texts, zipf_words

import tallybayes as tb

rng = np.random.default_rng(1)
FOLDS = 3


def framed(container, scale):
    X, y = gaussian(10_000 * scale, 20, 3)
    return container({f"c{j}": X[:, j] for j in range(20)}), y


def many_values(scale):
    y = rng.integers(0, 2, 30_000 * scale)
    numbers = {
        "user": rng.integers(0, 10_000 * scale, len(y)),
        "shop": rng.poisson(20 + y),
        "day": rng.integers(0, 7, len(y)),
    }
    return pd.DataFrame({name: "v" + pd.Series(own).astype(str) for name, own in numbers.items()}), y


def mostly_missing(scale):
    X, y = gaussian(5_000 * scale, 100, 3)
    X[rng.random(X.shape) < 0.95] = np.nan
    return X, y


def counts(scale):
    words, y = zipf_words(3_000 * scale, 50, 20_000)
    return sp.csr_array(
        (np.ones(words.size), (np.arange(words.size) // 50, words.ravel())), (len(y), 20_000)
    ), y % 5


def many_classes(scale):
    X, y = gaussian(2_000 * scale, 10, 50 * scale)
    return 4 * X, y


GAUSSIAN = naive_bayes.GaussianNB()
BOOSTING = LGBMClassifier(reg_lambda=1, verbose=-1)
NUMBERING = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
SHAPES = {
    # The data at scale 1 and 10, the naive Bayes peer, and the default model's peer.
    "tiny": (lambda scale: gaussian(30 * scale, 4, 2), GAUSSIAN, BOOSTING),
    "tall": (lambda scale: gaussian(100_000 * scale, 10, 2), GAUSSIAN, BOOSTING),
    "pandas": (partial(framed, pd.DataFrame), GAUSSIAN, BOOSTING),
    "polars": (partial(framed, pl.DataFrame), GAUSSIAN, BOOSTING),
    "wide": (lambda scale: gaussian(500, 1_000 * scale, 2), GAUSSIAN, BOOSTING),
    "classes": (many_classes, GAUSSIAN, LogisticRegression()),
    "values": (
        many_values,
        make_pipeline(
            OrdinalEncoder(min_frequency=2, handle_unknown="use_encoded_value", unknown_value=100_000),
            naive_bayes.CategoricalNB(min_categories=100_001),
        ),
        make_pipeline(NUMBERING, BOOSTING),
    ),
    "missing": (mostly_missing, make_pipeline(SimpleImputer(), GAUSSIAN), BOOSTING),
    "sparse": (counts, naive_bayes.MultinomialNB(), LogisticRegression()),
    "long texts": (
        lambda scale: texts(200, 500 * scale),
        make_pipeline(CountVectorizer(), naive_bayes.MultinomialNB()),
        make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LinearSVC()),
    ),
}
MODELS = {"nb": tb.NaiveBayes, "aode": tb.AODE, "tan": tb.TAN, "tally": tb.TallyClassifier}


def our_times(model, X, y, path):
    few = X[:100]
    model.fit(X, y).predict_proba(few)
    return [
        seconds(call, 0.1)
        for call in (
            lambda: model.fit(X, y).model_.scorer,
            lambda: model.predict_proba(X),
            lambda: tb.cross_validate(model, X, y, FOLDS).proba,
            lambda: model.save(path),
            lambda: tb.load(path),
            lambda: model.explain(few).evidence,
        )
    ]


def peer_times(peer, X, y, path):
    peer = clone(peer)
    method = "predict_proba" if hasattr(peer, "predict_proba") else "decision_function"
    return [
        seconds(call, 0.1)
        for call in (
            lambda: peer.fit(X, y),
            lambda: getattr(peer, method)(X),
            lambda: cross_val_predict(peer, X, y, cv=FOLDS, method=method),
            lambda: path.write_bytes(pickle.dumps(peer)),
            lambda: pickle.loads(path.read_bytes()),
        )
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", choices=SHAPES, action="append")
    parser.add_argument("--model", choices=MODELS, action="append")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print_setting("scikit-learn", "lightgbm")
    print_header("Shape", "Model", "Peer", "fit", "predict_proba", "3-fold", "save", "load", "explain")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.tally"
        for shape in options.shape or SHAPES:
            (make, naive, strong), known = SHAPES[shape], {}
            small, large = make(1), make(10)
            for name in options.model or MODELS:
                peer = naive if name == "nb" else strong
                if id(peer) not in known:
                    known[id(peer)] = peer_times(peer, *large, path)
                before, after = (our_times(MODELS[name](), *data, path) for data in (small, large))
                ratios = [f" {ratio(*times)}" for times in zip(after, known[id(peer)], strict=False)] + [""]
                cells = [
                    f"{spelled(b)}{r} ({b / a:.0f})" for a, b, r in zip(before, after, ratios, strict=True)
                ]
                print_row(shape, name, type(peer[-1] if hasattr(peer, "steps") else peer).__name__, *cells)


if __name__ == "__main__":
    main()
