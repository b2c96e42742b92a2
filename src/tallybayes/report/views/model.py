"""What a fitted model has learned."""

from typing import Any

from tallybayes.messages import _
from tallybayes.models.summary import changed_options, summarise
from tallybayes.report.blocks import Block, Lines, Section, Table
from tallybayes.report.wording import model_heading, number, term
from tallybayes.training.model import Model
from tallybayes.workflows.reading import count_of_rows, describe_columns
from tallybayes.workflows.show import ModelSummary

BRIEF_CLASSES, BRIEF_TERMS, BRIEF_LINES = 10, 12, 8


def model_section(model: Model) -> Section:
    """A model as a notebook shows it: its first terms."""
    from tallybayes.report.views.data import words_section
    from tallybayes.studies.explanation.words import words_of

    section = summary_section(ModelSummary(model, summarise(model)), brief=True)
    return Section(section.title, [*section.blocks, *words_section(words_of(model)).charts])


def summary_section(found: ModelSummary, brief: bool = False) -> Section:
    """The result of the job `show`."""
    model, summary = found.model, found.summary
    options = [f"{name}={value}" for name, value in changed_options(model.spec).items()]
    title = _(
        "{model}, from {rows}",
        model=_(", ").join([model_heading(model.spec), *options]),
        rows=count_of_rows(sum(summary["counts"])),
    )
    about = [_("target: {name}", name=summary["target"])] if summary["target"] else []
    about += [*describe_columns(model.schema), *summary["notes"]]
    n_classes, n_terms, n_lines = (BRIEF_CLASSES, BRIEF_TERMS, BRIEF_LINES) if brief else (None, None, None)
    classes = list(map(str, summary["classes"][:n_classes]))
    rows = [
        [_("rows"), *(number(n, ".10g") for n in summary["counts"][:n_classes])],
        [_("prior"), *(number(p, ".6g") for p in summary["prior"][:n_classes])],
    ]
    if summary["base"]["label"] != "prior":
        rows.append(
            [
                term(summary["base"]["label"]),
                *(number(x, ".6g") for x in summary["base"]["factors"][:n_classes]),
            ]
        )
    blocks: list[Block] = [Lines([f"  {line}" for line in about]), Table([_("Class"), *classes], rows)]
    blocks += [_term_table(listing, classes, n_lines) for listing in summary["terms"][:n_terms]]
    for column, by_class in () if brief else summary["words"].items():
        lines = [_("Most telling in {column}, with the log odds that each adds:", column=term(column))]
        for name, words in zip(classes, by_class, strict=False):
            lines.append(f"  {name}: {', '.join(f'{word} {strength:+.2f}' for word, strength in words)}")
        blocks.append(Lines(lines))
    longest = max((len(listing["labels"]) for listing in summary["terms"]), default=0)
    if brief and (
        len(model.classes) > BRIEF_CLASSES or len(summary["terms"]) > BRIEF_TERMS or longest > BRIEF_LINES
    ):
        blocks.append(_("This is a part of the model. summary() has all of it."))
    return Section(title, blocks)


def _term_table(listing: dict[str, Any], classes: list[str], n_lines: int | None) -> Table:
    title, rows = _("{name} ({amount})", name=term(listing["term"]), amount=listing["kind"]), []
    for at, label in enumerate(listing["labels"][:n_lines]):
        rows.append([term(label)])
        for k in range(len(classes)):
            value = listing["values"][at][k]
            if "factors" in listing:
                rows[-1] += [number(value, ".10g"), number(listing["factors"][at][k], ".6g")]
            else:
                rows[-1].append(number(value, ".10g" if value % 1 == 0 else ".6g"))
    if "factors" not in listing:
        return Table([title, *classes], rows)
    header = [cell for name in classes for cell in (_("{name}: count", name=name), _("factor"))]
    return Table([title, *header], rows, group=2)
