"""Which terms the default model has: single columns, clouds and words first, then rounds of combinations."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

import numpy as np

from tallybayes.data.blocks import offsets_of
from tallybayes.models.default.columns import BLURS

from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.tallies.default.combinations import Combinations, Question
from tallybayes.tallies.default.numbers import Numbers
from tallybayes.tallies.statistic import Groups
from tallybayes.training.default.left_out import ColumnFamily, CombinationFamily, Family, WordFamily
from tallybayes.training.default.rows import fingerprints
from tallybayes.training.default.search import TEAM_SIZE, TEAMS, Search
from tallybayes.training.default.weighing import Chosen, Term, Weighing
from tallybayes.training.executor import Threads

COMBINATIONS = "combinations"
ROUNDS = 3
KT=(1,1)
OWN_WEIGHTS, MOST_EVIDENCE = 192, 20_000_000
"""So many terms of single columns get a weight of their own, as far as their evidence fits in so many cells."""
WORD_WEIGHT = 0.25
"""What the weight of words is believed to be, before any row is seen."""


def distinct_columns(family: ColumnFamily) -> np.ndarray:
    """The columns that part the rows in a way of their own. Of several that are alike, the first stands for all.

    Among a few rows, columns are alike by chance. So they must also be alike in more rows than chance allows.
    """
    cells, tally = family.cells, family.tally
    some = cells[:, :: max(1, cells.shape[1] // 2000)] - tally.starts[:-1, None].astype(np.int32)
    rows = tally.counts.sum(axis=0)
    likeliest = np.maximum.reduceat(rows, tally.starts[:-1]) / family.rows.totals.sum()
    is_kept = likeliest ** some.shape[1] > 1e-3 / len(cells) ** 2
    is_kept[np.unique(fingerprints(some), return_index=True)[1]] = True
    return np.flatnonzero(is_kept)


def column_terms(family: ColumnFamily, columns: np.ndarray) -> np.ndarray:
    """The terms of some columns. A blur is left out where it would hardly reach the next bin."""
    n_bins = np.diff(family.tally.starts)[columns] - 1
    reaches = [(blur == 0) | (blur * n_bins > (0.5 if blur < BLURS[-1] else 0.25)) for blur in BLURS]
    return np.concatenate(
        [view * family.width + columns[reaches[view]] for view in range(len(family.counts))]
    )


def weigh_plain_terms(weighing: Weighing, families: Mapping[str, Family], shared: Chosen) -> Chosen:
    """Fit the weights of everything but the combinations. Return the strengths of the shared terms.

    Among many columns, some look telling by chance. The toll is what the best of them would reach, and
    falls as more columns prove to be far stronger than that.
    """
    strengths = weighing.share(families, shared)
    everyone = np.concatenate([np.empty(0), *strengths.values()])
    n_columns = sum(family.width for family in families.values() if isinstance(family, ColumnFamily))
    by_chance = np.sqrt(2 * np.log(max(n_columns, 2)))
    room = min(OWN_WEIGHTS, MOST_EVIDENCE // max(weighing.evidence[0].size, 1))
    is_free = np.argsort(np.argsort(-everyone, kind="stable")) < room
    starts = dict(zip(shared, offsets_of([len(terms) for terms in shared.values()]), strict=False))
    for name, family in families.items():
        places = np.arange(family.size)
        if name in shared:
            places = shared[name][is_free[starts[name] : starts[name] + len(shared[name])]]
        believed = WORD_WEIGHT if isinstance(family, WordFamily) else 0.0
        weighing.add(family, [Term(name, place, believed=believed) for place in places.tolist()])
    others = weighing.strengths(weighing.evidence[1 + np.count_nonzero(is_free) :])
    toll = by_chance / (1 + np.count_nonzero(np.append(everyone, others) > 1.5 * by_chance))
    weighing.terms = [term if term.believed else term._replace(toll=toll) for term in weighing.terms]
    weighing.fit()
    weighing.fit()  # The noise of a term, which its toll is paid in, is now that under the fitted model.
    return strengths


def room_for_terms(families: Mapping[str, Family]) -> int:
    """How many terms there can be at once."""
    others = sum(family.size for family in families.values() if not isinstance(family, ColumnFamily))
    return OWN_WEIGHTS + others + 2 * ROUNDS * TEAMS * TEAM_SIZE


def weigh_combinations(
    weighing: Weighing, search: Search, coding: partial[Combinations], groups: Groups, threads: Threads
) -> tuple[Combinations, Cells] | None:
    """Add rounds of combinations, until one brings nothing. Return those that have a weight, with their tally."""
    rows, n_plain = weighing.rows, len(weighing.terms)
    tried: list[tuple[Question, ...]] = []
    counts: list[np.ndarray] = []
    corrections: list[np.ndarray] = []
    for turn in range(ROUNDS):
        teams = threads.each(partial(search.team, weighing.proba), [(turn, team) for team in range(TEAMS)])
        new = tuple(dict.fromkeys(found for team in teams for found in team if found not in tried))
        if not new:
            break
        counter, first = CellCounter(coding(new)), 2 * len(tried)
        tally = counter.count(rows.batch, groups)
        family = CombinationFamily(rows, counter, tally)
        family.proba = weighing.proba
        del rows.batch.memo[counter.coding]
        cells = family.cells - tally.starts[:-1, None].astype(np.int32)
        tolls = search.tolls(cells, np.array([len(own) for own in new]), weighing.proba)
        tolls = np.outer(tolls, KT).ravel()
        weighing.add(family, [Term(COMBINATIONS, first + at, toll) for at, toll in enumerate(tolls) ], first)
        weighing.fit()
        weighing.keep(np.flatnonzero((weighing.weights > 0) | (np.arange(len(weighing.terms)) < n_plain)))
        tried += new
        corrections += np.split(family.corrections, tally.starts[1:-1], axis=1)
        counts += [tally.column(place) for place in range(len(new))]
        if weighing.terms[-1].part != COMBINATIONS or weighing.terms[-1].place < first:
            break
    kept = sorted({term.place // 2 for term in weighing.terms[n_plain:]})
    if not kept:
        return None
    weighing.terms[n_plain:] = [
        term._replace(place=2 * kept.index(term.place // 2) + term.place % 2)
        for term in weighing.terms[n_plain:]
    ]
    combinations = coding(tuple(tried[place] for place in kept))
    return combinations, Cells(np.hstack([counts[place] for place in kept]), combinations.levels), np.hstack([corrections[place] for place in kept])


def combinations_of(numbers: Numbers, tallies: Mapping[str, Cells]) -> partial[Combinations]:
    """The coding of any questions, given which numbers the tally has never seen missing."""
    cells = tallies.get("numeric")
    gapless = (
        np.empty(0, int) if cells is None else np.flatnonzero(~cells.counts[:, cells.starts[:-1]].any(axis=0))
    )
    return partial(Combinations, numbers, gapless=gapless)
