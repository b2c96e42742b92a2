"""Format 1's default model, which was saved as counts and weights, turned into today's.

The formulas and constants here are those of the release that wrote it, and never change. The model is read
by its fields alone: `spec`, `layout`, `tally` and `learned`.
"""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from tallybayes.models.additive.counting import CATEGORIES, NUMBERS, ROWS, BinnedNumbers
from tallybayes.models.additive.laplace import count_curvature
from tallybayes.models.additive.learned import Learned
from tallybayes.models.additive.spec import TallySpec
from tallybayes.models.additive.terms import first_variances
from tallybayes.models.additive.words import TermCounter, TermCounts, WordWeights
from tallybayes.scoring.description import Axis, JointGaussian, Table, Tables
from tallybayes.scoring.features import CATEGORY, Feature, Features
from tallybayes.storage.format1_words import from_format_1
from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.tallies.hashed_cells import HashedCells, HashedCounter
from tallybayes.tallies.row_sketch import WIDTH, RowSketch, RowSketchCounter
from tallybayes.tallies.statistic import Counter, Statistic, class_places, take_classes
from tallybayes.tallies.tally import Tally
from tallybayes.training.model import Model

PRIOR_ROWS, EXPECTED_ROWS, WORD_ROWS, ROUND_ROWS = 4.0, 3.0, 0.3, 0.1
BANDWIDTHS, WORD_COUNT_CUTS = (0.0, 1 / 60, 1 / 10), (4, 32, 256)
DEGREES, FLOOR, LIMIT = 12.0, 1e-4, 30.0


def migrate_default(old: Any) -> Model:
    """A model that predicts as the old one did. Later rows move its effects and words by today's rules."""
    tally, unit = _without_empty_classes(old.tally), old.learned.unit
    old = SimpleNamespace(**vars(old) | {"tally": tally})
    layout: dict[str, Counter] = {ROWS: RowSketchCounter()}
    parts: dict[str, Statistic] = {ROWS: RowSketch(np.zeros((len(tally.classes), WIDTH)))}
    effects: list[Table] = []
    features, gaussians, words = _features(old), [], {}
    for name in old.learned.weights:
        if name in ("numeric", "category"):
            cells = tally.part(name, Cells)
            by_column = (
                np.split(a, cells.starts[1:-1], axis=1) for a in (_effect_scores(old, name), cells.counts)
            )
            effects += [
                Table((Axis(f),), *arrays)
                for f, arrays in enumerate(zip(*by_column, strict=True), len(effects))
            ]
        elif name in old.learned.portions:
            layout[name], parts[name], words[name] = _words(old, name)
        elif name != "combinations":
            gaussians += _joint_gaussians(old, name, features)
    if "numeric" in old.layout:
        layout[NUMBERS] = CellCounter(BinnedNumbers(features.take(features.blocks != CATEGORY)[0]))
        parts[NUMBERS] = tally.parts["numeric"]
    if "category" in old.layout:
        layout[CATEGORIES], parts[CATEGORIES] = HashedCounter(), HashedCells.of(tally.part("category", Cells))
    rules = _rules(old, features) if "combinations" in old.layout else []
    tables = Tables.of(features, effects + rules) if effects else None
    counts = np.empty((len(tally.classes), 0)) if tables is None else tables.counts
    learned = Learned(
        tally.classes,
        np.array([old.learned.bias.get(label, 0.0) for label in tally.classes]),
        tables,
        count_curvature(counts / unit),
        np.vstack([first_variances(features), np.zeros((len(rules), first_variances(features).shape[1]))]),
        0.0,
        tuple(gaussians),
        words,
        dict.fromkeys(words, 1.0),
        unit,
        old.learned.sampled_rows,
        old.learned.loss_curve,
    )
    model = Model.of(TallySpec(**vars(old.spec)), old.schema, layout, replace(tally, parts=parts), learned)
    return replace(model, calibration=old.calibration)


def _without_empty_classes(tally: Tally) -> Tally:
    places = np.flatnonzero(tally.totals > 0)
    parts: dict[str, Any] = {
        name: part.for_classes(places)
        if isinstance(part, Statistic)
        else SimpleNamespace(products=part.products[places])
        for name, part in tally.parts.items()
    }
    return replace(tally, classes=tuple(tally.seen_classes()), totals=tally.totals[places], parts=parts)


def _features(model: Any) -> Features:
    features = []
    if "numeric" in model.layout:
        numbers = model.layout["numeric"].coding
        columns = [(block, j) for block, chosen in numbers.chosen.items() for j in chosen.tolist()]
        features += [Feature(block, j, numbers.bins.edges_of(f)) for f, (block, j) in enumerate(columns)]
    if "category" in model.layout:
        cells = model.tally.parts["category"]
        known = cells.counts.any(axis=0)
        known[cells.starts[:-1]] = True
        by_column = zip(cells.levels, np.split(known, cells.starts[1:-1]), strict=True)
        features += [Feature("category", j, None, *column) for j, column in enumerate(by_column)]
    return Features.of(features)


def _shares(totals: np.ndarray) -> np.ndarray:
    return (totals / totals.sum()).clip(1e-100)[:, None]


def _log_ratio(counts: np.ndarray, expected: np.ndarray, m: float) -> np.ndarray:
    """log(P(class | cell) / expected), where P(class | cell) is an m-estimate."""
    return np.log((counts / expected + m) / (counts.sum(axis=0) + m))


def _effect_scores(model: Any, name: str) -> np.ndarray:
    """A weighted sum over bandwidths, at each of which a bin borrows its neighbours' counts by a bell curve."""
    cells, totals = model.tally.parts[name], model.tally.totals
    scores, n_bins = np.zeros(cells.counts.shape), np.diff(cells.starts) - 1
    for bandwidth, weights in zip(
        BANDWIDTHS, model.learned.weights[name].reshape(-1, len(n_bins)), strict=False
    ):
        counts = cells.counts.copy()
        for size in np.unique(n_bins).tolist() if bandwidth else ():
            distances = np.abs(np.arange(size)[:, None] - np.arange(size)) / (bandwidth * size)
            bins = cells.starts[:-1][n_bins == size, None] + 1 + np.arange(size)
            counts[:, bins] = counts[:, bins] @ np.where(
                distances < 6, np.exp(-(distances.clip(0, 6) ** 2) / 2), 0
            )
        scores += np.repeat(weights, n_bins + 1) * _log_ratio(
            counts, _shares(totals), PRIOR_ROWS * model.learned.unit
        )
    return scores * (totals > 0)[:, None]


def _for_classes(corrections: Any, classes: tuple[Any, ...]) -> np.ndarray:
    return take_classes(corrections.values, class_places(classes, corrections.classes))


def _rules(model: Any, features: Features) -> list[Table]:
    """A cell scores its departure from naive Bayes over its columns, and a correction, each times a weight."""
    tally, learned, coding = model.tally, model.learned, model.layout["combinations"].coding
    cells, shares, tables = tally.parts["combinations"], _shares(tally.totals), []
    corrections = _for_classes(learned.corrections["combinations"], tally.classes)
    weights, gapless = learned.weights["combinations"].reshape(-1, 2), set(coding.gapless.tolist())
    for t, splits in enumerate(coding.questions):
        span, axes = slice(cells.starts[t] + 1, cells.starts[t + 1]), splits[::-1]  # Split q was bit q.
        counts, expected, places = cells.counts[:, span], shares, np.arange(2 ** len(splits))
        for column in dict.fromkeys(column for column, _ in splits):
            group = places & sum(1 << q for q, (asked, _) in enumerate(splits) if asked == column)
            margins = np.stack([np.bincount(group, by_cell)[group] for by_cell in counts])
            expected = expected * (1 + margins / (PRIOR_ROWS * learned.unit * shares))
        departure = _log_ratio(
            counts, expected / expected.sum(axis=0) + 1e-6 * shares, EXPECTED_ROWS * learned.unit
        )
        scores = weights[t, 0] * departure + weights[t, 1] * corrections[:, span]
        scores *= counts.any(axis=0) & (tally.totals > 0)[:, None]
        shape, is_pair = (-1, *(2,) * len(splits)), len({column for column, _ in splits}) == 2
        sides = tuple(Axis(f, _split(features[f], value, f in gapless)) for f, value in axes)
        tables.append(
            Table(sides, scores.reshape(shape), counts.reshape(shape), kind="pair" if is_pair else "rule")
        )
    return tables


def _split(feature: Feature, value: Any, skips_missing: bool) -> np.ndarray:
    """1 for the cells that are missing if `value` is None; that have the category; or that are missing or low."""
    assert feature.known is not None
    cells = np.arange(len(feature.known), dtype=np.int32)
    if value is None or feature.values is None:
        groups = cells <= (0 if value is None else value + 1)
    else:
        groups = cells == (feature.values.index(value) + 1 if value in feature.values else -1)
    return np.where((cells == 0) & skips_missing, -1, groups)


def _joint_gaussians(model: Any, name: str, features: Features) -> list[JointGaussian]:
    """A normal distribution with one covariance for all classes, and Student's with one for each."""
    counter, totals, unit = model.layout[name], model.tally.totals, model.learned.unit
    rows = totals / unit
    products = model.tally.parts[name].products / unit * (rows > 0)[:, None, None]
    d, means = products.shape[1] - 1, products[:, 0, 1:] / np.where(rows > 0, rows, 1)[:, None]
    squares = products[:, 1:, 1:] - rows[:, None, None] * means[:, :, None] * means[:, None, :]
    pooled = squares.sum(axis=0) / rows.sum() + (ROUND_ROWS * d / rows.sum() + 1e-4) * np.eye(d)
    shapes = (pooled[None], np.inf), ((squares + d * pooled) / (rows + d)[:, None, None], DEGREES)
    return [
        JointGaussian(
            *(features, counter.columns, counter.centre, counter.scale, LIMIT, means, _positive(covariances)),
            *(totals / totals.sum(), FLOOR, weight, degrees, counter.ranks, counter.axes),
        )
        for (covariances, degrees), weight in zip(shapes, model.learned.weights[name].tolist(), strict=True)
        if weight
    ]


def _positive(covariances: np.ndarray) -> np.ndarray:
    """Forgetting rows that were never learned could leave a negative variance, which is raised."""
    try:
        np.linalg.cholesky(covariances)
    except np.linalg.LinAlgError:
        variances, axes = np.linalg.eigh(covariances)
        return axes * variances.clip(1e-4)[:, None] @ axes.mT
    return covariances


def _words(model: Any, name: str) -> tuple[TermCounter, TermCounts, WordWeights]:
    """A word counts for the classes that have it and against the others, weighted by its length and frequency."""
    tally, learned, part = model.tally, model.learned, model.tally.parts[name]
    vocabulary = getattr(part, "vocabulary", None)
    unit = learned.portions[name]
    weights = learned.weights[name]
    counts, plain_counts = part.counts / unit, None
    if model.spec.min_count > 1:
        plain = tally.parts[f"{name} counts"]
        places = np.arange(counts.shape[1]) if vocabulary is None else plain.vocabulary.find(vocabulary)
        plain_counts = np.pad(plain.counts, [(0, 0), (0, 1)])[:, places]
    corrections = learned.corrections[name]
    table = weights[-1] * _for_classes(corrections, tally.classes)
    if vocabulary is not None and corrections.words is not None:
        table = np.pad(table, [(0, 0), (0, 1)]).take(corrections.words.find(vocabulary), axis=1)
    shares = _shares(part.counts.sum(axis=1) if part.counts.any() else tally.totals)
    n_classes = int(np.count_nonzero(shares > 1e-100))
    lengths = 1 if vocabulary is None else vocabulary.orders()
    groups = (lengths - 1) * (len(WORD_COUNT_CUTS) + 1) + sum(
        part.counts.sum(axis=0) / unit > cut for cut in WORD_COUNT_CUTS
    )
    favouring, opposing = weights[:-1].reshape(2, -1).take(groups, axis=1, mode="clip")
    added, others = WORD_ROWS * n_classes, counts.sum(axis=0) - counts
    table += favouring * np.log(1 + counts / (added * shares).clip(1e-12))
    table -= opposing * np.log(1 + others / (added / max(n_classes - 1, 1) * (1 - shares)).clip(1e-12))
    has_words = counts.any(axis=1, keepdims=True)
    table -= table.sum(axis=0, where=has_words) / max(has_words.sum(), 1)
    return from_format_1(
        model.layout[name].items, part.counts, vocabulary, table, tally.classes, unit, plain_counts
    )
