"""The rows from the classes' total scores to their probabilities."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from tallybayes.export.excel.model_sheet import FIRST, ModelSheet
from tallybayes.export.excel.sheet import Live, Sheet, area, cell, number
from tallybayes.export.excel.terms import exp_of
from tallybayes.export.graph import IMPOSSIBLE, finite
from tallybayes.export.posterior import POSSIBLE
from tallybayes.messages import _
from tallybayes.scoring.calibration import LARGEST_LOG_ODDS, OneAgainstRest, Platt, Temperature, log_odds
from tallybayes.scoring.scorer import log_softmax


class Posterior:
    """Writes one row for each step, with the classes from the column `first` on."""

    def __init__(self, sheet: Sheet, model: ModelSheet, first: int, last: int) -> None:
        self.sheet, self.model, self.first, self.last, self.n = sheet, model, first, last, len(model.classes)

    def write(self, totals: Sequence[Live], prior: Sequence[Live]) -> list[Live]:
        """Gives the cells of the probabilities. Logarithms keep a product of many small factors from becoming 0."""
        calibration = self.model.description.calibration
        highest = f"MAX({','.join(one.formula for one in totals)})"
        is_possible = max(one.value for one in totals) > POSSIBLE
        values = np.array([one.value for one in (totals if is_possible else prior)], float)
        gaps = self._row(
            _("ln (product ÷ the largest product)"),
            lambda k: f"IF({highest}>{number(POSSIBLE)},{totals[k].formula}-{highest},{prior[k].formula})",
            values - values.max() * is_possible,
        )
        if calibration is not None:
            values = np.array([one.value if one.value > POSSIBLE else -np.inf for one in gaps])
            log_proba = log_softmax(values[None])
            adjust = self._tempered if isinstance(calibration, Temperature) else self._curved
            formulas = adjust(calibration, gaps, log_proba)  # type: ignore[arg-type]
            scores = self._row(
                _("Calibrated"),
                lambda k: f"IF({gaps[k].formula}>{number(POSSIBLE)},{formulas[k]},{number(IMPOSSIBLE)})",
                values := finite(calibration.adjusted(log_proba)[0]),
            )
            gaps = self._row(
                _("Less the largest"),
                lambda k: f"{scores[k].formula}-MAX({self._above(1)})",
                values - values.max(),
            )
        odds = list(map(exp_of, gaps))
        odds = self._row(
            _("As a factor again"), lambda k: odds[k].formula, [one.value for one in odds], "muted product"
        )
        values = np.array([one.value for one in odds])
        label = _("Posterior") if calibration else _("Posterior = product ÷ sum of the products")
        return self._row(
            _("Probability") if self.model.points else label,
            lambda k: f"{odds[k].formula}/SUM({self._above(1)})",
            values / values.sum(),
            "result percent",
        )

    def _above(self, n_rows: int) -> str:
        return area(self.sheet.row - n_rows, self.first, 1, self.n)

    def _row(
        self,
        label: str,
        formula: Callable[[int], str],
        values: Sequence[float] | np.ndarray,
        style: str = "muted log",
    ) -> list[Live]:
        sheet, row, look = self.sheet, self.sheet.row, style.split()[0]
        sheet.across(row, self.first, [""] * (self.last + 1 - self.first), look)
        sheet.span(row, 0, self.first, label, look)
        sheet.across(row, self.first, [Live(formula(k), value) for k, value in enumerate(values)], style)
        if look == "muted" and self.model.description.calibration is None:
            sheet.cells.set_row(row, None, None, {"level": 1, "hidden": True})
        sheet.row += 1
        return [Live(cell(row, self.first + k), value) for k, value in enumerate(values)]

    def _tempered(self, calibration: Temperature, gaps: list[Live], _log_proba: np.ndarray) -> list[str]:
        row = self.model.block(_("Calibration"), {_("Temperature"): [calibration.temperature] * self.n})
        highest = f"MAX({self._above(1)})"
        return [
            f"{_softened(f'({gap.formula}-{highest})', calibration.knee)}/{self.model.at(row, FIRST + k)}"
            for k, gap in enumerate(gaps)
        ]

    def _curved(self, calibration: OneAgainstRest, gaps: list[Live], log_proba: np.ndarray) -> list[str]:
        """Each class's curve, at its log odds against all the others."""
        everyone, limit = self._above(1), number(LARGEST_LOG_ODDS)

        def against_the_rest(k: int) -> str:
            others = [gap.formula for gap in gaps if gap is not gaps[k]] or [number(IMPOSSIBLE)]
            best = f"MAX({','.join(others)})"
            exps = "+".join(f"EXP(MAX({other}-{best},-700))" for other in others)
            return f"MAX(-{limit},MIN({limit},{gaps[k].formula}-{best}-LN({exps})))"

        with np.errstate(divide="ignore", invalid="ignore"):
            values = np.nan_to_num(log_odds(log_proba)[0])
        odds, formulas = self._row(_("Log odds against the rest"), against_the_rest, values), []
        for k, label in enumerate(calibration.classes):
            if (curve := calibration.curves.get(label)) is None:
                formulas.append(
                    f"{gaps[k].formula}-LN(SUMPRODUCT(EXP({everyone}*({everyone}>-700))*({everyone}>-700)))"
                )
                continue
            name, x = _("Calibration of {label}", label=str(label)), odds[k].formula
            if isinstance(calibration, Platt):
                slope, intercept = self.model.lists(name, {_("Slope"): curve[:1], _("Intercept"): curve[1:2]})
                line = f"({slope}*{_softened(x, curve[2])}+{intercept})"
                formulas.append(f"MIN({line},0)-LN(1+EXP(-MIN(ABS({line}),700)))")
            else:
                slopes = np.append(np.diff(curve[1]) / np.diff(curve[0]).clip(1e-300), 0)
                xs, ys, rises = self.model.lists(
                    name, {_("Log odds"): curve[0], _("Probability"): curve[1], _("Slope"): slopes}
                )
                x = f"MAX({x},INDEX({xs},1))"
                at = f"MATCH({x},{xs},1)"
                share = f"INDEX({ys},{at})+({x}-INDEX({xs},{at}))*INDEX({rises},{at})"
                formulas.append(f"IF({share}>0,LN({share}),{number(IMPOSSIBLE)})")
        return formulas


def _softened(odds: str, knee: float) -> str:
    return odds if knee == np.inf else f"{number(knee)}*ASINH({odds}/{number(knee)})"
