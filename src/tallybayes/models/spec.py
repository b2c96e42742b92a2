"""A model's options, checked once. Each kind of model extends them, and says how it scores."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tallybayes.data.schema import Kind, Label, Schema
from tallybayes.errors import OptionError
from tallybayes.models.prior import check_class_weight, check_prior, prior_shares
from tallybayes.scoring.terms import Step, Terms, fractions, log
from tallybayes.storage.records import same
from tallybayes.tallies.tally import Layout

if TYPE_CHECKING:
    from tallybayes.models.model import Model

LONGEST_NGRAM = 8


@dataclass(frozen=True, kw_only=True, eq=False)
class Spec(ABC):
    """The options that all models share."""

    name: ClassVar[str]
    """As in `--model`."""
    title: ClassVar[str]
    """As in a sentence."""

    counting_options: ClassVar[tuple[str, ...]] = ("calibration", "ngrams", "clean", "kinds")
    """The options that shape what is counted or learned. The others only turn a tally into a scorer."""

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
                f"kinds must map column names to kinds, as in {{'body': 'text'}}, not {self.kinds!r}."
            )
        if self.classes is not None and np.ndim(self.classes) != 1:
            raise OptionError(f"classes must be a list of labels, not {self.classes!r}.")

    @abstractmethod
    def terms(self, model: Model) -> list[Terms]:
        """Turn the model's tally into the terms of its score."""

    def fixed_layout(self, schema: Schema) -> Layout | None:
        """What to count, if that is known without a look at the rows. Such a model is nothing but its tally."""
        return None

    @property
    def keeps_sparse(self) -> bool:
        """Whether sparse numbers are scored without writing out their zeros."""
        return False

    def prior_shares(self, totals: np.ndarray, classes: Sequence[Label]) -> np.ndarray:
        """Numbers in proportion to the prior. A smoothed prior adds one row to each class."""
        return prior_shares(totals, classes, self.prior, 1.0, self.class_weight)

    def prior_step(self, model: Model) -> Step:
        """The line that every score starts from."""
        shares = self.prior_shares(model.tally.totals, model.classes)
        return Step("prior", log(shares / shares.sum()), fractions(shares, shares.sum()))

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
            raise OptionError(f"{option} must be one of {', '.join(map(str, choices))}, not {value!r}.")

    def check_number(self, option: str, lowest: float, highest: float = 1e100, whole: bool = False) -> None:
        """Refuse an option that is not a number in the range."""
        value = getattr(self, option)
        if not (isinstance(value, Integral if whole else Real) and lowest <= float(value) <= highest):
            bounds = (
                f"of at least {lowest:g}"
                if highest == 1e100 and not (isinstance(value, Real) and float(value) > highest)
                else f"from {lowest:g} to {highest:g}"
            )
            raise OptionError(f"{option} must be a {'whole ' * whole}number {bounds}, not {value!r}.")
