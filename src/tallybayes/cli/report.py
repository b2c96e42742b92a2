"""tallybayes report"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Context

from tallybayes.cli.model_options import Modelling
from tallybayes.cli.options import Data, Jobs, Reading, flag
from tallybayes.cli.studying import Drawn, Publishing, Splitting, command_line, print_sections, progress


def report(
    context: Context,
    data: Data,
    publishing: Publishing,
    splitting: Splitting,
    modelling: Modelling,
    reading: Reading,
    test: Annotated[str | None, flag("FILE", "Also train on all of DATA, and test on this file.")] = None,
    columns: Drawn = 12,
    n_jobs: Jobs = None,
) -> None:
    """Write every study that applies as one HTML page, by default report.html, that works offline."""
    from tallybayes.cli.running import working
    from tallybayes.data.read.files import input_files, official_test, open_data
    from tallybayes.messages import speaking
    from tallybayes.report.blocks import Section
    from tallybayes.report.documents import report_document
    from tallybayes.report.verdict import verdict
    from tallybayes.studies.dossier import compile_dossier
    from tallybayes.studies.performance.evaluation import evaluate_on
    from tallybayes.training.fitting import fit

    spec, options, announce = modelling.spec(), reading.options(), progress()
    publishing = replace(publishing, output=publishing.output or Path("report.html"))
    publishing.check(input_files([*data, test] if test else data, options))
    with working("Studying", n_jobs, show_bar=False) as threads:
        source = open_data(data, options)
        if test is None:
            held_out = official_test(data, options, schema=source.schema)
        else:
            held_out = open_data(test, replace(options, kinds={}), schema=source.schema)
        dossier, tested = compile_dossier(splitting.bench(source, threads), spec, columns, announce), None
        if held_out is not None:
            announce(f"Training on all the rows, and testing on {held_out.name}")
            tested = evaluate_on(fit(spec, source, threads), held_out, threads)
    notes = [*source.notes, *(tested.notes if tested else ())]
    publishing.publish(lambda: report_document(dossier, command_line(context), notes, tested), announce)
    with speaking(publishing.lang):
        print_sections([Section(question, [answer]) for question, answer in verdict(dossier, tested)])
