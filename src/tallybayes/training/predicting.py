"""A model's answers for a whole source, on all threads."""

from contextlib import AbstractContextManager, nullcontext
from typing import Literal

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.source import Source
from tallybayes.scoring.description import JointGaussian
from tallybayes.training.blas import one_blas_thread
from tallybayes.training.executor import Threads
from tallybayes.training.model import Model

Answer = Literal["proba", "log_proba", "joint", "best"]
"""A method of `Scorer`."""

SHARED_WORK = 1 << 21
"""From this many additions, a lone batch is shared among the threads."""
SCORE_CELLS = 1 << 20
"""How many scores a thread holds at a time."""


def predict(model: Model, source: Source, threads: Threads, answer: Answer = "proba") -> np.ndarray:
    """One answer for each row of an array or a frame, whose batches know their `first_row`."""
    if len(source.parts) == 1:
        return predict_batch(model, source.read(0), answer, threads)
    model.ready()
    assert source.n_rows is not None
    out = _room(model, source.n_rows, answer)
    with _blas_limit(model):
        for _ in threads.map(source, lambda batch: _fill(model, batch, answer, out[batch.first_row :])):
            pass
    return out


def predict_batch(
    model: Model, batch: Batch, answer: Answer = "proba", threads: Threads | None = None
) -> np.ndarray:
    """One answer for each row of a batch."""
    out = _room(model, batch.n_rows, answer)
    if threads is None or batch.n_rows * model.scorer.work < SHARED_WORK:
        _fill(model, batch, answer, out)
    else:
        height = -(-batch.n_rows // threads.n_jobs)
        tops = range(0, batch.n_rows, height)
        with _blas_limit(model):
            threads.each(lambda top: _fill(model, batch[top : top + height], answer, out[top:]), tops)
    return out


def _blas_limit(model: Model) -> AbstractContextManager[None]:
    """Joint Gaussians multiply matrices, and the matrix library's threads would compete with ours."""
    multiplies = any(isinstance(part, JointGaussian) for part in model.description.parts)
    return one_blas_thread() if multiplies else nullcontext()


def _room(model: Model, n_rows: int, answer: Answer) -> np.ndarray:
    return np.empty(n_rows, np.int64) if answer == "best" else np.empty((n_rows, len(model.classes)))


def _fill(model: Model, batch: Batch, answer: Answer, out: np.ndarray) -> None:
    height = max(1, SCORE_CELLS // len(model.classes))
    if not model.scorer.keeps_sparse:
        height = min(height, batch.dense_height)
    method = getattr(model.scorer, answer)
    if batch.n_rows <= height:
        method(batch, out[: batch.n_rows])
        return
    for top in range(0, batch.n_rows, height):
        rows = batch[top : top + height]
        method(rows, out[top : top + rows.n_rows])
