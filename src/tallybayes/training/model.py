"""A model's options (`Spec`), which each family extends with how it fits and compiles, and the fitted `Model`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any, ClassVar, TypeVar

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Levels
from tallybayes.data.schema import Kind, Label, Schema
from tallybayes.data.source import Source
from tallybayes.errors import DataError, ModelError, OptionError
from tallybayes.messages import Message, plural
from tallybayes.scoring.calibration import Calibration
from tallybayes.scoring.description import Description, Fractions, Part
from tallybayes.scoring.reference import Reference
from tallybayes.scoring.scorer import Scorer
from tallybayes.scoring.smoothing import log
from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.tallies.pairs import PairCounter, Pairs
from tallybayes.tallies.statistic import Counter
from tallybayes.tallies.tally import NOTHING_TO_LEARN, Layout, Tally, sorted_classes
from tallybayes.training.equality import same
from tallybayes.training.executor import Executor, Threads, add_up
from tallybayes.training.folds import LeftOut
from tallybayes.training.passes import count, draw_sample, read_once, sample_limit
from tallybayes.training.prior import check_class_weight, check_prior, prior_shares

C = TypeVar("C", bound=Counter)

LONGEST_NGRAM = 8


@dataclass(frozen=True, kw_only=True, eq=False)
class Spec(ABC):
    """The options that all models share."""

    name: ClassVar[str]
    """As in `--model`."""
    title: ClassVar[str]
    """As in a sentence."""

    is_naive: ClassVar[bool] = False
    """Whether each column is counted alone, so that one can be left out without fitting again."""
    counting_options: ClassVar[tuple[str, ...]] = ("calibration", "ngrams", "clean", "kinds")
    """The options that shape what is counted or learned. The others only turn a tally into a scorer."""
    is_incremental: ClassVar[bool] = True
    """Whether a fitted model can update, forget and merge."""

    prior: Any = "empirical"
    class_weight: Any = None
    calibration: str | None = None
    ngrams: int = 1
    min_count: int = 1
    clean: bool = True
    kinds: Mapping[Any, Kind] | None = None
    classes: Sequence[Label] | None = None

    def __post_init__(self) -> None:
        check_prior(self.prior)
        check_class_weight(self.class_weight)
        self.check_choice("calibration", None, "temperature", "platt", "isotonic")
        self.check_number("ngrams", 1, LONGEST_NGRAM, whole=True)
        self.check_number("min_count", 1, whole=True)
        self.check_choice("clean", True, False)
        if self.kinds is not None and not isinstance(self.kinds, Mapping):
            raise OptionError(
                "kinds must map column names to kinds, as in {{'body': 'text'}}, not {kinds!r}.",
                kinds=self.kinds,
            )
        if self.classes is not None and np.ndim(self.classes) != 1:
            raise OptionError("classes must be a list of labels, not {classes!r}.", classes=self.classes)

    def fixed_layout(self, schema: Schema) -> Layout | None:
        """What to count, if that is known without a look at the rows. Such a model is nothing but its tally."""
        return None

    def learn_layout(self, sample: Batch, threads: Threads) -> tuple[Layout, Any]:
        """Where there is no fixed layout: one from a sample of the rows, and what else was learned from it."""
        raise NotImplementedError

    def fit(self, source: Source, executor: Executor) -> Model:
        """A model without its calibration: a sample for the layout if it needs one, then the count."""
        layout, learned = self.fixed_layout(source.schema), None
        if layout is None:
            source = read_once(source, executor)
            sample = draw_sample(source, sample_limit(source.schema), executor)
            layout, learned = self.learn_layout(sample.batch(), executor.threads)
            del sample
        return Model.of(self, source.schema, layout, count(layout, source, executor), learned)

    @abstractmethod
    def parts(self, model: Model) -> list[Part]:
        """Compile the model's tally, and what else it learned, to the parts of its score."""

    def describe(self, model: Model) -> Description:
        """The parts, with the log prior as their bias."""
        totals, classes = model.tally.totals, model.classes
        shares, calibration = self.prior_shares(totals, classes), model.calibration
        return Description(
            model.schema,
            classes,
            totals,
            log(shares / shares.sum()),
            tuple(self.parts(model)),
            calibration and calibration.for_classes(classes),
            bias_fractions=Fractions(shares, shares.sum()),
        )

    def update(self, model: Model, source: Source, executor: Executor) -> Model:
        """The model with more rows. `training.incremental` calls this and the next four, after its checks."""
        return model.with_tally(model.tally + count(model.layout, source, executor))

    def fit_like(self, model: Model, source: Source, executor: Executor) -> Model:
        """A model of other rows, with this one's layout."""
        return model.with_tally(count(model.layout, source, executor))

    def forget(self, model: Model, source: Source, executor: Executor) -> Model:
        """The model without some rows."""
        return model.with_tally(without_rows(model.tally, count(model.layout, source, executor)))

    def merge(self, largest: Model, models: Sequence[Model]) -> Model:
        """One model of all the models' rows. Their tallies are spelled as the largest one's is."""
        return largest.with_tally(add_up(model.tally for model in models))

    def known_levels(self, model: Model) -> dict[str, Levels]:
        """The spelled-out values of each category column, to which those of new rows are matched."""
        return {
            column: values
            for _, columns, cells in model.coded_counts()
            for column, values in zip(columns, cells.levels, strict=True)
            if isinstance(values, tuple)
        }

    def left_out(self, model: Model) -> list[Callable[[LeftOut, np.ndarray], None]] | None:
        """If a row's counts can be subtracted as it is scored: a function for each part that adds those scores.

        NaN marks a row for which the subtraction would lose too many digits.
        """
        return None

    def prior_shares(self, totals: np.ndarray, classes: Sequence[Label]) -> np.ndarray:
        """Numbers in proportion to the prior. A smoothed prior adds one row to each class."""
        return prior_shares(totals, classes, self.prior, 1.0, self.class_weight)

    def smooths(self, schema: Schema) -> bool:
        """Whether there is an option `alpha` that changes this model of these columns."""
        return False

    def notes(self, model: Model) -> list[str]:
        """What training did that the user should be warned of."""
        return []

    def notes_of_update(self, before: Model, after: Model) -> list[str]:
        """The warnings that more rows have brought on."""
        return [note for note in self.notes(after) if note not in self.notes(before)]

    def fits(self, model: Model) -> bool:
        """Whether what was learned fits the layout and the tally, as it must in a file."""
        return model.learned is None

    def remarks(self, model: Model) -> list[str]:
        """What helps in reading the model, and needs no warning."""
        return []

    def differences(self, other: Spec) -> list[str]:
        """The options in which another spec of this type differs."""
        names = [field.name for field in fields(self)]
        return [name for name in names if not same(getattr(self, name), getattr(other, name))]

    def check_choice(self, option: str, *choices: Any) -> None:
        """Refuse an option that is none of the choices."""
        value = getattr(self, option)
        if np.ndim(value) or value not in choices:
            raise OptionError(
                "{option} must be one of {choices}, not {value!r}.",
                option=option,
                choices=", ".join(map(str, choices)),
                value=value,
            )

    def check_number(self, option: str, lowest: float, highest: float = 1e100, whole: bool = False) -> None:
        """Refuse an option that is not a number in the range."""
        value = getattr(self, option)
        if not (isinstance(value, Integral if whole else Real) and lowest <= float(value) <= highest):
            if highest == 1e100 and not (isinstance(value, Real) and float(value) > highest):
                bounds = Message("of at least {lowest:g}", lowest=lowest)
            else:
                bounds = Message("from {lowest:g} to {highest:g}", lowest=lowest, highest=highest)
            if whole:
                raise OptionError(
                    "{option} must be a whole number {bounds}, not {value!r}.",
                    option=option,
                    bounds=bounds,
                    value=value,
                )
            raise OptionError(
                "{option} must be a number {bounds}, not {value!r}.",
                option=option,
                bounds=bounds,
                value=value,
            )


def without_rows(tally: Tally, forgotten: Tally) -> Tally:
    """What stays of a tally, which must be something."""
    rest = (tally - forgotten).tidy()
    if not rest.seen_classes():
        raise ModelError("Forgetting these rows would leave nothing. The model is unchanged.")
    return rest


@dataclass(frozen=True, eq=False)
class Model:
    """Never changed: learning more gives a new model. It holds no rows."""

    spec: Spec
    schema: Schema
    layout: Layout
    """What the tally counts, with any learned bins and structure."""
    tally: Tally
    learned: Any = None
    """What the kind of model learns besides, such as weights."""
    calibration: Calibration | None = None
    reference: Reference | None = None
    """For `drift`. It describes these very counts, so other counts drop it."""

    @classmethod
    def of(cls, spec: Spec, schema: Schema, layout: Layout, tally: Tally, learned: Any = None) -> Model:
        """A model whose classes are the tally's and the declared ones."""
        return cls(spec, schema, layout, tally, learned).with_tally(tally)

    def with_tally(self, tally: Tally) -> Model:
        """The same options and learned parts over other counts."""
        seen = tally.seen_classes()
        if not seen:
            raise DataError(NOTHING_TO_LEARN)
        declared = [] if self.spec.classes is None else np.array(self.spec.classes, object).tolist()
        declared = [label.item() if isinstance(label, np.generic) else label for label in declared]
        tally = tally.for_classes(sorted_classes([*seen, *declared]))
        self.spec.prior_shares(tally.totals, tally.classes)  # A prior that does not fit is refused now.
        return replace(self, tally=tally, reference=None)

    @property
    def classes(self) -> tuple[Label, ...]:
        """Sorted."""
        return self.tally.classes

    @property
    def n_rows_read(self) -> int:
        """Labelled or not, where they had no weights."""
        return round(self.tally.totals.sum()) + self.tally.unlabelled

    @cached_property
    def description(self) -> Description:
        """How the model scores a row, as plain data."""
        return self.spec.describe(self)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.description)

    def counter(self, name: str, kind: type[C]) -> C:
        """The counter of that name in the layout."""
        counter = self.layout[name]
        assert isinstance(counter, kind)
        return counter

    def coded_counts(self) -> Iterator[tuple[str, list[str], Cells]]:
        """Each part of the tally that counts coded columns: its name, those columns' names, and their counts."""
        for name, counter in self.layout.items():
            part = self.tally.parts[name]
            cells = part.singles if isinstance(part, Pairs) else part
            if isinstance(counter, CellCounter | PairCounter) and isinstance(cells, Cells):
                yield name, counter.coding.names(self.schema), cells

    def ready(self) -> Model:
        """This model with its scorer built, so that several threads do not each build it."""
        _ = self.scorer
        return self

    @property
    def notes(self) -> list[str]:
        """What training did that the user should be told."""
        return self.notes_since(None)

    def notes_since(self, before: Model | None) -> list[str]:
        """What the user should be told of the rows that were added to an earlier model."""
        n = self.tally.unlabelled - (before.tally.unlabelled if before else 0)
        note = plural(
            "{n:,} row has no label, so nothing was learned there.",
            "{n:,} rows have no label, so nothing was learned there.",
            n,
        )
        skipped: list[str] = [note] * (n > 0)
        return skipped + (self.spec.notes_of_update(before, self) if before else self.spec.notes(self))

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # Without the scorer.
