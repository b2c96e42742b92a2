"""Dask frames and arrays as a source: one part for each partition, read on the worker that holds it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import dask
import dask.array as da
import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.read.memory import is_dask, source_of
from tallybayes.data.schema import Schema
from tallybayes.data.source import Part, Source
from tallybayes.errors import DataError
from tallybayes.training.executor import Executor, Threads
from tallybayes.training.model import Model
from tallybayes.training.predicting import Answer, predict, predict_batch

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
    labels = [None] * len(blocks) if y is None else _beside(X, blocks, y, "y")
    shares = [None] * len(blocks) if weights is None else _beside(X, blocks, weights, "sample_weight")
    shared = dask.delayed(partial(_part, schema), traverse=False)
    parts = [shared(*part) for part in zip(blocks, labels, shares, strict=True)]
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


def accuracy(model: Model, source: Source, executor: Executor) -> float:
    """The weighted share of rows that the model gets right, counted where the rows are."""
    right, total = executor.total(source, partial(_count_right, model))
    return float(right / total)


def _count_right(model: Model, batch: Batch) -> np.ndarray:
    assert batch.labels is not None
    weights = batch.row_weights
    is_right = predict_batch(model, batch, "best") == batch.labels.codes_in(model.classes)
    return np.array([weights[is_right].sum(), weights.sum()])


def _by_rows(X: Any) -> Any:
    return X.rechunk({1: -1}) if isinstance(X, da.Array) and X.ndim == 2 else X


def _blocks(collection: Any) -> list[Any]:
    """The partitions as `Delayed`. Dask's full optimiser would join those of X and of y in different ways."""
    if isinstance(collection, da.Array):
        return list(np.ravel(collection.to_delayed(optimize_graph=False)))
    return collection.simplify().to_delayed(optimize_graph=False)


def _heights(collection: Any, blocks: list[Any]) -> tuple[int, ...]:
    if _knows_heights(collection):
        return collection.chunks[0]
    return dask.compute(*map(dask.delayed(_height), blocks))


def _height(block: Any) -> int:
    return block.shape[0]


def _knows_heights(collection: Any) -> bool:
    return isinstance(collection, da.Array) and not np.isnan(collection.shape[0])


def _beside(X: Any, blocks: list[Any], values: Any, name: str) -> list[Any]:
    """One value for each row, cut where the `blocks` of X are."""
    if is_dask(values):
        pieces = _blocks(values)
        if len(pieces) == len(blocks) and not _knows_heights(values):
            return pieces
        lengths = _heights(values, pieces)
    else:
        pieces, lengths = [np.asarray(values)], (len(values),)
    heights = _heights(X, blocks)
    if sum(lengths) != sum(heights):
        raise DataError(
            "X and {name} have inconsistent numbers of samples: {rows} and {values}.",
            name=name,
            rows=sum(heights),
            values=sum(lengths),
        )
    if not is_dask(values):
        return [dask.delayed(run, traverse=False) for run in np.split(pieces[0], np.cumsum(heights)[:-1])]
    starts, cut = np.cumsum([0, *lengths[:-1]]), []
    for top, bottom in pairwise(np.cumsum([0, *heights]).tolist()):
        first, last = np.searchsorted(starts, [top, max(top, bottom - 1)], "right") - 1
        cut.append(dask.delayed(_run_of_rows)(pieces[first : last + 1], top - starts[first], bottom - top))
    return cut


def _run_of_rows(pieces: list[Any], start: int, length: int) -> np.ndarray:
    return np.concatenate(pieces)[start : start + length]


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

    sample = pd.concat([piece for piece in pieces if len(piece)] or pieces[:1])
    if X.ndim == 1:
        return sample
    # pandas drops the type of a categorical whose categories differ among the pieces.
    return sample.astype({name: "category" for name, dtype in X.dtypes.items() if dtype == "category"})


def _some_rows(block: Any, n_rows: int, seed: int) -> Any:
    rows = np.random.default_rng(seed).choice(block.shape[0], min(n_rows, block.shape[0]), replace=False)
    return getattr(block, "iloc", block)[np.sort(rows)]


def _part(schema: Schema, X: Any, y: Any, weights: Any) -> Part:
    return partial(_batch, schema, X, y, weights)


def _batch(schema: Schema, X: Any, y: Any, weights: Any) -> Batch:
    return replace(Batch.stack(list(source_of(X, y, weights, schema=schema))), first_row=None)


def _predict(model: Model, answer: Answer, X: Any) -> np.ndarray:
    return predict(model, source_of(X, schema=model.schema), Threads(1), answer)
