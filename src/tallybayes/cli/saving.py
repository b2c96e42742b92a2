"""Writing a model from a command, so that nothing else is lost by it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from tallybayes.cli.terminal import counted, notice
from tallybayes.data.write.output import refuse_input
from tallybayes.errors import ModelError, OptionError
from tallybayes.models.model import Model
from tallybayes.storage.file import load_model, save_model


def check_destination(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work, a path that cannot be written or that holds something other than a model."""
    refuse_input(path, inputs)
    if path.is_dir() or not path.resolve().parent.is_dir():
        problem = "is a folder" if path.is_dir() else "is in a folder that does not exist"
        raise OptionError(f"{path} {problem}. Name a file, such as model.tally.")
    if path.exists() and path.suffix.lower() != ".tally" and path.stat().st_size and not _is_model(path):
        raise OptionError(
            f"{path} is not a model, and would be lost. Give the model a name that ends in .tally."
        )


def _is_model(path: Path) -> bool:
    with suppress(ModelError):
        return load_model(path) is not None
    return False


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other commands from changing a model between this one's reading and its writing."""
    real = path.resolve()
    if not real.exists():
        yield
        return
    lock = FileLock(real.with_name(f".{real.name}.lock"))
    try:
        lock.acquire(timeout=1)
    except Timeout:
        notice(f"Waiting for another command to finish with {path}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def save(model: Model, path: Path) -> None:
    """Write a model, and say so."""
    save_model(model, path)
    size = f"{counted(model.tally.totals.sum(), 'row')} in {counted(len(model.classes), 'class', 'classes')}"
    notice(f"Saved {path}: {model.spec.title}, {size}.")
