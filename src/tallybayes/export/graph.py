"""The arithmetic of one row as a graph of a few operations, which SQL and ONNX each translate.

A node is a vector of `width` numbers. One of width 1 broadcasts against a wider one. A missing number stays
missing through arithmetic, and is neither equal to nor greater than any other.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

Operation = Literal[
    "input", "constant", "null_if", "missing", "greater", "equal", "where",
    "add", "subtract", "multiply", "divide", "maximum", "minimum", "exp", "log", "sqrt", "square", "floor",
    "bin", "code", "lookup", "stack", "dot", "largest", "argmax", "or_zero",
]  # fmt: skip

IMPOSSIBLE = -1e300
"""Stands for the logarithm of 0, since most databases have no infinity. Millions of them still add up."""
NEGLIGIBLE = -700.0
"""Below this, exp is taken to be 0. PostgreSQL raises an error where it would underflow."""
SKIP = -(2**31)
"""In a table of integers: no position. SQL writes it as NULL. Sums keep it, until `or_zero` replaces it."""


@dataclass(eq=False)
class Node:
    """One operation. Write them with Python's operators and the functions below."""

    op: Operation
    args: tuple[Node, ...] = field(default=(), repr=False)
    data: Any = field(default=None, repr=False)
    width: int = 1
    is_integer: bool = False
    name: str = ""
    """What a reader of the export sees it called."""
    labels: Sequence[object] = ()
    """What each of its numbers belongs to, such as the classes."""

    def named(self, name: str, labels: Sequence[object] = ()) -> Node:
        if not self.name:
            self.name, self.labels = name, labels
        return self

    def __add__(self, other: Any) -> Node:
        return add([self, other])

    def __sub__(self, other: Any) -> Node:
        return _each("subtract", self, other)

    def __rsub__(self, other: Any) -> Node:
        return _each("subtract", other, self)

    def __mul__(self, other: Any) -> Node:
        return _each("multiply", self, other)

    def __truediv__(self, other: Any) -> Node:
        return _each("divide", self, other, is_integer=False)

    def __gt__(self, other: Any) -> Node:
        return _each("greater", self, other)

    def __matmul__(self, matrix: np.ndarray) -> Node:
        """The product with a matrix of this width x a new width."""
        return Node("dot", (self,), np.asarray(matrix, np.float64), matrix.shape[1])

    def __getitem__(self, at: int) -> Node:
        return self @ (np.arange(self.width) == at)[:, None]

    def sum(self) -> Node:
        return self @ np.ones((self.width, 1))

    def largest(self) -> Node:
        return Node("largest", (self,))

    def argmax(self) -> Node:
        """The place of the first of the largest numbers."""
        return Node("argmax", (self, self.largest().named("highest")), is_integer=True)


def finite(logs: Any) -> np.ndarray:
    """Logarithms with `IMPOSSIBLE` for minus infinity."""
    return np.maximum(logs, IMPOSSIBLE)


def constant(value: Any) -> Node:
    """A number or a vector of them as a node. A node stays as it is."""
    if isinstance(value, Node):
        return value
    numbers = np.atleast_1d(value)
    is_integer = numbers.dtype.kind in "iu"
    return Node("constant", (), numbers if is_integer else finite(numbers * 1.0), len(numbers), is_integer)


def _each(op: Operation, *args: Any, is_integer: bool = True) -> Node:
    nodes = tuple(map(constant, args))
    is_integer = is_integer and all(node.is_integer for node in nodes[op == "where" :])
    return Node(op, nodes, None, max(node.width for node in nodes), is_integer)


def add(terms: Iterable[Any]) -> Node:
    return _each("add", *(list(terms) or [0.0]))


def apply(function: Literal["log", "sqrt", "square", "floor"], x: Node) -> Node:
    return _each(function, x, is_integer=False)


def exp(x: Node) -> Node:
    return where(x > NEGLIGIBLE, _each("exp", x, is_integer=False), 0.0)


def clip(x: Node, low: float = -np.inf, high: float = np.inf) -> Node:
    """A number that is not missing, kept within bounds."""
    x = x if low == -np.inf else _each("maximum", x, low)
    return x if high == np.inf else _each("minimum", x, high)


def absolute(x: Node) -> Node:
    return _each("maximum", x, x * -1.0)


def missing(x: Node) -> Node:
    return _each("missing", x)


def null_if(x: Node, marker: float) -> Node:
    """A number, which is missing where it equals the marker."""
    return _each("null_if", x, marker)


def equal(a: Any, b: Any) -> Node:
    return _each("equal", a, b)


def where(condition: Node, chosen: Any, otherwise: Any) -> Node:
    return _each("where", condition, chosen, otherwise)


def or_zero(position: Node) -> Node:
    """A position, or 0 if `SKIP` went into it."""
    return _each("or_zero", position)


def stack(nodes: Sequence[Node]) -> Node:
    """Several numbers as one vector."""
    return Node("stack", tuple(nodes), width=len(nodes))


def bin_of(x: Node, edges: np.ndarray) -> Node:
    """0 for a missing number, and else 1 + how many of the rising edges lie below it."""
    return Node("bin", (x,), edges, is_integer=True)


def lookup(index: Node, table: np.ndarray) -> Node:
    """One line of a table. A table with one axis has one number in each line."""
    lines, is_integer = table.reshape(len(table), -1), table.dtype.kind in "iu"
    return Node("lookup", (index,), lines if is_integer else finite(lines), lines.shape[1], is_integer)


def walk(outputs: Iterable[Node]) -> Iterator[Node]:
    """Every node that the outputs need, once, and after its arguments."""
    seen: set[Node] = set()

    def visit(node: Node) -> Iterator[Node]:
        if node not in seen:
            seen.add(node)
            for arg in node.args:
                yield from visit(arg)
            yield node

    for output in outputs:
        yield from visit(output)
