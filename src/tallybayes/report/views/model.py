"""A fitted model, and the explanation of some rows, as a notebook shows them."""

from tallybayes.messages import _
from tallybayes.models.model import Model
from tallybayes.models.summary import summarise
from tallybayes.report.blocks import Block, Chart, Section, Table, Warnings
from tallybayes.report.views.data import words_section
from tallybayes.report.views.reasons import waterfall_panel, worked_table
from tallybayes.report.wording import model_title, number, percent, shortened
from tallybayes.scoring.explanation import Explanation
from tallybayes.studies.bench import name_of
from tallybayes.studies.explanation.reasons import waterfall
from tallybayes.studies.explanation.words import words_of

CLASSES, TERMS, LINES, ROWS = 10, 12, 8, 4


def model_section(model: Model) -> Section:
    summary, name = summarise(model), name_of(model.spec)
    rows = [
        [_("Rows"), "", *(number(n, ",.6g") for n in summary["counts"][:CLASSES])],
        [_("prior"), "", *map(number, summary["prior"][:CLASSES])],
    ]
    is_cut = len(model.classes) > CLASSES or len(summary["terms"]) > TERMS
    for listing in summary["terms"][:TERMS]:
        lines = list(zip(listing["labels"], listing.get("factors", listing["values"]), strict=True))
        is_cut |= len(lines) > LINES
        for at, (value, own) in enumerate(lines[:LINES]):
            cells = (number(cell, ".4g") for cell in own[:CLASSES])
            rows.append([shortened(listing["term"], 40) * (at == 0), shortened(value, 40), *cells])
    blocks: list[Block] = [
        Table(
            [_("Term"), _("Value"), *(shortened(own, 20) for own in model.classes[:CLASSES])], rows, left=2
        ),
        _("Beside a column's value stands the factor that it gives each class."),
    ]
    blocks += [_("This is a part of the model. summary() has all of it.")] * is_cut
    if summary["words"]:
        blocks += words_section(words_of(model)).charts
    return Section(model_title(name), blocks + [Warnings(summary["notes"])] * bool(summary["notes"]))


def explanation_section(why: Explanation) -> Section:
    worked = [why.worked(row) for row in range(min(ROWS, why.batch.n_rows))]
    falls = list(map(waterfall, worked))
    panels = [
        waterfall_panel(f"[{row}] {shortened(own.predicted, 30)} · {percent(float(own.proba.max()))}", fall)
        for row, (own, fall) in enumerate(zip(worked, falls, strict=True))
    ]
    caption = _("The first {n} of {total:,} rows.", n=ROWS, total=why.batch.n_rows) * (
        why.batch.n_rows > ROWS
    )
    table = worked_table(worked[0], falls[0]) if len(worked) == 1 else []
    return Section(_("Explanation"), [*table, Chart("explanation", panels, caption)])
