"""Everything that the default model learns from its sample, and how an update adjusts it."""

from dataclasses import replace

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.models.default.learned import COMBINATIONS, Corrections, Learned, places_in
from tallybayes.models.default.spec import TallySpec
from tallybayes.models.default.tallies.combinations import Combinations
from tallybayes.models.default.training.cell_evidence import ColumnFamily
from tallybayes.models.default.training.layout import cloud_layout, learn_numbers, plain_layout, word_counters
from tallybayes.models.default.training.left_out import CorrectedFamily
from tallybayes.models.default.training.newton import Belief
from tallybayes.models.default.training.rounds import room_for_combinations, weigh_combinations
from tallybayes.models.default.training.rows import Distinct, Rows
from tallybayes.models.default.training.search import Search
from tallybayes.models.default.training.selection import (
    OWN_WEIGHTS,
    column_terms,
    distinct_columns,
    weigh_plain_terms,
)
from tallybayes.models.default.training.weighing import Term, Weighing, families_of
from tallybayes.models.default.training.word_evidence import WordFamily
from tallybayes.tallies.tally import Layout, Tally, group_rows
from tallybayes.training.executor import Threads
from tallybayes.training.model import Model


def learn(spec: TallySpec, batch: Batch, threads: Threads) -> tuple[Layout, Tally, Learned]:
    """What to count, the sample's own tally, and the weights."""
    distinct = Distinct.of(batch, word_counters(spec, batch.schema))
    numbers, groups = learn_numbers(batch, distinct.rows), group_rows(batch)[1]
    layout = plain_layout(spec, batch, numbers)
    tally = Tally.of(layout, batch)
    rows, parts = Rows.of(batch, distinct, layout, tally, threads), dict(tally.parts)
    families = families_of(rows, layout, tally, spec.min_count, {})
    blocks = {name: family for name, family in families.items() if isinstance(family, ColumnFamily)}
    columns = {name: distinct_columns(family) for name, family in blocks.items()}
    gapless = np.empty(0, np.int64)
    if spec.max_order > 1 and numbers.width:
        cells = blocks["numeric"].tally
        gapless = np.flatnonzero(~cells.counts[:, cells.starts[:-1]].any(axis=0))
        clouds = cloud_layout(numbers, cells, columns["numeric"], batch, distinct.rows)
        layout |= clouds
        counted = rows.each(lambda place: list(clouds.values())[place].count(batch, groups), len(clouds))
        parts |= dict(zip(clouds, counted, strict=True))
        families |= families_of(rows, clouds, replace(tally, parts=parts), spec.min_count, {})

    sizes = {name: family.size for name, family in families.items()}
    room = OWN_WEIGHTS + sum(sizes[name] for name in sizes.keys() - blocks.keys()) + room_for_combinations()
    shared = {name: column_terms(family, columns[name]) for name, family in blocks.items()}
    weighing = Weighing(rows, shared, room)
    strengths = weigh_plain_terms(weighing, families)
    words = {name: family for name, family in families.items() if isinstance(family, WordFamily)}
    corrections = {
        name: Corrections(tally.classes, family.corrections, family.tally.vocabulary)
        for name, family in words.items()
    }
    if spec.max_order > 1 and rows.n_classes > 1 and blocks:
        search = Search(rows, numbers, blocks, shared, strengths, spec.max_order)
        if found := weigh_combinations(weighing, search, Combinations(numbers, (), gapless), groups):
            layout[COMBINATIONS], parts[COMBINATIONS] = found.counter, found.tally
            sizes[COMBINATIONS] = 2 * len(found.tally.levels)
            corrections[COMBINATIONS] = Corrections(tally.classes, found.corrections)

    weights, bias, optimum = weighing.outcome(tally.classes, sizes, words)
    portions, losses = {name: family.unit for name, family in words.items()}, np.array(weighing.losses)
    learned = Learned(weights, bias, corrections, portions, rows.unit, batch.n_rows, losses, optimum)
    return layout, replace(tally, parts=parts), learned


def adjusted(model: Model, batch: Batch, share_before: float, threads: Threads) -> Learned:
    """The weights after some rows that the tally has just gained. The earlier rows are `share_before` of it."""
    spec, old, optimum = model.spec, model.learned, model.learned.optimum
    assert isinstance(spec, TallySpec)
    tally = model.tally.for_classes(tuple(model.tally.seen_classes()))
    distinct = Distinct.of(batch, word_counters(spec, batch.schema))
    rows = Rows.of(batch, distinct, model.layout, tally, threads, old.unit)
    families = families_of(rows, model.layout, tally, spec.min_count, old.portions)
    weighing = Weighing(rows, optimum.shared, sum(map(len, optimum.free.values())))
    for name, terms in optimum.shared.items():
        weighing.share_all(families[name], terms)
    for name, terms in optimum.free.items():
        if isinstance(family := families[name], CorrectedFamily):
            words = family.tally.vocabulary if isinstance(family, WordFamily) else None
            family.corrections = old.corrections[name].table(tally.classes, words)
        weighing.add(family, [Term(name, place) for place in terms.tolist()])

    # Each value's place among the old ones. The bias of a new class has none, and starts from the ridge.
    places = places_in(list(old.bias), tally.classes[: weighing.n_biases])
    places = np.append(places, np.arange(len(old.bias), len(optimum.values)))
    known, stiffness = np.flatnonzero(places >= 0), weighing.ridge().stiffness
    weighing.values[known] = optimum.values[places[known]]
    # The earlier rows were scored by a smaller tally, so what they taught fades as it grows.
    taught = optimum.curvature[np.ix_(places[known], places[known])] - stiffness[np.ix_(known, known)]
    stiffness[np.ix_(known, known)] += share_before * taught
    weighing.fit(Belief(weighing.values, stiffness))
    sizes = {name: len(own) for name, own in old.weights.items()}
    weights, bias, optimum = weighing.outcome(tally.classes, sizes, old.portions)
    return replace(old, weights=weights, bias=bias, optimum=optimum)
