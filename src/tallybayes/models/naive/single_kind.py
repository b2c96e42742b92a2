"""The options of scikit-learn's five models, each of which takes every column as one kind."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from tallybayes.data.schema import Kind, Label, Schema
from tallybayes.errors import DataError, OptionError
from tallybayes.messages import Message
from tallybayes.models.naive.categorical import features_of, value_shares
from tallybayes.models.naive.counts import bernoulli, complement, frequent, multinomial
from tallybayes.models.naive.gaussian import FLOOR, VarianceRule, gaussians
from tallybayes.models.naive.left_out import AddScores, left_out
from tallybayes.scoring.description import Description, Part
from tallybayes.scoring.smoothing import log
from tallybayes.tallies.cells import CellCounter, Cells, cell_starts
from tallybayes.tallies.coding import Categories
from tallybayes.tallies.moments import MomentCounter, Moments
from tallybayes.tallies.statistic import empty_counts
from tallybayes.tallies.sums import SumCounter, Sums
from tallybayes.tallies.tally import Layout
from tallybayes.training.model import Model, Spec
from tallybayes.training.prior import check_prior, prior_shares

SMALLEST_ALPHA = 1e-10
"""Where `force_alpha` is off."""


@dataclass(frozen=True, kw_only=True, eq=False)
class SingleKindSpec(Spec):
    """A model that gives every column the same kind."""

    kind: ClassVar[Kind]


@dataclass(frozen=True, kw_only=True, eq=False)
class GaussianSpec(SingleKindSpec):
    """The options of `tallybayes.GaussianNB`."""

    name = title = "GaussianNB"
    kind = "numeric"

    priors: Any = None
    var_smoothing: float = 1e-9
    variance_floor: float = field(default=FLOOR, repr=False)
    """No option, but saved with the model, since its predictions depend on it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_number("var_smoothing", 0)
        if self.priors is not None:
            check_prior(self.priors, "priors")

    def fixed_layout(self, schema: Schema) -> Layout:
        return {"numeric": MomentCounter()}

    def prior_shares(self, totals: np.ndarray, classes: Sequence[Label]) -> np.ndarray:
        return prior_shares(totals, classes, "empirical" if self.priors is None else self.priors)

    def parts(self, model: Model) -> list[Part]:
        return [gaussians(model.tally.part("numeric", Moments), self._variance_rule)]

    @property
    def _variance_rule(self) -> VarianceRule:
        return VarianceRule(0.0, 0.0, float(self.var_smoothing), self.variance_floor)

    def left_out(self, model: Model) -> list[AddScores] | None:
        return left_out(model, self._variance_rule)


@dataclass(frozen=True, kw_only=True, eq=False)
class SmoothedSpec(SingleKindSpec):
    """The options that the four models of counts share."""

    alpha: Any = 1.0
    force_alpha: bool = True
    fit_prior: bool = True
    class_prior: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_choice("force_alpha", True, False)
        self.check_choice("fit_prior", True, False)
        alpha = np.asarray(self.alpha)
        if alpha.ndim > 1 or alpha.dtype.kind not in "iuf" or not ((alpha >= 0) & (alpha < 1e100)).all():
            raise OptionError(
                "All values in alpha must be greater than 0, or 0 for no smoothing. Give one number, or "
                "one for each column, not {alpha!r}.",
                alpha=self.alpha,
            )
        if self.class_prior is not None:
            check_prior(self.class_prior, "class_prior", sums_to_one=False)

    def prior_shares(self, totals: np.ndarray, classes: Sequence[Label]) -> np.ndarray:
        learned = "empirical" if self.fit_prior else "uniform"
        return prior_shares(totals, classes, learned if self.class_prior is None else self.class_prior)

    def notes(self, model: Model) -> list[str]:
        if self.force_alpha or np.min(self.alpha) >= SMALLEST_ALPHA:
            return []
        return [
            Message(
                "alpha too small will result in numeric errors, setting alpha = {alpha:.1e}. Pass "
                "force_alpha=True to keep it as it is.",
                alpha=SMALLEST_ALPHA,
            )
        ]

    def smoothing(self, schema: Schema) -> Any:
        """Alpha as it is used: a number, or an array with one for each column."""
        alpha = np.maximum(self.alpha, 0.0 if self.force_alpha else SMALLEST_ALPHA)
        if alpha.ndim and len(alpha) != schema.n_columns:
            raise OptionError(
                "When alpha is an array, it should contain `n_features` elements. Got {given} elements "
                "instead of {n_columns}.",
                given=len(alpha),
                n_columns=schema.n_columns,
            )
        return alpha if alpha.ndim else float(alpha)


def _summed(model: Model, block: str) -> tuple[SumCounter, Sums]:
    return model.counter(block, SumCounter), model.tally.part(block, Sums)


@dataclass(frozen=True, kw_only=True, eq=False)
class MultinomialSpec(SmoothedSpec):
    """The options of `tallybayes.MultinomialNB`."""

    name = title = "MultinomialNB"
    kind = "count"

    def fixed_layout(self, schema: Schema) -> Layout:
        self.smoothing(schema)
        return {"count": SumCounter("count")}

    def parts(self, model: Model) -> list[Part]:
        (counter, sums), alpha = _summed(model, "count"), self.smoothing(model.schema)
        return [multinomial(counter, sums.sums, alpha, frequent(sums.sums.sum(axis=0), counter, 1, alpha))]

    def left_out(self, model: Model) -> list[AddScores] | None:
        return None if np.ndim(self.alpha) else left_out(model)


@dataclass(frozen=True, kw_only=True, eq=False)
class ComplementSpec(MultinomialSpec):
    """The options of `tallybayes.ComplementNB`. Its score has no prior, unless `class_prior` gives one."""

    name = title = "ComplementNB"

    norm: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_choice("norm", True, False)

    def describe(self, model: Model) -> Description:
        description = super().describe(model)
        if self.class_prior is not None:
            return description
        return replace(
            description, bias=log((model.tally.totals > 0) * 1.0), bias_name="no prior", bias_fractions=None
        )

    def parts(self, model: Model) -> list[Part]:
        counter, sums = _summed(model, "count")
        return [complement(counter, sums.sums, self.smoothing(model.schema), self.norm)]

    def left_out(self, model: Model) -> None:
        return None


@dataclass(frozen=True, kw_only=True, eq=False)
class BernoulliSpec(SmoothedSpec):
    """The options of `tallybayes.BernoulliNB`."""

    name = title = "BernoulliNB"
    kind = "binary"
    counting_options = ("binarize",)

    binarize: float | None = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.binarize is not None:
            self.check_number("binarize", 0)

    def fixed_layout(self, schema: Schema) -> Layout:
        self.smoothing(schema)
        return {"binary": SumCounter("binary", None if self.binarize is None else float(self.binarize))}

    def parts(self, model: Model) -> list[Part]:
        counter, sums = _summed(model, "binary")
        if (sums.sums < 0).any():
            raise DataError("Negative values in data cannot be presences. Set binarize to a threshold.")
        alpha, known = self.smoothing(model.schema), np.ones(sums.width, bool)
        return [bernoulli(counter, sums.sums, sums.missing, model.tally.totals, alpha, known)]


@dataclass(frozen=True, kw_only=True, eq=False)
class CategoricalSpec(SmoothedSpec):
    """The options of `tallybayes.CategoricalNB`."""

    name = title = "CategoricalNB"
    kind = "category"

    min_categories: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_number("alpha", 0)
        least = np.asarray(1 if self.min_categories is None else self.min_categories)
        if least.dtype.kind not in "iu" or (least < 1).any():
            raise OptionError(
                "'min_categories' should have integral type and be at least 1: {min_categories!r}.",
                min_categories=self.min_categories,
            )

    def fixed_layout(self, schema: Schema) -> Layout:
        if np.shape(self.min_categories) not in ((), (schema.n_columns,)):
            raise OptionError(
                "'min_categories' should have shape ({n_columns},) when it is a list.",
                n_columns=schema.n_columns,
            )
        return {"category": CellCounter(Categories())}

    def notes(self, model: Model) -> list[str]:
        if self.min_categories is None or model.schema.columns[0].coded:
            return super().notes(model)
        unused = Message("min_categories was not used: it needs every column to be numbered 0, 1, 2, ...")
        return [*super().notes(model), unused]

    def parts(self, model: Model) -> list[Part]:
        cells = self._sized(model.tally.part("category", Cells).tidy())
        return [value_shares(*features_of(Categories(), cells), self.smoothing(model.schema))]

    def left_out(self, model: Model) -> list[AddScores] | None:
        return left_out(model)

    def _sized(self, cells: Cells) -> Cells:
        """Numbered categories run from 0 to the highest that has a row, or to `min_categories`."""
        least = np.broadcast_to(
            self.min_categories or 0 if np.ndim(self.min_categories) == 0 else self.min_categories,
            len(cells.levels),
        )
        columns = np.repeat(np.arange(len(cells.levels)), np.diff(cells.starts))
        places, seen = np.arange(cells.starts[-1]) - cells.starts[columns], cells.counts.any(axis=0)
        sizes = np.maximum(np.maximum.reduceat(places * seen, cells.starts[:-1]), least).tolist()
        levels = tuple(
            range(n) if isinstance(values, range) else values
            for values, n in zip(cells.levels, sizes, strict=True)
        )
        if levels == cells.levels:
            return cells
        starts = cell_starts(levels)
        counts = empty_counts(len(cells.counts), starts[-1])
        counts[:, (starts[columns] + places)[seen]] = cells.counts[:, seen]
        return Cells(counts, levels)


RECORDS = {
    "gaussian nb": GaussianSpec,
    "multinomial nb": MultinomialSpec,
    "complement nb": ComplementSpec,
    "bernoulli nb": BernoulliSpec,
    "categorical nb": CategoricalSpec,
}
