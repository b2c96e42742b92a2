"""What each column is. Inferred once, shown to the user, saved in the model and reused to predict."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, get_args

from tallybayes.errors import OptionError

Kind = Literal["numeric", "category", "text", "count", "binary", "date", "ignore"]
KINDS: tuple[Kind, ...] = get_args(Kind)

NUMBER_KINDS: tuple[Literal["numeric", "count", "binary"], ...] = ("numeric", "count", "binary")

Block = Literal["numeric", "category", "text", "count", "binary"]
"""The parts of a `Batch`. A date column feeds two of them, and an ignored column none."""

Label = bool | int | float | str
LabelType = Literal["bool", "int", "float", "str"]

_DATE_FEATURES = {"numeric": ("time",), "category": ("month", "weekday")}


@dataclass(frozen=True)
class Column:
    """One column, or a run of an array's like columns.

    A run keeps a schema of 100,000 columns as cheap as a schema of one. Its columns are called
    `name` followed by each number in `run`.

    The fields from `missing` on say how cells are written. They do not change what a column is, so
    they take no part in comparing columns.
    """

    name: str
    kind: Kind
    reason: str = field(default="", compare=False)
    """Why an ignored column is left out."""
    run: range | None = None
    coded: bool = False
    """The categories are the whole numbers 0, 1, 2, ..., seen or not, as in `CategoricalNB`."""
    missing: tuple[str, ...] = field(default=(), compare=False)
    """The column's own markers for a missing value."""
    not_missing: tuple[str, ...] = field(default=(), compare=False)
    """Usual markers that are values here: `NA` among `EU` and `AS`, or any that the file declares."""
    spellings: tuple[str, ...] = field(default=(), compare=False)
    """The dominant spellings that had stray variants. The variants are read as these."""
    yes_no: bool = field(default=False, compare=False)
    """The column holds only yes and no, or 1 and 0, so that any usual spelling of those is read."""
    decimal: str = field(default="", compare=False)
    """The decimal mark, which decides what `1,234` means. Empty if nothing has shown it."""
    unit: str = field(default="", compare=False)
    """What follows the numbers, such as `kg` or `%`."""
    percent_points: bool = field(default=False, compare=False)
    """The plain numbers are mostly above 1, so `50%` among them is 50 and not 0.5."""
    date_order: str = field(default="", compare=False)
    """`dmy` or `mdy`, which decides what `01/02/2024` means. Empty if nothing has shown it."""
    segmented: bool = field(default=False, compare=False)
    """The Chinese in a text column is already cut into words, with spaces between them."""
    label_type: LabelType | None = field(default=None, compare=False)
    """The type of a target's labels."""

    @property
    def names(self) -> list[str]:
        """The name of each column that this entry stands for."""
        return [self.name] if self.run is None else [f"{self.name}{i}" for i in self.run]

    @property
    def n_columns(self) -> int:
        """How many columns this entry stands for."""
        return 1 if self.run is None else len(self.run)

    def features(self, block: Block) -> list[str]:
        """The names of the columns that this entry gives to a block."""
        if self.kind == "date":
            return [f"{self.name} ({part})" for part in _DATE_FEATURES.get(block, ())]
        return self.names if self.kind == block else []


@dataclass(frozen=True)
class Schema:
    """The columns in their input order, and the target apart from them."""

    columns: tuple[Column, ...]
    target: Column | None = None
    named: bool = True
    """Whether the input named its columns. If not, they are matched by position."""
    target_at: int | None = field(default=None, compare=False)
    """How many columns stood before the target. None if it came last or apart from them."""

    def keeping_spellings(self, keep: Callable[[Column, str], bool]) -> "Schema":
        """This schema with only some of its spellings, so that a forgotten value leaves no trace."""

        def pruned(column: Column) -> Column:
            return replace(column, spellings=tuple(word for word in column.spellings if keep(column, word)))

        columns = tuple(pruned(column) if column.spellings else column for column in self.columns)
        return replace(self, columns=columns, target=self.target and pruned(self.target))

    def features(self, block: Block) -> list[str]:
        """The names of a block's columns, in the order in which a `Batch` holds them."""
        if ("features", block) not in self.memo:
            self.memo["features", block] = [
                name for column in self.columns for name in column.features(block)
            ]
        return self.memo["features", block]

    def is_segmented(self, text: int) -> bool:
        """Whether the text column at this place in a `Batch` is already cut into words."""
        return [column.segmented for column in self.columns for _ in column.features("text")][text]

    def is_time(self, feature: str) -> bool:
        """Whether a numeric feature is a date's time, in days since 1970."""
        return feature in self._times

    @cached_property
    def _times(self) -> set[str]:
        return {column.features("numeric")[0] for column in self.columns if column.kind == "date"}

    def width(self, block: Block) -> int:
        """How many columns a block has."""
        if ("width", block) not in self.memo:
            self.memo["width", block] = sum(
                len(column.features(block))
                if column.run is None
                else len(column.run) * (column.kind == block)
                for column in self.columns
            )
        return self.memo["width", block]

    @cached_property
    def n_columns(self) -> int:
        """How many columns the input has, the ignored ones included and the target not."""
        return sum(column.n_columns for column in self.columns)

    @property
    def names(self) -> list[str]:
        """The name of each of those columns."""
        return [name for column in self.columns for name in column.names]

    @cached_property
    def single_columns(self) -> tuple[Column, ...]:
        """The columns, with each run spelled out."""
        return tuple(
            column if column.run is None else replace(column, name=name, run=None)
            for column in self.columns
            for name in column.names
        )

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """What has been worked out for this schema and is needed again. It is neither saved nor pickled."""
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


def check_kinds(kinds: Iterable[str]) -> None:
    """Refuse a kind that does not exist."""
    for kind in kinds:
        if kind not in KINDS:
            raise OptionError(
                "There is no kind {kind!r}. The kinds are {kinds}.", kind=kind, kinds=", ".join(KINDS)
            )
