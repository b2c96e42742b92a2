"""What the data holds: kinds, missing cells and the balance of the classes."""

from dataclasses import dataclass, replace

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.studies.data.columns import Columns, Feature, owners
from tallybayes.studies.result import Result


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    kind: str
    missing: int
    distinct: int
    spread: list[float] | None = None
    """The lowest, median and highest number. A date counts in days from 1970."""
    commonest: str | None = None


@dataclass(frozen=True)
class Profile(Result):
    data: str
    target: str
    rows: int
    """The labelled rows of the whole data."""
    rows_studied: int
    """Fewer, if the columns were studied on a sample."""
    seed: int
    classes: tuple[Label, ...]
    """Empty for a continuous target."""
    counts: list[int]
    kinds: dict[str, int]
    """How many columns are of each kind."""
    columns: list[ColumnProfile]
    """Without the count and binary columns. Of sparse numbers, only the fullest."""
    left_out: dict[str, str]
    """Each column that is not used, and why."""


def profile(columns: Columns) -> Profile:
    """Describe the rows and every column."""
    rows, described = columns.rows, []
    owner = owners(rows.schema)
    for feature in columns.features:
        own = _describe(feature)
        described.append(own if owner[feature.name] == feature.name else replace(own, kind="date"))
    for name, strings in zip(rows.schema.features("text"), rows.batch.text, strict=True):
        texts = strings.tolist()
        described.append(ColumnProfile(name, "text", texts.count(""), len(set(texts) - {""})))
    kinds: dict[str, int] = {}
    left_out: dict[str, str] = {}
    for column in rows.schema.columns:
        if column.kind == "ignore":
            left_out |= dict.fromkeys(column.names, column.reason)
        else:
            kinds[column.kind] = kinds.get(column.kind, 0) + (1 if column.run is None else len(column.run))
    classes, counts = (rows.classes, rows.counts.tolist()) if rows.measured is None else ((), [])
    sizes = rows.n_total, rows.batch.n_rows
    return Profile(rows.name, rows.target, *sizes, rows.seed, classes, counts, kinds, described, left_out)


def _describe(feature: Feature) -> ColumnProfile:
    values = feature.values[feature.present]
    distinct, counts = np.unique(values, return_counts=True)
    sizes = len(feature.values) - len(values), len(distinct)
    if feature.levels is None:
        spread = np.quantile(values, [0, 0.5, 1]).tolist() if len(values) else None
        return ColumnProfile(feature.name, "numeric", *sizes, spread)
    commonest = str(feature.levels[distinct[counts.argmax()]]) if len(values) else None
    return ColumnProfile(feature.name, "category", *sizes, commonest=commonest)
