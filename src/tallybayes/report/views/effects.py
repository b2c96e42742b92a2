"""The whole of a model: the columns' importances, each column's effect, and each pair's."""

from functools import partial

import numpy as np

from tallybayes.messages import _
from tallybayes.report.blocks import Block, Chart, Panel, Section, Table
from tallybayes.report.marks import bars, largest, list_height
from tallybayes.report.views.effect_marks import draw_effect, draw_pair, reaches
from tallybayes.report.wording import NOTHING, listed, number, percent, quoted, sentences
from tallybayes.scoring.effects import Effect, Effects, PairEffect
from tallybayes.scoring.phrases import worded
from tallybayes.studies.explanation.effects import log_odds, pool

DRAWN_COLUMNS, DRAWN_PAIRS, DRAWN_CLASSES, RANKED = 12, 6, 4, 20
LINES, PAIR_LINES = 8, 5


def effects_section(effects: Effects) -> Section:
    return Section(_("The effect of each column"), effect_charts(effects))


def effect_charts(effects: Effects) -> list[Block]:
    """The strongest effects as figures. The first is the grid of the columns' effects."""
    about = sentences(_about_log_odds(effects), _about_shares(effects))
    return [about, *_columns_chart(effects), *_pairs_chart(effects), *_importance_chart(effects, RANKED)]


def effect_tables(effects: Effects) -> list[Block]:
    """Every effect as a short table, the most important first."""
    columns = sorted(effects.columns, key=lambda effect: -effects.importances.get(effect.name, 0))
    blocks = [
        _about_shares(effects) or _("The score comes from single columns alone."),
        *_importance_chart(effects),
    ]
    flat = [effect for effect in columns if np.abs(log_odds(effect).values).max() < 0.005]
    if columns := [effect for effect in columns if effect not in flat]:
        blocks += [_about_log_odds(effects), *(_effect_table(effect, effects) for effect in columns)]
    if differences := [effect.name for effect in columns if effect.kind == "pair"]:
        blocks.append(
            _(
                "Where two columns rise together, what sets them apart has its own table, and adds to theirs: {names}.",
                names=listed(differences),
            )
        )
    if flat:
        blocks.append(
            _(
                "By themselves, these add less than 0.005: {names}.",
                names=listed((one.name for one in flat), 40),
            )
        )
    if effects.pairs:
        blocks.append(_("What two columns add together, on top of the model's other terms."))
        blocks += [_pair_table(pair, effects) for pair in sorted(effects.pairs, key=_size, reverse=True)]
    return blocks


def _about_log_odds(effects: Effects) -> str:
    if len(effects.classes) != 2:
        return _("An effect is the log odds that a value adds for a class, against the mean of all classes.")
    rival, favoured = map(quoted, effects.classes)
    return _(
        "An effect is the log odds that a value adds for {favoured} against {rival}.",
        favoured=favoured,
        rival=rival,
    )


def _about_shares(effects: Effects) -> str:
    if not any(effects.shares.values()):
        return _("No column moves the scores: every row gets the prior.")
    if not effects.shares["pairs"] + effects.shares["deeper"]:
        return ""
    return _(
        "Single columns give {effects} of the score, pairs {pairs}, and deeper terms {deeper}.",
        **{kind: percent(share) for kind, share in effects.shares.items()},
    )


def _importance_chart(effects: Effects, most: int | None = None) -> list[Block]:
    """The columns that move the score, the most important first."""
    ranked = sorted((item for item in effects.importances.items() if item[1]), key=lambda item: -item[1])[
        :most
    ]
    if len(ranked) < 2:
        return []
    names, shares = zip(*ranked[:RANKED], strict=True)
    draw = partial(bars, names=names, values=shares, texts=list(map(percent, shares)))
    table = Table([_("Column"), _("Importance")], [[name, percent(share)] for name, share in ranked])
    caption = _("A column's importance is its share of how far the terms move a training row's score.")
    return [
        Chart(
            "importances",
            [Panel(_("Importance"), draw, height=list_height(len(names), 0.45))],
            caption,
            table,
            _("Importance"),
        )
    ]


def _size(effect: Effect | PairEffect) -> float:
    """The standard deviation of an effect over the training rows, summed over the classes."""
    odds = log_odds(effect)
    values = odds.values.reshape(len(odds.values), -1)
    weights = np.ones(values.shape[1]) if odds.rows is None else odds.rows.ravel() + 1e-9
    deviations = values - np.average(values, axis=1, weights=weights, keepdims=True)
    return float(np.sqrt(np.average(deviations**2, axis=1, weights=weights)).sum())


def _columns_chart(effects: Effects) -> list[Block]:
    moving = [effect for effect in effects.columns if _size(effect) > 1e-9]
    drawn = sorted(moving, key=lambda effect: -effects.importances.get(effect.name, 0))[:DRAWN_COLUMNS]
    if not drawn:
        return []
    lines = {0: str(effects.classes[-1])}
    if len(effects.classes) != 2:
        counts = (effect.counts.sum(axis=1) for effect in drawn if effect.counts is not None)
        sizes = next(counts, np.zeros(len(effects.classes)))
        lines = {k: str(effects.classes[k]) for k in largest(sizes, DRAWN_CLASSES)}
    legend = 2 * (len(lines) > 1)
    panels = [
        Panel(effect.name, partial(draw_effect, effect, lines, reach), "third", 2.35 + 0.2 * legend, legend)
        for effect, reach in zip(drawn, reaches(drawn, list(lines)), strict=True)
    ]
    caption = sentences(
        _("Grey bars count the training rows.") * any(effect.counts is not None for effect in drawn),
        _("Bands and whiskers are 95% intervals.")
        * any(log_odds(effect).margins is not None for effect in drawn),
        _("The {n} most important of {total:,} columns are drawn.", n=len(drawn), total=len(moving))
        * (len(drawn) < len(moving)),
        _("{n} of the {total:,} classes are shown.", n=len(lines), total=len(effects.classes))
        * (len(effects.classes) > DRAWN_CLASSES),
    )
    return [Chart("effects", panels, caption)]


def _pairs_chart(effects: Effects) -> list[Block]:
    drawn, panels = sorted(effects.pairs, key=_size, reverse=True)[:DRAWN_PAIRS], []
    for pair in drawn:
        line, favoured = _strongest_line(pair, effects)
        panels.append(Panel(" × ".join(pair.names), partial(draw_pair, pair, line, favoured), "half", 3.2))
    caption = sentences(
        _("What two columns add together, on top of the model's other terms."),
        _("The {n} strongest of {total:,} pairs are drawn.", n=len(drawn), total=len(effects.pairs))
        * (len(drawn) < len(effects.pairs)),
    )
    return [Chart("pairs", panels, caption, title=_("Pairs of columns"))] if panels else []


def _strongest_line(pair: PairEffect, effects: Effects) -> tuple[int, str]:
    """The line of log odds that a pair moves most, and its class."""
    values = log_odds(pair).values
    line = int(values.reshape(len(values), -1).std(axis=1).argmax())
    return line, str(effects.classes[line if len(values) > 1 else -1])


def _effect_table(effect: Effect, effects: Effects) -> Table:
    """A column's effect in a few lines, each the mean over its training rows."""
    odds, classes = log_odds(effect), effects.classes
    rows = np.ones(len(effect.labels)) if odds.rows is None else odds.rows
    labels, members = pool(effect.labels, odds.values.T, rows, LINES)
    weights = members * (rows + 1e-9)
    weights /= weights.sum(axis=1, keepdims=True)
    values = weights @ odds.values.T
    columns = {_("Rows"): [number(n, ",.0f") for n in members @ rows]} if odds.rows is not None else {}
    header = [effect.name, *columns, *([_("Effect")] if len(classes) == 2 else map(str, classes))]
    cells = [
        list(map(worded, labels)),
        *columns.values(),
        *([number(x, "+.2f") for x in line] for line in values.T),
    ]
    if odds.margins is not None and len(classes) == 2:
        header.append(_("95% interval"))
        cells.append([f"±{margin:.2f}" for margin in weights @ odds.margins[0]])
    lines = list(zip(*cells, strict=True))
    if effect.kind == "category" and odds.rows is not None and (rest := effects.rows - rows.sum()) >= 0.5:
        zeros = [number(0, "+.2f")] * len(odds.values)
        lines.append(
            (_("(rarer values)"), number(rest, ",.0f"), *zeros, *[""] * (len(header) - len(zeros) - 2))
        )
    return Table(header, lines)


def _pair_table(pair: PairEffect, effects: Effects) -> Table:
    """A pair's effect as a small grid, for the class that it moves most."""
    odds, (line, favoured) = log_odds(pair), _strongest_line(pair, effects)
    values = odds.values[line]
    rows = np.ones(values.shape) if odds.rows is None else odds.rows
    down, in_line = pool(pair.labels[0], values, rows.sum(axis=1), PAIR_LINES)
    across, in_column = pool(pair.labels[1], values.T, rows.sum(axis=0), PAIR_LINES)
    totals, counts = in_line @ (values * rows) @ in_column.T, in_line @ rows @ in_column.T
    corner = " \\ ".join(pair.names)
    if len(effects.classes) > 2:
        corner = _("{pair}, for {name}", pair=corner, name=quoted(favoured))
    grid = [
        [
            worded(label),
            *(number(total / n, "+.2f") if n else NOTHING for total, n in zip(sums, sizes, strict=True)),
        ]
        for label, sums, sizes in zip(down, totals, counts, strict=True)
    ]
    return Table([corner, *map(worded, across)], grid)
