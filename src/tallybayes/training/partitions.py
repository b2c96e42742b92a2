"""Dask frames and arrays as a source: one part for each partition, read on the worker that holds it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.read.memory import is_dask, source_of
from tallybayes.data.schema import Schema
from tallybayes.data.source import Part, Source
from tallybayes.errors import DataError
from tallybayes.models.model import Model
from tallybayes.training.executor import Threads
from tallybayes.training.predicting import Answer, predict

TYPING_ROWS, TYPING_CELLS = 20_000, 2_000_000
"""The size of the sample from which a frame's kinds are inferred."""


def partitioned_source(
    X: Any, y: Any, weights: Any, schema: Schema | None, infer: Callable[[Any], Source]
) -> Source:
    """Labelled partitions. Without a `schema`, `infer` is given a sample from all of them."""
    X, notes = _by_rows(X), ()
    blocks = _blocks(X)
    if schema is None:
        typed = infer(_typing_sample(X, blocks))
        schema, notes = typed.schema, typed.notes  # type: ignore[assignment]
    labels = _beside(X, y, "y")
    shares = [None] * len(blocks) if weights is None else _beside(X, weights, "sample_weight")
    shared = dask.delayed(partial(_part, schema), traverse=False)
    parts = [shared(*own) for own in zip(blocks, labels, shares, strict=True)]
    return Source(schema, parts, notes=notes)


def predict_partitions(model: Model, X: Any, answer: Answer) -> da.Array:
    """A lazy array with a chunk for each partition."""
    X = _by_rows(X)
    blocks, shared = _blocks(X), dask.delayed(partial(_predict, model, answer), traverse=False)
    heights = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(blocks)
    width, dtype = ((), np.int64) if answer == "best" else ((len(model.classes),), np.float64)
    chunks = [
        da.from_delayed(shared(block), (height, *width), dtype)
        for block, height in zip(blocks, heights, strict=True)
    ]
    return da.concatenate(chunks)


def _by_rows(X: Any) -> Any:
    return X.rechunk({1: -1}) if isinstance(X, da.Array) and X.ndim == 2 else X


def _blocks(collection: Any) -> list[Any]:
    """Unoptimised, so that X and y share the reading of a file."""
    return (
        list(np.ravel(collection.to_delayed(optimize_graph=False)))
        if isinstance(collection, da.Array)
        else collection.to_delayed()
    )


def _beside(X: Any, values: Any, name: str) -> list[Any]:
    """One value for each row, cut where X is."""
    if not is_dask(values) or (isinstance(values, da.Array) and not np.isnan(values.shape[0])):
        heights = X.chunks[0] if isinstance(X, da.Array) else (np.nan,)
        if np.isnan(heights).any():
            heights = dask.compute(*map(dask.delayed(len), _blocks(X)))
        if len(values) != sum(heights):
            raise DataError(
                f"X and {name} have inconsistent numbers of samples: {sum(heights)} and {len(values)}."
            )
        if not is_dask(values):
            return [
                dask.delayed(own, traverse=False)
                for own in np.split(np.asarray(values), np.cumsum(heights)[:-1])
            ]
        values = values.rechunk({0: tuple(heights)})
    blocks = _blocks(values)
    if len(blocks) != X.npartitions:
        raise DataError(
            f"X has {X.npartitions} partitions and {name} has {len(blocks)}. Partition them alike."
        )
    return blocks


def _typing_sample(X: Any, blocks: list[Any]) -> Any:
    if isinstance(X, da.Array) and X.ndim == 2 and X.dtype.kind in "biuf" and isinstance(X._meta, np.ndarray):
        return np.zeros((1, X.shape[1]), X.dtype)
    width = X.shape[1] if X.ndim == 2 else 1
    n_rows = -(-min(TYPING_ROWS, TYPING_CELLS // width) // len(blocks))
    pieces = dask.compute(
        *(dask.delayed(_some_rows)(block, n_rows, seed) for seed, block in enumerate(blocks))
    )
    if isinstance(X, da.Array):
        return np.concatenate(pieces) if isinstance(pieces[0], np.ndarray) else pieces[0]
    import pandas as pd

    return pd.concat([piece for piece in pieces if len(piece)] or pieces[:1])


def _some_rows(block: Any, n_rows: int, seed: int) -> Any:
    rows = np.random.default_rng(seed).choice(block.shape[0], min(n_rows, block.shape[0]), replace=False)
    return getattr(block, "iloc", block)[np.sort(rows)]


def _part(schema: Schema, X: Any, y: Any, weights: Any) -> Part:
    return partial(_batch, schema, X, y, weights)


def _batch(schema: Schema, X: Any, y: Any, weights: Any) -> Batch:
    return replace(Batch.stack(list(source_of(X, y, weights, schema=schema))), first_row=None)


def _predict(model: Model, answer: Answer, X: Any) -> np.ndarray:
    return predict(model, source_of(X, schema=model.schema), Threads(1), answer)
