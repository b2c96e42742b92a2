"""What a GET is answered with. Each page is drawn from the workspace."""

import time
from collections.abc import Callable
from typing import Any

from flask import Blueprint, Flask, Request, abort, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from markupsafe import Markup
from werkzeug.exceptions import HTTPException

from tallybayes.app import commands, controls, downloads, figures, sample
from tallybayes.app.exercises import EXERCISES
from tallybayes.app.jobs import as_problem
from tallybayes.app.storage import MAX_UPLOAD_BYTES, PASTED, without_folders
from tallybayes.app.workspace import Data, Trained, Workspace, current_workspace
from tallybayes.data.examples import Example, list_examples
from tallybayes.data.overview import omissions
from tallybayes.data.schema import Column
from tallybayes.errors import TallyError
from tallybayes.messages import LANGUAGES, Message, _, language, speaking
from tallybayes.report import typeface, wording
from tallybayes.workflows.reading import count_of_classes, count_of_rows, describe_columns

blueprint = Blueprint("pages", __name__)

STEPS = {
    "open": Message("Open"),
    "data": Message("Check the data"),
    "model": Message("Choose a model"),
    "results": Message("Results"),
    "sample": Message("Try a sample"),
    "predict": Message("Predict a file"),
    "download": Message("Download"),
}
MOST_COLUMNS = 200
"""Of a table on the page."""


def configure(app: Flask) -> None:
    """Set up the templates, and have every request answered in the page's words."""
    app.jinja_options = {
        "undefined": StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
        "finalize": _shown,
    }
    app.jinja_env.globals.update(_=_, commands=commands, controls=controls, wording=wording)
    app.jinja_env.globals.update(count_of_rows=count_of_rows, count_of_classes=count_of_classes)
    app.jinja_env.filters["cell"] = _cell
    app.register_error_handler(Exception, _failure)
    respond = app.wsgi_app

    def respond_in_words(environ: Any, start_response: Any) -> Any:
        asked = [tag.partition("-")[0].lower() for tag in Request(environ).accept_languages.values()]
        lang = app.extensions["workspace"].lang or next((tag for tag in asked if tag in LANGUAGES), "en")
        with speaking(lang, controls.on_the_page):
            return respond(environ, start_response)

    app.wsgi_app = respond_in_words  # type: ignore[method-assign]


def _shown(value: Any) -> Any:
    """Text that a form must send back exactly is passed through the filter `e`, and so is left alone here."""
    if isinstance(value, Markup):
        return value
    return wording.visible(without_folders(str(value), current_workspace().folder))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.10g}"
    return "" if value is None else wording.shortened(str(value)[:1000], 60)


def _failure(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        return (
            (too_large() if error.code == 413 else error.name),
            error.code or 500,
            {"Content-Type": "text/plain"},
        )
    return str(as_problem(error)), 500, {"Content-Type": "text/plain; charset=utf-8"}


def too_large() -> str:
    return _(
        "The app takes files of up to {size} MB. For a larger one, start it as: tallybayes app FILE",
        size=MAX_UPLOAD_BYTES >> 20,
    )


def offered_examples() -> dict[str, Example]:
    """Those that need no download and have classes."""
    return {example.name: example for example in list_examples() if example.bundled and example.classes}


def open_steps(workspace: Workspace) -> list[str]:
    """The pages that have something to show."""
    data, trained = workspace.data, workspace.trained
    needs = {"open": True, "data": data, "model": data and data.summary}
    return [step for step in STEPS if needs.get(step, trained)]


def to_page(step: str, follow: int | None = None) -> ResponseReturnValue:
    """With `follow`, the browser is sent on to the job's result if that is ready by the time it asks."""
    return redirect(url_for("pages.page", step=step, follow=follow), 303)


@blueprint.get("/")
def start() -> ResponseReturnValue:
    job = current_workspace().job
    if job and not job.ended.is_set():
        return to_page(job.origin, follow=1)
    return to_page(job.page if job else "open")


@blueprint.get(f"/<any({', '.join(STEPS)}):step>")
def page(step: str) -> ResponseReturnValue:
    workspace = current_workspace()
    workspace.lang = workspace.lang or language()
    job = workspace.job
    # Read first: a job that ends while the page is drawn then brings on another drawing.
    is_running = job is not None and not job.ended.is_set()
    if job and "follow" in request.args and not is_running and job.page != step:
        return to_page(job.page)
    if step not in (steps := open_steps(workspace)):
        return to_page("open")
    data, trained = workspace.data, workspace.trained
    values = _VALUES[step](workspace) if step in _VALUES else {}
    fresh, workspace.fresh_download = workspace.fresh_download, None
    problem = job.problem if job and job.origin == step else None
    subject = data if step == "data" else trained.predictions if trained and step == "predict" else None
    problem = problem or (subject.problem if subject else None)
    elsewhere = set(map(controls.step_of, problem.remedies)) if problem and step != "predict" else set()
    return render_template(
        f"{step}.html",
        step=step,
        steps=STEPS,
        open_steps=steps,
        language=language(),
        language_tag=LANGUAGES[language()],
        workspace=workspace,
        data=data,
        trained=trained,
        job=job,
        is_running=is_running,
        is_outdated=bool(trained and _is_outdated(trained, workspace)),
        problem=problem,
        remedies=[remedy.name for remedy in problem.remedies] if problem else [],
        remedy_steps=[one for one in steps if one != step and one in elsewhere],
        fresh_download=fresh,
        most_bytes=MAX_UPLOAD_BYTES,
        most_columns=MOST_COLUMNS,
        too_large=too_large(),
        **values,
    )


def _is_outdated(trained: Trained, workspace: Workspace) -> bool:
    data = workspace.data
    if not (trained.data and data):
        return False
    if not data.summary or (trained.data.file, trained.data.options) != (data.file, data.options):
        return True
    try:
        return trained.choice != controls.Choice.of(data.summary.schema, workspace.fields)
    except TallyError:
        return True


def table_columns(data: Data) -> list[tuple[str, Column | None]]:
    """The names at the top of the data's table, each with its column where that was understood."""
    schema = data.summary and data.summary.schema
    found = {column.name: column for column in schema.single_columns} if schema and data.top else {}
    return [(name, found.get(name)) for name in data.top.names[:MOST_COLUMNS]] if data.top else []


def _data_values(workspace: Workspace) -> dict[str, Any]:
    assert workspace.data is not None
    summary = workspace.data.summary
    target = (
        summary.schema.target.name if summary and summary.schema.target else workspace.data.options.target
    )
    described = (omissions if workspace.data.top else describe_columns)(summary.schema) if summary else []
    return {"columns": table_columns(workspace.data), "target": target, "described": described}


def _sample_values(workspace: Workspace) -> dict[str, Any]:
    trained = workspace.trained
    assert trained is not None
    try:
        answer, refusal = sample.answer(trained), None
    except TallyError as error:
        answer, refusal = None, error
    columns = trained.columns
    return {
        "columns": columns[: sample.MOST_FIELDS],
        "n_columns": len(columns),
        "value_lists": sample.value_lists(trained),
        "answer": answer,
        "refusal": refusal,
    }


_VALUES: dict[str, Callable[[Workspace], dict[str, Any]]] = {
    "open": lambda workspace: {"examples": offered_examples(), "exercises": EXERCISES},
    "data": _data_values,
    "results": lambda workspace: {"figures": figures},
    "sample": _sample_values,
    "predict": lambda workspace: {"group": downloads.PREDICTIONS},
    "download": lambda workspace: {"groups": downloads.GROUPS},
}


@blueprint.get("/progress")
def progress() -> ResponseReturnValue:
    """The running job's state. It is held back for a moment, unless the job ends."""
    workspace = current_workspace()
    job = workspace.job or abort(404)
    return {
        "ended": job.ended.wait(0.25),
        "failed": job.problem is not None,
        "origin": job.origin,
        "page": job.page,
        "detail": _shown(job.detail),
        "share": job.share,
        "seconds": _("{n} s", n=int(time.monotonic() - job.started)),
    }


@blueprint.get("/files/<name>")
def file(name: str) -> ResponseReturnValue:
    """A download that has been written. `name` is only a key."""
    trained = current_workspace().trained
    found = (trained and trained.downloads.get(name)) or abort(404)
    return send_file(found.path, as_attachment=True, download_name=name)


@blueprint.get(f"/{PASTED}")
def pasted_cells() -> ResponseReturnValue:
    """The file that the commands read in the place of the clipboard."""
    data = current_workspace().data
    return send_file(data.file.path, as_attachment=True) if data and data.file.is_pasted else abort(404)


@blueprint.get("/chinese.otf")
def font() -> ResponseReturnValue:
    """Fetched only by a browser that has no Chinese font."""
    return send_file(typeface.FILE)
