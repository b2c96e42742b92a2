"""Everything that a model has learned."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tallybayes.messages import Message
from tallybayes.models.summary import summarise
from tallybayes.training.model import Model
from tallybayes.workflows.model_files import as_model
from tallybayes.workflows.monitor import Monitor


@dataclass(frozen=True)
class ModelSummary:
    model: Model
    summary: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return self.summary


def show(model: Model | Path, monitor: Monitor, n_words: int = 10) -> ModelSummary:
    """A model's options, priors and terms, and `n_words` telling words for each class."""
    model = as_model(model)
    with monitor.working(Message("Reading")):
        return ModelSummary(model, summarise(model, n_words))
