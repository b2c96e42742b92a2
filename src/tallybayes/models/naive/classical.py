"""What naive Bayes, AODE and TAN share: their options, and the naive terms of texts, counts and binary columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from tallybayes.data.schema import Label, Schema
from tallybayes.errors import DataError, OptionError
from tallybayes.messages import Message
from tallybayes.models.naive.counts import bernoulli, frequent, multinomial
from tallybayes.scoring.description import Part
from tallybayes.tallies.relevance import MEASURES, best, item_relevance
from tallybayes.tallies.statistic import Counter
from tallybayes.tallies.sums import SumCounter, Sums
from tallybayes.tallies.vocabulary import Vocabulary
from tallybayes.tallies.words import WordCounter, WordCounts
from tallybayes.training.model import Model, Spec
from tallybayes.training.prior import prior_shares

MOST_BINS = 1000
FEW_ROWS = 30


@dataclass(frozen=True, kw_only=True, eq=False)
class ClassicalSpec(Spec):
    """The options of the models that multiply smoothed probabilities."""

    counting_options = (*Spec.counting_options, "bins", "keep", "keep_by", "numeric", "memory_mb", "presence")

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

    def smooths(self, schema: Schema) -> bool:
        return True

    def notes_of_update(self, before: Model, after: Model) -> list[str]:
        has_bins = before.schema.width("numeric") and self.fixed_layout(before.schema) is None
        is_given = not isinstance(self.bins, str | Integral)
        if has_bins and not is_given and before.tally.totals.sum() < FEW_ROWS <= after.tally.totals.sum():
            return [
                Message(
                    "The numbers' bins were learned from fewer than {n} rows, and updates do not change "
                    "them. Fit again on all the rows, or start with a larger batch.",
                    n=FEW_ROWS,
                )
            ]
        return []

    def linear_layout(self, schema: Schema, presence: bool = False) -> dict[str, Counter]:
        """The counters of the count, binary and text columns."""
        layout: dict[str, Counter] = {}
        if schema.width("count") == 1:
            raise DataError(
                "Column {name!r} is the only count column (1 feature(s)). Counts say how a row's total "
                "is shared among several columns, so one alone tells nothing. Give it the kind numeric.",
                name=schema.features("count")[0],
            )
        if schema.width("count"):
            layout["count"] = SumCounter("count")
        if schema.width("binary"):
            layout["binary"] = SumCounter("binary", threshold=0.0)
        for column in range(schema.width("text")):
            counter = WordCounter.of(schema, column, self.ngrams, self.clean)
            layout[f"text {column}"] = replace(counter, presence=presence)
        return layout

    def linear_parts(self, model: Model) -> list[Part]:
        """One part for the count columns, one for the binary ones, and one for each text."""
        parts: list[Part] = []
        tally = model.tally
        for name, counter in model.layout.items():
            if isinstance(counter, WordCounter):
                words = tally.part(name, WordCounts)
                if self.keep is not None:
                    words = words.tidy()  # So that ties fall the same way, whatever order the rows came in.
                counts, vocabulary = words.counts, words.vocabulary
                if counter.presence:
                    known = frequent(counts.sum(axis=0), counter, self.min_count, self.alpha)
                    known = self._best(counts, tally.totals, known)
                    parts.append(bernoulli(counter, counts, 0.0, tally.totals, self.alpha, known, vocabulary))
                else:
                    parts.append(self._multinomial(counter, counts, vocabulary))
            elif isinstance(counter, SumCounter) and counter.block == "count":
                parts.append(self._multinomial(counter, tally.part(name, Sums).sums))
            elif isinstance(counter, SumCounter):
                sums = tally.part(name, Sums)
                known = self._best(sums.sums, tally.totals, np.ones(sums.width, bool))
                parts.append(bernoulli(counter, sums.sums, sums.missing, tally.totals, self.alpha, known))
        return parts

    def _multinomial(
        self, counter: WordCounter | SumCounter, counts: np.ndarray, words: Vocabulary | None = None
    ) -> Part:
        known = frequent(counts.sum(axis=0), counter, self.min_count, self.alpha)
        return multinomial(counter, counts, self.alpha, self._best(counts, counts.sum(axis=1), known), words)

    def _best(self, counts: np.ndarray, totals: np.ndarray, known: np.ndarray) -> np.ndarray:
        """The known items that `keep` keeps."""
        if self.keep is None:
            return known
        return known & best(
            np.where(known, item_relevance(counts, totals[:, None], self.keep_by), -1), self.keep
        )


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
            "bins must be 'mdl', a number of bins from 2 to {limit}, a list of rising edges, or a "
            "mapping from column names to those; not {rule!r}.",
            limit=MOST_BINS,
            rule=rule,
        )
