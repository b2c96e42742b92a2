"""How good some predictions are. The sums grow a batch at a time, so any number of rows can be judged."""

import numpy as np

from tallybayes.compiled import interpretable, kernel
from tallybayes.scoring.effects import STANDARD_ERRORS
from tallybayes.tallies.relevance import mutual_information

SMALLEST_PROBABILITY = 1e-15
"""Log loss takes anything smaller as this, so that one impossible row does not make it infinite."""
CONFIDENCE_BINS = 10

ROWS, RIGHT, LOG_LOSS, SQUARED_ERROR = range(4)
CONFIDENCE = 2


class RunningMetrics:
    """Running sums over tested rows: overall, for each fold, and by confidence."""

    def __init__(self, n_classes: int, n_folds: int = 1) -> None:
        self.confusion = np.zeros((n_classes, n_classes), np.int64)
        """Actual x predicted."""
        self.by_fold = np.zeros((n_folds, 4))
        self.by_confidence = np.zeros((CONFIDENCE_BINS, 3))

    def add(
        self,
        actual: np.ndarray,
        proba: np.ndarray,
        folds: np.ndarray | None = None,
        chosen: np.ndarray | None = None,
    ) -> None:
        """Count rows, given the place of each one's class, its probabilities and its fold.

        `chosen` has the places of the predicted classes, if those are not the most probable.
        """
        folds = np.zeros(len(actual), np.int64) if folds is None else folds
        chosen = np.empty(0, np.int64) if chosen is None else chosen.astype(np.int64)
        assert len(chosen) in (0, len(actual))
        assert proba.shape == (len(actual), len(self.confusion)) == (len(folds), len(self.confusion))
        if len(actual):
            assert 0 <= actual.min() <= actual.max() < len(self.confusion)
            assert 0 <= folds.min() <= folds.max() < len(self.by_fold)
        rows = actual.astype(np.int32), np.ascontiguousarray(proba, np.float64), folds.astype(np.int64)
        _add_rows(*rows, chosen, self.confusion, self.by_fold, self.by_confidence)

    @property
    def n_rows(self) -> int:
        return int(self.by_fold[:, ROWS].sum())

    def metrics(self) -> dict[str, float]:
        """Every figure that follows from the sums."""
        n, right, log_loss, squared = self.by_fold.sum(axis=0).tolist()
        _, recall, f1, support = precision_recall(self.confusion)
        occurs = (support > 0) | self.confusion.any(axis=0)
        gaps = self.by_confidence[:, RIGHT] - self.by_confidence[:, CONFIDENCE]
        return {
            "accuracy": right / n,
            "balanced_accuracy": float(recall[support > 0].mean()),
            "macro_f1": float(f1[occurs].mean()),
            "log_loss": log_loss / n,
            "brier": squared / n / (2 if len(self.confusion) == 2 else 1),
            "calibration_error": float(np.abs(gaps).sum() / n),
            "nmi": normalised_mutual_information(self.confusion),
        }

    def fold_metrics(self) -> dict[str, np.ndarray]:
        """The accuracy and log loss of each fold that has rows."""
        rows, right, log_loss, _ = self.by_fold[self.by_fold[:, ROWS] > 0].T
        return {"rows": rows.astype(np.int64), "accuracy": right / rows, "log_loss": log_loss / rows}


@interpretable
@kernel
def _add_rows(
    actual: np.ndarray,
    proba: np.ndarray,
    folds: np.ndarray,
    chosen: np.ndarray,
    confusion: np.ndarray,
    by_fold: np.ndarray,
    by_confidence: np.ndarray,
) -> None:
    for i in range(len(actual)):
        best, top, squared = 0, proba[i, 0], 0.0
        for k in range(proba.shape[1]):
            best, top = k if proba[i, k] > top else best, max(top, proba[i, k])
            squared += (proba[i, k] - (k == actual[i])) ** 2
        predicted = chosen[i] if len(chosen) else best
        confusion[actual[i], predicted] += 1
        fold, level = folds[i], max(0, min(int(top * CONFIDENCE_BINS), CONFIDENCE_BINS - 1))
        by_fold[fold, ROWS] += 1
        by_fold[fold, RIGHT] += predicted == actual[i]
        by_fold[fold, LOG_LOSS] -= np.log(max(proba[i, actual[i]], SMALLEST_PROBABILITY))
        by_fold[fold, SQUARED_ERROR] += squared
        by_confidence[level, ROWS] += 1
        by_confidence[level, RIGHT] += best == actual[i]
        by_confidence[level, CONFIDENCE] += top


def precision_recall(confusion: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each class's precision, recall, F1 and number of rows. A share of no rows is 0."""
    right, actual, predicted = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    return right / predicted.clip(1), right / actual.clip(1), 2 * right / (actual + predicted).clip(1), actual


def normalised_mutual_information(confusion: np.ndarray) -> float:
    """The mutual information of actual and predicted classes, over the mean of their entropies."""
    shares = [side[side > 0] / side.sum() for side in (confusion.sum(axis=1), confusion.sum(axis=0))]
    entropy = np.mean([-(share * np.log(share)).sum() for share in shares])
    return float(min(mutual_information(confusion) / entropy, 1.0)) if entropy > 0 else 1.0


def roc_auc(actual: np.ndarray, proba: np.ndarray) -> float | None:
    """The chance that a row of a class is given more of it than a row of another, averaged over classes."""
    present = np.flatnonzero(np.bincount(actual, minlength=proba.shape[1]))
    if len(present) < 2:
        return None
    areas = []
    for k in present[proba.shape[1] == 2 :]:
        positive, others = np.sort(proba[actual == k, k]), np.sort(proba[actual != k, k])
        beaten = (
            np.searchsorted(others, positive, "left").sum() + np.searchsorted(others, positive, "right").sum()
        )
        areas.append(beaten / 2 / len(positive) / len(others))
    return float(np.mean(areas))


def wilson_interval(share: float, n: int) -> tuple[float, float]:
    """The 95% interval of a share of `n` rows."""
    z = STANDARD_ERRORS
    middle, reach = share + z * z / (2 * n), z * (share * (1 - share) / n + z * z / (4 * n * n)) ** 0.5
    low, high = (round((middle + side * reach) / (1 + z * z / n), 12) for side in (-1, 1))
    return low, high
