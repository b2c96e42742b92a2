"""The options that the page offers, in plain words, and their way from a form to the library."""

import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from tallybayes.command_line import as_flag
from tallybayes.data.schema import KINDS, Schema
from tallybayes.errors import OptionError
from tallybayes.export.formats import DIALECTS
from tallybayes.messages import Message, Setting, _
from tallybayes.models.catalogue import MODELS
from tallybayes.studies.splitting import Splitting
from tallybayes.training.model import Spec
from tallybayes.workflows.reading import kind_name


@dataclass(frozen=True)
class Control:
    """A field of a form, under the name that its option has in Python."""

    name: str
    label: str
    choices: Mapping[Any, str] = field(default_factory=dict)
    """The label of each value. Without any, the value is typed."""
    hint: str = ""
    default: Any = None
    applies: Callable[[Schema, Mapping[str, str]], object] = lambda schema, form: True

    def text(self, value: Any) -> str:
        """A value as a form holds it."""
        return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)

    def value(self, form: Mapping[str, str]) -> Any:
        """What a form says. It is a number if the default is one."""
        text = form.get(self.name, "").strip()
        if self.choices or not text:
            return next((value for value in self.choices if self.text(value) == text), self.default)
        if self.default is None:
            return text
        try:
            number = float(unicodedata.normalize("NFKC", text).replace("。", "."))
        except ValueError:
            raise OptionError(
                "{option} needs a number where it has {text!r}.", option=Setting(self.name), text=text
            ) from None
        return int(number) if number.is_integer() and abs(number) < 1e15 else number


AUTOMATIC = {None: Message("Automatic")}
KIND_NAMES = {kind: Message("leave out") if kind == "ignore" else kind_name(kind) for kind in KINDS}

FORMAT = (
    Control(
        "header",
        Message("First row"),
        AUTOMATIC | {True: Message("Names of the columns"), False: Message("Already data")},
    ),
    Control(
        "separator",
        Message("Separator"),
        AUTOMATIC
        | {"comma": Message("Comma"), "tab": Message("Tab"), "semicolon": Message("Semicolon")}
        | {"space": Message("Space"), "bar": Message("Vertical bar")},
    ),
    Control(
        "encoding",
        Message("Encoding"),
        AUTOMATIC
        | {"utf-8": "UTF-8", "gb18030": "GBK, GB18030", "big5": "Big5", "utf-16": "UTF-16"}
        | {"cp932": "Shift JIS", "cp949": "EUC-KR"}
        | {f"cp{page}": f"Windows-{page}" for page in (1250, 1251, 1252)},
    ),
    Control("sheet", Message("Sheet"), hint=Message("A workbook's sheet, by name or number.")),
    Control(
        "dates",
        Message("01/02/2024 means"),
        AUTOMATIC | {"dmy": Message("1 February"), "mdy": Message("January 2")},
    ),
    Control(
        "decimal", Message("Decimal mark"), AUTOMATIC | {"point": Message("Point"), "comma": Message("Comma")}
    ),
)
"""How a file is written."""

MODEL_OPTIONS = (
    Control(
        "alpha",
        Message("Laplace smoothing"),
        hint=Message("Added to every count. 0 gives the plain frequencies."),
    ),
    Control(
        "prior",
        Message("Prior"),
        {
            "empirical": Message("Each class's share of the rows"),
            "smoothed": Message("That share, with Laplace smoothing"),
            "uniform": Message("The same for every class"),
        },
        applies=lambda schema, form: "alpha" in _defaults(model_name(form)),
    ),
    Control(
        "numeric",
        Message("Numeric columns"),
        {
            "gaussian": Message("Normal distribution"),
            "kde": Message("Kernel density estimate"),
            "bins": Message("Cut into ranges"),
        },
        applies=lambda schema, form: schema.width("numeric"),
    ),
    Control(
        "ddof",
        Message("Variance"),
        {1: Message("Divide by n − 1"), 0: Message("Divide by n")},
        applies=lambda schema, form: schema.width("numeric") and form.get("numeric") not in ("kde", "bins"),
    ),
    Control(
        "presence",
        Message("Words"),
        {
            False: Message("How often each occurs (multinomial)"),
            True: Message("Whether each occurs (Bernoulli)"),
        },
        applies=lambda schema, form: schema.width("text"),
    ),
    Control(
        "ngrams",
        Message("Phrases"),
        {1: Message("Single words only"), 2: Message("Up to two words"), 3: Message("Up to three words")},
        applies=lambda schema, form: schema.width("text"),
    ),
    Control(
        "weighted", Message("Parents"), {False: Message("All count alike"), True: Message("Weighted (WAODE)")}
    ),
    Control(
        "max_order",
        Message("Combinations of columns"),
        {1: Message("None: each column alone"), 2: Message("Pairs at most")},
    ),
    Control("max_bins", Message("Most ranges in a column")),
    Control("base_points", Message("Base points")),
    Control("base_odds", Message("Odds at the base points")),
    Control("pdo", Message("Points that double the odds")),
)
"""A model shows those that are fields of its `Spec`, with the defaults that they have there."""

TESTING = Control(
    "cv",
    Message("How to test it"),
    {
        None: Message("10-fold cross-validation"),
        5: Message("5-fold cross-validation"),
        "loo": Message("Leave one out"),
        0.3: Message("Hold out 30% of the rows"),
    },
)
REASONS = Control(
    "reasons", Message("Reasons for each row"), {0: Message("None"), 1: "1", 3: "3", 5: "5"}, default=0
)
DIALECT = Control(
    "dialect", Message("Database, for SQL"), {name: name for name in DIALECTS}, default=DIALECTS[0]
)
TABLE = Control("table", Message("Table to score, for SQL"), hint=Message("By default: data"))
TITLE = Control("title", Message("Title"))
AUTHOR = Control("author", Message("Author"))
TARGET = Control("target", Message("Column to predict"))
KIND = Control("kinds", Message("Kind"), KIND_NAMES)
MISSING = Control("missing", Message("Counts as missing"))

_MODEL_WORDS = {
    "tally": (
        Message("The default model"),
        Message("Usually the most accurate, with probabilities that can be trusted. It needs no settings."),
    ),
    "nb": (
        Message("Naive Bayes"),
        Message(
            "The textbook's method: the prior times one probability for each column. Easy to check by hand."
        ),
    ),
    "aode": ("AODE", Message("Semi-naive Bayes: each column takes a turn as the parent of all the others.")),
    "tan": ("TAN", Message("Semi-naive Bayes: each column depends on one other, along a tree.")),
    "scorecard": (
        Message("Scorecard"),
        Message("Whole points for each value, to add up on paper. For two classes."),
    ),
}
MODEL = Control("model", Message("Model"), {name: _MODEL_WORDS[name][0] for name in MODELS})
ABOUT_MODELS = {name: _MODEL_WORDS[name][1] for name in MODELS}


def model_name(form: Mapping[str, str]) -> str:
    return MODEL.value(form) or next(iter(MODELS))


def _defaults(model: str) -> dict[str, Any]:
    return {each.name: each.default for each in fields(MODELS[model])}


def model_controls(schema: Schema, form: Mapping[str, str]) -> list[Control]:
    """The options of the chosen model that matter for these columns."""
    defaults, controls = _defaults(model_name(form)), []
    for control in MODEL_OPTIONS:
        if control.name in defaults and control.applies(schema, form):
            default, choices = defaults[control.name], control.choices
            if choices and default not in choices:
                choices = {default: AUTOMATIC[None], **choices}
            controls.append(replace(control, default=default, choices=choices))
    return controls


@dataclass(frozen=True)
class Choice:
    """A model and a way to test it, each with the options that differ from the defaults."""

    model: str
    options: dict[str, Any]
    testing: dict[str, Any]

    @classmethod
    def of(cls, schema: Schema, form: Mapping[str, str]) -> "Choice":
        controls = model_controls(schema, form)
        options = {each.name: each.value(form) for each in controls if each.value(form) != each.default}
        way = TESTING.value(form)
        testing = {"holdout" if isinstance(way, float) else "cv": way} if way else {}
        return cls(model_name(form), options, testing)

    @property
    def spec(self) -> Spec:
        try:
            return MODELS[self.model](**self.options)
        except OptionError as error:  # It calls the option as Python does.
            values = error.message.values
            if isinstance(name := values.get("option"), str) and name in self.options:
                raise OptionError(error.message.template, **values | {"option": Setting(name)}) from None
            raise

    @property
    def splitting(self) -> Splitting:
        return Splitting(**self.testing)


_BY_NAME = {
    each.name: each
    for each in (*FORMAT, *MODEL_OPTIONS, TESTING, REASONS, DIALECT, TABLE, TARGET, KIND, MISSING, MODEL)
}


def step_of(setting: Setting) -> str | None:
    """The page on which the training data's reading or the model is given this setting."""
    pages = {"data": (*FORMAT, TARGET, KIND, MISSING), "model": (MODEL, TESTING, *MODEL_OPTIONS)}
    return next((step for step, found in pages.items() if _BY_NAME.get(setting.name) in found), None)


def on_the_page(setting: Setting) -> str:
    """A setting as the page labels it, for messages that say what to change.

    >>> print(on_the_page(Setting("header", False)), on_the_page(Setting("kinds", {"Zip": "category"})))
    “First row: Already data” “Kind: category” under Zip
    """
    control, value, column = _BY_NAME.get(setting.name), setting.value, None
    if control is None:
        return _("{flag} (on the command line)", flag=as_flag(setting))
    if isinstance(value, Mapping):
        column, value = next(iter(value.items()))
    if value in (None, "KIND", "MARKER"):  # The message leaves the value open.
        words = f"“{control.label}”"
    else:
        words = _("“{label}: {value}”", label=control.label, value=control.choices.get(value, value))
    return words if column in (None, "NAME") else _("{setting} under {column}", setting=words, column=column)
