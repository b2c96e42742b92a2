"""What the data holds, what to be wary of, and which words tell."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tallybayes.data.overview import EMPTY, IDENTIFIER
from tallybayes.data.read.dataset import Dataset
from tallybayes.messages import Setting, _
from tallybayes.report.blocks import Block, Chart, Lines, Panel, Section, Table, Warnings
from tallybayes.report.marks import bars, class_colour, largest, list_height
from tallybayes.report.wording import (
    NOTHING,
    listed,
    model_title,
    number,
    percent,
    quoted,
    sampling,
    sentences,
    shortened,
    with_amounts,
)
from tallybayes.scoring.phrases import worded
from tallybayes.studies.data.findings import Finding
from tallybayes.studies.data.profile import ColumnProfile, Profile
from tallybayes.studies.data.words import TopWords
from tallybayes.workflows.reading import count_of_rows, describe_columns, kind_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LISTED_COLUMNS, DRAWN_CLASSES, WORD_PANELS, FIRST_ROWS = 40, 30, 12, 5


def dataset_section(data: Dataset) -> Section:
    """What `read_data` read: the kinds of the columns, and the first rows of a table."""
    blocks: list[Block] = [Lines([*describe_columns(data.schema), *data.notes])]
    if names := getattr(data.X, "column_names", [])[:LISTED_COLUMNS]:
        columns = [*(data.X[name][:FIRST_ROWS].to_pylist() for name in names), data.y[:FIRST_ROWS]]
        rows = [
            [NOTHING if cell is None else shortened(cell, 60) for cell in row]
            for row in zip(*columns, strict=True)
        ]
        blocks.append(
            Table([*names, data.schema.target.name if data.schema.target else ""], rows, len(columns))
        )
    return Section(str(count_of_rows(len(data.y))), blocks)


def profile_section(profile: Profile) -> Section:
    kinds = with_amounts((kind_name(kind), f"{n:,}") for kind, n in profile.kinds.items())
    about = [
        _("There are {n:,} labelled rows. The columns by kind: {kinds}.", n=profile.rows, kinds=kinds),
        _("The target, {target}, has {n:,} classes.", target=quoted(profile.target), n=len(profile.classes))
        if profile.classes
        else _(
            "The target, {target}, is continuous. To rank the columns, it is cut into five ranges.",
            target=quoted(profile.target),
        ),
    ]
    reasons = {IDENTIFIER: _("an identifier"), EMPTY: _("empty")}
    if profile.left_out:
        names = with_amounts(
            (name, reasons.get(why, _("as asked"))) for name, why in profile.left_out.items()
        )
        about.append(_("Left out: {names}.", names=names))
    if (n := sum(column.kind == "numeric" for column in profile.columns)) < profile.kinds.get("numeric", 0):
        about.append(_("The numbers are sparse, so only the {n:,} fullest columns are inspected.", n=n))
    blocks: list[Block] = [sentences(*about, sampling(profile.rows_studied, profile.rows, profile.seed))]
    shown = profile.columns
    if len(shown) > LISTED_COLUMNS:
        shown = sorted(shown, key=lambda column: (-column.missing, -column.distinct))[: LISTED_COLUMNS // 4]
        blocks.append(
            _(
                "The table shows {n} of {total:,} columns: those with the most missing cells, then the most "
                "values.",
                n=len(shown),
                total=len(profile.columns),
            )
        )
    if shown:
        header = [_("Column"), _("Kind"), _("Range, or commonest value"), _("Distinct"), _("Missing")]
        blocks.append(Table(header, [_column_row(column, profile.rows_studied) for column in shown], left=3))
    if profile.classes:
        rows = [[str(name), f"{n:,}", percent(n / profile.rows)] for name, n in _largest_classes(profile)]
        blocks.append(
            Chart(
                "classes",
                _balance(profile),
                table=Table([_("Class"), _("Rows"), _("Share")], rows),
                title=_("Rows in each class"),
            )
        )
    return Section(_("Columns and classes"), blocks)


def _column_row(column: ColumnProfile, n_rows: int) -> list[str]:
    typical = shortened(column.commonest or NOTHING, 40)
    if column.spread:
        low, median, high = (
            str(np.datetime64(int(value // 1), "D")) if column.kind == "date" else number(value, ".7g")
            for value in column.spread
        )
        typical = _("{low} to {high}, median {median}", low=low, high=high, median=median)
    missing = (
        with_amounts([(f"{column.missing:,}", percent(column.missing / n_rows))]) if column.missing else "0"
    )
    return [shortened(column.name, 40), kind_name(column.kind), typical, f"{column.distinct:,}", missing]


def _largest_classes(profile: Profile) -> list[tuple[object, int]]:
    """At most `DRAWN_CLASSES` classes with their rows, in their own order."""
    return [(profile.classes[k], profile.counts[k]) for k in largest(profile.counts, DRAWN_CLASSES)]


def _balance(profile: Profile) -> list[Panel]:
    names, counts = zip(*_largest_classes(profile), strict=True)
    title = (
        _("Rows in each class") if len(names) == len(profile.classes) else _("Rows in the largest classes")
    )
    texts = [f"{n:,} ({percent(n / profile.rows)})" for n in counts]

    def draw(axes: Axes) -> None:
        bars(axes, names, counts, texts, [class_colour(profile.classes.index(name)) for name in names])
        axes.set_xlim(0, 1.6 * max(counts))

    panels = [Panel(title, draw, height=list_height(len(names), 0.45))]
    gaps = sorted(
        (column for column in profile.columns if column.missing), key=lambda column: -column.missing
    )[:12]
    if gaps:
        shares = [column.missing / profile.rows_studied for column in gaps]
        drawn = partial(
            bars, names=[column.name for column in gaps], values=shares, texts=list(map(percent, shares))
        )
        panels.append(Panel(_("Missing cells"), drawn, height=list_height(len(gaps), 0.45)))
    return panels


def warning(finding: Finding) -> str:
    """A finding in plain words, with what to do about it."""
    counts = with_amounts((name, f"{n:,}") for name, n in finding.subjects.items())
    shares = with_amounts((name, percent(share)) for name, share in finding.subjects.items())
    first = next(iter(finding.subjects), "")
    message = {
        "giveaway": lambda: _(
            "One column alone all but gives the target away: {names}. If it is not known before the target "
            "is, leave it out ({fix}), or the figures will be too good to be true.",
            fix=Setting("kinds", {first: "ignore"}),
            names=shares,
        ),
        "zeros": lambda: _(
            "Zeros lie far from the other values, and may stand for missing ones, in {names}. "
            "If they do, say so with {fix}.",
            fix=Setting("missing", {first: 0}),
            names=counts,
        ),
        "copies": lambda: _(
            "{share} of the rows repeat an earlier row. A held-out row whose copy was learned is too easy, "
            "so the figures may flatter the model.",
            share=percent(finding.amount),
        ),
        "few rows": lambda: _("With only {n} rows, every figure is rough.", n=int(finding.amount)),
        "rare classes": lambda: _(
            "Some classes have too few rows to be learned or judged: {names}.", names=counts
        ),
        "lopsided": lambda: _(
            "Nearly all rows are of one class, {names}, so accuracy says little. Look at each class's "
            "recall.",
            names=shares,
        ),
        "mostly missing": lambda: _("Most cells are missing in {names}.", names=shares),
        "constant": lambda: _("Only one value occurs in {names}.", names=listed(finding.subjects)),
        "unlabelled": lambda: _("Rows without a label were left out: {n:,}.", n=int(finding.amount)),
    }
    return message[finding.kind]()


def findings_section(findings: list[Finding]) -> Section:
    clear = _(
        "No numeric or category column gives the target away, no zeros look like missing values, and no "
        "class is too rare."
    )
    return Section(_("Warnings"), [Warnings(list(map(warning, findings))) if findings else clear])


def words_section(top: TopWords) -> Section:
    panels, rows = [], []
    for column, by_class in top.words.items():
        for k, (name, words) in enumerate(zip(top.classes, by_class, strict=True)):
            if words:
                title = f"{name}" if len(top.words) == 1 else f"{name} · {worded(column)}"
                names, odds = zip(*sorted(words, key=lambda word: -word[1]), strict=True)
                texts, colour = [number(size, "+.1f") for size in odds], class_colour(k)
                draw = partial(bars, names=names, values=odds, texts=texts, colour=colour, cells=18)
                panels.append(Panel(title, draw, "third", list_height(len(words), 0.3)))
                rows.append([title, listed(names, len(names))])
    caption = _(
        "The log odds that a word adds for a class against the others, in {model} fitted on all the rows "
        "studied. Of equally strong words, the common ones are chosen.",
        model=model_title(top.model),
    )
    if any("<num" in words or "<url>" in words for _title, words in rows):
        caption = sentences(
            caption, _("<num4> stands for any number of four digits, and <url> for any address.")
        )
    blocks: list[Block] = [
        Chart("words", panels[:WORD_PANELS], caption, Table([_("Class"), _("Words")], rows, 2))
    ]
    if len(panels) > WORD_PANELS:
        blocks.append(Table([_("Class"), _("Words")], rows[WORD_PANELS:100], 2))
    return Section(_("The most telling words"), blocks)
