"""Comparing new rows with a model's training rows."""

from pathlib import Path

from tallybayes.messages import Message
from tallybayes.studies.data import drift as study
from tallybayes.training.model import Model
from tallybayes.workflows.model_files import as_model
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.reading import Files, tell_what_was_read


def drift(model: Model | Path, data: Files, monitor: Monitor) -> study.Drift:
    """The PSI of each column and of the score. The rows need no labels, and are streamed."""
    model = as_model(model)
    with monitor.working(Message("Reading")) as threads:
        source = data.open(model.schema, labelled=False)
        found = study.drift(model, source, threads)
    tell_what_was_read(monitor, source, found.rows)
    return found
