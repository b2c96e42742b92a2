"""Writing a model for a database, an ONNX runtime or Excel."""

from pathlib import Path

from tallybayes.data.write.output import refuse_input
from tallybayes.export.formats import write_export
from tallybayes.messages import Message
from tallybayes.training.model import Model
from tallybayes.workflows.model_files import as_model, file_of
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.reading import Files


def export(
    model: Model | Path,
    path: Path,
    monitor: Monitor,
    *,
    dialect: str | None = None,
    table: str | None = None,
    contributions: bool = False,
    rows: Files | None = None,
) -> None:
    """Write a .sql, .onnx or .xlsx file. `rows` are samples to pick from in a workbook."""
    refuse_input(path, [*file_of(model), *(rows.on_disk() if rows else [])])
    model = as_model(model)
    with monitor.working(Message("Exporting")):
        samples = None if rows is None else rows.open(model.schema, labelled=False)
        write_export(
            model.description, path, dialect=dialect, table=table, contributions=contributions, rows=samples
        )
    monitor.notice(Message("Saved {path}.", path=path))
