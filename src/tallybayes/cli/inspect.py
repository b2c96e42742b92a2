"""tallybayes inspect"""

from typer import Context

from tallybayes.cli.options import Data, Jobs, Json, Reading
from tallybayes.cli.studying import Drawn, Publishing, Sampling, command_line, print_sections, progress
from tallybayes.cli.terminal import print_json


def inspect(
    context: Context,
    data: Data,
    publishing: Publishing,
    sampling: Sampling,
    reading: Reading,
    columns: Drawn = 12,
    json: Json = False,
    n_jobs: Jobs = None,
) -> None:
    """See whether data is fit for the model: its columns, classes, correlations and warnings."""
    from tallybayes.cli.running import working
    from tallybayes.data.read.files import input_files, open_data
    from tallybayes.messages import speaking
    from tallybayes.report.documents import inspection_document
    from tallybayes.report.sections import sections_of
    from tallybayes.studies.data.columns import Columns
    from tallybayes.studies.data.inspection import inspect_columns

    options = reading.options(continuous=True)
    publishing.check(input_files(data, options))
    with working("Inspecting", n_jobs) as threads:
        source = open_data(data, options)
        result = inspect_columns(Columns(sampling.draw(source, threads), threads), columns)
    if json:
        print_json(result.to_dict())
    else:
        with speaking(publishing.lang):
            print_sections(sections_of(result))
    publishing.publish(lambda: inspection_document(result, command_line(context), source.notes), progress())
