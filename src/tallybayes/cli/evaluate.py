"""tallybayes evaluate"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tallybayes.cli.model_options import Modelling
from tallybayes.cli.options import Deciding, Folding, Jobs, Json, Reading, flag
from tallybayes.errors import OptionError
from tallybayes.messages import Setting

DataOrModel = Annotated[
    list[str],
    Argument(
        metavar="DATA|MODEL",
        help="Files, a folder, a pattern, - for stdin, or example:NAME. Or a .tally file.",
    ),
]
Rows = Annotated[
    Path | None,
    Option("-o", "--output", metavar="FILE", help="Write every row with its held-out prediction."),
]


def evaluate(
    data: DataOrModel,
    folding: Folding,
    deciding: Deciding,
    modelling: Modelling,
    reading: Reading,
    test: Annotated[str | None, flag("FILE", "Test MODEL, or a model of all of DATA, on this file.")] = None,
    output: Rows = None,
    wrong_first: Annotated[
        bool, Option("--wrong-first", help="Put the likeliest wrong labels at the top of that file.")
    ] = False,
    json: Json = False,
    n_jobs: Jobs = None,
) -> None:
    """Measure a model on rows that it has not seen."""
    from tallybayes.cli.output import monitored, present
    from tallybayes.report.views.performance import model_evaluation_section
    from tallybayes.workflows.evaluate import RowOutput, evaluate, evaluate_saved
    from tallybayes.workflows.model_files import is_model_file

    if wrong_first and output is None:
        raise OptionError("--wrong-first sorts the rows that -o writes. Add -o rows.csv.")
    policy, rows = deciding.policy(), None if output is None else RowOutput(output, wrong_first)
    with monitored(n_jobs) as monitor:
        if is_model_file(Path(data[0])):
            if test is None or len(data) > 1:
                raise OptionError(
                    "A saved model needs rows to test on: evaluate {model} --test DATA.", model=data[0]
                )
            _refuse_training_options(folding, modelling, reading)
            result = evaluate_saved(Path(data[0]), reading.files([test]), monitor, policy, rows)
        else:
            result = evaluate(
                reading.files(data), modelling.spec(), monitor, folding.splitting(), test, policy, rows
            )
    if str(output) != "-":  # Otherwise the rows have taken standard output.
        present(result, model_evaluation_section, json)


def _refuse_training_options(folding: Folding, modelling: Modelling, reading: Reading) -> None:
    given = [name for name, value in vars(folding).items() if value != getattr(Folding(), name)]
    given += [*modelling.given(), *["model"] * bool(modelling.model), *["kinds"] * bool(reading.kind)]
    if given:
        raise OptionError(
            "A saved model is tested as it is, so {option} does not apply.", option=Setting(given[0])
        )
