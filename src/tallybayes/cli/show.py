"""tallybayes show"""

from typing import Annotated, Any

from typer import Option

from tallybayes.cli.options import Json, ModelFile
from tallybayes.cli.terminal import counted, print_json, print_table, say


def show(
    model_file: ModelFile,
    words: Annotated[
        int, Option(min=1, metavar="N", help="How many telling words to list for each class.")
    ] = 10,
    json: Json = False,
) -> None:
    """Print everything that a model has learned."""
    from tallybayes.cli.running import working
    from tallybayes.data.overview import columns_by_kind, listed, omissions
    from tallybayes.models.summary import changed_options, summarise
    from tallybayes.storage.file import load_model

    model = load_model(model_file)
    with working("Reading", None):
        summary = summarise(model, words)
    if json:
        print_json(summary)
        return
    spec, classes = model.spec, summary["classes"]
    options = "".join(f", {name}={value}" for name, value in changed_options(spec).items())
    say(f"{spec.title[0].upper()}{spec.title[1:]}{options}, from {counted(sum(summary['counts']), 'row')}")
    if summary["target"]:
        say(f"  target: {summary['target']}")
    for kind, names in columns_by_kind(model.schema).items():
        say(f"  {kind}: {listed(names, 40)}")
    for note in (*omissions(model.schema, asked=True), *summary["notes"]):
        say(f"  {note}")
    say()
    rows = [
        ["rows", *(f"{n:.10g}" for n in summary["counts"])],
        ["prior", *(f"{p:.6g}" for p in summary["prior"])],
    ]
    if summary["base"]["label"] != "prior":
        rows.append([summary["base"]["label"], *(f"{factor:.6g}" for factor in summary["base"]["factors"])])
    print_table(["Class", *classes], rows)
    for term in summary["terms"]:
        say()
        _print_term(term, classes)
    for column, by_class in summary["words"].items():
        say()
        say(f"Most telling in {column}, with the log odds that each adds:")
        for label, own in zip(classes, by_class, strict=True):
            say(f"  {label}: {', '.join(f'{word} {strength:+.2f}' for word, strength in own)}")


def _print_term(term: dict[str, Any], classes: list[Any]) -> None:
    title = f"{term['term']} ({term['kind']})"
    if "factors" not in term:
        rows = zip(term["labels"], term["values"], strict=True)
        print_table(
            [title, *classes],
            [[label, *(f"{v:.10g}" if v % 1 == 0 else f"{v:.6g}" for v in own)] for label, own in rows],
        )
        return
    print_table(
        [title, *(cell for label in classes for cell in (f"{label}: count", "factor"))],
        [
            [
                label,
                *(
                    cell
                    for n, factor in zip(counts, factors, strict=True)
                    for cell in (f"{n:.10g}", f"{factor:.6g}")
                ),
            ]
            for label, counts, factors in zip(term["labels"], term["values"], term["factors"], strict=True)
        ],
        group=2,
    )
