"""A cell that cannot be read, on its way to the code that knows the file and the row."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tallybayes.data import arrow
from tallybayes.errors import DataError


class CellError(DataError):
    """The problem and its remedy, with the cell's place in its batch."""

    def __init__(self, problem: str, row: int = 0, column: str = "") -> None:
        super().__init__(problem)
        self.row, self.column = row, column


def quoted(value: object) -> str:
    """A cell as a message shows it: short, and with control characters spelled out."""
    cell = arrow.spell(value)
    return repr(cell if len(cell) <= 40 else cell[:40] + "...")


def read_distinct(
    cells: arrow.Cells, read: Callable[[Any], Any], column: str
) -> tuple[list[Any], np.ndarray]:
    """Read each distinct value once. Gives the results, and each cell's place among them or -1.

    `read` raises a `CellError` without a place, which is filled in here.
    """
    values, places = arrow.distinct(cells)
    results = []
    for value in values.to_pylist():
        try:
            results.append(read(value))
        except CellError as error:
            row = int(np.argmax(places == len(results)))
            raise CellError(f"{quoted(value)} {error}", row, column) from None
    return results, places
