"""What a careful reader would be wary of in the data. The report puts each finding into words."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from tallybayes.data.blocks import Sparse
from tallybayes.studies.data.columns import Columns, Feature
from tallybayes.studies.data.ranking import Ranking

GIVEAWAY = 0.98
"""A column that mends this share of the baseline's mistakes, or explains it of the variance, is suspect."""
FEW_ROWS, RARE_CLASS, LOPSIDED, MANY_COPIES, MANY_VALUES = 100, 10, 0.9, 0.05, 100

Kind = Literal[
    "giveaway",
    "zeros",
    "copies",
    "few rows",
    "rare classes",
    "lopsided",
    "mostly missing",
    "constant",
    "unlabelled",
]


@dataclass(frozen=True)
class Finding:
    kind: Kind
    subjects: dict[str, float] = field(default_factory=dict)
    """The columns or classes that it concerns, each with its count or share."""
    amount: float = 0


def find_warnings(columns: Columns, ranking: Ranking) -> list[Finding]:
    """Every finding, the gravest first."""
    sample, features = columns.sample, columns.features
    by_subject: dict[Kind, dict[str, float]] = {
        "giveaway": dict(_giveaways(columns, ranking)),
        "zeros": {f.name: int((f.values == 0).sum()) for f in columns.numeric if zeros_look_missing(f)},
        "mostly missing": {f.name: share for f in features if (share := float(1 - f.present.mean())) > 0.5},
        "constant": {f.name: 1 for f in features if len(np.unique(f.values[f.present])) == 1},
    }
    if sample.measured is None:
        counts = dict(zip(map(str, sample.classes), sample.counts.tolist(), strict=True))
        by_subject["rare classes"] = {
            label: n for label, n in counts.items() if n < RARE_CLASS and sample.n_total >= FEW_ROWS
        }
        by_subject["lopsided"] = {
            label: n / sample.n_total for label, n in counts.items() if n >= LOPSIDED * sample.n_total
        }
    copies = _copies(columns) / sample.batch.n_rows
    amounts: dict[Kind, float] = {
        "copies": copies * (copies >= MANY_COPIES),
        "few rows": sample.n_total * (sample.n_total < FEW_ROWS),
        "unlabelled": sample.unlabelled,
    }
    found = (Finding(kind, by_subject.get(kind, {}), amounts.get(kind, 0)) for kind in get_args(Kind))
    return [finding for finding in found if finding.subjects or finding.amount]


def _giveaways(columns: Columns, ranking: Ranking) -> Iterator[tuple[str, float]]:
    sample = columns.sample
    if sample.measured is not None:
        yield from ((rank.column, rank.r_squared) for rank in ranking.columns if rank.r_squared >= GIVEAWAY)
        return
    baseline = np.bincount(sample.actual).max() / sample.batch.n_rows
    for feature in columns.binned("mdl") if baseline < 1 else ():
        accuracy = _accuracy_alone(columns.table(feature))
        if accuracy - baseline >= GIVEAWAY * (1 - baseline):
            yield feature.name, accuracy


def _accuracy_alone(table: np.ndarray) -> float:
    """How often the other rows with the same value name a row's class. Missing is a value too."""
    second, first = np.sort(table, axis=0)[-2:]
    return float(first[first - 1 > second].sum() / table.sum())


def zeros_look_missing(feature: Feature) -> bool:
    """Whether the zeros stand apart from a measurement's other values, without being its usual value."""
    values = feature.values[feature.present]
    lowest = np.unique(values[values > 0])[:20]
    if len(lowest) < 20 or values.min() < 0 or not 2 <= np.count_nonzero(values == 0) <= len(values) * 2 / 3:
        return False
    return bool(lowest[0] > 5 * np.median(np.diff(lowest)))


def _copies(columns: Columns) -> int:
    """The rows that repeat an earlier one. Where no column has many values, rows are alike by chance."""
    sample = columns.sample
    varied = sum(len(np.unique(feature.values)) > MANY_VALUES for feature in columns.numeric)
    if not sample.batch.text and varied < 2:
        return 0
    cells = np.column_stack([sample.actual, *(feature.values for feature in columns.features)])
    parts: list[list] = [[row.tobytes() for row in cells], *(texts.tolist() for texts in sample.batch.text)]
    for block in (sample.batch.count, sample.batch.binary):
        if block is not None:
            matrix = block.to_scipy() if isinstance(block, Sparse) else block
            parts.append((matrix @ np.random.default_rng(0).random(block.shape[1])).tolist())
    return sample.batch.n_rows - len(set(zip(*parts, strict=True)))
