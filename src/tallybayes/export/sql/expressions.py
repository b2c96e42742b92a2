"""Each node of a graph as SQL: one expression for each of its numbers."""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from functools import reduce
from typing import Any

import numpy as np
from sqlglot import exp

from tallybayes.export.graph import SKIP, Node, walk
from tallybayes.export.inputs import Input
from tallybayes.export.sql.choices import FLAT, by_range, by_value, case, is_null, n_ranges
from tallybayes.export.sql.engine import MOST_JOINS, Engine, Expression
from tallybayes.export.sql.steps import Lookup, Steps, column

Scalar = Any
"""An expression, or a Python number where the value is the same for every row."""

NAMED_TERMS = 300
"""Up to this many numbers, each term of a sum gets a column and so a name."""
HASHED_VALUES = 100
"""DuckDB finds a text among more than this many faster as an ENUM."""

FUNCTIONS: dict[str, tuple[Callable[..., float], type[exp.Func]]] = {
    "exp": (math.exp, exp.Exp),
    "log": (lambda x: math.log(x) if x > 0 else 0.0, exp.Ln),  # A CASE around it keeps it from 0.
    "sqrt": (math.sqrt, exp.Sqrt),
    "floor": (lambda x: x // 1, exp.Floor),
}
COMPARISONS = {"greater": (operator.gt, exp.GT), "equal": (operator.eq, exp.EQ)}
TESTS = ("missing", *COMPARISONS)
"""Some databases cannot hold their results in a column."""


def is_constant(x: Scalar) -> bool:
    return not isinstance(x, Expression)


class Translator:
    """Translates some outputs. A value that is needed twice becomes a column of an earlier step."""

    def __init__(self, engine: Engine, steps: Steps, alias: str, outputs: Sequence[Node]) -> None:
        self.engine, self.steps, self.alias = engine, steps, alias
        self.inputs: dict[str, Input] = {}
        """By the names of their columns in the first step."""
        nodes = list(walk(outputs))
        self._uses = Counter([*outputs, *(arg for node in nodes for arg in node.args)])
        self._is_crowded = sum(node.op == "lookup" and not node.is_integer for node in nodes) > NAMED_TERMS
        """Whether there are so many tables, as in AODE, that a column for each would pass the limit."""
        self._scalars: dict[Node, list[Scalar]] = {}
        spaced = {node.args[0] for node in nodes if node.op == "code" and " " in "".join(node.data.known)}
        for node in sorted((node for node in nodes if node.op == "input"), key=lambda node: node.data.place):
            read = engine.read(node.data, column(node.data.name, alias), node in spaced)
            self._scalars[node] = [steps.define(node.name, read, reads_table=True)]
            self.inputs[self._scalars[node][0].name] = node.data

    def scalars(self, node: Node) -> list[Scalar]:
        if node not in self._scalars:
            self._scalars[node] = self._translate(node)
            if self._uses[node] > 1 and node.op not in TESTS:
                self.columns(node)
        return self._scalars[node]

    def columns(self, node: Node) -> list[Scalar]:
        """A node's numbers as columns or constants, which can be repeated at no cost."""
        scalars = self.scalars(node)
        for at, x in enumerate(scalars):
            if not (is_constant(x) or (isinstance(x, exp.Column) and not x.table)):
                label = node.labels[at] if node.labels else at + 1 if node.width > 1 else ""
                scalars[at] = self.steps.define(f"{node.name} {label}", x)
        return scalars

    def sql(self, x: Scalar) -> Expression:
        return self.engine.number(x) if is_constant(x) else x.copy() if isinstance(x, exp.Column) else x

    def by_argmax(self, node: Node, results: Sequence[object]) -> Scalar:
        """The result that belongs to the first of the largest numbers."""
        xs, highest = map(self.columns, node.args)
        pairs = ((self.sql(x), self.engine.literal(one)) for x, one in zip(xs[:-1], results, strict=False))
        return case(pairs, self.engine.literal(results[-1]), self.sql(highest[0]))

    def _translate(self, node: Node) -> list[Scalar]:
        match node.op, node.args:
            case "constant", _:
                return node.data.tolist()
            case "stack", args:
                return [self.scalars(arg)[0] for arg in args]
            case "dot", [x]:
                is_repeated = (np.count_nonzero(node.data, axis=1) > 1).any()
                xs = self.columns(x) if is_repeated else self.scalars(x)
                return [self._sum(map(self._product, xs, weights)) for weights in node.data.T.tolist()]
            case "largest", [x]:
                return [self._extreme(exp.Greatest, self.columns(x))]
            case "argmax", [x, _]:
                return [self.by_argmax(node, range(x.width))]
            case "bin", _:
                return [self._by_bin(node, np.arange(len(node.data) + 2))]
            case "code", _:
                return [self._by_code(node, np.arange(node.data.unseen + 1))]
            case "lookup", [index]:
                return self._lookup(node, index)
        by_arg = [
            self.columns(arg) if self._needs_column(node, arg) else self.scalars(arg) for arg in node.args
        ]
        return [self._each(node, *(xs[at % len(xs)] for xs in by_arg)) for at in range(node.width)]

    def _needs_column(self, node: Node, arg: Node) -> bool:
        """Whether an argument would be repeated, or is a term whose name helps the reader."""
        if arg.op in TESTS:
            return False
        if arg.width < node.width or (node.op in TESTS and self._uses[node] > 1):
            return True
        is_short_sum = node.op == "add" and len(node.args) * node.width <= NAMED_TERMS
        return bool(arg.name) and (node.is_integer or (is_short_sum and not self._is_crowded))

    def _each(self, node: Node, *xs: Scalar) -> Scalar:
        """An operation on one number of each argument."""
        x, y, is_known = xs[0], xs[-1], all(map(is_constant, xs))
        match node.op:
            case "add":
                return self._sum(xs, node.name)
            case "subtract" if is_constant(y):
                return self._sum([x, -y])
            case "subtract":
                return exp.Sub(this=self.sql(x), expression=self._operand(y, exp.Add, exp.Sub))
            case "multiply":
                return self._product(x, y)
            case "divide" if is_known or (is_constant(y) and y == 1):
                return x if y == 1 else x / (y or 1)
            case "divide":
                return self.engine.divided(self._operand(x, exp.Add, exp.Sub), self._operand(y, exp.Binary))
            case "square":
                return x * x if is_known else self.engine.squared(self.sql(x))
            case "maximum" | "minimum":
                return self._extreme(exp.Greatest if node.op == "maximum" else exp.Least, xs)
            case "missing":
                return False if is_known else is_null(x)
            case "or_zero":
                return x if is_known else exp.Coalesce(this=self.sql(x), expressions=[self.sql(0)])
            case "null_if":
                return exp.Nullif(this=self.sql(x), expression=self.engine.edge(y))
            case "greater" | "equal":
                test, operation = COMPARISONS[node.op]
                return test(x, y) if is_known else operation(this=self.sql(x), expression=self.sql(y))
            case "where" if is_constant(x) or (is_constant(y) and is_constant(xs[1]) and xs[1] == y):
                return xs[1] if x is True else y
            case "where":
                chosen = case([(x.copy(), self.sql(xs[1]))], self.sql(y))
                return self.engine.double(chosen) if is_constant(xs[1]) and is_constant(y) else chosen
        function, name = FUNCTIONS[node.op]
        return function(x) if is_known else name(this=self.sql(x))

    def _operand(self, x: Scalar, *looser: type[Expression]) -> Expression:
        return exp.Paren(this=x) if isinstance(x, looser) else self.sql(x)

    def _product(self, x: Scalar, y: Scalar) -> Scalar:
        x, y = (y, x) if is_constant(x) else (x, y)
        if is_constant(x):
            return x * y
        if is_constant(y) and y in (0, 1):
            return x if y else y
        return exp.Mul(this=self._operand(x, exp.Add, exp.Sub), expression=self._operand(y, exp.Binary))

    def _sum(self, terms: Iterable[Scalar], name: str = "") -> Scalar:
        """A long sum is split into columns, which keeps it within the limits on depth and on joins."""
        xs = list(terms)
        shift, xs = sum(x for x in xs if is_constant(x)), [x for x in xs if not is_constant(x)]
        while len(xs) > MOST_JOINS:
            chunks = (xs[at : at + MOST_JOINS] for at in range(0, len(xs), MOST_JOINS))
            xs = [self.steps.define(f"{name} subtotal", self._sum(chunk)) for chunk in chunks]
        if not xs:
            return shift
        first, rest = self.sql(xs[0]), (self._operand(x, exp.Add, exp.Sub) for x in xs[1:])
        total = reduce(lambda total, x: exp.Add(this=total, expression=x), rest, first)
        return (
            (exp.Add if shift > 0 else exp.Sub)(this=total, expression=self.sql(abs(shift)))
            if shift
            else total
        )

    def _extreme(self, function: type[exp.Func], xs: Sequence[Scalar]) -> Scalar:
        if all(map(is_constant, xs)) or len(xs) == 1:
            return xs[0] if len(xs) == 1 else (max if function is exp.Greatest else min)(xs)
        if len(xs) > 100:  # A function of SQLite's takes 127 arguments.
            xs = [self._extreme(function, xs[at : at + 100]) for at in range(0, len(xs), 100)]
            return self._extreme(function, xs)
        return self.engine.extreme(function, list(map(self.sql, xs)))

    def _lookup(self, node: Node, index: Node) -> list[Scalar]:
        """A short choice is a CASE, on the column itself where that costs no more. A long one is an array or a join."""
        chosen: dict[int, Scalar] = {}
        is_only_use = self._uses[index] == 1 and np.count_nonzero(np.ptp(node.data, axis=0)) == 1
        for at, results in enumerate(node.data.T):
            if n_ranges(results) == 1:
                chosen[at] = exp.cast(exp.Null(), "int") if results[0] == SKIP else results[0].item()
                continue
            if index.op == "bin" and n_ranges(results[1:]) <= (FLAT if is_only_use else 3):
                choice = self._by_bin(index, results)
            elif index.op == "code" and is_only_use and len(results) <= HASHED_VALUES:
                choice = self._by_code(index, results)
            elif is_constant(line := self._line(index)):
                choice = results[line].item()
            elif n_ranges(results) <= (3 if self.engine.has_arrays else FLAT):
                choice = by_range(self.engine, line, np.arange(len(results)), results)
            elif self.engine.has_arrays:
                chosen[at] = self.engine.item(results, self._sum([line, 1]))
                continue
            elif node.is_integer:
                default = Counter(results.tolist()).most_common(1)[0][0]
                choice = by_value(self.engine, line, range(len(results)), results.tolist(), default)
            else:
                continue
            chosen[at] = choice if node.is_integer or is_constant(choice) else self.engine.double(choice)
        if joined := [at for at in range(node.width) if at not in chosen]:
            chosen |= self._joined(node, joined, self._line(index))
        return [chosen[at] for at in range(node.width)]

    def _line(self, index: Node) -> Scalar:
        if index.op in ("add", "or_zero") and self._is_crowded:
            return deepcopy(self.scalars(index)[0])
        return self.columns(index)[0]

    def _joined(self, node: Node, places: list[int], line: Expression) -> dict[int, Expression]:
        name = self.steps.new_name(f"{node.name} table")
        columns = [
            self.steps.shared_name(f"of {node.labels[at] if node.labels else at + 1}") for at in places
        ]
        lines = [
            exp.Tuple(expressions=list(map(self.engine.number, [at, *numbers])))
            for at, numbers in enumerate(node.data[:, places].tolist())
        ]
        self.steps.lookups[name] = Lookup(
            exp.Values(expressions=lines), [self.steps.shared_name("line"), *columns], line.copy()
        )
        return {at: column(one, name) for at, one in zip(places, columns, strict=True)}

    def _by_bin(self, node: Node, results: np.ndarray) -> Scalar:
        x = self.columns(node.args[0])[0]
        if is_constant(x):
            return results[1 + np.searchsorted(node.data, x)].item()
        found = by_range(self.engine, x, node.data, results[1:])
        return (
            found
            if results[0] == results[-1] and n_ranges(results[1:]) <= 2
            else case([(is_null(x), self.sql(results[0].item()))], found)
        )

    def _by_code(self, node: Node, results: np.ndarray) -> Expression:
        x, (cells, unseen, _) = self.columns(node.args[0])[0], node.data
        chosen = results[[*cells.values(), unseen]]
        if self.engine.name == "duckdb" and len(cells) > HASHED_VALUES:
            values = exp.DataType(
                this=exp.DataType.Type.ENUM, expressions=list(map(exp.Literal.string, cells))
            )
            code = exp.Anonymous(this="ENUM_CODE", expressions=[exp.TryCast(this=x.copy(), to=values)])
            place = exp.Coalesce(this=exp.cast(code, "int", copy=False), expressions=[self.sql(len(cells))])
            return self.engine.item(chosen, self._sum([place, 1]))
        return by_value(self.engine, x, list(cells), chosen[:-1].tolist(), chosen[-1].item())
