"""Rounds of combinations: search for some, weigh them with all the other terms, and keep those that count."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tallybayes.models.default.learned import COMBINATIONS
from tallybayes.models.default.tallies.combinations import Combinations, Question
from tallybayes.models.default.training.cell_evidence import CombinationFamily
from tallybayes.models.default.training.search import TEAM_SIZE, TEAMS, Search
from tallybayes.models.default.training.tolls import tolls
from tallybayes.models.default.training.weighing import Term, Weighing
from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.tallies.statistic import Groups

ROUNDS = 3
SLIGHT = 0.025
"""A combination that moves the log odds by less than this, as a root mean square, is not worth reading."""


class Found(NamedTuple):
    """The combinations that have a weight."""

    counter: CellCounter
    tally: Cells
    corrections: np.ndarray


def room_for_combinations() -> int:
    """How many terms the rounds can add."""
    return 2 * ROUNDS * TEAMS * TEAM_SIZE


def weigh_combinations(
    weighing: Weighing, search: Search, blank: Combinations, groups: Groups
) -> Found | None:
    """Add rounds of combinations, until one brings nothing. `blank` is their coding without any questions."""
    rows, n_plain = weighing.rows, len(weighing.terms)
    tried: list[tuple[Question, ...]] = []
    counts: list[np.ndarray] = []
    corrections: list[np.ndarray] = []
    for turn in range(ROUNDS):
        teams = search.round(weighing.proba, turn)
        new = tuple(dict.fromkeys(found for found in teams if found not in tried))
        if not new:
            break
        counter, first = CellCounter(replace(blank, questions=new)), 2 * len(tried)
        family = CombinationFamily(rows, counter, counter.count(rows.batch, groups))
        del rows.batch.memo[counter.coding]
        family.learn_from(weighing.proba)
        depths = [len(own) for own in new]
        each = tolls(rows, weighing.proba, family.cells, depths, search.n_offered, weighing.has_signal)
        terms = [
            Term(COMBINATIONS, first + 2 * place + kind, toll, ridge)
            for place, (toll, ridge) in enumerate(each)
            for kind in range(2 if toll < np.inf else 0)
        ]
        if not terms:
            continue
        weighing.add(family, terms, first)
        weighing.fit()
        weighing.keep((weighing.weights > 0) | (np.arange(len(weighing.terms)) < n_plain))
        tried += new
        counts += np.split(family.tally.counts, family.tally.starts[1:-1], axis=1)
        corrections += np.split(family.corrections, family.tally.starts[1:-1], axis=1)
        search.favour(one for term in weighing.terms[n_plain:] for one in tried[term.place // 2])
        if all(term.place < first for term in weighing.terms[n_plain:]):
            break
    _drop_slight(weighing, n_plain)
    kept = sorted({term.place // 2 for term in weighing.terms[n_plain:]})
    if not kept:
        return None
    weighing.terms[n_plain:] = [
        term._replace(place=2 * kept.index(term.place // 2) + term.place % 2)
        for term in weighing.terms[n_plain:]
    ]
    coding = replace(blank, questions=tuple(tried[place] for place in kept))
    tally = Cells(np.hstack([counts[place] for place in kept]), coding.levels)
    return Found(CellCounter(coding), tally, np.hstack([corrections[place] for place in kept]))


def _drop_slight(weighing: Weighing, n_plain: int) -> None:
    """Let the other terms take over from the combinations that do little."""
    combinations = np.array([term.place // 2 for term in weighing.terms[n_plain:]], np.int64)
    effects = np.bincount(combinations, weighing.effects()[n_plain:])[combinations]
    if (effects < SLIGHT).any():
        weighing.keep(np.append(np.ones(n_plain, bool), effects >= SLIGHT))
        weighing.fit()
