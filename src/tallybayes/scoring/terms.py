"""A score is a sum of named terms. Each kind of part in a description is computed by a subclass of `Terms`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.scoring.description import Fractions
from tallybayes.scoring.phrases import Phrase

EVIDENCE_CELLS = 1 << 21
"""How much evidence is held at once where only a digest of it is wanted."""
MISSING, UNSEEN = "missing", "not seen in training"
RARE = "too rare in training, or not seen"
"""The default model keeps no value that only one row has, so it cannot tell the two apart."""


@dataclass(frozen=True)
class Step:
    """One line of a worked prediction."""

    label: Phrase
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
    labels: Sequence[Phrase]
    values: np.ndarray
    """Labels x classes: counts, or the quantities that the labels name."""
    evidence: np.ndarray | None = None
    """Labels x classes: what each label adds to the score, where the labels are values of a column."""
    fractions: Fractions | None = None
    """Classes x labels: the counts that those factors come from."""


class Terms(ABC):
    """Terms that are computed together, such as the Gaussians of all numeric columns."""

    n_classes: int
    names: Sequence[str]
    work: int
    """Roughly how many additions a row takes for each class, to judge whether threads would pay."""

    def add_to(self, batch: Batch, scores: np.ndarray) -> None:
        """Add the sum of the terms to `scores`, which is rows x classes."""
        scores += self.evidence(batch).sum(axis=1)

    @abstractmethod
    def evidence(self, batch: Batch) -> np.ndarray:
        """The terms one by one: rows x terms x classes."""

    @abstractmethod
    def labels(self, batch: Batch, term: int, rows: np.ndarray) -> Sequence[Phrase]:
        """What a term sees in some rows."""

    def shown(self) -> list[Terms]:
        """The terms that stand for these in an explanation."""
        return [self]

    def step(self, row: Batch, term: int, log: np.ndarray) -> Step:
        """One term's line, for a batch of one row."""
        return Step(self.label(row, term), log)

    def label(self, row: Batch, term: int) -> Phrase:
        return self.labels(row, term, np.zeros(1, np.int64))[0]

    def steps(self, row: Batch) -> list[list[Step]]:
        """For a batch of one row, each term's lines. They add up to its evidence."""
        return [[self.step(row, term, log)] for term, log in enumerate(self.evidence(row)[0])]

    def asides(self, row: Batch) -> list[Step]:
        """For a batch of one row, lines that show how a term came about, and are not added themselves."""
        return []

    def listings(self) -> list[Listing]:
        """Everything that the terms have learned."""
        return []

    def margins(self, batch: Batch, winner: np.ndarray, rival: np.ndarray) -> np.ndarray:
        """Rows x terms: how much each term favours a row's winner over its rival."""
        evidence, each = self.evidence(batch), np.arange(batch.n_rows)
        return difference(evidence[each, :, winner], evidence[each, :, rival])

    def reasons(
        self, batch: Batch, winner: np.ndarray, rival: np.ndarray, n: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The terms that most favour each row's winner over its rival: strengths and labels, rows x up to `n`."""
        n = min(n, len(self.names))
        strengths, strongest = np.empty((batch.n_rows, n)), np.empty((batch.n_rows, n), np.int64)
        slices = row_slices(batch.n_rows, len(self.names) * self.n_classes)
        for rows in slices:
            margin = self.margins(batch[rows] if len(slices) > 1 else batch, winner[rows], rival[rows])
            each = np.arange(len(margin))
            for rank in range(n):
                best = strongest[rows, rank] = margin.argmax(axis=1)
                strengths[rows, rank], margin[each, best] = margin[each, best], -np.inf
        labels, favouring = np.empty(strongest.size, object), np.flatnonzero(strengths > 0)
        order = favouring[np.argsort(strongest.ravel()[favouring])]
        terms, starts = np.unique(strongest.ravel()[order], return_index=True)
        for term, places in zip(terms.tolist(), np.split(order, starts[1:]), strict=False):
            labels[places] = objects(self.labels(batch, term, places // n))
        return strengths, labels.reshape(strongest.shape)


class ColumnTerms(Terms):
    """Terms whose score can be divided among the input columns."""

    @abstractmethod
    def add_by_column(self, batch: Batch, places: np.ndarray, evidence: np.ndarray) -> None:
        """Add input column c's share to `evidence[:, places[c]]`, which is rows x classes."""

    @abstractmethod
    def add_sizes(self, shares: np.ndarray, by_column: np.ndarray) -> dict[str, float]:
        """Add how far each input column moves a training row's score, on average. Return that by kind of term."""


def row_slices(n_rows: int, cells_per_row: int) -> list[slice]:
    """Slices of rows that each make about `EVIDENCE_CELLS` cells."""
    height = max(1, EVIDENCE_CELLS // max(cells_per_row, 1))
    return [slice(top, top + height) for top in range(0, n_rows, height)]


def objects(items: Sequence[Any]) -> np.ndarray:
    """An array that holds the items as they are."""
    return items if isinstance(items, np.ndarray) else np.fromiter(items, object, len(items))


def numbered(names: Iterable[str]) -> list[str]:
    """The names made distinct: a second `a and b` becomes `a and b (2)`."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct


def difference(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """One logarithm less another, where two impossible things are equally so."""
    return np.subtract(a, b, out=np.zeros(np.broadcast(a, b).shape), where=a != b)


def centred(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Scores of classes x anything, less their mean over the classes. Log odds past 40 are certainty, and no more."""
    gaps = difference(scores, scores[shares > 0].max(axis=0)).clip(-40, 0)
    return gaps - np.tensordot(shares, gaps, 1)


def fractions_at(fractions: Fractions, cells: Any) -> Fractions:
    """Those of some cells, with their four arrays in one shape."""
    parts = np.broadcast_arrays(fractions.counts, fractions.totals, fractions.alpha, fractions.n_values)
    counts, totals, alpha, n_values = (part[:, cells] for part in parts)
    return Fractions(counts, totals, alpha, n_values, fractions.inverted)


def spell_fractions(fractions: Fractions | None, item: int | None = None, rest: bool = False) -> list[str]:
    """Each class's factor for one cell or item as a student would write it: `3/8`. With `rest`, one less that."""
    if fractions is None:
        return []
    parts = np.broadcast_arrays(fractions.counts, fractions.totals, fractions.alpha, fractions.n_values)
    count, total, alpha, n_values = parts if item is None else (part[:, item] for part in parts)
    above, below = (total - count if rest else count) + alpha, total + alpha * n_values
    spelled = [f"{a:.10g}/{b:.10g}" for a, b in zip(above, below, strict=True)]
    return [f"1/({text})" for text in spelled] if fractions.inverted else spelled
