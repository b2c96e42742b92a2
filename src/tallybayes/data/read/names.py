"""Column names: tidying them, finding one that the user gave, and matching a table to a schema."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from tallybayes.data import overview
from tallybayes.data.cells.fault import quoted
from tallybayes.data.cells.spellings import canonical
from tallybayes.data.limits import MAX_COLUMNS
from tallybayes.data.schema import Column, Schema
from tallybayes.errors import DataError, OptionError

T = TypeVar("T")

_NAMELESS = re.compile(r"column\d+|unnamed: ?\d+", re.IGNORECASE)
_IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|no|nr)\.?|^(#|index|idx|row|key|number|serial|rownames?|file_?(name)?)"
    r"|(row|record|serial|sample|case|order|account|code|id)[\W_]?(number|num|index|no|id))$"
    r"|([a-z]I[dD]|[^\x00-\x7f]I[dD]|[编序学工账帐单卡证考行]号|編號|序號)$"
)


def tidy_names(header: Iterable[object]) -> list[str]:
    """Distinct names without stray spaces. A blank one becomes `column3`, and a repeat `age (2)`."""
    names = [canonical(cell) or f"column{place}" for place, cell in enumerate(header, 1)]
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
        raise DataError(f"{n_columns:,} columns are past the limit of {MAX_COLUMNS:,}. Give a sparse matrix.")


def is_nameless(name: str) -> bool:
    """Whether a name only stands in for a missing one."""
    return _NAMELESS.fullmatch(name) is not None


def is_identifier_name(name: str) -> bool:
    """Whether a name is one that people give to row numbers and keys."""
    return _IDENTIFIER.search(name) is not None


def may_name_identifier(name: str) -> bool:
    """Whether a column of this name is worth searching for row numbers."""
    return is_identifier_name(name) or is_nameless(name) or name[-2:].lower() == "id"


def name_key(name: str) -> str:
    """What a name keeps whatever its spaces, underscores and letter case."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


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
    raise OptionError(f"{option}: there is no column {quoted(name)}. {_hint(name, names)}")


def by_place(given: Mapping[Any, T], names: Sequence[str], option: str, *, first: int = 1) -> dict[int, T]:
    """An option's value for each column that it names."""
    exact = {name: place for place, name in enumerate(names)} if given else {}
    return {
        exact[name] if name in exact else find_column(name, names, option, first=first): value
        for name, value in given.items()
    }


def listed(names: Sequence[object], most: int = 8) -> str:
    """The first few names, for a message."""
    return overview.listed(names, most, quoted)


def _hint(name: str, names: Sequence[str]) -> str:
    close = difflib.get_close_matches(name, names[:2000], n=1)
    return f"Did you mean {quoted(close[0])}?" if close else f"The columns are {listed(names)}."


def single_columns(schema: Schema) -> list[Column]:
    """The schema's columns, with each run spelled out."""
    return [
        single
        for column in schema.columns
        for single in (
            [column] if column.run is None else (replace(column, name=n, run=None) for n in column.names)
        )
    ]


def match_columns(schema: Schema, names: Sequence[str], *, named: bool) -> list[tuple[int, Column]]:
    """Each column that the schema uses, with its place in a table: by name if both have names."""
    columns = single_columns(schema)
    used = [column for column in columns if column.kind != "ignore"]
    if named:
        places = places_of((column.name for column in used), names)
        absent = [column.name for column, place in zip(used, places, strict=True) if place is None]
        if not absent:
            return [(place, column) for place, column in zip(places, used, strict=True) if place is not None]
        if schema.named:
            taken = set(places)
            raise DataError(_absent(absent, [name for at, name in enumerate(names) if at not in taken]))
    if len(names) == len(columns) + 1 and schema.target_at is not None:
        columns.insert(schema.target_at, Column("", "ignore"))
    elif len(names) == len(used):
        columns = used
    elif len(names) != len(columns):
        raise DataError(
            f"X has {len(names)} features, but the model is expecting {len(columns)} features as input. "
            f"Without names, columns are matched by position: {listed([column.name for column in columns])}."
        )
    return [(place, column) for place, column in enumerate(columns) if column.kind != "ignore"]


def _absent(absent: list[str], spare: list[str]) -> str:
    close = difflib.get_close_matches(absent[0], spare[:2000], n=1)
    add = "Add them; their" if len(absent) > 1 else "Add it; its"
    remedy = f"If {quoted(close[0])} is meant, rename it." if close else f"{add} cells may be empty."
    columns = f"column{'s' * (len(absent) > 1)} {listed(absent)}"
    return f"the model needs the {columns}, which the data lacks. {remedy}"
