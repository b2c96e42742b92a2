"""Drawing one effect: a number's curve over its histogram, a category's dots, or a pair's heat map."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tallybayes.messages import _
from tallybayes.report.marks import GREY, INK, LIGHT, class_colour, label, largest, name_rows, number_axis
from tallybayes.report.wording import number
from tallybayes.scoring.effects import Effect, PairEffect
from tallybayes.scoring.phrases import Phrase, spell_time, worded
from tallybayes.studies.explanation.effects import LogOdds, log_odds

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BARS, VALUES, PAIR_VALUES, PAIR_TICKS = 24, 8, 12, 6
FARTHEST = 8.0
"""Log odds beyond this leave the panel, so that they do not flatten everything else."""
SKEWED = 0.15
"""Where four fifths of the edges lie within this share of the range, the axis is logarithmic."""


def reaches(effects: Sequence[Effect], lines: list[int]) -> list[float]:
    """Each panel's scale. The weaker half share one, so that a small effect looks small."""
    farthest = np.zeros(len(effects))
    for at, odds in enumerate(map(log_odds, effects)):
        sizes = np.abs(odds.values[lines])
        margin = 0 if odds.margins is None else np.median(odds.margins[lines])
        farthest[at] = sizes[sizes < FARTHEST].max(initial=0.2) + margin
    return (1.2 * farthest.clip(np.median(farthest))).tolist()


def draw_effect(effect: Effect, lines: Mapping[int, str], reach: float, axes: Axes) -> None:
    """`lines` has the class of each line of log odds to draw."""
    is_curve = effect.edges is not None and len(effect.edges) > 1
    (_draw_curve if is_curve else _draw_values)(effect, log_odds(effect), lines, reach, axes)
    unit = _("log odds for {name}", name=label(lines[0], 10)) if list(lines) == [0] else _("log odds")
    (axes.yaxis if is_curve else axes.xaxis).set_label_text(unit, fontsize=8)


def _colour(line: int, lines: Mapping[int, str]) -> str:
    """A single line is that of the second of two classes."""
    return class_colour(line if len(lines) > 1 else 1)


def _draw_values(effect: Effect, odds: LogOdds, lines: Mapping[int, str], reach: float, axes: Axes) -> None:
    rows = np.ones(len(effect.labels)) if odds.rows is None else odds.rows
    n_values = int(np.count_nonzero(rows))
    shown = largest(rows, min(VALUES, n_values))
    places = np.arange(len(shown))
    if odds.rows is not None:
        axes.barh(places, 0.6 * reach * rows[shown] / rows.max(), 0.7, -reach, color=LIGHT)
    axes.axvline(0, color=GREY, linewidth=0.8)
    for at, (line, name) in enumerate(lines.items()):
        y = places + 0.16 * (at - (len(lines) - 1) / 2)
        margins = None if odds.margins is None else odds.margins[line, shown]
        x = odds.values[line, shown]
        for side, marker in ((-1, "<"), (1, ">")):  # Beyond the panel, as a factor of 0 is.
            beyond = y[side * x > reach]
            axes.plot(np.full(len(beyond), 0.95 * side * reach), beyond, marker, color=_colour(line, lines))
        axes.errorbar(
            x, y, xerr=margins, fmt="o", color=_colour(line, lines), linewidth=1, label=label(name, 14)
        )
    name_rows(axes, [worded(effect.labels[at]) for at in shown], 14)
    axes.set_xlim(-reach, reach)
    number_axis(axes, 4)
    if n_values > len(shown):
        _remark(axes, _("the commonest {n} of {total:,}", n=len(shown), total=n_values))


def _draw_curve(effect: Effect, odds: LogOdds, lines: Mapping[int, str], reach: float, axes: Axes) -> None:
    assert effect.edges is not None
    edges, first = effect.edges, len(effect.labels) - len(effect.edges) - 1
    if not effect.is_time and np.ptp(np.quantile(edges, [0.1, 0.9])) < SKEWED * np.ptp(edges):
        axes.set_xscale(
            "symlog", linthresh=10 ** np.ceil(np.log10(np.quantile(np.abs(edges[edges != 0]), 0.1)))
        )
    scale = axes.xaxis.get_transform()
    inner = scale.transform(edges)
    tails = np.clip(np.diff(inner)[[0, -1]], np.ptp(inner) / 40, None)
    ends = np.concatenate([[inner[0] - tails[0]], inner, [inner[-1] + tails[1]]])
    x = scale.inverted().transform(ends)
    if odds.rows is not None:
        cuts = ends if len(ends) <= BARS else np.linspace(ends[0], ends[-1], BARS + 1)
        density = np.diff(np.interp(cuts, ends, np.append(0, odds.rows[first:].cumsum()))) / np.diff(cuts)
        tops = reach * (0.55 * density / (density.max() or 1) - 1)
        axes.stairs(tops, scale.inverted().transform(cuts), baseline=-reach, fill=True, color=LIGHT)
    axes.axhline(0, color=GREY, linewidth=0.8)
    for line, name in lines.items():
        values = odds.values[line, first:]
        if odds.margins is not None:
            low, high = (values + side * odds.margins[line, first:] for side in (-1, 1))
            axes.stairs(
                high,
                x,
                baseline=low,
                fill=True,
                color=_colour(line, lines),
                alpha=0.2 / len(lines) ** 0.5,
                linewidth=0,
            )
        style: dict[str, Any] = {"color": _colour(line, lines), "linewidth": 1.5, "label": label(name, 14)}
        if effect.kind not in ("gaussian", "kde"):
            axes.stairs(values, x, baseline=None, **style)
        else:
            axes.plot((x[1:] + x[:-1]) / 2, values, **style)
    axes.set(xlim=(x[0], x[-1]), ylim=(-reach, reach))
    axes.locator_params(axis="y", nbins=5)
    if axes.get_xscale() == "linear":
        number_axis(axes, 4)
    else:
        ticks = [tick for tick in axes.get_xticks() if x[0] <= tick <= x[-1]]
        ticks = ticks[:: 1 + len(ticks) // 5]
        axes.set_xticks(ticks, [number(tick, ".5g") for tick in ticks])
    if effect.is_time:
        ticks = np.quantile(x[[0, -1]], [0.2, 0.8]).round().tolist()
        axes.set_xticks(ticks, list(map(spell_time, ticks)))
    if first and odds.rows is not None and odds.rows[0]:
        _remark(
            axes,
            _("missing: {effect}", effect=" / ".join(number(odds.values[line, 0], "+.1f") for line in lines)),
        )


def _remark(axes: Axes, text: str) -> None:
    axes.set_title(text, fontsize=8, loc="right", pad=2)


def draw_pair(pair: PairEffect, line: int, favoured: str, axes: Axes) -> None:
    """One line of log odds as a heat map, with the first column down the side."""
    from matplotlib.colors import LinearSegmentedColormap

    odds = log_odds(pair)
    rows = np.ones(odds.values.shape[1:]) if odds.rows is None else odds.rows
    down, across = (_shown(pair.labels[side], rows.sum(axis=1 - side)) for side in (0, 1))
    values = odds.values[line][np.ix_(down, across)]
    reach = min(max(float(np.abs(values).max()), 1e-3), FARTHEST)
    against, towards = (
        (class_colour(0), class_colour(1)) if len(odds.values) == 1 else (INK, class_colour(line))
    )
    shades = LinearSegmentedColormap.from_list("", [against, "white", towards])
    mesh = axes.pcolormesh(values, cmap=shades, vmin=-reach, vmax=reach)
    bar = axes.figure.colorbar(
        mesh, ax=axes, aspect=25, label=_("log odds for {name}", name=label(favoured, 16))
    )
    bar.outline.set_visible(False)
    for axis, shown, labels, name in zip(
        (axes.yaxis, axes.xaxis), (down, across), pair.labels, pair.names, strict=True
    ):
        ticks = np.arange(len(shown))
        if len(shown) > PAIR_VALUES:
            ticks = np.linspace(0, len(shown) - 1, PAIR_TICKS).round().astype(int)
        axis.set_ticks(
            ticks + 0.5, [_tick(labels[shown[tick]], len(ticks) < len(shown)) for tick in ticks], fontsize=8
        )
        axis.set_label_text(label(name, 30))
    for text in axes.get_xticklabels():
        text.set(rotation=40, ha="right", rotation_mode="anchor")
    axes.tick_params(length=0)
    axes.spines[["left", "bottom"]].set_visible(False)


def _tick(value: Phrase, is_one_of_many: bool) -> str:
    """Along a fine grid, a bin is named by its middle."""
    said = value.conditions[0]
    if is_one_of_many and said.operator == "between":
        middle = sum(said.value) / 2
        return (
            spell_time(round(middle))
            if said.is_time
            else number(middle, ",.0f" if abs(middle) >= 1e4 else ".4g")
        )
    return label(worded(value), 14)


def _shown(labels: Sequence[Phrase], rows: np.ndarray) -> list[int]:
    """The places of all the bins that have rows, or of the commonest categories."""
    is_number = labels[-1].conditions[0].operator == ">"
    n_filled = max(1, int(np.count_nonzero(rows)))
    return largest(rows, n_filled if is_number else min(n_filled, PAIR_VALUES))
