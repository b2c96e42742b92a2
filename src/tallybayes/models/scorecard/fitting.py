"""Fitting a scorecard: smooth effects are cut into bins, whose log odds are then fitted together."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.source import Source
from tallybayes.errors import DataError, Setting
from tallybayes.models.additive.bases import NOISE
from tallybayes.models.additive.columns import distinct_features, strongest_features
from tallybayes.models.additive.counting import count_rows
from tallybayes.models.additive.design import Design, codes_of
from tallybayes.models.additive.fitting import prepare
from tallybayes.models.additive.likelihood import Likelihood
from tallybayes.models.additive.monotonic import signs_of
from tallybayes.models.additive.privacy import without_private_spellings
from tallybayes.models.additive.terms import effect_term
from tallybayes.models.scorecard.binning import AUTO, Effect, Limits, category_bins, number_bins
from tallybayes.models.scorecard.edges import round_edges
from tallybayes.models.scorecard.lines import LINES, CardLines
from tallybayes.models.scorecard.regression import LogOdds, effects_of, regress, start
from tallybayes.scoring.coding import names_of, read_numbers
from tallybayes.scoring.features import Feature, Features
from tallybayes.tallies.cells import CellCounter
from tallybayes.training.blas import one_blas_thread
from tallybayes.training.executor import Executor
from tallybayes.training.model import Model
from tallybayes.training.passes import read_once

SMOOTH_STEPS = 5
STAGES = 0.25, 1.0, 1.0
"""The share of the penalty in each cut. Columns that say the same share an effect, so the first is lenient."""
PENALTY, PENALTY_SHARES = 1.5, (0.0002, 0.01)
"""By how much a line must lower the summed log loss, kept between these shares of the prior's."""
TINY, SMALL = 0.02, 0.05
FEWEST_ROWS, ENOUGH_ROWS = 5, 50
"""A bin never has less than a tiny share of the rows, and less than a small share only if that is enough rows."""
SHARPENING = 0.5
"""Smoothing blurs a step, so this share of what it left unexplained is put back before a number is cut."""
WIDEST_PRIOR = 1.0
"""The prior variance of a line's log odds, at most."""


class Binned(NamedTuple):
    """A column that is on the card so far."""

    feature: int
    lines: np.ndarray
    """The line of each of its finest cells, as in `CardLines`."""
    log_odds: np.ndarray
    """For each line, a guess from the fit before."""
    sign: int
    precision: np.ndarray
    """What each of those cells adds to its line's prior precision."""

    @property
    def variances(self) -> np.ndarray:
        return 1 / np.bincount(self.lines + 1, self.precision)[1:].clip(1 / WIDEST_PRIOR)


@one_blas_thread()
def fit(spec: Any, source: Source, executor: Executor) -> Model:
    """Choose the lines from a sample, and count all the rows on them."""
    source = read_once(source, executor)
    prepared = prepare(source, executor)
    check_classes(prepared.tally.seen_classes())
    design, roughness = _with_round_edges(prepared.design, prepared.batch)
    limits = _limits(spec.max_bins, design.likelihood)
    signs = _signs(spec.monotonic_cst, prepared.batch, design)
    stages = [limits._replace(penalty=limits.penalty * share) for share in STAGES]
    bias, columns = _first_bins(design, roughness, signs, stages[0])
    bias, effects = _regress(design, columns, bias)
    for stage in stages[1:]:
        pairs = zip(columns, effects, strict=True)
        merged = [column for pair in pairs if (column := _merged(design.features, *pair, stage))]
        if sum(len(column.variances) for column in merged) < sum(len(effect.rows) for effect in effects):
            columns, (bias, effects) = merged, _regress(design, merged, bias)
    card = _card(design.features, columns)
    layout = {LINES: CellCounter(card)}
    schema = without_private_spellings(source.schema, design.features.values)
    model = Model.of(
        spec, schema, layout, count_rows(layout, source, executor), LogOdds.of(card, bias, effects)
    )
    check_classes(model.classes)
    return model


@one_blas_thread()
def fit_like(model: Model, card: CardLines, source: Source, executor: Executor) -> Model:
    """The same lines, with the counts and points of other rows."""
    source = read_once(source, executor)
    prepared = prepare(source, executor)
    check_classes(prepared.tally.seen_classes())
    variances = np.split(card.variances, card.starts[1:])[:-1]
    learned = LogOdds.of(
        card, *regress(card.code(prepared.batch).codes.T, variances, prepared.design.likelihood)
    )
    model = Model.of(
        model.spec, model.schema, model.layout, count_rows(model.layout, source, executor), learned
    )
    check_classes(model.classes)
    return model


def check_classes(classes: Any) -> None:
    """Refuse any number of classes but two."""
    if len(classes) == 1:
        raise DataError(
            "A scorecard needs rows of two classes, and these have one class: {name!r}.", name=classes[0]
        )
    if len(classes) > 2:
        raise DataError(
            "Only binary classification is supported by a scorecard, and there are {n} classes. "
            "Join them into two, or use the default model with {fix}, which gives a table for each column.",
            n=len(classes),
            fix=Setting("max_order", 1),
        )


def _limits(max_bins: int, likelihood: Likelihood) -> Limits:
    n, shares = likelihood.n_observations, likelihood.shares
    fewest_rows = max(FEWEST_ROWS, TINY * n, min(ENOUGH_ROWS, SMALL * n))
    lowest, highest = -n * (shares @ np.log(shares)) * np.array(PENALTY_SHARES)
    return Limits(max_bins, fewest_rows, SMALL * n, float(np.clip(PENALTY, lowest, highest)))


def _regress(design: Design, columns: list[Binned], bias: float) -> tuple[float, list[Effect]]:
    codes = np.array([column.lines.take(design.codes[column.feature]) for column in columns])
    guess = LogOdds(bias, np.concatenate([np.empty(0), *(column.log_odds for column in columns)]))
    return regress(codes, [column.variances for column in columns], design.likelihood, guess)


def _with_round_edges(design: Design, batch: Batch) -> tuple[Design, list[np.ndarray]]:
    """The design with its numbers cut at round edges, and how far each edge is from being the roundest."""
    features, roughness = [design.features[f] for f in range(len(design.features))], []
    for f, name in enumerate(names_of(batch.schema, design.features)):
        block, column, edges = features[f][:3]
        if edges is not None:
            numbers, (at,) = read_numbers(batch, block, np.array([column]))
            edges, rough = round_edges(np.sort(numbers[:, at]), batch.schema.is_time(name))
            features[f] = Feature(block, column, edges)
            roughness.append(rough)
    n_numbers = len(roughness)  # They come first.
    codes = np.vstack([codes_of(Features.of(features[:n_numbers]), batch), design.codes[n_numbers:]])
    return Design(Features.of(features), codes, design.likelihood), roughness


def _signs(constraints: Any, batch: Batch, design: Design) -> np.ndarray:
    """Each feature's constraint. One that the user has not named is left to the data."""
    if constraints is None or isinstance(constraints, str):
        return np.full(len(design.features), AUTO if constraints == "auto" else 0)
    signs = signs_of(constraints, batch.schema, design.features, 2, set())
    if isinstance(constraints, Mapping):
        inputs = [name for column in batch.schema.columns for name in column.names]
        named = {str(key) for key in constraints}
        named |= {name for at, name in enumerate(inputs) if at in constraints and str(at) not in inputs}
        signs[[name not in named for name in names_of(batch.schema, design.features)]] = AUTO
    return signs


def _first_bins(
    design: Design, roughness: list[np.ndarray], signs: np.ndarray, limits: Limits
) -> tuple[float, list[Binned]]:
    """Fit a smooth effect of each column, and cut those that earn their lines. Also gives the bias."""
    chosen = strongest_features(design, distinct_features(design.codes)).tolist()
    if not chosen:
        return 0.0, []
    counts = [design.counts_of(f) for f in chosen]
    terms = [effect_term(design.features, f, rows) for f, rows in zip(chosen, counts, strict=True)]
    fit = start(design, terms).improved(SMOOTH_STEPS)
    residuals = fit.smoother.split(fit.by_cell(fit.likelihood.derivatives(fit.prediction.proba)[0]))
    (bias, effects), columns = effects_of(fit, counts), []
    for t, (f, effect) in enumerate(zip(chosen, effects, strict=True), 1):
        lines, sign, has_rows = np.full(len(effect.rows), -1), 0, effect.rows > 0
        if f < len(roughness):
            sharper = effect.log_odds + SHARPENING * residuals[t][0] / effect.curvature.clip(1e-9)
            inner = effect._replace(log_odds=sharper).at(slice(1, -1))
            lines[1:-1], sign = number_bins(inner, limits, signs[f], roughness[f])
        elif len(values := 1 + np.flatnonzero(has_rows[1:])):
            lines[values] = category_bins(effect.at(values), limits)
        lines[0] = lines.max() + 1 if has_rows[0] else -1
        # Values were grouped by their labels, so a group keeps all the shrinkage that its values had.
        precision = has_rows / fit.variances[t, NOISE] * (f >= len(roughness))
        if _earns_its_lines(pooled := effect.at(lines >= 0).pooled(lines[lines >= 0]), limits):
            columns.append(Binned(f, lines, pooled.log_odds, sign, precision))
    return bias, columns


def _earns_its_lines(effect: Effect, limits: Limits, search: float = 0.0) -> bool:
    """`search` is what the best of all the edges that were tried would gain by chance."""
    return len(effect.rows) > 1 and effect.gain > limits.penalty * (len(effect.rows) - 1) + search * min(
        1, limits.penalty / PENALTY
    )


def _merged(features: Features, column: Binned, effect: Effect, limits: Limits) -> Binned | None:
    """The column with bins joined where the joint fit has brought them close, or turned them the wrong way."""
    n_bins = column.lines[1:].max() + 1
    bins = effect.at(slice(n_bins))
    if features[column.feature].edges is None:
        joined, search = category_bins(bins, limits), 0.0
    else:
        joined = number_bins(bins, limits, column.sign, np.zeros(n_bins - 1))[0]
        search = np.log(features.sizes[column.feature] - 2) if n_bins > 1 else 0.0
    joined = np.append(joined, joined.max() + 1)[: len(effect.rows)]
    if not _earns_its_lines(pooled := effect.pooled(joined), limits, search):
        return None
    return column._replace(lines=np.append(joined, -1)[column.lines], log_odds=pooled.log_odds)


def _card(features: Features, columns: list[Binned]) -> CardLines:
    """The lines, with only the edges that lie between two of them."""
    kept, lines = [], []
    for column in columns:
        feature, its_lines = features[column.feature], column.lines
        if feature.edges is not None:
            edges = feature.edges[np.diff(its_lines[1:-1]) > 0]
            feature = Feature(feature.block, feature.column, edges)
            its_lines = np.array([its_lines[0], *range(len(edges) + 1), -1])
        kept.append(feature._replace(known=its_lines[:-1] >= 0))
        lines.append(its_lines.astype(np.int32))
    signs = np.array([column.sign for column in columns], np.int64)
    variances = np.concatenate([np.empty(0), *(column.variances for column in columns)])
    return CardLines(Features.of(kept), tuple(lines), signs, variances)
