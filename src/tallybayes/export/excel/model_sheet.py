"""The sheet of a model's tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tallybayes.export.excel.axes import Lines
from tallybayes.export.excel.sheet import HIGH, LOW, Live, Sheet, area, cell, number, room
from tallybayes.export.graph import finite
from tallybayes.messages import _
from tallybayes.scoring.description import Description, Fractions, Table, Tables
from tallybayes.scoring.terms import fractions_at

FIRST = 2
"""The first column of numbers. Before it are a line's label, and the top of its range."""
ALPHA = 3, 1


class Written(NamedTuple):
    """Where a table is."""

    labels: list[str]
    keys: list[str]
    """For each side, the cells that a value is looked up in."""
    columns: list[tuple[str, np.ndarray]]
    """For each class that is shown, the cells and their values."""
    workings: Sequence[tuple[str, np.ndarray]] = ()
    """Likewise the fractions, as texts."""


def fraction_at(fractions: Fractions | None, cells: np.ndarray) -> list[np.ndarray] | None:
    """The counts, totals, alphas and numbers of values of some cells, each as cells x classes."""
    if fractions is None:
        return None
    some = fractions_at(fractions, cells)
    return [part.T for part in (some.counts, some.totals, some.alpha, some.n_values)]


class ModelSheet(Sheet):
    """Naive Bayes is shown as factors, with the counts that they come from; other models as scores or points."""

    def __init__(self, book: Any, description: Description) -> None:
        super().__init__(book, _("Model"))
        self.description, self.points = description, description.points
        self.classes = list(map(str, description.classes))
        self.holds_scores = description.view == "column" or description.points is not None
        self.style_of_scores = "line" if self.points else "line log" if self.holds_scores else "line factor"
        self.title_of_scores = (
            _("Points") if self.points else _("Score") if self.holds_scores else _("Factor")
        )
        biases = {"prior": _("Prior"), "prior and bias": _("Prior and bias"), "no prior": _("No prior")}
        self.title_of_bias = _("Points to start with") if self.points else biases[description.bias_name]
        self.cells.set_column(0, 0, 28)
        self.cells.set_column(1, 1, 17)
        self.cells.set_column(FIRST, FIRST + max(3 * len(self.classes), 40), room(self.classes, 12, 20))
        self.write(0, 0, _("The model's tables"), "title")
        self.cells.set_row(0, 30)
        self.write(
            1, 0, _("The first sheet looks its numbers up here. A range includes its upper end."), "muted"
        )
        self.row, self.alpha = 3, _one_alpha(description)
        if self.alpha is not None:
            self.write(self.row, 0, _("Smoothing (alpha)"), "heading")
            self.write(*ALPHA, self.alpha, "entry")
            said = _("Factor = (count + alpha) / (total + alpha × number of values)")
            self.write(self.row, 2, f"  {said}", "muted")
            self.cells.data_validation(*ALPHA, *ALPHA, {"validate": "decimal", "criteria": ">=", "value": 0})
            self.row += 2

    def fraction(self, count: Live, total: Live, alpha: float, n_values: float) -> tuple[Live, str]:
        """Laplace smoothing: the fraction as a text, and the formula of its value."""
        above, below = count.formula, total.formula
        if n_values:
            smoothing = number(alpha) if self.alpha is None else area(*ALPHA)
            above, below = f"({above}+{smoothing})", f"({below}+{smoothing}*{number(n_values)})"
        text = f"{round(count.value + alpha, 6):.15g}/{round(total.value + alpha * n_values, 6):.15g}"
        # In a class without rows, every value is equally likely, with or without smoothing.
        share = f"{above}/{below}" if total.value else f"1/{number(max(n_values, 1))}"
        return Live(f'ROUND({above},6)&"/"&ROUND({below},6)', text), share

    def shown(self, scores: np.ndarray) -> np.ndarray:
        """Scores with the classes last, as this sheet holds them."""
        if self.points is not None:
            return np.rint(scores[..., self.points.favoured, None] / self.points.factor)
        return finite(scores) if self.holds_scores else np.exp(scores)

    def start(self, name: str, groups: Mapping[str, Sequence[str]], has_tops: bool = False) -> int:
        """Write a table's header, whose groups of columns each have a title. Gives the first line's row."""
        row, column, has_classes = self.row, FIRST, any(map(any, groups.values()))
        self.span(row, 0, FIRST - has_tops, name, "header left")
        if has_tops:
            self.write(row, 1, _("Up to"), "header right")
        if has_classes:
            self.across(row + 1, 0, ["", ""], "subheader")
        for title, names in groups.items():
            self.span(row, column, len(names), title, "header" if has_classes else "header right")
            self.across(row + 1, column, names if has_classes else (), "subheader")
            column += len(names)
        return row + 1 + has_classes

    def block(self, name: str, lines: Mapping[str, Any], style: str = "line") -> int:
        """A few named lines with a number for each class. Gives the first one's row."""
        self.span(self.row, 0, FIRST, name, "header left")
        self.across(self.row, FIRST, self.classes, "header right")
        top, self.row = self.row + 1, self.row + len(lines) + 2
        for row, (label, numbers) in enumerate(lines.items(), top):
            self.across(row, 0, [label, ""], "line")
            self.across(row, FIRST, numbers, style)
        return top

    def values(self, name: str, values: Sequence[str]) -> str:
        """A plain list of a category's values. Gives its cells."""
        top = self.start(name, {})
        for row, value in enumerate(values, top):
            self.across(row, 0, [value, ""], "line")
        self.row = top + len(values) + 1
        return self.at(top, 0, len(values))

    def lists(self, name: str, columns: Mapping[str, np.ndarray]) -> list[str]:
        """Some equally long columns of numbers. Gives each one's cells."""
        top = self.start(name, {title: [""] for title in columns})
        lines = np.column_stack(list(columns.values()))
        for row, numbers in enumerate(lines, top):
            self.across(row, 0, ["", "", *numbers], "line")
        self.row = top + len(lines) + 1
        return [self.at(top, FIRST + at, len(lines)) for at in range(len(columns))]

    def prior(self) -> tuple[list[Live], list[Live]]:
        """The bias: its cells, and its fractions if it has them."""
        bias, fractions, n = self.description.bias, self.description.bias_fractions, len(self.classes)
        if self.points is not None:
            lines: dict[str, Any] = {
                _("Points to start with"): self.points.start,
                _("Points at even odds"): self.points.even,
                _("Points that double the odds"): np.log(2) / self.points.factor,
            }
            top = self.start(_("Scale"), {_("Points"): [""]})
            for row, (label, value) in enumerate(lines.items(), top):
                self.across(row, 0, [label, "", value], "line")
            self.row, self.scale = top + len(lines) + 1, (self.at(top + 1, FIRST), self.at(top + 2, FIRST))
            return [Live(self.at(top, FIRST), self.points.start)], []
        values, rows, kinds = self.shown(bias), self.description.totals, [(0.0, 0)]
        kinds += [(self.alpha, int(np.count_nonzero(rows)))] if self.alpha else []
        for alpha, n_values in kinds if fractions is not None and not self.holds_scores else ():
            if np.allclose(values, (rows + alpha) / (rows.sum() + alpha * n_values), 1e-13, 0):
                lines = {_("Training rows"): rows}
                total = Live(f"SUM({area(self.row + 1, FIRST, 1, n)})", rows.sum())
                return self.shares(self.title_of_bias, lines, values, [total] * n, alpha, n_values)
        top = self.block(self.title_of_bias, {_("Training rows"): rows, self.title_of_scores: values})
        self.across(top + 1, FIRST, values, self.style_of_scores)
        return [Live(self.at(top + 1, FIRST + k), values[k]) for k in range(n)], []

    def shares(
        self,
        name: str,
        lines: Mapping[str, Any],
        values: np.ndarray,
        totals: list[Live],
        alpha: float,
        n_values: float,
    ) -> tuple[list[Live], list[Live]]:
        """A block whose first line has counts, with their fractions and factors. Gives those two lines' cells."""
        top = self.block(name, {**lines, _("Fraction"): [], _("Factor"): []})
        counts = next(iter(lines.values()))
        row, factors, texts = top + len(lines), [], []
        for k, column in enumerate(range(FIRST, FIRST + len(values))):
            text, share = self.fraction(Live(cell(top, column), counts[k]), totals[k], alpha, n_values)
            self.write(row, column, text, "line right muted")
            self.write(row + 1, column, Live(share, values[k]), self.style_of_scores)
            texts.append(Live(self.at(row, column), text.value))
            factors.append(Live(self.at(row + 1, column), values[k]))
        return factors, texts

    def effect(self, name: str, lines: Lines, table: Table, fractions: list[np.ndarray] | None) -> Written:
        """A table of one feature: each line's rows, its fraction if it has one, and its factor, score or points."""
        n, is_read = len(self.classes), lines.offsets >= 0
        values = self.shown(_lines_of(table.scores, lines.offsets))
        groups = {} if table.counts is None else {_("Training rows"): self.classes}
        groups |= {_("Fraction"): self.classes} if fractions else {}
        groups[self.title_of_scores] = [""] if self.points else self.classes
        top, first = self.start(name, groups, bool(lines.tops)), FIRST + n * (len(groups) - 1)
        counts = np.empty((len(lines), 0)) if table.counts is None else _lines_of(table.counts, lines.offsets)
        texts, counts = np.full(values.shape, "", object), counts.round(6)
        for at, row in enumerate(range(top, top + len(lines))):
            self._label(row, lines, at)
            muted, blank = "" if at < lines.n_values else " muted", [""] * counts.shape[1]
            if at and lines.offsets[at] == lines.offsets[at - 1] and is_read[at]:  # One bin has both lines.
                self.across(row, FIRST, [_("same bin")] * len(blank), "line right muted")
            else:
                is_counted = is_read[at] and (
                    at < lines.n_values or lines.offsets[at] not in lines.offsets[:at]
                )
                self.across(row, FIRST, counts[at] if is_counted else blank, "line" + muted)
            self.across(row, first, values[at], self.style_of_scores + muted)
            for k in range(n if fractions else 0):
                self.write(row, FIRST + n + k, "", "line")
                if fractions and is_read[at]:
                    count, total, alpha, n_values = (part[at, k] for part in fractions)
                    rows = f"SUM({area(top, FIRST + k, lines.n_values)})"
                    below = Live(rows if counts[: lines.n_values, k].sum() == total else number(total), total)
                    above = Live(cell(row, FIRST + k) if counts[at, k] == count else number(count), count)
                    text, share = self.fraction(above, below, alpha, n_values)
                    self.write(row, FIRST + n + k, text, "line right muted")
                    self.write(row, first + k, Live(share, values[at, k]), self.style_of_scores + muted)
                    texts[at, k] = text.value
        self.row = top + len(lines) + 1
        if self.holds_scores:
            self._colour(top, first, values)
        keys = self.at(top, 1, len(lines.tops)) if lines.tops else self.at(top, 0, max(lines.n_values, 1))
        if lines.feature.values is not None and lines.n_values:
            lines.sample.lists.setdefault(lines.key, keys)
        return Written(
            [self.at(top, 0, len(lines))],
            [keys],
            [(self.at(top, first + k, len(lines)), column) for k, column in enumerate(values.T)],
            [(self.at(top, FIRST + n + k, len(lines)), texts[:, k]) for k in range(n if fractions else 0)],
        )

    def pair(self, name: str, sides: list[str], axes: list[Lines], table: Table) -> Written:
        """A grid for each class, with the first side down and the second across."""
        down, across = axes
        for side, lines in zip(sides, axes, strict=True):
            if lines.feature.values is not None and lines.known and lines.key not in lines.sample.lists:
                lines.sample.lists[lines.key] = self.values(side, list(lines.known))
        is_skipped = (down.offsets[:, None] < 0) | (across.offsets < 0)
        values = self.shown(
            _lines_of(table.scores, np.where(is_skipped, -1, down.offsets[:, None] + across.offsets))
        )
        columns, height, width = [], len(down), len(across)
        for k, grid in enumerate(np.moveaxis(values, -1, 0)):
            title = _(
                "{name}: {quantity} for {label}",
                name=name,
                quantity=self.title_of_scores,
                label=self.classes[k],
            )
            self.span(self.row, 0, FIRST + width, title, "header left")
            self.span(self.row + 1, 0, FIRST, f"↓ {sides[0]}    → {sides[1]}", "subheader left")
            self.across(self.row + 1, FIRST, across.labels, "subheader")
            top = self.row + 2 + bool(across.tops)
            if across.tops:
                self.write(top - 1, 1, _("Up to"), "right muted")
                self.across(top - 1, FIRST, across.tops, "right muted" + " time" * across.is_time)
            for at, row in enumerate(range(top, top + height)):
                self._label(row, down, at)
                self.across(row, FIRST, grid[at], self.style_of_scores)
            self._colour(top, FIRST, grid)
            columns.append((self.at(top, FIRST, height, width), grid))
            self.row = top + height + 1
        header = top - 1 - bool(across.tops)
        keys = [
            self.at(top, 1, len(down.tops)) if down.tops else self.at(top, 0, max(down.n_values, 1)),
            self.at(top - 1, FIRST, 1, len(across.tops) or max(across.n_values, 1)),
        ]
        return Written([self.at(top, 0, height), self.at(header, FIRST, 1, width)], keys, columns)

    def _label(self, row: int, lines: Lines, at: int) -> None:
        self.write(row, 0, lines.labels[at], "line" if at < lines.n_values else "line muted")
        self.write(
            row, 1, lines.tops[at] if at < len(lines.tops) else "", "line muted" + " time" * lines.is_time
        )

    def _colour(self, top: int, first: int, values: np.ndarray) -> None:
        """Shade scores or points from low to high."""
        if self.holds_scores and np.ptp(values) > 0:
            scale = {"type": "3_color_scale", "min_color": LOW, "mid_color": "#FFFFFF", "max_color": HIGH}
            scale |= {"mid_type": "percent"} if self.points else {"mid_type": "num", "mid_value": "0"}
            self.cells.conditional_format(
                top, first, top + len(values) - 1, first + values.shape[1] - 1, scale
            )


def _one_alpha(description: Description) -> float | None:
    """The smoothing, if it is one number and all that it touches is written as a formula of it."""
    alphas: set[float] = set()
    for part in description.parts:
        if (fractions := getattr(part, "fractions", None)) is not None:
            if fractions.inverted or (isinstance(part, Tables) and (part.n_axes > 1).any()):
                return None
            alphas.update(np.unique(fractions.alpha).astype(float).tolist())
    return alphas.pop() if len(alphas) == 1 else None


def _lines_of(by_class: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Some cells of a table, with the classes last. The offset -1 gives zeros."""
    return np.pad(by_class.reshape(len(by_class), -1).T, ((0, 1), (0, 0)))[offsets]
