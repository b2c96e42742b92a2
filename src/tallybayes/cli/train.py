"""tallybayes train"""

from pathlib import Path
from typing import Annotated

from typer import Option

from tallybayes.cli.model_options import Modelling
from tallybayes.cli.options import Data, Jobs, Reading, flag
from tallybayes.errors import OptionError


def train(
    data: Data,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The .tally file to write.")],
    modelling: Modelling,
    reading: Reading,
    like: Annotated[
        Path | None,
        flag("MODEL", "Take this model's options, columns, bins and structure, so the two can merge."),
    ] = None,
    scheduler: Annotated[str | None, flag("ADDRESS", "Count on a running Dask cluster.")] = None,
    n_jobs: Jobs = None,
) -> None:
    """Learn a model from all the rows, and save it."""
    from tallybayes.cli.output import monitored
    from tallybayes.workflows.train import train

    if like is not None and (modelling.model or modelling.given() or reading.kind):
        raise OptionError(
            "--like takes the model, its options and the kinds from that file. Leave out the others."
        )
    with monitored(n_jobs) as monitor:
        train(reading.files(data), like or modelling.spec(), monitor, output, scheduler)
