"""tallybayes update, forget and merge"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tallybayes.cli.options import Data, Jobs, Labelled, ModelFile

Elsewhere = Annotated[
    Path | None,
    Option("-o", "--output", metavar="MODEL", help="Write the result here, and leave MODEL as it is."),
]


def update(
    model_file: ModelFile, data: Data, reading: Labelled, output: Elsewhere = None, n_jobs: Jobs = None
) -> None:
    """Teach a saved model more rows."""
    from tallybayes.cli.output import monitored
    from tallybayes.workflows.incremental import update

    with monitored(n_jobs) as monitor:
        update(model_file, reading.files(data), monitor, output)


def forget(
    model_file: ModelFile, data: Data, reading: Labelled, output: Elsewhere = None, n_jobs: Jobs = None
) -> None:
    """Take rows that it learned out of a saved model."""
    from tallybayes.cli.output import monitored
    from tallybayes.workflows.incremental import forget

    with monitored(n_jobs) as monitor:
        forget(model_file, reading.files(data), monitor, output)


def merge(
    model_files: Annotated[list[Path], Argument(metavar="MODEL", help="Two or more .tally files.")],
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The .tally file to write.")],
) -> None:
    """Add up models that were trained on different rows."""
    from tallybayes.cli.output import monitored
    from tallybayes.workflows.incremental import merge

    with monitored() as monitor:
        merge(model_files, monitor, output)
