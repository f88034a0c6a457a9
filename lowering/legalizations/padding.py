"""Ops that pad with a constant or with a mirror image."""

from __future__ import annotations

import numpy as np

from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.sizes import surely_less
from ...compiler.types import Ints
from .. import hlo
from ..bounded.sizes import as_sizes
from ..folding import known_sizes
from ..registry import legalizes
from ..shapes import require_rank, require_shape


def padding_amounts(x: Value, paddings: Value) -> tuple[Ints, Ints]:
    """The padding before each axis, and after it."""
    require_shape(paddings, "paddings", [x.rank, 2])
    if (amounts := known_sizes(paddings)) is None:
        amounts = np.array(as_sizes(hlo.reshape(paddings, [paddings.size])), object).reshape(-1, 2)
    if any(surely_less(amount, 0) for amount in amounts.ravel().tolist()):
        raise Error(f"needs paddings that are not negative, not {amounts.tolist()}")
    low, high = amounts.T.tolist()
    return low, high


@legalizes("Pad", "PadV2")
def pad(x: Value, paddings: Value, constant_values: Value | None = None) -> Value:
    if constant_values is not None:
        require_rank(constant_values, "constant_values", 0)
    return hlo.pad(x, *padding_amounts(x, paddings), fill=constant_values)


def _skipped_border(mode: str, size: int, low: int, high: int) -> int:
    """How many elements at an edge the mirror image leaves out."""
    border = 1 if mode == "REFLECT" else 0
    if surely_less(size - border, max(low, high)):
        raise Error(f"cannot mirror {max(low, high)} elements of an axis of size {size} ({mode})")
    return border


@legalizes("MirrorPad")
def mirror_pad(x: Value, paddings: Value, *, mode: str) -> Value:
    for axis, (low, high) in enumerate(zip(*padding_amounts(x, paddings), strict=True)):
        if low == high == 0:
            continue
        size = x.shape[axis]
        border = _skipped_border(mode, size, low, high)
        before = hlo.slice_axis(x, axis, border, border + low)
        after = hlo.slice_axis(x, axis, size - border - high, size - border)
        x = hlo.concatenate([hlo.reverse(before, [axis]), x, hlo.reverse(after, [axis])], axis)
    return x


@legalizes("MirrorPadGrad")
def mirror_pad_grad(dy: Value, paddings: Value, *, mode: str) -> Value:
    """Folds the mirror images back onto what they show."""
    total = hlo.widen(dy)
    for axis, (low, high) in enumerate(zip(*padding_amounts(dy, paddings), strict=True)):
        if low == high == 0:
            continue
        size = total.shape[axis] - low - high
        border = _skipped_border(mode, size, low, high)
        before, middle, after = hlo.split(total, axis, [low, size, high])
        before = hlo.pad_axis(hlo.reverse(before, [axis]), axis, border, size - border - low)
        after = hlo.pad_axis(hlo.reverse(after, [axis]), axis, size - border - high, border)
        total = hlo.add(hlo.add(middle, before), after)
    return hlo.cast(total, dy.dtype)
