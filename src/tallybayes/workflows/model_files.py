"""Opening and writing a model's file, so that nothing else is lost by it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_IWUSR

from tallybayes.errors import ModelError, OptionError
from tallybayes.messages import Message, Setting
from tallybayes.storage.file import load_model, save_model
from tallybayes.training.model import Model
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.reading import count_of_classes, count_of_rows


def as_model(model: Model | Path) -> Model:
    """A model, read from its file if it is given as one."""
    return model if isinstance(model, Model) else load_model(model)


def file_of(model: Model | Path) -> list[Path]:
    """The model's file, if it is given as one, to list among the inputs that no output may replace."""
    return [] if isinstance(model, Model) else [model]


def check_destination(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work, a path that cannot be written or that holds something other than a model."""
    from tallybayes.data.write.output import refuse_input

    refuse_input(path, inputs)
    if path.is_dir():
        raise OptionError("{path} is a folder. Name a file, such as model.tally.", path=path)
    if not path.resolve().parent.is_dir():
        raise OptionError("{path} is in a folder that does not exist. Create the folder first.", path=path)
    if not path.exists():
        return
    # Renaming a new file over it would succeed, so the system does not refuse by itself.
    if not (path.stat().st_mode & S_IWUSR and os.access(path, os.W_OK)):
        raise ModelError(
            "{path} is read-only. Make it writable, or name another file with {option}.",
            path=path,
            option=Setting("output"),
        )
    if path.suffix.lower() != ".tally" and path.stat().st_size and not _is_model(path):
        raise OptionError(
            "{path} is not a model, and would be lost. Give the model a name that ends in .tally.", path=path
        )


def is_model_file(path: Path) -> bool:
    """Whether an argument that may also be data names a model: by its suffix, or else by what it holds."""
    return path.suffix.lower() == ".tally" or (os.path.isfile(path) and _is_model(path))  # noqa: PTH113


def _is_model(path: Path) -> bool:
    with suppress(ModelError):
        return load_model(path) is not None
    return False


@contextmanager
def locked(path: Path, monitor: Monitor) -> Iterator[None]:
    """Keep other processes from changing a model between this one's reading and its writing."""
    from filelock import FileLock, Timeout

    real = path.resolve()
    if not real.exists():
        yield
        return
    lock, is_told = FileLock(real.with_name(f".{real.name}.lock")), False
    while not lock.is_locked:
        try:
            lock.acquire(timeout=1)
        except Timeout:
            monitor.check()
            if not is_told:
                monitor.notice(Message("Waiting for another command to finish with {path}.", path=path))
            is_told = True
    try:
        yield
    finally:
        lock.release()


def save(model: Model, path: Path, monitor: Monitor) -> None:
    """Write a model, and say so."""
    monitor.check()
    save_model(model, path)
    rows, classes = count_of_rows(model.tally.totals.sum()), count_of_classes(len(model.classes))
    monitor.notice(
        Message(
            "Saved {path}: {model}, {rows} in {classes}.",
            path=path,
            model=model.spec.title,
            rows=rows,
            classes=classes,
        )
    )
