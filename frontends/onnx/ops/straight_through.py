"""Lets a gradient pass through quantized numbers.

Integers carry no gradient. So an op that makes quantized ones pairs them with the floats that they
stand for, and an op that turns them back into floats takes its gradient from those.
"""

from __future__ import annotations

from ....compiler.dtypes import DType
from ....compiler.ir import Value
from ....lowering import ops
from ....lowering.legalizations.custom_gradients import with_gradient
from ....lowering.shortcuts import cast


def standing_for(integers: Value, floats: Value) -> Value:
    """The integers, paired with floats of their shape. Only the floats' derivatives are used."""
    return ops.IdentityN([integers, floats])[0]


def floats_behind(x: Value) -> Value | None:
    return x.op.operands[1] if x.op is not None and x.op.name == "IdentityN" else None


def to_floats(x: Value, dtype: DType) -> Value:
    """Casts `x`, and gives the result the gradient of the floats that `x` stands for, if any."""
    floats = floats_behind(x)
    if floats is None:
        return cast(x, dtype)
    return with_gradient([cast(x, dtype)], [floats], lambda dy: [cast(dy, floats.dtype)])[0]
