"""tallybayes update"""

from pathlib import Path
from typing import Annotated

from typer import Option

from tallybayes.cli.options import Data, Jobs, Labelled, ModelFile
from tallybayes.cli.terminal import notice

Elsewhere = Annotated[
    Path | None,
    Option("-o", "--output", metavar="MODEL", help="Write the result here, and leave MODEL as it is."),
]


def update(
    model_file: ModelFile, data: Data, reading: Labelled, output: Elsewhere = None, n_jobs: Jobs = None
) -> None:
    """Teach a saved model more rows."""
    change_model("update", model_file, data, reading, output, n_jobs)


def change_model(
    change: str, model_file: Path, data: list[str], reading: Labelled, output: Path | None, n_jobs: int | None
) -> None:
    """Load a model, `update` it or `forget` by the rows of some files, and save it."""
    from tallybayes.cli import saving
    from tallybayes.cli.running import tell_what_was_read, working
    from tallybayes.data.batch import Batch
    from tallybayes.data.overview import listed
    from tallybayes.data.read.files import input_files, open_data
    from tallybayes.storage.file import load_model
    from tallybayes.training import incremental

    options = reading.options()
    if output is not None:
        saving.check_destination(output, input_files(data, options))
    with saving.locked(output or model_file), working("Counting", n_jobs) as threads:
        before, sizes = load_model(model_file), {}

        def measured(batch: Batch) -> Batch:
            assert batch.labels is not None
            sizes[batch.part] = batch.n_rows, int((batch.labels.codes < 0).sum())
            return batch

        source = open_data(data, options, schema=before.schema)
        after = getattr(incremental, change)(before, source.changed(measured), threads)
        n_rows, unlabelled = map(sum, zip(*sizes.values(), strict=True))
        tell_what_was_read(source, n_rows)
        if unlabelled:
            notice(f"Rows without a label changed nothing: {unlabelled:,}.")
        for title, a, b in (("New classes", after, before), ("Classes that are gone", before, after)):
            if differing := [str(label) for label in a.classes if label not in b.classes]:
                notice(f"{title}: {listed(differing)}.")
        for note in after.spec.notes_of_update(before, after):
            notice(note)
        saving.save(after, output or model_file)
