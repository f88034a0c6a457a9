"""Handlers for the elementwise ops of StableHLO and CHLO.

Each also takes tensors where the file has scalars, so that a region can be applied to many
elements at once.
"""

from __future__ import annotations

import math

import numpy as np

from ....compiler import dtypes
from ....compiler.ir import Value, call
from ....lowering import hlo, ops
from ....lowering.folding import known
from ....lowering.primitives.foreign import reduce_precision
from ....lowering.shapes import broadcast_shapes
from ....lowering.shortcuts import conj
from ....passes.matching import made_by
from .nodes import CONVERTERS, Read, converts

_PRIMITIVES = """
    abs add and atan2 cbrt ceil complex cosine count_leading_zeros divide exponential
    exponential_minus_one floor imag is_finite log log_plus_one logistic maximum minimum multiply
    negate not or popcnt power real remainder round_nearest_afz round_nearest_even rsqrt
    shift_left shift_right_arithmetic shift_right_logical sign sine sqrt subtract tan tanh xor
    chlo.acos chlo.acosh chlo.asin chlo.asinh chlo.atan chlo.atanh chlo.cosh chlo.erf chlo.erf_inv
    chlo.erfc chlo.next_after chlo.sinh
"""
_BROADCASTING = """
    add and atan2 compare complex divide maximum minimum multiply next_after or polygamma power
    remainder select shift_left shift_right_arithmetic shift_right_logical subtract xor zeta
"""
_TENSORFLOW_OPS = {
    "chlo.bessel_i1e": "BesselI1e",
    "chlo.digamma": "Digamma",
    "chlo.is_inf": "IsInf",
    "chlo.lgamma": "Lgamma",
    "chlo.polygamma": "Polygamma",
    "chlo.square": "Square",
    "chlo.tan": "Tan",
    "chlo.zeta": "Zeta",
}
# Counted loops are recognized by TensorFlow's ops, so what may be a counter gets those.
_COUNTING = {
    "stablehlo.add": "AddV2",
    "stablehlo.subtract": "Sub",
    "LT": "Less",
    "LE": "LessEqual",
    "GT": "Greater",
    "GE": "GreaterEqual",
}


def _may_count(x: Value) -> bool:
    return x.rank == 0 and x.dtype in (dtypes.I32, dtypes.I64)


def _is_float_zero(x: Value) -> bool:
    while x.op is not None and x.op.name == "stablehlo.broadcast_in_dim":
        x = x.op.operands[0]
    array = known(x) if x.rank == 0 and dtypes.is_float(x.dtype) else None
    return array is not None and bool(array == 0)


@converts(*_PRIMITIVES.split(), *_TENSORFLOW_OPS)
def elementwise(op: Read, *operands: Value) -> Value:
    if op.name == "stablehlo.maximum" and _is_float_zero(operands[1]):
        return ops.Relu(operands[0])  # Where this came from a Relu, its slope at 0 was 0.
    return _apply(op.name, *operands)


def _apply(name: str, *operands: Value) -> Value:
    if name in _COUNTING and _may_count(operands[0]):
        name = _COUNTING[name]
    elif name == "stablehlo.and" and operands[0].type == (dtypes.BOOL, ()):
        name = "LogicalAnd"
    elif name in ("stablehlo.maximum", "stablehlo.minimum") and dtypes.is_complex(
        operands[0].dtype
    ):
        x, y = operands
        return hlo.select(_compare_complex("GE" if "max" in name else "LE", x, y), x, y)
    return call(_TENSORFLOW_OPS.get(name, name), *operands)[0]


@converts(*(f"chlo.broadcast_{name}" for name in _BROADCASTING.split()))
def broadcasting(op: Read, *operands: Value) -> Value:
    rank, axes = max(operand.rank for operand in operands), op["broadcast_dimensions"]

    def aligned(x: Value) -> Value:
        if not axes or x.rank == rank:
            return x
        sizes = dict(zip(axes, x.shape, strict=True))
        return hlo.reshape(x, [sizes.get(axis, 1) for axis in range(rank)])

    name = op.name.removeprefix("chlo.broadcast_")
    if name in ("compare", "select"):
        return (compare if name == "compare" else select)(op, *map(aligned, operands))
    dialect = "stablehlo" if f"stablehlo.{name}" in CONVERTERS else "chlo"
    return _apply(f"{dialect}.{name}", *map(aligned, operands))


def _in_total_order(x: Value) -> Value:
    """Integers that compare as the floats do in IEEE 754's total order."""
    signed = np.dtype(f"i{x.dtype.itemsize}")
    bits = hlo.bitcast(x, signed)
    return hlo.select(hlo.less(bits, 0), hlo.xor(bits, int(np.iinfo(signed).max)), bits)


def _compare_complex(direction: str, x: Value, y: Value) -> Value:
    by_real, by_imaginary = (hlo.compare(direction, f(x), f(y)) for f in (hlo.real, hlo.imag))
    return hlo.select(hlo.equal(hlo.real(x), hlo.real(y)), by_imaginary, by_real)


@converts("compare")
def compare(op: Read, x: Value, y: Value) -> Value:
    direction = op["comparison_direction"]
    if op["compare_type"] == "TOTALORDER":
        return hlo.compare(direction, _in_total_order(x), _in_total_order(y))
    if direction in _COUNTING and _may_count(x):
        return call(_COUNTING[direction], x, y)[0]
    if direction in _COUNTING and dtypes.is_complex(x.dtype):
        return _compare_complex(direction, x, y)
    return hlo.compare(direction, x, y)


@converts("select")
def select(op: Read, condition: Value, on_true: Value, on_false: Value) -> Value:
    # JAX guards a decomposition's results by its status, which would hide them from smooth forms.
    unbroadcast = condition
    while broadcast := made_by(unbroadcast, "broadcast_in_dim"):
        (unbroadcast,) = broadcast.operands
    if (flags := known(unbroadcast)) is not None and flags.all():
        return hlo.broadcast_to(on_true, broadcast_shapes(on_true.shape, condition.shape))
    return hlo.select(condition, on_true, on_false)


@converts("fma")
def multiply_add(op: Read, x: Value, y: Value, z: Value) -> Value:
    """Leaves it to XLA whether the product is rounded, since older releases lack the op."""
    return hlo.add(hlo.multiply(x, y), z)


@converts("exp2")
def power_of_two(op: Read, x: Value) -> Value:
    return call("stablehlo.power", hlo.full_like(x, 2), x)[0]


@converts("log2")
def binary_logarithm(op: Read, x: Value) -> Value:
    return hlo.divide(call("stablehlo.log", x)[0], math.log(2))


@converts("clamp")
def clamp(op: Read, low: Value, x: Value, high: Value) -> Value:
    return hlo.clamp(x, low, high)


@converts("convert")
def convert(op: Read, x: Value) -> Value:
    if _may_count(x) and op.dtype == dtypes.I64:
        return ops.Cast(x, DstT=op.dtype)
    return hlo.cast(x, op.dtype)


@converts("bitcast_convert")
def bitcast(op: Read, x: Value) -> Value:
    return hlo.bitcast(x, op.dtype)


@converts("reduce_precision")
def round_to_format(op: Read, x: Value) -> Value:
    return reduce_precision(x, op["exponent_bits"], op["mantissa_bits"])


@converts("chlo.conj")
def conjugate(op: Read, x: Value) -> Value:
    return conj(x)


@converts("chlo.is_pos_inf", "chlo.is_neg_inf")
def is_infinity(op: Read, x: Value) -> Value:
    return hlo.equal(x, math.inf if op.name == "chlo.is_pos_inf" else -math.inf)


@converts("chlo.constant_like")
def constant_like(op: Read, x: Value) -> Value:
    return hlo.full(x.shape, op.node.attrs["value"], op.dtype)
