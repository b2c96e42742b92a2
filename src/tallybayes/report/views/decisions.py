"""From probabilities to decisions: gains, the cost of each cut-off, and answering only the surest rows."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tallybayes.messages import Setting, _
from tallybayes.report.blocks import Block, Chart, Panel, Section, Table
from tallybayes.report.marks import GREY, INK, ORANGE, SLATE, as_percent, label
from tallybayes.report.wording import number, percent, quoted, sentences, shortened
from tallybayes.studies.performance.coverage import Coverage
from tallybayes.studies.performance.cutoffs import Cutoff, Cutoffs

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def cutoffs_section(result: Cutoffs) -> Section:
    panels = [
        Panel(title, partial(draw, result), "third", 3.4, 1)
        for title, draw in [
            (_("Gains"), _draw_gains),
            (_("Lift"), _draw_lift),
            (_cost_name(result), _draw_cost),
        ]
    ]
    caption = _(
        "Rows are flagged as {name} from the highest probability down. Found is the share of that class that is "
        "flagged, and lift is how many times commoner it is among the flagged rows than among all.",
        name=quoted(result.positive),
    )
    return Section(_("Cut-offs"), [Chart("cutoffs", panels, caption), *gains_blocks(result)])


def gains_blocks(result: Cutoffs) -> list[Block]:
    """The gains table with the best cut-off among its rows, and how to use that one."""
    best, used = result.best, result.used
    entries = {entry.rows: (entry, _rounded(entry.cutoff), "") for entry in result.gains}
    entries[used.rows] = used, _exact(used.cutoff, 4), _("in use")
    entries[best.rows] = best, _exact(best.cutoff), _("best, in use") if best.rows == used.rows else _("best")
    rows = [
        [
            cutoff,
            f"{entry.rows:,}",
            *map(percent, (entry.share, entry.precision, entry.recall)),
            number(entry.lift, ".2f"),
            _cost(result, entry),
            remark,
        ]
        for entry, cutoff, remark in (entries[n] for n in sorted(entries))
    ]
    header = [
        _("P({name}) from", name=shortened(result.positive, 20)),
        *(_("Rows"), _("Share"), _("Precision"), _("Found"), _("Lift"), _cost_name(result), ""),
    ]
    advice = _(
        "To use the best cut-off, say {fix}. It was picked on these rows, so new rows will gain less by it.",
        fix=Setting("threshold", {result.positive: best.cutoff}),
    )
    sampled = _("The table is of a random {n:,} of the tested rows.", n=result.n_rows)
    remarks = sentences(advice * (result.has_costs and best.rows != used.rows), sampled * result.is_sample)
    return [Table(header, rows, left=0, remarks=True), *([remarks] if remarks else [])]


def _cost_name(result: Cutoffs) -> str:
    return _("Cost per row") if result.has_costs else _("Error rate")


def _cost(result: Cutoffs, entry: Cutoff) -> str:
    return number(entry.cost, ".4f") if result.has_costs else percent(entry.cost)


def _rounded(cutoff: float) -> str:
    return ">0.999" if 0.9995 <= cutoff < 1 else f"{cutoff:.1e}" if 0 < cutoff < 0.001 else f"{cutoff:.3f}"


def _exact(cutoff: float, digits: int = 17) -> str:
    rounded = float(f"{cutoff:.{digits}g}")
    return f"{cutoff:.3f}" if round(cutoff, 3) == cutoff else repr(cutoff if rounded == 1 else rounded)


def _draw_gains(result: Cutoffs, axes: Axes) -> None:
    curve = result.curve
    axes.plot([0, result.share, 1], [0, 1, 1], color=GREY, linewidth=0.8, label=_("perfect"))
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    axes.plot(curve["share"], curve["recall"], color=SLATE, label=_("the model"))
    axes.set(xlabel=_("Rows flagged"), ylabel=_("Found"))
    axes.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    as_percent(axes.xaxis)
    as_percent(axes.yaxis)


def _draw_lift(result: Cutoffs, axes: Axes) -> None:
    shares, lifts = zip(*((entry.share, entry.lift) for entry in result.gains), strict=True)
    axes.plot(shares, lifts, color=SLATE, marker="o", markersize=3.5, label=_("the model"))
    axes.axhline(1, color=GREY, linestyle=":", linewidth=1, label=_("guessing"))
    axes.set(xlabel=_("Rows flagged"), xlim=(0, 1.04), xticks=[0, 0.5, 1], ylim=(0, 1.08 * max(lifts)))
    as_percent(axes.xaxis)


def _draw_cost(result: Cutoffs, axes: Axes) -> None:
    cutoffs, costs = result.curve["cutoff"], result.curve["cost"]
    axes.plot(np.append(cutoffs, 0), np.append(costs, costs[-1]), color=SLATE, drawstyle="steps-post")
    for entry, name, style in (
        (result.best, _("best"), {"color": ORANGE, "s": 45}),
        (result.used, _("in use"), {"color": INK, "marker": "x", "s": 25, "linewidth": 1.2}),
    ):
        text = _(
            "{name}: {cost} at {cutoff}", name=name, cost=_cost(result, entry), cutoff=_rounded(entry.cutoff)
        )
        axes.scatter([entry.cutoff], [entry.cost], zorder=3, clip_on=False, label=text, **style)  # type: ignore[arg-type]
    axes.set(
        xlabel=_("Cut-off on P({name})", name=label(result.positive, 16)),
        xlim=(-0.04, 1.04),
        xticks=[0, 0.5, 1],
    )
    if costs.min() >= 0:  # The dearer of the two ends would flatten the rest.
        telling = max(2.2 * min(costs[0], costs[-1]), 1.2 * result.used.cost)
        axes.set_ylim(0, min(telling, axes.get_ylim()[1]) or None)
    if not result.has_costs:
        as_percent(axes.yaxis)


def coverage_section(result: Coverage) -> Section:
    caption = _(
        "The model answers only where it is sure enough, and leaves the other rows to a person. Each dot "
        "is one level of sureness, as in {option}.",
        option=Setting("sure", 0.9 if result.asked is None else result.asked.sure),
    )
    panel = Panel(_("Accuracy against the share answered"), partial(_draw_coverage, result))
    return Section(_("When it is not sure"), [Chart("coverage", [panel], caption), coverage_table(result)])


def coverage_table(result: Coverage) -> Table:
    """A column for each level of `sure`."""
    levels = result.levels
    header = [_("Sure from"), *(f"{level.sure:.10g}" for level in levels)]
    answered = [_("Rows answered"), *(percent(level.share) for level in levels)]
    return Table(header, [answered, [_("Accuracy on those"), *(percent(level.accuracy) for level in levels)]])


def _draw_coverage(result: Coverage, axes: Axes) -> None:
    # The first few rows are only noise.
    shown = result.curve["share"] >= min(0.02, result.curve["share"][-1])
    axes.plot(result.curve["share"][shown], result.curve["accuracy"][shown], color=SLATE)
    placed: list[float] = []
    for level in [*filter(None, [result.asked]), *result.levels[1:]]:
        if level.accuracy is not None and all(abs(level.share - other) > 0.07 for other in placed):
            point = level.share, level.accuracy
            axes.scatter(*point, 22, ORANGE if level == result.asked else SLATE, zorder=3)
            axes.annotate(f"{level.sure:.10g}", point, (3, 5), textcoords="offset points", fontsize=8.5)
            placed.append(level.share)
    axes.set(xlabel=_("Rows answered"), ylabel=_("Accuracy on those"), xlim=(0, 1.08))
    axes.margins(y=0.12)
    axes.set_yticks([tick for tick in axes.get_yticks() if axes.get_ylim()[0] <= tick <= 1 + 1e-9])
    as_percent(axes.xaxis)
    as_percent(axes.yaxis)
