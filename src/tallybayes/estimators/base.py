"""What every estimator does: turn X and y into a source, call the layers below, and keep the model."""

from __future__ import annotations

import os
import warnings
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.utils import Tags, estimator_html_repr

from tallybayes.data.batch import Batch
from tallybayes.data.overview import omissions
from tallybayes.data.read.memory import is_dask, source_of
from tallybayes.data.read.targets import target_column
from tallybayes.data.schema import Schema
from tallybayes.data.source import Source
from tallybayes.display import html_of
from tallybayes.errors import DataError, InputWarning, OptionError, TallyWarning
from tallybayes.estimators.labels import declaring, typed_like, weightless
from tallybayes.estimators.locks import lock_of
from tallybayes.export.formats import write_export
from tallybayes.language import check_language
from tallybayes.messages import _, speaking
from tallybayes.models.summary import summarise
from tallybayes.scoring import decisions
from tallybayes.scoring.effects import Effects, effects, importances
from tallybayes.scoring.explanation import Explanation
from tallybayes.scoring.policy import Policy
from tallybayes.storage.file import save_model
from tallybayes.studies.data.drift import Drift, drift
from tallybayes.studies.data.input_check import InputCheck
from tallybayes.studies.data.reference import TrainingSample
from tallybayes.training import incremental
from tallybayes.training.executor import Executor, Threads
from tallybayes.training.fitting import fit
from tallybayes.training.model import Model, Spec
from tallybayes.training.predicting import Answer, predict, predict_batch


class Estimator(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier around a `Model`. Its parameters are its spec's options, and `n_jobs`."""

    spec_type: ClassVar[type[Spec]]
    is_drop_in: ClassVar[bool] = False
    """A stand-in for a class of scikit-learn samples no rows for `drift`, and only warns of unknown rows."""
    n_jobs: int | None = None

    model_: Model
    classes_: np.ndarray
    """Sorted."""
    _sample: TrainingSample | None = None
    """The rows from which the model's reference is still to be recorded."""

    def _store(self, parameters: dict[str, Any]) -> None:
        """Keep the arguments of `__init__` as they are. They are checked when the model is fitted."""
        self.__dict__.update({name: value for name, value in parameters.items() if name != "self"})

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, like: Estimator | None = None) -> Self:
        """Learn from rows and their labels.

        Given a fitted model as `like`, take its options, columns, bins and structure, so the two can merge.
        """
        with lock_of(self):
            if like is None:
                return self._fit(declaring(self.spec(), weightless(y, sample_weight)), X, y, sample_weight)
            return self._fit_like(like, X, y, sample_weight)

    def _fit_like(self, like: Estimator, X: Any, y: Any, weights: Any) -> Self:
        if type(like) is not type(self):
            raise OptionError(
                "like must be another {kind}, not {other}.",
                kind=type(self).__name__,
                other=type(like).__name__,
            )
        source, executor = self.training_data(X, y, weights, like._fitted().schema)
        model = incremental.fit_like(like.model_, source, executor)
        self.set_params(**like.get_params() | {"n_jobs": self.n_jobs})
        return self._keep(model, y)._warn(source.notes, model.notes)

    def _fit(self, spec: Spec, X: Any, y: Any, weights: Any) -> Self:
        source, executor = self.training_data(X, y, weights)
        sample = None if self.is_drop_in else TrainingSample()
        model = fit(spec, sample.watching(source, executor) if sample else source, executor)
        model = replace(model, schema=replace(model.schema, target=target_column(y, model.classes)))
        self._keep(model, y)._sample = sample
        return self._warn(source.notes, omissions(model.schema), model.notes)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn more rows, in place. Classes, categories and words may be new.

        `classes` declares classes that have no rows yet. Kinds, bins and structure come from the first call.
        """
        with lock_of(self):
            before = getattr(self, "model_", None)
            spec = declaring(
                self.spec(), before and before.spec.classes, classes, weightless(y, sample_weight)
            )
            if before is None:
                return self._fit(spec, X, y, sample_weight)
            source, executor = self.training_data(X, y, sample_weight, before.schema)
            model = incremental.update(incremental.with_spec(before, spec), source, executor)
            return self._keep(model, self.classes_)._warn(source.notes, model.notes_since(before))

    def forget(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Unlearn rows, in place. Rows that the model cannot have learned are refused, and it stays as it was."""
        with lock_of(self):
            model = self._fitted()
            source, executor = self.training_data(X, y, sample_weight, model.schema)
            return self._keep(incremental.forget(model, source, executor), self.classes_)

    def merge(self, *others: Estimator) -> Self:
        """A new model of this one's rows and the others'."""
        if not all(isinstance(other, Estimator) for other in others):
            raise OptionError("Only tallybayes models can be merged.")
        model = incremental.merge([self._fitted(), *(other._fitted() for other in others)])
        return clone(self)._keep(model, self.classes_)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's most probable class."""
        return self._answer(X, "best")

    def predict_proba(self, X: Any) -> np.ndarray:
        """P(class | row), as rows x `classes_`. A Dask input gives a Dask array."""
        return self._answer(X, "proba")

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """log P(class | row), exact also where the probability is too small for a float."""
        return self._answer(X, "log_proba")

    def predict_joint_log_proba(self, X: Any) -> np.ndarray:
        """The scores before they are normalised or calibrated: log P(class) + log P(row | class)."""
        return self._answer(X, "joint")

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows that `predict` gets right."""
        if not is_dask(X):
            return super().score(X, y, sample_weight)
        from tallybayes.training.partitions import accuracy

        model = self._fitted()
        return accuracy(model, *self.training_data(X, y, sample_weight, model.schema))

    def decide(
        self, X: Any, costs: Any = None, threshold: Any = None, sure: float | None = None
    ) -> np.ndarray:
        """Each row's class with the lowest expected cost, or by a threshold on one class's probability.

        `costs` is a matrix of actual x predicted, or a mapping such as `{"sick": 5}` (the cost of missing that
        class) or `{("sick", "well"): 5}`. Other mistakes cost 1. `threshold` is such as `{"sick": 0.2}`,
        and a bare number is for `classes_[1]`. A row whose class has a probability under `sure` gets None.
        """
        proba = np.asarray(self.predict_proba(X))
        chosen = decisions.decide(proba, self.model_.classes, costs, threshold)
        labels = self.classes_.take(chosen)
        return labels if sure is None else np.where(Policy(sure=sure).is_sure(proba, chosen), labels, None)  # type: ignore[call-overload]

    def explain(self, X: Any, by: str | None = None) -> Explanation:
        """The terms that add up to each row's probabilities. A Dask input is brought into memory.

        `by="column"` gives one term for each input column, as the default model does unasked. `by="term"` gives
        the model's terms as they are, as the other models do.
        """
        model, X = self._fitted(), X.compute() if is_dask(X) else X
        return Explanation(model.scorer, Batch.stack(list(self._source(X, schema=model.schema))), by)

    def effects(self) -> Effects:
        """Each column's curve or table and each pair's, with the importances, as plain data."""
        return effects(self._fitted().scorer)

    @property
    def feature_importances_(self) -> np.ndarray:
        """For each input column, its share of how far the terms move a training row's score."""
        return importances(self._fitted().scorer)[0]

    def drift(self, X: Any) -> Drift:
        """How far some rows have moved from the training rows: the PSI of each column, and of the score."""
        model = self._with_reference()
        return drift(model, *self._rows(X, None, None, model.schema))

    def summary(self, n_words: int = 10) -> dict[str, Any]:
        """Every prior, count, mean and variance, and each class's most telling words, as plain data."""
        return summarise(self._fitted(), n_words)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a `.tally` file, for `tallybayes.load` and the command line."""
        save_model(self._with_reference(), path)

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        dialect: str | None = None,
        table: str | None = None,
        contributions: bool = False,
        rows: Any = None,
        lang: str | None = None,
    ) -> None:
        """Write the model as one SQL `SELECT` (.sql), as ONNX (.onnx), or as a workbook with live formulas (.xlsx).

        The SQL is in `dialect` ("duckdb") and scores `table` ("data"). `contributions` adds each column's share.
        The workbook lets its reader pick from the first 1,000 of `rows`, which are given as to `predict`.
        """
        model = self._fitted()
        samples = None if rows is None else self._source(rows, schema=model.schema)
        with speaking(check_language(lang)):
            write_export(
                model.description,
                path,
                dialect=dialect,
                table=table,
                contributions=contributions,
                rows=samples,
            )

    @classmethod
    def around(cls, model: Model) -> Self:
        """A fitted estimator for a model."""
        options = {name: getattr(model.spec, name) for name in cls._option_names()}
        return cls(**options)._keep(model)

    def spec(self) -> Spec:
        """The parameters, checked."""
        options = {name: getattr(self, name) for name in self._option_names() if hasattr(self, name)}
        return self.spec_type(**options)

    @classmethod
    @cache
    def _option_names(cls) -> list[str]:
        """The parameters that belong to the spec. A user's subclass may have more parameters, or fewer."""
        ours: Any = next(parent for parent in cls.__mro__ if "spec_type" in vars(parent))
        return [name for name in ours._get_param_names() if name != "n_jobs"]

    def training_data(
        self, X: Any, y: Any, weights: Any, schema: Schema | None = None
    ) -> tuple[Source, Executor]:
        """Labelled rows as a source, and where to count them."""
        if y is None:
            raise DataError(
                "{kind} requires y to be passed, but the target y is None.", kind=type(self).__name__
            )
        if getattr(y, "ndim", 1) == 2 and y.shape[1] == 1:
            message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel() instead."
            warnings.warn(message, DataConversionWarning, stacklevel=4)
        return self._rows(X, y, weights, schema)

    def _rows(self, X: Any, y: Any, weights: Any, schema: Schema | None) -> tuple[Source, Executor]:
        if is_dask(X):
            from tallybayes.training.cluster import Cluster
            from tallybayes.training.partitions import partitioned_source

            return partitioned_source(X, y, weights, schema, self._source), Cluster(Threads(self.n_jobs))
        return self._source(X, y, weights, schema), Threads(self.n_jobs)

    def _source(self, X: Any, y: Any = None, weights: Any = None, schema: Schema | None = None) -> Source:
        return source_of(X, y, weights, kinds=None if schema else getattr(self, "kinds", None), schema=schema)

    def _answer(self, X: Any, answer: Answer) -> Any:
        self._fitted()
        model, classes = self.model_, self.classes_  # As a pair, though another thread may be learning.
        if type(X) is not np.ndarray and is_dask(X):
            from tallybayes.training.partitions import predict_partitions

            lazy = predict_partitions(model, X, answer)
            return lazy.map_blocks(classes.take, meta=classes[:0]) if answer == "best" else lazy
        source, threads, check = self._source(X, schema=model.schema), Threads(self.n_jobs), InputCheck(model)
        if len(source.parts) == 1:
            result = predict_batch(model, check.watch(source.read(0)), answer, threads)
        else:
            result = predict(model, source.mapped(check.watch), threads, answer)
        # One row may well be all unknown, and so may a few cells of a lone column. Those get the prior.
        if (
            check.recognised_nothing
            and not self.is_drop_in
            and check.n_rows >= (2 if check.baseline.n_used > 1 else 20)
        ):
            raise check.refusal()
        for note in check.notes():
            warnings.warn(note, InputWarning, stacklevel=3)
        return classes.take(result) if answer == "best" else result

    def _fitted(self) -> Model:
        if "model_" not in vars(self):
            raise NotFittedError(
                _("This {name} instance is not fitted yet. Call 'fit' first.", name=type(self).__name__)
            )
        return self.model_

    def _with_reference(self) -> Model:
        """The model, with the reference that `fit` leaves until it is needed."""
        with lock_of(self):
            if self._sample is not None:
                self.model_, self._sample = self._sample.recorded_in(self.model_), None
            return self._fitted()

    def __getstate__(self) -> dict[str, Any]:
        if self._sample is not None:  # So that no pickle holds rows.
            self._with_reference()
        return super().__getstate__()

    def _keep(self, model: Model, labels: Any = None) -> Self:
        """Hold a model. Its classes get the type of the array `labels`, if that holds them."""
        classes = typed_like(labels, model.classes)
        self.__dict__.pop("_sample", None)
        self.model_, self.classes_ = model, classes
        self.class_count_, self.n_features_in_ = model.tally.totals.copy(), model.schema.n_columns
        self.__dict__.pop("feature_names_in_", None)
        if model.schema.named:
            self.feature_names_in_ = np.array(model.schema.names, object)
        return self

    def _warn(self, *notes: Any) -> Self:
        for note in (note for some in notes for note in some):
            warnings.warn(note, TallyWarning, stacklevel=4)
        return self

    @property
    def schema_(self) -> Schema:
        """Each column's name and kind."""
        return self._fitted().schema

    def _repr_html_(self) -> str:
        return html_of(self.model_) if self.__sklearn_is_fitted__() else estimator_html_repr(self)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
