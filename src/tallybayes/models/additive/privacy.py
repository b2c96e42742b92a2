"""Which category values a model may spell out. One that only a single row has may be a name or an address."""

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Levels
from tallybayes.data.schema import Schema
from tallybayes.models.additive.observations import Observations
from tallybayes.tallies.hashed_cells import HashedCells
from tallybayes.tallies.hashing import factorize, row_hashes

MANY_REPEATS = 20
"""So many separate observations of one row make its values common ones, and not one person's."""


def shared_values(counted: HashedCells, batch: Batch, observations: Observations) -> tuple[Levels, ...]:
    """The values of a fit's distinct rows that more than one row has, for each category column.

    Equal rows are one row here, unless they are many separate observations, or the column alone decides the
    rest of a row, so that its rows could not differ.
    """
    assert batch.category is not None
    codes, levels = batch.category.codes, batch.category.levels
    cells, is_shared = counted.cells(levels), counted.is_shared(levels)
    if len(repeated := np.flatnonzero(observations.repeats > 1)):
        n_patterns = len(factorize(row_hashes(batch))[1])
        decides = np.array([len(values) for values in levels]) + (codes < 0).any(axis=0) >= n_patterns
        is_common = decides | (observations.repeats[repeated, None] >= MANY_REPEATS)
        is_shared[(codes[repeated] + cells.starts[:-1] + 1)[is_common]] = True
    return _chosen(levels, is_shared)


def still_shared(
    counted: HashedCells, known: tuple[Levels, ...], offered: tuple[Levels, ...], schema: Schema, unit: float
) -> tuple[Levels, ...]:
    """The values to spell out after an update, a merge or forgetting, sorted.

    `known` were spelled out before, and `offered` are those of the new rows. A new value needs two rows that
    differ, unless the table has no other column to differ in.
    """
    levels = tuple(
        max(old, new, key=len) if isinstance(old, range) else tuple(sorted({*old, *new}))
        for old, new in zip(known, offered, strict=True)
    )
    is_only_column = sum(column.kind != "ignore" for column in schema.columns) == len(levels) == 1
    was_known = [
        is_only_column or value in old
        for old, values in zip(map(set, known), levels, strict=True)
        for value in (None, *values)
    ]
    is_repeated = counted.cells(levels).counts.sum(axis=0) > 1.5 * unit
    return _chosen(levels, counted.is_shared(levels) | (is_repeated & was_known))


def without_private_spellings(schema: Schema, shared: tuple[Levels, ...]) -> Schema:
    """The schema with no spelling of a value that may not be spelled out."""
    values = dict(zip(schema.features("category"), map(set, shared), strict=True))
    return schema.keeping_spellings(
        lambda column, word: column is schema.target or column.yes_no or word in values.get(column.name, ())
    )


def _chosen(levels: tuple[Levels, ...], is_chosen: np.ndarray) -> tuple[Levels, ...]:
    """The values whose cells are chosen. Numbered categories name nobody, so they all stay."""
    chosen: list[Levels] = []
    start = 1
    for values in levels:
        places = np.flatnonzero(is_chosen[start : start + len(values)]).tolist()
        chosen.append(values if isinstance(values, range) else tuple(values[place] for place in places))
        start += len(values) + 1
    return tuple(chosen)
