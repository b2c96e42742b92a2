"""Columns whose effect may only rise, or only fall. They take no part in any other term."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tallybayes.data.names import nearest
from tallybayes.data.schema import Schema
from tallybayes.errors import OptionError, Setting
from tallybayes.scoring.coding import names_of
from tallybayes.scoring.features import CATEGORY, Features


def check_constraints(constraints: Any) -> None:
    """Refuse anything but -1, 0 or 1 for some columns by name, or for all in order."""
    signs = list(constraints.values()) if isinstance(constraints, Mapping) else constraints
    if constraints is not None and (np.ndim(signs) != 1 or any(sign not in (-1, 0, 1) for sign in signs)):
        raise OptionError(
            "{option} must give columns 1 for a rising effect, -1 for a falling one or 0, and not {value}.",
            option=Setting("monotonic_cst"),
            value=repr(constraints),
        )


def signs_by_name(constraints: Any, schema: Schema, n_classes: int) -> dict[str, int]:
    """The constrained columns, with 1 where the second class becomes likelier as they rise, and else -1."""
    if constraints is None:
        return {}
    option, names = Setting("monotonic_cst"), schema.names
    if not isinstance(constraints, Mapping):
        if len(constraints) != len(names):
            raise OptionError(
                "{option} has {given} values for {n} columns.",
                option=option,
                given=len(constraints),
                n=len(names),
            )
        constraints = dict(enumerate(constraints))
    signs = {}
    for key, sign in constraints.items():
        name = (
            names[key]
            if isinstance(key, int | np.integer) and str(key) not in names and 0 <= key < len(names)
            else str(key)
        )
        if name not in names:
            raise OptionError(
                "{option} names {name}, which is not a column. The nearest is {nearest}.",
                option=option,
                name=repr(name),
                nearest=repr(nearest(name, names) or names[0]),
            )
        if sign:
            signs[name] = int(sign)
    if signs and n_classes > 2:
        raise OptionError("{option} needs two classes, and there are {n}.", option=option, n=n_classes)
    return signs


def signs_of(
    constraints: Any, schema: Schema, features: Features, n_classes: int, as_words: set[str]
) -> np.ndarray:
    """Each feature's sign, or 0. The columns `as_words` are also read as words, which no constraint reaches."""
    by_name, signs = signs_by_name(constraints, schema, n_classes), np.zeros(len(features), np.int64)
    names = names_of(schema, features) if by_name else []
    for name, sign in by_name.items():
        if name in as_words or name not in names or features.blocks[names.index(name)] == CATEGORY:
            raise OptionError(
                "{option} is for numeric columns, and {name} is not read as one. If it holds numbers, say {fix}.",
                option=Setting("monotonic_cst"),
                name=repr(name),
                fix=Setting("kinds", {name: "numeric"}),
            )
        signs[names.index(name)] = sign
    return signs


def constrained(scores: np.ndarray, rows: np.ndarray, sign: int) -> np.ndarray:
    """The nearest monotonic effect to two classes' scores in some bins, by isotonic regression."""
    from scipy.optimize import isotonic_regression  # It is slow to import.

    weights = rows + 1e-6 * rows.sum() + 1e-300
    odds = isotonic_regression(scores[1] - scores[0], weights=weights, increasing=sign > 0).x
    return np.stack([-odds, odds]) / 2
