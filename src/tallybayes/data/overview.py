"""A schema in words, to tell the user how the data was understood."""

from collections.abc import Callable, Sequence

from tallybayes.data.schema import Schema
from tallybayes.messages import Message

# Why a column is left out. A schema holds the reason in English.
IDENTIFIER = Message("an identifier: every row has its own value").template
EMPTY = Message("empty").template
METADATA = Message("the file marks it as no feature").template

LISTED = 12
"""How many names a list spells out."""


def listed(names: Sequence[object], most: int = LISTED, spell: Callable[[object], str] = str) -> str:
    """Some names, and how many more there are."""
    shown = ", ".join(map(spell, names[:most]))
    return Message("{names} and {n:,} more", names=shown, n=len(names) - most) if len(names) > most else shown


def columns_by_kind(schema: Schema) -> dict[str, list[str]]:
    """The names of the columns in use."""
    kinds: dict[str, list[str]] = {}
    for column in schema.columns:
        if column.kind != "ignore":
            kinds.setdefault(column.kind, []).extend(column.names)
    return kinds


def omissions(schema: Schema, asked: bool = False) -> list[str]:
    """Which columns are left out, and why. Those that the user `asked` to ignore are told only on request."""
    reasons: dict[str, list[str]] = {}
    for column in schema.columns:
        if column.kind == "ignore" and (asked or column.reason):
            reasons.setdefault(column.reason or "as asked", []).extend(column.names)
    return [
        Message("Left out {names}: {reason}.", names=listed(names), reason=Message(reason))
        for reason, names in reasons.items()
    ]
