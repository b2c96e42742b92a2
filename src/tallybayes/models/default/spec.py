"""The default model's options, and how its tally and weights become terms."""

from __future__ import annotations

from dataclasses import dataclass, replace

from tallybayes.data.source import Source
from tallybayes.models.default.columns import blurs_of
from tallybayes.models.default.forgetting import forgotten
from tallybayes.models.default.learned import COMBINATIONS, Corrections, Learned, Optimum
from tallybayes.models.default.tallies.combinations import MOST_QUESTIONS, Combinations
from tallybayes.models.default.tallies.numbers import Numbers
from tallybayes.models.default.tallies.portions import PortionCounter
from tallybayes.models.default.tallies.scatter import Scatter, ScatterCounter
from tallybayes.models.default.words import n_word_terms
from tallybayes.scoring.description import Description, Part
from tallybayes.storage.format1_default import compile_default
from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.tallies.statistic import Counts
from tallybayes.training.executor import Executor
from tallybayes.training.model import Model, Spec

FEW_ROWS = 100
"""A model that began with fewer rows, and has grown to twice as many, is better fitted again."""


@dataclass(frozen=True, kw_only=True, eq=False)
class TallySpec(Spec):
    """The options of `tallybayes.TallyClassifier`."""

    name = "tally"
    title = "the default model"
    counting_options = (*Spec.counting_options, "max_order", "min_count")

    max_order: int = 6
    """The most columns in one combination. 1 gives one term for each column, and no other."""
    ngrams: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_number("max_order", 1, MOST_QUESTIONS, whole=True)

    def notes(self, model: Model) -> list[str]:
        first, now = model.learned.sampled_rows, model.tally.totals.sum() / model.learned.unit
        if first < FEW_ROWS <= now / 2 and model.schema.width("numeric"):
            return [
                f"The bins were learned from the first {first} {'rows' if first > 1 else 'row'}, and updates "
                "do not change them. Fit again on all the rows, or start with a larger batch."
            ]
        return []

    def fits(self, model: Model) -> bool:
        """Whether the learned parts are those of the layout and the tally, as they must be in a file."""
        learned, sizes = model.learned, {}
        for name, counter in model.layout.items():
            part, corrections = model.tally.parts[name], learned.corrections.get(name)
            if isinstance(counter, ScatterCounter):
                sizes[name] = 2
            elif isinstance(counter, CellCounter) and isinstance(part, Cells):
                sizes[name] = len(part.levels) * (
                    2 if name == COMBINATIONS else len(blurs_of(counter.coding))
                )
            elif isinstance(counter, PortionCounter) and name in learned.portions:
                sizes[name] = n_word_terms(counter)
            if name == COMBINATIONS or isinstance(counter, PortionCounter):
                if corrections is None or not isinstance(part, Counts):
                    return False
                if corrections.words is None and corrections.values.shape[1] != part.counts.shape[1]:
                    return False
        return sizes == {name: len(weights) for name, weights in learned.weights.items()}

    def fit(self, source: Source, executor: Executor) -> Model:
        from tallybayes.models.default.training import fitting  # Its optimiser is slow to import.

        return fitting.fit(self, source, executor)

    def update(self, model: Model, source: Source, executor: Executor) -> Model:
        from tallybayes.models.default.training import fitting

        return fitting.update(model, source, executor)

    def forget(self, model: Model, source: Source, executor: Executor) -> Model:
        return forgotten(super().forget(model, source, executor))

    def parts(self, model: Model) -> list[Part]:
        return list(compile_default(model).parts)

    def describe(self, model: Model) -> Description:
        description = super().describe(model)
        bias = description.bias + [model.learned.bias.get(label, 0.0) for label in model.classes]
        return replace(description, bias=bias, bias_name="prior and bias", bias_fractions=None, view="column")


RECORDS: dict[str, type] = {
    f"default {kind.__name__}": kind
    for kind in (
        TallySpec,
        Learned,
        Corrections,
        Optimum,
        Numbers,
        Combinations,
        ScatterCounter,
        Scatter,
        PortionCounter,
    )
}
