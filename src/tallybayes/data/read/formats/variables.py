"""MATLAB and NumPy files, which hold the rows as a variable `X` and the labels as `Y`."""

import io
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tallybayes.data import arrow
from tallybayes.data.cell_errors import listed
from tallybayes.data.compression import inner_suffix, unpacked
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.read.stored import StoredMatrix
from tallybayes.data.schema import Schema
from tallybayes.errors import DataError
from tallybayes.messages import Message

_ROWS = ("x", "x_train", "data", "fea", "features")
_LABELS = ("y", "y_train", "label", "labels", "gnd", "target")


def read_variables(path: Path, name: str, options: ReadOptions, schema: Schema | None) -> StoredMatrix:
    """Read a `.mat` or `.npz` file. Nothing in it is unpickled."""
    with unpacked(path) as file:
        variables = _variables(io.BytesIO(file.read()), is_mat=inner_suffix(path) == ".mat")
    rows = _named(variables, _ROWS)
    target = _named(variables, _LABELS if options.target is None else (str(options.target).lower(),))
    if rows is None or (target is None and schema is None):
        raise DataError(
            "it needs the variables X and Y, but has {names}. Rename them.",
            names=listed(list(variables)) or "none",
        )
    numbers, labels = variables[rows], None if target is None else _labels(variables[target], target)
    if numbers.dtype.kind not in "biuf" or numbers.ndim < 2:
        raise DataError(
            "{rows} is not a matrix of real numbers. Save it with one row for each case.", rows=rows
        )
    if isinstance(numbers, np.ndarray):
        return StoredMatrix(
            name, numbers.reshape(len(numbers), math.prod(numbers.shape[1:])), labels, target=target or "Y"
        )
    numbers = numbers.tocsr()
    return StoredMatrix(
        name, numbers, labels, "numeric" if (numbers.data < 0).any() else "count", target or "Y"
    )


def _variables(content: io.BytesIO, is_mat: bool) -> dict[str, Any]:
    try:
        if not is_mat:
            return dict(np.load(content, allow_pickle=False).items())
        from scipy.io import loadmat

        return {
            name: value
            for name, value in loadmat(content, spmatrix=False).items()
            if not name.startswith("__")
        }
    except Exception as error:  # On a damaged file, these readers fail in any way at all.
        remedy = (
            Message("Save it again with save(..., '-v7')")
            if is_mat
            else Message("Save arrays of numbers or strings with np.savez")
        )
        raise DataError("it cannot be read ({error}). {remedy}.", error=error, remedy=remedy) from None


def _named(variables: Mapping[str, Any], choices: tuple[str, ...]) -> str | None:
    return next((name for choice in choices for name in variables if name.lower() == choice), None)


def _labels(values: Any, name: str) -> arrow.Cells:
    values = values.toarray() if hasattr(values, "toarray") else values
    if values.size != max(values.shape, default=0):
        raise DataError(
            "{name} has the shape {shape}. Save it with one label for each row.",
            name=name,
            shape=values.shape,
        )
    if values.dtype.kind in "biuf":
        return arrow.from_numpy(values.ravel())
    # MATLAB wraps each string of a cell array in an array of its own.
    return arrow.texts([" ".join(map(arrow.spell, np.ravel(value).tolist())) for value in values.ravel()])
