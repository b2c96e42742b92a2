"""Weka's ARFF files, dense and sparse."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache

import numpy as np

from tallybayes.data import arrow
from tallybayes.data.cell_errors import quoted
from tallybayes.data.names import find_column, places_of, tidy_names
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.read.stored import StoredMatrix, StoredTable, is_too_empty, memory_pieces
from tallybayes.data.read.text import TextFile
from tallybayes.data.schema import Kind, Schema
from tallybayes.errors import DataError

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""{_QUOTED}|[{{}}]|%.*|[^\s,{{}}%]+""")
_SPECIAL = re.compile(r"""['"{}%\s]""")
_DIRECTIVES = {
    "y": "%Y",
    "yy": "%y",
    "M": "%m",
    "MMM": "%b",
    "MMMM": "%B",
    "d": "%d",
    "D": "%j",
    "E": "%a",
    "EEEE": "%A",
    "H": "%H",
    "k": "%H",
    "h": "%I",
    "m": "%M",
    "s": "%S",
    "S": "%f",
    "a": "%p",
    "Z": "%z",
    "X": "%z",
    "z": "%Z",
}
"""The letters of Java's date formats, as `strptime` knows them."""
_AFFORDABLE_CELLS = 20_000_000
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_KINDS: dict[str, Kind | None] = {
    "numeric": "numeric",
    "real": "numeric",
    "integer": "numeric",
    "date": "date",
    "string": None,
}


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: Kind | None
    values: tuple[str, ...] = ()
    date_format: str = ""
    """In Java's notation, such as `MM.dd.yyyy`."""

    @property
    def omitted(self) -> str:
        """What a sparse row means by leaving the attribute out."""
        return self.values[0] if self.values else "0" if self.kind == "numeric" else ""

    @property
    def is_number(self) -> bool:
        return self.kind == "numeric" or self.values == ("0", "1")


def read_arff(
    text: TextFile, name: str, options: ReadOptions, schema: Schema | None
) -> StoredTable | StoredMatrix:
    """Read the attributes and the rows. Sparse rows of numbers stay sparse."""
    lines = enumerate(text.string().split("\n"), 1)
    attributes = list(_attributes(lines))
    names = tidy_names(attribute.name for attribute in attributes)
    rows = {
        number: row for number, line in lines if (row := _row(line.strip(), number, len(names))) is not None
    }
    nominal = [place for place, attribute in enumerate(attributes) if attribute.kind == "category"]
    target = nominal[-1] if nominal and (len(nominal) == 1 or nominal[-1] == len(names) - 1) else None
    if schema and schema.target:
        target = places_of([schema.target.name], names)[0]
    elif options.target is not None:
        target = find_column(options.target, names, "target")
    sparse = [row for row in rows.values() if isinstance(row, dict)]
    if len(sparse) == len(rows) > 0 and all(
        each.is_number for at, each in enumerate(attributes) if at != target
    ):
        return _matrix(name, names, attributes, dict(zip(rows, sparse, strict=True)), target)
    if is_too_empty(len(rows) * len(names), sum(map(len, rows.values())), _AFFORDABLE_CELLS):
        raise DataError(
            "it is too sparse for a table. Keep only its numeric and 0/1 attributes, and the class."
        )
    full = [
        [row.get(at, each.omitted) for at, each in enumerate(attributes)] if isinstance(row, dict) else row
        for row in rows.values()
    ]
    for place, attribute in enumerate(attributes):
        for number, cells in zip(rows, full, strict=True) if attribute.date_format else ():
            cells[place] = _iso_date(cells[place], attribute, number)
    table = arrow.table_of(list(map(arrow.texts, zip(*full, strict=True) if full else [()] * len(names))))
    return StoredTable(
        name,
        names,
        memory_pieces(table, list(rows)),
        kinds={place: each.kind for place, each in enumerate(attributes) if each.kind},
        values={place: each.values for place, each in enumerate(attributes)},
        target=target,
        decimal=".",
    )


def _iso_date(cell: str, attribute: _Attribute, line: int) -> str:
    """A date that is written as its attribute declares, in ISO 8601 and on the writer's clock."""
    if cell in ("", "?"):
        return cell
    try:
        return (
            datetime.strptime(cell, _strptime_format(attribute.date_format))
            .replace(tzinfo=None)
            .isoformat(" ")
        )
    except (ValueError, re.error):
        raise DataError(
            "line {line}, column {column!r}: {cell} does not fit the declared format {format!r}. Correct one of them.",
            line=line,
            column=attribute.name,
            cell=quoted(cell),
            format=attribute.date_format,
        ) from None


@cache
def _strptime_format(java: str) -> str:
    def directive(match: re.Match[str]) -> str:
        run = match[0]
        return match[1] if match[1] is not None else _DIRECTIVES.get(run, _DIRECTIVES.get(run[0], run))

    return re.sub(r"'([^']*)'|([A-Za-z])\2*", directive, java)


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if not token.startswith("%")]


def _value(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _attributes(lines: Iterator[tuple[int, str]]) -> Iterator[_Attribute]:
    """Read the header, up to `@data`."""
    count = 0
    for number, line in lines:
        keyword, *rest = _tokens(line) or [""]
        if keyword.lower() == "@data" and count:
            return
        if keyword.lower() != "@attribute":
            continue
        count += 1
        if rest[1:2] == ["{"] and rest[-1] == "}":
            yield _Attribute(_value(rest[0]), "category", tuple(map(_value, rest[2:-1])))
        elif len(rest) > 1 and (kind := re.sub(r"\W.*", "", rest[1].lower())) in _KINDS:
            date_format = " ".join(map(_value, rest[2:])) if kind == "date" else ""
            yield _Attribute(_value(rest[0]), _KINDS[kind], date_format=date_format)
        else:
            raise DataError(
                "line {number}: write a name, then numeric, string, date or the values in braces.",
                number=number,
            )
    raise DataError(
        "it lacks the @attribute and @data lines of an ARFF file. If it is a table, name it .csv."
    )


def _row(line: str, number: int, width: int) -> list[str] | dict[int, str] | None:
    """A dense row's values, a sparse row's values by place, or None for a line without a row."""
    tokens = _tokens(line) if _SPECIAL.search(line) or not line else line.split(",")
    if not tokens:
        return None
    if "{" in tokens[1:]:
        raise DataError(
            "line {number} gives its row a weight. Remove the weights; in Python, pass sample_weight.",
            number=number,
        )
    if tokens[0] != "{":
        if len(tokens) != width:
            raise DataError(
                "line {number} has {n} values, but there are {width} attributes. Write ? for a missing value, "
                "and put quotes around one with a space or a comma.",
                number=number,
                n=len(tokens),
                width=width,
            )
        return list(map(_value, tokens))
    places, values = tokens[1:-1:2], tokens[2:-1:2]
    if (
        tokens[-1] != "}"
        or len(places) != len(values)
        or not all(at.isdecimal() and len(at) < 9 and int(at) < width for at in places)
    ):
        raise DataError(
            "line {number}: write a sparse row like {{0 1.5, 3 yes}}, with places below {width}.",
            number=number,
            width=width,
        )
    return dict(zip(map(int, places), map(_value, values), strict=True))


def _matrix(
    name: str,
    names: list[str],
    attributes: list[_Attribute],
    rows: dict[int, dict[int, str]],
    target: int | None,
) -> StoredMatrix:
    from scipy.sparse import csr_array

    labels = (
        None if target is None else [row.pop(target, attributes[target].omitted) for row in rows.values()]
    )
    offsets, columns, values = [0], [], []
    for number, row in rows.items():
        for place, value in row.items():
            try:
                values.append(np.nan if value == "?" else float(value))
            except ValueError:
                raise DataError(
                    "line {number}, column {name!r}: {value!r} is not a number. Correct it.",
                    number=number,
                    name=names[place],
                    value=value,
                ) from None
            columns.append(place)
        offsets.append(len(columns))
    places = [place for place in range(len(names)) if place != target]
    numbers = csr_array((np.array(values, float), columns, offsets), (len(rows), len(names)))[:, places]
    are_counts = len(places) > 1 and not (numbers.data < 0).any()
    return StoredMatrix(
        name,
        numbers,
        None if labels is None else arrow.texts(labels),
        "count" if are_counts else "numeric",
        "label" if target is None else names[target],
        [names[place] for place in places],
        {at: "binary" for at, place in enumerate(places) if attributes[place].values},
    )
