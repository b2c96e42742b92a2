"""How rows are split into those to learn from and those to test on."""

from dataclasses import dataclass
from numbers import Integral

from tallybayes.errors import OptionError
from tallybayes.messages import Setting
from tallybayes.training.folds import ClassCounts, Folds, Holdout, KFold, LeaveOneOut

DEFAULT_FOLDS = 10


@dataclass(frozen=True)
class Splitting:
    """Stratified folds, leave-one-out (`cv="loo"`), or one hold-out share."""

    cv: int | str | None = None
    holdout: float | None = None
    seed: int = 0
    repeats: int = 1

    def __post_init__(self) -> None:
        if not isinstance(self.repeats, Integral) or self.repeats < 1:
            raise OptionError(
                "{option} must be a whole number of at least 1, not {value!r}.",
                option="repeats",
                value=self.repeats,
            )
        if self.cv == "loo" and self.holdout is None and self.repeats > 1:
            raise OptionError(
                "Leave-one-out has nothing random in it, so {option} does not apply.",
                option=Setting("repeats"),
            )

    def plan(self, census: ClassCounts, default: int | str = DEFAULT_FOLDS) -> list[Folds]:
        """The folds of each repeat, whose seeds count up. With fewer rows than folds, each row is a fold."""
        seeds = [self.seed + repeat for repeat in range(self.repeats)]
        if self.holdout is not None:
            return [Holdout.of_share(census, self.holdout, seed) for seed in seeds]
        cv = default if self.cv is None else self.cv
        if cv == "loo" or (isinstance(cv, Integral) and cv > int(census.counts.sum())):
            return [LeaveOneOut(census, census.n_rows)]
        return [KFold(census, cv, seed) for seed in seeds]  # type: ignore[arg-type]
