"""AODE: each column in turn is the parent of all the others, and the results are averaged (Webb et al., 2005)."""

from dataclasses import dataclass

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.messages import Message
from tallybayes.models.dependent import DependentSpec, candidates_of, pairs_with
from tallybayes.models.naive.categorical import value_shares, value_totals
from tallybayes.scoring.description import Average, Fractions, Part
from tallybayes.scoring.features import Features
from tallybayes.scoring.parent_tables import table_bytes
from tallybayes.scoring.smoothing import log, smoothed_share
from tallybayes.tallies.coding import Discrete
from tallybayes.tallies.pairs import Pairs
from tallybayes.tallies.relevance import column_relevance
from tallybayes.tallies.tally import group_rows
from tallybayes.training.executor import Threads
from tallybayes.training.model import Model


@dataclass(frozen=True, kw_only=True, eq=False)
class AodeSpec(DependentSpec):
    """The options of `tallybayes.AODE`."""

    name = "aode"
    title = "AODE"

    min_parent_count: float = 1
    weighted: bool = False
    memory_mb: float = 1024

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_number("min_parent_count", 0)
        self.check_choice("weighted", True, False)
        self.check_number("memory_mb", 0)

    def choose_pairs(
        self, coding: Discrete, sample: Batch, ranked: np.ndarray, sizes: np.ndarray, threads: Threads
    ) -> tuple[np.ndarray, np.ndarray]:
        """The parents are the most informative columns whose tables fit in memory."""
        budget, n_classes = self.memory_mb * 2**20, len(group_rows(sample)[0])
        chosen, n_cells, in_parents = [], int(sizes.sum()), 0
        for column, size in zip(ranked.tolist(), sizes[ranked].tolist(), strict=True):
            cost = table_bytes(n_classes, size, n_cells, n_cells - size - in_parents)
            if cost <= budget:
                chosen.append(column)
                budget, in_parents = budget - cost, in_parents + size
        parents = np.sort(np.array(chosen, np.int64))
        return parents, pairs_with(parents, len(sizes))

    def pair_parts(self, model: Model, features: Features, pairs: Pairs) -> list[Part]:
        counts = pairs.singles.counts
        totals = model.tally.totals
        j = np.repeat(np.arange(len(features)), features.sizes)
        (present, n_values), n_classes = value_totals(features, counts), np.count_nonzero(totals)
        n_shared = n_values.clip(1)
        # WAODE spreads `alpha` rows over a table, where AODE gives them to each of its cells.
        child_alpha = self.alpha / n_shared if self.weighted else np.full(len(features), float(self.alpha))
        parent_alpha = child_alpha / n_classes if self.weighted else child_alpha
        is_frequent = features.known & (counts.sum(axis=0) >= self.min_parent_count)
        information = column_relevance(pairs.singles)[j] if self.weighted else 1.0
        return [
            Average(
                naive=value_shares(features, counts, self.alpha),
                parents=model.learned.candidates,
                weights=is_frequent * np.where(information > 1e-14, information, 0.0),
                joint=Fractions(counts, present.sum(axis=0)[j], parent_alpha[j], n_classes * n_shared[j]),
                pairs=pairs,
                alpha=child_alpha,
                n_values=n_values,
                log_prior=log(smoothed_share(totals, totals.sum(), self.alpha, n_classes)),
            )
        ]

    def notes(self, model: Model) -> list[str]:
        parents, n_columns = candidates_of(model)
        trimmed = Message(
            "To stay within {memory_mb:g} MB, AODE uses the {n:,} most informative of {n_columns:,} "
            "columns as parents. Every column is still a child.",
            memory_mb=self.memory_mb,
            n=len(parents),
            n_columns=n_columns,
        )
        return [trimmed] * (len(parents) < n_columns)
