"""The first terms to be weighed: single columns, clouds and words."""

from collections.abc import Mapping

import numpy as np

from tallybayes.models.default.columns import BLURS
from tallybayes.models.default.training.cell_evidence import ColumnFamily
from tallybayes.models.default.training.left_out import Family
from tallybayes.models.default.training.rows import fingerprints
from tallybayes.models.default.training.weighing import Chosen, Term, Weighing
from tallybayes.models.default.training.word_evidence import WordFamily

OWN_WEIGHTS, MOST_EVIDENCE = 192, 20_000_000
"""So many terms of single columns get a weight of their own, as far as their evidence fits in so many cells."""


def distinct_columns(family: ColumnFamily) -> np.ndarray:
    """The columns that part the rows in a way of their own. Of several that are alike, the first stands for all.

    Columns that have nearly one value, or only a few rows, are alike by chance, and all stay.
    """
    tally = family.tally
    likeliest = np.maximum.reduceat(tally.counts.sum(axis=0), tally.starts[:-1]) / family.rows.totals.sum()
    is_kept = likeliest ** len(family.rows) > 1e-3 / family.width**2
    is_kept[np.unique(fingerprints(family.cells), return_index=True)[1]] = True
    return np.flatnonzero(is_kept)


def column_terms(family: ColumnFamily, columns: np.ndarray) -> np.ndarray:
    """The terms of some columns. A blur is left out where it would hardly reach the next bin."""
    n_bins = np.diff(family.tally.starts)[columns] - 1
    reaches = [n_bins >= 0, BLURS[1] * n_bins > 0.5, n_bins > 2][: len(family.counts)]
    return np.concatenate([view * family.width + columns[own] for view, own in enumerate(reaches)])


def weigh_plain_terms(weighing: Weighing, families: Mapping[str, Family]) -> Chosen:
    """Fit the weights of everything but the combinations. Return the strengths of the shared terms.

    Among many columns, some look telling by chance. The toll is what the best of them would reach, and
    falls as more terms prove to be far stronger than that.
    """
    strengths = _add_columns(weighing, families)
    everyone = list(strengths.values())
    words = {name: family for name, family in families.items() if isinstance(family, WordFamily)}
    for name, family in families.items():
        if name in words:
            weighing.add(family, [Term(name, place) for place in range(family.size - 1)])
        elif name not in strengths:
            clouds = weighing.add(family, [Term(name, place) for place in range(family.size)])
            everyone.append(weighing.strengths(clouds))
    blocks = {name: family for name, family in families.items() if isinstance(family, ColumnFamily)}
    n_columns = sum(np.count_nonzero(weighing.shared[name] < family.width) for name, family in blocks.items())
    by_chance = np.sqrt(2 * np.log(max(n_columns, 2)))
    toll = by_chance / (1 + sum(np.count_nonzero(own > 1.5 * by_chance) for own in everyone))
    weighing.terms[1:] = [
        term if term.part in words else term._replace(toll=toll) for term in weighing.terms[1:]
    ]
    weighing.fit()
    for name, family in words.items():
        family.learn_from(weighing.proba)
        weighing.add(family, [Term(name, family.size - 1, by_chance)])
    weighing.fit()  # The standard errors, which tolls are paid in, are now those of the fitted model.
    return strengths


def _add_columns(weighing: Weighing, families: Mapping[str, Family]) -> dict[str, np.ndarray]:
    """Sum the common term, and give the strongest of its terms a weight of their own."""
    shared, strengths = weighing.shared, {}
    room = max(1, min(OWN_WEIGHTS, MOST_EVIDENCE // max(weighing.evidence[0].size, 1)))
    if sum(map(len, shared.values())) <= room:
        for name, terms in shared.items():
            strengths[name] = weighing.share(
                weighing.add(families[name], [Term(name, t) for t in terms.tolist()])
            )
        return strengths
    strengths = {name: weighing.share_all(families[name], terms) for name, terms in shared.items()}
    too_weak = np.sort(np.concatenate(list(strengths.values())))[-room - 1]
    for name, terms in shared.items():
        weighing.add(families[name], [Term(name, t) for t in terms[strengths[name] > too_weak].tolist()])
    return strengths
