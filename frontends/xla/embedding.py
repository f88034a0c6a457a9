"""Adds the functions of a StableHLO module to those of the graph that is being imported."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...compiler.errors import UnsupportedError
from ...compiler.ir import Value
from ...compiler.types import TensorType
from ...lowering.builder import trace
from ...lowering.emitter import emit_function
from ...lowering.primitives.control import require_types
from ...passes.legalize import legalize
from .. import stablehlo
from ..importer.compile_time import tensor_of
from ..importer.specializer import Specializer
from ..mlir import BYTECODE_MAGIC
from ..source.frontend import Contents, ReadOptions
from ..source.graph import Closure, Graph

_TYPED_MAIN = "main with its types"


def embedded(specializer: Specializer, module: bytes, name: str = _TYPED_MAIN) -> Closure:
    """A function of the module. A module is read once, however many nodes hold it."""
    prefix = f"module {hashlib.sha256(module).hexdigest()[:16]}:"
    if prefix + name not in specializer.functions:
        text = None if module.startswith(BYTECODE_MAGIC) else module.decode(errors="replace")
        contents = Contents(f"{specializer.source.file} (StableHLO)", module, text)
        source = stablehlo.FRONTEND.read(contents, ReadOptions("main"))
        for key, graph in {**source.functions, _TYPED_MAIN: source.graph}.items():
            specializer.functions.add(prefix + key, _calling_with_prefix(graph, prefix))
    return Closure(prefix + name)


def _calling_with_prefix(graph: Graph, prefix: str) -> Graph:
    def renamed(attr: Any) -> Any:
        if isinstance(attr, Closure):
            return attr._replace(function=prefix + attr.function)
        return tuple(map(renamed, attr)) if type(attr) is tuple else attr

    nodes = {
        name: replace(node, attrs={key: renamed(attr) for key, attr in node.attrs.items()})
        for name, node in graph.nodes.items()
    }
    return replace(graph, nodes=nodes)


def as_region(
    specializer: Specializer, function: Any, like: Sequence[Value], gives: Sequence[TensorType]
) -> Closure:
    """Turns a function of TensorFlow's on scalars, one `like` each value, into StableHLO."""

    def call(*scalars: Value) -> Sequence[Value]:
        return [tensor_of(item) for item in specializer.call(function, scalars)]

    traced, captured = trace(call, [TensorType(value.dtype, ()) for value in like])
    if captured:
        raise UnsupportedError("needs a function that reads nothing but its parameters")
    require_types("its function's results", traced.results, gives)
    text = emit_function(legalize(traced), "main", [""] * len(like), [""] * len(gives))
    return embedded(specializer, text.encode(), "main")  # Untyped, it also applies to tensors.
