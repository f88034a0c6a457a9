"""Arithmetic in f32 that is rounded at every step, for results that decide a jump.

XLA divides by a constant by multiplying by its reciprocal, and fuses a product into a sum. Either
can change the last bit, which matters where a position lies exactly on an edge or a tie.
"""

from __future__ import annotations

from ...compiler.dtypes import F64
from ...compiler.ir import Operand, Value
from .. import hlo
from ..builder import same_dtype


def quotient(x: Operand, y: Operand) -> Value:
    dividend, divisor = same_dtype([x, y])
    return hlo.cast(hlo.cast(dividend, F64) / hlo.cast(divisor, F64), dividend.dtype)


def product(x: Value, y: Operand) -> Value:
    # The select changes no value. It stands between the product and a sum that reads it.
    result = x * y
    return hlo.select(hlo.is_nan(result), float("nan"), result)
