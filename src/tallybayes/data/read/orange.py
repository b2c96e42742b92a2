"""Orange's headers, which declare each column's type and role: in two more rows, or in front of its name."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from tallybayes.data.read.header import Row
from tallybayes.data.schema import Kind

Declared = tuple[Row, dict[int, Kind], int | None, int]
"""The names, the kinds by place, the place of the class, and how many rows the header has."""

_KINDS: dict[str, Kind] = {"d": "category", "c": "numeric", "s": "text", "t": "date"}
_TYPE = re.compile(r"[dcst]|discrete|continuous|string|text|time|categorical|numeric|(?P<values>\S+( \S+)+)|")
_SHORT = {"categorical": "d", "numeric": "c", "text": "s"}
_ROLES = re.compile(r"(?:(?:class|meta|ignore|weight|[cmiw]|\S+=\S*)(?: +|$))*")
_PREFIXED = re.compile(r"(?=\w)([cmiw]?)([CDST]?)#(.+)")


def orange_header(rows: Sequence[Row]) -> Declared | None:
    """What the first rows declare, if they are such a header."""
    matches = [_PREFIXED.fullmatch(cell) for cell in rows[0]]
    if sum(map(bool, matches)) > max(1, len(matches) / 2):
        cells = [
            (m[3], m[2].lower(), m[1]) if m else (name, "", "")
            for m, name in zip(matches, rows[0], strict=True)
        ]
        return _declared(cells, 1)
    if len(rows) < 4 or not len(rows[0]) >= max(2, len(rows[1]), len(rows[2])):
        return None
    cells = [(name, kind.strip(), role.strip()) for name, kind, role in zip_longest(*rows[:3], fillvalue="")]
    types = [_TYPE.fullmatch(kind) for _, kind, _ in cells]
    if not (all(types) and all(_ROLES.fullmatch(role) for _, _, role in cells)):
        return None
    has_role = any(role.startswith(("class", "meta")) for _, _, role in cells)
    # Rows of data may be single letters too, but then those come again further down.
    letters = [at for at, match in enumerate(types) if match and match[0] and not match["values"]]
    are_new = all(rows[1][at : at + 1] != row[at : at + 1] for row in rows[3:] for at in letters)
    is_header = (has_role and any(rows[1])) or (
        len(letters) > len(cells) / 2 and are_new and any(rows[3]) and any(map(any, rows[4:5]))
    )
    return (
        _declared([(name, "d" if " " in kind else kind, role) for name, kind, role in cells], 3)
        if is_header
        else None
    )


def _declared(cells: list[tuple[str, str, str]], n_rows: int) -> Declared:
    kinds: dict[int, Kind] = {}
    classes = []
    for place, (_, kind, roles) in enumerate(cells):
        role = {word[0] for word in roles.split() if "=" not in word}
        if "c" in role:
            classes.append(place)
        if role - {"c"} or (classes[1:] and "c" in role):  # Meta, ignored, a weight, or another class.
            kinds[place] = "ignore"
        elif kind:
            kinds[place] = _KINDS[_SHORT.get(kind, kind[0])]
    return [name for name, _, _ in cells], kinds, next(iter(classes), None), n_rows
