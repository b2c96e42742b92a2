"""The arithmetic behind predictions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.schema import Label
from tallybayes.display import Displayed
from tallybayes.errors import OptionError
from tallybayes.scoring.decisions import place_of
from tallybayes.scoring.description import Points
from tallybayes.scoring.linear import LinearTerm
from tallybayes.scoring.phrases import Phrase, phrase
from tallybayes.scoring.scorer import Scorer, softmax
from tallybayes.scoring.terms import Step, difference, numbered

CALIBRATION = phrase("calibration")


@dataclass(frozen=True)
class WorkedRow(Displayed):
    """One prediction, line by line, for checking on paper."""

    classes: tuple[Label, ...]
    prior: Step
    steps: list[Step]
    log_sum: np.ndarray
    """The prior's logarithm plus every step's."""
    proba: np.ndarray
    asides: list[Step]
    """What lies behind a step that is no sum, such as the parents that AODE averages."""
    scale: Points | None = None
    """A scorecard's."""

    @property
    def joint(self) -> np.ndarray:
        """The prior times every factor. It may underflow to zero, which the log sum does not."""
        with np.errstate(over="ignore"):
            return np.exp(self.log_sum)

    @property
    def predicted(self) -> Label:
        return self.classes[int(self.proba.argmax())]

    @property
    def zeros(self) -> list[tuple[Phrase, object]]:
        """Each label and class whose factor is 0."""
        return [
            (step.label, self.classes[k])
            for step in self.steps
            for k in np.flatnonzero(np.isneginf(step.log) & (self.prior.log > -np.inf))
            if step.label.kind != "calibration"
        ]

    @property
    def is_impossible(self) -> bool:
        """Whether every class has a factor of 0."""
        return bool(np.isneginf(self.log_sum).all())

    @property
    def notes(self) -> list[str]:
        """`zeros` and `is_impossible` in English."""
        return [
            f"{label} never occurs in the class {name}, so its factor is 0. An alpha above 0 prevents that."
            for label, name in self.zeros
        ] + ["Every class has a factor of 0, so the row gets the prior."] * self.is_impossible


class Reasons(list[list[tuple[Phrase, float]]], Displayed):
    """A list with each row's reasons: a label, and the log odds that it adds."""


class Explanation(Displayed):
    """Why a model gives some rows their probabilities.

    `softmax(base + evidence.sum(axis=1))` is the model's `predict_proba`. Evidence is a natural logarithm,
    and what counts is its difference between classes. Rows count from 0.
    """

    def __init__(self, scorer: Scorer, batch: Batch, by: str | None = None) -> None:
        """`by` is "column" for one term for each input column, or "term" for the model's terms as they are."""
        description = scorer.description
        if by not in (None, "column", "term"):
            raise OptionError("by must be 'column' or 'term', not {by!r}.", by=by)
        self.batch, self.classes, self.by = batch, description.classes, by or description.view
        self._is_calibrated = description.calibration is not None
        self._prior, self._groups = scorer.prior, scorer.by_column if self.by == "column" else scorer.terms
        self._scale = description.points
        self._reasoning = self._groups if self._scale is None else scorer.terms
        self.base: np.ndarray = scorer.bias.copy()
        """The score of each class before any term: its log prior, and any bias."""
        names = numbered(name for terms in self._groups for name in terms.names)
        position = {name: place for place, name in enumerate(description.schema.names)}
        self._order = sorted(range(len(names)), key=lambda term: position.get(names[term], len(position)))
        self.terms: list[str] = [names[term] for term in self._order] + [CALIBRATION] * self._is_calibrated
        """The name of each term, with the columns in the table's order."""
        self._joint = scorer.joint(batch)
        self.scores: np.ndarray = scorer.calibrate(self._joint.copy())
        self.proba: np.ndarray = softmax(self.scores)
        """Rows x classes."""

    @cached_property
    def evidence(self) -> np.ndarray:
        """Rows x terms x classes. A row that is impossible in every class has none, and so gets the prior."""
        parts = [terms.evidence(self.batch) for terms in self._groups]
        if len(parts) != 1:
            parts = [np.concatenate([np.empty((self.batch.n_rows, 0, len(self.classes))), *parts], axis=1)]
        evidence = parts[0] if self._order == sorted(self._order) else parts[0][:, self._order]
        is_impossible = self._joint.max(axis=1) == -np.inf
        evidence[is_impossible] = 0
        if not self._is_calibrated:
            return evidence
        joint = np.where(is_impossible[:, None], self.base, self._joint)
        return np.concatenate([evidence, difference(self.scores, joint)[:, None]], axis=1)

    def labels(self, row: int) -> list[Phrase]:
        """What each term sees in a row, such as `Glucose 127.5-154.5` or `Sex = female and Pclass = 3`."""
        one = self._row(row)
        labels = [terms.label(one, t) for terms in self._groups for t in range(len(terms.names))]
        return [labels[term] for term in self._order] + [CALIBRATION] * self._is_calibrated

    def words(self, row: int) -> dict[str, np.ndarray]:
        """The evidence of each known word or sparse column in a row, for each class.

        Where several columns hold words, each word has its column's name before it.
        """
        one, schema = self._row(row), self.batch.schema
        found = [
            (terms.names[0], terms.words(one)) for terms in self._groups if isinstance(terms, LinearTerm)
        ]
        if schema.width("text") + bool(schema.width("count")) + bool(schema.width("binary")) > 1:
            return {f"{name}: {word}": log for name, words in found for word, log in words.items()}
        return {word: log for _, words in found for word, log in words.items()}

    def worked(self, row: int) -> WorkedRow:
        """Every factor of one row, with where it comes from."""
        one, log_sum = self._row(row), self._joint[row]
        by_term = [steps for terms in self._groups for steps in terms.steps(one)]
        steps = [step for term in self._order for step in by_term[term]]
        if self._is_calibrated and not np.isneginf(log_sum).all():
            steps.append(Step(CALIBRATION, difference(self.scores[row], log_sum)))
            log_sum = self.scores[row]
        asides = [step for terms in self._groups for step in terms.asides(one)]
        return WorkedRow(
            self.classes, self._prior, steps, log_sum.copy(), self.proba[row], asides, self._scale
        )

    def reasons(self, n: int = 3, chosen: np.ndarray | None = None, *, toward: Any = None) -> Reasons:
        """For each row, up to `n` terms or words that most favour a class over the most probable of the others.

        Each comes with the log odds that it adds. The class is the predicted one, unless `toward` names one for
        all rows, or `chosen` gives each row's by its place.

        A scorecard's reasons are the points that a row lost, against each column's best line. Toward its good
        class, they are the points gained over the worst line.
        """
        if not isinstance(n, int | np.integer) or n < 0:
            raise OptionError("n must be a whole number of at least 0, not {n!r}.", n=n)
        if toward is not None:
            chosen = np.full(self.batch.n_rows, place_of(toward, self.classes))
        elif self._scale is not None:
            chosen = np.full(self.batch.n_rows, 1 - self._scale.favoured)
        winner = self.proba.argmax(axis=1) if chosen is None else chosen
        others = self.scores.clip(-1e300) - 1e301 * np.isneginf(self.base)
        others[np.arange(len(winner)), winner] = -np.inf
        found = [terms.reasons(self.batch, winner, others.argmax(axis=1), n) for terms in self._reasoning]
        if not found:
            return Reasons([] for _ in winner)
        strengths, labels = (np.hstack(side) for side in zip(*found, strict=True))
        if len(found) > 1:
            order = np.argsort(-strengths, axis=1, kind="stable")[:, :n]
            strengths, labels = np.take_along_axis(strengths, order, 1), np.take_along_axis(labels, order, 1)
        favours = strengths > 0
        reasons = list(zip(labels[favours].tolist(), strengths[favours].tolist(), strict=True))
        stops = favours.sum(axis=1).cumsum().tolist()
        return Reasons(reasons[start:stop] for start, stop in zip([0, *stops], stops, strict=False))

    def __repr__(self) -> str:
        return f"Explanation({self.batch.n_rows} rows, {len(self.terms)} terms, {len(self.classes)} classes)"

    def _row(self, row: int) -> Batch:
        if not -self.batch.n_rows <= row < self.batch.n_rows:
            raise IndexError(f"There is no row {row}: these {self.batch.n_rows} rows count from 0.")
        place = row % self.batch.n_rows
        return self.batch[place : place + 1]
