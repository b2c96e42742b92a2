"""Everything that a model has learned."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tallybayes.messages import Message
from tallybayes.models.summary import summarise
from tallybayes.scoring.effects import Effects, effects
from tallybayes.training.model import Model
from tallybayes.workflows.model_files import as_model
from tallybayes.workflows.monitor import Monitor


@dataclass(frozen=True)
class ModelSummary:
    model: Model
    summary: dict[str, Any]
    """Every number of every term, as `summary()` gives it in Python."""
    effects: Effects | None
    """For a model that is read by column. The others are read by their tables of counts."""

    @classmethod
    def of(cls, model: Model, n_words: int = 10) -> "ModelSummary":
        is_by_column = model.description.view == "column"
        return cls(model, summarise(model, n_words), effects(model.scorer) if is_by_column else None)

    def to_dict(self) -> dict[str, Any]:
        return self.summary


def show(model: Model | Path, monitor: Monitor, n_words: int = 10) -> ModelSummary:
    """A model's options, priors and terms, and `n_words` telling words for each class."""
    with monitor.working(Message("Reading")):
        return ModelSummary.of(as_model(model), n_words)
