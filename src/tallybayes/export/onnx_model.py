"""The graph of a description in ONNX's standard operators. Every tensor is rows x the node's width."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from tallybayes.export.expectations import expectation
from tallybayes.export.formulas import Formulas
from tallybayes.export.graph import Node, walk
from tallybayes.export.inputs import Input
from tallybayes.export.limits import check_exportable
from tallybayes.messages import _
from tallybayes.scoring.description import Description

OPSETS = {"": 18, "ai.onnx.ml": 3}
IR_VERSION = 8
MOST_COLUMNS, MOST_TABLES = 20_000, 20_000
MOST_NUMBERS = 200_000_000
"""A protocol buffer holds 2 GB."""
OUTPUTS = ("label", "probabilities", "points")

OPERATORS = {
    "missing": "IsNaN", "greater": "Greater", "equal": "Equal", "where": "Where",
    "subtract": "Sub", "multiply": "Mul", "divide": "Div", "maximum": "Max", "minimum": "Min",
    "exp": "Exp", "log": "Log", "sqrt": "Sqrt", "floor": "Floor",
}  # fmt: skip


def onnx_of(description: Description) -> bytes:
    """The model's file."""
    description = check_exportable(description, "ONNX", MOST_COLUMNS, MOST_TABLES, MOST_NUMBERS)
    formulas, labels = Formulas(description), np.array(description.classes)
    best, probabilities, points = formulas.outputs
    graph = _Graph(description.schema.names)
    graph.write(node for node in (best, probabilities, points) if node is not None)
    if not graph.inputs:  # A model that reads no column still has to know how many rows there are.
        graph.write([formulas.row.input(next(some[0][0] for some in formulas.row.sources.values() if some))])
    shape = graph.call("Shape", graph.inputs[min(graph.inputs)].name)

    def output(name: str, tensor: str, dtype: np.dtype, *widths: int) -> Any:
        tensor = graph.call("Expand", tensor, shape)
        graph.call("Reshape", tensor, graph.constant([-1, *widths]), output=name)
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), ["N", *widths])

    labels = labels.astype(object) if labels.dtype.kind == "U" else labels
    outputs = [
        output("label", graph.call("Gather", graph.constant(labels), graph.tensors[best]), labels.dtype),
        output("probabilities", graph.tensors[probabilities], np.dtype(float), len(labels)),
        *([] if points is None else [output("points", graph.tensors[points], np.dtype(np.int64))]),
    ]
    outputs[1].doc_string = _("The classes are in this order: {classes}", classes=list(description.classes))
    inputs = [graph.inputs[place] for place in sorted(graph.inputs)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "tallybayes", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
        ir_version=IR_VERSION,
        producer_name="tallybayes",
        doc_string=_(
            "Each input is one column, as [N, 1]. A missing number is NaN, and a missing text is empty. "
            "A date is its days since 1970-01-01. Each input's description says what it holds."
        ),
    )
    return model.SerializeToString()


class _Graph:
    """Collects operators and constants."""

    def __init__(self, columns: Iterable[str]) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: dict[int, Any] = {}
        self.tensors: dict[Node, str] = {}
        self._taken, self._prefix = {*columns, *OUTPUTS}, "_"
        while any(name.startswith(self._prefix) for name in self._taken):
            self._prefix += "_"
        self._values: dict[Node, list[str]] = {}

    def write(self, outputs: Iterable[Node]) -> None:
        nodes = list(walk(outputs))
        self._values = {node.args[0]: list(node.data.known) for node in nodes if node.op == "code"}
        for node in nodes:
            self.tensors[node] = self._tensor(node)

    def call(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{self._prefix}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, value: Any) -> str:
        name = f"{self._prefix}c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def _tensor(self, node: Node) -> str:
        args = [self.tensors[arg] for arg in node.args]
        if not node.is_integer and node.op != "lookup":
            for at, arg in enumerate(node.args):
                if arg.is_integer and (node.op, at) != ("where", 0):
                    args[at] = self.call("Cast", args[at], to=TensorProto.DOUBLE)
        match node.op:
            case "input":
                return self._input(node, node.data)
            case "constant":
                return self.constant(node.data[None])
            case "add":
                return reduce(lambda total, term: self.call("Add", total, term), args)
            case "square":
                return self.call("Mul", *args, *args)
            case "or_zero":
                return self.call("Max", *args, self.constant(0))
            case "null_if":
                return self.call("Where", self.call("Equal", *args), self.constant(np.nan), args[0])
            case "bin":
                return self._bin(args[0], node.data)
            case "code":
                # No standard operator trims a text, so the usual stray space is listed.
                padded = {
                    form: cell
                    for text, cell in node.data.cells.items()
                    for form in (f" {text}", f"{text} ", text)
                }
                texts, cells = zip(*padded.items(), strict=True)
                options = {"keys_strings": texts, "values_int64s": cells, "default_int64": node.data.unseen}
                return self.call("LabelEncoder", *args, domain="ai.onnx.ml", **options)
            case "lookup":
                return self.call("GatherND", self.constant(node.data), *args)
            case "stack":
                return self.call("Concat", *args, axis=1)
            case "dot":
                return self.call("MatMul", *args, self.constant(node.data))
            case "largest":
                return self.call("ReduceMax", *args, self.constant([1]))
            case "argmax":
                return self.call("ArgMax", args[0], axis=1)
        return self.call(OPERATORS[node.op], *args)

    def _input(self, node: Node, source: Input) -> str:
        name = source.name
        while not name or name in OUTPUTS or (name != source.name and name in self._taken):
            name += " (input)"
        element = TensorProto.STRING if source.type == "text" else TensorProto.DOUBLE
        said = expectation(source, self._values.get(node, ()))
        self.inputs[source.place] = helper.make_tensor_value_info(name, element, ["N", 1], said)
        return name

    def _bin(self, x: str, edges: np.ndarray) -> str:
        """A binary search, which needs no more memory than the column itself."""
        depth = max(len(edges).bit_length(), 1)
        lower_edges = self.constant(np.concatenate([[0, 0], edges, np.full(2**depth - len(edges), np.inf)]))
        cell = self.constant([[1]])
        for step in 2 ** np.arange(depth)[::-1]:
            further = self.call("Add", cell, self.constant(step))
            is_above = self.call("Greater", x, self.call("Gather", lower_edges, further))
            cell = self.call("Where", is_above, further, cell)
        return self.call("Where", self.call("IsNaN", x), self.constant(0), cell)
