"""The jobs: each calls workflows, and stores the result in the workspace unless it was stopped."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tallybayes.app import figures, sample
from tallybayes.app.controls import MODEL_OPTIONS, TESTING, Choice
from tallybayes.app.downloads import DOWNLOADS
from tallybayes.app.exercises import Exercise
from tallybayes.app.jobs import Job, as_problem, warnings_of
from tallybayes.app.storage import InputFile, StoredFile
from tallybayes.app.workspace import Data, Predictions, Sample, Trained, Workspace
from tallybayes.data.examples import PREFIX
from tallybayes.data.read.options import ReadOptions
from tallybayes.errors import TallyError
from tallybayes.messages import Message
from tallybayes.workflows import preview
from tallybayes.workflows.evaluate import evaluate, evaluate_saved
from tallybayes.workflows.model_files import as_model
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.predict import Answers, predict
from tallybayes.workflows.train import train


def example_file(name: str) -> InputFile:
    return InputFile(PREFIX + name, PREFIX + name)


def open_file(workspace: Workspace, file: InputFile) -> Job:
    """Open data, or a saved model. A file that no option could make readable replaces nothing."""

    def open_data(monitor: Monitor) -> None:
        data = _read(file, ReadOptions(), monitor)
        if data.problem and not (data.top or data.problem.remedies):
            raise data.problem
        workspace.keep_data(data)

    def open_model(monitor: Monitor) -> None:
        name = file.name if isinstance(file, StoredFile) else file.path
        _keep_model(workspace, trained := Trained(as_model(Path(file.path)), name), monitor)
        figures.prepare(trained, monitor)

    title = Message("Opening {name}", name=file.name)
    if file.name.lower().endswith(".tally"):
        return workspace.start(title, open_model, "open", "results")
    return workspace.start(title, open_data, "open", "data")


def read_again(workspace: Workspace, file: InputFile, options: ReadOptions) -> Job:
    def work(monitor: Monitor) -> None:
        workspace.keep_data(_read(file, options, monitor))

    return workspace.start(Message("Opening {name}", name=file.name), work, "data", "data")


def train_model(workspace: Workspace, data: Data) -> Job:
    """Train, and then test. The model is kept even if testing fails or is stopped."""
    form = dict(workspace.fields)

    def work(monitor: Monitor) -> None:
        figures.prepare(_train(workspace, data, form, monitor), monitor)

    return workspace.start(Message("Training and testing"), work, "model", "results")


def do_exercise(workspace: Workspace, exercise: Exercise) -> Job:
    """Take the steps that a student would, up to the book's sample."""

    def work(monitor: Monitor) -> None:
        data = _read(example_file(exercise.example), ReadOptions(kinds=exercise.kinds), monitor)
        workspace.keep_data(data)
        for control in (*MODEL_OPTIONS, TESTING):
            workspace.fields.pop(control.name, None)
        workspace.fields |= {"model": "nb"} | exercise.options
        trained = _train(workspace, data, workspace.fields, monitor)
        if exercise.sample:
            trained.sample = Sample(dict(exercise.sample))
        else:
            fill_sample(trained, 1)

    return workspace.start(exercise.title, work, "open", "sample")


def predict_file(
    workspace: Workspace, trained: Trained, file: InputFile, options: ReadOptions, answers: Answers
) -> Job:
    """Predict every row now, so that a bad cell or an unknown value is told before the download."""

    def work(monitor: Monitor) -> None:
        result = Predictions(file, options, answers=answers)
        output = StoredFile.new(workspace.folder, "predictions.csv")
        try:
            with warnings_of(monitor) as result.notes:
                result.n_rows = predict(trained.model, result.files, monitor, Path(output.path), answers)
            result.first_answers, result.top = preview.first_predictions(trained.model, result.files, answers)
        except TallyError as error:
            result.problem = as_problem(error)
        if not (result.problem or (trained.data and file is trained.data.file)):
            with suppress(TallyError):  # It need not have the classes.
                result.test = evaluate_saved(trained.model, result.files, monitor)
        monitor.check()
        trained.predictions, trained.sample.row = result, None

    return workspace.start(Message("Predicting {name}", name=file.name), work, "predict", "predict")


def write_download(workspace: Workspace, trained: Trained, name: str, page: str) -> Job:
    form = dict(workspace.fields)

    def work(monitor: Monitor) -> None:
        file = StoredFile.new(workspace.folder, name)
        DOWNLOADS[name].write(trained, form, Path(file.path), monitor)
        monitor.check()
        trained.downloads[name], workspace.fresh_download = file, name

    return workspace.start(Message("Writing {name}", name=name), work, page, page)


def fill_sample(trained: Trained, row: int) -> None:
    """Copy a row into the form. This is quick, and needs no job."""
    try:
        trained.sample = Sample(preview.row_values(trained.open_rows(), row), row)
    except TallyError as error:
        trained.sample = replace(trained.sample, problem=as_problem(error))


def _read(file: InputFile, options: ReadOptions, monitor: Monitor) -> Data:
    data = Data(file, options)
    try:
        data.top = preview.first_rows(data.files)
        data.summary = preview.summarise_data(data.files, monitor)
    except TallyError as error:
        data.problem = as_problem(error)
    monitor.check()
    return data


def _keep_model(workspace: Workspace, trained: Trained, monitor: Monitor) -> None:
    """A sample that was typed for the last model stays, if the columns are the same."""
    before, names = workspace.trained, [column.name for column in trained.columns]
    if before and [column.name for column in before.columns] == names:
        trained.sample = Sample(before.sample.values)
    else:
        trained.sample = Sample(dict.fromkeys(names, ""))
        if trained.data:
            fill_sample(trained, 1)
        workspace.renew_forms()
    monitor.check()
    workspace.trained = trained
    with suppress(TallyError):  # Its kernels compile now, while the page shows progress.
        sample.answer(trained)


def _train(workspace: Workspace, data: Data, form: Mapping[str, str], monitor: Monitor) -> Trained:
    assert data.summary is not None
    choice = Choice.of(data.summary.schema, form)
    monitor.step(Message("Training"))
    trained = Trained(train(data.files, choice.spec, monitor), data=data, choice=choice)
    _keep_model(workspace, trained, monitor)
    monitor.step(Message("Evaluating"))
    try:
        trained.evaluation = evaluate(data.files, choice.spec, monitor, choice.splitting)
    except TallyError as error:
        trained.evaluation_problem = as_problem(error)
    return trained
