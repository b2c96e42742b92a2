"""Naive Bayes: every column is a term of its own."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.schema import Schema
from tallybayes.errors import OptionError
from tallybayes.messages import Message
from tallybayes.models.naive.categorical import features_of, value_shares
from tallybayes.models.naive.classical import ClassicalSpec
from tallybayes.models.naive.gaussian import FLOOR, VarianceRule, gaussians
from tallybayes.models.naive.kde import densities
from tallybayes.models.naive.left_out import AddScores, left_out
from tallybayes.scoring.description import Part
from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.tallies.coding import Bins, Categories, Grid
from tallybayes.tallies.moments import MomentCounter, Moments
from tallybayes.tallies.relevance import best_columns
from tallybayes.tallies.statistic import Counter
from tallybayes.tallies.tally import Layout, Tally
from tallybayes.training.binning import learn_bins, learn_grid
from tallybayes.training.executor import Threads
from tallybayes.training.model import Model

RANKING_BINS = 10
"""Numbers that are not scored in bins are ranked, for `keep`, in this many quantile bins."""


@dataclass(frozen=True, kw_only=True, eq=False)
class NaiveBayesSpec(ClassicalSpec):
    """The options of `tallybayes.NaiveBayes`."""

    name = "nb"
    title = Message("naive Bayes")
    is_naive = True

    numeric: str = "gaussian"
    ddof: int = 1
    shrink: float = 0.0
    presence: bool = False
    variance_floor: float = field(default=FLOOR, repr=False)
    """No option, but saved with the model, since its predictions depend on it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_choice("numeric", "gaussian", "kde", "bins")
        self.check_choice("ddof", 0, 1)
        self.check_number("shrink", 0)
        self.check_choice("presence", True, False)
        if self.numeric != "bins" and not isinstance(self.bins, str):
            raise OptionError(
                "bins applies only where numeric is 'bins', and it is {numeric!r}.", numeric=self.numeric
            )
        if self.numeric != "gaussian" and (self.ddof, self.shrink) != (1, 0):
            raise OptionError(
                "ddof and shrink apply only where numeric is 'gaussian', and it is {numeric!r}.",
                numeric=self.numeric,
            )

    def fixed_layout(self, schema: Schema) -> Layout | None:
        needs_edges = schema.width("numeric") and (self.numeric != "gaussian" or self.keep is not None)
        return None if needs_edges else self.layout(schema)

    def smooths(self, schema: Schema) -> bool:
        counted = (
            schema.width("category") + schema.width("text") + schema.width("count") + schema.width("binary")
        )
        return self.numeric != "gaussian" or counted > 0

    def learn_layout(self, sample: Batch, threads: Threads) -> tuple[Layout, None]:
        if self.numeric == "bins":
            return self.layout(sample.schema, learn_bins(self.bins, sample, threads)), None
        grid = learn_grid(sample, threads) if self.numeric == "kde" else None
        ranking = None if self.keep is None else learn_bins(RANKING_BINS, sample, threads)
        return self.layout(sample.schema, grid, ranking), None

    def layout(self, schema: Schema, bins: Bins | None = None, ranking: Bins | None = None) -> Layout:
        """What to count. Numbers are scored in `bins` if any are given, and ranked in the bins `ranking`."""
        layout: dict[str, Counter] = {}
        if schema.width("numeric"):
            layout["numeric"] = MomentCounter() if bins is None else CellCounter(bins)
        if ranking is not None:
            layout["ranking"] = CellCounter(ranking)
        if schema.width("category"):
            layout["category"] = CellCounter(Categories())
        return layout | self.linear_layout(schema, bool(self.presence))

    def parts(self, model: Model) -> list[Part]:
        parts: list[Part] = []
        for block, kept in self._kept_columns(model.tally).items():
            if kept is not None and not kept.any():
                continue
            if isinstance(model.layout[block], MomentCounter):
                parts.append(gaussians(model.tally.part(block, Moments), self._variance_rule, kept))
                continue
            coding, cells = model.counter(block, CellCounter).coding, model.tally.part(block, Cells)
            if isinstance(coding, Grid):
                parts.append(densities(coding, cells, self.alpha, self.variance_floor, kept))
            else:
                parts.append(value_shares(*features_of(coding, cells, kept), self.alpha))
        return parts + self.linear_parts(model)

    def _kept_columns(self, tally: Tally) -> Mapping[str, np.ndarray | None]:
        """For the numbers and the categories, the columns that `keep` keeps. None means all."""
        blocks = [block for block in ("numeric", "category") if block in tally.parts]
        if self.keep is None:
            return dict.fromkeys(blocks)
        names = ["ranking" if block == "numeric" and "ranking" in tally.parts else block for block in blocks]
        kept = best_columns([tally.part(name, Cells) for name in names], self.keep, self.keep_by)
        return dict(zip(blocks, kept, strict=True))

    @property
    def _variance_rule(self) -> VarianceRule:
        return VarianceRule(float(self.ddof), float(self.shrink), 0.0, self.variance_floor)

    def left_out(self, model: Model) -> list[AddScores] | None:
        return left_out(model, self._variance_rule) if self.keep is None and not self.presence else None


RECORDS = {"naive bayes": NaiveBayesSpec}
