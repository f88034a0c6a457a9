"""Follows named sizes through the two ways in which PyTorch's exporters hide them from folding."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ....compiler import dtypes
from ....compiler.ir import Value, call
from ....compiler.types import Shape
from ....lowering import hlo, ops
from ....lowering.bounded.sizes import as_sizes
from ....lowering.folding import deciding_sizes, known, known_sizes
from ....lowering.shortcuts import cast

# With fractions no finer than this, f32 is exact up to sizes of 2^18.
FINEST_FRACTION = 64
_DEEPEST = 8  # Ops between a size and its cast back to an integer.


class _Fractions(NamedTuple):
    numerators: Value
    denominator: int

    @property
    def is_exact(self) -> bool:
        """Whether floats hold them without rounding. If not, only their whole parts can be used."""
        return FINEST_FRACTION % self.denominator == 0

    def over(self, denominator: int) -> Value:
        return self.numerators * (denominator // self.denominator)


def _of_constant(x: Value) -> _Fractions | None:
    array = known(x)
    if array is None or not (abs(array) < 2**24).all():
        return None
    denominator = math.lcm(*(number.as_integer_ratio()[1] for number in array.ravel().tolist()))
    if denominator > FINEST_FRACTION:
        return None
    return _Fractions(hlo.constant((array * denominator).astype(dtypes.I64)), denominator)


def _as_fractions(x: Value, depth: int = _DEEPEST) -> _Fractions | None:
    """Computes `x` again in integers, where its floats are exact."""
    if dtypes.is_integer(x.dtype):
        return _Fractions(cast(x, dtypes.I64), 1)
    if x.dtype not in (dtypes.F32, dtypes.F64) or x.op is None or depth == 0:
        return None
    if known(x) is not None:
        return _of_constant(x)
    name, operands = x.op.name, x.op.operands
    if name in ("Cast", "Identity", "Reshape", "Squeeze", "GatherV2", "Floor", "Ceil"):
        inner = _as_fractions(operands[0], depth - 1)
        if inner is None or name == "Cast":
            return inner
        if name in ("Floor", "Ceil"):
            up = inner.denominator - 1 if name == "Ceil" else 0
            return _Fractions((inner.numerators + up) // inner.denominator, 1)
        return inner._replace(
            numerators=call(name, inner.numerators, *operands[1:], **x.op.attrs)[0]
        )
    if name not in ("AddV2", "Sub", "Mul", "RealDiv", "ConcatV2"):
        return None
    floats = [operand for operand in operands if operand.dtype == x.dtype]
    parts = [part for each in floats if (part := _as_fractions(each, depth - 1)) and part.is_exact]
    return _combined(name, parts, operands[-1]) if len(parts) == len(floats) else None


def _combined(name: str, parts: list[_Fractions], last: Value) -> _Fractions | None:
    common = math.lcm(*(part.denominator for part in parts))
    if name == "ConcatV2":
        return _Fractions(ops.ConcatV2([part.over(common) for part in parts], last), common)
    first, second = parts
    if name == "Mul":
        product = first.numerators * second.numerators
        return _Fractions(product, first.denominator * second.denominator)
    if name != "RealDiv":
        return _Fractions(call(name, first.over(common), second.over(common))[0], common)
    divisor = known(second.numerators)
    if divisor is None or divisor.size != 1 or divisor.item() < 1:
        return None
    scaled = first.numerators * hlo.full_like(second.numerators, second.denominator)
    return _Fractions(scaled, first.denominator * divisor.item())


def truncated_sizes(x: Value) -> Value | None:
    """The whole parts of floats that are computed from named sizes, as `int(height * 1.5)` is."""
    fractions = _as_fractions(x) if x.rank <= 1 and deciding_sizes(x) else None
    if fractions is None:
        return None
    whole = ops.TruncateDiv(fractions.numerators, fractions.denominator)
    return None if known_sizes(whole) is None else whole


def expanded_shape(shape: Value) -> Shape:
    """Reads the shape that Expand is given, which may be `Where(Equal(sizes, -1), 1, sizes)`.

    Folding cannot tell that a size such as `width - 2` is not -1. But an axis has that size.
    """
    select = shape.op
    if known_sizes(shape) is None and select is not None and select.name == "SelectV2":
        is_kept, ones, sizes = select.operands
        test = is_kept.op
        if test is not None and test.name == "Equal" and test.operands[0] is sizes:
            is_idiom = np.all(known(test.operands[1]) == -1) and np.all(known(ones) == 1)
            if is_idiom and sizes.shape == shape.shape:
                return tuple(1 if size == -1 else size for size in as_sizes(sizes))
    return as_sizes(shape)
