"""An identity that holds the function to use as its gradient. Legalizing it drops the function."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...compiler import dtypes
from ...compiler.errors import Error, counted
from ...compiler.ir import Function, Value, call
from ...compiler.op_names import CUSTOM_GRADIENT
from .. import ops
from ..builder import trace
from ..primitives.control import require_types, types_of
from ..registry import legalizes


@legalizes(CUSTOM_GRADIENT)
def custom_gradient(
    *operands: Value, ys: int, xs: int, backward: Function | None = None, missing: str = ""
) -> Sequence[Value]:
    """Returns the ys, once it has checked that `backward` suits them.

    The operands are the ys, the xs, then what `backward` reads after the cotangents of the ys.
    Where there is no such function, `missing` says why.
    """
    if not 0 <= ys <= ys + xs <= len(operands):
        raise Error(f"cannot take {ys} ys and {xs} xs from {counted(len(operands), 'operand')}")
    if backward is None:
        if not missing:
            raise Error("needs the attribute 'backward'")
        return operands[:ys]
    read = types_of([*operands[:ys], *operands[ys + xs :]])
    require_types("the backward function's parameters", backward.params, read)
    if len(backward.results) != xs:
        given = len(backward.results)
        raise Error(f"needs {counted(xs, 'gradient')} from its backward function, not {given}")
    for x, dx in zip(operands[ys:], backward.results, strict=False):
        if dtypes.is_inexact(x.dtype):
            require_types("a gradient", [dx], [x.type])
    return operands[:ys]


def _detached(y: Value) -> Value:
    """Wraps `y` in a StopGradient, since the ops that computed it may have no derivative."""
    is_detached = y.op is not None and y.op.name == "StopGradient"
    return y if is_detached or not dtypes.is_inexact(y.dtype) else ops.StopGradient(y)


def with_gradient(
    ys: Sequence[Value], xs: Sequence[Value], backward: Callable[..., Sequence[Value]]
) -> Sequence[Value]:
    """`ys`, with `backward(*dys)` as their gradient for `xs`. It may read any value."""
    function, captured = trace(backward, types_of(ys))
    operands = [*map(_detached, ys), *xs, *captured]
    return call(CUSTOM_GRADIENT, *operands, ys=len(ys), xs=len(xs), backward=function)


def without_gradient(ys: Sequence[Value], xs: Sequence[Value], reason: str) -> Sequence[Value]:
    """`ys`, which refuse to be differentiated through `xs`."""
    return call(CUSTOM_GRADIENT, *map(_detached, ys), *xs, ys=len(ys), xs=len(xs), missing=reason)
