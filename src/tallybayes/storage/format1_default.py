"""Format 1's default model, which was saved as counts and weights, turned into the parts of a description.

The formulas and constants here are those of the release that wrote it, and never change. The model is read
by its fields alone: `spec`, `layout`, `tally` and `learned`.
"""

from typing import Any, NamedTuple

import numpy as np

from tallybayes.scoring.description import Axis, JointGaussian, Linear, Part, Table, Tables
from tallybayes.scoring.features import Feature, Features
from tallybayes.tallies.statistic import take_classes

PRIOR_ROWS, EXPECTED_ROWS, WORD_ROWS, ROUND_ROWS = 4.0, 3.0, 0.3, 0.1
BANDWIDTHS, WORD_COUNT_CUTS = (0.0, 1 / 60, 1 / 10), (4, 32, 256)
DEGREES, FLOOR, LIMIT = 12.0, 1e-4, 30.0


class Compiled(NamedTuple):
    """The score is the log prior, plus the bias, plus the parts."""

    bias: np.ndarray
    features: Features
    """The numbers, then the categories."""
    effects: Tables | None
    """One table for each feature, with the single columns' counts."""
    interactions: tuple[Part, ...]
    """Pairs and rules, and joint Gaussians."""
    words: dict[str, Linear]
    """By their names in the layout."""

    @property
    def parts(self) -> tuple[Part, ...]:
        return *([] if self.effects is None else [self.effects]), *self.interactions, *self.words.values()


def compile_default(model: Any) -> Compiled:
    """What a default model of format 1 predicts by."""
    layout, tally, learned = model.layout, model.tally, model.learned
    singles = [name for name in ("numeric", "category") if name in layout]
    features, effects = _features(model), None
    if singles:
        scores = np.hstack([_effect_scores(model, name) for name in singles])
        effects = Tables.of_effects(
            features, scores, counts=np.hstack([tally.parts[n].counts for n in singles])
        )
    interactions: list[Part] = []
    words = {}
    for name in learned.weights:
        if name == "combinations":
            interactions.append(_rules(model, features))
        elif name in learned.portions:
            words[name] = _words(model, name)
        elif name not in singles:
            interactions += _joint_gaussians(model, name, features)
    bias = np.array([learned.bias.get(label, 0.0) for label in tally.classes])
    return Compiled(bias, features, effects, tuple(interactions), words)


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
    places = [corrections.classes.index(label) if label in corrections.classes else -1 for label in classes]
    return take_classes(corrections.values, np.array(places))


def _rules(model: Any, features: Features) -> Tables:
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
    return Tables.of(features, tables)


def _split(feature: Feature, value: Any, skips_missing: bool) -> np.ndarray:
    """1 for the cells that are missing if `value` is None; that have the category; or that are missing or low."""
    assert feature.known is not None
    cells = np.arange(len(feature.known), dtype=np.int32)
    if value is None or feature.values is None:
        groups = cells <= (0 if value is None else value + 1)
    else:
        groups = cells == (feature.values.index(value) + 1 if value in feature.values else -1)
    return np.where((cells == 0) & skips_missing, -1, groups)


def _joint_gaussians(model: Any, name: str, features: Features) -> list[Part]:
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


def _words(model: Any, name: str) -> Linear:
    """A word counts for the classes that have it and against the others, weighted by its length and frequency."""
    tally, learned, part = model.tally, model.learned, model.tally.parts[name]
    vocabulary, unit, weights = (
        getattr(part, "vocabulary", None),
        learned.portions[name],
        learned.weights[name],
    )
    counts, known = part.counts / unit, part.counts.sum(axis=0) > 0
    if model.spec.min_count > 1:
        plain = tally.parts[f"{name} counts"]
        places = np.arange(len(known)) if vocabulary is None else plain.vocabulary.find(vocabulary)
        known &= np.append(plain.counts.sum(axis=0), 0)[places] >= model.spec.min_count
    corrections = learned.corrections[name]
    table = weights[-1] * _for_classes(corrections, tally.classes)
    if vocabulary is not None and corrections.words is not None:
        table = np.pad(table, [(0, 0), (0, 1)]).take(corrections.words.find(vocabulary), axis=1)
    shares = _shares(part.counts.sum(axis=1) if part.counts.any() else tally.totals)
    n_classes, lengths = (
        int(np.count_nonzero(shares > 1e-100)),
        1 if vocabulary is None else vocabulary.orders(),
    )
    groups = (lengths - 1) * (len(WORD_COUNT_CUTS) + 1) + sum(
        part.counts.sum(axis=0) / unit > cut for cut in WORD_COUNT_CUTS
    )
    favouring, opposing = weights[:-1].reshape(2, -1).take(groups, axis=1, mode="clip")
    added, others = WORD_ROWS * n_classes, counts.sum(axis=0) - counts
    table += favouring * np.log(1 + counts / (added * shares).clip(1e-12))
    table -= opposing * np.log(1 + others / (added / max(n_classes - 1, 1) * (1 - shares)).clip(1e-12))
    has_words = counts.any(axis=1, keepdims=True)
    table -= table.sum(axis=0, where=has_words) / max(has_words.sum(), 1)
    return Linear(model.layout[name].items, table, known, counts, vocabulary, "log-l2")
