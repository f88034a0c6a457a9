"""Turns an export into a source whose entry is called as the exported function is."""

from __future__ import annotations

import functools
import struct
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from ...autodiff.bodies import inline_jvp, inline_vjp, or_zero
from ...compiler import dtypes
from ...compiler.errors import Error, Location, warn
from ...compiler.ir import Function, Value
from ...compiler.op_names import CUSTOM_RULE
from ...compiler.sizes import named
from ...compiler.types import UNKNOWN_SIZE, Tensor
from ...lowering import hlo
from ...lowering.builder import current
from ...lowering.legalizations.custom_rules import Rule
from ...lowering.shortcuts import conj
from .. import stablehlo
from ..importer import import_source
from ..source.entries import select_entry
from ..source.frontend import Contents, ReadOptions
from ..source.graph import CALL, Closure, Edge, Entry, Graph, Node, Source

Indices = tuple[int, ...]
# What JAX's reader runs into, since it checks nothing.
_DAMAGE = (
    *(struct.error, ArithmeticError, AssertionError, AttributeError),
    *(LookupError, RuntimeError, StopIteration, TypeError, ValueError),
)


def deserialized(data: bytes, file: str) -> jax.export.Exported:
    try:
        exported = derived = jax.export.deserialize(bytearray(data))
        while derived.has_vjp():  # JAX reads each on demand, and damage should show now.
            derived = derived.vjp()
    except ImportError:
        cause = "a serialized export needs the package flatbuffers to be read"
        raise Error(cause, Location(file)) from None
    except _DAMAGE as error:
        raise Error(f"JAX cannot read this export: {error!s:.300}", Location(file)) from None
    return exported


def source_of(exported: jax.export.Exported, file: str, signature: str | None = None) -> Source:
    source = _as_written(exported, file)
    if exported.has_vjp():
        entry = _with_rule(source.entries["main"], _ExportedVjp(exported, source))
        source = replace(source, entries={**source.entries, "main": entry})
    return select_entry(source, signature or "main")


def _as_written(exported: jax.export.Exported, file: str) -> Source:
    """The module's own `main` lacks the unused arguments, and may take a platform's index."""
    contents = Contents(file, bytes(exported.mlir_module_serialized))
    source = stablehlo.FRONTEND.read(contents, ReadOptions("main"))
    main, where = source.entries["main"], Location(file)
    params = [f"arg{index}" for index in range(len(exported.in_avals))]
    nodes = {
        name: Node(name, "Placeholder", attrs=_declared(aval), location=where)
        for name, aval in zip(params, exported.in_avals, strict=True)
    }
    kept = set(exported.module_kept_var_idx)
    passed = [name for index, name in enumerate(params) if index in kept]
    if len(exported.platforms) > 1:
        platform = exported.platforms.index("cpu") if "cpu" in exported.platforms else 0
        attrs = {"value": Tensor(np.array(platform, dtypes.I32))}
        nodes["platform"] = Node("platform", "Const", attrs=attrs, location=where)
        passed.insert(0, "platform")
    if len(passed) != len(main.inputs):
        raise Error("the export is damaged: its module takes other arguments than it lists", where)
    nodes["main"] = Node("main", CALL, tuple(map(Edge, passed)), {"f": Closure("main")}, (), where)
    outer = dict(zip(main.inputs, passed, strict=True))
    entry = Entry(
        Graph(nodes, tuple(params)),
        {name: Edge(name) for name in params},
        {name: Edge("main", port) for port, name in enumerate(main.outputs)},
        synonyms={synonym: outer.get(name, name) for synonym, name in main.synonyms.items()},
    )
    source = replace(source, format="JAX export", entries={**source.entries, "main": entry})
    return select_entry(source, "main")


def _declared(aval: Any) -> dict[str, Any]:
    """A placeholder's attributes. A key is its bits, and an integer's tangent is booleans."""
    if jax.numpy.issubdtype(aval.dtype, jax.dtypes.prng_key):
        aval = jax.eval_shape(jax.random.key_data, aval)
    dtype = dtypes.BOOL if aval.dtype == jax.dtypes.float0 else aval.dtype
    return {"dtype": dtype, "shape": tuple(map(_size, aval.shape))}


def _size(size: Any) -> int:
    if not jax.export.is_symbolic_dim(size):
        return int(size)
    return named(str(size)) if str(size).isidentifier() else UNKNOWN_SIZE


def _with_rule(entry: Entry, rule: Rule) -> Entry:
    where = entry.graph.nodes["main"].location
    stops = {
        f"{name}_value": Node(f"{name}_value", "StopGradient", (edge,), location=where)
        for name, edge in entry.outputs.items()
    }
    operands = (*map(Edge, stops), *entry.inputs.values())
    node = Node("results", CUSTOM_RULE, operands, {"ys": len(stops), "rule": rule}, (), where)
    graph = replace(entry.graph, nodes={**entry.graph.nodes, **stops, node.name: node})
    outputs = {name: Edge(node.name, port) for port, name in enumerate(entry.outputs)}
    return replace(entry, graph=graph, outputs=outputs)


def _specialized(source: Source, arguments: Sequence[Value]) -> Function:
    types = {f"arg{index}": argument.type for index, argument in enumerate(arguments)}
    return import_source(source, types, None).main


class _ExportedVjp(Rule):
    """The VJP that an export carries. One that is still in memory has JAX derive it on demand."""

    name = "the export's VJP"

    def __init__(self, exported: jax.export.Exported, as_written: Source) -> None:
        self._exported, self._as_written = exported, as_written

    @functools.cached_property
    def _vjp(self) -> Source | None:
        file = self._as_written.file
        avals = (*self._exported.in_avals, *self._exported.out_avals)
        is_wide = any(jax.dtypes.canonicalize_dtype(x.dtype, True) != x.dtype for x in avals)
        try:
            with jax.enable_x64(is_wide or jax.dtypes.canonicalize_dtype(float) == dtypes.F64):
                vjp = self._exported.vjp()
        except (TypeError, ValueError, NotImplementedError) as error:
            cause = f"JAX has no VJP for this export ({str(error).partition('. ')[0]:.200})"
            effect = "its ops are differentiated as written, without stop_gradient or custom rules"
            warn(f"{cause}, so {effect}; gradc.from_jax keeps those", Location(file))
            return None
        return source_of(vjp, file)

    @property
    def has_forward_mode(self) -> bool:
        return self._vjp is None

    def pull_back(
        self, xs: Sequence[Value], dys: Mapping[int, Value], wrt: Indices, sizes: Indices
    ) -> Sequence[Value]:
        forward = _specialized(self._as_written, xs)
        if self._vjp is None:
            return inline_vjp(forward, xs, dys, wrt)
        arguments = list(xs)
        pairs = zip(forward.results, self._exported.out_avals, strict=True)
        for index, (y, aval) in enumerate(pairs):
            if dtypes.is_inexact(y.dtype):  # JAX transposes, where gradc takes the adjoint.
                arguments.append(conj(or_zero(dys.get(index), y)))
            else:
                arguments.append(hlo.full(y.shape[: aval.ndim], False, dtypes.BOOL))
        dxs = current().inline(_specialized(self._vjp, arguments), arguments)
        return [conj(dxs[index]) for index in wrt]

    def push_forward(
        self, xs: Sequence[Value], dxs: Mapping[int, Value], of: Indices, sizes: Indices
    ) -> Sequence[Value]:
        return inline_jvp(_specialized(self._as_written, xs), xs, dxs, of)[1]
