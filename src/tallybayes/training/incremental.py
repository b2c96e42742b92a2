"""Changing a model after it is fitted. Each change gives a new model, so a refusal leaves the old one whole."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from tallybayes.data.matching import Matcher, matched
from tallybayes.data.schema import Column, Schema
from tallybayes.data.source import Source
from tallybayes.errors import ModelError
from tallybayes.messages import Message
from tallybayes.tallies.pairs import Pairs
from tallybayes.tallies.tally import Tally, sorted_classes
from tallybayes.training.equality import same
from tallybayes.training.executor import Executor
from tallybayes.training.model import Model, Spec

_REMEDY = Message(
    "Train one model first, and the others with `train --like FIRST` or `fit(X, y, like=first)`."
)


def with_spec(model: Model, spec: Spec) -> Model:
    """The same counts under other options, such as another alpha or prior."""
    for name in spec.differences(model.spec):
        if name in spec.counting_options:
            raise ModelError(
                "{name} shapes what a model counts, so it cannot change later. Fit again.", name=name
            )
    return replace(model, spec=spec).with_tally(model.tally)


def update(model: Model, source: Source, executor: Executor) -> Model:
    """The model with more rows. Its bins, structure and calibration stay as they are."""
    return model.spec.update(model, _as_known(source, model), executor)


def fit_like(model: Model, source: Source, executor: Executor) -> Model:
    """A model of other rows that has this one's options, columns, bins and structure, so the two can merge."""
    return model.spec.fit_like(model, _as_known(source, model), executor)


def forget(model: Model, source: Source, executor: Executor) -> Model:
    """The model without some rows that it learned. Values and words that only they had are gone."""
    model = model.spec.forget(model, _as_known(source, model), executor)
    calibration = model.calibration and model.calibration.for_classes(model.classes)
    return replace(model, schema=_without_forgotten_spellings(model), calibration=calibration)


def _as_known(source: Source, model: Model) -> Source:
    return matched(
        source, model.spec.known_levels(model), dict.fromkeys([*model.classes, *model.tally.classes])
    )


def _tally_as_known(model: Model, other: Model) -> Tally:
    """A model's tally with its values and classes spelled as another model knows them."""
    known, parts = other.spec.known_levels(other), dict(model.tally.parts)
    for name, columns, cells in model.coded_counts():
        levels = tuple(
            Matcher(known.get(column, ())).rename(values) if isinstance(values, tuple) else values
            for column, values in zip(columns, cells.levels, strict=True)
        )
        part, cells = parts[name], replace(cells, levels=levels)
        parts[name] = replace(part, singles=cells) if isinstance(part, Pairs) else cells
    classes = Matcher(other.classes).rename(model.tally.classes)
    return replace(model.tally, classes=classes, parts=parts).for_classes(sorted_classes(classes))


def _without_forgotten_spellings(model: Model) -> Schema:
    known = model.spec.known_levels(model)

    def is_known(column: Column, value: str) -> bool:
        return value in (model.classes if column is model.schema.target else known.get(column.name, ()))

    return model.schema.keeping_spellings(is_known)


def merge(models: Sequence[Model]) -> Model:
    """One model of all their rows. Weights and calibration are those of the one with the most rows."""
    for other in models[1:] if models[0].spec.is_incremental else ():  # Else no remedy here would help.
        _check_alike(models[0], other)
    largest = max(models, key=lambda model: model.tally.totals.sum())
    declared = [label for model in models if model.spec.classes is not None for label in model.spec.classes]
    if declared:
        largest = replace(largest, spec=replace(largest.spec, classes=list(dict.fromkeys(declared))))
    return largest.spec.merge(
        largest, [replace(model, tally=_tally_as_known(model, largest)) for model in models]
    )


def _check_alike(a: Model, b: Model) -> None:
    if type(a.spec) is not type(b.spec):
        raise ModelError(
            "One model is {first} and the other is {second}. {remedy}",
            first=a.spec.title,
            second=b.spec.title,
            remedy=_REMEDY,
        )
    for name in a.spec.differences(b.spec):
        if name not in ("classes", "kinds"):
            first, second = getattr(a.spec, name), getattr(b.spec, name)
            raise ModelError(
                "The models differ in {name}: {first!r} and {second!r}. {remedy}",
                name=name,
                first=first,
                second=second,
                remedy=_REMEDY,
            )
    for first, second in zip_longest(_used_columns(a), _used_columns(b), fillvalue="nothing"):
        if first != second:
            raise ModelError(
                "The models' columns differ: one has {first} where the other has {second}. {remedy}",
                first=first,
                second=second,
                remedy=_REMEDY,
            )
    if not same(a.layout, b.layout):
        raise unlike_models()


def unlike_models() -> ModelError:
    """The refusal to merge models that were fitted apart."""
    return ModelError(
        "The models learned different bins or structure, so their counts do not add. {remedy}", remedy=_REMEDY
    )


def _used_columns(model: Model) -> list[str]:
    return [
        f"{column.name!r}{f' x {len(column.run)}' if column.run else ''} ({'numbered ' * column.coded}{column.kind})"
        for column in model.schema.columns
        if column.kind != "ignore"
    ]
