"""Handlers for composites and custom calls, and for the ops that those most often stand for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ....compiler import dtypes
from ....compiler.errors import UnsupportedError
from ....compiler.ir import Value
from ....lowering import hlo, ops
from ....lowering.folding import static_int
from ....lowering.linalg.matrices import diagonal, lower_triangle, upper_triangle
from ....lowering.primitives.foreign import opaque
from .linear import cholesky, triangular_solve
from .nodes import CONVERTERS, Read, converts
from .regions import sort_together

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
# What JAX writes for the CPU in place of two of StableHLO's ops.
_LAPACK = re.compile(r"lapack_[sdcz](potrf|trsm)_ffi")
_TRANSPOSES = {"N": "NO_TRANSPOSE", "T": "TRANSPOSE", "C": "ADJOINT"}


def _as_op(name: str, op: Read, operands: Sequence[Value]) -> Value | Sequence[Value]:
    return CONVERTERS[name](replace(op, node=replace(op.node, op=name)), *operands)


def _with(op: Read, **attrs: object) -> Read:
    return replace(op, node=replace(op.node, attrs=attrs))


def _letters(op: Read) -> dict[str, str]:
    """LAPACK's options, each of which is one letter."""
    return {key: chr(int(code)) for key, code in re.findall(r"(\w+) = (\d+) : ui8", op["text"])}


def _cholesky(op: Read, a: Value) -> Sequence[Value]:
    """Computes LAPACK's potrf: the factor over one triangle, and a status that is 0 on success."""
    is_lower = _letters(op)["uplo"] == "L"
    factor = cholesky(_with(op, lower=is_lower), a)
    rest = (upper_triangle if is_lower else lower_triangle)(a, strict=True)
    failed = hlo.reduce_any(hlo.is_nan(diagonal(factor)), [-1])
    triangle = (lower_triangle if is_lower else upper_triangle)(factor)
    return [triangle + rest, hlo.cast(failed, dtypes.I32)]


def _triangular_solve(op: Read, a: Value, b: Value, *scale: Value) -> Value:
    letters = _letters(op)
    options = _with(
        op,
        left_side=letters["side"] == "L",
        lower=letters["uplo"] == "L",
        unit_diagonal=letters["diag"] == "U",
        transpose_a=_TRANSPOSES[letters["trans_x"]],
    )
    return triangular_solve(options, a, b * scale[0] if scale else b)


@converts("chlo.top_k")
def top_k(op: Read, x: Value, k: Value | None = None) -> Sequence[Value]:
    count = op["types"][0].shape[-1] if k is None else static_int(k)
    return ops.TopKV2(x, hlo.sizes(count), index_type=dtypes.I32)


def _exact_top_k(op: Read, operands: Sequence[Value]) -> Sequence[Value]:
    """Computes ApproxTopK by sorting, as XLA does on a CPU."""
    axis = int(re.findall(r"reduction_dim = (\d+)", op["text"])[0])
    ordered = sort_together(_with(op, dimension=axis, regions=op["called_computations"]), *operands)
    return [hlo.slice_axis(operand, axis, 0, op.shape[axis]) for operand in ordered]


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
    if routine := _LAPACK.fullmatch(target):
        return (_cholesky if routine[1] == "potrf" else _triangular_solve)(op, *operands)
    if target == "ApproxTopK":
        return _exact_top_k(op, operands[: len(operands) // 2])
    if op["called_computations"]:
        raise UnsupportedError(f"@{target} calls functions of the module, which is not supported")
    return passed_on(op, *operands)


@converts("rng_bit_generator")
def passed_on(op: Read, *operands: Value) -> Sequence[Value]:
    return opaque(operands, op.name, op.dtypes, op.shapes, op["text"])
