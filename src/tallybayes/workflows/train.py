"""Learning a model from all the rows."""

from contextlib import nullcontext
from pathlib import Path

from tallybayes.messages import Message
from tallybayes.studies.data.reference import TrainingSample
from tallybayes.training.cluster import connected
from tallybayes.training.fitting import fit
from tallybayes.training.incremental import fit_like
from tallybayes.training.model import Model, Spec
from tallybayes.workflows.model_files import as_model, check_destination, locked, save
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.reading import Files, tell_what_was_read


def train(
    data: Files,
    spec: Spec | Model | Path,
    monitor: Monitor,
    output: Path | None = None,
    scheduler: str | None = None,
) -> Model:
    """Fit a model, and save it if `output` is given. `scheduler` is the address of a Dask cluster.

    A model in the place of `spec` gives its options, columns, bins and structure, so that the two can merge.
    """
    if output is not None:
        check_destination(output, data.on_disk())
    with (
        monitor.working(Message("Training")) as threads,
        nullcontext(threads) if scheduler is None else connected(scheduler, threads) as executor,
    ):
        if isinstance(spec, Spec):
            source, sample = data.open(), TrainingSample()
            model = sample.recorded_in(fit(spec, sample.watching(source, executor), executor))
        else:
            like = as_model(spec)
            source = data.open(like.schema)
            model = fit_like(like, source, executor)
    tell_what_was_read(monitor, source, model.n_rows_read, len(model.classes))
    monitor.notice(*model.notes, *model.spec.remarks(model))
    if output is not None:
        with locked(output, monitor):
            save(model, output, monitor)
    return model
