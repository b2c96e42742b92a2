"""tallybayes compare"""

import re
from typing import TYPE_CHECKING, Annotated, Any, get_args, get_type_hints

from typer import Context, Option

from tallybayes.cli.model_options import Modelling
from tallybayes.cli.options import Data, Jobs, Json, Reading, flag
from tallybayes.cli.studying import Publishing, Splitting, command_line, print_sections, progress
from tallybayes.cli.terminal import print_json
from tallybayes.errors import OptionError

if TYPE_CHECKING:
    from tallybayes.models.spec import Spec

MODEL_HELP = (
    "Give it once for each model; the others are measured against the first. tally, nb, aode or tan, with "
    "any options as in nb:alpha=0.1,ngrams=2; or sklearn-nb, logistic, tree or svm."
)


def compare(
    context: Context,
    data: Data,
    splitting: Splitting,
    publishing: Publishing,
    reading: Reading,
    model: Annotated[list[str] | None, flag("NAME[:OPTIONS]", MODEL_HELP)] = None,
    sklearn: Annotated[bool, Option("--sklearn", help="Add scikit-learn's four classifiers.")] = False,
    json: Json = False,
    n_jobs: Jobs = None,
) -> None:
    """Measure several models on identical folds. Each DATA is a data set of its own."""
    from tallybayes.cli.running import working
    from tallybayes.data.read.files import input_files, open_data
    from tallybayes.messages import speaking
    from tallybayes.report.documents import comparison_document
    from tallybayes.report.sections import sections_of
    from tallybayes.studies.performance.comparison import PEERS, compare_models, usual_models

    named = [text.lower() if text.lower() in PEERS else _spec(text) for text in model or ()]
    options, announce = reading.options(), progress()
    publishing.check(input_files(data, options))
    with working("Comparing", n_jobs, show_bar=False) as threads:
        sources = [open_data(one, options) for one in data]
        benches = [splitting.bench(source, threads) for source in sources]
        models: list[Any] = named or usual_models([bench.rows for bench in benches])
        models += [peer for peer in PEERS if sklearn and peer not in models]
        result = compare_models(benches, models, lambda name, own: announce(f"{name}: {own}"))
    if json:
        print_json(result.to_dict())
    else:
        with speaking(publishing.lang):
            print_sections(sections_of(result))
    notes = [note for source in sources for note in source.notes]
    publishing.publish(lambda: comparison_document(result, command_line(context), notes), announce)


def _spec(text: str) -> "Spec":
    """`nb:alpha=0.1,ngrams=2` means what `--model nb --alpha 0.1 --ngrams 2` means elsewhere."""
    from tallybayes.models.catalogue import MODELS
    from tallybayes.studies.performance.comparison import PEERS

    name, _, options = text.partition(":")
    if name.lower() not in MODELS:
        raise OptionError(
            f"--model is one of {', '.join(MODELS)} with any options, or {', '.join(PEERS)}; not {text!r}."
        )
    types, given = get_type_hints(Modelling), {}
    del types["model"]
    # A value may hold commas, as in bins=100,140, so only a comma before an option's name parts two.
    for part in (
        re.split(f",\\s*(?=(?:{'|'.join(types)})\\b(?:=|,|$))".replace("_", "[-_]"), options)
        if options
        else ()
    ):
        option, _, value = part.strip().partition("=")
        option = option.replace("-", "_")
        if option not in types:
            raise OptionError(
                f"--model {text}: there is no option {option!r}. The options are {', '.join(types)}."
            )
        given[option] = _value(value, get_args(types[option])[0], f"--model {text}: {option}")
    return Modelling(name, **given).spec()


def _value(text: str, kind: Any, where: str) -> Any:
    switches = {"": True, "true": True, "yes": True, "false": False, "no": False}
    try:
        return switches[text.lower()] if kind is bool else [text] if kind == list[str] else kind(text)
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number"}.get(kind, "a number")
        raise OptionError(f"{where} needs {wanted}, not {text!r}.") from None
