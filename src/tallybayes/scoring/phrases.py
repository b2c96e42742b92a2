"""What a term sees in a row, as data, and the one place where that is put into words."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from tallybayes import messages
from tallybayes.messages import Message

Wording = Callable[..., str]
"""Fills in a template: `str.format` for English, or `messages._`. As a parameter it is called `_`, like that."""

MOST = 0.6
"""A number is lower or higher than most where this share of the training rows lie on the other side."""

Operator = Literal[
    "=", "in", "not in", "<=", ">", "between", "near", "has", "lacks", "missing", "present", "any"
]
PhraseKind = Literal[
    "conditions", "value", "name", "prior", "average", "parent", "absent", "joint", "quantity", "calibration"
]


class Condition(NamedTuple):
    """Something that is true of one column."""

    column: str
    operator: Operator
    value: Any = None
    """A tuple for `in` and `not in`; (above, up to) for `between`; a word for `has` and `lacks`; or None."""
    or_missing: bool = False
    is_time: bool = False
    """The numbers are days since 1970."""
    standing: Literal["", "lower", "typical", "higher"] = ""
    """How the row's number stands among the training rows."""
    percentile: float | None = None
    """The share of those rows that lie below it, counting half of its own bin."""
    relative_to: str = ""
    """A column that moves with this one, if the standing is that of their difference."""


class Phrase(str):
    """An English label that carries the data that it was made from, so that it can be worded in another language.

    | `kind` | Reads | From |
    | --- | --- | --- |
    | conditions | `a = 1 and b > 2`, `a = 1 given b = 2`, `a has "t" x 2` | `conditions`, `given`, `number` |
    | value | `1`, `> 2`, `(missing)`, `1 | 2`: a line under its column's name | the same |
    | name | a column or a word, `count columns`, `apples x 3` | `name`, `number` |
    | prior, quantity | `prior and bias`; `mean`, or `covariance of a and b` | `name`, `columns` |
    | parent | `parent a = 1 (weight 0.5)` | `conditions`, `number` |
    | absent | `40 absent columns`, or words | `number`, `name` |
    | joint | `all numbers together`, with `, by rank` if the name is `rank` | `name`, `columns` |
    | average, calibration | `AODE average`, `calibration` | |
    """

    kind: PhraseKind = "conditions"
    conditions: tuple[Condition, ...] = ()
    given: tuple[Condition, ...] = ()
    name: str = ""
    number: float = 1
    columns: tuple[str, ...] = ()


class _NumberPhrase(Phrase):
    """There may be one for every row, so its condition is made only when it is asked for."""

    __slots__ = ("column", "percentile", "relative_to", "standing", "value")
    column: str
    value: float
    standing: Any
    percentile: float | None
    relative_to: str

    @property
    def conditions(self) -> tuple[Condition, ...]:  # type: ignore[override]
        rank = self.standing, self.percentile, self.relative_to
        return (Condition(self.column, "=", self.value, False, False, *rank),)


def phrase(kind: PhraseKind, **data: Any) -> Phrase:
    """A phrase from its data."""
    made = Phrase(_spell(str.format, kind, **data))
    made.__dict__.update(data, kind=kind)
    return made


def stating(*conditions: Condition) -> Phrase:
    """The phrase of some conditions that all hold."""
    made = Phrase(" and ".join(map(spell_condition, conditions)))
    made.conditions = conditions
    return made


def quantities(*names: str) -> list[Phrase]:
    """The labels of a listing's lines, such as `mean`."""
    return [phrase("quantity", name=name) for name in names]


def number_phrases(
    column: str,
    values: np.ndarray,
    is_time: bool = False,
    shares: np.ndarray | None = None,
    relative_to: str = "",
) -> np.ndarray:
    """`column = value` for each value. `shares` has the training rows below and above each, if it is to be ranked."""
    standings, percentiles = [""] * len(values), [None] * len(values)
    if shares is not None:
        below, above = shares
        standings = np.where(above >= MOST, "lower", np.where(below >= MOST, "higher", "typical")).tolist()
        percentiles = ((1 + below - above) / 2).tolist()
    made = np.empty(len(values), object)
    endings = {standing: _standing(standing, False, relative_to, str.format) for standing in set(standings)}
    for at, (value, standing, percentile) in enumerate(
        zip(values.tolist(), standings, percentiles, strict=True)
    ):
        if value != value:
            made[at] = stating(Condition(column, "missing"))
        elif is_time:
            made[at] = stating(Condition(column, "=", value, False, True, standing, percentile, relative_to))  # type: ignore[arg-type]
        else:
            label = made[at] = _NumberPhrase(f"{column} = {value:.12g}{endings[standing]}")
            label.column, label.value, label.standing, label.percentile = column, value, standing, percentile
            label.relative_to = relative_to
    return made


BLOCK_NAMES = [Message("count columns"), Message("binary columns")]
FIXED_NAMES = [
    *(Message("prior"), Message("prior and bias"), Message("no prior"), Message("words"), Message("columns")),
    *(
        Message("count"),
        Message("mean"),
        Message("variance"),
        Message("distinct words"),
        Message("vocabulary"),
    ),
]
"""The names that models give to phrases, listed here so that they are translated."""


def worded(label: str) -> str:
    """A label in the current language. Names and values from the data stay as they are."""
    if messages.language() == "en":
        return str(label)
    if isinstance(label, Phrase):
        return _spell(
            messages._, label.kind, label.conditions, label.given, label.name, label.number, label.columns
        )
    return _block_name(str(label), messages._)


def _block_name(name: str, _: Wording) -> str:
    return _(name) if any(name == known.template for known in BLOCK_NAMES) else name


def _spell(
    _: Wording,
    kind: PhraseKind,
    conditions: tuple[Condition, ...] = (),
    given: tuple[Condition, ...] = (),
    name: str = "",
    number: float = 1,
    columns: tuple[str, ...] = (),
) -> str:
    if kind == "value":
        return " | ".join(spell_value(condition, _) for condition in conditions + given)
    said, known = (_(" and ").join(spell_condition(one, _) for one in some) for some in (conditions, given))
    times = "" if number == 1 else f" x {number:g}"
    match kind:
        case "conditions":
            return (_("{value} given {condition}", value=said, condition=known) if given else said) + times
        case "parent":
            return _("parent {condition} (weight {weight:.4g})", condition=said, weight=number)
        case "absent":
            return _("{n:,} absent {items}", n=number, items=_(name))
        case "joint":
            return _("all numbers together, by rank") if name == "rank" else _("all numbers together")
        case "quantity" if columns:
            return _("{quantity} of {columns}", quantity=_(name), columns=_(" and ").join(columns))
        case "quantity" | "prior":
            return _(name)
        case "average":
            return _("AODE average")
        case "calibration":
            return _("calibration")
    return _block_name(name, _) + times


def _standing(standing: str, is_time: bool, relative_to: str, _: Wording) -> str:
    if relative_to:
        alone = _standing(standing, is_time, "", _)
        return _("{standing} with a similar {column}", standing=alone, column=relative_to)
    match standing:
        case "lower":
            return _(", earlier than most") if is_time else _(", lower than most")
        case "higher":
            return _(", later than most") if is_time else _(", higher than most")
    return standing and _(", typical")


def spell_condition(condition: Condition, _: Wording = str.format) -> str:
    """Such as `Sex = female`, `Glucose 127.5-154.5` or `Income = 122, lower than most`."""
    standing = _standing(condition.standing, condition.is_time, condition.relative_to, _)
    return f"{condition.column} {_predicate(condition, _)}{standing}"


def spell_value(condition: Condition, _: Wording = str.format) -> str:
    """A condition without its column."""
    return _("(missing)") if condition.operator == "missing" else _predicate(condition, _).removeprefix("= ")


def _predicate(condition: Condition, _: Wording) -> str:
    operator, values = condition.operator, spell_operands(condition)
    match operator:
        case "=" | "<=" | ">":
            said = f"{operator} {values[0]}"
        case "near":
            said = _("near {value}", value=values[0])
        case "between":
            said = (_(" to ") if condition.is_time or condition.value[0] < 0 else "-").join(values)
        case "in":
            said = "= " + _(" or ").join(values)
        case "not in":
            said = _("is not {values}", values=_(" or ").join(values))
        case "has":
            said = _('has "{word}"', word=values[0])
        case "lacks":
            said = _('lacks "{word}"', word=values[0])
        case _:
            said = {"missing": _("is missing"), "present": _("is not missing"), "any": _("(any value)")}[
                operator
            ]
    if not condition.or_missing:
        return said
    return said + (_(", or is missing") if operator == "not in" else _(" or missing"))


def spell_operands(condition: Condition) -> list[str]:
    """A condition's values as they are written in any language. The ends of a bin get digits enough to differ."""
    values = condition.value if isinstance(condition.value, tuple) else (condition.value,)
    if condition.value is None or not isinstance(values[0], float):
        return [str(value) for value in values if value is not None]
    if condition.is_time:
        return list(map(spell_time, values))
    digits = 12 if condition.operator == "=" else 6
    while len(set(spelled := [f"{value:.{digits}g}" for value in values])) < len(values) and digits < 17:
        digits += 1
    return spelled


def spell_time(days: float) -> str:
    """Days since 1970 as a date, with its time unless that is midnight."""
    moment = np.datetime64(round(min(max(days, -1e9), 1e9) * 86400), "s")
    return str(moment).removesuffix(":00").removesuffix("T00:00").replace("T", " ")


def in_bins(column: str, edges: np.ndarray, first: int, last: int, is_time: bool = False) -> Condition:
    """That a number lies in the bins from `first` to `last`."""
    ends = [float(edges[at]) for at in (first - 1, last) if 0 <= at < len(edges)]
    if len(ends) == 2:
        return Condition(column, "between", tuple(ends), is_time=is_time)
    if not ends:
        return Condition(column, "any")
    return Condition(column, ">" if first else "<=", ends[0], is_time=is_time)
