"""tallybayes train"""

from pathlib import Path
from typing import Annotated

from typer import Option

from tallybayes.cli.model_options import Modelling
from tallybayes.cli.options import Data, Jobs, Reading, flag
from tallybayes.cli.terminal import notice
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
    from contextlib import nullcontext

    from tallybayes.cli import saving
    from tallybayes.cli.running import tell_what_was_read, working
    from tallybayes.data.read.files import input_files, open_data
    from tallybayes.storage.file import load_model
    from tallybayes.training.cluster import connected
    from tallybayes.training.fitting import fit
    from tallybayes.training.incremental import fit_like

    if like is not None and (modelling.model or modelling.given() or reading.kind):
        raise OptionError(
            "--like takes the model, its options and the kinds from that file. Leave out the others."
        )
    spec, options = modelling.spec(), reading.options()
    saving.check_destination(output, input_files(data, options))
    template = None if like is None else load_model(like)
    with (
        working("Training", n_jobs) as threads,
        nullcontext(threads) if scheduler is None else connected(scheduler, threads) as executor,
    ):
        source = open_data(data, options, schema=template.schema if template else None)
        model = fit(spec, source, executor) if template is None else fit_like(template, source, executor)
    tell_what_was_read(source, model.n_rows_read, len(model.classes))
    for note in model.notes + model.spec.remarks(model):
        notice(note)
    with saving.locked(output):
        saving.save(model, output)
