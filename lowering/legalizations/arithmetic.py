"""Sums, products, quotients and powers of elements."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.types import Ints
from .. import hlo, ops
from ..registry import legalizes
from ..shapes import broadcast_shapes, require_shape
from ..traits import EXPANDS, LINEAR_IN_FIRST, LINEAR_IN_SECOND
from .complex_numbers import conj

legalizes("Add", "AddV2")(hlo.add)
legalizes("Sub")(hlo.subtract)
legalizes("Mul")(hlo.multiply)
legalizes("Div", "RealDiv")(hlo.divide)
legalizes("Neg")(hlo.negate)
legalizes("Abs")(hlo.abs)
legalizes("Maximum")(hlo.maximum)
legalizes("Minimum")(hlo.minimum)
legalizes("Sqrt")(hlo.sqrt)
legalizes("Rsqrt")(hlo.rsqrt)
legalizes("Sign")(hlo.sign)
legalizes("NextAfter")(hlo.next_after)


@legalizes("AddN")
def add_n(inputs: Sequence[Value]) -> Value:
    if len({item.shape for item in inputs}) != 1:
        raise Error(f"needs operands of one shape, not {', '.join(str(x.type) for x in inputs)}")
    terms = inputs if len(inputs) <= 2 else [hlo.widen(item) for item in inputs]
    return hlo.cast(functools.reduce(hlo.add, terms), inputs[0].dtype)


@legalizes("AccumulateNV2")
def accumulate(inputs: Sequence[Value], *, shape: Ints | None) -> Value:
    return ops.EnsureShape(add_n(inputs), shape=shape)


@legalizes("Square")
def square(x: Value) -> Value:
    return hlo.multiply(x, x)


@legalizes("Pow")
def power(x: Value, y: Value) -> Value:
    if dtypes.is_integer(x.dtype):
        return _integer_power(x, y)
    if dtypes.is_complex(x.dtype):
        # XLA gives NaN here unless the exponent is real.
        return hlo.select(hlo.equal(x, 0) & (hlo.real(y) > 0), 0, hlo.power(x, y))
    return hlo.power(x, y)


def _integer_power(x: Value, y: Value) -> Value:
    """Computes x^y from five bits of y at a time, since XLA reads only six bits of an exponent."""
    result, base = hlo.power(x, hlo.and_(y, 31)), x
    for shift in range(5, 8 * y.dtype.itemsize - 1, 5):
        base = hlo.power(base, 32)
        result *= hlo.power(base, hlo.and_(hlo.shift_right_logical(y, shift), 31))
    # A negative power rounds to 0, unless the base is 1 or -1.
    return hlo.select((y < 0) & hlo.not_equal(abs(x), 1), 0, result)


@legalizes("MulNoNan", traits=[LINEAR_IN_FIRST, LINEAR_IN_SECOND])
def mul_no_nan(x: Value, y: Value) -> Value:
    return hlo.select(hlo.equal(y, 0), 0, hlo.multiply(x, y))


@legalizes("DivNoNan", traits=[LINEAR_IN_FIRST])
def div_no_nan(x: Value, y: Value) -> Value:
    return hlo.select(hlo.equal(y, 0), 0, hlo.divide(x, y))


@legalizes("Xdivy", traits=[LINEAR_IN_FIRST])
def xdivy(x: Value, y: Value) -> Value:
    return hlo.select(hlo.equal(x, 0), 0, hlo.divide(x, y))


@legalizes("SquaredDifference")
def squared_difference(x: Value, y: Value) -> Value:
    difference = hlo.subtract(x, y)
    return hlo.multiply(conj(difference), difference)


@legalizes("Reciprocal", "Inv")
def reciprocal(x: Value) -> Value:
    return hlo.divide(1, x)


@legalizes("ReciprocalGrad", "InvGrad", slope=lambda y: -y * y, derivative=EXPANDS)
@legalizes("SqrtGrad", slope=lambda y: 0.5 / y, derivative=EXPANDS)
@legalizes("RsqrtGrad", slope=lambda y: -0.5 * y * y * y, derivative=EXPANDS)
def singular_grad(y: Value, dy: Value, *, slope: Callable[[Value], Value]) -> Value:
    """Returns `dy * slope(y)`. As in TensorFlow, a 0 in `dy` cancels an infinite slope."""
    require_shape(dy, "dy", y.shape)
    return hlo.cast(ops.MulNoNan(slope(conj(hlo.widen(y))), hlo.widen(dy)), y.dtype)


@legalizes("ClipByValue", derivative=EXPANDS)
def clip_by_value(x: Value, low: Value, high: Value) -> Value:
    """Clips `x`, a complex one part by part. Where the bounds cross, the lower one wins."""
    if broadcast_shapes(x.shape, low.shape, high.shape) != x.shape:
        raise Error(f"cannot clip {x.type} to bounds of types {low.type} and {high.type}")
    if dtypes.is_complex(x.dtype):
        parts = [clip_by_value(part(x), part(low), part(high)) for part in (hlo.real, hlo.imag)]
        return hlo.complex(*parts)
    return ops.Maximum(ops.Minimum(x, high), low)
