"""tallybayes forget"""

from tallybayes.cli.options import Data, Jobs, Labelled, ModelFile
from tallybayes.cli.update import Elsewhere, change_model


def forget(
    model_file: ModelFile, data: Data, reading: Labelled, output: Elsewhere = None, n_jobs: Jobs = None
) -> None:
    """Take rows that it learned out of a saved model."""
    change_model("forget", model_file, data, reading, output, n_jobs)
