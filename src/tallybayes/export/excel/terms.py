"""Each term of a model: its table on the model's sheet, and the formulas that read it for the sample."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from tallybayes.export.excel.axes import Lines
from tallybayes.export.excel.model_sheet import FIRST, ModelSheet, fraction_at
from tallybayes.export.excel.sample import Sample
from tallybayes.export.excel.sheet import Live, cell, number
from tallybayes.export.graph import IMPOSSIBLE, NEGLIGIBLE, finite
from tallybayes.export.inputs import Input
from tallybayes.messages import _
from tallybayes.scoring.cell_labels import offsets_by_feature
from tallybayes.scoring.coding import names_of
from tallybayes.scoring.description import Description, Gaussians, Linear, Tables
from tallybayes.scoring.gaussians import normal_curve
from tallybayes.scoring.smoothing import log


@dataclass
class Worked:
    """A term's formulas. Of factors, logarithms and points, those that are left out follow from the others."""

    reading: Live | str = ""
    """What the model makes of the value."""
    helpers: Sequence[Live] = ()
    """For the hidden cells that the other formulas refer to."""
    working: Sequence[Live] = ()
    factors: Sequence[Live] = ()
    logs: Sequence[Live] = ()
    points: Live | None = None


class Term(NamedTuple):
    name: str
    inputs: list[Input]
    write: Callable[[Sequence[str]], Worked]
    """Writes the term's table. It is given two hidden cells to use."""


def log_of(factor: Live) -> Live:
    return Live(
        f"IF({factor.formula}=0,{number(IMPOSSIBLE)},LN({factor.formula}))", finite(log(factor.value))
    )


def exp_of(x: Live) -> Live:
    with np.errstate(over="ignore"):
        value = np.exp(x.value) if x.value >= NEGLIGIBLE else 0
    return Live(f"IF({x.formula}<{number(NEGLIGIBLE)},0,EXP({x.formula}))", value)


@dataclass
class Terms:
    description: Description
    sample: Sample
    sheet: ModelSheet
    classes: range = field(init=False)

    def __post_init__(self) -> None:
        self.classes = range(len(self.description.classes))

    def __iter__(self) -> Iterator[Term]:
        sample, schema = self.sample, self.description.schema
        for part in self.description.parts:
            if isinstance(part, Tables):
                names = list(
                    map(
                        self._worded,
                        range(len(part.features)),
                        [part] * len(part.features),
                        names_of(schema, part.features),
                    )
                )
                for t in range(len(part)):
                    features = list(offsets_by_feature(part[t], part.features.sizes))
                    inputs = dict.fromkeys(
                        one for f in features for one in sample.inputs_of(part.features[f])
                    )
                    sides = [names[f] for f in features]
                    name = " | ".join(sides[::-1]) if part[t].kind == "conditional" else " × ".join(sides)
                    yield Term(name, list(inputs), partial(self._table, part, t, name, sides))
            elif isinstance(part, Gaussians):
                for at, j in enumerate(part.columns.tolist()):
                    source = sample.sources["numeric"][j][0]
                    yield Term(source.name, [source], partial(self._gaussian, part, at, source))
            elif isinstance(part, Linear):
                for j, (source, _part) in enumerate(sample.sources[part.source.block]):  # type: ignore[union-attr]
                    if part.known[j] or part.scaling != "none":
                        yield Term(source.name, [source], partial(self._item, part, j, source))

    def _worded(self, f: int, tables: Tables, name: str) -> str:
        feature = tables.features[f]
        source, part = self.sample.sources[feature.block][feature.column]
        if part == "month":
            return _("{name} (month)", name=source.name)
        if part == "weekday":
            return _("{name} (weekday, 1 = Monday)", name=source.name)
        return name if feature.minus else source.name

    def _read(self, name: str, values: Sequence[Live]) -> Worked:
        """Some cells of the model's sheet, as what that sheet holds: points, scores or factors."""
        if self.description.points is not None:
            return Worked(name, points=values[0])
        return Worked(name, logs=values) if self.sheet.holds_scores else Worked(name, factors=values)

    def prior(self) -> Worked:
        values, working = self.sheet.prior()
        worked = self._read("", values)
        worked.working = working
        return worked

    def _table(self, tables: Tables, t: int, name: str, sides: list[str], cells: Sequence[str]) -> Worked:
        table, by_feature = tables[t], offsets_by_feature(tables[t], tables.features.sizes)
        axes = [
            Lines(self.sample, tables.features[f], by, len(by_feature) == 1) for f, by in by_feature.items()
        ]
        order = -1 if table.kind == "conditional" else 1  # That of the sides in the term's name.
        if len(axes) == 1:
            written = self.sheet.effect(
                name, axes[0], table, fraction_at(tables.fractions, tables.starts[t] + axes[0].offsets)
            )
        else:
            if len(axes[1]) > len(axes[0]):
                axes, sides, order = axes[::-1], sides[::-1], -order
            written = self.sheet.pair(name, sides, axes, table)
        lines = [axis.find(keys) for axis, keys in zip(axes, written.keys, strict=True)]
        at, line = tuple(one.value - 1 for one in lines), ",".join(cells[: len(lines)])
        worked = self._read(
            "", [Live(f"INDEX({area},{line})", values[at]) for area, values in written.columns]
        )
        worked.helpers = lines
        labels = [f"INDEX({labels},{one})" for labels, one in zip(written.labels, cells, strict=False)]
        said = [axis.labels[one] for axis, one in zip(axes, at, strict=True)]
        worked.reading = Live('&" · "&'.join(labels[::order]), " · ".join(said[::order]))
        worked.working = [Live(f'INDEX({area},{line})&""', values[at]) for area, values in written.workings]
        return worked

    def _gaussian(self, part: Gaussians, at: int, source: Input, _cells: Sequence[str]) -> Worked:
        means, variances = np.nan_to_num(part.means[:, at]), part.variances[:, at]
        title = _("{name} (days since 1970)", name=source.name) if source.type == "date" else source.name
        row = self.sheet.block(title, {_("Mean"): means, _("Variance"): variances})
        raw, x = self.sample.column("numeric", part.columns[at]), self.sample.days(part.columns[at])
        said = _("N(mean, variance)") if variances.any() else _("(constant in training)")
        worked, is_missing = Worked(self._unless_missing(raw, said)), f'{raw.formula}=""'
        workings, factors, logs = [], [], []
        for k in self.classes:
            mean, variance = self.sheet.at(row, FIRST + k), self.sheet.at(row + 1, FIRST + k)
            is_skipped, value, working = raw.value == "" or not variances[k] > 0, 0.0, ""
            digits = [max(0, 3 - int(np.floor(np.log10(abs(one) or 1)))) for one in (means[k], variances[k])]
            if not is_skipped:
                log_height, steepness = normal_curve(variances[k])
                value = log_height - (x.value - means[k]) ** 2 * steepness
                working = f"N({round(means[k], digits[0]):.15g}, {round(variances[k], digits[1]):.15g})"
            skip = is_missing if variances[k] > 0 else "TRUE"
            spelled = f'"N("&ROUND({mean},{digits[0]})&", "&ROUND({variance},{digits[1]})&")"'
            workings.append(Live(f'IF({skip},"",{spelled})', working))
            factors.append(
                Live(f"IF({skip},1,NORMDIST({x.formula},{mean},SQRT({variance}),FALSE))", np.exp(value))
            )
            logs.append(
                Live(f"IF({skip},0,-LN(2*PI()*{variance})/2-({x.formula}-{mean})^2/(2*{variance}))", value)
            )
        return Worked(worked.reading, (), workings, factors, logs)

    def _item(self, part: Linear, j: int, source: Input, cells: Sequence[str]) -> Worked:
        """A count or a binary column: a factor, raised to the power of its amount."""
        x, amount = self.sample.column(source.column.kind, j), self._amount(part, j)  # type: ignore[arg-type]
        if part.scaling != "none":
            amounts = [self._amount(part, other) for other in range(len(part.known))]
            length = np.sqrt(sum(np.log1p(one.value) ** 2 for one in amounts))
            squares = "+".join(f"LN(1+{one.formula})^2" for one in amounts)
            amount = Live(
                f"IF({amount.formula}=0,0,LN(1+{amount.formula})/SQRT({squares}))",
                amount.value and np.log1p(amount.value) / length,
            )
        written, working = self._write_item(part, j, source.name)
        times = [Live(cells[0], amount.value), Live(f"(1-{cells[0]})", 1 - amount.value)]
        logs = []
        for each in zip(*written, strict=True):
            pairs = list(zip(times, each if self.sheet.holds_scores else map(log_of, each), strict=False))
            formula = "+".join(f"{n.formula}*{one.formula}" for n, one in pairs)
            if not self.sheet.holds_scores:  # So that a large count of a factor of 0 does not overflow.
                formula = f"IFERROR(MAX({formula},{number(IMPOSSIBLE)}),{number(IMPOSSIBLE)})"
            value = 0 if x.value == "" else finite(sum(float(n.value) * float(one.value) for n, one in pairs))
            logs.append(Live(f'IF({x.formula}="",0,{formula})', value))
        reading = Live(
            f'IF({x.formula}="","{_("(missing)")}","× "&ROUND({cells[0]},4))',
            _("(missing)") if x.value == "" else f"× {round(amount.value, 4):.15g}",
        )
        if working and part.absent is None:
            working = [
                Live(f'"("&{one.formula}&")^"&{cells[0]}', f"({one.value})^{amount.value:.15g}")
                for one in working
            ]
        elif working:
            working = [
                Live(
                    f'IF({x.formula}="","",IF({cells[0]}=1,"","1 − ")&{one.formula})',
                    (x.value != "") * ("1 − " * (amount.value != 1) + one.value),
                )
                for one in working
            ]
        return Worked(reading, [amount], working, logs=logs)

    def _write_item(self, part: Linear, j: int, name: str) -> tuple[list[list[Live]], list[Live]]:
        """Gives the cells for each one of an item, then any for its absence; and its fractions, if it has them."""
        sheet, fractions = self.sheet, fraction_at(part.fractions, np.array([j]))
        weights = [part.weights[:, j] * part.known[j], *([] if part.absent is None else [part.absent[:, j]])]
        shown = list(map(sheet.shown, weights))
        if fractions is None or part.fractions.inverted:  # type: ignore[union-attr]
            titles = [_("For each one")] if part.absent is None else [_("If present"), _("If absent")]
            top = sheet.block(name, dict(zip(titles, shown, strict=True)), sheet.style_of_scores)
            return [
                [Live(sheet.at(row, FIRST + k), one[k]) for k in self.classes]
                for row, one in enumerate(shown, top)
            ], []
        counts, totals, alpha, n_values = (one[0] for one in fractions)
        below = [Live(cell(sheet.row + 2, FIRST + k), totals[k]) for k in self.classes]
        lines = {_("Count"): counts, _("Total"): totals}
        factors, texts = sheet.shares(name, lines, shown[0], below, alpha[0], n_values[0])
        absent = [Live(f"(1-{one.formula})", 1 - one.value) for one in factors]
        return [factors, absent][: len(shown)], texts

    def _amount(self, part: Linear, j: int) -> Live:
        x, threshold = self.sample.column(part.source.block, j), part.source.threshold  # type: ignore[union-attr]
        if threshold is None:
            return Live(f"N({x.formula})", x.value or 0)
        return Live(
            f'IF({x.formula}="",0,IF({x.formula}>{number(threshold)},1,0))',
            int(x.value != "" and x.value > threshold),
        )

    def _unless_missing(self, x: Live, said: str) -> Live:
        return Live(
            f'IF({x.formula}="","{_("(missing)")}","{said}")', _("(missing)") if x.value == "" else said
        )
