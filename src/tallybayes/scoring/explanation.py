"""The arithmetic behind predictions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.display import html_of
from tallybayes.models.model import Model
from tallybayes.scoring.terms import Step, difference

CALIBRATION = "calibration"


@dataclass(frozen=True)
class WorkedRow:
    """One prediction, line by line, for checking on paper."""

    classes: tuple[object, ...]
    prior: Step
    steps: list[Step]
    log_sum: np.ndarray
    """The prior's logarithm plus every step's."""
    proba: np.ndarray
    notes: list[str]
    asides: list[Step]
    """What lies behind a step that is no sum, such as the parents that AODE averages."""

    @property
    def joint(self) -> np.ndarray:
        """The prior times every factor. It may underflow to zero, which the log sum does not."""
        with np.errstate(over="ignore"):
            return np.exp(self.log_sum)

    @property
    def predicted(self) -> object:
        return self.classes[int(self.proba.argmax())]


class Explanation:
    """Why a model gives some rows their probabilities.

    `softmax(base + evidence.sum(axis=1))` is the model's `predict_proba`. Evidence is a natural logarithm,
    and what counts is its difference between classes. Rows count from 0.
    """

    def __init__(self, model: Model, batch: Batch) -> None:
        self.model, self.batch, self._scorer = model, batch, model.scorer
        self.classes = model.classes
        self.base: np.ndarray = self._scorer.prior.log.copy()
        """The score of each class before any term: its log prior."""
        names = [name for terms in self._scorer.terms for name in terms.names]
        position = {name: at for at, column in enumerate(model.schema.columns) for name in column.names}
        self._order = sorted(range(len(names)), key=lambda term: position.get(names[term], len(position)))
        self.terms: list[str] = [names[term] for term in self._order]
        """The name of each term, with the columns in the table's order."""
        if self._scorer.calibration is not None:
            self.terms.append(CALIBRATION)
        self.proba: np.ndarray = self._scorer.proba(batch)
        """Rows x classes."""

    @cached_property
    def evidence(self) -> np.ndarray:
        """Rows x terms x classes. A row that is impossible in every class has none, and so gets the prior."""
        parts = [terms.evidence(self.batch) for terms in self._scorer.terms]
        if len(parts) != 1:
            parts = [np.concatenate([np.empty((self.batch.n_rows, 0, len(self.classes))), *parts], axis=1)]
        evidence = parts[0] if self._order == sorted(self._order) else parts[0][:, self._order]
        joint = self._scorer.joint(self.batch)
        is_impossible = np.isneginf(joint).all(axis=1)
        evidence[is_impossible], joint[is_impossible] = 0, self.base
        if self._scorer.calibration is None:
            return evidence
        return np.concatenate([evidence, difference(self._scorer.scores(self.batch), joint)[:, None]], axis=1)

    def labels(self, row: int) -> list[str]:
        """What each term sees in a row, such as `Glucose 127.5-154.5` or `Sex = female and Pclass = 3`."""
        one, first = self._row(row), np.zeros(1, np.int64)
        labels = [
            terms.labels(one, t, first)[0] for terms in self._scorer.terms for t in range(len(terms.names))
        ]
        return [labels[term] for term in self._order] + self.terms[len(labels) :]

    def words(self, row: int) -> dict[str, np.ndarray]:
        """The evidence of each known word or sparse column in a row, for each class.

        Where several columns hold words, each word has its column's name before it.
        """
        found = [
            (terms.names[0], words) for terms in self._scorer.terms if (words := terms.words(self._row(row)))
        ]
        schema = self.model.schema
        if schema.width("text") + bool(schema.width("count")) + bool(schema.width("binary")) > 1:
            return {f"{name}: {word}": log for name, words in found for word, log in words.items()}
        return {word: log for _, words in found for word, log in words.items()}

    def worked(self, row: int) -> WorkedRow:
        """Every factor of one row, with where it comes from."""
        one = self._row(row)
        by_term = [steps for terms in self._scorer.terms for steps in terms.steps(one)]
        steps = [step for term in self._order for step in by_term[term]]
        log_sum = self._scorer.joint(one)[0]
        notes = [
            f"{step.label} never occurs in the class {label}, so its factor is 0. An alpha above 0 prevents that."
            for step in steps
            for label, log, prior in zip(self.classes, step.log, self.base, strict=True)
            if log == -np.inf and prior > -np.inf
        ]
        if np.isneginf(log_sum).all():
            notes.append("Every class has a factor of 0, so the row gets the prior.")
        elif self._scorer.calibration is not None:
            calibrated = self._scorer.scores(one)[0]
            steps.append(Step(CALIBRATION, difference(calibrated, log_sum)))
            log_sum = calibrated
        asides = [step for terms in self._scorer.terms for step in terms.asides(one)]
        return WorkedRow(self.classes, self._scorer.prior, steps, log_sum, self.proba[row], notes, asides)

    def reasons(self, n: int = 3, chosen: np.ndarray | None = None) -> list[list[tuple[str, float]]]:
        """For each row, up to `n` terms or words that most favour its class over the next most probable.

        Each comes with the log odds that it adds. `chosen` gives each row's class by its place, if that
        is not simply the most probable one.
        """
        winner = self.proba.argmax(axis=1) if chosen is None else chosen
        others = self._scorer.scores(self.batch).clip(-1e300) - 1e301 * np.isneginf(self.base)
        others[np.arange(len(winner)), winner] = -np.inf
        found = [terms.reasons(self.batch, winner, others.argmax(axis=1), n) for terms in self._scorer.terms]
        if not found:
            return [[] for _ in winner]
        strengths, labels = (np.hstack(side) for side in zip(*found, strict=True))
        order = np.argsort(-strengths, axis=1, kind="stable")[:, :n]
        strengths, labels = np.take_along_axis(strengths, order, 1), np.take_along_axis(labels, order, 1)
        return [
            [(label, strength) for label, strength in zip(*row, strict=True) if strength > 0]
            for row in zip(labels.tolist(), strengths.tolist(), strict=True)
        ]

    def _repr_html_(self) -> str:
        return html_of(self)

    def __repr__(self) -> str:
        return f"Explanation({self.batch.n_rows} rows, {len(self.terms)} terms, {len(self.classes)} classes)"

    def _row(self, row: int) -> Batch:
        if not -self.batch.n_rows <= row < self.batch.n_rows:
            raise IndexError(f"There is no row {row}: these {self.batch.n_rows} rows count from 0.")
        place = row % self.batch.n_rows
        return self.batch[place : place + 1]
