"""From scores to probabilities, as a graph: rows that no class can have, calibration, and the softmax."""

from collections.abc import Sequence

import numpy as np

from tallybayes.export.graph import (
    IMPOSSIBLE,
    Node,
    absolute,
    apply,
    bin_of,
    clip,
    equal,
    exp,
    lookup,
    stack,
    where,
)
from tallybayes.scoring.calibration import LARGEST_LOG_ODDS, Calibration, OneAgainstRest, Platt, Temperature
from tallybayes.scoring.description import Description

POSSIBLE = IMPOSSIBLE / 10
"""A score above this has no factor of 0 in it."""


def calibrated(description: Description, scores: Node, has_zeros: bool) -> Node:
    """Scores whose softmax is the model's probability. `has_zeros` says that some factor can be 0."""
    classes, calibration = description.classes, description.calibration
    if has_zeros:
        is_possible = scores.largest().named("highest score") > POSSIBLE
        scores = where(is_possible, scores, description.bias).named("score or prior", classes)
    if calibration is None:
        return scores
    adjusted = _adjusted(calibration, scores, classes)
    if has_zeros:
        adjusted = where(scores > POSSIBLE, adjusted, IMPOSSIBLE)
    return adjusted.named("calibrated", classes)


def softmax(scores: Node, highest: Node, classes: Sequence[object]) -> Node:
    odds = exp((scores - highest).named("gap", classes)).named("odds", classes)
    return odds / odds.sum().named("all odds")


def _adjusted(calibration: Calibration, scores: Node, classes: Sequence[object]) -> Node:
    best = scores.argmax().named("best before calibration")
    gaps = clip(scores - best.args[1], -1e140).named("uncalibrated", classes)
    if isinstance(calibration, Temperature):
        return _softened(gaps, calibration.knee) / float(calibration.temperature)
    assert isinstance(calibration, OneAgainstRest)
    # The best class's rivals are summed apart, so that its log odds keep their digits.
    is_best, each = equal(best, np.arange(len(classes))), exp(gaps).named("uncalibrated odds", classes)
    rivals, total = where(is_best, IMPOSSIBLE, gaps).named("rival", classes), each.sum().named("total")
    second = rivals.largest().named("best rival")
    all_rivals = second + apply("log", exp((rivals - second).named("rival gap", classes)).sum())
    rest = where(is_best, all_rivals.named("all rivals"), apply("log", clip(total - each, 1.0)))
    odds = clip(gaps - rest, -LARGEST_LOG_ODDS, LARGEST_LOG_ODDS).named("log odds", classes)
    curve_of = _platt if isinstance(calibration, Platt) else _isotonic
    return stack(
        [
            curve_of(calibration.curves[label], odds[k], label)
            if label in calibration.curves
            else gaps[k] - apply("log", total)
            for k, label in enumerate(calibration.classes)
        ]
    )


def _softened(odds: Node, knee: float) -> Node:
    """knee * asinh(odds / knee), in functions that every engine has."""
    if knee == np.inf:
        return odds
    ratio = odds / float(knee)
    size = apply("log", absolute(ratio) + apply("sqrt", apply("square", ratio) + 1.0))
    return size * where(ratio > 0.0, float(knee), -float(knee))


def _platt(curve: np.ndarray, odds: Node, label: object) -> Node:
    line = (_softened(odds, curve[2]) * curve[0] + curve[1]).named(f"platt {label}")
    return clip(line, high=0.0) - apply("log", exp(absolute(line) * -1.0) + 1.0)


def _isotonic(curve: np.ndarray, odds: Node, label: object) -> Node:
    xs, ys = curve
    slopes = np.divide(np.diff(ys), np.diff(xs), out=np.zeros(len(xs) - 1), where=np.diff(xs) > 0)
    segment = bin_of(odds, xs).named(f"isotonic segment {label}")
    start, height = (lookup(segment, np.concatenate([ends[:1], ends[:1], ends])) for ends in (xs, ys))
    p = (height + (odds - start) * lookup(segment, np.pad(slopes, (2, 1)))).named(f"isotonic {label}")
    return where(p > 0.0, apply("log", p), IMPOSSIBLE)
