"""The flags that choose a model and its options.

A new option is a field of `Modelling` with the name that it has in the model's `Spec`. If its text needs
parsing, it also gets an entry in `PARSERS`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tallybayes.cli.options import flag, number, pairs
from tallybayes.errors import OptionError
from tallybayes.messages import Setting, _

if TYPE_CHECKING:
    from tallybayes.training.model import Spec


@dataclass(frozen=True)
class Modelling:
    """A flag that is not given leaves the model's own default."""

    model: Annotated[str | None, flag("tally|nb|aode|tan|scorecard", "The model. By default tally.")] = None
    numeric: Annotated[str | None, flag("gaussian|kde|bins", "How nb treats numbers.")] = None
    alpha: Annotated[float | None, flag("X", "Laplace smoothing, for nb, aode and tan.")] = None
    ddof: Annotated[int | None, flag("0|1", "nb divides squared deviations by n - ddof.")] = None
    shrink: Annotated[float | None, flag("K", "nb pulls class variances toward the column's.")] = None
    bins: Annotated[
        list[str] | None, flag("[NAME=]RULE", "mdl, a number of quantile bins, or edges such as 100,140.")
    ] = None
    keep: Annotated[int | None, flag("K", "Use only the best K columns, and words of each text.")] = None
    keep_by: Annotated[str | None, flag("mi|chi2", "What --keep ranks by.")] = None
    prior: Annotated[str | None, flag("RULE", "empirical, smoothed, uniform, or such as a=0.3,b=0.7.")] = None
    class_weight: Annotated[str | None, flag("RULE", "balanced, or such as spam=5. Scales the prior.")] = None
    calibration: Annotated[str | None, flag("METHOD", "temperature, platt or isotonic.")] = None
    ngrams: Annotated[int | None, flag("N", "Count runs of up to N words.")] = None
    min_count: Annotated[int | None, flag("N", "Ignore words seen fewer than N times.")] = None
    clean: Annotated[
        bool | None,
        Option(help="Uncleaned words are whatever lies between spaces and commas.", show_default=False),
    ] = None
    presence: Annotated[
        bool | None, Option("--presence", help="nb models which words a text has and lacks (Bernoulli).")
    ] = None
    min_parent_count: Annotated[float | None, flag("N", "The rows that a parent value needs in aode.")] = None
    weighted: Annotated[bool | None, Option("--weighted", help="aode weighs its parents (WAODE).")] = None
    memory_mb: Annotated[float | None, flag("MB", "The budget of aode's tables.")] = None
    max_order: Annotated[
        int | None, flag("N", "The most columns in one term of tally. 1 is effects alone, and 2 adds pairs.")
    ] = None
    monotonic_cst: Annotated[
        list[str] | None,
        Option(
            "--monotonic",
            "--monotonic-cst",
            metavar="NAME=1|-1",
            help="With that column, the second of two classes only grows likelier (1) or less likely (-1).",
            show_default=False,
        ),
    ] = None
    max_bins: Annotated[int | None, flag("N", "The most bins in a column of a scorecard.")] = None
    base_points: Annotated[
        float | None, flag("X", "The points at which a scorecard gives the base odds.")
    ] = None
    base_odds: Annotated[float | None, flag("X", "The odds of the good class at the base points.")] = None
    pdo: Annotated[float | None, flag("X", "The points that double the odds.")] = None
    good: Annotated[
        str | None, flag("CLASS", "The class that points speak for. By default the commoner.")
    ] = None

    def given(self) -> dict[str, Any]:
        """The options that were given, as the library takes them."""
        given = {field.name: getattr(self, field.name) for field in fields(Modelling)[1:]}
        given = {name: value for name, value in given.items() if value is not None and value != []}
        return {name: PARSERS[name](value) if name in PARSERS else value for name, value in given.items()}

    def spec(self) -> "Spec":
        """The model's options, checked."""
        from tallybayes.models.catalogue import MODELS

        name, given = (self.model or next(iter(MODELS))).lower(), self.given()
        if name not in MODELS:
            raise OptionError(
                "--model is one of {names}, not {text!r}.", names=", ".join(MODELS), text=self.model
            )
        for option in given:
            having = [
                model for model, kind in MODELS.items() if option in {field.name for field in fields(kind)}
            ]
            if name not in having:
                raise OptionError(
                    "The model {name} has no {option}. It belongs to --model {others}.",
                    name=name,
                    option=Setting(option),
                    others=_(" or ").join(having),
                )
        if name == "nb" and "bins" in given:
            given.setdefault("numeric", "bins")
        return MODELS[name](**given)


def _by_class(text: str, option: str) -> str | dict[str, float]:
    """A class's name may hold commas and signs, as `<=50K` does, so only a comma after `=number` parts two."""
    if "=" not in text:
        return text
    parts = re.sub(r"(=\s*[-+0-9.eE]+)\s*[,，]", "\\1\n", text).split("\n")
    return {name: number(value, option) for name, value in pairs(parts, option, "a=0.3,b=0.7")}


def _bins(texts: list[str]) -> Any:
    if len(texts) == 1 and "=" not in texts[0]:
        return _bin_rule(texts[0])
    return {name: _bin_rule(rule) for name, rule in pairs(texts, "--bins", "Glucose=100,140")}


def _bin_rule(text: str) -> Any:
    if text == "mdl" or text.isdecimal():
        return text if text == "mdl" else int(text)
    return [number(edge, "--bins") for edge in text.split(",") if edge.strip()]


def _directions(texts: list[str]) -> Any:
    """By column, or one word for all the columns."""
    if len(texts) == 1 and texts[0].isalpha():
        return texts[0]
    given = {name: number(value, "--monotonic") for name, value in pairs(texts, "--monotonic", "Income=-1")}
    return {name: int(value) if value.is_integer() else value for name, value in given.items()}


PARSERS: dict[str, Callable[[Any], Any]] = {
    "prior": lambda text: _by_class(text, "--prior"),
    "class_weight": lambda text: _by_class(text, "--class-weight"),
    "bins": _bins,
    "monotonic_cst": _directions,
}
