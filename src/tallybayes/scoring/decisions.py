"""From probabilities to a choice, where mistakes do not all cost the same."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.errors import OptionError


def place_of(label: Any, classes: Sequence[Label]) -> int:
    """Where a class is, given as itself or spelled out."""
    if label in classes:
        return classes.index(label)
    spelled = [str(known) for known in classes]
    if str(label) not in spelled:
        raise OptionError(
            "{label!r} is not a class. The classes are {classes}.",
            label=label,
            classes=", ".join(spelled[:20]),
        )
    return spelled.index(str(label))


def cost_matrix(costs: Any, classes: Sequence[Label]) -> np.ndarray:
    """Actual x predicted: what each outcome costs.

    `costs` is that matrix, or a mapping from `(actual, predicted)` to a cost, or from an actual class to
    the cost of missing it. Mistakes that are not named cost 1, and right answers 0.
    """
    try:
        if isinstance(costs, Mapping):
            matrix: np.ndarray = 1 - np.eye(len(classes))
            for key, cost in sorted(costs.items(), key=lambda item: isinstance(item[0], tuple)):
                if isinstance(key, tuple):
                    actual, predicted = key
                    matrix[place_of(actual, classes), place_of(predicted, classes)] = cost
                else:
                    missed = place_of(key, classes)
                    matrix[missed] = np.where(np.arange(len(classes)) == missed, 0, float(cost))
        else:
            matrix = np.asarray(costs, np.float64)
    except OptionError:
        raise
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape != (len(classes),) * 2 or not np.isfinite(matrix).all():
        raise OptionError("costs must be finite numbers, by class or as a {n} x {n} matrix.", n=len(classes))
    return matrix


def decide(
    proba: np.ndarray, classes: Sequence[Label], costs: Any = None, threshold: Any = None
) -> np.ndarray:
    """The place of each row's chosen class: the cheapest on average, or else the most probable.

    A `threshold` maps one class to the probability from which it is chosen; below that, the most probable
    of the others is. With two classes, a bare number is the threshold of the second.
    """
    if costs is not None and threshold is not None:
        raise OptionError("Give costs or a threshold, not both: each implies the other.")
    if costs is not None:
        return (proba @ cost_matrix(costs, classes)).argmin(axis=1)
    if threshold is None:
        return proba.argmax(axis=1)
    if not isinstance(threshold, Mapping) and len(classes) == 2:
        threshold = {classes[1]: threshold}
    if not isinstance(threshold, Mapping) or len(threshold) != 1:
        raise OptionError(
            "With {n} classes, a threshold must name its one class, such as {example}=0.3.",
            n=len(classes),
            example=classes[-1],
        )
    ((label, level),) = threshold.items()
    if not (isinstance(level, int | float | np.floating) and 0 <= level <= 1):
        raise OptionError("A threshold is a probability from 0 to 1, not {level!r}.", level=level)
    place, others = place_of(label, classes), proba.copy()
    others[:, place] = np.where(proba[:, place] >= level, 2, -1)
    return others.argmax(axis=1)
