"""Handlers for composites and custom calls, and for the ops that those most often stand for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...compiler import dtypes
from ...compiler.errors import UnsupportedError
from ...compiler.ir import Value
from ...compiler.source import mlir_op
from ...lowering import hlo, ops
from ...lowering.folding import static_int
from ...lowering.primitives.foreign import opaque
from .stablehlo_nodes import CONVERTERS, Read, converts

# Custom calls that say where a value lives, and do not change it.
_ANNOTATIONS = (
    *("Sharding", "LayoutConstraint", "annotate_device_placement"),
    "xla.sdy.FuncResultSharding",
)
# Older releases of JAX write these ops as custom calls.
_CUSTOM_OPS = {
    "mhlo.erf": "chlo.erf",
    "mhlo.tan": "chlo.tan",
    "mhlo.topk": "chlo.top_k",
    "stablehlo.dynamic_top_k": "chlo.top_k",
}


def _as_op(name: str, op: Read, operands: Sequence[Value]) -> Value | Sequence[Value]:
    return CONVERTERS[name](replace(op, node=replace(op.node, op=mlir_op(name))), *operands)


@converts("chlo.top_k")
def top_k(op: Read, x: Value, k: Value | None = None) -> Sequence[Value]:
    count = op["types"][0].shape[-1] if k is None else static_int(k)
    return ops.TopKV2(x, hlo.sizes(count), index_type=dtypes.I32)


@converts("composite")
def composite(op: Read, *operands: Value) -> Value | Sequence[Value]:
    """One of CHLO's ops has its own derivative. Its decomposition's is only an approximation."""
    name = op["name"]
    if name.startswith("chlo.") and name in CONVERTERS:
        return _as_op(name, op, operands)
    return op.call(op["decomposition"], *operands)


@converts("custom_call")
def custom_call(op: Read, *operands: Value) -> Value | Sequence[Value]:
    target = op["call_target_name"]
    if target in _ANNOTATIONS:
        return operands
    if target in _CUSTOM_OPS:
        return _as_op(_CUSTOM_OPS[target], op, operands)
    if op["called_computations"]:
        raise UnsupportedError(f"@{target} calls functions of the module, which is not supported")
    return passed_on(op, *operands)


@converts("rng_bit_generator")
def passed_on(op: Read, *operands: Value) -> Sequence[Value]:
    return opaque(operands, op.name, op.dtypes, op.shapes, op["text"])
