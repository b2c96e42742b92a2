"""What an export says that it expects of each column."""

import json
from collections.abc import Sequence

from tallybayes.export.inputs import Input
from tallybayes.messages import _

LISTED = 20
"""More values than this are counted, and not named."""


def quoted(text: object) -> str:
    """A name or a value on one line, whatever it holds."""
    spelled = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in spelled)


def expectation(source: Input, values: Sequence[str] = ()) -> str:
    """A column's type in words, with a category's known values."""
    column = source.column
    if source.type == "date":
        return _("a date, or a date and time, without a time zone")
    if source.type == "text":
        if not values:
            return _("text")
        listed = ", ".join(map(quoted, sorted(values)[:LISTED]))
        if len(values) > LISTED:
            listed = _("{values} and {n:,} more", values=listed, n=len(values) - LISTED)
        return _("text, spelled exactly as one of {values}", values=listed)
    if column.kind == "category":
        return _("a category's number: 0, 1, 2, ...")
    if column.unit == "%" and not column.percent_points:
        return _("a number, with 0.5 for 50%")
    if column.unit:
        return _("a number of {unit}, without the unit", unit=quoted(column.unit))
    return {"count": _("a number, 0 or more"), "binary": _("a number, 0 or 1")}.get(
        column.kind, _("a number")
    )
