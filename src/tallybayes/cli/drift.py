"""tallybayes drift"""

from tallybayes.cli.options import Data, Format, Jobs, Json, ModelFile


def drift(
    model_file: ModelFile, data: Data, reading: Format, json: Json = False, n_jobs: Jobs = None
) -> None:
    """Compare new rows with the training rows: PSI of each column and of the score."""
    from tallybayes.cli.output import monitored, present
    from tallybayes.report.views.drift import drift_section
    from tallybayes.workflows.drift import drift

    with monitored(n_jobs) as monitor:
        found = drift(model_file, reading.files(data), monitor)
    present(found, drift_section, json)
