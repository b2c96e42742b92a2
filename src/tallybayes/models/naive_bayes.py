"""Naive Bayes: every column is a term of its own."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tallybayes.data.schema import Schema
from tallybayes.errors import OptionError
from tallybayes.models.categorical import Shares
from tallybayes.models.classical import ClassicalSpec, counter_of
from tallybayes.models.gaussian import Gaussians
from tallybayes.models.kde import Densities
from tallybayes.models.relevance import best_columns
from tallybayes.scoring.terms import Terms
from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.tallies.coding import Bins, Categories, Grid
from tallybayes.tallies.moments import MomentCounter, Moments
from tallybayes.tallies.statistic import Counter
from tallybayes.tallies.tally import Layout

if TYPE_CHECKING:
    from tallybayes.models.model import Model


@dataclass(frozen=True, kw_only=True, eq=False)
class NaiveBayesSpec(ClassicalSpec):
    """The options of `tallybayes.NaiveBayes`."""

    name = "nb"
    title = "naive Bayes"

    numeric: str = "gaussian"
    ddof: int = 1
    shrink: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_choice("numeric", "gaussian", "kde", "bins")
        self.check_choice("ddof", 0, 1)
        self.check_number("shrink", 0)
        if self.numeric != "bins" and not isinstance(self.bins, str):
            raise OptionError(f"bins applies only where numeric is 'bins', and it is {self.numeric!r}.")
        if self.numeric != "gaussian" and (self.ddof, self.shrink) != (1, 0):
            raise OptionError(
                f"ddof and shrink apply only where numeric is 'gaussian', and it is {self.numeric!r}."
            )

    @property
    def keeps_sparse(self) -> bool:
        return self.numeric == "gaussian"

    def fixed_layout(self, schema: Schema) -> Layout | None:
        needs_edges = schema.width("numeric") and (self.numeric != "gaussian" or self.keep is not None)
        return None if needs_edges else self.layout(schema)

    def layout(self, schema: Schema, bins: Bins | None = None, ranking: Bins | None = None) -> Layout:
        """What to count. Numbers are scored in `bins` if any are given, and ranked in the bins `ranking`."""
        layout: dict[str, Counter] = {}
        if schema.width("numeric"):
            layout["numeric"] = MomentCounter() if bins is None else CellCounter(bins)
        if ranking is not None:
            layout["ranking"] = CellCounter(ranking)
        if schema.width("category"):
            layout["category"] = CellCounter(Categories())
        return layout | self.bag_layout(schema)

    def terms(self, model: Model) -> list[Terms]:
        schema, tally, kept = model.schema, model.tally, {}
        if self.keep is not None:
            ranked = {"numeric": "ranking" if "ranking" in tally.parts else "numeric", "category": "category"}
            tallies = {
                block: tally.part(name, Cells) for block, name in ranked.items() if name in tally.parts
            }
            kept = dict(
                zip(tallies, best_columns(list(tallies.values()), self.keep, self.keep_by), strict=True)
            )
        terms: list[Terms] = []
        if schema.width("numeric") and self.numeric == "gaussian":
            moments = tally.part("numeric", Moments)
            terms.append(
                Gaussians(schema, moments, ddof=self.ddof, shrink=self.shrink, columns=kept.get("numeric"))
            )
        for block in ("numeric", "category"):
            if isinstance(model.layout.get(block), CellCounter):
                coding, cells = counter_of(model, block, CellCounter).coding, tally.part(block, Cells)
                if isinstance(coding, Grid):
                    terms.append(Densities(schema, coding, cells, self.alpha, kept.get(block)))
                else:
                    terms.append(Shares(schema, coding, cells, self.alpha, kept.get(block)))
        return terms + self.bag_terms(model)
