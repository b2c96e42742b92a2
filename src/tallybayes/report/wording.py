"""Numbers, lists, models and terms in words."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.cells import cell_len

from tallybayes.messages import Setting, _
from tallybayes.training.model import Spec

if TYPE_CHECKING:
    from tallybayes.studies.performance.comparison import Difference, SplitDesign

NOTHING = "–"


def visible(text: object) -> str:
    """Text on one line, with the characters that cannot be seen spelled out."""
    line = str(text)
    if line.isprintable():
        return line
    return "".join(c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in line)


def shortened(text: object, cells: int) -> str:
    """Text that is at most so wide, a Chinese character counting twice. Its middle gives way."""
    line = visible(text)
    if cell_len(line) <= cells:
        return line
    start, end = line[: cells * 2 // 3], line[len(line) - cells // 3 :]
    while cell_len(start + end) > max(cells - 2, 0):
        start, end = (start[:-1], end) if len(start) > 2 * len(end) or not end else (start, end[1:])
    return f"{start}…{end}"


def number(value: float | None, form: str = ".3f") -> str:
    """A number with a real minus sign."""
    if value is None or math.isnan(value):
        return NOTHING
    text = format(value, form) if math.isfinite(value) else "∞" if value > 0 else "-∞"
    return re.sub("^-", "−", text if re.search("[1-9∞]", text) else text.lstrip("+-"))


def percent(share: float | None) -> str:
    """A share to a tenth of a percent, but never as all or none unless it is."""
    if share is not None and (0 < share < 0.0005 or 0.9995 <= share < 1):
        return "<0.1%" if share < 0.5 else ">99.9%"
    return number(share, ".1%")


def area(value: float | None) -> str:
    """The area under a curve, never as perfect unless it is."""
    return ">0.999" if value is not None and 0.9995 <= value < 1 - 1e-12 else number(value)


def file_name(data: str) -> str:
    """The name of some data without its folders."""
    return re.split(r"[/\\]", data.rstrip("/\\"))[-1] or data


def interval(difference: Difference | None, scale: float = 1, form: str = "+.3f") -> str:
    """Such as `+1.2 (−0.4 to +2.8)`."""
    if difference is None:
        return NOTHING
    mean, low, high = (
        number(scale * end, form) for end in (difference.mean, difference.low, difference.high)
    )
    return _("{mean} ({low} to {high})", mean=mean, low=low, high=high)


def quoted(name: object) -> str:
    """A class's name as it stands in a sentence, where `no` or `1` could be read as part of it."""
    return f"“{shortened(name, 80)}”"


def listed(names: Iterable[object], most: int = 6) -> str:
    """Some names, and how many more there are."""
    spelled = [shortened(name, 80) for name in names]
    some = _(", ").join(spelled[:most])
    return _("{some} and {n:,} more", some=some, n=len(spelled) - most) if len(spelled) > most else some


def with_amounts(amounts: Iterable[tuple[object, str]]) -> str:
    """Such as `Insulin (374), BMI (11)`."""
    return listed(_("{name} ({amount})", name=shortened(name, 60), amount=amount) for name, amount in amounts)


def sentences(*parts: str) -> str:
    """The sentences that are not empty, as a paragraph. Chinese sets no space between them."""
    return "".join(part + " " * (not part.endswith("。")) for part in parts if part).strip()


def model_heading(spec: Spec) -> str:
    """A kind of model, as it begins a heading."""
    titles = {"nb": _("Naive Bayes"), "tally": _("The default model"), "scorecard": _("Scorecard")}
    return titles.get(spec.name, spec.title[0].upper() + spec.title[1:])


def model_title(name: str) -> str:
    """A model's name as `compare --model` spells it, in words. Any other name stays as it is."""
    kind, _colon, options = name.partition(":")
    titles = {
        "nb": _("Naive Bayes"),
        "aode": "AODE",
        "tan": "TAN",
        "tally": "TallyClassifier",
        "scorecard": _("Scorecard"),
    }
    if kind not in titles:
        return name
    known = {
        "numeric=kde": "KDE",
        "numeric=bins": _("bins"),
        "calibration=platt": _("Platt-calibrated"),
        "calibration=temperature": _("temperature-calibrated"),
        "calibration=isotonic": _("isotonic-calibrated"),
    }
    spelled = _(", ").join(known.get(option, option) for option in options.split(",") if option)
    return _("{name} ({amount})", name=titles[kind], amount=spelled) if spelled else titles[kind]


def method(design: SplitDesign) -> str:
    """How the rows were split, such as `10-fold cross-validation, seed 0`."""
    if design.method is not None:
        return str(design.method)
    if design.folds == design.rows_studied:
        return _("leave-one-out")
    if design.folds is None:
        text = _("a hold-out of {n:,} rows, seed {seed}", n=design.held_out, seed=design.seed)
    else:
        text = _("{n}-fold cross-validation, seed {seed}", n=design.folds, seed=design.seed)
    return text if design.repeats == 1 else _("{method}, repeated {n} times", method=text, n=design.repeats)


def sampling(n_studied: int, n_rows: int, seed: int) -> str:
    """What a reader must know of a sample. Nothing, if all the rows were studied."""
    return (n_studied < n_rows) * _(
        "To bound the work, these figures come from a sample of {n:,} of the {total:,} rows (seed {seed}). "
        "{option} sets its size.",
        option=Setting("rows"),
        n=n_studied,
        total=n_rows,
        seed=seed,
    )
