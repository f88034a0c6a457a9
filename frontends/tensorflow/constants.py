"""Finds a file's Const nodes, which are a frozen graph's weights, and gives them new values."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from google.protobuf import text_format

from ...compiler.dtypes import Array
from ...compiler.types import Tensor
from .attributes import read_tensor
from .schema import new_message

_TOKEN = re.compile(r"""#.*|"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|(\w+)|([{<])|([}>])""")


class Place(NamedTuple):
    """Where a node is in its file."""

    field: str  # `node` in a graph, and `node_def` in a function.
    number: int  # Among all the file's nodes in that field.


class Constant(NamedTuple):
    place: Place
    proto: Any
    tensor: Tensor

    def read(self) -> Array:
        return self.tensor.array


def constants_of(kind: str, message: Any) -> dict[str, Constant]:
    """By name. Where functions repeat a name, it means the largest tensor if there is one such."""
    named = defaultdict(list)
    for place, node in _nodes(kind, message):
        proto = node.attr["value"].tensor if node.op == "Const" and "value" in node.attr else None
        if proto is not None and isinstance(tensor := read_tensor(proto), Tensor):
            named[node.name].append(Constant(place, proto, tensor))
    constants = {}
    for name, found in named.items():
        sizes = [constant.tensor.type.size for constant in found]
        if sizes.count(max(sizes)) == 1:
            constants[name] = found[sizes.index(max(sizes))]
    return constants


def _nodes(kind: str, message: Any) -> Iterator[tuple[Place, Any]]:
    meta_graphs = message.meta_graphs if kind == "SavedModel" else [message]
    graphs = [message] if kind == "GraphDef" else [meta.graph_def for meta in meta_graphs]
    functions = [function for graph in graphs for function in graph.library.function]
    for field, holders in (("node", graphs), ("node_def", functions)):
        nodes = (node for holder in holders for node in getattr(holder, field))
        yield from ((Place(field, number), node) for number, node in enumerate(nodes))


def assign(constant: Constant, value: Array) -> None:
    """Changes the message that the constant was found in."""
    kept = {"dtype": constant.proto.dtype, "tensor_shape": constant.proto.tensor_shape}
    constant.proto.CopyFrom(new_message("TensorProto", **kept, tensor_content=value.tobytes()))


def with_tensors_printed(text: str, constants: list[Constant]) -> str:
    """The text form of a message, with these constants as they are now.

    Printing the whole message would lose its comments, and the fields that gradc does not know.
    """
    protos = {constant.place: constant.proto for constant in constants}
    pieces, copied = [], 0
    for place, start, end in _tensor_spans(text):
        if place in protos:
            printed = text_format.MessageToString(protos[place], as_one_line=True)
            pieces += [text[copied:start], f" {printed} "]
            copied = end
    return "".join([*pieces, text[copied:]])


def _tensor_spans(text: str) -> Iterator[tuple[Place, int, int]]:
    """Yields where the contents of each node's tensor attribute start and end."""
    opened: Counter[str] = Counter()
    blocks: list[tuple[str, int]] = []
    field = ""
    for token in _TOKEN.finditer(text):
        word, opening, closing = token.groups()
        if word:
            field = word
        elif opening:
            opened[field] += 1
            blocks.append((field, token.end()))
        elif closing:
            path = [name for name, _ in blocks[-4:]]
            field, start = blocks.pop()  # In a list, the next block is of the same field.
            if path[1:] == ["attr", "value", "tensor"]:
                yield Place(path[0], opened[path[0]] - 1), start, token.start()
