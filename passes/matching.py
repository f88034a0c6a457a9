"""Questions that patterns ask about the primitive behind a value."""

from __future__ import annotations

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
