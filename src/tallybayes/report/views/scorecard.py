"""A scorecard: its card, its scale, and one row's points added up."""

from __future__ import annotations

import math
from functools import partial

from tallybayes.messages import _
from tallybayes.report.blocks import Block, Chart, Lines, Panel, Section, Table
from tallybayes.report.marks import BLUE, ORANGE, bars, list_height
from tallybayes.report.wording import listed, number, percent, quoted, shortened
from tallybayes.scoring.description import Points
from tallybayes.scoring.explanation import WorkedRow
from tallybayes.scoring.phrases import worded
from tallybayes.scoring.points import Card, Line, doubling_points, line_points, total_points

LABEL_CELLS, MOST_PANELS, MOST_MARKS = 60, 12, 12


def card_section(card: Card) -> Section:
    """Every line with its evidence, what a total means, and each column's points as bars."""
    columns = card.columns()
    rows = [_cells(card.start(), card.start().column, has_evidence=False)]
    rows += [_cells(line, line.column * (line is lines[0])) for lines in columns for line in lines]
    notes = card.legend()
    if any(shortened(line.bin, LABEL_CELLS) != line.bin for lines in columns for line in lines):
        notes.append(_("Long lists of values are shortened. card(), --json and the workbook have them all."))
    if left_out := card.left_out():
        notes.append(_("Not on the card: {names}.", names=listed(left_out, 12)))
    blocks: list[Block] = [Table(card.header(), rows, left=2), Lines(notes)]
    if columns:
        strongest = sorted(columns, key=lambda lines: -_information_value(lines))
        blocks += [_columns_table(strongest), _scale_table(card, columns), _chart(strongest)]
    return Section(_("Scorecard"), blocks)


def _cells(line: Line, column: str, has_evidence: bool = True) -> list[str]:
    evidence = [number(line.woe, ".3f"), number(line.iv, ".4f")] if has_evidence else ["", ""]
    rows = number(line.rows, ",.0f" if line.rows % 1 == 0 else ",.4g" if line.rows < 100 else ",.1f")
    points = number(line.points, "+d" if has_evidence else "d")
    return [column, shortened(line.bin, LABEL_CELLS), rows, percent(line.rate), *evidence, points]


def _information_value(lines: list[Line]) -> float:
    return sum(line.iv for line in lines)


def _columns_table(columns: list[list[Line]]) -> Table:
    rows = []
    for lines in columns:
        points = [line.points for line in lines]
        ends = number(min(points), "+d"), number(max(points), "+d")
        rows.append([lines[0].column, number(_information_value(lines), ".4f"), *ends])
    return Table([_("Column"), "IV", _("Fewest points"), _("Most points")], rows)


def _scale_table(card: Card, columns: list[list[Line]]) -> Table:
    """Round totals, from the fewest that a row can get to the most."""
    fewest, most = (
        card.scale.start + sum(end(line.points for line in lines) for lines in columns) for end in (min, max)
    )
    pdo = round(doubling_points(card.scale))
    low, high = max(fewest, card.scale.even - 8 * pdo), min(most, card.scale.even + 12 * pdo)
    step = pdo * max(1, math.ceil((high - low) / pdo / MOST_MARKS))
    marks = range(math.floor(min(low, high) / step), math.ceil(high / step) + 1)
    rows = [[number(at * step, "d"), percent(1 - card.probability(at * step))] for at in marks]
    return Table([_("Total points"), f"P({card.bad})"], rows, left=0)


def _chart(columns: list[list[Line]]) -> Chart:
    panels, height = [], list_height(max(map(len, columns[:MOST_PANELS])))
    for lines in columns[:MOST_PANELS]:
        points = [line.points for line in lines]
        draw = partial(
            bars,
            names=[line.bin for line in lines],
            values=points,
            texts=[number(value, "+d") for value in points],
            colour=[BLUE if value >= 0 else ORANGE for value in points],
        )
        panels.append(Panel(shortened(lines[0].column, 40), draw, height=height))
    return Chart("scorecard", panels, _("Each bin's points. The columns with the highest IV come first."))


def points_added_up(worked: WorkedRow, scale: Points) -> list[Block]:
    """One row's lines, their total, and the probability that follows."""
    rows = [[_("Points to start with"), number(scale.start, "d")]]
    for step in worked.steps:
        name = worded(step.label)
        name = _("{name} ({amount})", name=name, amount=_("not on the card")) if step.note else name
        rows.append([name, number(line_points(scale, step.log).item(), "+d")])
    total, good = total_points(scale, worked.log_sum).item(), worked.classes[scale.favoured]
    rows.append([_("Total points"), number(total, "d")])
    odds = _(
        "The odds of {good} are 2 ^ (({total} − {even}) / {pdo:g}), so its posterior probability is {p:.6g}.",
        good=quoted(good),
        total=number(total, "d"),
        even=number(scale.even, ".7g"),
        pdo=doubling_points(scale),
        p=worked.proba[scale.favoured],
    )
    return [Table(["", _("Points")], rows, totals=1), odds]
