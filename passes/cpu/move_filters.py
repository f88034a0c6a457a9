"""Gives a kernel the transposes between PyTorch's layout of a filter and the convolutions'."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...compiler import dtypes
from ...compiler.ir import Function, Op, Value, walk
from ...compiler.sizes import is_static
from ...lowering.primitives.kernel import call_kernel
from ...lowering.shapes import inverse_permutation
from ..rewriting import rewrite

_FEWEST_ELEMENTS = 1 << 14
_BLOCK = 8  # The features and the channels that the kernel moves at once.


def move_filters(function: Function) -> Function:
    return rewrite(function, _as_kernel) if any(map(_kernel_for, walk(function))) else function


def _kernel_for(op: Op) -> tuple[str, Sequence[int]] | None:
    """Returns the kernel's name, and the numbers of features, channels and taps."""
    if op.name != "stablehlo.transpose" or op.result.rank < 4 or op.result.dtype != dtypes.F32:
        return None
    order, to_last = op.attrs["permutation"], (*range(2, op.result.rank), 1, 0)
    if order not in (to_last, inverse_permutation(to_last)) or not is_static(op.result.shape):
        return None
    features, channels, *window = (op.operands[0] if order == to_last else op.result).shape
    if features % _BLOCK or channels % _BLOCK or op.result.size < _FEWEST_ELEMENTS:
        return None
    if (taps := math.prod(window)) == 1:  # A product reads such a filter where it lies.
        return None
    return "features_last" if order == to_last else "features_first", (features, channels, taps)


def _as_kernel(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
    found = _kernel_for(op)
    return found and call_kernel(found[0], operands, found[1], op.result.shape)
