"""Finding the columns that name an entity with several rows, such as a customer, and not an ordinary category.

Random folds put an entity's rows on both sides of a split, so they measure the model on entities that it knows.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallybayes.data import arrow
from tallybayes.data.batch import Batch
from tallybayes.data.keys import column_cells, group_keys, scrambled
from tallybayes.data.names import is_identifier_name
from tallybayes.data.schema import Column
from tallybayes.data.source import Source
from tallybayes.errors import DataError
from tallybayes.training.executor import Threads

SAMPLED_VALUES = 1000
SCREENED_ROWS, COMPARED_COLUMNS = 5000, 24
MOST_CANDIDATES, MOST_ENTITIES = 12, 2
FEWEST_ENTITIES = 10
LONGEST_NAME = 64
"""In bytes, on average. Longer cells are texts."""
REPEATED_SHARE = {True: 0.1, False: 0.5}
"""The share of the rows whose value must occur again, by whether the name is an identifier's."""
FEWEST_DIFFERENCES, SLIPS = 12, 0.1
"""A column is fixed by the entity if so many entities differ in it, and their own rows a tenth as often."""

_SUFFIX = "(id|no|nr|nbr|num|number|code|key|ref|name|号|编号|代码|名|名称|姓名)?"
_PERSON = re.compile(
    "(cust|customer|client|user|member|subscriber|patient|subject|participant|person|respondent|student|employee"
    f"|borrower|applicant|household|author|speaker|player|客户|顾客|用户|会员|患者|病人|受试者|学生|员工|借款人){_SUFFIX}"
    "|id|编号|姓名"
)
_THING = re.compile(f"(account|acct|company|firm|device|账户|企业|公司|设备){_SUFFIX}")
"""These may also name a few kinds of the thing."""


def find_entities(source: Source, threads: Threads) -> list[Column]:
    """The columns that seem to name entities, the likeliest first. It reads the source once, if any might.

    Such a column has many values, which repeat. Either its name says what it is, or rows that share a value
    also share their label or several other cells, far more than rows with neighbouring values do.
    """
    candidates = _candidates(source.read(0))
    if not candidates:
        return []
    totals: dict[Column, _Values] = {}
    for found in threads.map(source, lambda batch: _values_in(batch, candidates)):
        totals = {column: totals[column] + values if totals else values for column, values in found.items()}
    ranked = sorted(totals, key=lambda column: _evidence(column, totals[column]), reverse=True)
    chosen: list[Column] = []
    for column in ranked:
        by_name, *by_cells = _evidence(column, totals[column])
        is_new = all(abs(np.log(totals[column].n_values / totals[other].n_values)) > 0.2 for other in chosen)
        if (by_name and is_new) or (any(by_cells) and not chosen):
            chosen.append(column)
    return chosen[:MOST_ENTITIES]


def _name_rank(name: str) -> int:
    """2 for a name such as `customer` or `user_id`, 1 for another identifier's, and otherwise 0."""
    letters = re.sub(r"[\W_]", "", name).lower()
    return (
        2 if _PERSON.fullmatch(letters) else int(bool(_THING.fullmatch(letters)) or is_identifier_name(name))
    )


def _candidates(batch: Batch) -> list[Column]:
    """The columns of words or whole numbers that have enough values in the first rows to be worth a pass."""
    schema, head = batch.schema, batch[:SCREENED_ROWS]
    whole: set[str] = set()
    if isinstance(head.numeric, np.ndarray):
        has_fractions: Any = (head.numeric[:100] > np.floor(head.numeric[:100])).any(axis=0)
        whole = {name for name, has in zip(schema.features("numeric"), has_fractions, strict=True) if not has}
    ranked = []
    for column in schema.columns:
        is_read = column.kind in ("category", "text") or (column.kind == "ignore" and batch.cells is not None)
        if column.run is None and (is_read or column.name in whole):
            cells = column_cells(column, batch if column.kind == "ignore" else head)[:SCREENED_ROWS]
            if by_name := _name_rank(column.name):
                ranked.append((by_name, 0.0, column))
            elif cells.nbytes <= LONGEST_NAME * len(cells):
                keys = group_keys(cells)
                counts = np.unique(keys[~np.isnan(keys)], return_counts=True)[1]
                if (spread := _spread(counts)) >= max(FEWEST_ENTITIES, np.sqrt(counts.sum()) / 2):
                    ranked.append((0, spread, column))
    return [column for *_, column in sorted(ranked, key=lambda each: each[:2], reverse=True)][
        :MOST_CANDIDATES
    ]


def _spread(counts: np.ndarray) -> float:
    """The effective number of values: how many equally common ones would coincide as often."""
    return float(counts.sum() ** 2 / max((counts**2.0).sum(), 1))


@dataclass(frozen=True, eq=False)
class _Values:
    """A random sample of a column's values, those with the smallest hashes, with each one's first and last row."""

    keys: np.ndarray
    counts: np.ndarray
    first: np.ndarray
    """Values x (the label and some other cells)."""
    last: np.ndarray

    def __add__(self, other: _Values) -> _Values:
        keys, counts, first, last = (
            np.concatenate([getattr(self, name), getattr(other, name)])
            for name in ("keys", "counts", "first", "last")
        )
        firsts, lasts, counts = _sample_values(keys, counts)
        return _Values(keys[firsts], counts, first[firsts], last[lasts])

    @property
    def share(self) -> float:
        """The share of the column's values that the sample holds."""
        return float(scrambled(self.keys).max()) / 2**64 if len(self.keys) == SAMPLED_VALUES else 1.0

    @property
    def n_values(self) -> float:
        return max(len(self.keys), 1) / self.share


def _sample_values(keys: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each sampled value: its first place, its last place, and its total weight."""
    rows = np.flatnonzero(~np.isnan(keys) & (weights > 0))
    if len(rows) > (enough := 32 * SAMPLED_VALUES):  # Most rows' hashes are too large to be sampled.
        hashes = scrambled(keys[rows])
        small = rows[hashes <= np.partition(hashes, enough)[enough]]
        rows = small if len(np.unique(keys[small])) >= SAMPLED_VALUES else rows
    values, places = arrow.distinct(arrow.from_numpy(keys[rows]))
    hashes = scrambled(arrow.to_numpy(values))
    kept = np.argpartition(hashes, min(SAMPLED_VALUES, len(hashes)) - 1)[:SAMPLED_VALUES]
    firsts, lasts = np.full(len(hashes), len(keys)), np.zeros(len(hashes), np.int64)
    np.minimum.at(firsts, places, rows)
    np.maximum.at(lasts, places, rows)
    return firsts[kept], lasts[kept], np.bincount(places, weights[rows])[kept]


def _values_in(batch: Batch, columns: list[Column]) -> dict[Column, _Values]:
    assert batch.labels is not None
    found = {}
    for column in columns:
        try:
            keys = group_keys(column_cells(column, batch))
        except DataError:  # One of several files lacks a column that is left out.
            keys = np.full(batch.n_rows, np.nan)
        firsts, lasts, counts = _sample_values(keys, batch.labels.codes >= 0)
        cells = (_comparable(batch, rows, column.name) for rows in (firsts, lasts))
        found[column] = _Values(keys[firsts], counts, *cells)
    return found


def _comparable(batch: Batch, rows: np.ndarray, but: str) -> np.ndarray:
    """Rows x (the label and some other cells), as numbers that are equal where those are, in any batch."""
    assert batch.labels is not None
    coded: list[tuple[np.ndarray, Any]] = [(batch.labels.codes, batch.labels.classes)]
    if batch.category is not None:
        places = _other_places(batch.schema.features("category"), but)
        coded += [(batch.category.codes[:, at], batch.category.levels[at]) for at in places]
    columns = [
        [hash(levels[code]) if code >= 0 else -0.5 for code in codes[rows].tolist()]
        for codes, levels in coded
    ]
    matrix = np.array(columns, np.float64).T
    if isinstance(batch.numeric, np.ndarray):
        numbers = batch.numeric[np.ix_(rows, _other_places(batch.schema.features("numeric"), but))]
        matrix = np.hstack([matrix, np.where(np.isnan(numbers), np.inf, numbers)])
    return matrix


def _other_places(names: list[str], but: str) -> np.ndarray:
    return np.array([at for at, name in enumerate(names[:COMPARED_COLUMNS]) if name != but], np.int64)


def _evidence(column: Column, values: _Values) -> tuple[int, bool, float]:
    """What marks a column as an entity's: its name, a label that it fixes, and the share of columns that it fixes."""
    counts, by_name = values.counts, _name_rank(column.name)
    spread, n_rows = _spread(counts) / values.share, counts.sum() / values.share
    # More rows make a category's values commoner, but bring more entities: those outnumber the rows of each.
    is_spread = spread >= FEWEST_ENTITIES and (by_name == 2 or spread >= np.sqrt(n_rows))
    if not is_spread or counts[counts > 1].sum() < REPEATED_SHARE[by_name > 0] * counts.sum():
        return 0, False, 0.0
    # Neighbours by size are compared, since rows that are close in a measurement are also alike in what it causes.
    repeated = np.argsort(values.keys)
    repeated = repeated[counts[repeated] > 1]
    first, last = values.first[repeated], values.last[repeated]
    within, between = (first != last).sum(axis=0), (first[1:] != last[:-1]).sum(axis=0)
    varies = between >= FEWEST_DIFFERENCES
    is_fixed = varies & (within <= SLIPS * between)
    n_fixed, n_varying = int(is_fixed[1:].sum()), int(varies[1:].sum())
    return by_name, bool(is_fixed[0]), n_fixed / n_varying if n_fixed >= max(2, n_varying / 4) else 0.0
