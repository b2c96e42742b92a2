"""The round numbers at which a scorecard may cut a column."""

from collections.abc import Iterator

import numpy as np

CANDIDATES = 50
"""About so many edges are tried in a column."""


def round_edges(ordered: np.ndarray, is_time: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """For sorted numbers: the roundest edge from each quantile to the next, and how many grids are coarser than its.

    A number that lies on an edge belongs to the bin below.

    >>> round_edges(np.array([0, 0, 3, 17.2, 48, 51]))[0].tolist()
    [0.0, 10.0, 20.0, 50.0]
    """
    ordered = ordered[: np.searchsorted(ordered, np.nan)].astype(np.float64)
    if not len(ordered) or ordered[0] == ordered[-1]:
        return np.empty(0), np.empty(0)
    at = np.linspace(0, len(ordered) - 1, CANDIDATES + 1).astype(np.int64)
    common = ordered[at[1:][ordered[at[1:]] == ordered[at[:-1]]]]  # Each can have a bin to itself.
    beside = np.append(np.searchsorted(ordered, common) - 1, np.searchsorted(ordered, common, "right"))
    marks = np.unique(ordered[np.append(at, beside).clip(0, len(ordered) - 1)])
    low, high = marks[:-1], marks[1:]
    grids = np.vstack([*(_period_ends(low) if is_time else ()), _multiples(low, high, is_time), low])
    fits = (low <= grids) & (grids < high)
    # As float32, 0.2 is a little more than 0.2. It would read as lying on that edge, and be scored as above it.
    single = grids[fits].clip(-1e38, 1e38).astype(np.float32).astype(np.float64)
    fits[fits] = (single <= grids[fits]) | (
        ordered.take(np.searchsorted(ordered, single), mode="clip") != single
    )
    fits[-1] = True
    coarser = fits.argmax(axis=0)
    return grids[coarser, np.arange(len(low))] + 0.0, coarser - coarser.min()


def _multiples(low: np.ndarray, high: np.ndarray, is_time: bool) -> np.ndarray:
    """Steps x numbers: each of `low` rounded up to a multiple of ..., 100, 50, 10, 5, 1, 0.5, ..."""
    top = 0 if is_time else int(np.log10(max(abs(low[0]), abs(high[-1])))) + 1
    bottom = int(np.log10((high - low).min())) - 2
    powers = np.repeat(np.arange(min(top, 300), max(bottom, -300) - 1, -1), 2)[1:, None]
    digits = np.where(np.arange(len(powers)) % 2, 5.0, 1.0)[:, None]
    # Dividing by a power of ten gives the float that the decimal is read as. Multiplying by 0.1 does not.
    up, down = digits * 10.0 ** powers.clip(0), 10.0 ** (-powers).clip(0)
    with np.errstate(over="ignore", invalid="ignore"):
        nearest = np.rint(low * down / up)
        return (nearest + (nearest * up / down < low)) * up / down


def _period_ends(days: np.ndarray) -> Iterator[np.ndarray]:
    """The last day of each day's year, and of its month."""
    dates = days.clip(-1e9, 1e9).astype(np.int64).astype("datetime64[D]")
    for period in ("datetime64[Y]", "datetime64[M]"):
        yield (dates.astype(period) + 1).astype("datetime64[D]").astype(np.int64) - 1.0
