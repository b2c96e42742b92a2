"""tallybayes evaluate"""

from typing import Annotated

from tallybayes.cli.model_options import Modelling
from tallybayes.cli.options import Data, Folding, Jobs, Json, Reading, flag


def evaluate(
    data: Data,
    folding: Folding,
    modelling: Modelling,
    reading: Reading,
    test: Annotated[str | None, flag("FILE", "Train on DATA and test on this file.")] = None,
    json: Json = False,
    n_jobs: Jobs = None,
) -> None:
    """Measure a model on rows that it has not seen."""
    from tallybayes.cli.output import monitored, present
    from tallybayes.report.views.performance import model_evaluation_section
    from tallybayes.workflows.evaluate import evaluate

    with monitored(n_jobs) as monitor:
        result = evaluate(reading.files(data), modelling.spec(), monitor, folding.splitting(), test)
    present(result, model_evaluation_section, json)
