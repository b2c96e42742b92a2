"""One spelling for each value: spaces, `1.0` against `1`, and stray letter case."""

import datetime
import json
import re
import unicodedata
from collections.abc import Collection
from decimal import Decimal

import numpy as np

YES_NO = (
    *(("yes", "no"), ("y", "n"), ("true", "false"), ("t", "f"), ("1", "0")),
    *(("是", "否"), ("有", "无"), ("真", "假"), ("ja", "nein"), ("wahr", "falsch"), ("vrai", "faux")),
)
"""The usual spellings of yes and no. The last ones are those of Excel in other languages."""

_TRUTHS = {word: word == pair[0] for pair in YES_NO for word in pair}
_WHOLE_WITH_POINT = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0+")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_GUARDED_FORMULA = ("'=", "'+", "'-", "'@")


def spell(value: object) -> str:
    """Any value as a cell's text. A whole float is written as the integer."""
    if isinstance(value, float | np.floating):
        return str(int(value)) if value.is_integer() and abs(float(value)) < 1e16 else str(value)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def canonical(value: object) -> str:
    """A value as a category: 1, 1.0 and " 1" are all "1", but "01" is not."""
    if not isinstance(value, str):
        return spell(value)
    if value.isalnum() and value.isascii():
        return value
    cell = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", value)).split())
    if cell.startswith(_GUARDED_FORMULA):  # The apostrophe that keeps a cell text in a spreadsheet.
        return cell[1:]
    return match[1] if cell.endswith("0") and (match := _WHOLE_WITH_POINT.fullmatch(cell)) else cell


def spelling_key(value: str) -> str:
    """What all the variants of a value share, whatever their letter case, width or closing full stop."""
    return unicodedata.normalize("NFKC", value).casefold().rstrip(".。") or value


def truth(value: object) -> bool | None:
    """What a usual spelling of yes or no says. None for any other value."""
    return _TRUTHS.get(spelling_key(canonical(value)))


def is_yes_no(values: Collection[object]) -> bool:
    """Whether some values are yes and no, in one or more spellings, and nothing else.

    Each spelling must come with its opposite, or be the initial of one that does: `T` and `N` are no pair.
    """
    if not 2 <= len(values) <= len(_TRUTHS):
        return False
    keys = {spelling_key(canonical(value)) for value in values}
    if not keys <= _TRUTHS.keys():
        return False
    paired = {word for pair in YES_NO if keys.issuperset(pair) for word in pair}
    return keys <= paired | {word[0] for word in paired}
