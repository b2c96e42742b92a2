"""Column names: tidying them, telling those of identifiers, and finding one that the user gave."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from tallybayes.data.cell_errors import listed, quoted
from tallybayes.data.limits import MAX_COLUMNS
from tallybayes.data.spellings import canonical
from tallybayes.errors import DataError, OptionError
from tallybayes.messages import Message, Setting

T = TypeVar("T")

ROW_COUNTERS = ("X", "V1", "rn", "Obs", "obs")
"""What R and SAS call a column of row numbers, though other columns have these names too."""

_NAMELESS = re.compile(r"column\d+|unnamed: ?\d+(\.\d+)?|\.\.\.\d+", re.IGNORECASE)
_DATE = re.compile(r"(?i:(^|[\W_])(date|dob|birthday|birthdate)([\W_]|$)|datum$)|[a-z]Date$|日期$")
_IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|no|nr)\.?|^(#|index|idx|row|key|number|serial|row[\W_]?(names?|labels?)|level_0|s/n|file_?(name)?)"
    r"|(row|record|serial|sample|case|order|account|code|id)[\W_]?(number|num|index|no|id))$"
    r"|([a-z]I[dD]|[^\x00-\x7f]I[dD]|[编序学工账帐单卡证考行]号|行名|編號|序號)$"
)


def tidy_names(header: Iterable[object], *, verbatim: bool = False) -> list[str]:
    """Distinct names. A blank one becomes `column3`, and a repeat `age (2)`. Stray spaces go unless `verbatim`."""
    names = [
        cell if verbatim and isinstance(cell, str) and cell.strip() else canonical(cell) or f"column{place}"
        for place, cell in enumerate(header, 1)
    ]
    check_width(len(names))
    taken, seen = set(names), Counter[str]()
    if len(taken) < len(names):
        for place, name in enumerate(names):
            seen[name] += 1
            if seen[name] > 1:
                while f"{name} ({seen[name]})" in taken:
                    seen[name] += 1
                names[place] = f"{name} ({seen[name]})"
    return names


def check_width(n_columns: int) -> None:
    """Refuse a table with too many columns."""
    if n_columns > MAX_COLUMNS:
        raise DataError(
            "{n_columns:,} columns are past the limit of {most:,}. Give a sparse matrix.",
            n_columns=n_columns,
            most=MAX_COLUMNS,
        )


def is_nameless(name: str) -> bool:
    """Whether a name only stands in for a missing one."""
    return _NAMELESS.fullmatch(name) is not None


def is_identifier_name(name: str) -> bool:
    """Whether a name is one that people give to row numbers and keys."""
    return _IDENTIFIER.search(name.strip()) is not None


def is_date_name(name: str) -> bool:
    """Whether a name says that its column holds dates."""
    return _DATE.search(name) is not None


def may_name_identifier(name: str) -> bool:
    """Whether a column of this name is worth searching for row numbers."""
    return is_identifier_name(name) or is_nameless(name) or name[-2:].lower() == "id" or name in ROW_COUNTERS


def name_key(name: str) -> str:
    """What a name keeps whatever its spaces, underscores and letter case."""
    return "".join(unicodedata.normalize("NFKC", canonical(name)).casefold().replace("_", " ").split())


def places_of(wanted: Iterable[str], names: Sequence[str]) -> list[int | None]:
    """Where each wanted name is: spelled exactly, or else as the only one with the same `name_key`."""
    exact, wanted = dict(zip(names, range(len(names)), strict=True)), list(wanted)
    places = [exact.get(name) for name in wanted]
    if None not in places:
        return places
    loose: dict[str, int | None] = {}
    for place in set(range(len(names))).difference(places):
        key = name_key(names[place])
        loose[key] = None if key in loose else place
    return [
        loose.pop(name_key(name), None) if at is None else at for name, at in zip(wanted, places, strict=True)
    ]


def find_column(wanted: object, names: Sequence[str], option: str, *, first: int = 1) -> int:
    """The place of a column that the user gave by its name, or by its number counted from `first`."""
    name = canonical(wanted)
    (place,) = places_of([name], names)
    if place is not None:
        return place
    if name.isdecimal() and 0 <= int(name) - first < len(names):
        return int(name) - first
    close = nearest(name, names)
    hint = (
        Message("Did you mean {name}?", name=quoted(close))
        if close
        else Message("The columns are {names}.", names=listed(names))
    )
    error = OptionError("There is no column {name}. {hint}", name=quoted(name), hint=hint)
    if option:
        raise OptionError(
            "{option}: there is no column {name}. {hint}", option=Setting(option), **error.message.values
        )
    raise error


def by_place(given: Mapping[Any, T], names: Sequence[str], option: str, *, first: int = 1) -> dict[int, T]:
    """An option's value for each column that it names."""
    exact = {name: place for place, name in enumerate(names)} if given else {}
    return {
        exact[name] if name in exact else find_column(name, names, option, first=first): value
        for name, value in given.items()
    }


def nearest(name: str, names: Sequence[str]) -> str | None:
    """The name that a mistyped one most resembles, if any is close."""
    keys = {name_key(other): other for other in names[:2000]}
    return next((keys[key] for key in difflib.get_close_matches(name_key(name), keys, n=1)), None)
