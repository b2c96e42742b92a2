"""How far new rows have moved from a model's training rows, column by column and in the score."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, get_args

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.schema import Block
from tallybayes.data.source import Source
from tallybayes.errors import DataError
from tallybayes.messages import Message
from tallybayes.scoring.vectors import amounts_of
from tallybayes.studies.data.baseline import UNKNOWN_SHARES, Baseline, Histogram, Means, Words
from tallybayes.studies.data.drift_bins import bin_labels, compared_histograms, spell_bin
from tallybayes.studies.data.input_check import commonest
from tallybayes.studies.data.psi import chance_psi, critical_z, normal_psi, poisson_psi, psi
from tallybayes.studies.data.reference import count_scores
from tallybayes.studies.result import Result
from tallybayes.tallies.moments import MomentCounter, Moments
from tallybayes.tallies.statistic import Groups
from tallybayes.training.executor import Executor
from tallybayes.training.model import Model
from tallybayes.training.predicting import predict_batch

Level = Literal["stable", "chance", "shifted", "moved"]
LEVELS: tuple[Level, ...] = ("moved", "shifted", "chance", "stable")
SHIFTED, MOVED = 0.1, 0.25
"""The usual limits of PSI."""
KURTOSIS = 300
"""Moments do not tell how heavy a column's tails are, so a change of variance must be beyond chance for heavy ones."""


@dataclass(frozen=True)
class Shift:
    """One column, or the score, in training and now."""

    name: str
    psi: float | None
    """None for a text column of a model without a reference."""
    chance: float | None
    """The PSI that chance alone can give, with so many rows."""
    level: Level | None
    """`chance` is a PSI of 0.1 or more that is still below `chance`."""
    method: Literal["bins", "moments", "words"] = "bins"
    bins: Sequence[str] = ()
    before: Sequence[float] = ()
    """Each bin's share of the training rows. From moments: the mean, and a number's standard deviation."""
    now: Sequence[float] = ()
    missing_before: float | None = None
    missing_now: float | None = None
    unseen: float | None = None
    """The share of cells whose value the model does not know, or the share of such words."""
    examples: Sequence[str] = ()
    """The commonest of those."""


@dataclass(frozen=True)
class Drift(Result):
    """The population stability index (PSI) of some rows against the training rows. Below 0.1 is stable."""

    rows: int
    columns: dict[str, float]
    """Each column's PSI, the worst first. Those that chance may explain come after those that it cannot."""
    score: float | None
    """The PSI of the predictions. None if the model holds no record of its predictions in training."""
    shifts: list[Shift]
    """The details of each column."""
    score_shift: Shift | None
    not_compared: list[str]
    """The columns of which the model holds nothing to compare."""


def drift(model: Model, source: Source, executor: Executor) -> Drift:
    """Compare a source with what a model holds of its training rows, in one pass."""
    baseline = Baseline.of(model)
    histograms = compared_histograms(baseline, model.reference)
    counted = executor.total(source, partial(_count, model, histograms))
    if not counted.sums["rows"]:
        raise DataError("There are no rows to compare.")
    z = critical_z(baseline.n_used + 1)
    shifts = [_binned(baseline, histogram, counted, z) for histogram in histograms]
    shifts += _texts(model, counted, z)
    done = {shift.name for shift in shifts}
    for at, means in enumerate(baseline.means):
        shifts += [one for one in _by_moments(baseline, means, counted, at, z) if one.name not in done]
    shifts.sort(key=lambda shift: (LEVELS.index(shift.level or "stable"), -(shift.psi or 0)))
    score, done = _score(model, counted, z), {shift.name for shift in shifts}
    names = (name for block in get_args(Block) for name in model.schema.features(block))
    return Drift(
        counted.sums["rows"],
        {shift.name: shift.psi for shift in shifts if shift.psi is not None},
        score.psi if score else None,
        shifts,
        score,
        [name for name in names if name not in done],
    )


@dataclass
class _Counted:
    """What has been counted of the new rows."""

    sums: dict[Any, Any]
    unseen: dict[Any, Counter[str]] = field(default_factory=dict)

    def __add__(self, other: _Counted) -> _Counted:
        return _Counted(
            {key: value + other.sums[key] for key, value in self.sums.items()},
            {key: commonest(values + other.unseen[key]) for key, values in self.unseen.items()},
        )

    def examples(self, key: Any) -> list[str]:
        return [value for value, _ in self.unseen.get(key, Counter()).most_common(5)]


def _count(model: Model, histograms: Sequence[Histogram], batch: Batch) -> _Counted:
    counted, baseline = _Counted({"rows": batch.n_rows}), Baseline.of(model)
    log_proba = predict_batch(model, batch, "log_proba")  # This also refuses cells that cannot be scored.
    if model.reference is not None:
        counted.sums["score"] = count_scores(log_proba, model.reference.score_edges)
    for histogram in histograms:
        cells, place = histogram.cells(batch), histogram.place
        counted.sums[place] = np.append(histogram.count(cells), [(cells == 0).sum(), (cells < 0).sum()])
        if place[0] == "category" and batch.category is not None:
            codes, counts = np.unique(batch.category.codes[cells < 0, place[1]], return_counts=True)
            values = [str(batch.category.levels[place[1]][code]) for code in codes.tolist()]
            counted.unseen[place] = commonest(Counter(dict(zip(values, counts.tolist(), strict=True))))
    for term in baseline.texts:
        words = Words.of(term, batch)
        counts = np.bincount(words.words[~words.is_known], minlength=len(words.vocabulary))
        counted.sums[term.names[0]] = np.append(words.histogram(), [len(words.words), counts.sum()])
        counts *= words.vocabulary.orders() == 1
        top = np.argsort(-counts, kind="stable")[: min(20, np.count_nonzero(counts))]
        counted.unseen[term.names[0]] = Counter(
            dict(zip(words.vocabulary.spelled(top), counts[top].tolist(), strict=True))
        )
    everyone = Groups(
        np.zeros(batch.n_rows, np.int32), np.ones(batch.n_rows), np.array([float(batch.n_rows)])
    )
    for at, means in enumerate(baseline.means):
        numbers = batch.numeric
        if means.source is not None:
            numbers = means.source.rows(batch)
            amounts = amounts_of(numbers.values[numbers.entries], means.source.cut)
            numbers = numbers.with_values(amounts.astype(np.float64))
        counted.sums[at] = MomentCounter().count(replace(batch, numeric=numbers), everyone)
    return counted


def _level(index: float, chance: float) -> Level:
    if index < SHIFTED:
        return "stable"
    return "chance" if index <= chance else "shifted" if index < MOVED else "moved"


def _compared(
    name: str, bins: Sequence[str], old: np.ndarray, new: np.ndarray, z: float, **more: Any
) -> Shift:
    """The shift between two histograms. Bins that are empty in both are left out."""
    used = np.flatnonzero(old + new)
    old, new = old[used], new[used]
    old = old / old[old > 0].min(initial=1.0)  # Whatever the weights' unit, a bin with weight has a row.
    index, chance = float(psi(old, new)), float(chance_psi(old, new, z))
    shares = {"before": (old / old.sum()).tolist(), "now": (new / new.sum()).tolist()}
    return Shift(
        name, index, chance, _level(index, chance), bins=[bins[at] for at in used.tolist()], **shares, **more
    )


def _binned(baseline: Baseline, histogram: Histogram, counted: _Counted, z: float) -> Shift:
    name, sums, n_rows = baseline.name(histogram.place), counted.sums[histogram.place], counted.sums["rows"]
    return _compared(
        name,
        bin_labels(histogram, baseline.schema.is_time(name)),
        histogram.counts,
        sums[:-2],
        z,
        missing_before=histogram.missing,
        missing_now=float(sums[-2] / n_rows),
        unseen=float(sums[-1] / n_rows) if histogram.edges is None else None,
        examples=counted.examples(histogram.place),
    )


def _texts(model: Model, counted: _Counted, z: float) -> Iterator[Shift]:
    labels = [
        Message("missing"),
        "0%",
        *(f"<= {edge:.0%}" for edge in UNKNOWN_SHARES[1:]),
        f"> {UNKNOWN_SHARES[-1]:.0%}",
    ]
    for term in Baseline.of(model).texts:
        name, sums = term.names[0], counted.sums[term.names[0]]
        shift = Shift(name, None, None, None)
        if model.reference is not None and len(model.reference.texts):
            old = model.reference.texts[model.schema.features("text").index(name)]
            shift = _compared(name, labels, old, sums[:-2], z, missing_before=float(old[0] / old.sum()))
        yield replace(
            shift,
            method="words",
            missing_now=float(sums[0] / counted.sums["rows"]),
            unseen=float(sums[-1] / max(sums[-2], 1)),
            examples=counted.examples(name),
        )


def _score(model: Model, counted: _Counted, z: float) -> Shift | None:
    if model.reference is None or not len(model.reference.scores):
        return None
    name, labels = "predicted", list(map(str, model.classes))
    if len(edges := model.reference.score_edges):
        name = f"logit P({labels[1]})"
        if edges.max() < 6 and edges.min() > -30:  # Beyond that, the probabilities would all read alike.
            name, edges = f"P({labels[1]})", 1 / (1 + np.exp(-edges))
        edges = np.array([float(f"{edge:.3g}") for edge in edges])
        labels = [spell_bin(edges, at) for at in range(len(edges) + 1)]
    return _compared(name, labels, model.reference.scores, counted.sums["score"], z)


def _by_moments(baseline: Baseline, old: Means, counted: _Counted, at: int, z: float) -> Iterator[Shift]:
    """The PSI of two normal, Poisson or Bernoulli distributions with the old and the new moments."""
    moments: Moments = counted.sums[at]
    block = "numeric" if old.source is None else old.source.block
    n_rows, n, mean = counted.sums["rows"], moments.count[0, old.columns], moments.mean[0, old.columns]
    variance = moments.squares[0, old.columns] / (n - 1).clip(1)
    inverse = 1 / old.rows.clip(1) + 1 / n.clip(1)
    if old.variances is not None:
        scale = np.where(
            old.variances > 0, old.variances, np.maximum(variance, (mean - old.means) ** 2)
        ).clip(1e-300)
        ratio = np.where((n > 1) & (old.variances > 0), variance / scale, 1).clip(1e-4, 1e4)
        shift = np.where((n > 0) & ~np.isclose(mean, old.means, 1e-7, 0), mean - old.means, 0) / np.sqrt(
            scale
        )
        shift, noise = shift.clip(-100, 100), z * np.sqrt(inverse * ratio.clip(1))
        ratio_noise = np.where(
            variance > 0, np.exp((z * np.sqrt((KURTOSIS - 1) * inverse)).clip(max=20)), 1e5
        )
        index = normal_psi(shift, ratio)
        chance = np.where(np.abs(shift) > noise, normal_psi(noise, ratio**0), normal_psi(noise, ratio_noise))
        before, now = np.c_[old.means, np.sqrt(old.variances)], np.c_[mean, np.sqrt(variance)]
        gaps = np.c_[old.rows, (baseline.n_rows - old.rows).clip(0).round(9)], np.c_[n, n_rows - n]
        index, chance = index + psi(*gaps), chance + chance_psi(*gaps, z)
    else:
        before, now = old.means[:, None], mean[:, None]
        if block == "binary":
            index = psi(np.c_[before, 1 - before] * baseline.n_rows, np.c_[now, 1 - now] * n_rows)
        else:
            least = np.maximum(old.means, mean).clip(1e-300, 0.5 / n_rows)
            index = poisson_psi(old.means.clip(least), mean.clip(least))
        chance = z**2 * inverse * (variance / mean.clip(1e-300)).clip(1)
    for j, column in enumerate(old.columns.tolist()):
        yield Shift(
            baseline.name((block, column)),
            float(index[j]),
            float(chance[j]),
            _level(index[j], chance[j]),
            "moments",
            before=before[j].tolist(),
            now=now[j].tolist(),
            missing_before=None if old.source else max(0.0, round(1 - old.rows[j] / baseline.n_rows, 9)),
            missing_now=None if old.source else float(1 - n[j] / n_rows),
        )
