"""Comparisons, boolean ops and selection."""

from __future__ import annotations

import math

from ...compiler import dtypes
from ...compiler.errors import Error, UnsupportedError
from ...compiler.ir import Value
from .. import hlo
from ..registry import legalizes
from ..shapes import broadcast_shapes, require_shape
from ..traits import ZERO

legalizes("Less", derivative=ZERO)(hlo.less)
legalizes("LessEqual", derivative=ZERO)(hlo.less_equal)
legalizes("Greater", derivative=ZERO)(hlo.greater)
legalizes("GreaterEqual", derivative=ZERO)(hlo.greater_equal)
legalizes("LogicalAnd", derivative=ZERO)(hlo.and_)
legalizes("LogicalOr", derivative=ZERO)(hlo.or_)
legalizes("LogicalNot", derivative=ZERO)(hlo.not_)
legalizes("SelectV2")(hlo.select)
legalizes("IsNan", derivative=ZERO)(hlo.is_nan)
legalizes("IsFinite", derivative=ZERO)(hlo.is_finite)


@legalizes("IsInf", derivative=ZERO)
def is_inf(x: Value) -> Value:
    return hlo.equal(hlo.abs(x), math.inf)


@legalizes("ApproximateEqual", derivative=ZERO)
def approximate_equal(x: Value, y: Value, *, tolerance: float) -> Value:
    require_shape(y, "y", x.shape)
    if dtypes.is_integer(x.dtype):
        raise UnsupportedError(f"is for floating-point numbers; compare {x.type} with Equal")
    return hlo.less_equal(hlo.abs(hlo.subtract(x, y)), tolerance)


@legalizes("Equal", direction="EQ", derivative=ZERO)
@legalizes("NotEqual", direction="NE", derivative=ZERO)
def equality(x: Value, y: Value, *, incompatible_shape_error: bool, direction: str) -> Value:
    try:
        broadcast_shapes(x.shape, y.shape)
    except Error:
        if incompatible_shape_error:
            raise
        return hlo.constant(direction == "NE")
    return hlo.compare(direction, x, y)


@legalizes("Select")
def select(condition: Value, on_true: Value, on_false: Value) -> Value:
    """Selects by a condition that is a scalar, has the choices' shape, or picks whole rows."""
    shape = on_true.shape
    if on_false.shape != shape or condition.shape not in ((), shape[:1], shape):
        raise Error(f"cannot choose between {on_true.type} and {on_false.type} by {condition.type}")
    broadcast = hlo.broadcast_in_dim(condition, shape, range(condition.rank))
    return hlo.select(broadcast, on_true, on_false)
