"""The whole of a model as curves and tables, and how much each column matters."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.display import Displayed
from tallybayes.scoring.gaussians import GaussianTerms
from tallybayes.scoring.linear import LinearTerm
from tallybayes.scoring.phrases import Condition, Phrase, phrase
from tallybayes.scoring.scorer import Scorer
from tallybayes.scoring.tables import RULE, TableTerms
from tallybayes.scoring.terms import ColumnTerms

STANDARD_ERRORS = 1.959964
"""On each side of a score, for a 95% interval."""
CURVE_POINTS = 61


@dataclass(frozen=True, eq=False)
class Effect:
    """What one column adds to each class's score by itself. Arrays are classes x labels."""

    name: str
    kind: str
    """`category`, `bins`, `kde`, `gaussian`; or `pair` for a difference of two columns, such as `x - 0.998 y`."""
    labels: list[Phrase]
    """Missing first, if it has a score; then rising bins or sorted values. `label.conditions[0]` is its data."""
    edges: np.ndarray | None
    """Between the bins of a number. A date's are days since 1970."""
    scores: np.ndarray
    errors: np.ndarray | None = None
    counts: np.ndarray | None = None
    """The training rows: the column's histogram."""
    is_time: bool = False

    @property
    def low(self) -> np.ndarray | None:
        """The lower end of each score's 95% interval, if the model has standard errors."""
        return None if self.errors is None else self.scores - STANDARD_ERRORS * self.errors

    @property
    def high(self) -> np.ndarray | None:
        return None if self.errors is None else self.scores + STANDARD_ERRORS * self.errors


@dataclass(frozen=True, eq=False)
class PairEffect:
    """What two columns add together. Arrays are classes x the first's labels x the second's."""

    names: tuple[str, ...]
    labels: tuple[list[Phrase], ...]
    scores: np.ndarray
    errors: np.ndarray | None
    counts: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Effects(Displayed):
    """A model's curves and tables. Scores are natural logarithms, and only their differences between classes count."""

    classes: tuple[Label, ...]
    columns: list[Effect]
    pairs: list[PairEffect]
    importances: dict[str, float]
    """Each input column's share of how far the terms move a training row's score."""
    shares: dict[str, float]
    """The same for `effects`, `pairs` and `deeper` terms, which are rules and joint Gaussians."""
    rows: float
    """The training rows, or their weight."""

    def __repr__(self) -> str:
        return f"Effects({len(self.columns)} columns, {len(self.pairs)} pairs, {len(self.classes)} classes)"


def importances(scorer: Scorer) -> tuple[np.ndarray, dict[str, float]]:
    """The share of each input column, and of each kind of term, in the mean absolute score of the training rows.

    It is worked out from the counts, term by term. Each sums to 1, unless nothing moves the score.
    """
    totals = scorer.description.totals
    by_column, by_kind = np.zeros(scorer.description.schema.n_columns), Counter[str]()
    for terms in scorer.terms:
        if isinstance(terms, ColumnTerms):
            by_kind.update(terms.add_sizes(totals / totals.sum(), by_column))
        elif isinstance(terms, LinearTerm):
            by_kind.update(terms.add_sizes(totals, by_column))
    shares = {kind: by_kind[kind] / (by_kind.total() or 1) for kind in ("effects", "pairs", "deeper")}
    return by_column / (by_column.sum() or 1), shares


def effects(scorer: Scorer) -> Effects:
    """Each column's curve or table, in the input's order, and each pair's table."""
    schema, columns, pairs = scorer.description.schema, [], []
    for terms in scorer.terms:
        if isinstance(terms, TableTerms):
            for t in np.flatnonzero(terms.tables.kinds != RULE).tolist():
                if len(terms.sides(t)) == 1:
                    columns.append(_effect(terms, t))
                else:
                    pairs.append(_table(terms, t))
        elif isinstance(terms, GaussianTerms):
            columns += _curves(terms)
    order = [
        name for c in schema.columns for name in (*c.names, *c.features("numeric"), *c.features("category"))
    ]
    position = dict(zip(order, range(len(order)), strict=True))
    columns.sort(key=lambda effect: position.get(effect.name, len(order)))
    by_column, shares = importances(scorer)
    by_name, description = dict(zip(schema.names, by_column.tolist(), strict=True)), scorer.description
    return Effects(description.classes, columns, pairs, by_name, shares, float(description.totals.sum()))


def _table(terms: TableTerms, t: int) -> PairEffect:
    tables, sides = terms.tables, terms.sides(t)
    groups = [side.groups() for side in sides]
    cells = tables.starts[t] + sum(np.ix_(*([offset for offset, _ in group] for group in groups)))
    labels = tuple([phrase("value", conditions=(said,)) for _, said in group] for group in groups)
    errors, counts = (array if array is None else array[:, cells] for array in (tables.errors, tables.counts))
    return PairEffect(tuple(side.name for side in sides), labels, tables.scores[:, cells], errors, counts)


def _effect(terms: TableTerms, t: int) -> Effect:
    table, (side,) = _table(terms, t), terms.sides(t)
    edges = side.feature.edges
    edges = edges if edges is None else edges[np.diff(side.offsets[1:-1]) != 0]
    return Effect(
        side.name,
        terms.kind_of(t),
        table.labels[0],
        edges,
        table.scores,
        table.errors,
        table.counts,
        side.is_time,
    )


def _curves(terms: GaussianTerms) -> list[Effect]:
    """Each class's log density, out to three standard deviations from the farthest means."""
    means, reach = terms.part.means, 3 * np.sqrt(terms.part.variances)
    x = np.linspace((means - reach).min(axis=0), (means + reach).max(axis=0), CURVE_POINTS)
    scores, curves = terms.densities(x), []
    for t in np.flatnonzero(reach.any(axis=0)).tolist():
        name, is_time = terms.names[t], terms.schema.is_time(terms.names[t])
        labels = [
            phrase("value", conditions=(Condition(name, "near", at, is_time=is_time),))
            for at in x[:, t].tolist()
        ]
        curves.append(
            Effect(name, "gaussian", labels, (x[1:, t] + x[:-1, t]) / 2, scores[:, t].T, is_time=is_time)
        )
    return curves
