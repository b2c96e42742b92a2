"""tallybayes compare"""

import re
from typing import TYPE_CHECKING, Annotated, Any, get_args, get_type_hints

from typer import Context, Option

from tallybayes.cli.model_options import Modelling
from tallybayes.cli.options import Data, Folding, Jobs, Json, Reading, count_or_word, flag
from tallybayes.cli.study import Publishing, SampleSize
from tallybayes.errors import OptionError
from tallybayes.messages import _

if TYPE_CHECKING:
    from tallybayes.training.model import Spec

MODEL_HELP = (
    "Give it once for each model; the others are measured against the first. tally, nb, aode or tan, with "
    "any options as in nb:alpha=0.1,ngrams=2; or sklearn-nb, logistic, tree or svm."
)


def compare(
    context: Context,
    data: Data,
    folding: Folding,
    publishing: Publishing,
    reading: Reading,
    model: Annotated[list[str] | None, flag("NAME[:OPTIONS]", MODEL_HELP)] = None,
    sklearn: Annotated[bool, Option("--sklearn", help="Add scikit-learn's four classifiers.")] = False,
    rows: SampleSize = None,
    json: Json = False,
    n_jobs: Jobs = None,
) -> None:
    """Measure several models on identical folds. Each DATA is a data set of its own."""
    from tallybayes.cli.output import monitored
    from tallybayes.studies.performance.comparison import SKLEARN_MODELS
    from tallybayes.workflows.study import compare

    models = [text.lower() if text.lower() in SKLEARN_MODELS else _spec(text) for text in model or ()]
    publishing.check(reading.files(data))
    data_sets = [reading.files([path]) for path in data]
    with monitored(n_jobs, show_bar=False) as monitor:
        result = compare(data_sets, models, monitor, folding.splitting(), count_or_word(rows), sklearn)
    publishing.present(result, context, monitor, json)


def _spec(text: str) -> "Spec":
    """`nb:alpha=0.1,ngrams=2` means what `--model nb --alpha 0.1 --ngrams 2` means elsewhere."""
    from tallybayes.models.catalogue import MODELS
    from tallybayes.studies.performance.comparison import SKLEARN_MODELS

    name, _, options = text.partition(":")
    if name.lower() not in MODELS:
        raise OptionError(
            "--model is one of {names} with any options, or {others}; not {text!r}.",
            names=", ".join(MODELS),
            others=", ".join(SKLEARN_MODELS),
            text=text,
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
                "--model {text}: there is no option {option!r}. The options are {names}.",
                text=text,
                option=option,
                names=", ".join(types),
            )
        given[option] = _value(value, get_args(types[option])[0], f"--model {text}: {option}")
    return Modelling(name, **given).spec()


def _value(text: str, kind: Any, where: str) -> Any:
    switches = {"": True, "true": True, "yes": True, "false": False, "no": False}
    try:
        return switches[text.lower()] if kind is bool else [text] if kind == list[str] else kind(text)
    except (KeyError, ValueError):
        wanted = {bool: _("true or false"), int: _("a whole number")}.get(kind, _("a number"))
        raise OptionError(
            "{where} needs {wanted}, not {text!r}.", where=where, wanted=wanted, text=text
        ) from None
