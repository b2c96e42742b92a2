"""What a fitted model has learned."""

from typing import Any

import numpy as np

from tallybayes.messages import Message, _
from tallybayes.models.summary import Summary, changed_options
from tallybayes.report.blocks import Block, Lines, Section, Table
from tallybayes.report.views.effects import effect_charts, effect_tables
from tallybayes.report.views.scorecard import card_section
from tallybayes.report.wording import listed, model_heading, number, sentences
from tallybayes.scoring.phrases import Phrase, stating, worded
from tallybayes.scoring.points import Card
from tallybayes.scoring.terms import Listing, difference
from tallybayes.training.model import Model
from tallybayes.workflows.reading import count_of_rows, describe_columns
from tallybayes.workflows.show import ModelSummary

BRIEF_CLASSES, BRIEF_TERMS, BRIEF_LINES, BRIEF_VALUES = 10, 12, 8, 2
IN_EFFECTS = ("category", "bins", "kde", "pair")
"""The kinds of listing that a model's effects cover."""
KINDS = [Message("bins"), Message("gaussian"), Message("counts"), Message("parents"), Message("conditional")]
"""The kinds of listing that are not also kinds of column, listed here so that they are translated."""


def model_section(model: Model) -> Section:
    """A model as a notebook shows it: figures, or its first tables."""
    from tallybayes.report.views.data import words_section
    from tallybayes.studies.data.words import words_of

    found = ModelSummary.of(model)
    terms, classes = found.summary["terms"], list(map(str, model.classes[:BRIEF_CLASSES]))
    title, blocks = _head(found, classes)
    if model.description.points is not None:
        return Section(title, [blocks[0], *card_section(Card(model.description)).blocks])
    if found.effects is not None:
        blocks += effect_charts(found.effects)
    else:
        blocks += [_term_table(listing, classes, BRIEF_LINES) for listing in terms[:BRIEF_TERMS]]
    blocks += words_section(words_of(model)).charts
    longest = max((len(listing["labels"]) for listing in terms), default=0)
    if len(model.classes) > BRIEF_CLASSES or len(terms) > BRIEF_TERMS or longest > BRIEF_LINES:
        blocks.append(_("This is a part of the model. summary() has all of it."))
    return Section(title, blocks)


def dictionary_section(summary: Summary) -> Section:
    """The start of `summary()`, as a notebook shows it."""
    classes = list(map(str, summary["classes"][:BRIEF_CLASSES]))
    tables = [_term_table(listing, classes, BRIEF_LINES) for listing in summary["terms"][:BRIEF_TERMS]]
    keys = _("The dictionary has every number, under the keys {names}.", names=listed(summary, 20))
    return Section("", [_priors(summary, classes), *tables, keys])


def summary_section(found: ModelSummary) -> Section:
    """The result of the job `show`: every term, in full where it is a table of counts, and otherwise in short."""
    summary, classes = found.summary, list(map(str, found.model.classes))
    title, blocks = _head(found, classes)
    if found.model.description.points is not None:
        return Section(title, [blocks[0], *card_section(Card(found.model.description)).blocks])
    if found.effects is None:
        terms, kinds = summary["terms"], [listing["kind"] for listing in summary["terms"]]
        if "parents" in kinds:  # Its children's tables grow with the square of the columns.
            terms = [listing for listing in terms if listing["kind"] != "conditional"]
        blocks += [_term_table(listing, classes) for listing in terms]
        if "parents" in kinds:
            about = _(
                "A parent's factor is P(class, value). It is multiplied by P(value | class, parent) of each "
                "other column: explain prints those that a row uses."
            )
            listed_too = _("--json has all their tables.") if "conditional" in kinds else ""
            blocks.append(sentences(about, listed_too or _("Their tables are too large to list.")))
    else:
        blocks += effect_tables(found.effects)
        deeper = [
            listing for listing in found.model.scorer.listings() if listing.kind in ("rule", "joint gaussian")
        ]
        blocks += _deeper_terms(deeper, classes)
        others = (
            term for term in summary["terms"] if term["kind"] not in (*IN_EFFECTS, "rule", "joint gaussian")
        )
        blocks += [_term_table(listing, classes, BRIEF_LINES) for listing in others]
    for column, by_class in summary["words"].items():
        lines = [_("Most telling in {column}, with the log odds that each adds:", column=worded(column))]
        for name, words in zip(classes, by_class, strict=True):
            lines.append(f"  {name}: {', '.join(f'{word} {strength:+.2f}' for word, strength in words)}")
        blocks.append(Lines(lines))
    if found.effects is not None:
        blocks.append(
            _("Long tables are shortened, and each line is a mean over its rows. --json has every number.")
        )
    return Section(title, blocks)


def _head(found: ModelSummary, classes: list[str]) -> tuple[str, list[Block]]:
    """The title, the columns and the priors."""
    model, summary = found.model, found.summary
    options = [f"{name}={value}" for name, value in changed_options(model.spec).items()]
    name = _(", ").join([model_heading(model.spec), *options])
    title = _("{model}, from {rows}", model=name, rows=count_of_rows(sum(summary["counts"])))
    about = [_("target: {name}", name=summary["target"])] if summary["target"] else []
    about += [*describe_columns(model.schema), *summary["notes"]]
    return title, [Lines([f"  {line}" for line in about]), _priors(summary, classes)]


def _priors(summary: dict[str, Any], classes: list[str]) -> Table:
    lines = [(_("rows"), summary["counts"], ".10g"), (_("prior"), summary["prior"], ".6g")]
    if summary["base"]["label"] != "prior":
        lines.append((worded(summary["base"]["label"]), summary["base"]["factors"], ".6g"))
    rows = [[name, *(number(x, form) for x in values[: len(classes)])] for name, values, form in lines]
    return Table([_("Class"), *classes], rows)


def _term_table(listing: dict[str, Any], classes: list[str], n_lines: int | None = None) -> Table:
    title = _("{name} ({amount})", name=worded(listing["term"]), amount=_(listing["kind"]))
    labels, n = list(map(worded, listing["labels"][:n_lines])), len(classes)
    values = [line[:n] for line in listing["values"][:n_lines]]
    if listing["kind"] == "gaussian":  # The variance is its last line.
        labels, values = [*labels, _("standard deviation")], [*values, np.sqrt(values[-1]).tolist()]
    if "factors" in listing:
        header = [cell for name in classes for cell in (_("{name}: count", name=name), _("factor"))]
        cells = [
            [cell for k in range(n) for cell in (number(counts[k], ".10g"), number(factors[k], ".6g"))]
            for counts, factors in zip(values, listing["factors"], strict=False)
        ]
    else:
        header = classes
        cells = [[number(x, ".10g" if x % 1 == 0 else ".6g") for x in line] for line in values]
    rows = [[label, *line] for label, line in zip(labels, cells, strict=True)]
    if (rest := len(listing["labels"]) - len(rows)) > 0:
        rows.append([_("{n:,} other values", n=rest), *[""] * len(header)])
    return Table([title, *header], rows, group=len(header) // n)


def _deeper_terms(listings: list[Listing], classes: list[str]) -> list[Block]:
    """A line for each rule, with the case that moves the most rows furthest, and one for each joint Gaussian."""
    rows, lines = [], []
    for listing in listings:
        if listing.evidence is None:
            names = listed(getattr(listing.term, "columns", ()), 12)
            lines.append(_("{term}: a joint Gaussian of {names}.", term=worded(listing.term), names=names))
        elif len(listing.labels):
            scores, counts = listing.evidence, listing.values.sum(axis=1)
            ranked = np.sort(scores, axis=1)
            odds = difference(ranked[:, -1], ranked[:, -2:][:, 0])
            at = int((odds * np.sqrt(counts + 1)).argmax())
            case = _with_short_lists(listing.labels[at]), classes[scores[at].argmax()]
            rows.append([*case, number(odds[at], "+.2f"), number(counts[at], ",.0f"), f"{len(scores):,}"])
    header = [_("Each rule's strongest case"), _("Favours"), _("Effect"), _("Rows"), _("Cases")]
    return [*([Table(header, rows, left=2)] if rows else []), *([Lines(lines)] if lines else [])]


def _with_short_lists(case: Phrase) -> str:
    """A rule's case, with the ends of long lists of values counted instead of named."""
    conditions = list(case.conditions)
    for at, said in enumerate(conditions):
        if said.operator in ("in", "not in") and (n := len(said.value) - BRIEF_VALUES) > 1:
            conditions[at] = said._replace(value=(*said.value[:BRIEF_VALUES], _("{n:,} other values", n=n)))
    return worded(stating(*conditions))
