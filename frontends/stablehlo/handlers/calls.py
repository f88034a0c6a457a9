"""Handlers for composites and custom calls, and for the ops that those most often stand for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ....compiler import dtypes
from ....compiler.errors import UnsupportedError
from ....compiler.ir import Value
from ....compiler.sizes import NeedsSizeError, is_static
from ....lowering import hlo, ops
from ....lowering.folding import static_int, static_ints
from ....lowering.primitives.foreign import opaque
from .linear import padding_of
from .nodes import CONVERTERS, Converter, Read, converts
from .regions import reduce_windows, sort_together
from .solvers import find_solver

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
    return CONVERTERS[name](replace(op, node=replace(op.node, op=name)), *operands)


@converts("chlo.top_k")
def top_k(op: Read, x: Value, k: Value | None = None) -> Sequence[Value]:
    count = op["types"][0].shape[-1] if k is None else static_int(k)
    return ops.TopKV2(x, hlo.sizes(count), index_type=dtypes.I32)


def _exact_top_k(op: Read, *operands: Value) -> Sequence[Value]:
    """Computes ApproxTopK by sorting, as XLA does on a CPU. An odd operand at the end is k."""
    axis = int(re.findall(r"reduction_dim = (\d+)", op["text"])[0])
    count = static_int(operands[-1]) if len(operands) % 2 else op["types"][0].shape[axis]
    ordered = sort_together(op.with_attrs(dimension=axis), *operands[: len(operands) // 2])
    return [hlo.slice_axis(operand, axis, 0, count) for operand in ordered]


def _dynamic_reduce_window(op: Read, *operands: Value) -> Sequence[Value]:
    sizes, strides, base_dilations, dilations = map(static_ints, operands[-5:-1])
    fields = (sizes, strides, *padding_of(op, operands[-1]), dilations, base_dilations)
    return reduce_windows(op, operands[:-5], fields)


def _dynamic_rng_bit_generator(op: Read, state: Value, shape: Value) -> Sequence[Value]:
    sizes = static_ints(shape)
    if not is_static(sizes):
        raise NeedsSizeError(sizes)
    algorithm = f"rng_algorithm = #stablehlo<rng_algorithm {op['rng_algorithm']}>"
    shapes = [state.shape, sizes]
    return opaque([state], "stablehlo.rng_bit_generator", op.dtypes, shapes, algorithm)


_CALLS: dict[str, Converter] = {
    "ApproxTopK": _exact_top_k,
    "stablehlo.dynamic_approx_top_k": _exact_top_k,
    "stablehlo.dynamic_reduce_window": _dynamic_reduce_window,
    "stablehlo.dynamic_rng_bit_generator": _dynamic_rng_bit_generator,
}


@converts("composite")
def composite(op: Read, *operands: Value) -> Value | Sequence[Value]:
    """Inlines the decomposition, or for one of CHLO's ops builds that op.

    Such an op has an exact derivative, and its decomposition's is only an approximation.
    """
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
    if convert := _CALLS.get(target) or find_solver(target):
        # Where the results' sizes are dynamic, the last operands repeat them.
        shapes = op["indices_of_shape_operands"]
        own = operands[: -shapes.array.size] if shapes else operands
        return convert(op.with_attrs(regions=op["called_computations"]), *own)
    if op["called_computations"]:
        raise UnsupportedError(f"@{target} calls functions of the module, which is not supported")
    return passed_on(op, *operands)


@converts("rng_bit_generator")
def passed_on(op: Read, *operands: Value) -> Sequence[Value]:
    return opaque(operands, op.name, op.dtypes, op.shapes, op["text"])
