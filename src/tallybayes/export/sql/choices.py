"""CASE expressions that pick a literal by a number's range or by a value."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise

import numpy as np
from sqlglot import exp

from tallybayes.export.sql.engine import Engine, Expression

FLAT, BRANCHES = 12, 4
"""Up to `FLAT` ranges are tried one by one. More are split into `BRANCHES` nested searches."""


def case(
    pairs: Iterable[tuple[Expression, Expression]], default: Expression, on: Expression | None = None
) -> Expression:
    """The result of the first pair whose test holds, or else the default."""
    ifs = [exp.If(this=test, true=result) for test, result in pairs]
    if ifs and on is None and isinstance(default, exp.Case) and default.this is None:
        ifs, default = ifs + default.args["ifs"], default.args["default"]
    return exp.Case(this=on, ifs=ifs, default=default) if ifs else default


def is_null(x: Expression) -> Expression:
    return exp.Is(this=x.copy(), expression=exp.Null())


def n_ranges(results: np.ndarray) -> int:
    """How many runs of equal results there are."""
    return 1 + int(np.count_nonzero(results[1:] != results[:-1]))


def by_range(engine: Engine, x: Expression, edges: np.ndarray, results: np.ndarray) -> Expression:
    """results[i] where x is above edge i - 1 and up to edge i."""
    changes = np.flatnonzero(results[1:] != results[:-1])
    tops, chosen = edges[changes].tolist(), results[[*changes, -1]].tolist()

    def search(first: int, stop: int) -> Expression:
        if stop - first == 1:
            return engine.number(chosen[first])
        n = stop - first if len(chosen) <= FLAT else min(BRANCHES, stop - first)
        *lower, highest = pairwise(first + (stop - first) * i // n for i in range(n + 1))
        tests = (
            (exp.LTE(this=x.copy(), expression=engine.edge(tops[b - 1])), search(a, b)) for a, b in lower
        )
        return case(tests, search(*highest))

    return search(0, len(chosen))


def by_value(
    engine: Engine, x: Expression, values: Sequence[Hashable], results: Sequence[float], default: float
) -> Expression:
    """The result of the value that x equals, or else the default."""
    groups: dict[float, list[Expression]] = {}
    for value, result in zip(values, results, strict=True):
        if result != default:
            groups.setdefault(result, []).append(engine.literal(value))
    if len(groups) > FLAT or all(len(group) == 1 for group in groups.values()):
        pairs = ((value, engine.number(result)) for result, group in groups.items() for value in group)
        return case(pairs, engine.number(default), x.copy())
    tests = (_is_one_of(engine, x.copy(), group) for group in groups.values())
    return case(zip(tests, map(engine.number, groups), strict=True), engine.number(default))


def _is_one_of(engine: Engine, x: Expression, values: list[Expression]) -> Expression:
    if len(values) == 1:
        return exp.EQ(this=x, expression=values[0])
    spelled = [value.sql(engine.dialect) for value in values]  # SQLGlot would give each a line of its own.
    lines = (", ".join(spelled[at : at + FLAT]) for at in range(0, len(spelled), FLAT))
    return exp.In(this=x, expressions=[exp.Var(this=line) for line in lines])
