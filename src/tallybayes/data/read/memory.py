"""Whatever a program holds in memory, as a source."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.read.arrays import (
    array_schema,
    array_source,
    check_shape,
    holds_only_numbers,
    uniform_schema,
)
from tallybayes.data.read.targets import encode_labels, label_array, weight_array
from tallybayes.data.schema import NUMBER_KINDS, Kind, Schema
from tallybayes.data.source import Source
from tallybayes.errors import DataError


def source_of(
    X: Any,
    y: Any = None,
    weights: Any = None,
    *,
    kinds: Mapping[Any, Kind] | None = None,
    schema: Schema | None = None,
    default_kind: Kind | None = None,
) -> Source:
    """The rows of an array, a sparse matrix, a table or a list of texts, with their labels and weights.

    Given a `schema`, nothing is inferred. `default_kind` gives every column that kind.
    """
    source = _rows(X, kinds, schema, default_kind)
    if y is None:
        return source
    labels, n_rows = label_array(y), source.n_rows or 0
    if len(labels) != n_rows:
        raise DataError(
            "X and y have inconsistent numbers of samples: {n_rows} rows and {n} labels.",
            n_rows=n_rows,
            n=len(labels),
        )
    label = partial(_labelled, labels, None if weights is None else weight_array(weights, n_rows))
    return replace(source.changed(label), n_rows=n_rows)


def is_sparse(X: Any) -> bool:
    """Whether X is one of SciPy's sparse matrices, asked without importing SciPy."""
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(X)


def is_dask(X: Any) -> bool:
    """Whether X is a Dask frame or array."""
    return hasattr(type(X), "__dask_graph__")


def _rows(
    X: Any, kinds: Mapping[Any, Kind] | None, schema: Schema | None, default_kind: Kind | None
) -> Source:
    if isinstance(X, np.ma.MaskedArray) and X.dtype.kind in "biuf":
        X = np.ma.filled(X.astype(np.float64), np.nan)
    kind = None if schema else default_kind
    if kind in NUMBER_KINDS and isinstance(X, np.ndarray) and X.dtype.kind == "O":
        with suppress(ValueError):  # A word among the numbers gets its message below.
            X = X.astype(np.float64)
    is_dense = isinstance(X, np.ndarray) and X.dtype.kind in "biuf"
    if is_dense or is_sparse(X):
        X = np.asarray(X) if is_dense else X
        check_shape(X.shape)
        if schema is not None and X.shape[1] != schema.n_columns:
            raise DataError(
                "X has {found} features, but tallybayes is expecting {n} features as input.",
                found=X.shape[1],
                n=schema.n_columns,
            )
        if kind:
            schema = uniform_schema(X.shape[1], kind, coded=kind == "category")
        elif schema is None:
            schema = array_schema(
                X.shape[1], "numeric" if is_dense else getattr(X, "column_kind", "count"), kinds
            )
        if holds_only_numbers(schema):
            return array_source(X, schema)
        if not is_dense:
            raise DataError("Sparse input holds only the kinds count, binary and numeric.")
    from tallybayes.data.read import frames  # PyArrow is slow to import, and arrays do without.

    return frames.frame_source(X, kinds=None if kind else kinds, schema=schema, default_kind=kind)


def _labelled(y: Any, weights: np.ndarray | None, batch: Batch) -> Batch:
    rows = batch.source_rows
    return replace(batch, labels=encode_labels(y[rows]), weights=None if weights is None else weights[rows])
