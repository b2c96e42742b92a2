"""A term that sums over many words or columns, of which a row has only a few."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Sparse, offsets_of
from tallybayes.data.schema import Schema
from tallybayes.scoring.coding import input_columns
from tallybayes.scoring.description import Linear
from tallybayes.scoring.phrases import Condition, Phrase, phrase, quantities
from tallybayes.scoring.simd import padded
from tallybayes.scoring.terms import (
    Listing,
    Step,
    Terms,
    centred,
    difference,
    fractions_at,
    objects,
    spell_fractions,
)
from tallybayes.scoring.vectors import add_product, amounts_of, log_l2
from tallybayes.tallies.sums import AS_THEY_ARE, missing_cells
from tallybayes.tallies.vocabulary import Vocabulary
from tallybayes.tallies.words import WordCounter

LISTED = 30
"""Up to this many absent items, a worked row lists them one by one."""


class Entries(NamedTuple):
    """Some rows' items, with the rows in rising order."""

    rows: np.ndarray
    items: np.ndarray
    amounts: np.ndarray


class LinearTerm(Terms):
    """One term: the sum over a row's items of amount * weight."""

    def __init__(self, schema: Schema, part: Linear) -> None:
        self.schema, self.part, self.n_classes = schema, part, len(part.weights)
        if isinstance(part.source, WordCounter):
            self.block = "text"
            self.cut = AS_THEY_ARE
            self.names = [schema.features("text")[part.source.column]]
        else:
            self.block = part.source.block
            self.cut = part.source.cut
            self.names = [f"{part.source.block} columns"]
        self.known, self.work = np.append(part.known, False), min(len(part.known), 100)
        self.table = self._table(part.weights)

    def _table(self, weights: np.ndarray) -> np.ndarray:
        table = padded(weights.T)
        table[~self.known] = 0
        return table

    def vectors(self, batch: Batch) -> tuple[Sparse, float]:
        """Rows x items, and the threshold that is still to be applied. Unknown words are one item after the last."""
        rows = self._rows(batch)
        if self.part.scaling == "none":
            return rows, self.cut
        self._check(batch)
        rows.check_columns()
        return log_l2(rows, self.cut), AS_THEY_ARE

    def _rows(self, batch: Batch) -> Sparse:
        if not isinstance(self.part.source, WordCounter):
            return self.part.source.rows(batch)
        (rows, words), n_words = self.part.source.bag(batch), len(self.part.known)
        places = self._find(words)
        places = np.where(places < 0, n_words, places).astype(np.int32)
        return replace(rows, columns=places.take(rows.columns), width=n_words + 1)

    def _find(self, words: Vocabulary) -> np.ndarray:
        assert self.part.vocabulary is not None
        return self.part.vocabulary.find(words)

    def _check(self, batch: Batch) -> None:
        if not isinstance(self.part.source, WordCounter):
            batch.check(self.part.source.block)

    def add_to(self, batch: Batch, scores: np.ndarray) -> None:
        if not add_product(self._rows(batch), self.cut, self.table, scores, self.part.scaling == "log-l2"):
            self._check(batch)

    def evidence(self, batch: Batch) -> np.ndarray:
        scores = np.zeros((batch.n_rows, self.n_classes))
        self.add_to(batch, scores)
        return scores[:, None]

    def entries(self, batch: Batch) -> Entries:
        """Every known item that a row has."""
        rows, cut = self.vectors(batch)
        items, amounts = rows.columns[rows.entries], amounts_of(rows.values[rows.entries], cut)
        kept = self.known[items] & (amounts != 0)
        return Entries(rows.rows_of_entries()[kept], items[kept], amounts[kept])

    def _lines(self, batch: Batch) -> Entries:
        """The lines of the rows' worked predictions."""
        return self.entries(batch)

    def _logs(self, batch: Batch, lines: Entries, classes: np.ndarray) -> np.ndarray:
        """What each line adds to its class in `classes`, which broadcasts against the lines."""
        return lines.amounts * self.table[lines.items, classes]

    def _all_logs(self, row: Batch, lines: Entries) -> np.ndarray:
        return self._logs(row, lines, np.arange(self.n_classes)[:, None]).T

    def spelled(self, items: np.ndarray, batch: Batch | None = None) -> list[str]:
        """The words, or the columns' names. `batch` has the rows that they were found in."""
        if self.part.vocabulary is not None:
            return self.part.vocabulary.spelled(items)
        names = self.schema.features(self.block)  # type: ignore[arg-type]
        return [names[j] for j in items.tolist()]

    def _label(self, name: str, amount: float) -> Phrase:
        times = amount if self.part.scaling == "none" else 1
        if self.block == "text":
            return phrase("conditions", conditions=(Condition(self.names[0], "has", name),), number=times)
        return phrase("name", name=name, number=times)

    def _labels(self, batch: Batch, items: np.ndarray, amounts: np.ndarray) -> list[Phrase]:
        return list(map(self._label, self.spelled(items, batch), amounts.tolist()))

    def _working(self, item: int, amount: float) -> list[str]:
        fractions = spell_fractions(self.part.fractions, item)
        return fractions if amount == 1 else [f"({text})^{amount:g}" for text in fractions]

    def labels(self, batch: Batch, term: int, rows: np.ndarray) -> Sequence[Phrase]:
        return [phrase("name", name=self.names[0])] * len(rows)

    def words(self, row: Batch) -> dict[str, np.ndarray]:
        """For a batch of one row, the evidence of each item."""
        lines = self._lines(row)
        return dict(zip(self.spelled(lines.items, row), self._all_logs(row, lines), strict=True))

    def steps(self, row: Batch) -> list[list[Step]]:
        lines = self._lines(row)
        workings = map(self._working, lines.items.tolist(), lines.amounts.tolist())
        steps = list(map(Step, self._labels(row, *lines[1:]), self._all_logs(row, lines), workings))
        return [steps or [Step(self.label(row, 0), np.zeros(self.n_classes), note="nothing known")]]

    def reasons(
        self, batch: Batch, winner: np.ndarray, rival: np.ndarray, n: int
    ) -> tuple[np.ndarray, np.ndarray]:
        lines = rows, items, amounts = self._lines(batch)
        margin = difference(self._logs(batch, lines, winner[rows]), self._logs(batch, lines, rival[rows]))
        best = _strongest(np.searchsorted(rows, np.arange(batch.n_rows + 1)), margin, n)
        strengths, labels, chosen = np.zeros(best.shape), np.empty(best.shape, object), best[best >= 0]
        shown = np.ones(len(chosen)) if self.part.absent is None else amounts[chosen]
        cases, each = np.unique(items[chosen] + 1j * shown, return_inverse=True)
        strengths[best >= 0] = margin[chosen]
        labels[best >= 0] = objects(self._labels(batch, cases.real.astype(np.int64), cases.imag))[each]
        return strengths, labels

    def telling_words(self, n: int, by_count: bool = False) -> list[list[tuple[str, float]]]:
        """For each class, the `n` items with the most evidence for it, less their mean evidence for the others.

        `by_count` ranks by that times the logarithm of the count, so that rare words do not fill the list.
        """
        items, has_rows = np.flatnonzero(self.known), self.part.counts.any(axis=1)
        table = self.table[items, : self.n_classes].clip(-700, 700) * has_rows
        everyone, telling = table.sum(axis=1), []
        for weights, counts in zip(table.T, self.part.counts[:, items], strict=True):
            strength = weights - (everyone - weights) / max(has_rows.sum() - 1, 1)
            best = np.flatnonzero((strength > 1e-12) & (counts > 0))
            telling.append(most_telling(self, items[best], strength[best], counts[best], n, by_count))
        return telling

    def listing(self, items: np.ndarray, kind: str) -> Listing:
        """The counts and weights of some items."""
        part, labels = self.part, [phrase("name", name=name) for name in self.spelled(items)]
        fractions = part.fractions and fractions_at(part.fractions, items)
        return Listing(self.names[0], kind, labels, part.counts.T[items], part.weights.T[items], fractions)

    def listings(self) -> list[Listing]:
        part, items = self.part, np.flatnonzero(self.known)
        counts = part.counts[:, items]
        if self.block != "text":
            kind = "words" if part.scaling != "none" else "counts" if part.absent is None else "binary"
            return [self.listing(items, kind)]
        sizes = [counts.sum(axis=1), np.count_nonzero(counts, axis=1), np.full(self.n_classes, len(items))]
        first = int(part.scaling != "none")  # Scaled counts do not add up to a number of words.
        labels = quantities("words", "distinct words", "vocabulary")
        return [Listing(self.names[0], "text", labels[first:], np.stack(sizes[first:]))]

    def add_sizes(self, totals: np.ndarray, by_column: np.ndarray) -> dict[str, float]:
        """Add how far each input column moves a training row's score, on average."""
        sizes = self._item_sizes(totals / totals.sum()) / totals.sum()
        columns = input_columns(self.schema, self.block)  # type: ignore[arg-type]
        if isinstance(self.part.source, WordCounter):
            by_column[columns[self.part.source.column]] += sizes.sum()
        else:
            by_column[columns] += sizes
        return {"effects": float(sizes.sum())}

    def _item_sizes(self, shares: np.ndarray) -> np.ndarray:
        """Each item's mean absolute weight, times its count."""
        weights = self.table[:-1, : self.n_classes].T
        return shares @ np.abs(centred(weights, shares)) * self.part.counts.sum(axis=0)


def most_telling(
    term: LinearTerm, items: np.ndarray, strength: np.ndarray, counts: np.ndarray, n: int, by_count: bool
) -> list[tuple[str, float]]:
    """The `n` strongest of one class's items, spelled. Among equals the first in the alphabet wins."""
    rank = strength * np.log1p(counts) if by_count else strength
    best = np.flatnonzero(rank >= np.partition(rank, -n)[-n]) if len(rank) > n else np.arange(len(rank))
    words = zip((-rank[best]).tolist(), term.spelled(items[best]), strength[best].tolist(), strict=True)
    return [word[1:] for word in sorted(words)[:n]]


class PresenceTerm(LinearTerm):
    """A linear term in which absence is evidence too.

    A row starts with every item absent, and each present one swaps its factor, so the cost follows the present
    items alone. A factor of zero cannot be swapped out again, so those are counted apart.
    """

    def __init__(self, schema: Schema, part: Linear) -> None:
        assert part.absent is not None
        present = part.weights
        absent = part.absent if part.known.all() else np.where(part.known, part.absent, 0)
        self.zeros = None
        if min(present.min(initial=0), absent.min(initial=0)) == -np.inf:
            never, always = np.isneginf(present) & part.known, np.isneginf(absent)
            present, absent = np.where(never, 0, present), np.where(always, 0, absent)
            self.zeros = padded((never * 1.0 - always).T), always * 1.0, always.sum(axis=1) * 1.0
        super().__init__(schema, replace(part, weights=present - absent))
        self.part, self.absent, self.all_absent = part, absent, absent.sum(axis=1)

    def add_to(self, batch: Batch, scores: np.ndarray) -> None:
        self._add_swapped(batch, self.table, self.absent, self.all_absent, scores)
        if self.zeros is not None:
            zeros = np.zeros(scores.shape)
            self._add_swapped(batch, *self.zeros, zeros)
            scores[zeros > 1e-9] = -np.inf

    def _add_swapped(
        self, batch: Batch, swaps: np.ndarray, absent: np.ndarray, start: np.ndarray, scores: np.ndarray
    ) -> None:
        rows, cut = self.vectors(batch)
        scores += start
        if not add_product(rows, cut, swaps, scores):
            self._check(batch)
            add_product(missing_cells(rows), AS_THEY_ARE, padded(-absent.T), scores)

    def _not_absent(self, batch: Batch) -> Sparse:
        """1 for each known item that a row has or is missing."""
        rows, cut = self.vectors(batch)
        items, values = rows.columns[rows.entries], rows.values[rows.entries]
        kept = self.known[items] & ((amounts_of(values, cut) != 0) | np.isnan(values))
        offsets = offsets_of(np.bincount(rows.rows_of_entries()[kept], minlength=batch.n_rows))
        return Sparse(offsets, items[kept], np.ones(offsets[-1]), len(self.part.known))

    def _lines(self, batch: Batch) -> Entries:
        """The present items, then the absent ones: each with amount 0, or as one item -1 with their number."""
        taken = self._not_absent(batch)
        n_absent = self.known.sum() - np.diff(taken.offsets)
        few, many = np.flatnonzero(n_absent <= LISTED), np.flatnonzero(n_absent > LISTED)
        known = np.flatnonzero(self.known)
        rows, items = np.nonzero(taken.to_scipy()[few][:, known].toarray() == 0)
        listed = few[rows], known[items], np.zeros(len(rows))
        together = many, np.full(len(many), -1), n_absent[many]
        lines = list(map(np.concatenate, zip(self.entries(batch), listed, together, strict=True)))
        order = np.argsort(lines[0], kind="stable")
        return Entries(*(column[order] for column in lines))

    def _logs(self, batch: Batch, lines: Entries, classes: np.ndarray) -> np.ndarray:
        assert self.part.absent is not None
        (rows, items, amounts), taken = lines, self._not_absent(batch).to_scipy()
        rest = self.all_absent - taken @ self.absent.T
        if self.zeros is not None:
            rest[self.zeros[2] - taken @ self.zeros[1].T > 0.5] = -np.inf
        with np.errstate(invalid="ignore"):
            present = np.where(amounts == 0, 0, amounts * self.part.weights[classes, items])
            absent = np.where(amounts == 1, 0, (1 - amounts) * self.part.absent[classes, items])
            return np.where(items < 0, rest[rows, classes], present + absent)

    def _labels(self, batch: Batch, items: np.ndarray, amounts: np.ndarray) -> list[Phrase]:
        labels = super()._labels(batch, items.clip(0), amounts)
        for at in np.flatnonzero(items < 0).tolist():
            labels[at] = phrase(
                "absent", number=int(amounts[at]), name="words" if self.block == "text" else "columns"
            )
        return labels

    def _label(self, name: str, amount: float) -> Phrase:
        word = Condition(self.names[0], "has" if amount else "lacks", name)
        return phrase(
            "conditions", conditions=(word if self.block == "text" else Condition(name, "=", amount),)
        )

    def _working(self, item: int, amount: float) -> list[str]:
        return (
            spell_fractions(self.part.fractions, item, amount == 0) if item >= 0 and amount in (0, 1) else []
        )

    def words(self, row: Batch) -> dict[str, np.ndarray]:
        return {step.label: step.log for step in self.steps(row)[0]}


@kernel
def _strongest(starts: np.ndarray, margin: np.ndarray, n: int) -> np.ndarray:
    """For each run of margins, the places of its `n` highest above 0, or -1. Among equals the earlier wins."""
    best = np.full((len(starts) - 1, n), -1)
    for row in range(len(best)):
        for entry in range(starts[row], starts[row + 1]):
            rank = n
            while rank > 0 and margin[entry] > (
                0.0 if best[row, rank - 1] < 0 else margin[best[row, rank - 1]]
            ):
                if rank < n:
                    best[row, rank] = best[row, rank - 1]
                rank -= 1
            if rank < n:
                best[row, rank] = entry
    return best
