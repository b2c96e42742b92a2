"""P(class) before the row is seen."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.errors import OptionError

PRIORS = ("empirical", "smoothed", "uniform")


def prior_shares(
    totals: np.ndarray, classes: Sequence[Label], prior: Any, alpha: float = 0.0, class_weight: Any = None
) -> np.ndarray:
    """Numbers in proportion to the prior, from the rows of each class along the last axis of `totals`.

    A class without rows gets none, whatever the prior: nothing is known of how its rows look.
    """
    if not isinstance(prior, str):
        shares = _by_class(prior, classes, "prior", missing=None)
    elif prior == "uniform":
        shares = np.ones(len(classes))
    else:
        shares = totals + (alpha if prior == "smoothed" else 0.0)
    if class_weight == "balanced":
        average = totals.sum(axis=-1, keepdims=True) / np.count_nonzero(totals, axis=-1, keepdims=True).clip(
            1
        )
        shares = shares * average / np.where(totals > 0, totals, 1)
    elif class_weight is not None:
        shares = shares * _by_class(class_weight, classes, "class_weight", missing=1.0)
    shares = np.where(totals > 0, shares, 0.0)
    if not shares.any(axis=-1).all():
        raise OptionError("The prior or class_weight gives zero to every class that has rows.")
    return shares


def _by_class(given: Any, classes: Sequence[Label], option: str, missing: float | None) -> np.ndarray:
    """One number for each class, from a list in class order or from a mapping, whose keys may be spelled."""
    if not isinstance(given, Mapping):
        if len(given) != len(classes):
            raise OptionError(
                "Number of priors must match number of classes: {given} for {n}.",
                given=len(given),
                n=len(classes),
            )
        return np.asarray(given, np.float64)
    spelled = {str(label): value for label, value in given.items()}
    values = [given.get(label, spelled.get(str(label))) for label in classes]
    lacking = [label for label, value in zip(classes, values, strict=True) if value is None]
    known = {str(label) for label in classes}
    strays = [label for label in given if label not in classes and str(label) not in known]
    if lacking and strays:
        listed = ", ".join(map(str, classes[:20]))
        raise OptionError(
            "{option} names {name!r}, which is not a class. The classes are {listed}.",
            option=option,
            name=strays[0],
            listed=listed,
        )
    if lacking and missing is None:
        raise OptionError("{option} has no value for the class {label!r}.", option=option, label=lacking[0])
    return np.array([missing if value is None else value for value in values], np.float64)


def check_prior(prior: Any, option: str = "prior", sums_to_one: bool = True) -> None:
    """Refuse a prior that is neither one of `PRIORS` nor probabilities that sum to 1."""
    if isinstance(prior, str) and prior in PRIORS:
        return
    if not isinstance(prior, Mapping) and np.ndim(prior) != 1:
        raise OptionError(
            "{option} must be {choices} or a probability for each class, not {prior!r}.",
            option=option,
            choices=", ".join(PRIORS),
            prior=prior,
        )
    _check_not_negative(prior, option)
    total = sum(prior.values() if isinstance(prior, Mapping) else prior)
    if sums_to_one and abs(total - 1) > 1e-5:
        raise OptionError(
            "The sum of the priors should be 1, but {option} sums to {total:g}.", option=option, total=total
        )


def check_class_weight(class_weight: Any) -> None:
    """Refuse anything but None, "balanced" and a weight for some classes."""
    if isinstance(class_weight, Mapping):
        _check_not_negative(class_weight, "class_weight")
    elif class_weight is not None and not (isinstance(class_weight, str) and class_weight == "balanced"):
        raise OptionError(
            "class_weight must be 'balanced' or a weight for each class, not {class_weight!r}.",
            class_weight=class_weight,
        )


def _check_not_negative(given: Any, option: str) -> None:
    for value in given.values() if isinstance(given, Mapping) else given:
        if not (isinstance(value, Real) and 0 <= float(value) < np.inf):
            if option == "class_weight":
                raise OptionError(
                    "Weights must be non-negative numbers, but class_weight holds {value}.", value=value
                )
            raise OptionError(
                "Priors must be non-negative numbers, but {option} holds {value}.", option=option, value=value
            )
