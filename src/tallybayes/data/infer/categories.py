"""Which of a category's values are one value in several spellings."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

from tallybayes.data.cell_errors import listed
from tallybayes.data.cells.categories import markers_of
from tallybayes.data.schema import Column
from tallybayes.data.spellings import is_yes_no, spelling_key, truth
from tallybayes.messages import Message

VARIANT_SHARE = 0.1
"""Variants that make up more of a value's cells than this are separate values."""


def with_spellings(column: Column, counts: Mapping[str, int], notes: list[str], *, complete: bool) -> Column:
    """The column, set to read rare variants as their usual spelling. `complete` counts are those of all rows."""
    markers = markers_of(column)
    values = sorted((value for value in counts if value not in markers), key=counts.__getitem__, reverse=True)
    yes_no, kept = is_yes_no(values), []
    if yes_no:
        pair = next(pair for pair in combinations(values, 2) if is_yes_no(pair))
        groups = [[word, *(v for v in values if v != word and truth(v) == truth(word))] for word in pair]
    else:
        by_key: dict[str, list[str]] = {}
        for value in values:
            by_key.setdefault(spelling_key(value), []).append(value)
        # Where spelling is all that tells the values apart, as with AA, Aa and aa, it is meant.
        kept = [
            group
            for group in by_key.values()
            if group[1:] and (len(by_key) == 1 or not _are_slips(group, counts))
        ]
        separate = {group[0] for group in kept}
        groups = [group for group in by_key.values() if group[0] not in separate]
    if merged := [group for group in groups if group[1:]]:
        readings = "; ".join(
            Message("{others} as {value}", others=listed(group[1:], 3), value=listed(group[:1]))
            for group in merged[:5]
        )
        more = Message(", and {n:,} more like these", n=len(merged) - 5) if len(merged) > 5 else ""
        notes.append(
            Message(
                "In column {name!r}, read {readings}{more}.", name=column.name, readings=readings, more=more
            )
        )
    if kept:
        notes.append(
            Message(
                "In column {name!r}, {names} stay separate values.", name=column.name, names=listed(kept[0])
            )
        )
    # A variant that a sample missed is rare, so it is a slip for any value that is common.
    common = max(100, sum(counts.values()) / 200) if not complete and len(values) > 1 else float("inf")
    spellings = sorted(
        group[0] for group in groups if group[1:] or (yes_no and merged) or counts[group[0]] >= common
    )
    return replace(column, spellings=tuple(spellings), yes_no=yes_no) if spellings else column


def _are_slips(group: list[str], counts: Mapping[str, int]) -> bool:
    """Whether a group's first spelling dominates the others."""
    dominant, others = counts[group[0]], sum(counts[value] for value in group[1:])
    return others <= VARIANT_SHARE * (dominant + others) or (others == 1 and dominant >= 3)
