"""tallybayes evaluate"""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from tallybayes.cli.model_options import Modelling
from tallybayes.cli.options import Data, Jobs, Json, Reading, Seed, flag
from tallybayes.cli.terminal import notice, print_json, print_table, say
from tallybayes.errors import OptionError

if TYPE_CHECKING:
    from tallybayes.studies.performance.evaluation import Evaluation

KEPT_PROBABILITIES = 4_000_000
"""ROC AUC needs the rows themselves. Beyond this many probabilities it is taken from a sample."""
WIDEST_CONFUSION = 40


def evaluate(
    data: Data,
    modelling: Modelling,
    reading: Reading,
    cv: Annotated[str | None, flag("N|loo", "Stratified folds, or leave-one-out. By default 10.")] = None,
    holdout: Annotated[float | None, flag("SHARE", "Test on one stratified share, such as 0.33.")] = None,
    test: Annotated[str | None, flag("FILE", "Train on DATA and test on this file.")] = None,
    seed: Seed = 0,
    repeats: Annotated[int, Option(min=1, metavar="N", help="Repeat with the next seeds.")] = 1,
    json: Json = False,
    n_jobs: Jobs = None,
) -> None:
    """Measure a model on rows that it has not seen."""
    from dataclasses import replace

    from tallybayes.cli.running import tell_what_was_read, working
    from tallybayes.data.read.files import official_test, open_data
    from tallybayes.models.summary import changed_options
    from tallybayes.studies.performance import evaluation
    from tallybayes.training.fitting import fit
    from tallybayes.training.folds import Census
    from tallybayes.training.passes import read_once

    n_chosen = sum(way is not None for way in (cv, holdout, test))
    if n_chosen > 1:
        raise OptionError("Give only one of --cv, --holdout and --test.")
    if test is not None and repeats > 1:
        raise OptionError("A test file has nothing random in it, so --repeats does not apply.")
    spec, options = modelling.spec(), reading.options()
    with working("Evaluating", n_jobs) as threads:
        source = open_data(data, options)
        held_out = None if n_chosen or repeats > 1 else official_test(data, options, schema=source.schema)
        if test is not None:
            held_out = open_data(test, replace(options, kinds={}), schema=source.schema)
        if held_out is None:
            source = read_once(source, threads)
            census = Census.of(source, threads)
            n_rows = census.n_rows
            tell_what_was_read(source, n_rows, len(census.classes))
            rounds = evaluation.plan_folds(census, folds_of(cv), holdout, seed, repeats)
            result = evaluation.evaluate(spec, source, rounds, threads, KEPT_PROBABILITIES)
        else:
            model = fit(spec, source, threads)
            n_rows = model.n_rows_read
            tell_what_was_read(source, n_rows, len(model.classes))
            result = evaluation.evaluate_on(model, read_once(held_out, threads), threads, KEPT_PROBABILITIES)
            result.notes[:0] = [*model.notes, *held_out.notes]
    for note in result.notes:
        notice(note)
    assert source.schema.target is not None
    if json:
        about = {"rows": n_rows, "target": source.schema.target.name, "model": spec.name}
        print_json(about | {"options": changed_options(spec)} | result.to_dict())
    else:
        say(f"{spec.title[0].upper()}{spec.title[1:]}, {result.method}")
        _print(result)


def folds_of(cv: str | None) -> int | str:
    """The value of --cv as the library takes it."""
    return 10 if cv is None else int(cv) if cv.isdecimal() else cv.lower()


def _print(result: "Evaluation") -> None:
    metrics, confusion, n_folds = result.metrics, result.confusion, len(result.folds["rows"])
    right, spread = f"{confusion.trace():,} of {confusion.sum():,}", ""
    if n_folds > 1:
        right += f"; mean of {n_folds} folds {metrics['accuracy_mean']:.2%}, sd {metrics['accuracy_std']:.2%}"
        spread = f"mean of {n_folds} folds {metrics['log_loss_mean']:.4f}, sd {metrics['log_loss_std']:.4f}"
    say()
    for name, value, remark in [
        ("Accuracy", f"{metrics['accuracy']:.2%}", right),
        ("Baseline", f"{metrics['baseline']:.2%}", f"always answering {result.classes[result.majority]}"),
        ("Log loss", f"{metrics['log_loss']:.4f}", spread),
        ("Brier score", f"{metrics['brier']:.4f}", ""),
        ("Calibration error", f"{metrics['calibration_error']:.4f}", ""),
        ("ROC AUC", "none" if metrics["roc_auc"] is None else f"{metrics['roc_auc']:.4f}", ""),
        ("NMI", f"{metrics['nmi']:.4f}", ""),
    ]:
        say(f"{name:<17} {value:>8}   {remark}".rstrip())
    say()
    print_table(
        ["Class", "Precision", "Recall", "F1", "Rows"],
        [
            [
                own["class"],
                *(f"{own[name]:.4f}" for name in ("precision", "recall", "f1")),
                f"{own['rows']:,}",
            ]
            for own in result.per_class
        ],
    )
    say()
    if len(confusion) > WIDEST_CONFUSION:
        say("The confusion matrix is too large to print. --json has it.")
    else:
        rows = [[label, *row] for label, row in zip(result.classes, confusion.tolist(), strict=True)]
        print_table(["Actual \\ predicted", *result.classes], rows)
