"""TAN: the columns form a tree, and each depends on its parent there (Friedman et al., 1997)."""

from dataclasses import dataclass, replace

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.messages import Message
from tallybayes.models.dependent import DependentSpec, candidates_of
from tallybayes.models.naive.categorical import value_shares, value_totals
from tallybayes.models.tan.tree import link_strengths, spanning_tree, tree_columns
from tallybayes.scoring.description import Axis, Fractions, Part, Table, Tables
from tallybayes.scoring.features import Features
from tallybayes.scoring.smoothing import log_laplace
from tallybayes.tallies.coding import Discrete
from tallybayes.tallies.pairs import Pairs
from tallybayes.tallies.tally import group_rows
from tallybayes.training.executor import Threads
from tallybayes.training.model import Model


@dataclass(frozen=True, kw_only=True, eq=False)
class TanSpec(DependentSpec):
    """The options of `tallybayes.TAN`."""

    name = "tan"
    title = "TAN"

    alpha: float = 0.5

    def choose_pairs(
        self, coding: Discrete, sample: Batch, ranked: np.ndarray, sizes: np.ndarray, threads: Threads
    ) -> tuple[np.ndarray, np.ndarray]:
        linked = tree_columns(ranked, sizes, group_rows(sample)[1])
        strengths = link_strengths(replace(coding, columns=coding.columns[linked]), sample, threads)
        return linked, linked[spanning_tree(strengths)]

    def pair_parts(self, model: Model, features: Features, pairs: Pairs) -> list[Part]:
        roots, cells = features.take(~np.isin(np.arange(len(features)), pairs.pairs[:, 1]))
        naive = value_shares(roots, pairs.singles.counts[:, cells], self.alpha)
        return [naive, branches(features, pairs, self.alpha)] if len(pairs.pairs) else [naive]

    def notes(self, model: Model) -> list[str]:
        linked, n_columns = candidates_of(model)
        trimmed = Message(
            "TAN's tree links the {n:,} most informative of {n_columns:,} columns. The others are too "
            "many, or have too many values, and depend on the class alone.",
            n=len(linked),
            n_columns=n_columns,
        )
        return [trimmed] * (len(linked) < n_columns)


def branches(features: Features, pairs: Pairs, alpha: float) -> Tables:
    """P(child's value | class, parent's value). Where the parent is missing or unseen, P(child's value | class)."""
    n_values, tables, denominators = value_totals(features, pairs.singles.counts)[1], [], []
    for pair, (parent, child) in enumerate(pairs.pairs.tolist()):
        counts = pairs.table(pair).copy()
        counts[:, 0] = pairs.singles.column(child)
        totals = counts[:, :, 1:].sum(axis=2, keepdims=True)
        scores = log_laplace(counts, totals, alpha, n_values[child]) * features.known[features.cells(child)]
        tables.append(Table((Axis(parent, unseen=0), Axis(child)), scores, counts, kind="conditional"))
        denominators.append(np.repeat(totals[:, :, 0], counts.shape[2], axis=1))
    packed = Tables.of(features, tables)
    by_cell = np.repeat(n_values[pairs.pairs[:, 1]], np.diff(packed.starts))
    return replace(packed, fractions=Fractions(packed.counts, np.hstack(denominators), alpha, by_cell))
