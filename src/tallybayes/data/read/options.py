"""What a user can say about a file where the reader cannot tell, or tells wrong."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tallybayes.data.schema import Kind
from tallybayes.errors import OptionError
from tallybayes.messages import Setting

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|"}
_DECIMALS = {"point": ".", ".": ".", "comma": ",", ",": ","}


@dataclass(frozen=True)
class ReadOptions:
    """How to read files. A column is given by its name, or by its number counted from 1."""

    target: str | int | None = None
    """The column of labels. By default the last one, or the only one that can hold labels."""
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    missing: Mapping[str, Sequence[str | float] | str | float] = field(default_factory=dict)
    """Columns' own markers for a missing value."""
    encoding: str | None = None
    separator: str | None = None
    """One character, or `tab`, `space`, `comma`, `semicolon` or `bar`."""
    header: bool | None = None
    sheet: str | int | None = None
    dates: str | None = None
    """`dmy` or `mdy`."""
    decimal: str | None = None
    """`point` or `comma`."""
    examples: str | os.PathLike[str] | None = None
    """A folder that holds the downloaded examples, or is to receive them."""
    continuous: bool = False
    """Accept a target of measurements, which no classifier can learn."""

    def __post_init__(self) -> None:
        if self.dates not in (None, "dmy", "mdy"):
            raise OptionError(
                "{dates} is dmy or mdy, not {given!r}.", dates=Setting("dates"), given=self.dates
            )
        if self.decimal is not None and self.decimal not in _DECIMALS:
            raise OptionError(
                "{decimal} is point or comma, not {given!r}.", decimal=Setting("decimal"), given=self.decimal
            )
        mark = self.separator_mark
        if mark is not None and (len(mark) != 1 or mark in '"\r\n\0'):
            raise OptionError(
                "{separator} is one character, tab or space, not {given!r}.",
                separator=Setting("separator"),
                given=self.separator,
            )
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, TypeError, ValueError):
            raise OptionError(
                "{encoding} {given!r} is unknown. Try utf-8, gbk or cp1252.",
                encoding=Setting("encoding"),
                given=self.encoding,
            ) from None

    @property
    def separator_mark(self) -> str | None:
        """The separator as a character."""
        return None if self.separator is None else _SEPARATORS.get(self.separator, self.separator)

    @property
    def decimal_mark(self) -> str:
        """The decimal mark as a character, or nothing."""
        return _DECIMALS.get(self.decimal or "", "")
