"""A score is a sum of named terms. This is what each group of terms can do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.tallies.statistic import remainder

EVIDENCE_CELLS = 1 << 21
"""How much evidence is held at once where only a digest of it is wanted."""


@dataclass(frozen=True)
class Step:
    """One line of a worked prediction."""

    label: str
    """What was seen, in the user's words: `Sex = female`."""
    log: np.ndarray
    """What it adds to each class's score: the natural logarithm of its factor."""
    working: Sequence[str] = ()
    """Where each class's factor comes from, such as `3/8`."""
    note: str = ""
    """Why the line is skipped, if it is."""

    @property
    def factor(self) -> np.ndarray:
        """What it multiplies each class's joint by."""
        with np.errstate(over="ignore"):
            return np.exp(self.log)


@dataclass(frozen=True)
class Listing:
    """What a model knows about one term, as a table with a column for each class."""

    term: str
    kind: str
    labels: Sequence[str]
    values: np.ndarray
    """Labels x classes: counts, or the quantities that the labels name."""
    evidence: np.ndarray | None = None
    """Labels x classes: what each label adds to the score, where the labels are values of a column."""


class LeftOut(NamedTuple):
    """Training rows that are to be scored, each as if the model had not seen it."""

    batch: Batch
    own: np.ndarray
    """The place of each row's class among the model's."""
    weights: np.ndarray

    def shares(self, n_classes: int) -> np.ndarray:
        """Rows x classes: what each row gave to each class."""
        return (self.own[:, None] == np.arange(n_classes)) * self.weights[:, None]

    def totals_without(self, totals: np.ndarray) -> np.ndarray:
        """Rows x classes: the weight of each class without the row."""
        return remainder(totals, self.shares(len(totals))).clip(0)


class Terms(ABC):
    """Terms that are computed together, such as the Gaussians of all numeric columns."""

    n_classes: int

    @property
    @abstractmethod
    def names(self) -> Sequence[str]:
        """The name of each term."""

    @abstractmethod
    def add_to(self, batch: Batch, scores: np.ndarray) -> None:
        """Add the sum of the terms to `scores`, which is rows x classes."""

    @abstractmethod
    def evidence(self, batch: Batch) -> np.ndarray:
        """The terms one by one: rows x terms x classes."""

    @abstractmethod
    def labels(self, batch: Batch, term: int, rows: np.ndarray) -> Sequence[str]:
        """What a term sees in some rows, in the user's words."""

    @property
    def work(self) -> int:
        """Roughly how many additions a row takes for each class, to judge whether threads would pay."""
        return len(self.names)

    def steps(self, row: Batch) -> list[list[Step]]:
        """For a batch of one row, each term's lines. They add up to its evidence."""
        first = np.zeros(1, np.int64)
        return [
            [Step(self.labels(row, term, first)[0], log)] for term, log in enumerate(self.evidence(row)[0])
        ]

    def asides(self, row: Batch) -> list[Step]:
        """For a batch of one row, lines that show how a term came about, and are not added themselves."""
        return []

    def listings(self) -> list[Listing]:
        """What the terms have learned."""
        return []

    def words(self, row: Batch) -> dict[str, np.ndarray]:
        """For a batch of one row, the evidence of each word, where a term sums many."""
        return {}

    def telling_words(self, n: int) -> dict[str, list[list[tuple[str, float]]]]:
        """For each term that sums words, and each class: the `n` words that favour it most, and by how much."""
        return {}

    def reasons(
        self, batch: Batch, winner: np.ndarray, rival: np.ndarray, n: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The terms that most favour each row's winner over its rival: strengths and labels, rows x up to `n`."""
        n = min(n, len(self.names))
        strengths, strongest = np.empty((batch.n_rows, n)), np.empty((batch.n_rows, n), np.int64)
        for rows in row_slices(batch.n_rows, len(self.names) * self.n_classes):
            evidence = self.evidence(batch[rows])
            each = np.arange(len(evidence))
            margin = difference(evidence[each, :, winner[rows]], evidence[each, :, rival[rows]])
            strongest[rows] = np.argsort(-margin, axis=1, kind="stable")[:, :n]
            strengths[rows] = np.take_along_axis(margin, strongest[rows], axis=1)
        labels = np.empty(strongest.shape, object)
        order = np.argsort(strongest, axis=None, kind="stable")
        terms, starts = np.unique(strongest.flat[order], return_index=True)
        for term, places in zip(terms.tolist(), np.split(order, starts[1:]), strict=False):
            labels.flat[places] = np.array(self.labels(batch, term, places // n), object)
        return strengths, labels

    @property
    def can_leave_out(self) -> bool:
        """Whether `add_left_out` is on offer."""
        return False

    def add_left_out(self, rows: LeftOut, scores: np.ndarray) -> None:
        """As `add_to`, with each row's own counts subtracted. NaN marks a row where that would cancel."""
        raise NotImplementedError


def row_slices(n_rows: int, cells_per_row: int) -> list[slice]:
    """Slices of rows that each make about `EVIDENCE_CELLS` cells."""
    height = max(1, EVIDENCE_CELLS // max(cells_per_row, 1))
    return [slice(top, top + height) for top in range(0, n_rows, height)]


def log(values: np.ndarray) -> np.ndarray:
    """The natural logarithm, which for zero is minus infinity and no cause for a warning."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def difference(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """One logarithm less another, where two impossible things are equally so."""
    return np.subtract(a, b, out=np.zeros(np.broadcast(a, b).shape), where=a != b)


def fractions(above: np.ndarray, below: np.ndarray) -> list[str]:
    """Each class's factor as a student would write it: `3/8`."""
    return [f"{a:.10g}/{b:.10g}" for a, b in np.broadcast(above, below)]
