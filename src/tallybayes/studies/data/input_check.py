"""What to tell the user about rows that are being predicted: unseen values, empty columns and other units.

A model skips what it does not know, so without this a mistyped column would change predictions in silence.
Rows without such faults cost a look at their distinct categories, their first row and a few others.
"""

from __future__ import annotations

from collections import Counter
from difflib import get_close_matches
from threading import Lock
from typing import Any

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Coded
from tallybayes.data.overview import listed
from tallybayes.errors import DataError
from tallybayes.messages import Message, plural
from tallybayes.studies.data.baseline import Baseline, Place, Words
from tallybayes.training.model import Model

GLANCE = 32
"""The rows of a batch that are looked at first."""
WIDEST = 1_000
"""With more numeric columns, looking for a change of unit would cost as much as predicting."""
MANY_VALUES = 50
"""A column with more values is expected to keep getting new ones."""
KEPT_VALUES, TOLD_COLUMNS = 100, 5


class InputCheck:
    """Watches the batches that a model predicts, from any threads."""

    def __init__(self, model: Model) -> None:
        self.baseline, self.n_rows = Baseline.of(model), 0
        self.recognised_nothing = False
        """Whether there were rows, and the model used no cell of them."""
        self._lock = Lock()
        self._empty: set[Place] = set()
        self._unseen: dict[Place, tuple[int, Counter[str]]] = {}
        self._beyond: np.ndarray | None = None
        self._n_usual = 0

    def watch(self, batch: Batch) -> Batch:
        """Take note of a batch, and give it back."""
        if not batch.n_rows:
            return batch
        empty, unseen, is_recognised = _survey(self.baseline, batch)
        beyond, n_usual = None, 0
        if batch.n_rows >= 8 and isinstance(batch.numeric, np.ndarray) and batch.numeric.shape[1] <= WIDEST:
            numbers = batch.numeric[:: max(1, batch.n_rows // GLANCE)]
            beyond = self.baseline.ranges.count(numbers)
            n_usual = len(numbers) if beyond is None else 0
        with self._lock:
            self._empty = self._empty & empty if self.n_rows else empty
            self.recognised_nothing = not is_recognised and (self.recognised_nothing or not self.n_rows)
            self.n_rows += batch.n_rows
            self._n_usual += n_usual
            for place, values in unseen.items():
                n_cells, before = self._unseen.get(place, (0, Counter()))
                self._unseen[place] = n_cells + values.total(), commonest(before + values)
            if beyond is not None:
                self._beyond = beyond if self._beyond is None else self._beyond + beyond
        return batch

    def refusal(self) -> DataError:
        """The error for rows of which nothing was recognised."""
        return DataError(
            "The model recognises no cell of these rows, so all would get the same answer. {cause}",
            cause=self.notes()[0],
        )

    def notes(self) -> list[Message]:
        """A message for each fault, and none for rows that look like the training rows."""
        if not (self._unseen or self._empty or self._beyond is not None):
            return []
        notes = [self._unseen_note(place) for place in sorted(self._unseen) if self._is_unusual(place)]
        notes += self._moved_notes()
        if len(notes) > TOLD_COLUMNS + 1:
            more = Message("{n:,} more columns have unknown or unusual values.", n=len(notes) - TOLD_COLUMNS)
            notes[TOLD_COLUMNS:] = [more]
        if empty := [
            self.baseline.name(place) for place in sorted(self._empty) if self._is_seldom_empty(place)
        ]:
            notes.append(
                plural(
                    "Column {names} was skipped: its one cell is empty.",
                    "Column {names} was skipped: all {n:,} cells are empty.",
                    self.n_rows,
                    names=listed(empty, spell=repr),
                )
                if len(empty) == 1
                else Message(
                    "Columns {names} were skipped: every cell is empty.", names=listed(empty, spell=repr)
                )
            )
        return notes

    def _is_unusual(self, place: Place) -> bool:
        """Whether there are more unseen values than the training rows lead one to expect."""
        histogram, n_cells = self.baseline.histograms.get(place), self._unseen[place][0]
        if place[0] == "text":  # One short text may well have only new words.
            return self.recognised_nothing or n_cells == self.n_rows > 1
        if self.recognised_nothing or histogram is None or len(histogram.bins) <= MANY_VALUES:
            return True
        counts = histogram.counts  # As many new values are due as training saw only once (Good and Turing).
        due = self.n_rows * (counts[1:-1][counts[1:-1] <= 1].sum() + counts[-1]) / counts.sum()
        return bool(n_cells > min(1.5 * due + 3 * np.sqrt(due), max(self.n_rows - 1, 20)))

    def _is_seldom_empty(self, place: Place) -> bool:
        if self.recognised_nothing or self.n_rows == 1:
            return self.recognised_nothing
        missing = 0.0
        if histogram := self.baseline.histograms.get(place):
            missing = histogram.missing or 0.0
        for means in self.baseline.means:
            if means.source is None and place[0] == "numeric" and place[1] in means.columns:
                missing = 1 - means.rows[means.columns == place[1]][0] / self.baseline.n_rows
        return bool(missing**self.n_rows < 0.001)

    def _unseen_note(self, place: Place) -> Message:
        (n_cells, values), name = self._unseen[place], self.baseline.name(place)
        if place[0] == "text":
            return Message("Column {name!r} was skipped: the model knows none of its words.", name=name)
        known = sorted(self.baseline.values[place[1]])
        commonest_values = [v for v, _ in values.most_common(3)]
        examples = ", ".join(map(_quoted, commonest_values)) + ", ..." * (len(values) > 3)
        note = plural(
            "Column {name!r}: skipped {n:,} of {total:,} cells, whose value the model does not know: {values}.",
            "Column {name!r}: skipped {n:,} of {total:,} cells, whose values the model does not know: {values}.",
            n_cells,
            name=name,
            total=self.n_rows,
            values=examples,
        )
        for value in commonest_values:
            if near := nearest(value, known):
                return Message(
                    "{note} The nearest known value to {value} is {near}.",
                    note=note,
                    value=_quoted(value),
                    near=_quoted(near),
                )
        return (
            Message("{note} It knows {known}.", note=note, known=listed(known, 5, _quoted)) if known else note
        )

    def _moved_notes(self) -> list[Message]:
        """For the numeric columns of which nearly all the rows lie past one end of the usual range."""
        if self._beyond is None:
            return []
        ranges = self.baseline.ranges
        notes = []
        for side, column in zip(*ranges.exceeded(self._beyond, self._n_usual).nonzero(), strict=True):
            values: dict[str, Any] = {
                "name": self.baseline.name(("numeric", column)),
                "limit": float(ranges.limits[side, column]),
            }
            if not self.baseline.schema.is_time(values["name"]):  # Time always moves on.
                notes.append(
                    Message(
                        "Column {name!r} has moved: unlike in training, nearly all its values are above {limit:.6g}. "
                        "Is it in another unit? `drift` compares every column.",
                        **values,
                    )
                    if side
                    else Message(
                        "Column {name!r} has moved: unlike in training, nearly all its values are below {limit:.6g}. "
                        "Is it in another unit? `drift` compares every column.",
                        **values,
                    )
                )
        return notes


def _quoted(value: object) -> str:
    return repr(str(value)[:60])


def nearest(value: str, known: list[str]) -> str | None:
    """The known value that is spelled most like another, if any comes near."""
    folded = {word[:60].casefold(): word for word in known}
    return next(map(folded.get, get_close_matches(value[:60].casefold(), folded, 1, 0.5)), None)


def commonest(values: Counter[str]) -> Counter[str]:
    """The most frequent values, so that a tally of them stays small."""
    return values if len(values) <= KEPT_VALUES else Counter(dict(values.most_common(KEPT_VALUES)))


def _survey(baseline: Baseline, batch: Batch) -> tuple[set[Place], dict[Place, Counter[str]], bool]:
    """A batch's empty columns, its unseen values, and whether the model can use any cell."""
    empty: set[Place] = set()
    unseen: dict[Place, Counter[str]] = {}
    n_useless = 0
    for block, is_used in baseline.used.items():
        cells = getattr(batch, block)
        if isinstance(cells, (np.ndarray, Coded)) and (columns := _empty_columns(cells)):
            empty.update((block, column) for column in columns if is_used[column])
    for column, known in baseline.values.items():
        assert batch.category is not None
        if not known.issuperset(levels := batch.category.levels[column]):
            counts = np.bincount(batch.category.codes[:, column] + 1)[1:]
            present = {levels[code]: int(counts[code]) for code in np.flatnonzero(counts).tolist()}
            matcher = baseline.matcher(column)
            if values := Counter({str(value): n for value, n in present.items() if matcher.place(value) < 0}):
                unseen["category", column] = values
                n_useless += len(values) == len(present)
    for term in baseline.texts:
        place: Place = "text", term.part.source.column  # type: ignore[union-attr]
        if batch.n_rows > GLANCE and Words.known(term, batch[:2]).any():
            continue
        if not len(is_known := Words.known(term, batch)):
            empty.add(place)
        elif not is_known.any():
            unseen[place] = Counter({"": batch.n_rows})
            n_useless += 1
    n_useless += len(empty)
    return empty, unseen, not n_useless or n_useless < baseline.n_used


def _empty_columns(cells: np.ndarray | Coded) -> list[int]:
    """Only the columns that are empty in the first rows are read further."""
    matrix, is_empty = (cells.codes, np.signbit) if isinstance(cells, Coded) else (cells, np.isnan)
    columns = is_empty(matrix[0]).nonzero()[0]
    for rows in (matrix[:GLANCE], matrix) if len(columns) else ():
        columns = columns[is_empty(rows[:, columns]).all(axis=0)]
    return columns.tolist()
