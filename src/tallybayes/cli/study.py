"""tallybayes inspect and report, and the flags for pages that they share with compare"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from tallybayes.cli.model_options import Modelling
from tallybayes.cli.options import Data, Deciding, Folding, Jobs, Json, Reading, Seed, count_or_word, flag
from tallybayes.command_line import shell_line

if TYPE_CHECKING:
    from tallybayes.workflows.monitor import Monitor
    from tallybayes.workflows.reading import Files

Drawn = Annotated[int, Option(min=1, metavar="N", help="How many columns get a panel of their own.")]
SampleSize = Annotated[
    str | None, flag("N|all", "Study a sample of N rows. By default, large data is sampled.")
]


@dataclass(frozen=True)
class Publishing:
    """Where the page and the figures go."""

    output: Annotated[
        Path | None, Option("-o", "--output", metavar="PAGE", help="Write one page: .html or .docx.")
    ] = None
    figures: Annotated[Path | None, flag("DIR", "Write each figure there, as PNG and as SVG.")] = None
    title: Annotated[str | None, flag("TEXT", "The page's title.")] = None
    author: Annotated[str | None, flag("TEXT", "The name to put under the title.")] = None

    def check(self, inputs: "Files") -> None:
        """Refuse what could not be written, before any work is done."""
        from tallybayes.report.publishing import check_destinations

        check_destinations(self.output, self.figures, inputs.on_disk())

    def present(self, result: Any, context: Context, monitor: "Monitor", as_json: bool = False) -> None:
        """Write whatever was asked for, and print the result."""
        from tallybayes.cli.output import present
        from tallybayes.report.documents import document_of
        from tallybayes.report.publishing import publish
        from tallybayes.report.sections import sections_of

        if self.output or self.figures:
            document = document_of(result, command_line(context), self.title or "", self.author or "")
            publish(document, self.output, self.figures, monitor)
        present(result, sections_of, as_json)


def inspect(
    context: Context,
    data: Data,
    publishing: Publishing,
    reading: Reading,
    rows: SampleSize = None,
    seed: Seed = 0,
    columns: Drawn = 12,
    json: Json = False,
    n_jobs: Jobs = None,
) -> None:
    """See whether data is fit for the model: its columns, classes, correlations and warnings."""
    from tallybayes.cli.output import monitored
    from tallybayes.workflows.study import inspect

    publishing.check(reading.files(data))
    with monitored(n_jobs) as monitor:
        result = inspect(reading.files(data), monitor, count_or_word(rows), seed, columns)
    publishing.present(result, context, monitor, json)


def report(
    context: Context,
    data: Data,
    publishing: Publishing,
    folding: Folding,
    deciding: Deciding,
    modelling: Modelling,
    reading: Reading,
    rows: SampleSize = None,
    test: Annotated[str | None, flag("FILE", "Also train on all of DATA, and test on this file.")] = None,
    columns: Drawn = 12,
    n_jobs: Jobs = None,
) -> None:
    """Write a report on a model: report.html, which works offline, or with -o a Word file."""
    from tallybayes.cli.output import monitored
    from tallybayes.workflows.study import report

    spec, splitting = modelling.spec(), folding.splitting()
    publishing = replace(publishing, output=publishing.output or Path("report.html"))
    publishing.check(reading.files([*data, test] if test else data))
    with monitored(n_jobs, show_bar=False) as monitor:
        result = report(
            reading.files(data),
            spec,
            monitor,
            splitting,
            count_or_word(rows),
            test,
            columns,
            deciding.policy(),
        )
    publishing.present(result, context, monitor)


def command_line(context: Context) -> str:
    """The command as it was given, always with its seed."""
    words = ["tallybayes", str(context.info_name)]
    for parameter in context.command.params:
        value = context.params[str(parameter.name)]
        if parameter.name != "seed" and value in (parameter.default, None, (), []):
            continue
        for one in value if isinstance(value, list | tuple) else [value]:
            if parameter.param_type_name == "argument":
                words.append(one)
            elif isinstance(one, bool):
                words.append((parameter.opts if one else parameter.secondary_opts)[0])
            else:
                words += [parameter.opts[0], str(one)]
    return shell_line(words)
