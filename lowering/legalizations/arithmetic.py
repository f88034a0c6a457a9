"""Sums, products, quotients and powers of elements."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Value
from .. import hlo
from ..registry import legalizes

legalizes("Add", "AddV2")(hlo.add)
legalizes("Sub")(hlo.subtract)
legalizes("Mul")(hlo.multiply)
legalizes("Div", "RealDiv")(hlo.divide)
legalizes("Neg")(hlo.negate)
legalizes("Abs")(hlo.abs)
legalizes("Maximum")(hlo.maximum)
legalizes("Minimum")(hlo.minimum)
legalizes("Exp")(hlo.exp)
legalizes("Log")(hlo.log)
legalizes("Sqrt")(hlo.sqrt)
legalizes("Rsqrt")(hlo.rsqrt)


@legalizes("AddN")
def add_n(inputs: Sequence[Value]) -> Value:
    if len({each.shape for each in inputs}) != 1:
        raise Error(f"needs operands of one shape, not {', '.join(str(x.type) for x in inputs)}")
    terms = inputs if len(inputs) <= 2 else [hlo.widen(each) for each in inputs]
    return hlo.cast(functools.reduce(hlo.add, terms), inputs[0].dtype)


@legalizes("Square")
def square(x: Value) -> Value:
    return hlo.multiply(x, x)


@legalizes("MulNoNan")
def mul_no_nan(x: Value, y: Value) -> Value:
    return hlo.select(hlo.equal(y, 0), 0, hlo.multiply(x, y))


@legalizes("Conj")
def conj(x: Value) -> Value:
    return hlo.complex(hlo.real(x), hlo.negate(hlo.imag(x))) if dtypes.is_complex(x.dtype) else x
