"""What AODE and TAN share: columns that depend on one other column besides the class."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.overview import listed
from tallybayes.errors import OptionError
from tallybayes.messages import Message
from tallybayes.models.naive.categorical import features_of
from tallybayes.models.naive.classical import ClassicalSpec
from tallybayes.scoring.description import Part
from tallybayes.scoring.features import Features
from tallybayes.tallies.cells import Cells
from tallybayes.tallies.coding import Discrete
from tallybayes.tallies.pairs import PairCounter, Pairs
from tallybayes.tallies.relevance import best, column_relevance
from tallybayes.tallies.tally import Layout, group_rows
from tallybayes.training.binning import learn_bins
from tallybayes.training.executor import Threads
from tallybayes.training.model import Model


@dataclass(frozen=True, eq=False)
class Structure:
    """What was chosen from the sample besides the bins and the pairs."""

    candidates: np.ndarray
    """The coded columns that may be parents."""


@dataclass(frozen=True, kw_only=True, eq=False)
class DependentSpec(ClassicalSpec):
    """The options of the models that count pairs of columns. Numbers are put in bins first."""

    prior: Any = "smoothed"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.alpha == 0:
            raise OptionError(
                "{model} needs an alpha above 0, because most pairs of values never occur.", model=self.title
            )

    @abstractmethod
    def choose_pairs(
        self, coding: Discrete, sample: Batch, ranked: np.ndarray, sizes: np.ndarray, threads: Threads
    ) -> tuple[np.ndarray, np.ndarray]:
        """The columns that may be parents, and the (parent, child) pairs to count.

        `ranked` has the coded columns with the most informative first, and `sizes` their numbers of cells.
        """

    def learn_layout(self, sample: Batch, threads: Threads) -> tuple[Layout, Structure | None]:
        bins, groups = learn_bins(self.bins, sample, threads), group_rows(sample)[1]
        is_used = np.append(bins.sizes > 0, np.ones(sample.schema.width("category"), bool))
        others = self.linear_layout(sample.schema)
        if not is_used.any():
            return others, None
        coding = Discrete(bins, np.flatnonzero(is_used))
        cells = Cells.of(coding.code(sample), groups).tidy()
        if self.keep is not None:
            coding = Discrete(bins, coding.columns[best(column_relevance(cells, self.keep_by), self.keep)])
            cells = Cells.of(coding.code(sample), groups).tidy()
        ranked = np.argsort(-column_relevance(cells).round(12), kind="stable")
        parents, pairs = self.choose_pairs(coding, sample, ranked, np.diff(cells.starts), threads)
        return {"pairs": PairCounter(coding, pairs.astype(np.int32)), **others}, Structure(parents)

    @abstractmethod
    def pair_parts(self, model: Model, features: Features, pairs: Pairs) -> list[Part]:
        """The parts for the binned and category columns."""

    def parts(self, model: Model) -> list[Part]:
        if "pairs" not in model.layout:
            return self.linear_parts(model)
        coding, pairs = model.counter("pairs", PairCounter).coding, model.tally.part("pairs", Pairs)
        return self.pair_parts(model, features_of(coding, pairs.singles)[0], pairs) + self.linear_parts(model)

    def fits(self, model: Model) -> bool:
        candidates, n_columns = candidates_of(model)
        return bool(((candidates >= 0) & (candidates < n_columns)).all())

    def remarks(self, model: Model) -> list[str]:
        names, used = model.schema.features("numeric"), set()
        if "pairs" in model.layout:
            used = set(model.counter("pairs", PairCounter).coding.columns.tolist())
        uncut = [name for j, name in enumerate(names) if j not in used]
        if not uncut or self.keep is not None:
            return []
        return [
            Message(
                "No cut tells the classes apart in {names}, so {model} gets nothing from there.",
                names=listed(uncut, 5),
                model=self.title,
            )
        ]


def candidates_of(model: Model) -> tuple[np.ndarray, int]:
    """The columns that may be parents, and how many coded columns there are."""
    if "pairs" not in model.layout:
        return np.empty(0, np.int64), 0
    return model.learned.candidates, len(model.counter("pairs", PairCounter).coding.columns)


def pairs_with(parents: np.ndarray, n_columns: int) -> np.ndarray:
    """Every pair that has a parent in it, once."""
    columns = np.arange(n_columns)
    slots, children = np.nonzero((columns > parents[:, None]) | ~np.isin(columns, parents))
    return np.stack([parents[slots], children], axis=1)
