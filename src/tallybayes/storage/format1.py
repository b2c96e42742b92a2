"""Reading format 1, whose records had the names of the first release's classes."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

from tallybayes.storage.format1_default import migrate_default
from tallybayes.storage.names import RECORDS

_RENAMED = {
    **{name: name.lower() for name in ("Schema", "Strings", "Vocabulary", "Tally")},
    **{name: name.lower() for name in ("Categories", "Bins", "Grid", "Moments", "Sums")},
    **{name: name.lower() for name in ("Temperature", "Platt", "Isotonic")},
    **{f"{name}Counter": f"{name.lower()} counter" for name in ("Moment", "Cell", "Pair", "Sum")},
    **{f"{name}Spec": f"{name.lower()} nb" for name in ("Multinomial", "Bernoulli", "Categorical")},
    "Discrete": "bins and categories",
    "Cells": "cell counts",
    "Pairs": "pair counts",
    "WordCounts": "word counts",
    "AodeSpec": "aode",
    "TanSpec": "tan",
    "Structure": "parent candidates",
}
_DEFAULT_MODEL = (
    *("TallySpec", "Learned", "Corrections", "Optimum", "Numbers", "Combinations"),
    *("ScatterCounter", "Scatter", "PortionCounter"),
)


def _model(**fields: Any) -> Any:
    is_default = isinstance(fields["spec"], SimpleNamespace)
    return migrate_default(SimpleNamespace(**fields)) if is_default else RECORDS["model"](**fields)


def _column(keeps_na: bool, **fields: Any) -> Any:
    return RECORDS["column"](**fields, not_missing=("NA",) if keeps_na else ())


def _complement(**fields: Any) -> Any:
    return RECORDS["complement nb"](**fields | {"class_prior": None})  # It took no part in the score.


BUILDERS: dict[str, Callable[..., Any]] = {
    **{old: RECORDS[new] for old, new in _RENAMED.items()},
    "WordCounter": partial(RECORDS["word counter"], segmented=False, version=1),
    "NaiveBayesSpec": partial(RECORDS["naive bayes"], variance_floor=0.01),
    "GaussianSpec": partial(RECORDS["gaussian nb"], variance_floor=0.01),
    "Column": _column,
    "ComplementSpec": _complement,
    "Model": _model,
    **dict.fromkeys(_DEFAULT_MODEL, SimpleNamespace),
}
"""What makes each record from its fields. Those of the default model are only held, for `migrate_default`."""
