"""Telling copies of one observation from separate observations that happen to be alike.

Rows are copies when they agree in more than chance allows, and such rows nearly always share their label.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.data.blocks import offsets_of
from tallybayes.tallies.hashing import factorize, mix

BY_CHANCE = 0.1
"""A pattern is improbable if independent columns would give it to fewer observations than this."""
BY_DEPENDENCE = 1e-4
"""The same where alike rows share their label anyway, so that dependent columns could explain pure repeats."""
FEW_PATTERNS = 50
"""With fewer patterns, dependent columns are a likelier cause of repeats than copying is."""
FEW_TEMPLATES = 10
"""Fewer distinct texts than this repeat as the values of a category do."""
PURE = 0.9
"""The purity from which repeats are copies."""
PROBE_CELLS = 2_000_000
"""How many cells a search for neighbours compares. The first rows are its probes, since their order is random."""


@dataclass(frozen=True, eq=False)
class CodedRows:
    """Distinct rows as cells."""

    columns: np.ndarray
    """Columns x rows of uint16."""
    labels: np.ndarray
    counts: np.ndarray
    """How many equal rows each stands for."""
    is_comparable: np.ndarray
    """False where sampling may have dropped an equal row of another class."""
    class_shares: np.ndarray

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each column's cells start in `shares`."""
        return offsets_of(self.columns.max(axis=1).astype(np.int64) + 1)

    @cached_property
    def shares(self) -> np.ndarray:
        """The share of the rows in each cell."""
        shares = np.zeros(self.starts[-1])
        _add_to_cells(self.columns, self.starts, self.counts / self.counts.sum(), shares)
        return shares

    def chance(self, chosen: np.ndarray) -> np.ndarray:
        """The probability of each row's cells in the chosen columns, if the columns were independent."""
        chance = np.ones(len(self.labels))
        _multiply_cells(self.columns, self.starts, chosen, self.shares, chance)
        return chance

    def cell_hashes(self, chosen: np.ndarray) -> np.ndarray:
        """A hash of each row's cells in the chosen columns: the product of an odd number for each."""
        factors = mix(np.arange(self.starts[-1], dtype=np.uint64)) | np.uint64(1)
        hashes = np.ones(len(self.labels), np.uint64)
        _multiply_cells(self.columns, self.starts, chosen, factors, hashes)
        return hashes

    def neighbours(self, probes: np.ndarray, patterns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each probe's nearest row of another pattern, and their similarity.

        A shared cell counts by how rare it is, up to a bound, so that no one coincidence decides.
        """
        shares = self.shares[self.columns[:, probes].T + self.starts[:-1]]
        points = np.rint(-np.log10(np.maximum(shares, 0.2)) * min(100, 60_000 // len(self.columns)))
        nearest, similarity = np.zeros((2, len(probes)), np.int64)
        scores = np.empty(len(patterns), np.uint16)
        _nearest(
            self.columns, patterns, probes, points.astype(np.uint16, order="C"), scores, nearest, similarity
        )
        return nearest, similarity


@dataclass(frozen=True, eq=False)
class Patterns:
    """Rows grouped by what they hold in some columns, whatever their labels."""

    rows: CodedRows
    chosen: np.ndarray
    """The columns."""
    numbers: np.ndarray
    """Each row's pattern."""
    firsts: np.ndarray
    """Each pattern's first row."""

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.numbers, self.rows.counts)

    @cached_property
    def chance(self) -> np.ndarray:
        """Each pattern's probability under independent columns."""
        if len(factorize(self.rows.cell_hashes(self.chosen))[1]) < 0.9 * len(self.firsts):
            # Texts, or numbers finer than their bins, tell the rows apart; a few templates are no rarity.
            return np.full(len(self.firsts), (len(self.firsts) < FEW_TEMPLATES) / len(self.firsts))
        return self.rows.chance(self.chosen)[self.firsts]

    def is_improbable(self, bound: float = BY_CHANCE) -> np.ndarray:
        n_patterns = len(self.firsts)
        return n_patterns * self.chance < bound * min(n_patterns / FEW_PATTERNS, 1) ** 4

    @cached_property
    def is_pure(self) -> np.ndarray:
        """Whether a pattern's rows all have one label."""
        labels = self.rows.labels
        return np.bincount(self.numbers, labels != labels[self.firsts][self.numbers]) == 0

    def purity(self, among: np.ndarray | bool = True) -> float:
        """The share of repeated rows whose pattern is pure, on a scale from shuffled labels (0) to all (1)."""
        repeated = np.flatnonzero(among & (self.counts > 1) & self.rows.is_comparable[self.firsts])
        counts = self.counts[repeated]
        shuffled = self.rows.class_shares[self.rows.labels[self.firsts[repeated]]] ** (counts - 1)
        mixed, expected = counts[~self.is_pure[repeated]].sum(), (counts * (1 - shuffled)).sum()
        return max(1 - mixed / expected, 0.0) if expected > 0 else 0.0

    @cached_property
    def stand_apart(self) -> bool:
        """Whether the nearest rows outside a pattern are far off, or tell little about its label.

        If they are close and share the label, pure patterns show only that the problem is an easy one.
        """
        rows, probes = self.rows, self.firsts[self.counts > 1][:128]
        nearest = rows.neighbours(probes, self.numbers)[0]
        apart = (rows.columns[:, probes] != rows.columns[:, nearest])[self.chosen]
        differing = (rows.labels[probes] != rows.labels[nearest]).sum()
        shuffled = (1 - rows.class_shares[rows.labels[probes]]).sum()
        return bool(2 * apart.sum() > apart.size or differing > 0.6 * shuffled)

    def are_copies(self) -> np.ndarray:
        """Whether each pattern's rows are copies of one observation."""
        improbable, inexplicable = self.is_improbable(), self.is_improbable(BY_DEPENDENCE)
        if self.purity(improbable) < PURE:
            return np.zeros(len(self.firsts), bool)
        at_stake = (self.counts - 1)[improbable & ~inexplicable].sum() / self.counts.sum()
        return improbable if at_stake < 0.02 or self.stand_apart else inexplicable

    def overdispersion(self) -> float:
        """The variance of the counts around those of independent columns, over their mean. Poisson gives 1."""
        total, shares, starts = self.counts.sum(), self.rows.shares, self.rows.starts
        if not self.chance.any():
            return float((self.counts**2).sum() / total)
        collision = np.add.reduceat(shares**2, starts[:-1])[self.chosen].prod()
        return float((self.counts * (self.counts / total - 2 * self.chance)).sum() + total * collision)


def near_copies(exact: Patterns) -> Patterns | None:
    """Patterns in the columns that near copies share, such as a customer's, if the table has any.

    Looking again, past the copies found so far, rids these of a column that agreed by luck.
    """
    found = exact
    while len(found.chosen) > 1 and len(found.firsts) > FEW_PATTERNS and (coarser := _coarser(found)):
        found = coarser
    return found if found is not exact and found.stand_apart else None


def _coarser(found: Patterns) -> Patterns | None:
    """Copies in the columns where the closest neighbours agree, if those neighbours share their labels."""
    rows = found.rows
    n_probes = int(np.clip(PROBE_CELLS // rows.columns.size, 32, min(128, len(found.firsts))))
    nearest, similarity = rows.neighbours(np.arange(n_probes), found.numbers)
    probes = np.argsort(-similarity, kind="stable")[: n_probes // 2]
    if np.mean(rows.labels[probes] != rows.labels[nearest[probes]]) > 0.2:
        return None
    columns = rows.columns[:, probes], rows.columns[:, nearest[probes]]
    agreement = (columns[0] == columns[1]).mean(axis=1)[found.chosen]
    fewest = np.clip(len(rows.labels) / 10, 10, FEW_PATTERNS)  # A few large groups are kinds, and not copies.
    for least in np.unique([agreement[agreement >= floor].min(initial=1) for floor in (0.9, 0.8, 0.6)])[::-1]:
        chosen = found.chosen[agreement >= least]
        if 0 < len(chosen) < len(found.chosen):
            coarser = Patterns(rows, chosen, *factorize(rows.cell_hashes(chosen)))
            is_coarser = fewest <= len(coarser.firsts) < 0.95 * len(found.firsts)
            if is_coarser and coarser.purity() >= 0.6 and coarser.purity(coarser.is_improbable()) >= PURE:
                return coarser
    return None


@kernel
def _add_to_cells(columns: np.ndarray, starts: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(weights)):
        for j in range(len(columns)):
            sums[np.uint64(starts[j] + columns[j, i])] += weights[i]


@kernel
def _multiply_cells(
    columns: np.ndarray, starts: np.ndarray, chosen: np.ndarray, factors: np.ndarray, products: np.ndarray
) -> None:
    for j in chosen:
        start, codes = np.uint64(starts[j]), columns[j]
        for i in range(len(products)):
            products[i] *= factors[start + codes[i]]


@kernel
def _nearest(
    columns: np.ndarray,
    patterns: np.ndarray,
    probes: np.ndarray,
    points: np.ndarray,
    scores: np.ndarray,
    nearest: np.ndarray,
    similarity: np.ndarray,
) -> None:
    for p in range(len(probes)):
        for i in range(len(scores)):
            scores[i] = 0
        for j in range(len(columns)):
            codes, code, gain = columns[j], columns[j, probes[p]], points[p, j]
            for i in range(len(scores)):
                scores[i] += gain if codes[i] == code else np.uint16(0)
        best = -1
        for i in range(len(scores)):
            if scores[i] > best and patterns[i] != patterns[probes[p]]:
                best, nearest[p] = scores[i], i
        similarity[p] = best
