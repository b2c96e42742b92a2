"""Fitting a scorecard to a source: a sample decides its lines and points, and every row is counted on them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.schema import Label, Schema
from tallybayes.data.source import Source
from tallybayes.errors import DataError, Setting
from tallybayes.models.additive.counting import count_rows
from tallybayes.models.additive.design import Design, codes_of
from tallybayes.models.additive.fitting import prepare
from tallybayes.models.additive.monotonic import signs_of
from tallybayes.models.additive.privacy import without_private_spellings
from tallybayes.models.scorecard.binning import AUTO
from tallybayes.models.scorecard.edges import round_edges
from tallybayes.models.scorecard.lines import LINES, CardLines
from tallybayes.models.scorecard.regression import LogOdds, regress
from tallybayes.models.scorecard.selection import Binned, choose_lines
from tallybayes.scoring.coding import names_of, read_numbers
from tallybayes.scoring.features import Feature, Features
from tallybayes.tallies.cells import CellCounter
from tallybayes.training.blas import one_blas_thread
from tallybayes.training.executor import Executor
from tallybayes.training.model import Model, Spec
from tallybayes.training.passes import read_once


@one_blas_thread()
def fit(spec: Any, source: Source, executor: Executor) -> Model:
    """Choose the lines from a sample, and count all the rows on them."""
    source = read_once(source, executor)
    prepared = prepare(source, executor)
    _check_classes(prepared.tally.seen_classes())
    design, roughness = _with_round_edges(prepared.design, prepared.batch)
    signs = _signs(spec.monotonic_cst, prepared.batch, design)
    columns, bias, effects = choose_lines(design, roughness, signs, spec.max_bins)
    card = _card(design.features, columns)
    schema = without_private_spellings(source.schema, design.features.values)
    return _counted(spec, schema, card, LogOdds.of(card, bias, effects), source, executor)


@one_blas_thread()
def fit_like(model: Model, card: CardLines, source: Source, executor: Executor) -> Model:
    """The same lines, with the counts and points of other rows."""
    source = read_once(source, executor)
    prepared = prepare(source, executor)
    _check_classes(prepared.tally.seen_classes())
    variances = np.split(card.variances, card.starts[1:])[:-1]
    bias, effects = regress(card.code(prepared.batch).codes.T, variances, prepared.design.likelihood)
    return _counted(model.spec, model.schema, card, LogOdds.of(card, bias, effects), source, executor)


def _counted(
    spec: Spec, schema: Schema, card: CardLines, learned: LogOdds, source: Source, executor: Executor
) -> Model:
    layout = {LINES: CellCounter(card)}
    model = Model.of(spec, schema, layout, count_rows(layout, source, executor), learned)
    _check_classes(model.classes)  # Now with the declared ones.
    return model


def _check_classes(classes: Sequence[Label]) -> None:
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


def _with_round_edges(design: Design, batch: Batch) -> tuple[Design, list[np.ndarray]]:
    """The design with its numbers cut at round edges, and how far each edge is from being the roundest."""
    features, roughness = list(design.features), []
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
        inputs = batch.schema.names
        named = {str(key) for key in constraints}
        named |= {name for at, name in enumerate(inputs) if at in constraints and str(at) not in inputs}
        signs[[name not in named for name in names_of(batch.schema, design.features)]] = AUTO
    return signs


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
