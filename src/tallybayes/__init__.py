"""Bayesian classification for tables and texts, with the arithmetic behind every prediction.

Names are imported on first use, so the command line starts without scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tallybayes.version import __version__ as __version__

if TYPE_CHECKING:
    from tallybayes.data.read.dataset import read_data as read_data
    from tallybayes.errors import DataError as DataError
    from tallybayes.errors import InputWarning as InputWarning
    from tallybayes.errors import ModelError as ModelError
    from tallybayes.errors import OptionError as OptionError
    from tallybayes.errors import TallyError as TallyError
    from tallybayes.errors import TallyWarning as TallyWarning
    from tallybayes.estimators.loading import load as load
    from tallybayes.estimators.mixed import AODE as AODE
    from tallybayes.estimators.mixed import TAN as TAN
    from tallybayes.estimators.mixed import NaiveBayes as NaiveBayes
    from tallybayes.estimators.mixed import TallyClassifier as TallyClassifier
    from tallybayes.estimators.scorecard import Scorecard as Scorecard
    from tallybayes.estimators.single_kind import BernoulliNB as BernoulliNB
    from tallybayes.estimators.single_kind import CategoricalNB as CategoricalNB
    from tallybayes.estimators.single_kind import ComplementNB as ComplementNB
    from tallybayes.estimators.single_kind import GaussianNB as GaussianNB
    from tallybayes.estimators.single_kind import MultinomialNB as MultinomialNB
    from tallybayes.estimators.study import Study as Study
    from tallybayes.estimators.study import compare as compare
    from tallybayes.estimators.validation import cross_validate as cross_validate
    from tallybayes.estimators.validation import evaluate as evaluate
    from tallybayes.language import set_language as set_language
    from tallybayes.report.sections import figure as figure

_HOMES = {
    "TallyClassifier": "estimators.mixed",
    "NaiveBayes": "estimators.mixed",
    "AODE": "estimators.mixed",
    "TAN": "estimators.mixed",
    "Scorecard": "estimators.scorecard",
    "GaussianNB": "estimators.single_kind",
    "MultinomialNB": "estimators.single_kind",
    "ComplementNB": "estimators.single_kind",
    "BernoulliNB": "estimators.single_kind",
    "CategoricalNB": "estimators.single_kind",
    "cross_validate": "estimators.validation",
    "evaluate": "estimators.validation",
    "load": "estimators.loading",
    "read_data": "data.read.dataset",
    "Study": "estimators.study",
    "compare": "estimators.study",
    "figure": "report.sections",
    "set_language": "language",
    "TallyError": "errors",
    "DataError": "errors",
    "OptionError": "errors",
    "ModelError": "errors",
    "TallyWarning": "errors",
    "InputWarning": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tallybayes' has no attribute {name!r}")
    import_module("tallybayes.report.notebook")  # It registers how results display.
    return getattr(import_module(f"tallybayes.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
