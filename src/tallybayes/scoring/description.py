"""How a fitted model scores a row, as plain data. Prediction, explanation, `show` and exports read only this.

    score(class) = bias(class) + the sum of the parts;    P(class | row) = softmax(scores), then calibrated

Scores are natural logarithms. Arrays have the classes on their first axis. Parts are never changed in place.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from tallybayes.data.blocks import Sparse, offsets_of
from tallybayes.data.schema import Label, Schema
from tallybayes.scoring.calibration import Calibration
from tallybayes.scoring.features import Features
from tallybayes.tallies.pairs import Pairs
from tallybayes.tallies.statistic import take_classes
from tallybayes.tallies.sums import SumCounter
from tallybayes.tallies.vocabulary import Vocabulary
from tallybayes.tallies.words import WordCounter

TableKind = Literal["effect", "pair", "rule", "conditional"]
TABLE_KINDS: tuple[TableKind, ...] = ("effect", "pair", "rule", "conditional")
"""An effect has one axis. A conditional table holds log P(last axis | class, the axes before it), as in TAN."""


@dataclass(frozen=True, eq=False)
class Fractions:
    """Where factors come from: (counts + alpha) / (totals + alpha * n_values). Each broadcasts to the scores."""

    counts: Any
    totals: Any
    alpha: Any = 0.0
    n_values: Any = 0
    inverted: bool = False
    """The factor is one over the fraction, as in complement naive Bayes."""


class Part:
    """Some terms of the score."""

    by_class: ClassVar[tuple[str, ...]] = ()
    """The fields that have a row for each class."""

    def for_classes(self, places: np.ndarray) -> Self:
        """Class k of the result is this part's class places[k]. Where that is -1, it scores 0."""
        arrays = {name: array for name in self.by_class if (array := getattr(self, name)) is not None}
        return replace(self, **{name: take_classes(array, places) for name, array in arrays.items()})  # type: ignore[type-var]


class Axis(NamedTuple):
    """One side of a table."""

    feature: int
    groups: np.ndarray | None = None
    """For each of the feature's cells, its position on the axis, or -1 where the table scores 0.

    None gives each cell its own position. The bins of one group must be neighbours.
    """
    unseen: int = -1
    """The position of an unseen value. At -1 it takes no side: the table scores 0."""


class Table(NamedTuple):
    """A score for each class and each combination of positions on some axes. A feature may have several axes."""

    axes: tuple[Axis, ...]
    scores: np.ndarray
    """Classes x the first axis x the second x ..."""
    counts: np.ndarray | None = None
    """The training rows, in the same shape. Explanations, histograms and importances read them."""
    errors: np.ndarray | None = None
    """The standard error of each score."""
    kind: TableKind = "effect"


@dataclass(frozen=True, eq=False)
class Tables(Part):
    """Many tables in a few arrays. `Tables.of` packs them, and `tables[t]` unpacks one."""

    by_class = ("scores", "counts", "errors")

    features: Features
    kinds: np.ndarray
    """Each table's place in `TABLE_KINDS`."""
    n_axes: np.ndarray
    axes: np.ndarray
    """All tables' axes x (feature, size, position of an unseen value, whether it has groups)."""
    groups: np.ndarray
    """Those of the axes that have any, end to end."""
    scores: np.ndarray
    """Classes x all tables' cells, each table flattened with its last axis changing fastest."""
    counts: np.ndarray | None = None
    errors: np.ndarray | None = None
    fractions: Fractions | None = None

    def __post_init__(self) -> None:
        feature, size, unseen, is_grouped = self.axes.T
        n_cells = self.features.sizes[feature]
        if not (
            len(self.kinds) == len(self.n_axes)
            and len(feature) == self.axis_starts[-1]
            and (self.n_axes > 0).all()
            and (
                (feature >= 0) & (unseen < size) & (size > 0) & ((size == n_cells) | (is_grouped == 1))
            ).all()
            and (self.groups < np.repeat(size, n_cells * is_grouped)).all()
            and self.scores.shape[1:] == (self.starts[-1],)
            and all(array is None or array.shape == self.scores.shape for array in (self.counts, self.errors))
        ):
            raise ValueError("The tables' arrays do not fit each other.")

    @classmethod
    def of(cls, features: Features, tables: Sequence[Table]) -> Tables:
        """Pack one table or more. Counts or errors that only some of them have are 0 for the others."""

        def joined(name: str) -> Any:
            arrays = [getattr(table, name) for table in tables]
            if all(array is None for array in arrays):
                return None
            filled = (
                np.zeros(t.scores.shape) if a is None else a for t, a in zip(tables, arrays, strict=True)
            )
            return np.concatenate([a.reshape(len(a), -1) for a in filled], axis=1, dtype=np.float64)

        axes = [pair for table in tables for pair in zip(table.axes, table.scores.shape[1:], strict=True)]
        groups = [axis.groups for axis, _ in axes if axis.groups is not None]
        return cls(
            features,
            np.array([TABLE_KINDS.index(table.kind) for table in tables], np.int64),
            np.array([len(table.axes) for table in tables], np.int64),
            np.array([(a.feature, size, a.unseen, a.groups is not None) for a, size in axes], np.int64),
            np.concatenate([np.empty(0, np.int32), *groups], dtype=np.int32),
            *map(joined, cls.by_class),
        )

    @classmethod
    def of_effects(cls, features: Features, scores: np.ndarray, **others: Any) -> Tables:
        """One table for each feature, from arrays of classes x all the features' cells."""
        zeros = np.zeros(len(features), np.int64)
        axes = np.column_stack([np.arange(len(features)), features.sizes, zeros - 1, zeros])
        return cls(features, zeros, zeros + 1, axes, np.empty(0, np.int32), scores, **others)

    def __len__(self) -> int:
        return len(self.kinds)

    def __iter__(self) -> Iterator[Table]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, t: int) -> Table:
        kind, axes, shape = TABLE_KINDS[self.kinds[t]], [], [len(self.scores)]
        for a in range(self.axis_starts[t], self.axis_starts[t + 1]):
            feature, size, unseen, is_grouped = self.axes[a].tolist()
            groups = self.groups[self.group_starts[a] : self.group_starts[a + 1]] if is_grouped else None
            axes.append(Axis(feature, groups, unseen))
            shape.append(size)
        cells = slice(self.starts[t], self.starts[t + 1])
        counts, errors = (a if a is None else a[:, cells].reshape(shape) for a in (self.counts, self.errors))
        return Table(tuple(axes), self.scores[:, cells].reshape(shape), counts, errors, kind)

    def without_unused_features(self) -> Tables:
        """The same tables with only the features that they look up, so that no other column is read."""
        is_used = np.bincount(self.axes[:, 0], minlength=len(self.features)) > 0
        if is_used.all():
            return self
        axes = np.column_stack([(np.cumsum(is_used) - 1)[self.axes[:, 0]], self.axes[:, 1:]])
        return replace(self, features=self.features.take(is_used)[0], axes=axes)

    @cached_property
    def axis_starts(self) -> np.ndarray:
        return offsets_of(self.n_axes)

    @cached_property
    def group_starts(self) -> np.ndarray:
        return offsets_of(self.features.sizes[self.axes[:, 0]] * self.axes[:, 3])

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each table's cells start."""
        return offsets_of(np.multiply.reduceat(self.axes[:, 1], self.axis_starts[:-1]))


@dataclass(frozen=True, eq=False)
class Linear(Part):
    """The sum over a row's items of amount * weight. Items are a text's words, or the count or binary columns."""

    by_class = ("weights", "counts", "absent")

    source: WordCounter | SumCounter
    """Which column is cut into words and how; or which block is read, and above what a cell counts as 1."""
    weights: np.ndarray
    """Classes x items."""
    known: np.ndarray
    """For each item, whether it is in use. The others are skipped, as are missing cells and unknown words."""
    counts: np.ndarray
    """Classes x items: how much of each the training rows had."""
    vocabulary: Vocabulary | None = None
    scaling: Literal["none", "log-l2"] = "none"
    """With `log-l2`, an amount x becomes log2(1 + x), over the Euclidean length of all the row's, known or not."""
    absent: np.ndarray | None = None
    """If given, each item also adds (1 - amount) * this, as in Bernoulli naive Bayes."""
    fractions: Fractions | None = None

    def __post_init__(self) -> None:
        words = self.vocabulary
        has_its_words = words is None or (words.words.is_whole() and len(words) == len(self.known))
        if not (
            has_its_words and self.weights.shape == self.counts.shape == (len(self.counts), len(self.known))
        ):
            raise ValueError("The weights do not match their items.")


@dataclass(frozen=True, eq=False)
class SparseLinear(Part):
    """A `Linear` part with `log-l2` scaling, for items that each have weights in only some of the classes.

    An item's mean weight over the classes is taken off all its weights, which changes no probability.
    """

    source: WordCounter | SumCounter
    weights: Sparse
    """Items x classes, with each item's classes in order. An item without weights is not known."""
    counts: np.ndarray
    """For each weight: how much of the item the class's training rows had."""
    shared: np.ndarray
    """For each class, a weight that every known item has besides."""
    keys: np.ndarray | None = None
    """Words are looked up among these sorted `Vocabulary.keys`. Columns go by their number."""
    vocabulary: Vocabulary | None = None
    """The words that can be spelled."""


@dataclass(frozen=True, eq=False)
class Gaussians(Part):
    """For each of some numeric columns, the logarithm of a normal density. A missing cell is skipped."""

    by_class = ("means", "variances", "counts")

    columns: np.ndarray
    means: np.ndarray
    """Classes x columns."""
    variances: np.ndarray
    """0 for a column that was constant in training, and is skipped."""
    counts: np.ndarray


@dataclass(frozen=True, eq=False)
class JointGaussian(Part):
    """Linear or quadratic discriminant analysis of several numbers, as one term.

        z = clip((number - centre) / scale, -limit, limit), and 0 where it is missing;    point = z @ projection
        score(class) = weight * log(density(point | class) / sum(shares * densities) + floor)

    A class whose share is 0 scores 0.
    """

    by_class = ("means", "shares")

    features: Features
    inputs: np.ndarray
    """The features whose numbers are read."""
    centre: np.ndarray
    scale: np.ndarray
    limit: float
    means: np.ndarray
    """Classes x the point's dimensions."""
    covariances: np.ndarray
    """One positive definite matrix for all classes (1 x d x d), or one for each."""
    shares: np.ndarray
    """Each class's share of the training rows."""
    floor: float
    weight: float = 1.0
    degrees: float = np.inf
    """The degrees of freedom of Student's t. Infinity gives the normal density."""
    cell_values: np.ndarray | None = None
    """If given, a number is replaced by this value of its cell, among all the features' cells. NaN is missing."""
    projection: np.ndarray | None = None

    def for_classes(self, places: np.ndarray) -> Self:
        covariances = self.covariances if len(self.covariances) == 1 else self.covariances[places]
        return replace(super().for_classes(places), covariances=covariances)


@dataclass(frozen=True, eq=False)
class Average(Part):
    """AODE: log(the weighted mean over parents of P(class, parent's value) * the children's factors) - `log_prior`.

    A child's factor is (count + alpha) / (rows + alpha * n_values), among the class's rows that have the parent's
    value and are not missing the child. Unseen and missing cells are skipped, as parents and as children. A row
    without any parent is scored by `naive` instead.
    """

    naive: Tables
    """One effect for each feature."""
    parents: np.ndarray
    weights: np.ndarray
    """For each of the features' cells, its weight as a parent."""
    joint: Fractions
    """P(class, value), as classes x the features' cells."""
    pairs: Pairs
    """The counts of each parent with every other feature."""
    alpha: np.ndarray
    n_values: np.ndarray
    """As `alpha`, one for each feature."""
    log_prior: np.ndarray


@dataclass(frozen=True)
class Points:
    """A scorecard's scale. The favoured class's scores are whole points times `factor`, and the other's are 0."""

    favoured: int
    factor: float
    start: int
    """The points that every row starts with."""
    even: float
    """The total at even odds. So the favoured class's bias is (start - even) * factor."""


@dataclass(frozen=True, eq=False)
class Description:
    """Everything that decides a model's predictions. A row that is impossible in every class gets the bias alone."""

    schema: Schema
    classes: tuple[Label, ...]
    totals: np.ndarray
    """The training rows of each class."""
    bias: np.ndarray
    """Minus infinity for a class without rows."""
    parts: tuple[Part, ...]
    calibration: Calibration | None = None
    bias_name: Literal["prior", "prior and bias", "no prior"] = "prior"
    bias_fractions: Fractions | None = None
    view: Literal["term", "column"] = "term"
    """How `explain` divides a score unless it is told."""
    points: Points | None = None
