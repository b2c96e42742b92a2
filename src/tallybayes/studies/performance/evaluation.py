"""How well a model does on rows that it has not seen."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.display import Displayed
from tallybayes.errors import DataError
from tallybayes.messages import Message, Setting
from tallybayes.scoring.decisions import place_of
from tallybayes.scoring.policy import Policy
from tallybayes.studies.performance.coverage import Coverage, study_coverage
from tallybayes.studies.performance.cutoffs import Cutoffs, Ranked, study_cutoffs
from tallybayes.studies.performance.metrics import RunningMetrics, precision_recall, roc_auc
from tallybayes.studies.result import plain
from tallybayes.training.out_of_fold import Tested

FEWEST_ROWS_TO_RANK = 100
"""With fewer, gains and coverage are shown only where costs, a threshold or `sure` are given."""
PROBABLE = Policy()
"""Every row gets its most probable class."""


class Evaluation(Displayed):
    """Held-out predictions and their metrics. Each tested row counts once in each repeat, whatever its weight."""

    def __init__(
        self,
        classes: tuple[Label, ...],
        n_rows: int,
        method: str,
        majority: int,
        n_folds: int = 1,
        kept: float = 1.0,
        policy: Policy = PROBABLE,
    ) -> None:
        """`majority` is the place of the largest class. `kept` is the share of probabilities to hold on to."""
        self.classes, self.n_rows, self.method, self.majority = classes, n_rows, method, majority
        policy.check(classes)
        self.policy = policy
        """What chooses the predicted classes, which the accuracy and the confusion matrix count."""
        self.notes: list[str] = []
        self.by_entity: dict[str, Evaluation] = {}
        """For each column that seems to name an entity, the evaluation on entities that the model has not seen."""
        self._totals, self._kept = RunningMetrics(len(classes), n_folds), kept
        self._pieces: list[Tested] = []

    def add(self, tested: Tested) -> None:
        """Take in more held-out rows, before any result is read."""
        folds = tested.folds if len(self._totals.by_fold) > 1 else None
        chosen = None if self.policy.is_most_probable else self.policy.choose(tested.answers, self.classes)
        self._totals.add(tested.actual, tested.answers, folds, chosen)
        if self._kept < 1:
            chosen = np.random.default_rng(len(self._pieces)).random(len(tested.rows)) < self._kept
            tested = Tested(*(part[chosen] for part in tested))
        self._pieces.append(tested)

    @property
    def tested(self) -> Tested:
        """Every held-out prediction: its row, its fold, the place of its class and its probabilities."""
        if len(self._pieces) > 1:
            self._pieces = [Tested(*map(np.concatenate, zip(*self._pieces, strict=True)))]
        return self._pieces[0]

    @cached_property
    def proba(self) -> np.ndarray:
        """Rows x classes, in row order: the mean where a row was tested more than once, and NaN where never."""
        proba, times = np.zeros((self.n_rows, len(self.classes))), np.zeros(self.n_rows, np.int64)
        for rows, _, _, answers in self._pieces:
            np.add.at(times, rows, 1)
            if times[rows].max(initial=1) == 1:
                proba[rows] = answers
            else:
                np.add.at(proba, rows, answers)
        proba[times == 0] = np.nan
        proba[times > 1] /= times[times > 1, None]
        return proba

    @property
    def predicted(self) -> np.ndarray:
        """Each row's predicted class. A row that was never tested, or is not sure enough, has None."""
        chosen = self.policy.choose(self.proba, self.classes)
        labels, untested = np.array(self.classes)[chosen], ~self.policy.is_sure(self.proba, chosen)
        if untested.any():
            labels = labels.astype(object)
            labels[untested] = None
        return labels

    @property
    def confusion(self) -> np.ndarray:
        """Actual x predicted."""
        return self._totals.confusion

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """Figures over all tested rows. `baseline` is the accuracy of always naming the largest class."""
        metrics: dict[str, Any] = self._totals.metrics()
        metrics["baseline"] = float(self.confusion[self.majority].sum() / self._totals.n_rows)
        metrics["roc_auc"] = roc_auc(self.tested.actual, self.tested.answers)
        if len(self.classes) == 2:
            ranked = self._ranked if metrics["roc_auc"] is not None else None
            metrics["gini"] = ranked and 2 * metrics["roc_auc"] - 1
            metrics["ks"] = ranked and ranked.ks
            metrics["average_precision"] = ranked and ranked.average_precision
        if self.policy.costs is not None:
            costs = self.policy.cost_matrix(self.classes)
            metrics["cost"] = float((self.confusion * costs).sum() / self._totals.n_rows)
            metrics["baseline_cost"] = float(self.constant_costs.min())
        for name in ("accuracy", "log_loss") if len(self.folds["rows"]) > 1 else ():
            metrics[f"{name}_mean"] = float(self.folds[name].mean())
            metrics[f"{name}_std"] = float(self.folds[name].std(ddof=1))
        return metrics

    @property
    def folds(self) -> dict[str, np.ndarray]:
        """The `rows`, `accuracy` and `log_loss` of each fold. Leave-one-out counts as one."""
        return self._totals.fold_metrics()

    @property
    def per_class(self) -> list[dict[str, Any]]:
        """Each class's precision, recall, F1 and tested rows."""
        columns = (self.classes, *(column.tolist() for column in precision_recall(self.confusion)))
        names = ("class", "precision", "recall", "f1", "rows")
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]

    @property
    def constant_costs(self) -> np.ndarray:
        """For each class, the mean cost of a row if it is always the answer."""
        return self.confusion.sum(axis=1) @ self.policy.cost_matrix(self.classes) / self._totals.n_rows

    @property
    def positive(self) -> Label | None:
        """Of two classes, the one that average precision and cut-offs are for: the threshold's, or the rarer."""
        if len(self.classes) != 2:
            return None
        cutoff, counts = self.policy.cutoff(self.classes), self.confusion.sum(axis=1)
        return self.classes[cutoff[0] if cutoff else int(counts[1] <= counts[0])]

    @cached_property
    def _ranked(self) -> Ranked:
        place = self.classes.index(self.positive)
        return Ranked.of(self.tested.actual == place, self.tested.answers[:, place])

    @property
    def has_cutoffs(self) -> bool:
        """Whether there are two classes, and rows of both were tested."""
        return self.metrics.get("ks") is not None

    def cutoffs(self, positive: Label | None = None) -> Cutoffs:
        """Gains, lift and cost against the cut-off on one of two classes, by default `self.positive`."""
        if not self.has_cutoffs:
            raise DataError("Cut-offs need two classes, with tested rows of both.")
        place = place_of(self.positive if positive is None else positive, self.classes)
        ranked, order = self._ranked, [1 - place, place]
        if self.classes[place] != self.positive:
            ranked = Ranked.of(self.tested.actual == place, self.tested.answers[:, place])
        costs = (
            None if self.policy.costs is None else self.policy.cost_matrix(self.classes)[np.ix_(order, order)]
        )
        cutoff = self.policy.cutoff(self.classes)
        threshold = cutoff and (cutoff[1] if cutoff[0] == place else 1 - cutoff[1])
        return study_cutoffs(ranked, self.classes[place], costs, threshold, self._kept < 1)

    def coverage(self) -> Coverage:
        """Accuracy against the share of rows answered, when only the surest are."""
        _, _, actual, proba = self.tested
        chosen = self.policy.choose(proba, self.classes)
        return study_coverage(proba[np.arange(len(chosen)), chosen], chosen == actual, self.policy.sure)

    def wrong_labels(self, n: int | None = None) -> np.ndarray:
        """The places of the rows whose label is not their most probable class, the least probable label first."""
        rows, first = np.unique(self.tested.rows, return_index=True)
        actual, proba = self.tested.actual[first], self.proba[rows]
        of_label = proba[np.arange(len(rows)), actual]
        order = np.argsort(of_label, kind="stable")
        return rows[order[(of_label < proba.max(axis=1))[order]]][:n]

    def decided(self, costs: Any = None, threshold: Any = None, sure: float | None = None) -> Evaluation:
        """The same predictions under other costs or another threshold. Nothing is fitted again."""
        policy, n_folds = Policy(costs, threshold, sure), len(self._totals.by_fold)
        result = Evaluation(self.classes, self.n_rows, self.method, self.majority, n_folds, policy=policy)
        for tested in self._pieces:
            result.add(tested)
        result.notes = list(self.notes)
        result.by_entity = {
            name: other.decided(costs, threshold, sure) for name, other in self.by_entity.items()
        }
        return result

    @property
    def entity_warnings(self) -> list[str]:
        """For each column that seems to name an entity, both accuracies in a sentence."""
        return [
            Message(
                "{name!r} seems to name an entity with several rows, and random folds test on entities that the "
                "model has met. Accuracy is {known:.1%} on those, and {new:.1%} on new ones. To test on new ones "
                "only, say {fix}.",
                name=name,
                known=self.metrics["accuracy"],
                new=other.metrics["accuracy"],
                fix=Setting("groups", name),
            )
            for name, other in self.by_entity.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        """The results as plain data."""
        return {
            "method": self.method,
            "tested": self._totals.n_rows,
            "correct": int(self.confusion.trace()),
            **self.metrics,
            "classes": list(self.classes),
            "confusion": self.confusion.tolist(),
            "per_class": self.per_class,
            "folds": {name: values.tolist() for name, values in self.folds.items()},
            "positive": self.positive,
            "cutoffs": _without_curve(self.cutoffs()) if self.has_cutoffs else None,
            "coverage": _without_curve(self.coverage()),
            "by_entity": {name: other.to_dict() for name, other in self.by_entity.items()},
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        metrics = self._totals.metrics()
        figures = f"accuracy {metrics['accuracy']:.4f}, log loss {metrics['log_loss']:.4f}"
        for name, other in self.by_entity.items():
            figures += f"; accuracy on new {name} {other.metrics['accuracy']:.4f}"
        return f"Evaluation({self.method}: {figures})"


def _without_curve(result: Cutoffs | Coverage) -> dict[str, Any]:
    return {name: value for name, value in plain(result).items() if name != "curve"}
