"""The error for a cell that cannot be read, and how messages show cells."""

from collections.abc import Sequence
from typing import Any, Self

from tallybayes.data import overview
from tallybayes.data.spellings import spell
from tallybayes.errors import DataError
from tallybayes.messages import Message


class CellError(DataError):
    """A cell's problem and remedy. The code that knows the file turns it into a full message, with `located`."""

    row, column = 0, ""

    def at(self, row: Any, column: str) -> Self:
        """This error, with the cell's row in its batch and its column."""
        self.row, self.column = int(row), column
        return self

    def located(self, place: str | int | None) -> DataError:
        """The full message, given the row's description or the place of the batch's first row."""
        if place is None:
            return DataError("column {column!r}: {problem}.", column=self.column, problem=self.message)
        row = place if isinstance(place, str) else Message("row {row}", row=place + self.row + 1)
        return DataError(
            "{row}, column {column!r}: {problem}.", row=row, column=self.column, problem=self.message
        )


def quoted(value: object) -> str:
    """A cell as a message shows it: short, and with control characters spelled out."""
    cell = spell(value)
    return repr(cell if len(cell) <= 40 else cell[:40] + "...")


def listed(values: Sequence[object], most: int = 8) -> str:
    """The first few values, quoted."""
    return overview.listed(values, most, quoted)
