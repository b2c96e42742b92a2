"""What is lost, or gained, by doing without each column in turn."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Coded, dense
from tallybayes.data.schema import Schema
from tallybayes.data.source import Source
from tallybayes.errors import DataError, OptionError
from tallybayes.models.summary import changed_options
from tallybayes.scoring.scorer import softmax
from tallybayes.scoring.terms import row_slices
from tallybayes.studies.data.columns import source_columns
from tallybayes.studies.performance.cross_validation import CrossValidation
from tallybayes.studies.performance.held_out import evaluate
from tallybayes.studies.performance.metrics import SMALLEST_PROBABILITY
from tallybayes.studies.result import Result, name_of
from tallybayes.training.model import Spec
from tallybayes.training.out_of_fold import MOST_REFITS


@dataclass(frozen=True)
class Without:
    column: str
    accuracy: float
    log_loss: float


@dataclass(frozen=True)
class Dropped(Result):
    model: str
    accuracy: float
    """With every column."""
    log_loss: float
    without: list[Without]
    """The column that is missed most comes first."""


def droppable(schema: Schema) -> list[str]:
    """The numeric, category, date and text columns."""
    return list(dict.fromkeys(source_columns(schema).values()))


def drop_columns(validation: CrossValidation, spec: Spec) -> Dropped:
    """Plain naive Bayes only leaves the column's evidence out of its sum. Any other model is fitted again."""
    names = droppable(validation.sample.schema)
    if len(names) < 2:
        raise DataError(
            "{data} has fewer than two columns that could be dropped.", data=validation.sample.name
        )
    is_plain = spec.is_naive and not {"keep", "calibration"} & set(changed_options(spec))
    without = (_from_evidence if is_plain else _from_refits)(validation, spec, names)
    metrics = validation.run(spec).evaluation.metrics
    without.sort(key=lambda result: (result.accuracy, -result.log_loss))
    return Dropped(name_of(spec), metrics["accuracy"], metrics["log_loss"], without)


def _from_evidence(validation: CrossValidation, spec: Spec, names: list[str]) -> list[Without]:
    sample, n_classes = validation.sample, len(validation.sample.classes)
    place = {name: at for at, name in enumerate(names)}
    column_of = {feature: place[name] for feature, name in source_columns(sample.schema).items()}
    right, loss = np.zeros(len(names)), np.zeros(len(names))
    for fold, model in validation.models(spec):
        for some in row_slices(len(fold.test), len(names) * n_classes):
            test, actual = sample.batch[fold.test[some]], sample.actual[fold.test[some]]
            base = model.scorer.prior.log
            by_column = np.zeros((len(names) + 1, test.n_rows, n_classes))  # The last is never dropped.
            by_column[-1] = base
            for terms in model.scorer.terms:
                for name, evidence in zip(terms.names, terms.evidence(test).swapaxes(0, 1), strict=True):
                    by_column[column_of.get(name, -1)] += evidence
            # The columns after it and those before it: no subtraction, as a factor may be zero.
            scores = np.cumsum(by_column[:0:-1], axis=0)[::-1]
            scores[1:] += np.cumsum(by_column[:-2], axis=0)
            scores[np.isneginf(scores).all(axis=2)] = base
            proba = softmax(scores.reshape(-1, n_classes)).reshape(scores.shape)
            right += (proba.argmax(axis=2) == actual).sum(axis=1)
            loss -= np.log(proba[:, np.arange(test.n_rows), actual].clip(SMALLEST_PROBABILITY)).sum(axis=1)
    n = sum(len(fold.test) for fold in validation.folds)
    return [
        Without(*figures) for figures in zip(names, (right / n).tolist(), (loss / n).tolist(), strict=True)
    ]


def _from_refits(validation: CrossValidation, spec: Spec, names: list[str]) -> list[Without]:
    if len(names) * len(validation.folds) > MOST_REFITS:
        raise OptionError(
            "{model} would be fitted {n:,} times, past the limit of {limit:,}. Use fewer folds, or "
            "plain naive Bayes.",
            model=spec.title,
            n=len(names) * len(validation.folds),
            limit=MOST_REFITS,
        )
    without = []
    for name in names:
        reduced, bins = spec, getattr(spec, "bins", None)
        if isinstance(bins, Mapping):
            reduced = replace(spec, bins={column: bins[column] for column in bins if column != name})  # type: ignore[call-arg]
        source = Source.of(_without(validation.sample.batch, name))
        metrics = evaluate(reduced, source, validation.rounds, validation.threads).metrics
        without.append(Without(name, metrics["accuracy"], metrics["log_loss"]))
    return without


def _without(batch: Batch, name: str) -> Batch:
    column_of = source_columns(batch.schema)
    numeric, category, text = (
        [j for j, feature in enumerate(batch.schema.features(block)) if column_of[feature] != name]
        for block in ("numeric", "category", "text")
    )
    columns = tuple(column for column in batch.schema.single_columns if column.name != name)
    coded = None
    if category and batch.category is not None:
        coded = Coded(
            batch.category.codes.take(category, 1), tuple(batch.category.levels[j] for j in category)
        )
    return replace(
        batch,
        schema=replace(batch.schema, columns=columns),
        numeric=dense(batch.numeric).take(numeric, 1) if numeric and batch.numeric is not None else None,
        category=coded,
        text=tuple(batch.text[j] for j in text),
    )
