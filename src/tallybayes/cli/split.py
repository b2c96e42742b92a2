"""tallybayes split"""

from pathlib import Path
from typing import Annotated

from typer import Option

from tallybayes.cli.options import Data, Reading, Seed


def split(
    data: Data,
    output: Annotated[
        Path, Option("-o", "--output", metavar="DIR", help="The folder for train.csv and test.csv.")
    ],
    reading: Reading,
    holdout: Annotated[float, Option(metavar="SHARE", help="The share of each class to test on.")] = 0.33,
    seed: Seed = 0,
) -> None:
    """Write the stratified split that `evaluate --holdout` uses to two files."""
    from tallybayes.cli.output import monitored
    from tallybayes.workflows.split import split

    with monitored() as monitor:
        split(reading.files(data), monitor, output, holdout, seed)
