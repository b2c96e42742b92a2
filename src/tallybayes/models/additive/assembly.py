"""From the fitted smooth terms and naive Bayes to the tables that the model keeps."""

import numpy as np

from tallybayes.models.additive.design import Design
from tallybayes.models.additive.histograms import padded
from tallybayes.models.additive.monotonic import constrained
from tallybayes.models.additive.newton import SmoothFit
from tallybayes.models.additive.task import Task
from tallybayes.models.additive.terms import first_variances
from tallybayes.scoring.description import Axis, Table


def centred(table: Table) -> tuple[Table, np.ndarray]:
    """The table less its mean over the rows, and that mean. So a table that is skipped takes no side."""
    assert table.counts is not None
    rows = table.counts.sum(axis=0).ravel()
    mean = table.scores.reshape(-1, len(rows)) @ rows / rows.sum()
    return table._replace(scores=(table.scores.T - mean).T), mean


class SmoothTables:
    """One table for each feature, then one for each pair, with what an update needs to move them."""

    def __init__(self, task: Task, design: Design, fit: SmoothFit, weight: float, naive: np.ndarray) -> None:
        """`design` is the task's with any differences added. `naive` is scores x the cells of the task's."""
        likelihood, smoother, posterior = design.likelihood, fit.smoother, fit.posterior
        assert posterior is not None
        self.design = design
        self.tables = list[Table]()
        self.curvatures = list[np.ndarray]()
        self.variances = list[np.ndarray]()
        shape = likelihood.n_classes, smoother.cell_starts[-1]
        fitted = smoother.split(likelihood.by_class(weight * fit.tables))
        curvature = smoother.split(np.broadcast_to(posterior.curvature, shape))
        self.bias = fitted[0][:, 0].copy()
        self.constraining: np.ndarray | float = 0.0
        """What the monotonic constraints add to the rows' scores."""

        term_of = {term.axes[0].feature: t for t, term in enumerate(smoother.terms) if len(term.axes) == 1}
        n_columns, is_narrow = len(task.design.features), len(term_of) >= len(task.distinct)
        naive, first = likelihood.by_class(naive), first_variances(design.features) * is_narrow
        for f in range(len(design.features)):
            t, counts = term_of.get(f), design.counts_of(f)
            scores = naive[:, design.starts[f] : design.starts[f + 1]] if f < n_columns else 0 * counts
            scores = scores if t is None else scores + fitted[t]
            if f < n_columns and task.signs[f]:
                scores = self._constrained(f, scores, task.signs[f])
            table = Table((Axis(f),), scores, counts, kind="effect" if f < n_columns else "pair")
            if t is not None:
                self._add(table._replace(errors=posterior.standard_errors(t)), curvature[t], fit.variances[t])
            elif is_narrow or scores.any():
                self._add(table, curvature[0] * counts.sum(axis=0) / counts.sum(), first[f])

        pairs = [t for t, term in enumerate(smoother.terms) if len(term.axes) == 2]
        counted = smoother.split(likelihood.counts(fit.cells, shape[1])) if pairs else []
        for t in pairs:
            term, arrays = smoother.terms[t], (fitted[t], counted[t], posterior.standard_errors(t))
            scores, counts, errors = (array.reshape(-1, *term.shape) for array in arrays)
            self._add(Table(term.axes, scores, counts, errors, "pair"), curvature[t], fit.variances[t])

    def _add(self, table: Table, curvature: np.ndarray, variances: np.ndarray) -> None:
        """The cell of unknown values counts in the mean, and is then dropped: an unknown value scores 0."""
        table, mean = centred(table)
        if len(table.axes) == 1:
            scores, counts, errors = (
                a if a is None else a[:, :-1] for a in (table.scores, table.counts, table.errors)
            )
            assert scores is not None
            table, curvature = Table(table.axes, scores, counts, errors, table.kind), curvature[:, :-1]
        self.tables.append(table)
        self.curvatures.append(curvature)
        self.variances.append(variances)
        self.bias += mean

    def _constrained(self, f: int, scores: np.ndarray, sign: int) -> np.ndarray:
        monotonic, design = scores.copy(), self.design
        monotonic[:, 1:-1] = constrained(scores[:, 1:-1], design.counts_of(f)[:, 1:-1].sum(axis=0), sign)
        self.constraining = (
            self.constraining + padded(design.likelihood.scores_of(monotonic - scores).T)[design.codes[f]]
        )
        return monotonic
