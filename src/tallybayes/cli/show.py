"""tallybayes show"""

from typing import Annotated

from typer import Option

from tallybayes.cli.options import Json, ModelFile


def show(
    model_file: ModelFile,
    words: Annotated[
        int, Option(min=1, metavar="N", help="How many telling words to list for each class.")
    ] = 10,
    json: Json = False,
) -> None:
    """Print everything that a model has learned."""
    from tallybayes.cli.output import monitored, present
    from tallybayes.report.views.model import summary_section
    from tallybayes.workflows.show import show

    with monitored() as monitor:
        present(show(model_file, monitor, words), summary_section, json)
