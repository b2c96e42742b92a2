"""The ways of writing that a cell has no value."""

import re
from collections.abc import Collection

import pyarrow.compute as pc

from tallybayes.data import arrow

_SPREADSHEET_ERRORS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    *("#NV", "#WERT!", "#ZAHL!", "#BEZUG!", "#N/D"),
)

MARKERS = frozenset(
    {"", "?", "？", "NA", "N/A", "n/a", "N/a", "<NA>", "null", "Null", "NULL", "NaN", "nan", "NaT", "\\N"}
).union(_SPREADSHEET_ERRORS)
"""Missing in any column."""

NUMBER_MARKERS = MARKERS | {"None", "none", "na", "n.a.", "nil", "missing", "-", "--", "–", "—", ".", "/"}
"""Missing among numbers or dates, where none of them can be a value. Letter case does not matter there."""

_FOLDED_NUMBER_MARKERS = frozenset(marker.casefold() for marker in NUMBER_MARKERS)


def is_missing_number(cell: str) -> bool:
    """Whether a cell among numbers or dates is missing."""
    return cell.strip().casefold() in _FOLDED_NUMBER_MARKERS


def is_blank(cells: arrow.Cells) -> bool:
    """Whether a column has nothing in it at all."""
    if not arrow.is_text(cells):
        return cells.null_count == len(cells)
    if len(cells) and (cells[0].as_py() or "").strip():
        return False
    return not pc.max(pc.binary_length(pc.ascii_trim_whitespace(cells))).as_py()


def markers_as_values(values: Collection[str], *, declared: bool = False) -> tuple[str, ...]:
    """The usual markers that are values of a category: those `declared`, or `NA` among short codes in capitals."""
    if declared:
        return tuple(sorted(MARKERS.intersection(values) - {"", "?"}))
    others = [value for value in values if value not in MARKERS]
    codes = [value for value in others if re.fullmatch("[A-Z]{2,5}", value)]
    are_codes = len(codes) > 0.8 * len(others) and any(len(code) < 5 for code in codes)
    return ("NA",) if are_codes and {"YES", "TRUE", "FALSE", "POS"}.isdisjoint(codes) else ()
