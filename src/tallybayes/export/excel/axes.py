"""One side of a table as lines on a sheet, and the formula that finds the sample's line."""

from __future__ import annotations

from collections import Counter

import numpy as np

from tallybayes.export.excel.sample import FIRST_OF_1970, Sample
from tallybayes.export.excel.sheet import Live
from tallybayes.messages import _
from tallybayes.scoring.features import Feature
from tallybayes.scoring.phrases import in_bins, spell_operands

FEW_VALUES = 40
"""A pair's side with more values than this has one line for all that share its commonest position."""


def place_of(value: str, cells: str) -> str:
    """Where a text is among some cells. MATCH alone would ignore letter case, and take * and ? for wildcards."""
    return f"SUMPRODUCT(MATCH(TRUE,EXACT({cells},{value}),0))"


class Lines:
    """A feature's ranges or values, then a line for a missing cell and, for a category, one for an unseen value."""

    def __init__(self, sample: Sample, feature: Feature, offsets: np.ndarray, lists_all: bool = True) -> None:
        """`offsets` has each cell's place in the table, and then an unseen value's. At -1 the table is skipped."""
        assert feature.known is not None
        self.sample, self.feature = sample, feature
        source, part = sample.sources[feature.block][feature.column]
        self.key = (source.place, part)
        self.is_time = source.type == "date" and not part and not feature.minus
        by_cell = np.where(feature.known, offsets[:-1], offsets[-1])
        self.tops: list[float] = []
        """The upper end of each range but the last."""
        self.has_others = False
        if feature.edges is not None:
            changes = np.flatnonzero(np.diff(by_cell[1:]))
            edges, places = feature.edges[changes], by_cell[1:][[*changes, -1]].tolist()
            self.tops = (edges + FIRST_OF_1970 * self.is_time).tolist()
            self.labels = [_range(edges, at, self.is_time) for at in range(len(places))]
            self.n_values, rest = len(places), {_("(missing)"): by_cell[0]}
        else:
            self.known, sample.categories[source.place] = sample.spelled(feature), feature
            listed, rest = {value: by_cell[cell] for value, cell in self.known.items()}, {}
            # Values that share a bin stand together.
            if lists_all and len(set(listed.values())) < len(listed):
                listed = dict(sorted(listed.items(), key=lambda item: item[1]))
            if not lists_all and len(listed) > FEW_VALUES:
                commonest = Counter(listed.values()).most_common(1)[0][0]
                listed = {value: place for value, place in listed.items() if place != commonest}
                rest, self.has_others = {_("(other values)"): commonest}, True
            self.labels, places, self.n_values = list(listed), list(listed.values()), len(listed)
            rest |= {_("(missing)"): by_cell[0], _("(not seen in training)"): offsets[-1]}
        self.labels += rest
        self.offsets = np.array([*places, *rest.values()], np.int64)

    def __len__(self) -> int:
        return len(self.labels)

    def find(self, keys: str) -> Live:
        """The sample's line, counted from 1. `keys` are the cells that hold the tops, or the listed values."""
        x, is_missing, n = self.sample.read(self.feature), self.sample.is_missing(self.feature), len(self)
        if self.feature.edges is not None:
            formula = f"1+SUMPRODUCT(--({keys}<{x.formula}))" if self.tops else "1"
            line = n if is_missing.value else 1 + int(np.searchsorted(self.tops, x.value))
            return Live(f"IF({is_missing.formula},{n},{formula})", line)
        formula, line = str(n), n
        if self.has_others:
            formula = f"IF(ISNUMBER({place_of(x.formula, self.sample.lists[self.key])}),{n - 2},{n})"
            line = n - 2 if x.value in self.known else n
        if self.n_values:
            formula = f"IFERROR({place_of(x.formula, keys)},{formula})"
            line = self.labels.index(x.value) + 1 if x.value in self.labels[: self.n_values] else line
        return Live(f"IF({is_missing.formula},{n - 1},{formula})", n - 1 if is_missing.value else line)


def _range(edges: np.ndarray, at: int, is_time: bool) -> str:
    condition = in_bins("", edges, at, at, is_time)
    ends = spell_operands(condition)
    if condition.operator == "between":
        return f"({ends[0]}, {ends[1]}]"
    return _("(any value)") if not ends else f"{'>' if at else '≤'} {ends[0]}"
