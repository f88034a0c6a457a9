"""Layer normalization over the last axis, and its gradient op. Without centering it is RMS norm."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.ir import Value
from .. import hlo, ops
from ..registry import legalizes
from ..shapes import ANY_RANK, require_rank, require_shape
from ..traits import EXPANDS, FUSED


def _row_means(x: Value) -> Value:
    return ops.Mean(x, [-1], keep_dims=True)


def _normalized(x: Value, scale: Value, epsilon: float, is_centered: bool) -> tuple[Value, Value]:
    """Returns `x` normalized, and the inverse of each row's deviation."""
    require_rank(x, "x", 1, ANY_RANK)
    require_shape(scale, "scale", x.shape[-1:])
    wide = hlo.widen(x)
    centered = wide - _row_means(wide) if is_centered else wide
    inverse_deviation = hlo.rsqrt(_row_means(centered * centered) + epsilon)
    return centered * inverse_deviation, inverse_deviation


@legalizes("gradc.layer_norm", traits=[FUSED])
def layer_norm(
    x: Value, scale: Value, offset: Value, *, epsilon: float, is_centered: bool
) -> Value:
    normalized, _ = _normalized(x, scale, epsilon, is_centered)
    require_shape(offset, "offset", scale.shape)
    return hlo.cast(normalized * hlo.widen(scale) + hlo.widen(offset), x.dtype)


@legalizes("gradc.layer_norm_grad", derivative=EXPANDS, traits=[FUSED])
def layer_norm_grad(
    dy: Value, x: Value, scale: Value, *, epsilon: float, is_centered: bool
) -> Sequence[Value]:
    normalized, inverse_deviation = _normalized(x, scale, epsilon, is_centered)
    require_shape(dy, "dy", x.shape)
    dy, rows = hlo.widen(dy), range(x.rank - 1)
    scaled = dy * hlo.widen(scale)
    # The statistics move with x, which takes from the cotangent its part along `normalized`.
    rest = scaled - normalized * _row_means(scaled * normalized)
    dx = (rest - _row_means(scaled) if is_centered else rest) * inverse_deviation
    dscale, doffset = hlo.reduce_sum(dy * normalized, rows), hlo.reduce_sum(dy, rows)
    return [hlo.cast(dx, x.dtype), hlo.cast(dscale, scale.dtype), hlo.cast(doffset, scale.dtype)]
