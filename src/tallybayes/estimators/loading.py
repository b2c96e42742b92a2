"""From a model file to a fitted estimator."""

import os

from tallybayes.estimators.base import Estimator
from tallybayes.estimators.mixed import AODE, TAN, NaiveBayes, TallyClassifier
from tallybayes.estimators.scorecard import Scorecard
from tallybayes.estimators.single_kind import (
    BernoulliNB,
    CategoricalNB,
    ComplementNB,
    GaussianNB,
    MultinomialNB,
)
from tallybayes.storage.file import load_model

ESTIMATORS: tuple[type[Estimator], ...] = (
    *(TallyClassifier, NaiveBayes, AODE, TAN, Scorecard),
    *(GaussianNB, MultinomialNB, ComplementNB, BernoulliNB, CategoricalNB),
)


def load(path: str | os.PathLike[str]) -> Estimator:
    """The fitted estimator that was saved in a `.tally` file, by `save` or by `tallybayes train`."""
    model = load_model(path)
    return next(kind for kind in ESTIMATORS if kind.spec_type is type(model.spec)).around(model)
