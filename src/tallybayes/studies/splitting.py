"""How rows are split into those to learn from and those to test on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real

from tallybayes.data.keys import group_reader, key_column, time_reader, with_keys
from tallybayes.data.source import Source
from tallybayes.errors import OptionError
from tallybayes.messages import Message, Setting, plural
from tallybayes.studies.entities import find_entities
from tallybayes.studies.group_folds import GroupFolds, Groups
from tallybayes.studies.sample import check_count
from tallybayes.studies.time_folds import Period, periods
from tallybayes.training.executor import Threads
from tallybayes.training.folds import ClassCounts, Folds, Holdout, KFold, LeaveOneOut

DEFAULT_FOLDS = 10
LATEST_SHARE = 0.2


@dataclass(frozen=True)
class Splitting:
    """Stratified folds, leave-one-out (`cv="loo"`), or one hold-out share: of rows, of groups, or in time."""

    cv: int | str | None = None
    holdout: float | None = None
    seed: int = 0
    repeats: int = 1
    groups: str | None = None
    """The column whose rows of one value stay in one fold."""
    time: str | None = None
    """The column by which the latest rows are tested: a fifth, the `holdout` share, or `cv` periods in turn."""
    entities: tuple[str, ...] = ()
    """Columns that seem to name an entity, by which the rows are also split. `prepare` finds them."""

    def __post_init__(self) -> None:
        check_count("repeats", self.repeats)
        if self.cv == "loo" and self.holdout is None and self.repeats > 1:
            raise OptionError(
                "Leave-one-out has nothing random in it, so {option} does not apply.",
                option=Setting("repeats"),
            )
        if self.groups is not None and self.time is not None:
            raise OptionError(
                "Give only one of {first} and {second}.", first=Setting("groups"), second=Setting("time")
            )
        if self.time is not None and (self.repeats > 1 or self.cv == "loo"):
            raise OptionError(
                "{time} tests on later rows, so {option} does not apply.",
                time=Setting("time"),
                option=Setting("repeats") if self.repeats > 1 else Setting("cv", "loo"),
            )
        if self.groups is not None or self.time is not None:
            self._check_numbers()

    def _check_numbers(self) -> None:
        if self.holdout is not None and not (isinstance(self.holdout, Real) and 0 < self.holdout < 1):
            raise OptionError(
                "{option} is a share between 0 and 1, not {value!r}.",
                option=Setting("holdout"),
                value=self.holdout,
            )
        if self.cv not in (None, "loo") and not (isinstance(self.cv, Integral) and int(self.cv) >= 2):
            raise OptionError(
                "{option} is a number of folds of at least 2, not {value!r}.",
                option=Setting("cv"),
                value=self.cv,
            )

    def prepare(
        self, source: Source, threads: Threads, dates: str | None = None, first: int = 1
    ) -> tuple[Source, Splitting]:
        """The source with the keys that its splits need, and this splitting with their exact names.

        The source must keep the cells of the columns that it leaves out. `dates` is the order of day and month,
        and `first` the number of the first column.
        """
        if self.time is not None:
            column = key_column(source.schema, self.time, "time", first)
            reader = time_reader(column, source.read(0), dates)
            return with_keys(source, {column.name: reader}), replace(self, time=column.name)
        if self.groups is not None:
            column = key_column(source.schema, self.groups, "groups", first)
            return with_keys(source, {column.name: group_reader(column)}), replace(self, groups=column.name)
        readers = {column.name: group_reader(column) for column in find_entities(source, threads)}
        return with_keys(source, readers), replace(self, entities=tuple(readers))

    def by_entity(self, name: str) -> Splitting:
        """The like splitting that keeps each of a column's entities in one fold."""
        return replace(self, cv=None if self.cv == "loo" else self.cv, groups=name, entities=())

    def plan(
        self, source: Source, class_counts: ClassCounts, threads: Threads, default: int | str = DEFAULT_FOLDS
    ) -> list[Folds]:
        """The folds of each repeat, whose seeds count up. With fewer rows than folds, each row is a fold."""
        seeds = [self.seed + repeat for repeat in range(self.repeats)]
        if self.time is not None:
            return periods(source, class_counts, self.time, self._earlier_shares(class_counts), threads)
        if self.groups is not None:
            groups = Groups.of(source, class_counts, self.groups, threads)
            if self.holdout is not None:
                return [groups.holdout(class_counts, self.holdout, seed) for seed in seeds]
            wanted = self.cv or (DEFAULT_FOLDS if default == "loo" else default)
            n_folds = len(groups.ids) if wanted == "loo" else min(int(wanted), len(groups.ids))
            return [groups.folds(class_counts, n_folds, seed) for seed in seeds]
        if self.holdout is not None:
            return [Holdout.of_share(class_counts, self.holdout, seed) for seed in seeds]
        cv = default if self.cv is None else self.cv
        if cv == "loo" or (isinstance(cv, Integral) and cv > class_counts.n_labelled):
            return [LeaveOneOut(class_counts, class_counts.n_rows)]
        return [KFold(class_counts, cv, seed) for seed in seeds]  # type: ignore[arg-type]

    def _earlier_shares(self, class_counts: ClassCounts) -> list[float]:
        if self.holdout is not None or self.cv is None:
            return [1 - (self.holdout or LATEST_SHARE)]
        n_periods = min(int(self.cv), class_counts.n_rows)
        return [period / (n_periods + 1) for period in range(1, n_periods + 1)]


def describe(rounds: Sequence[Folds]) -> str:
    """How these folds split the rows, such as `10-fold cross-validation, seed 0`."""
    first = rounds[0]
    if isinstance(first, LeaveOneOut):
        return Message("leave-one-out")
    if isinstance(first, Period):
        return plural(
            "tested on {column} from {start}, trained on earlier rows",
            "tested on {n} periods of {column} from {start}, each trained on earlier rows",
            len(rounds),
            column=first.column,
            start=first.start_text,
        )
    if not isinstance(first, KFold | Holdout | GroupFolds):
        return Message("{n} given splits", n=sum(folds.n_folds for folds in rounds))
    last = first.seed + len(rounds) - 1
    seeds = plural("seed {first}", "seeds {first} to {last}", len(rounds), first=first.seed, last=last)
    if isinstance(first, KFold):
        return Message("{n}-fold cross-validation, {seeds}", n=first.n_folds, seeds=seeds)
    if isinstance(first, Holdout):
        return Message("hold-out of {n:,} rows, {seeds}", n=first.tested.sum(), seeds=seeds)
    column = first.groups.column
    if first.n_folds == 1:
        return Message("hold-out grouped by {column}, {seeds}", column=column, seeds=seeds)
    return Message(
        "{n}-fold cross-validation grouped by {column}, {seeds}", n=first.n_folds, column=column, seeds=seeds
    )
