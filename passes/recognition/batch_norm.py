"""Finds batch normalization that is given the moments of its own input.

That is how PyTorch exports it in training mode, and it then gets the rule and the kernels of that.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from ...compiler import dtypes
from ...compiler.ir import Op, Value, call
from ...compiler.sizes import is_static
from ...lowering import hlo
from ...lowering.shapes import other_axes
from ..matching import made_by, unbroadcast
from .shadow import Built, Match, Shadow
from .views import behind_views, constant_of, split_off_constant

ANCHORS = ("stablehlo.subtract",)
_FORMATS = {4: "NHWC", 5: "NDHWC"}


class _Images(NamedTuple):
    """A tensor, and the axis of its channels."""

    value: Value
    axis: int

    def source(self) -> _Images:
        """The tensor that this one is a transpose of."""
        value, axis = self
        while transpose := made_by(value, "transpose"):
            (value,), axis = transpose.operands, transpose.attrs["permutation"][axis]
        return _Images(value, axis)


def match_batch_norm(shadow: Shadow, anchor: Op) -> Match | None:
    """Matches `(x - mean) * (scale * rsqrt(variance + epsilon)) + offset`."""
    x = _centered(anchor.result)
    if x is None or x.value.dtype != dtypes.F32 or not is_static(x.value.shape):
        return None
    scaled = _applied_to_channels(shadow, anchor.result, "multiply", x.axis)
    shifted = scaled and _applied_to_channels(shadow, scaled[0], "add", x.axis)
    gain = scaled and made_by(scaled[1], "multiply")
    if not shifted or not gain or not (root := made_by(gain.operands[1], "rsqrt")):
        return None
    padded = made_by(root.operands[0], "add")
    variance, epsilon = (padded and split_off_constant(padded)) or (None, 0)
    if variance is None or not _is_variance(variance, x):
        return None
    scale, (result, offset) = gain.operands[0], shifted

    def build(built: Built) -> Value:
        last = hlo.move_axis(built(x.value), x.axis, -1)
        images = last if last.rank in _FORMATS else hlo.reshape(last, (_count(x), 1, 1, scale.size))
        vectors = [hlo.reshape(built(vector), [scale.size]) for vector in (scale, offset)]
        attrs = {"epsilon": epsilon, "data_format": _FORMATS[images.rank], "is_training": True}
        y, *_ = call("FusedBatchNormV3", images, *vectors, [], [], **attrs)
        return hlo.move_axis(hlo.reshape(y, last.shape), -1, x.axis)

    return Match(result, build)


def _count(x: _Images) -> int:
    """The number of elements in a channel."""
    return math.prod(x.value.shape[axis] for axis in other_axes([x.axis], x.value.rank))


def _per_channel(value: Value) -> tuple[Value, int] | None:
    """Returns the vector that was broadcast to the value, and the axis that it lies along."""
    source, sizes = unbroadcast(value)
    axes = [axis for axis, size in enumerate(sizes) if size != 1]
    return (behind_views(source)[0], axes[0]) if len(axes) == 1 else None


def _applied_to_channels(
    shadow: Shadow, value: Value, name: str, axis: int
) -> tuple[Value, Value] | None:
    """If the value is only combined with a vector along the axis, returns the result and that."""
    user = shadow.only_user(value)
    if user is None or user.name != f"stablehlo.{name}" or user.operands[0] is not value:
        return None
    vector = _per_channel(user.operands[1])
    return (user.result, vector[0]) if vector and vector[1] == axis else None


def _averaged(vector: Value) -> _Images | None:
    """Returns the tensor whose channels the vector holds the means of."""
    quotient = made_by(behind_views(vector)[0], "divide")
    total = quotient and made_by(behind_views(quotient.operands[0])[0], "reduce")
    if not quotient or not total or total.attrs["body"] != "add" or total.result.rank != 1:
        return None
    (terms,) = total.operands
    images = _Images(terms, *other_axes(total.attrs["dimensions"], terms.rank))
    return images if constant_of(quotient.operands[1]) == _count(images) else None


def _centered(value: Value) -> _Images | None:
    """Returns `x` if the value is `x` less the means of its channels."""
    difference = made_by(value, "subtract")
    means = difference and _per_channel(difference.operands[1])
    if not difference or not means or not (averaged := _averaged(means[0])):
        return None
    x = _Images(difference.operands[0], means[1])
    return x if averaged.source() == x.source() else None


def _is_variance(vector: Value, x: _Images) -> bool:
    squares = _averaged(vector)
    square = squares and made_by(squares.value, "multiply")
    if not squares or not square or square.operands[0] is not square.operands[1]:
        return False
    centered = _centered(square.operands[0])
    return (
        centered is not None and centered.axis == squares.axis and centered.source() == x.source()
    )
