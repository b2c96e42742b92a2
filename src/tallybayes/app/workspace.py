"""Everything that the user has opened, chosen and computed."""

import secrets
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from flask import current_app

from tallybayes.app.controls import Choice, on_the_page
from tallybayes.app.jobs import Job
from tallybayes.app.storage import InputFile, StoredFile
from tallybayes.data.limits import MAX_COLUMNS
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.schema import Column
from tallybayes.data.source import Source
from tallybayes.errors import TallyError
from tallybayes.messages import speaking
from tallybayes.studies.analysis import Analysis
from tallybayes.training.model import Model
from tallybayes.workflows.evaluate import ModelEvaluation
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.predict import Answers
from tallybayes.workflows.preview import DataSummary, FirstRows
from tallybayes.workflows.reading import Files


@dataclass(eq=False)
class Data:
    """A file, read in one way. It has a summary, or else a problem."""

    file: InputFile
    options: ReadOptions
    top: FirstRows | None = None
    summary: DataSummary | None = None
    problem: TallyError | None = None

    @property
    def files(self) -> Files:
        return Files([self.file.path], self.options)

    @property
    def is_corrected(self) -> bool:
        return self.options != ReadOptions()

    @property
    def as_input(self) -> "Data":
        """The same file for a fitted model, which knows its target and kinds."""
        return Data(self.file, replace(self.options, target=None, kinds={}))


@dataclass(eq=False)
class Predictions(Data):
    """A second file, and what the model answers for it."""

    answers: Answers = field(default_factory=Answers)
    first_answers: FirstRows | None = None
    n_rows: int = 0
    notes: Sequence[str] = ()
    test: ModelEvaluation | None = None
    """Where the file has the true classes too."""

    @property
    def columns_with_markers(self) -> list[str]:
        """Those that have markers of missing values in this file, or for which the problem suggests some."""
        remedies = self.problem.remedies if self.problem else []
        suggested = [name for remedy in remedies if remedy.name == "missing" for name in remedy.value or ()]
        return list(dict.fromkeys([*self.options.missing, *suggested]))


@dataclass(eq=False)
class Sample:
    """The form of one row."""

    values: dict[str, str] = field(default_factory=dict)
    row: int | None = None
    """The row that it was last filled from."""
    problem: TallyError | None = None
    """Of filling it."""


@dataclass(eq=False)
class Trained:
    """A model, with all that was worked out from it. It has `data` and a `choice` unless it came from a file."""

    model: Model
    file_name: str = "model.tally"
    data: Data | None = None
    choice: Choice | None = None
    evaluation: ModelEvaluation | None = None
    evaluation_problem: TallyError | None = None
    analysis: Analysis | None = None
    sample: Sample = field(default_factory=Sample)
    predictions: Predictions | None = None
    downloads: dict[str, StoredFile] = field(default_factory=dict)
    memo: dict[Any, Any] = field(default_factory=dict)
    """Figures that have been drawn, and the like."""

    @cached_property
    def columns(self) -> list[Column]:
        """Those that the model reads, unless they are more than a typed row may have."""
        schema = self.model.schema
        columns = schema.single_columns if schema.n_columns <= MAX_COLUMNS else ()
        return [column for column in columns if column.kind != "ignore"]

    @property
    def rows(self) -> Data | None:
        """The data that can fill the sample's form: the second file, or else the training rows."""
        return self.predictions if self.predictions and not self.predictions.problem else self.data

    def open_rows(self) -> Source:
        assert self.rows is not None
        if self.memo.get("rows", [None])[0] is not self.rows:
            self.memo["rows"] = self.rows, self.rows.as_input.files.open(self.model.schema, labelled=False)
        return self.memo["rows"][1]


@dataclass(eq=False)
class Workspace:
    """A model stays until the next one is ready, so other data, a bad file or a stopped job does not lose it."""

    folder: Path
    lang: str | None = None
    data: Data | None = None
    earlier_data: Data | None = None
    """What was open before a file that has not been read successfully yet."""
    trained: Trained | None = None
    fields: dict[str, str] = field(default_factory=dict)
    """What stands in the forms for pasting, the model and the downloads, as it was typed."""
    job: Job | None = None
    fresh_download: str | None = None
    """A file that is ready, and that the browser has yet to be told to fetch."""
    edition: str = ""
    """Changes with the columns, so that a form in a forgotten tab is not applied to other ones."""
    closed: threading.Event = field(default_factory=threading.Event)

    def start(self, title: str, work: Callable[[Monitor], None], origin: str, destination: str) -> Job:
        """Start a job in the place of any that is running."""
        self.stop()
        self.job = job = Job(title, work, origin, destination)
        job.start(speaking(self.lang, on_the_page))
        return job

    def stop(self) -> None:
        if self.job is not None:
            self.job.stop()

    def keep_data(self, data: Data) -> None:
        before, self.data = self.data, data
        if data.summary:
            self.earlier_data = None
        elif before and before.summary and before.file is not data.file:
            self.earlier_data = before
        if not (before and before.top and data.top and before.top.names == data.top.names):
            self.renew_forms()

    def renew_forms(self) -> None:
        self.edition = secrets.token_hex(4)


def current_workspace() -> Workspace:
    """That of the app which is answering a request."""
    return current_app.extensions["workspace"]
