"""How much the rows of an update count, beside those that the model has learned."""

import numpy as np

from tallybayes.models.additive.observations import Observations
from tallybayes.tallies.row_sketch import RowSketch
from tallybayes.tallies.tally import Tally
from tallybayes.training.distinct import DistinctRows

HEAVIEST = 3
"""A typical observation of an update counts for at most this many of the model's."""
SIGNIFICANT = 4
"""How many standard errors an overlap must reach."""


def update_unit(model_unit: float, batch_unit: float) -> float:
    """What to divide an update's weights by. Weights in a larger unit are not more observations."""
    return max(model_unit, batch_unit / HEAVIEST)


def share_seen(tally: Tally, sketch: RowSketch, rows: DistinctRows, observations: Observations) -> float:
    """The share of an update's rows that a tally has counted already, as those of a cumulative export are.

    It is judged by the rows that occur once. In a discrete table some of those match old rows by chance, at
    the rate that Good and Turing's estimate gives from the rows that occur twice.
    """
    batch = rows.batch
    assert batch.labels is not None
    assert batch.weights is not None
    classes, weights = batch.labels.codes_in(tally.classes), batch.weights / rows.expansion
    is_single = observations.repeats == 1
    singles, twins = rows.expansion[is_single].sum(), rows.expansion[observations.repeats == 2].sum()
    asked = np.flatnonzero(is_single & (classes >= 0))
    if not len(asked) or (by_chance := 2 * twins / singles) >= 1:
        return 0.0
    overlap, error = sketch.overlap(rows.hashes[asked], classes[asked], weights[asked])
    size_ratio = tally.totals.sum() / batch.weights.sum()
    share = (overlap - by_chance * size_ratio) / (1 - by_chance)
    error = np.hypot(error, size_ratio * 2 * np.sqrt(twins + 1) / singles) / (1 - by_chance)
    if share <= SIGNIFICANT * error:
        return 0.0
    return float(min(share * rows.expansion[asked].sum() / singles, size_ratio, 1))
