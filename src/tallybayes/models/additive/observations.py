"""How many independent observations some weighted rows amount to, and which must be held out together."""

from dataclasses import dataclass

import numpy as np

from tallybayes.models.additive.copies import FEW_PATTERNS, CodedRows, Patterns, near_copies
from tallybayes.tallies.hashing import factorize
from tallybayes.training.distinct import DistinctRows

OUTLYING = 20
"""A weight counts towards the unit up to this multiple of its class's geometric mean."""


@dataclass(frozen=True, eq=False)
class Observations:
    """The effective weights of distinct rows."""

    weights: np.ndarray
    """Each row's weight, in independent observations."""
    groups: np.ndarray
    """0, 1, 2, ...: equal for rows that must be held out together."""
    unit: float
    """What one observation adds to the tally."""
    repeats: np.ndarray
    """How many separate observations were merged into each row, which folds may share out. Copies are one."""
    design_effect: float
    """How much unequal weights and sampling inflate the variance. Divide by it for the effective size."""


def find_observations(
    rows: DistinctRows, codes: np.ndarray, text_groups: np.ndarray | None = None
) -> Observations:
    """Weigh distinct rows, given their cells (rows x columns) and which have nearly the same text."""
    batch, n_rows = rows.batch, rows.batch.n_rows
    assert batch.labels is not None
    assert batch.weights is not None
    labels, counts = batch.labels.codes.astype(np.intp), _without_common_factor(rows.counts)
    totals = np.bincount(labels, counts * rows.expansion)
    columns = np.require(codes.T, np.uint16, ["C", "W"])
    coded = CodedRows(columns, labels, counts, rows.hashes <= rows.ceiling, totals / totals.sum())
    exact = Patterns(coded, np.arange(len(columns)), *factorize(rows.hashes))

    if (near := near_copies(exact)) is None:
        groups = np.arange(n_rows)
        repeats = in_group = _count_observations(exact)
    else:
        groups, firsts = factorize((near.numbers * len(totals) + labels).astype(np.uint64))
        by_chance = len(near.firsts) * near.chance[near.numbers[firsts]] * coded.class_shares[labels[firsts]]
        repeats, in_group = np.ones(n_rows), np.clip(np.rint(by_chance), 1, np.bincount(groups, counts))
    if text_groups is not None:
        finer, groups = groups, _connected(groups, factorize(text_groups.astype(np.uint64))[0])
        merged = np.zeros(groups.max() + 1)
        np.maximum.at(merged, groups, in_group[finer])
        in_group = merged

    unit, design_effect = _unit_and_design_effect(rows, groups, in_group)
    return Observations(batch.weights / unit, groups, unit, repeats, design_effect)


def _without_common_factor(counts: np.ndarray) -> np.ndarray:
    """Many counts, not all equal, that share a factor come from a table that was repeated whole."""
    if not 1 < counts.min() <= counts.max() < 2**53:
        return counts
    sizes = np.unique(counts).astype(np.int64)
    return counts / np.gcd.reduce(sizes) if len(sizes) > 1 and len(counts) >= FEW_PATTERNS else counts


def _count_observations(patterns: Patterns) -> np.ndarray:
    """How many separate observations each distinct row's count stands for.

    Real counts include small ones, vary as Poisson counts do, and have mixed labels. So a count is divided by
    the harmonic mean of its class's counts, as far as the overdispersion and the purity bear that out.
    """
    counts, labels = patterns.rows.counts, patterns.rows.labels
    if counts.max() == 1:
        return counts
    if len(patterns.firsts) >= FEW_PATTERNS:
        harmonic = np.bincount(labels) / np.bincount(labels, 1 / counts)
        copies = np.minimum(harmonic, patterns.overdispersion()) * patterns.purity()
        counts = np.maximum(np.rint(counts / np.maximum(np.rint(copies), 1)[labels]), 1)
    return np.where(patterns.are_copies()[patterns.numbers], 1.0, counts)


def _unit_and_design_effect(rows: DistinctRows, groups: np.ndarray, sizes: np.ndarray) -> tuple[float, float]:
    """An observation's mean weight, and Kish's design effect, given how many observations each group holds.

    The design effect takes each observation by its squared residual under the prior, so that thinning a
    common class costs a rare one nothing.
    """
    assert rows.batch.labels is not None
    labels, expansion = np.empty(len(sizes), np.intp), np.empty(len(sizes))
    labels[groups], expansion[groups] = rows.batch.labels.codes, rows.expansion
    sizes = sizes * expansion
    each = np.bincount(groups, rows.batch.weights) / sizes
    if each.min() == each.max() and rows.is_complete:
        return float(each[0]), 1.0
    geometric = np.exp(np.bincount(labels, np.log(each)) / np.maximum(np.bincount(labels), 1))
    each = np.minimum(each, OUTLYING * geometric[labels])
    totals = np.bincount(labels, each * sizes)
    unit = float(totals.sum() / sizes.sum())
    influence = each * sizes * ((1 - totals / totals.sum()) ** 2 + 1e-12)[labels]
    return unit, max(float(np.average(each * expansion, weights=influence)) / unit, 1.0)


def _connected(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The connected components of two groupings: rows that either of them joins share a number."""
    roots = np.arange(len(first))
    while True:
        before = roots
        for groups in (first, second):
            smallest = np.full(len(roots), len(roots))
            np.minimum.at(smallest, groups, roots)
            roots = roots[smallest[groups]]
        if (roots == before).all():
            return factorize(roots.astype(np.uint64))[0]
