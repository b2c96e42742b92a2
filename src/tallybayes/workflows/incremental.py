"""Changing saved models: learning more rows, forgetting rows, and merging."""

from collections.abc import Callable, Sequence
from pathlib import Path

from tallybayes.data.batch import Batch
from tallybayes.data.overview import listed
from tallybayes.data.source import Source
from tallybayes.errors import OptionError
from tallybayes.messages import Message
from tallybayes.storage.file import load_model
from tallybayes.training import incremental
from tallybayes.training.executor import Executor
from tallybayes.training.model import Model
from tallybayes.workflows.model_files import check_destination, locked, save
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.reading import Files, tell_what_was_read


def update(path: Path, data: Files, monitor: Monitor, output: Path | None = None) -> Model:
    """Teach a saved model more rows. It is saved in its place, or else to `output`."""
    return _change(incremental.update, path, data, monitor, output or path)


def forget(path: Path, data: Files, monitor: Monitor, output: Path | None = None) -> Model:
    """Take rows that it learned out of a saved model. It is saved in its place, or else to `output`."""
    return _change(incremental.forget, path, data, monitor, output or path)


def merge(paths: Sequence[Path], monitor: Monitor, output: Path) -> Model:
    """Add up saved models that were trained on different rows."""
    if len({path.resolve() for path in paths}) < max(len(paths), 2):
        raise OptionError("Name two or more models, each once.")
    check_destination(output)
    with locked(output, monitor), monitor.working(Message("Merging")):
        model = incremental.merge([load_model(path) for path in paths])
        save(model, output, monitor)
    return model


def _change(
    change: Callable[[Model, Source, Executor], Model],
    path: Path,
    data: Files,
    monitor: Monitor,
    output: Path,
) -> Model:
    check_destination(output, data.on_disk())
    with locked(output, monitor), monitor.working(Message("Counting")) as threads:
        before, sizes = load_model(path), {}

        def measured(batch: Batch) -> Batch:
            assert batch.labels is not None
            sizes[batch.part] = batch.n_rows, int((batch.labels.codes < 0).sum())
            return batch

        source = data.open(before.schema)
        after = change(before, source.changed(measured), threads)
        n_rows, unlabelled = map(sum, zip(*sizes.values(), strict=True))
        tell_what_was_read(monitor, source, n_rows)
        if unlabelled:
            monitor.notice(Message("Rows without a label changed nothing: {n:,}.", n=unlabelled))
        if new := [label for label in after.classes if label not in before.classes]:
            monitor.notice(Message("New classes: {names}.", names=listed(new)))
        if gone := [label for label in before.classes if label not in after.classes]:
            monitor.notice(Message("Classes that are gone: {names}.", names=listed(gone)))
        monitor.notice(*after.spec.notes_of_update(before, after))
        save(after, output, monitor)
    return after
