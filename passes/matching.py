"""Questions that patterns ask about the primitive behind a value."""

from __future__ import annotations

import math
from typing import Any

from ..compiler.ir import Op, Value
from ..lowering import traits


def made_by(value: Value, name: str) -> Op | None:
    op = value.op
    return op if op is not None and op.name == f"stablehlo.{name}" else None


def uniform_value(value: Value) -> Any:
    """The scalar that every element is, if the value is such a constant; or else None."""
    op = value.op
    while op is not None and op.name in traits.REARRANGES:
        op = op.operands[0].op
    if op is None or op.name != "Const" or op.result.size != 1:
        return None
    return op.attrs["value"].array.reshape(())[()]


def is_all(value: Value, number: int) -> bool:
    """Whether every element is known to equal the number. Both zeros equal 0."""
    scalar = uniform_value(value)
    return scalar is not None and bool(scalar == number)


def repeated_rows(value: Value) -> Value:
    """The tensor whose elements, over and over in their order, make up the value."""
    broadcast = made_by(value, "broadcast_in_dim")
    if broadcast is None:
        return value
    (source,), axes = broadcast.operands, broadcast.attrs["broadcast_dimensions"]
    varying = [axis for axis, size in zip(axes, source.shape, strict=True) if size != 1]
    is_suffix = bool(varying) and math.prod(value.shape[varying[0] :]) == source.size
    return source if is_suffix else value


def unbroadcast(value: Value) -> tuple[Value, list[int]]:
    """Returns what was broadcast to the value, and its sizes along the value's axes."""
    axes = list(range(value.rank))
    source = value
    while broadcast := made_by(source, "broadcast_in_dim"):
        (source,), axes = (
            broadcast.operands,
            [axes[i] for i in broadcast.attrs["broadcast_dimensions"]],
        )
    sizes = dict(zip(axes, source.shape, strict=True))
    return source, [sizes.get(axis, 1) for axis in range(value.rank)]
