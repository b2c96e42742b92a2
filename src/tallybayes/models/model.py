"""A fitted model: options, schema, tally, and whatever else was learned."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from tallybayes.data.schema import Label, Schema
from tallybayes.errors import DataError
from tallybayes.models.spec import Spec
from tallybayes.scoring.calibration import Calibration
from tallybayes.scoring.scorer import Scorer
from tallybayes.tallies.tally import Layout, Tally, sorted_classes

NOTHING_TO_LEARN = "There is nothing to learn from: no row has a label and a weight above zero."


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
        return replace(self, tally=tally)

    @property
    def classes(self) -> tuple[Label, ...]:
        """Sorted."""
        return self.tally.classes

    @property
    def n_rows_read(self) -> int:
        """Labelled or not, where they had no weights."""
        return round(self.tally.totals.sum()) + self.tally.unlabelled

    @cached_property
    def scorer(self) -> Scorer:
        """The tally, smoothed by the options."""
        calibration = self.calibration and self.calibration.for_classes(self.classes)
        return Scorer(self.spec.prior_step(self), self.spec.terms(self), calibration)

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
        skipped = [f"{n:,} {'rows have' if n > 1 else 'row has'} no label, so nothing was learned there."] * (
            n > 0
        )
        return skipped + (self.spec.notes_of_update(before, self) if before else self.spec.notes(self))

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # Without the scorer.
