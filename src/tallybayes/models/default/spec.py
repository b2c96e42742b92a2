"""The default model's options, and how its tally and weights become terms."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tallybayes.models.default.clouds import Clouds
from tallybayes.models.default.columns import Columns, blurs_of
from tallybayes.models.default.combinations import Combined
from tallybayes.models.default.learned import COMBINATIONS, Corrections, Learned, Optimum
from tallybayes.models.default.words import Words, WordTally, n_word_terms
from tallybayes.models.spec import Spec
from tallybayes.scoring.terms import Step, Terms
from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.tallies.default.combinations import MOST_QUESTIONS, Combinations
from tallybayes.tallies.default.numbers import Numbers
from tallybayes.tallies.default.portions import PortionCounter
from tallybayes.tallies.default.scatter import Scatter, ScatterCounter
from tallybayes.tallies.statistic import Counts

if TYPE_CHECKING:
    from tallybayes.models.model import Model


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

    def prior_step(self, model: Model) -> Step:
        bias = [model.learned.bias.get(label, 0.0) for label in model.classes]
        return Step("prior and bias", super().prior_step(model).log + bias)

    def terms(self, model: Model) -> list[Terms]:
        schema, tally, learned = model.schema, model.tally, model.learned
        terms: list[Terms] = []
        for name, weights in learned.weights.items():
            counter, weighing = model.layout[name], (tally.totals, weights, learned.unit)
            if isinstance(counter, PortionCounter):
                words = WordTally(tally, name, self.min_count)
                corrections = learned.corrections[name].table(model.classes, words.vocabulary)
                terms.append(Words(schema, counter, words, weights, learned.portions[name], corrections))
            elif isinstance(counter, ScatterCounter):
                if weights.any():
                    terms.append(Clouds(counter, tally.part(name, Scatter), *weighing))
            elif isinstance(counter, CellCounter) and isinstance(counter.coding, Combinations):
                values = tally.part("category", Cells).levels if "category" in tally.parts else ()
                corrections = learned.corrections[name].table(model.classes)
                terms.append(
                    Combined(schema, counter.coding, tally.part(name, Cells), *weighing, values, corrections)
                )
            elif isinstance(counter, CellCounter):
                terms.append(Columns(schema, counter.coding, tally.part(name, Cells), *weighing))
        return terms


SAVED_TYPES = (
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
