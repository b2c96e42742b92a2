"""The bins in which a column's drift is measured: about ten for a number, and the common values of a category."""

from dataclasses import replace

import numpy as np

from tallybayes.messages import Message
from tallybayes.scoring.phrases import in_bins, spell_value
from tallybayes.scoring.reference import Reference
from tallybayes.studies.data.baseline import Baseline, Histogram

NUMBER_BINS = 10
FEW_VALUES, MOST_VALUES, RARE = 20, 50, 5
"""A category with more than a few values has its rare ones counted together with the unseen."""


def compared_histograms(baseline: Baseline, reference: Reference | None) -> list[Histogram]:
    """The model's own counts, or the reference's deciles where those tell more."""
    found = {place: _coarsened(histogram) for place, histogram in baseline.histograms.items()}
    for column, (edges, counts) in enumerate(
        zip(reference.edges, reference.numbers, strict=True) if reference else ()
    ):
        held = found.get(("numeric", column))
        if counts.any() and (held is None or np.count_nonzero(held.counts) < np.count_nonzero(counts)):
            found["numeric", column] = Histogram(
                ("numeric", column), edges, None, np.arange(11), np.append(counts, 0)
            )
    return list(found.values())


def _coarsened(histogram: Histogram) -> Histogram:
    counts, missing = histogram.counts, histogram.bins[0]
    joined = np.arange(len(counts))  # Each bin's new bin.
    if histogram.edges is None:
        if len(counts) - 2 > FEW_VALUES:
            is_rare = counts < RARE * counts[counts > 0].min(initial=1.0)
            is_rare[np.argsort(-counts, kind="stable")[MOST_VALUES:]] = True
            is_rare[missing] = False
            joined[is_rare] = len(counts) - 1
    else:
        ordered = np.array(list(dict.fromkeys(histogram.bins[1:].tolist())))
        if len(ordered) > NUMBER_BINS and counts[ordered].any():
            middles = (np.cumsum(counts[ordered]) - counts[ordered] / 2) / counts[ordered].sum()
            tenths = np.minimum(middles * NUMBER_BINS, NUMBER_BINS - 1).astype(int)
            joined[ordered] = ordered[np.searchsorted(tenths, tenths)]
    return replace(histogram, bins=joined[histogram.bins], counts=np.bincount(joined, counts, len(counts)))


def spell_bin(edges: np.ndarray, place: int, is_time: bool = False) -> str:
    """Such as `<= 99.5` or `127.5-154.5`."""
    return spell_value(in_bins("", edges, place, place, is_time))


def bin_labels(histogram: Histogram, is_time: bool) -> list[str]:
    """What each bin holds, in words."""
    labels: list[str] = [""] * len(histogram.counts)
    if histogram.edges is None:
        for value, at in zip(histogram.values or (), histogram.bins[1:].tolist(), strict=True):
            if len(labels[at]) < 100:
                labels[at] += f", {value}" if labels[at] else str(value)
    else:
        edges = histogram.cumulative()[0]
        for place, at in enumerate(dict.fromkeys(histogram.bins[1:].tolist())):
            labels[at] = spell_bin(edges, place, is_time)
    labels[-1] = Message("other values")
    labels[histogram.bins[0]] = labels[histogram.bins[0]] or Message("missing")
    return labels
