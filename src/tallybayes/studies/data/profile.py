"""What the data holds: kinds, missing cells and the balance of the classes."""

from dataclasses import dataclass, replace

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.studies.data.columns import Columns, Feature, source_columns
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
    sample, described = columns.sample, []
    column_of = source_columns(sample.schema)
    for feature in columns.features:
        found = _describe(feature)
        described.append(found if column_of[feature.name] == feature.name else replace(found, kind="date"))
    for name, strings in zip(sample.schema.features("text"), sample.batch.text, strict=True):
        texts = strings.tolist()
        described.append(ColumnProfile(name, "text", texts.count(""), len(set(texts) - {""})))
    kinds: dict[str, int] = {}
    left_out: dict[str, str] = {}
    for column in sample.schema.columns:
        if column.kind == "ignore":
            left_out |= dict.fromkeys(column.names, column.reason)
        else:
            kinds[column.kind] = kinds.get(column.kind, 0) + column.n_columns
    classes, counts = (sample.classes, sample.counts.tolist()) if sample.measured is None else ((), [])
    sizes = sample.n_total, sample.batch.n_rows
    return Profile(
        sample.name, sample.target, *sizes, sample.seed, classes, counts, kinds, described, left_out
    )


def _describe(feature: Feature) -> ColumnProfile:
    values = feature.values[feature.present]
    distinct, counts = np.unique(values, return_counts=True)
    sizes = len(feature.values) - len(values), len(distinct)
    if feature.levels is None:
        spread = np.quantile(values, [0, 0.5, 1]).tolist() if len(values) else None
        return ColumnProfile(feature.name, "numeric", *sizes, spread)
    commonest = str(feature.levels[distinct[counts.argmax()]]) if len(values) else None
    return ColumnProfile(feature.name, "category", *sizes, commonest=commonest)
