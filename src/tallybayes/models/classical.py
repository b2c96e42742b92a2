"""What naive Bayes, AODE and TAN share: their options, and the naive terms of texts, counts and binary columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from tallybayes.data.schema import Label, Schema
from tallybayes.errors import DataError, OptionError
from tallybayes.models.bags import ColumnItems, WordItems
from tallybayes.models.bernoulli import Bernoulli
from tallybayes.models.multinomial import Multinomial, is_frequent
from tallybayes.models.prior import prior_shares
from tallybayes.models.relevance import MEASURES, best, item_relevance
from tallybayes.models.spec import Spec
from tallybayes.scoring.terms import Terms
from tallybayes.tallies.statistic import Counter
from tallybayes.tallies.sums import SumCounter, Sums
from tallybayes.tallies.words import WordCounter, WordCounts

if TYPE_CHECKING:
    from tallybayes.models.model import Model

MOST_BINS = 1000
FEW_ROWS = 30


@dataclass(frozen=True, kw_only=True, eq=False)
class ClassicalSpec(Spec):
    """The options of the models that multiply smoothed probabilities."""

    counting_options = (*Spec.counting_options, "bins", "keep", "keep_by", "numeric", "memory_mb")

    alpha: float = 1.0
    bins: Any = "mdl"
    keep: int | None = None
    keep_by: str = "mi"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_number("alpha", 0)
        self.check_choice("keep_by", *MEASURES)
        if self.keep is not None:
            self.check_number("keep", 1, whole=True)
        elif self.keep_by != "mi":
            raise OptionError("keep_by says how to rank the columns to keep, so it needs keep too.")
        for rule in self.bins.values() if isinstance(self.bins, Mapping) else [self.bins]:
            _check_bins(rule)

    def prior_shares(self, totals: np.ndarray, classes: Sequence[Label]) -> np.ndarray:
        return prior_shares(totals, classes, self.prior, self.alpha, self.class_weight)

    def notes_of_update(self, before: Model, after: Model) -> list[str]:
        has_bins = before.schema.width("numeric") and self.fixed_layout(before.schema) is None
        is_given = not isinstance(self.bins, str | Integral)
        if has_bins and not is_given and before.tally.totals.sum() < FEW_ROWS <= after.tally.totals.sum():
            return [
                f"The numbers' bins were learned from fewer than {FEW_ROWS} rows, and updates do not change them. "
                "Fit again on all the rows, or start with a larger batch."
            ]
        return []

    def bag_layout(self, schema: Schema) -> dict[str, Counter]:
        """The counters of the count, binary and text columns."""
        layout: dict[str, Counter] = {}
        if schema.width("count") == 1:
            raise DataError(
                f"Column {schema.features('count')[0]!r} is the only count column (1 feature(s)). Counts say how a "
                "row's total is shared among several columns, so one alone tells nothing. Give it the kind numeric."
            )
        if schema.width("count"):
            layout["count"] = SumCounter("count")
        if schema.width("binary"):
            layout["binary"] = SumCounter("binary", threshold=0.0)
        for column in range(schema.width("text")):
            layout[f"text {column}"] = WordCounter.of(schema, column, self.ngrams, self.clean)
        return layout

    def bag_terms(self, model: Model) -> list[Terms]:
        """One term for the count columns, one for the binary ones, and one for each text."""
        terms: list[Terms] = []
        for name, counter in model.layout.items():
            if isinstance(counter, WordCounter):
                words = model.tally.part(name, WordCounts)
                if self.keep is not None:
                    words = words.tidy()  # So that ties fall the same way, whatever order the rows came in.
                items = WordItems(model.schema, counter, words.vocabulary)
                kept = self._kept(words.counts, words.counts.sum(axis=1), self.min_count)
                terms.append(Multinomial(items, words.counts, self.alpha, self.min_count, kept))
            elif isinstance(counter, SumCounter):
                sums, columns = model.tally.part(name, Sums), ColumnItems(model.schema, counter)
                min_count = self.min_count if self.min_count > 1 else 0  # A column exists, seen or not.
                if counter.block == "count":
                    kept = self._kept(sums.sums, sums.sums.sum(axis=1), min_count)
                    terms.append(Multinomial(columns, sums.sums, self.alpha, min_count, kept))
                else:
                    kept = self._kept(sums.sums, model.tally.totals, 0)
                    terms.append(Bernoulli(columns, sums, model.tally.totals, self.alpha, kept))
        return terms

    def _kept(self, counts: np.ndarray, totals: np.ndarray, min_count: int) -> np.ndarray | None:
        if self.keep is None:
            return None
        scores = item_relevance(counts, totals[:, None], self.keep_by)
        return best(np.where(is_frequent(counts.sum(axis=0), min_count), scores, -1), self.keep)


def _check_bins(rule: Any) -> None:
    if isinstance(rule, str | Integral):
        is_sound = rule == "mdl" or (isinstance(rule, Integral) and 2 <= int(rule) <= MOST_BINS)
    else:
        edges = np.asarray(rule)
        is_sound = bool(
            edges.ndim == 1
            and edges.dtype.kind in "iuf"
            and np.isfinite(edges).all()
            and (np.diff(edges.astype(float)) > 0).all()
        )
    if not is_sound:
        raise OptionError(
            f"bins must be 'mdl', a number of bins from 2 to {MOST_BINS}, a list of rising edges, or a mapping "
            f"from column names to those; not {rule!r}."
        )


C = TypeVar("C", bound=Counter)


def counter_of(model: Model, name: str, kind: type[C]) -> C:
    """The counter of that name in a model's layout."""
    counter = model.layout[name]
    assert isinstance(counter, kind)
    return counter
