"""The workbook, and its first sheet: a sample's factors, their product and the posterior."""

from __future__ import annotations

import io
from collections.abc import Iterable
from typing import Any

import numpy as np
import xlsxwriter

from tallybayes.data.batch import Batch
from tallybayes.errors import ModelError
from tallybayes.export.excel.card_sheet import write_card
from tallybayes.export.excel.entries import Entries, write_samples
from tallybayes.export.excel.model_sheet import ModelSheet
from tallybayes.export.excel.posterior import Posterior
from tallybayes.export.excel.sample import Sample, Values, typical_values, values_of
from tallybayes.export.excel.sheet import HIGH, WASH, Live, Sheet, area, cell, room
from tallybayes.export.excel.terms import Term, Terms, Worked, exp_of, log_of
from tallybayes.export.inputs import Input
from tallybayes.export.limits import check_exportable, check_size
from tallybayes.messages import Message, Setting, _
from tallybayes.scoring.description import TABLE_KINDS, Average, Description, JointGaussian, Linear, Tables
from tallybayes.scoring.points import Card

MOST_COLUMNS, MOST_TABLES, MOST_NUMBERS = 1_000, 2_000, 300_000
MOST_CLASSES, MOST_SCALED_COLUMNS = 30, 100
"""Some formulas name every class, or every count column, and a formula holds 8,192 characters."""


def workbook_of(description: Description, rows: Iterable[Batch] = ()) -> bytes:
    """The workbook's file, in the current language. `rows` are samples to pick from."""
    description = _checked(description)
    content = io.BytesIO()
    book = xlsxwriter.Workbook(content, {"in_memory": True})
    Prediction(book, description, values_of(rows, description.schema)).write()
    if description.points is not None:
        write_card(book, Card(description))
    book.close()
    return content.getvalue()


def _checked(description: Description) -> Description:
    for part in description.parts:
        if isinstance(part, Average):
            raise ModelError(
                "AODE's average does not fit on a sheet. Export to SQL or ONNX, or train with {fix}.",
                fix=Setting("model", "nb"),
            )
        is_deep = isinstance(part, Tables) and (part.kinds == TABLE_KINDS.index("rule")).any()
        if is_deep or isinstance(part, JointGaussian):
            raise ModelError(
                "This model has terms of more than two columns, which do not fit on a sheet. "
                "Export to SQL or ONNX, or train with {fix}.",
                fix=Setting("max_order", 2),
            )
    description = check_exportable(description, "Excel", MOST_COLUMNS, MOST_TABLES, MOST_NUMBERS)
    check_size("Excel", Message("classes"), len(description.classes), MOST_CLASSES)
    for part in description.parts:
        if isinstance(part, Linear) and part.scaling != "none":
            check_size("Excel", Message("count columns"), len(part.known), MOST_SCALED_COLUMNS)
    return description


class Prediction:
    """The first sheet. Each row has an input, a term, or both; its helper cells are hidden on the right."""

    def __init__(self, book: Any, description: Description, rows: list[Values]) -> None:
        self.book, self.description, self.rows = book, description, rows
        self.sheet, self.model = Sheet(book, _("Predict")), ModelSheet(book, description)
        self.sample = Sample(description.schema, rows[0] if rows else typical_values(description))
        self.terms, self.n = Terms(description, self.sample, self.model), len(description.classes)
        if description.points is not None:
            titles = {"points": _("Points"), "odds": _("Multiplies the odds by")}
        elif self.model.holds_scores:
            titles = {"logs": _("Score"), "factors": _("Factor = exp (score)")}
        else:
            titles = {"working": _("Worked from"), "factors": _("Factor"), "logs": _("ln (factor)")}
        self.titles, self.reading, self.width = titles, 3 if rows else 2, 1 if description.points else self.n
        self.first = {block: self.reading + 1 + at * self.width for at, block in enumerate(titles)}
        self.hidden = self.reading + 1 + len(titles) * self.width
        self.header = 7 if rows else 5
        self.top = self.header + (1 if description.points else 2)

    def write(self) -> None:
        sheet, lines = self.sheet, self._lines()
        inputs = [source for source, _term in lines if source is not None]
        samples = write_samples(self.book, inputs, self.rows) if self.rows else None
        entries = Entries(sheet, self.sample, samples, len(self.rows))
        placed = list(enumerate(lines, self.top + 1))
        self.sample.cells = {one.place: area(row, self.hidden) for row, (one, _term) in placed if one}
        start = self.model.title_of_bias
        by_row = [self._term(self.top, start, self.terms.prior())]
        for row, (source, term) in placed:
            cells = [area(row, self.hidden + at) for at in (1, 2)]
            name = term.name if term else source.name  # type: ignore[union-attr]
            by_row.append(self._term(row, name, term.write(cells) if term else Worked()))
        for row, (source, _term) in placed:
            if source is not None:
                entries.write(row, source, inputs.index(source), self.hidden)
        sheet.row = self.top + len(by_row)
        proba = self._totals(by_row)
        self._head(entries, proba, [start, *(term.name for _source, term in lines if term)])

    def _lines(self) -> list[tuple[Input | None, Term | None]]:
        """Each input with its first term, then its other terms; after them all, the terms of two inputs."""
        terms = list(self.terms)
        by_input: dict[Input, list[Term]] = {source: [] for term in terms for source in term.inputs}
        for term in terms:
            if len(term.inputs) == 1:
                by_input[term.inputs[0]].append(term)
        lines: list[tuple[Input | None, Term | None]] = []
        for source, found in sorted(by_input.items(), key=lambda item: item[0].place):
            first = next((term for term in found if term.name == source.name), None)
            lines += [(source, first), *((None, term) for term in found if term is not first)]
        return lines + [(None, term) for term in terms if len(term.inputs) > 1]

    def _term(self, row: int, name: str, worked: Worked) -> dict[str, list[Live]]:
        """Write a term's row. Gives its cells, by their block."""
        sheet, first = self.sheet, self.first

        def cells(block: str, values: Iterable[Live]) -> list[Live]:
            return [Live(cell(row, first[block] + k), one.value) for k, one in enumerate(values)]

        blocks: dict[str, Any] = {}
        if worked.points is not None:
            assert self.description.points is not None
            points, (even, doubling) = cells("points", [worked.points])[0], self.model.scale
            if row == self.top:
                points = Live(f"({points.formula}-{even})", points.value - self.description.points.even)
            odds = Live(
                f"2^({points.formula}/{doubling})", np.exp(points.value * self.description.points.factor)
            )
            blocks = {"points": [worked.points], "odds": [odds]}
        elif worked.factors or worked.logs:
            blocks["factors"] = worked.factors or list(map(exp_of, cells("logs", worked.logs)))
            blocks["logs"] = worked.logs or list(map(log_of, cells("factors", worked.factors)))
            blocks["working"] = worked.working
        sheet.cells.set_row(row, 20)
        sheet.across(row, 0, [name, *[""] * (self.hidden - 1)], "line")
        sheet.write(row, self.reading, worked.reading, "line centre muted")
        sheet.across(row, self.hidden + 1, worked.helpers, "muted")
        for block, column in first.items():
            for k, content in enumerate(blocks.get(block) or [""]):
                sheet.write(row, column + k, content, f"line {self._style(block)}" + " start" * (k == 0))
        return {block: cells(block, blocks.get(block, ())) for block in first}

    def _style(self, block: str) -> str:
        log = "log" if self.model.holds_scores else "log muted"
        return {"working": "right muted", "factors": "factor", "odds": "factor", "logs": log, "points": ""}[
            block
        ]

    def _totals(self, by_row: list[dict[str, list[Live]]]) -> list[Live]:
        """Write the products, the sums and the posterior. Gives the posterior's cells."""
        sheet, row, scale, totals = self.sheet, self.sheet.row, self.description.points, {}
        label = _("Total") if scale else _("Sum and product") if self.model.holds_scores else _("Product")
        sheet.cells.set_row(row, 22)
        sheet.across(row, 0, [label, *[""] * (self.hidden - 1)], "total")
        for block, first in self.first.items():
            for k in range(self.width * (block != "working")):
                is_sum = block in ("logs", "points")
                values = [cells[block][k].value for cells in by_row if cells[block]]
                with np.errstate(over="ignore", invalid="ignore"):
                    value = np.sum(values) if is_sum else np.prod(values)
                formula = f"{'SUM' if is_sum else 'PRODUCT'}({area(self.top, first + k, len(by_row))})"
                sheet.write(
                    row,
                    first + k,
                    Live(formula, value),
                    f"total {self._style(block) if is_sum else 'product'}",
                )
                totals[block, k] = Live(cell(row, first + k), value)
        sheet.row += 1
        if scale is None:
            logs = [totals["logs", k] for k in range(self.n)]
            prior = by_row[0]["logs"]
            first = self.first["factors"]
            self.labels = area(self.header + 1, first, 1, self.n)
        else:
            (even, doubling), total, first = self.model.scale, totals["points", 0], self.first["points"]
            score = Live(
                f"({total.formula}-{even})*LN(2)/{doubling}", (total.value - scale.even) * scale.factor
            )
            logs = prior = [score if k == scale.favoured else Live("0", 0) for k in range(self.n)]
            sheet.across(sheet.row + 1, 0, [""] * first + self.model.classes, "subheader")
            self.labels, sheet.row = area(sheet.row + 1, first, 1, self.n), sheet.row + 2
        proba = Posterior(sheet, self.model, first, self.hidden - 1).write(logs, prior)
        self.proba = area(sheet.row - 1, first, 1, self.n)
        sheet.cells.set_row(sheet.row - 1, 26)
        shades = {"type": "2_color_scale", "min_color": WASH, "max_color": HIGH}
        sheet.cells.conditional_format(self.proba.replace("$", ""), shades)
        return proba

    def _head(self, entries: Entries, proba: list[Live], names: list[str]) -> None:
        """The title, the answer, the table's header and the columns' widths."""
        sheet, description, classes, row = self.sheet, self.description, self.model.classes, self.header
        target = description.schema.target
        title = (
            _("Predict {name}", name=target.name)
            if target and target.name not in ("", "class")
            else _("Predict a class")
        )
        sheet.write(0, 0, title, "title")
        sheet.cells.set_row(0, 30)
        sheet.write(
            1, 0, _("Pick or type values in the yellow cells. An empty cell is a missing value."), "muted"
        )
        if self.rows:
            entries.write_picker()
        best = int(np.argmax([one.value for one in proba]))
        winner = Live(f"INDEX({self.labels},MATCH(MAX({self.proba}),{self.proba},0))", classes[best])
        sheet.write(row - 2, 0, _("Predicted class"), "result")
        sheet.write(row - 2, 1, winner, "result centre")
        sheet.write(row - 2, 2, Live(f"MAX({self.proba})", proba[best].value), "result percent centre")
        sheet.cells.set_row(row - 2, 26)
        headings = [_("Column"), *([_("Picked"), _("Or type")] if self.rows else [_("Value")]), _("Read as")]
        sheet.across(row, 0, headings, "header")
        sheet.write(row, 0, headings[0], "header left")
        sheet.cells.set_row(row, 22)
        for block, first in self.first.items():
            sheet.span(row, first, self.width, self.titles[block], "header")
            wide = 25 if description.points else 20 if block == "working" else 13
            sheet.cells.set_column(first, first + self.width - 1, room(classes, wide, 25))
            if not description.points:
                sheet.across(row + 1, first, classes, "subheader")
        if not description.points:
            sheet.across(row + 1, 0, [""] * len(headings), "subheader")
        sheet.cells.set_column(0, 0, room(names, 22, 44))
        sheet.cells.set_column(
            1, self.reading - 1, room([v for v in self.sample.values.values() if isinstance(v, str)], 14, 30)
        )
        sheet.cells.set_column(self.reading, self.reading, 34 if any(" × " in name for name in names) else 21)
        sheet.cells.set_column(self.hidden, self.hidden + 2, 12, None, {"level": 1, "hidden": True})
        sheet.cells.freeze_panes(self.top, 1)
        sheet.cells.set_selection(self.top + 1, entries.typed, self.top + 1, entries.typed)
        if sheet.row < 26:
            sheet.cells.set_landscape()
