"""One spelling for each value: spaces, `1.0` against `1`, and stray letter case."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from tallybayes.data.arrow import spell

STRAY_SHARE = 0.1
"""Variants that make up more of a value's cells than this are values of their own."""

_WHOLE_WITH_POINT = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0+")
_GUARDED_FORMULA = ("'=", "'+", "'-", "'@")


def canonical(value: object) -> str:
    """A value as a category: 1, 1.0 and " 1" are all "1", but "01" is not."""
    if not isinstance(value, str):
        return spell(value)
    if value.isalnum() and value.isascii():
        return value
    cell = " ".join(unicodedata.normalize("NFC", value).split())
    if cell.startswith(_GUARDED_FORMULA):  # The apostrophe that keeps a cell text in a spreadsheet.
        return cell[1:]
    return match[1] if cell.endswith("0") and (match := _WHOLE_WITH_POINT.fullmatch(cell)) else cell


def spelling_key(value: str) -> str:
    """What all the variants of a value share, whatever their letter case, width or closing full stop."""
    return unicodedata.normalize("NFKC", value).casefold().rstrip(".。") or value


def variants(counts: Mapping[str, int]) -> list[list[str]]:
    """The groups of values that differ only in spelling, each with its most frequent one first."""
    keys, groups = list(map(spelling_key, counts)), defaultdict(list)
    if len(set(keys)) < len(keys):
        for key, value in zip(keys, counts, strict=True):
            groups[key].append(value)
    return [sorted(group, key=lambda value: -counts[value]) for group in groups.values() if len(group) > 1]


def are_strays(group: list[str], counts: Mapping[str, int]) -> bool:
    """Whether a group's first spelling dominates, so that the others are slips."""
    dominant, others = counts[group[0]], sum(counts[value] for value in group[1:])
    return others <= STRAY_SHARE * (dominant + others) or (others == 1 and dominant >= 3)


def respeller(known: Iterable[str]) -> Callable[[str], str]:
    """A function that spells a value as the one known value that it is a variant of, if there is one."""
    spellings: dict[str, str | None] = {}
    for value in known:
        key = spelling_key(value)
        spellings[key] = None if key in spellings else value
    return lambda value: spellings.get(spelling_key(value)) or value


def respell(values: Iterable[str], known: Iterable[str]) -> list[str]:
    """Each value in the spelling of the one known value that it is a variant of, or else unchanged.

    >>> respell(["RED", "aA", "green"], known=["red", "AA", "aa"])
    ['red', 'aA', 'green']
    """
    return list(map(respeller(known), values))
