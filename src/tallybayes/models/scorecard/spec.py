"""The scorecard's options, and how its log odds become whole points."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tallybayes.data.blocks import Levels
from tallybayes.data.overview import listed
from tallybayes.data.source import Source
from tallybayes.errors import ModelError, OptionError, Setting
from tallybayes.messages import Message
from tallybayes.models.additive.monotonic import check_constraints
from tallybayes.models.scorecard import fitting
from tallybayes.models.scorecard.edges import CANDIDATES
from tallybayes.models.scorecard.lines import LINES, CardLines
from tallybayes.models.scorecard.regression import LogOdds
from tallybayes.scoring.decisions import place_of
from tallybayes.scoring.description import Description, Part, Points, Table, Tables
from tallybayes.scoring.features import CATEGORY
from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.training.executor import Executor
from tallybayes.training.model import Model, Spec


def cannot_change() -> ModelError:
    """The refusal to update, forget or merge."""
    return ModelError(
        "A scorecard's points are fitted together, so it cannot learn more rows, forget or merge. Fit again on the "
        "rows that it should know. `train --like OLD` or `fit(X, y, like=old)` keeps its bins."
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class ScorecardSpec(Spec):
    """The options of `tallybayes.Scorecard`."""

    name = "scorecard"
    title = Message("a scorecard")
    counting_options = (*Spec.counting_options, "max_bins", "monotonic_cst")
    is_incremental = False

    max_bins: int = 6
    base_points: float = 600
    base_odds: float = 50
    pdo: float = 20
    monotonic_cst: Any = "auto"
    good: Any = None
    """The class that more points speak for. By default, the commoner."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_number("max_bins", 2, CANDIDATES, whole=True)
        self.check_number("base_points", -1e6, 1e6)
        self.check_number("base_odds", 1e-6, 1e6)
        self.check_number("pdo", 1, 1e6)
        if isinstance(self.monotonic_cst, str):
            self.check_choice("monotonic_cst", "auto", "none")
        else:
            check_constraints(self.monotonic_cst)
        if self.calibration is not None:
            raise OptionError(
                "A scorecard's probability follows from its points, so it takes no {option}.",
                option=Setting("calibration"),
            )

    def fit(self, source: Source, executor: Executor) -> Model:
        return fitting.fit(self, source, executor).ready()

    def fit_like(self, model: Model, source: Source, executor: Executor) -> Model:
        return fitting.fit_like(model, _lines(model), source, executor).ready()

    def update(self, model: Model, source: Source, executor: Executor) -> Model:
        raise cannot_change()

    def forget(self, model: Model, source: Source, executor: Executor) -> Model:
        raise cannot_change()

    def merge(self, largest: Model, models: Sequence[Model]) -> Model:
        raise cannot_change()

    def parts(self, model: Model) -> list[Part]:
        card, counts, good = _lines(model), model.tally.part(LINES, Cells), self._good(model)
        scores = np.zeros((2, card.starts[-1]))
        scores[good] = np.rint(self._exact_points(model)) * self._factor + 0.0
        tables = [
            Table((card.axis(f),), scores[:, card.starts[f] : card.starts[f + 1]], counts.column(f)[:, 1:])
            for f in range(len(card.lines))
        ]
        return [Tables.of(card.features, tables)] if tables else []

    def describe(self, model: Model) -> Description:
        plain, good, exact = super().describe(model), self._good(model), self._exact_points(model)
        if not np.isfinite(plain.bias).all():
            raise OptionError("A scorecard needs a prior above zero for both classes.")
        log_odds = (plain.bias[1] - plain.bias[0] + model.learned.bias) * (1 if good else -1)
        even = self.base_points - math.log(self.base_odds) / self._factor
        # What rounding takes from the average row is given back in the points that every row starts with.
        rows = np.delete((counts := model.tally.part(LINES, Cells)).counts.sum(axis=0), counts.starts[:-1])
        start = round(even + log_odds / self._factor + rows @ (exact - np.rint(exact)) / plain.totals.sum())
        return replace(
            plain,
            bias=np.where(np.arange(2) == good, (start - even) * self._factor, 0.0),
            bias_name="prior and bias",
            bias_fractions=None,
            points=Points(good, self._factor, start, even),
        )

    @property
    def _factor(self) -> float:
        """The log odds of one point."""
        return math.log(2) / self.pdo

    def _good(self, model: Model) -> int:
        totals = model.tally.totals
        return int(totals[1] >= totals[0]) if self.good is None else place_of(self.good, model.classes)

    def _exact_points(self, model: Model) -> np.ndarray:
        return model.learned.lines / self._factor * (1 if self._good(model) else -1)

    def known_levels(self, model: Model) -> dict[str, Levels]:
        features, names = _lines(model).features, model.schema.features("category")
        columns = zip(features.columns[features.blocks == CATEGORY].tolist(), features.values, strict=True)
        return {names[column]: values for column, values in columns if isinstance(values, tuple)}

    def notes(self, model: Model) -> list[str]:
        notes: list[str] = []
        if texts := model.schema.features("text"):
            notes.append(
                Message(
                    "Left out {names}: a scorecard reads no text. For a column of a few values, say {fix}.",
                    names=listed(texts),
                    fix=Setting("kinds", {texts[0]: "category"}),
                )
            )
        if not _lines(model).lines:
            notes.append(
                Message("No column clearly tells the classes apart, so every row gets the same points.")
            )
        return notes

    def fits(self, model: Model) -> bool:
        counter, learned = model.layout.get(LINES), model.learned
        return (
            isinstance(counter, CellCounter)
            and isinstance(counter.coding, CardLines)
            and isinstance(learned, LogOdds)
            and len(model.classes) == 2
            and model.tally.part(LINES, Cells).levels == counter.coding.levels
            and learned.lines.shape == counter.coding.variances.shape
            and bool(np.isfinite(learned.bias + learned.lines.sum()))
        )


def _lines(model: Model) -> CardLines:
    lines = model.counter(LINES, CellCounter).coding
    assert isinstance(lines, CardLines)
    return lines


RECORDS = {"scorecard": ScorecardSpec, "scorecard lines": CardLines, "scorecard log odds": LogOdds}
