"""What AODE and TAN share: columns that depend on one other column besides the class."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tallybayes.data.overview import listed
from tallybayes.errors import OptionError
from tallybayes.models.classical import ClassicalSpec, counter_of
from tallybayes.scoring.terms import Terms
from tallybayes.tallies.coding import Discrete
from tallybayes.tallies.pairs import PairCounter, Pairs

if TYPE_CHECKING:
    from tallybayes.models.model import Model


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
                f"{self.title} needs an alpha above 0, because most pairs of values never occur."
            )

    @abstractmethod
    def pair_terms(self, model: Model, coding: Discrete, pairs: Pairs) -> list[Terms]:
        """The terms of the binned and category columns."""

    def terms(self, model: Model) -> list[Terms]:
        if "pairs" not in model.layout:
            return self.bag_terms(model)
        coding, pairs = counter_of(model, "pairs", PairCounter).coding, model.tally.part("pairs", Pairs)
        return self.pair_terms(model, coding, pairs) + self.bag_terms(model)

    def fits(self, model: Model) -> bool:
        candidates, n_columns = candidates_of(model)
        return bool(((candidates >= 0) & (candidates < n_columns)).all())

    def remarks(self, model: Model) -> list[str]:
        names, used = model.schema.features("numeric"), set()
        if "pairs" in model.layout:
            used = set(counter_of(model, "pairs", PairCounter).coding.columns.tolist())
        uncut = [name for j, name in enumerate(names) if j not in used]
        if not uncut or self.keep is not None:
            return []
        return [
            f"No cut tells the classes apart in {listed(uncut, 5)}, so {self.title} gets nothing from there."
        ]


def candidates_of(model: Model) -> tuple[np.ndarray, int]:
    """The columns that may be parents, and how many coded columns there are."""
    if "pairs" not in model.layout:
        return np.empty(0, np.int64), 0
    return model.learned.candidates, len(counter_of(model, "pairs", PairCounter).coding.columns)
