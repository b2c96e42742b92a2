"""Taking out of the learned parts whatever the tally no longer holds."""

from dataclasses import replace

import numpy as np

from tallybayes.data.blocks import Levels
from tallybayes.models.default.learned import COMBINATIONS, Corrections, Learned
from tallybayes.models.default.tallies.combinations import FORGOTTEN, Combinations, Question
from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.tallies.statistic import Counts
from tallybayes.tallies.tally import Layout, Tally
from tallybayes.tallies.words import WordCounts
from tallybayes.training.model import Model


def forgotten(model: Model) -> Model:
    """The model without a trace of the classes, categories and words that are gone from its tidied tally."""
    tally = model.tally.for_classes(tuple(model.tally.seen_classes()))
    return replace(model, layout=_layout(model.layout, tally), learned=_learned(model.learned, tally))


def _layout(layout: Layout, tally: Tally) -> Layout:
    counter = layout.get(COMBINATIONS)
    if not isinstance(counter, CellCounter) or "category" not in tally.parts:
        return layout
    coding, levels = counter.coding, tally.part("category", Cells).levels
    assert isinstance(coding, Combinations)
    width = coding.numbers.width
    questions = tuple(tuple(_question(one, width, levels) for one in own) for own in coding.questions)
    return {**layout, COMBINATIONS: CellCounter(replace(coding, questions=questions))}


def _question(question: Question, n_numbers: int, levels: tuple[Levels, ...]) -> Question:
    column, value = question
    is_gone = column >= n_numbers and value is not None and value not in levels[column - n_numbers]
    return (column, FORGOTTEN) if is_gone else question


def _learned(learned: Learned, tally: Tally) -> Learned:
    corrections = {}
    for name, old in learned.corrections.items():
        part = tally.parts[name]
        assert isinstance(part, Counts)
        words = part.vocabulary if isinstance(part, WordCounts) else None
        values = old.table(tally.classes, words) * part.counts.any(axis=0)
        corrections[name] = Corrections(tally.classes, values.astype(np.float32), words)
    bias = {label: value for label, value in learned.bias.items() if label in tally.classes}
    gone = [place for place, label in enumerate(learned.bias) if label not in bias]
    kept = np.delete(np.arange(len(learned.optimum.values)), gone)
    values, curvature = learned.optimum.values[kept], learned.optimum.curvature[np.ix_(kept, kept)]
    optimum = replace(learned.optimum, values=values, curvature=curvature)
    return replace(learned, bias=bias, corrections=corrections, optimum=optimum)
