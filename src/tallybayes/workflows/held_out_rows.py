"""Writing each row with the prediction of a model that had not seen it."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from tallybayes.data import arrow
from tallybayes.data.batch import Batch
from tallybayes.data.source import Source
from tallybayes.data.write.output import with_columns, write_tables
from tallybayes.data.write.spill import Spill, sorted_tables
from tallybayes.studies.performance.evaluation import Evaluation
from tallybayes.training.executor import Threads
from tallybayes.training.folds import ClassCounts
from tallybayes.training.out_of_fold import Tested
from tallybayes.workflows.predict import answer_columns

LABEL_PROBABILITY = "label_probability"


class HeldOutRows:
    """Collects predictions, which come fold by fold, on disk until they can be written in the order of the rows."""

    def __init__(self, source: Source, class_counts: ClassCounts, spill: Spill) -> None:
        """The source must keep its cells as read."""
        self._source, self._first_rows, self._spill = source, class_counts.first_rows, spill

    def add(self, tested: Tested) -> None:
        parts = np.searchsorted(self._first_rows, tested.rows, "right") - 1
        for part in np.unique(parts).tolist():
            self._spill.put(part, Tested(*(values[parts == part] for values in tested)))

    def write(self, result: Evaluation, path: Path, threads: Threads, wrong_first: bool = False) -> int:
        """Write every row, and give their number. One that was never tested has empty answers."""
        tables = threads.map(self._source, lambda batch: self._table(batch, result, wrong_first))
        if wrong_first:
            _, _, actual, proba = result.tested
            shares = np.linspace(0, 1, len(self._source.parts) + 1)[1:-1]
            edges = np.quantile(proba[np.arange(len(actual)), actual], shares, method="lower")
            tables = sorted_tables(tables, LABEL_PROBABILITY, edges)
        return write_tables(tables, path)

    def _table(self, batch: Batch, result: Evaluation, numbered: bool) -> pa.Table:
        n_rows, first = batch.n_rows, self._first_rows[batch.part]
        proba, times = np.zeros((n_rows, len(result.classes))), np.zeros(n_rows)
        actual, folds = np.zeros(n_rows, np.int64), np.zeros(n_rows, np.int64)
        for tested in self._spill.get(batch.part):
            rows = tested.rows - first
            folds[rows] = np.where(times[rows] == 0, tested.folds + 1, folds[rows])
            proba[rows] += tested.answers
            times[rows] += 1
            actual[rows] = tested.actual
        proba /= times.clip(1)[:, None]
        untested = times == 0
        columns = answer_columns(result.classes, proba, result.policy, untested)
        columns[LABEL_PROBABILITY] = arrow.from_numpy(proba[np.arange(n_rows), actual], untested)
        if len(result.folds["rows"]) > 1:
            columns["fold"] = arrow.from_numpy(folds, untested)
        if numbered:
            columns["row"] = first + 1 + np.arange(n_rows)
        return with_columns(batch.cells, columns)
