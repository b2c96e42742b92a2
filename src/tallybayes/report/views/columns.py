"""The columns one by one and in pairs: ranking, distributions, correlations and regressions."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.messages import Setting, _
from tallybayes.report.blocks import Block, Chart, Panel, Section, Size, Table
from tallybayes.report.marks import (
    BLUE,
    ORANGE,
    RED,
    bars,
    class_colour,
    heat_map,
    label,
    list_height,
    number_axis,
)
from tallybayes.report.wording import listed, number, quoted, sentences, shortened, with_amounts
from tallybayes.studies.data.association import DEPENDENT, Correlations
from tallybayes.studies.data.distributions import Distribution, Distributions
from tallybayes.studies.data.ranking import Ranking
from tallybayes.studies.data.regressions import Line, Regressions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RANKED, LISTED_PAIRS, CURVES = 20, 10, 3


def ranking_section(ranking: Ranking, brief: bool = False) -> Section:
    best = ranking.columns[:RANKED]
    rows = [
        [
            shortened(rank.column, 40),
            number(rank.mutual_information, ".4f"),
            number(rank.chi_square, ",.1f"),
            "<0.001" if rank.p_value < 0.001 else number(rank.p_value),
            number(rank.r_squared),
        ]
        for rank in best
    ]
    about = sentences(
        _(
            "What each column says about the target by itself. Numbers are counted in up to ten quantile "
            "bins, and mutual information is in nats. Missing counts as a value. Many values raise a score by "
            "chance, so a category of over 20 values has those with under 5 rows counted as one."
        ),
        _("These are the best {n} of {total:,}.", n=len(best), total=len(ranking.columns))
        * (len(best) < len(ranking.columns)),
    )
    names, panels = [rank.column for rank in best], []
    for title, values in [
        (_("Mutual information"), [rank.mutual_information for rank in best]),
        (_("One-column R²"), [rank.r_squared for rank in best]),
    ]:
        draw = partial(bars, names=names, values=values, texts=list(map(number, values)))
        panels.append(Panel(title, draw, height=list_height(len(best), 0.45)))
    header = [_("Column"), _("Mutual information"), _("Chi-square"), _("p-value"), "R²"]
    table = Table(header, rows)
    return Section(_("Columns ranked"), [about, *([] if brief else [Chart("ranking", panels)]), table])


def distributions_section(found: Distributions) -> Section:
    bad = sorted(
        (column for column in found.columns if column.fits_badly), key=lambda column: -column.distance
    )
    about = _("No numeric column strays clearly from a normal curve within its classes.")
    if bad:
        about = _(
            "A normal curve fits badly in {n:,} of {total:,} numeric columns: {names}. The number is the "
            "Kolmogorov-Smirnov distance. Naive Bayes may do better there with {fix} or bins.",
            fix=Setting("numeric", "kde"),
            n=len(bad),
            total=len(found.columns),
            names=with_amounts((column.column, number(column.distance, ".2f")) for column in bad),
        )
    drawn = [column for column in found.columns if column.histogram is not None]
    caption = sentences(
        _("Shaded: each class's rows. Line: the normal curve that Gaussian naive Bayes fits to them."),
        _("Each panel shows the classes with the lowest, the middle and the highest mean.")
        * (len(found.classes) > CURVES),
        _some_of(len(drawn), len(found.columns)),
    )
    panels = [
        Panel(column.column, partial(_draw_distribution, column, found.classes), "third", 2.35, CURVES)
        for column in drawn
    ]
    return Section(_("Distributions by class"), [about, Chart("distributions", panels, caption)])


def _some_of(n: int, total: int) -> str:
    return _("The {n} most informative of {total:,} columns are drawn.", n=n, total=total) * (n < total)


def _draw_distribution(found: Distribution, classes: tuple[Label, ...], axes: Axes) -> None:
    histogram = found.histogram
    assert histogram is not None
    shown = np.flatnonzero(~np.isnan(histogram.mean))
    if len(classes) > CURVES:
        by_mean = shown[np.argsort(histogram.mean[shown], kind="stable")]
        shown = np.array(list(dict.fromkeys(by_mean[[0, len(by_mean) // 2, -1]])))
    low, high = histogram.edges[0], histogram.edges[-1]
    x = np.linspace(low - 0.06 * (high - low), high + 0.06 * (high - low), 120)
    top = histogram.density[shown].max()
    for k in shown:
        colour, deviation = class_colour(int(k)), histogram.deviation[k]
        axes.stairs(histogram.density[k], histogram.edges, fill=True, color=colour, alpha=0.27, linewidth=0)
        curve = np.full(len(x), np.nan)
        if deviation > 0:
            curve = np.exp(-0.5 * ((x - histogram.mean[k]) / deviation) ** 2) / (
                deviation * np.sqrt(2 * np.pi)
            )
        axes.plot(x, curve, color=colour, label=label(classes[k], 30 // len(shown)))
    if found.fits_badly:
        axes.text(1, 1, _("Gaussian fits badly"), color=RED, ha="right", va="top", transform=axes.transAxes)
    axes.set(xlim=(x[0], x[-1]), ylim=(0, 1.25 * top), yticks=[])
    axes.spines["left"].set_visible(False)
    number_axis(axes)


def correlations_section(found: Correlations, brief: bool = False) -> Section:
    """In `brief`, only the matrix within the classes is drawn, and only if some pair is dependent."""
    n = len(found.columns)
    size: Size = "half" if n <= 10 else "wide"
    height = 1.7 + 0.3 * max(n, 4) if size == "half" else 1.6 + 0.23 * n
    matrices = [(_("Over all rows"), found.overall, found.overall_is_clear)] * (not brief)
    if found.within is not None and (found.dependent or not brief):
        matrices.append((_("Within the classes"), found.within, found.within_is_clear))
    panels = [
        Panel(title, partial(_draw_correlations, found.columns, matrix, is_clear), size, height)
        for title, matrix, is_clear in matrices
    ]
    caption = sentences(
        _(
            "Pearson's r for two numbers, the correlation ratio for a number and a category, and Cramér's V "
            "for two categories. Red is positive and blue negative; with a category there is no sign."
        ),
        _("A figure that chance could explain is not shaded."),
        _(
            "Within the classes, it is the root mean square of each class's own figure, which small classes "
            "inflate."
        )
        * (found.within is not None),
        _("Figures under 0.3 are not written.") * (size == "wide"),
        _some_of(n, found.n_columns),
    )
    blocks: list[Block] = []
    if found.dependent:
        blocks.append(
            _(
                "Naive Bayes assumes that columns are independent within each class. These pairs are not "
                "({n:,} in all), so it counts their evidence twice and grows too sure.",
                n=len(found.dependent),
            )
        )
        rows = [
            [
                shortened(pair.first, 40),
                shortened(pair.second, 40),
                number(pair.overall, ".2f"),
                number(pair.within, ".2f"),
            ]
            for pair in found.dependent[:LISTED_PAIRS]
        ]
        blocks.append(
            Table([_("Column"), _("With"), _("Over all rows"), _("Within the classes")], rows, left=2)
        )
    elif found.within is not None:
        strengths = np.triu(np.abs(found.within), 1)
        i, j = divmod(int(strengths.argmax()), n)
        unsure = _(
            "That does not show them to be independent: the pair {pair} reaches {strength} within the classes, "
            "but with so few rows that could be chance.",
            pair=listed(found.columns[at] for at in (i, j)),
            strength=number(found.within[i, j], ".2f"),
        )
        clear = _("No pair of columns clearly breaks the independence that naive Bayes assumes.")
        blocks.append(sentences(clear, unsure * bool(strengths[i, j] >= DEPENDENT)))
    else:
        pairs = sorted(zip(*np.triu_indices(n, 1), strict=True), key=lambda pair: -abs(found.overall[pair]))[
            :3
        ]
        named = (
            (listed(found.columns[j] for j in pair), number(found.overall[pair], ".2f")) for pair in pairs
        )
        blocks.append(
            _("The closest pairs: {pairs}.", pairs=_("; ").join(with_amounts([pair]) for pair in named))
        )
    return Section(_("Correlations"), [*blocks, Chart("correlations", panels, caption)])


def _draw_correlations(names: list[str], matrix: np.ndarray, is_clear: np.ndarray, axes: Axes) -> None:
    texts = np.array([[number(value, ".2f").replace("0.", ".") for value in row] for row in matrix], object)
    texts[np.eye(len(names), dtype=bool) | (np.abs(matrix) < 0.3 * (len(names) > 10)) | (len(names) > 26)] = (
        ""
    )
    heat_map(axes, names, np.where(np.eye(len(names)), np.nan, matrix * is_clear), texts, "RdBu_r", -1)


def regressions_section(found: Regressions) -> Section:
    drawn = [line for line in found.lines if line.points is not None]
    about = _("A least-squares line of {target} on each numeric column.", target=quoted(found.target))
    if found.classes:
        zero, one = found.classes
        about = sentences(
            about, _("The class {zero} counts as 0, and {one} as 1.", zero=quoted(zero), one=quoted(one))
        )
    caption = sentences(
        _(
            "β is the slope with both sides in standard deviations. At most 500 rows are drawn; the lines "
            "use all."
        ),
        _("The points are spread a little, so that they do not hide each other.") * bool(found.classes),
        _some_of(len(drawn), len(found.lines)),
    )
    rows = [
        [
            shortened(line.column, 40),
            *(number(value, ".4g") for value in (line.slope, line.intercept)),
            *map(number, (line.standardised_slope, line.r_squared)),
        ]
        for line in sorted(drawn, key=lambda line: -line.r_squared)
    ]
    table = Table([_("Column"), _("Slope"), _("Intercept"), _("Standardised slope"), "R²"], rows)
    panels = [Panel(line.column, partial(_draw_line, line, found), "third", 2.35) for line in drawn]
    return Section(_("One-column regressions"), [about, Chart("regressions", panels, caption, table)])


def _draw_line(line: Line, found: Regressions, axes: Axes) -> None:
    assert line.points is not None
    x, y = line.points
    if found.classes:
        y = y + np.random.default_rng(0).uniform(-0.07, 0.07, len(y))
        axes.set_yticks([0, 1], [label(name, 10) for name in found.classes])
        axes.set_ylim(-0.2, 1.2)
    else:
        axes.set_ylabel(label(found.target, 22))
    axes.plot(x, y, ".", color=BLUE, alpha=0.35 if len(x) > 50 else 0.8, markersize=5, markeredgewidth=0)
    ends = np.array([x.min(), x.max()])
    axes.set_ylim(axes.get_ylim())
    axes.plot(ends, line.intercept + line.slope * ends, color=ORANGE, linewidth=2)
    figures = f"R² = {number(line.r_squared)}    β = {number(line.standardised_slope, '+.3f')}"
    axes.set_title(figures, fontsize=9, loc="left", pad=3)
    number_axis(axes)
