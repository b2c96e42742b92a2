"""Bayesian classification for tables and texts, with the arithmetic behind every prediction.

Names are imported on first use, so the command line starts without scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "TallyClassifier": "estimators.mixed",
    "NaiveBayes": "estimators.mixed",
    "AODE": "estimators.mixed",
    "TAN": "estimators.mixed",
    "GaussianNB": "estimators.single_kind",
    "MultinomialNB": "estimators.single_kind",
    "ComplementNB": "estimators.single_kind",
    "BernoulliNB": "estimators.single_kind",
    "CategoricalNB": "estimators.single_kind",
    "cross_validate": "estimators.validation",
    "load": "estimators.loading",
    "read_data": "data.dataset",
    "Study": "report.study",
    "compare": "report.study",
    "figure": "report.sections",
    "TallyError": "errors",
    "DataError": "errors",
    "OptionError": "errors",
    "ModelError": "errors",
    "TallyWarning": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tallybayes' has no attribute {name!r}")
    return getattr(import_module(f"tallybayes.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
