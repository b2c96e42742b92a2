"""Several numbers together, as a normal or Student's distribution for each class."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tallybayes.data.batch import LARGEST_NUMBER, Batch
from tallybayes.data.schema import Schema
from tallybayes.scoring.coding import Coder, check_columns, inputs_of, names_of, read_numbers
from tallybayes.scoring.description import JointGaussian
from tallybayes.scoring.features import BLOCKS
from tallybayes.scoring.phrases import Phrase, phrase
from tallybayes.scoring.smoothing import log
from tallybayes.scoring.terms import ColumnTerms, Listing, centred, row_slices

SIMULATED_ROWS = 500


class JointTerm(ColumnTerms):
    """One term."""

    def __init__(self, schema: Schema, part: JointGaussian) -> None:
        check_columns(schema, part.features)
        self.schema, self.part, self.coder = schema, part, Coder(part.features)
        self.n_classes, d = part.means.shape
        self.is_linear = len(part.covariances) == 1 and part.degrees == np.inf
        self.work = 20 + (d if self.is_linear else d * d) // 8
        self.roots = np.broadcast_to(roots := np.linalg.cholesky(part.covariances), (self.n_classes, d, d))
        self.whitening = np.broadcast_to(np.linalg.inv(roots), self.roots.shape)
        """For each class, this turns a point into standard units."""
        self.white_means = np.einsum("kab,kb->ka", self.whitening, part.means)
        self.slopes = np.einsum("kab,ka->kb", self.whitening, self.white_means)
        self.log_heights = np.log(np.diagonal(self.whitening, axis1=1, axis2=2)).sum(axis=1)
        self._half_squares = (self.white_means**2).sum(axis=1, keepdims=True) / 2
        self._with_rows = slice(None) if part.shares.all() else part.shares > 0

    @cached_property
    def names(self) -> list[Phrase]:  # type: ignore[override]
        names = names_of(self.schema, self.part.features)
        columns = tuple(names[f] for f in self.part.inputs.tolist())
        return [phrase("joint", name="" if self.part.cell_values is None else "rank", columns=columns)]

    def _standardised(self, batch: Batch) -> np.ndarray:
        part, features = self.part, self.part.features
        if part.cell_values is not None:
            z = np.append(part.cell_values, np.nan).take(self.coder.cells(batch).take(part.inputs, axis=1))
        else:
            z, blocks = np.empty((batch.n_rows, len(part.inputs))), features.blocks[part.inputs]
            for b in set(blocks.tolist()):
                x, places = read_numbers(batch, BLOCKS[b], features.columns[part.inputs[blocks == b]])
                z[:, slice(None) if len(places) == len(blocks) else blocks == b] = x.take(places, axis=1)
            if np.fmax.reduce(np.abs(z), axis=None, initial=0) > LARGEST_NUMBER:
                batch.check("numeric")
        z -= part.centre
        z[np.isnan(z)] = 0
        with np.errstate(over="ignore"):
            z /= part.scale
        return z.clip(-part.limit, part.limit, out=z)

    def _points(self, z: np.ndarray) -> np.ndarray:
        return z if self.part.projection is None else z @ self.part.projection

    def _deviations(self, points: np.ndarray) -> np.ndarray:
        """Classes x dimensions x rows: each point less the class's mean, in standard units."""
        deviations = self.whitening.reshape(-1, points.shape[1]) @ points.T
        deviations -= self.white_means.reshape(-1, 1)
        return deviations.reshape(self.n_classes, -1, len(points))

    def _log_densities(self, points: np.ndarray) -> np.ndarray:
        """Classes x rows, less what is the same for all classes."""
        if self.is_linear:
            densities = self.slopes @ points.T
            return np.subtract(densities, self._half_squares, out=densities)
        deviations, degrees = self._deviations(points), self.part.degrees
        squares = np.einsum("kar,kar->kr", deviations, deviations)
        if degrees < np.inf:
            squares = (degrees + points.shape[1]) * np.log(1 + squares / degrees)
        return self.log_heights[:, None] - squares / 2

    def _scores(self, log_densities: np.ndarray) -> np.ndarray:
        odds = log_densities - log_densities[self._with_rows].max(axis=0)
        np.exp(odds.clip(-300, 0, out=odds), out=odds)
        odds *= 1 / (self.part.shares @ odds)
        odds += self.part.floor
        np.log(odds, out=odds)
        odds *= self.part.weight * (self.part.shares[:, None] > 0)
        return odds

    def _slices(self, n_rows: int) -> list[slice]:
        return row_slices(n_rows, 16 * self.n_classes * (1 if self.is_linear else self.part.means.shape[1]))

    def points(self, batch: Batch) -> np.ndarray:
        """Rows x dimensions."""
        return self._points(self._standardised(batch))

    def scores_at(self, points: np.ndarray) -> np.ndarray:
        """Classes x rows."""
        slices = self._slices(len(points))
        return np.hstack([self._scores(self._log_densities(points[rows])) for rows in slices])

    def add_to(self, batch: Batch, scores: np.ndarray) -> None:
        points = self.points(batch)
        for rows in self._slices(batch.n_rows):
            scores[rows] += self._scores(self._log_densities(points[rows])).T

    def evidence(self, batch: Batch) -> np.ndarray:
        scores = np.zeros((batch.n_rows, self.n_classes))
        self.add_to(batch, scores)
        return scores[:, None]

    def labels(self, batch: Batch, term: int, rows: np.ndarray) -> Sequence[Phrase]:
        return self.names * len(rows)

    def _shares(self, z: np.ndarray) -> np.ndarray:
        """Classes x rows x inputs, which add up to the scores.

        Moving from the centre to a row changes a class's quadratic form by a sum with one term for each input.
        Those terms are compared with the densest class's, and scaled as the tails and the floor scale their sum.
        What the score has at the centre is shared equally among the inputs that are not there.
        """
        part, points, each = self.part, self._points(z), np.arange(len(z))
        densities, pulls = self._log_densities(points), self.slopes[:, None]
        if not self.is_linear:
            pulls = pulls - points @ (self.whitening.mT @ self.whitening) / 2
        terms = z * (pulls if part.projection is None else pulls @ part.projection.T)
        if part.degrees < np.inf:
            terms *= _slope(densities - self._log_densities(0 * points[:1]), terms.sum(axis=2))
        scores, top = self._scores(densities), (densities + log(part.shares > 0)[:, None]).argmax(axis=0)
        terms -= terms[top, each]
        terms *= (
            _slope(scores - scores[top, each], densities - densities[top, each])
            * (part.shares > 0)[:, None, None]
        )
        takes = (z != 0) | ~z.any(axis=1, keepdims=True)
        return terms + (scores - terms.sum(axis=2))[..., None] * (takes / takes.sum(axis=1, keepdims=True))

    def add_by_column(self, batch: Batch, places: np.ndarray, evidence: np.ndarray) -> None:
        z = self._standardised(batch)
        columns = places[inputs_of(self.schema, self.part.features)[self.part.inputs]]
        for rows in row_slices(len(z), 16 * self.n_classes * z.shape[1]):
            evidence[rows, columns] += self._shares(z[rows]).transpose(1, 2, 0)

    def add_sizes(self, shares: np.ndarray, by_column: np.ndarray) -> dict[str, float]:
        """The training rows are stood in for by seeded draws from the classes' normal distributions."""
        part, random = self.part, np.random.default_rng(0)
        counts = random.multinomial(SIMULATED_ROWS, part.shares / part.shares.sum())
        z = np.vstack(
            [
                m + random.normal(size=(n, len(m))) @ root.T
                for m, root, n in zip(part.means, self.roots, counts, strict=True)
            ]
        )
        terms = self._shares(z if part.projection is None else z @ np.linalg.pinv(part.projection))
        scores = centred(np.concatenate([terms, terms.sum(axis=2, keepdims=True)], axis=2), shares)
        sizes = shares @ np.abs(scores - scores.mean(axis=1, keepdims=True)).mean(axis=1)
        by_column[inputs_of(self.schema, part.features)[part.inputs]] += sizes[:-1]
        return {"deeper": float(sizes[-1])}

    def listings(self) -> list[Listing]:
        part, names = self.part, self.names[0].columns
        dimensions = names if part.projection is None else [f"#{a + 1}" for a in range(part.means.shape[1])]
        settings = {"weight": part.weight, "floor": part.floor, "limit": part.limit, "share": part.shares}
        settings |= {"degrees of freedom": part.degrees} if part.degrees < np.inf else {}
        lines: list[tuple[str, tuple[str, ...], Any]] = [
            (name, (), value) for name, value in settings.items()
        ]
        for j, name in enumerate(names):
            lines += [("centre", (name,), part.centre[j]), ("scale", (name,), part.scale[j])]
            if part.projection is not None:
                lines += [
                    ("loading", (name, to), x) for to, x in zip(dimensions, part.projection[j], strict=True)
                ]
        for a, name in enumerate(dimensions):
            lines.append(("mean", (name,), part.means[:, a]))
            lines += [("covariance", (dimensions[b], name), part.covariances[:, a, b]) for b in range(a + 1)]
        values = np.empty((len(lines), self.n_classes))
        for at, line in enumerate(lines):
            values[at] = line[2]
        labels = [phrase("quantity", name=name, columns=columns) for name, columns, _ in lines]
        return [Listing(self.names[0], "joint gaussian", labels, values)]


def _slope(rise: np.ndarray, run: np.ndarray) -> np.ndarray:
    """rise / run with one more axis, and 1 where the run is too short to tell."""
    return np.divide(rise, run, out=np.ones(rise.shape), where=np.abs(run) > 1e-9)[..., None]
