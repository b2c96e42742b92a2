"""scikit-learn's classifiers on the same folds, with the columns prepared inside each fold."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Sparse
from tallybayes.studies.data.words import has_words
from tallybayes.studies.performance.cross_validation import CrossValidation, Fold
from tallybayes.studies.performance.evaluation import Evaluation
from tallybayes.studies.sample import StudySample

KERNEL_ROWS = 10_000
"""Past this many rows, the SVM is linear: a kernel's time grows with their square."""
MOST_CATEGORIES = 100
WORD = r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]{2,}"
"""scikit-learn's own words, and each Chinese or Japanese character, so that it too can read those."""


def sklearn_model(name: str, sample: StudySample) -> tuple[str, Any]:
    """One of `comparison.SKLEARN_MODELS` in the form that suits these rows, and the name of its class."""
    is_sparse = has_words(sample.schema) or isinstance(sample.batch.numeric, Sparse)
    is_linear = is_sparse or sample.batch.n_rows > KERNEL_ROWS
    estimator = {
        "sklearn-nb": MultinomialNB() if has_words(sample.schema) else GaussianNB(),
        "logistic": LogisticRegression(max_iter=1000),
        "tree": DecisionTreeClassifier(random_state=sample.seed),
        "svm": LinearSVC(random_state=sample.seed) if is_linear else SVC(),
    }[name]
    return type(estimator).__name__, estimator


def evaluate_sklearn(estimator: Any, validation: CrossValidation) -> Evaluation:
    """Cross-validate any scikit-learn classifier. One without probabilities is taken as certain."""
    batch, actual = validation.sample.batch, validation.sample.actual

    def answers(fold: Fold) -> np.ndarray:
        train = fold.train
        X, X_test = _prepared(batch[train], fold.held_out, estimator)
        fitted = clone(estimator).fit(X, actual[train])
        proba = np.zeros((len(fold.test), len(validation.sample.classes)))
        if hasattr(fitted, "predict_proba"):
            proba[:, fitted.classes_] = fitted.predict_proba(X_test)
        else:
            proba[np.arange(len(proba)), fitted.predict(X_test)] = 1
        return proba

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return validation.score((fold, answers(fold)) for fold in validation.folds)


def _prepared(train: Batch, test: Batch, estimator: Any) -> list[Any]:
    """Numbers are imputed and scaled, categories one-hot, and texts TF-IDF, or counted for naive Bayes."""
    counts = isinstance(estimator, MultinomialNB)
    steps: list[tuple[Any, Any, Any]] = []
    for block in ("numeric", "count", "binary"):
        if (learned := getattr(train, block)) is not None:
            scalers = [MaxAbsScaler() if isinstance(learned, Sparse) else StandardScaler()]
            if counts or isinstance(estimator, GaussianNB):
                scalers = [MinMaxScaler(clip=True)] if counts and block == "numeric" else []
            pipeline = make_pipeline(SimpleImputer(keep_empty_features=True), *scalers)
            steps.append((pipeline, _matrix(learned), _matrix(getattr(test, block))))
    if train.category is not None and test.category is not None:
        encoder = OneHotEncoder(handle_unknown="ignore", max_categories=MOST_CATEGORIES)
        steps.append((encoder, train.category.codes, test.category.codes))
    for learned, other in zip(train.text, test.text, strict=True):
        vectoriser = CountVectorizer if counts else TfidfVectorizer
        steps.append((vectoriser(token_pattern=WORD), learned.tolist(), other.tolist()))
    sides = zip(
        *((step.fit_transform(learned), step.transform(other)) for step, learned, other in steps), strict=True
    )
    is_sparse = has_words(train.schema) or isinstance(train.numeric, Sparse)
    if is_sparse and not isinstance(estimator, GaussianNB):
        return [sparse.hstack(list(map(sparse.csr_matrix, side)), format="csr") for side in sides]
    return [np.hstack([part.toarray() if sparse.issparse(part) else part for part in side]) for side in sides]


def _matrix(block: Any) -> Any:
    return block.to_scipy() if isinstance(block, Sparse) else block
