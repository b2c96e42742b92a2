"""What each form's POST does. It changes the workspace or starts a job, and then redirects to a page."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from tallybayes.app import controls, sample, work
from tallybayes.app.downloads import DOWNLOADS
from tallybayes.app.exercises import EXERCISES
from tallybayes.app.jobs import Job
from tallybayes.app.pages import STEPS, offered_examples, table_columns, to_page
from tallybayes.app.storage import PASTED, InputFile, StoredFile
from tallybayes.app.workspace import Sample, Trained, current_workspace
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.schema import KINDS
from tallybayes.messages import LANGUAGES, language
from tallybayes.workflows.predict import Answers

blueprint = Blueprint("actions", __name__)

PATIENCE = 0.4
"""Seconds. A job that ends so soon shows no progress."""


@blueprint.post("/open")
def open_data() -> ResponseReturnValue:
    workspace, form = current_workspace(), request.form
    if file := _upload():
        return _after(work.open_file(workspace, file))
    if form.get("example") in offered_examples():
        return _after(work.open_file(workspace, work.example_file(form["example"])))
    if exercise := EXERCISES.get(form.get("exercise", "")):
        return _after(work.do_exercise(workspace, exercise))
    workspace.fields["cells"] = form.get("cells", "")
    return to_page("open")


@blueprint.post("/data")
def correct_data() -> ResponseReturnValue:
    workspace, form = current_workspace(), request.form
    if (data := workspace.data) is None or form.get("edition") != workspace.edition:
        return to_page("data")
    if "back" in form and workspace.earlier_data:
        workspace.keep_data(workspace.earlier_data)
        return to_page("data")
    options = ReadOptions() if "reset" in form else ReadOptions(**_format())
    # Another header, separator, encoding or sheet gives other columns, so what was said of these is dropped.
    same = all(
        getattr(options, n) == getattr(data.options, n) for n in ("header", "separator", "encoding", "sheet")
    )
    if same and data.top and "reset" not in form:
        kinds, missing = {}, {}
        target = dict(enumerate(data.top.names)).get(form.get("target", -1, int))
        for place, (name, _column) in enumerate(table_columns(data)):
            if (kind := form.get(f"kind-{place}")) in KINDS and (name != target or kind == "category"):
                kinds[name] = kind
            if markers := _markers(form.get(f"missing-{place}", "")):
                missing[name] = markers
        options = replace(options, target=target, kinds=kinds, missing=missing)
    return _after(work.read_again(workspace, data.file, options))


@blueprint.post("/model")
def choose_model() -> ResponseReturnValue:
    workspace = current_workspace()
    _remember(controls.MODEL, controls.TESTING, *controls.MODEL_OPTIONS)
    if "train" in request.form and workspace.data and workspace.data.summary:
        return _after(work.train_model(workspace, workspace.data))
    return to_page("model")


@blueprint.post("/sample")
def type_sample() -> ResponseReturnValue:
    trained, form = _trained(), request.form
    if form.get("edition") == current_workspace().edition:
        names = [column.name for column in trained.columns[: sample.MOST_FIELDS]]
        typed = {name: form.get(f"value-{place}", "") for place, name in enumerate(names)}
        trained.sample = Sample(
            dict.fromkeys(names, "") if "clear" in form else trained.sample.values | typed
        )
    return to_page("sample")


@blueprint.post("/row")
def fill_sample() -> ResponseReturnValue:
    trained, row = _trained(), request.form.get("row", type=int)
    if trained.rows and row is not None:
        work.fill_sample(trained, row)
    return to_page("sample")


@blueprint.post("/predict")
def predict() -> ResponseReturnValue:
    trained, file, options = _trained(), _upload(), ReadOptions()
    before = trained.predictions
    answers = before.answers if before else Answers()
    if not file and "same" in request.form and trained.data:
        file, options = trained.data.file, trained.data.as_input.options
    elif not file and before:
        typed = zip(before.columns_with_markers, map(_markers, request.form.getlist("missing")), strict=False)
        missing = {name: markers for name, markers in typed if markers}
        file, options = before.file, ReadOptions(missing=missing, **_format())
        answers = Answers(reasons=controls.REASONS.value(request.form))
    if not file:
        return to_page("predict")
    return _after(work.predict_file(current_workspace(), trained, file, options, answers))


@blueprint.post("/download")
def download() -> ResponseReturnValue:
    trained, name = _trained(), request.form.get("name", "")
    _remember(*(control for group in DOWNLOADS.values() for control in group.controls))
    if name in DOWNLOADS and not DOWNLOADS[name].lacks(trained):
        return _after(work.write_download(current_workspace(), trained, name, _step()))
    return to_page(_step())


@blueprint.post("/stop")
def stop() -> ResponseReturnValue:
    current_workspace().stop()
    return to_page(_step())


@blueprint.post("/language")
def switch_language() -> ResponseReturnValue:
    if (lang := request.form.get("lang")) in LANGUAGES:
        current_workspace().lang = lang
    return to_page(_step())


@blueprint.post("/quit")
def quit_app() -> ResponseReturnValue:
    current_workspace().closed.set()
    return render_template("closed.html", language_tag=LANGUAGES[language()])


def _after(job: Job) -> ResponseReturnValue:
    job.ended.wait(PATIENCE)
    return to_page(job.page, follow=1)


def _step() -> str:
    """The page that the form is on."""
    return step if (step := request.form.get("step", "")) in STEPS else "open"


def _trained() -> Trained:
    return current_workspace().trained or abort(409)


def _format() -> dict[str, Any]:
    return {control.name: control.value(request.form) for control in controls.FORMAT}


def _markers(text: str) -> list[str]:
    return [marker.strip() for marker in re.split("[;；]", text) if marker.strip()]


def _remember(*kept: controls.Control) -> None:
    form = request.form
    current_workspace().fields |= {
        control.name: form[control.name] for control in kept if control.name in form
    }


def _upload() -> InputFile | None:
    """The request's file or pasted cells, stored."""
    folder = current_workspace().folder
    if sent := request.files.get("file"):
        file = StoredFile.new(folder, sent.filename or "")
        sent.save(file.path)
        return file
    if "paste" in request.form:
        file = StoredFile.new(folder, PASTED)
        Path(file.path).write_bytes(request.form.get("cells", "").encode())
        return file
    return None
