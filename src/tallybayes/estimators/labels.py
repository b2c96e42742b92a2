"""An estimator's classes: those to keep without rows, and their type in `classes_`."""

from dataclasses import replace
from typing import Any

import numpy as np

from tallybayes.data.read.memory import is_dask
from tallybayes.data.read.targets import encode_labels, label_array, weight_array
from tallybayes.data.schema import Label
from tallybayes.training.model import Spec


def declaring(spec: Spec, *more: Any) -> Spec:
    """The spec with more lists of classes that are kept even without rows. None stands for an empty list."""
    labels: list[Label] = []
    for given in (spec.classes, *more):
        if getattr(getattr(given, "dtype", None), "kind", "O") in "Mm":
            labels += encode_labels(label_array(given)).classes
        elif given is not None:
            labels += np.asarray(given, object).ravel().tolist()
    return replace(spec, classes=list(dict.fromkeys(labels))) if labels else spec


def weightless(y: Any, weights: Any) -> list[Label] | None:
    """The classes whose rows all have weight zero. Ensembles count on finding them in `classes_`."""
    if weights is None or y is None or is_dask(y) or is_dask(weights):
        return None
    labels = label_array(y)
    weights = weight_array(weights, len(labels))
    if weights.all():
        return None
    coded = encode_labels(labels)
    codes = np.setdiff1d(coded.codes[weights == 0], coded.codes[weights > 0])
    return [coded.classes[code] for code in codes.tolist() if code >= 0]


def typed_like(labels: Any, classes: tuple[Label, ...]) -> np.ndarray:
    """The classes as an array, in the type of the array `labels` if that holds them."""
    array, dtype = np.array(classes), getattr(labels, "dtype", None)
    if array.tolist() != list(classes):
        return np.array(classes, object)
    if not isinstance(dtype, np.dtype):
        return array
    if dtype.kind in "Mm":  # A model holds dates as ISO strings, and durations as whole numbers.
        return array.astype(np.result_type(dtype, array.astype("M8")) if dtype.kind == "M" else dtype)
    if dtype.kind == "O" or {dtype.kind, array.dtype.kind} <= set("iuf"):
        return array.astype(dtype) if (array.astype(dtype) == array).all() else array
    return array
