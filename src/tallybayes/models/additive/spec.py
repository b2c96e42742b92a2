"""The default model's options, and how what it learned compiles."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tallybayes.data.blocks import Levels
from tallybayes.data.source import Source
from tallybayes.messages import Message, plural
from tallybayes.models.additive import fitting, updating, words
from tallybayes.models.additive.counting import BinnedNumbers
from tallybayes.models.additive.learned import Learned
from tallybayes.models.additive.monotonic import check_constraints
from tallybayes.models.additive.words import TermCounter, TermCounts
from tallybayes.scoring.description import Description, Part
from tallybayes.training.executor import Executor
from tallybayes.training.model import Model, Spec

HIGHEST_ORDER = 12
FEW_ROWS = 100
"""A model that began with fewer rows, and has grown to twice as many, is better fitted again."""


@dataclass(frozen=True, kw_only=True, eq=False)
class TallySpec(Spec):
    """The options of `tallybayes.TallyClassifier`."""

    name = "tally"
    title = Message("the default model")
    counting_options = (*Spec.counting_options, "max_order", "min_count", "monotonic_cst")

    max_order: int = 6
    """The most columns in one rule. 1 gives effects alone, and 2 adds only pairs."""
    monotonic_cst: Any = None
    ngrams: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_number("max_order", 1, HIGHEST_ORDER, whole=True)
        check_constraints(self.monotonic_cst)

    def fit(self, source: Source, executor: Executor) -> Model:
        return fitting.fit(self, source, executor)

    def update(self, model: Model, source: Source, executor: Executor) -> Model:
        return updating.update(model, source, executor)

    def fit_like(self, model: Model, source: Source, executor: Executor) -> Model:
        return updating.fit_like(model, source, executor)

    def forget(self, model: Model, source: Source, executor: Executor) -> Model:
        return updating.forget(model, source, executor)

    def merge(self, largest: Model, models: Sequence[Model]) -> Model:
        return updating.merge(largest, models)

    def parts(self, model: Model) -> list[Part]:
        learned: Learned = model.learned.for_classes(model.classes)
        parts: list[Part] = [*learned.gaussians]
        is_optional = fitting.is_bag_of_words(model.layout, model.schema)
        if learned.tables and (not is_optional or learned.tables.scores.any()):
            parts.insert(0, learned.tables.without_unused_features())
        for name, weights in learned.words.items():
            counter, counts = model.counter(name, TermCounter), model.tally.part(name, TermCounts)
            parts.append(
                weights.linear(counter, counts, model.classes, self.min_count, learned.multipliers[name])
            )
        return parts

    def describe(self, model: Model) -> Description:
        plain = super().describe(model)
        bias = dict(zip(model.learned.classes, model.learned.bias, strict=True))
        added = np.array([bias.get(label, 0.0) for label in model.classes])
        return replace(
            plain, bias=plain.bias + added, bias_name="prior and bias", bias_fractions=None, view="column"
        )

    def known_levels(self, model: Model) -> dict[str, Levels]:
        columns = zip(model.schema.features("category"), model.learned.values, strict=False)
        return {name: values for name, values in columns if isinstance(values, tuple)}

    def notes(self, model: Model) -> list[str]:
        first, now = model.learned.sampled_rows, model.tally.totals.sum() / model.learned.unit
        if first < FEW_ROWS <= now / 2 and model.schema.width("numeric"):
            return [
                plural(
                    "The bins were learned from the first {n} row, and updates do not change them. Fit again on all "
                    "the rows, or start with a larger batch.",
                    "The bins were learned from the first {n} rows, and updates do not change them. Fit again on all "
                    "the rows, or start with a larger batch.",
                    first,
                )
            ]
        return []

    def fits(self, model: Model) -> bool:
        learned = model.learned
        texts = {name for name, counter in model.layout.items() if isinstance(counter, TermCounter)}
        return (
            isinstance(learned, Learned)
            and learned.words.keys() == texts
            and list(learned.classes) == model.tally.seen_classes()
        )


RECORDS = {
    "default model": TallySpec,
    "learned terms": Learned,
    "binned numbers": BinnedNumbers,
    **words.RECORDS,
}
