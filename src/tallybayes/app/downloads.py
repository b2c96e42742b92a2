"""The files that the page offers: how each is written, and the commands that write the same."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tallybayes.app import commands, figures
from tallybayes.app.controls import AUTHOR, DIALECT, TABLE, TITLE, Control
from tallybayes.app.workspace import Trained
from tallybayes.messages import Message
from tallybayes.report.documents import document_of
from tallybayes.report.publishing import publish
from tallybayes.workflows.export import export
from tallybayes.workflows.model_files import save
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.predict import predict
from tallybayes.workflows.study import report

Form = Mapping[str, str]


@dataclass(frozen=True)
class Group:
    """Files that one workflow writes, in the format that their suffix names."""

    title: str
    about: str
    files: dict[str, str]
    """The label of each name."""
    write: Callable[[Trained, Form, Path, Monitor], object]
    commands: Callable[[Trained, Form, str], list[str]]
    lacks: Callable[[Trained], str] = lambda trained: ""
    """What has to be done first."""
    controls: tuple[Control, ...] = ()

    def all_commands(self, trained: Trained, form: Form) -> list[str]:
        """Those of all the files, each once."""
        return list(dict.fromkeys(line for name in self.files for line in self.commands(trained, form, name)))


def _write_report(trained: Trained, form: Form, path: Path, monitor: Monitor) -> None:
    assert trained.data is not None
    assert trained.choice is not None
    if trained.analysis is None:
        trained.analysis = report(trained.data.files, trained.choice.spec, monitor, trained.choice.splitting)
    (command,) = _report_commands(trained, form, path.name)
    document = document_of(trained.analysis, command, TITLE.value(form) or "", AUTHOR.value(form) or "")
    with figures.drawing:
        publish(document, path, None, monitor)


def _report_commands(trained: Trained, form: Form, name: str) -> list[str]:
    heading = commands.flags({each.name: each.value(form) for each in (TITLE, AUTHOR)})
    return [commands.learning(trained, "report", *heading, "-o", name, tested=True)]


def _write_predictions(trained: Trained, form: Form, path: Path, monitor: Monitor) -> None:
    assert trained.predictions is not None
    predict(trained.model, trained.predictions.files, monitor, path, trained.predictions.answers)


def _sql_options(form: Form) -> dict[str, Any]:
    return {each.name: each.value(form) for each in (DIALECT, TABLE) if each.value(form) != each.default}


def _write_export(trained: Trained, form: Form, path: Path, monitor: Monitor) -> None:
    rows = trained.rows.as_input.files if trained.rows and path.suffix == ".xlsx" else None
    export(trained.model, path, monitor, rows=rows, **(_sql_options(form) if path.suffix == ".sql" else {}))


def _export_commands(trained: Trained, form: Form, name: str) -> list[str]:
    words = commands.flags(_sql_options(form)) if name.endswith(".sql") else []
    if trained.rows and name.endswith(".xlsx"):
        words = ["--rows", *commands.reading(trained.rows.as_input)]
    return commands.using(trained, "export", *words, "-o", name)


REPORT = Group(
    Message("The report"),
    Message(
        "The data, the results and a worked row, with figures. It compares other models too, so it takes a while."
    ),
    {"report.docx": "Word", "report.html": Message("Web page")},
    _write_report,
    _report_commands,
    lambda trained: (
        "" if trained.data else Message("A report needs the rows. Open the data, and train a model on it.")
    ),
    controls=(TITLE, AUTHOR),
)
PREDICTIONS = Group(
    Message("The predictions"),
    Message("Your second file, with each row's class and probabilities added."),
    {"predictions.xlsx": "Excel", "predictions.csv": "CSV"},
    _write_predictions,
    lambda trained, form, name: commands.predicting(trained, name),
    lambda trained: (
        ""
        if trained.predictions and not trained.predictions.problem
        else Message("First choose a file under “Predict a file”.")
    ),
)
MODEL = Group(
    Message("The model"),
    Message("Open it here another day, or use it from Python or the command line."),
    {"model.tally": Message("Model file")},
    lambda trained, form, path, monitor: save(trained.model, path, monitor),
    lambda trained, form, name: commands.training(trained),
)

WORKBOOK = Group(
    Message("The model in Excel"),
    Message("A workbook with live formulas: pick or type a sample, and follow its arithmetic cell by cell."),
    {"model.xlsx": Message("Workbook")},
    _write_export,
    _export_commands,
)
EXPORTS = Group(
    Message("The model for other programs"),
    Message("One SQL query that predicts inside a database, or an ONNX file."),
    {"model.sql": "SQL", "model.onnx": "ONNX"},
    _write_export,
    _export_commands,
    controls=(DIALECT, TABLE),
)

GROUPS = (REPORT, PREDICTIONS, MODEL, WORKBOOK, EXPORTS)
DOWNLOADS = {name: group for group in GROUPS for name in group.files}
