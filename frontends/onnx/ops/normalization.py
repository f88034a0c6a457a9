"""Normalizations. Their statistics are kept in at least f32."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.ir import Value, call
from ....compiler.types import Ints
from ....lowering import hlo, ops
from ....lowering.primitives.pooling import pool
from ....lowering.shapes import ANY_RANK, axes_in, axis_in, other_axes, require_rank, require_shape
from ....lowering.shortcuts import broadcast_to, cast, reshape
from ....lowering.windows import STILL, window_of
from ..converters import OnnxOp, converts
from ..tensors import dtype_of
from .common import along, as_matrix, divided_evenly, require_choice, widened


def _moments(x: Value, axes: Ints) -> tuple[Value, Value]:
    """The mean and the variance, with the reduced axes kept."""
    mean = ops.Mean(x, axes, keep_dims=True)
    return mean, ops.Mean(ops.Square(x - mean), axes, keep_dims=True)


def _batch_norm(
    x: Value, vectors: Sequence[Value], epsilon: float, is_training: bool
) -> Sequence[Value]:
    """Returns y, and the mean and the variance that it was made with."""
    require_rank(x, "X", 2, ANY_RANK)
    for name, vector in zip(("scale", "B", "mean", "var"), vectors, strict=True):
        require_shape(vector, name, x.shape[1:2])
    scale, offset, mean, variance = (cast(v, dtypes.accumulator(x.dtype)) for v in vectors)
    if x.dtype == dtypes.F64:  # The fused op has no such dtype.
        if is_training:
            moments = _moments(x, other_axes([1], x.rank))
            mean, variance = (reshape(moment, scale.shape) for moment in moments)
        gain = scale * ops.Rsqrt(variance + epsilon)
        shift, gain, offset = (along(vector, 1, x.rank) for vector in (mean, gain, offset))
        return [(x - shift) * gain + offset, mean, variance]
    images = x if x.rank in (4, 5) else reshape(x, (*x.shape[:2], 1, math.prod(x.shape[2:])))
    y, _, _, used_mean, used_variance, _ = ops.FusedBatchNormV3(
        *(images, scale, offset, mean, variance),
        epsilon=epsilon,
        data_format="NCHW" if images.rank == 4 else "NCDHW",
        is_training=is_training,
    )
    return [reshape(y, x.shape), used_mean, used_variance]


@converts("BatchNormalization", frozen=["mean", "variance"])
def batch_norm(
    x: Value,
    scale: Value,
    offset: Value,
    mean: Value,
    variance: Value,
    *,
    epsilon: float,
    momentum: float,
    spatial: bool = True,
    training_mode: bool = False,
    op: OnnxOp,
) -> Sequence[Value]:
    """Gives y, the running statistics and the batch's. Before opset 14, asking for those trains."""
    vectors = [scale, offset, mean, variance]
    is_training = training_mode if op.version >= 14 else len(op.outputs) > 1
    if x.rank == 1:
        y, *used = _batch_norm(x[:, None], vectors, epsilon, is_training)
    elif spatial:
        y, *used = _batch_norm(x, vectors, epsilon, is_training)
    else:  # Each place has statistics of its own.
        vectors = [reshape(vector, [vector.size]) for vector in vectors]
        y, *used = _batch_norm(as_matrix(x, 1), vectors, epsilon, is_training)
    if not is_training:
        return [reshape(y, x.shape)]
    olds = [mean, variance]
    news = [cast(reshape(new, old.shape), old.dtype) for old, new in zip(olds, used, strict=True)]
    running = [old * momentum + new * (1 - momentum) for old, new in zip(olds, news, strict=True)]
    return [reshape(y, x.shape), *running, *news]


def normalized(
    x: Value,
    axis: int,
    epsilon: float,
    scale: Value | None = None,
    offset: Value | None = None,
    is_centered: bool = True,
) -> Value:
    """Normalizes over the axes from `axis` on. The scale and the offset broadcast to `x`."""
    row_shape = x.shape[axis_in(axis, x.rank) :]
    length = math.prod(row_shape)
    if any(vector is not None and vector.rank > len(row_shape) for vector in (scale, offset)):
        y = normalized(x, axis, epsilon, is_centered=is_centered)
        y = y if scale is None else y * broadcast_to(cast(scale, x.dtype), x.shape)
        return y if offset is None else y + broadcast_to(cast(offset, x.dtype), x.shape)

    def as_row(vector: Value | None, neutral: float) -> Value:
        if vector is None:
            return hlo.full([length], neutral, x.dtype)
        return reshape(broadcast_to(cast(vector, x.dtype), row_shape), [length])

    operands = as_matrix(x, x.rank - len(row_shape)), as_row(scale, 1), as_row(offset, 0)
    (y,) = call("gradc.layer_norm", *operands, epsilon=epsilon, is_centered=is_centered)
    return reshape(y, x.shape)


def row_statistics(x: Value, axis: int, epsilon: float, is_centered: bool = True) -> list[Value]:
    """The mean and the inverse deviation that `normalized` uses."""
    axes, wide = list(range(axis_in(axis, x.rank), x.rank)), widened(x)
    mean, variance = _moments(wide, axes)
    spread = variance if is_centered else ops.Mean(ops.Square(wide), axes, keep_dims=True)
    return [mean, ops.Rsqrt(spread + epsilon)]


@converts("LayerNormalization")
def layer_norm(
    x: Value,
    scale: Value,
    offset: Value | None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: int = 1,
    op: OnnxOp,
) -> Sequence[Value]:
    statistics = row_statistics(x, axis, epsilon) if len(op.outputs) > 1 else []
    stashed = [cast(statistic, dtype_of(stash_type)) for statistic in statistics]
    return [normalized(x, axis, epsilon, scale, offset), *stashed]


@converts("RMSNormalization", ignores=["stash_type"])
def rms_norm(x: Value, scale: Value, *, axis: int, epsilon: float) -> Value:
    if x.dtype == scale.dtype:
        return normalized(x, axis, epsilon, scale, is_centered=False)
    y = normalized(widened(x), axis, epsilon, is_centered=False)
    return cast(y, scale.dtype) * broadcast_to(scale, x.shape)


def _in_groups(x: Value, groups: int) -> Value:
    """Reshapes to [batch, groups, the rest]."""
    require_rank(x, "X", 2, ANY_RANK)
    rest = divided_evenly(x.shape[1], groups, "channels") * math.prod(x.shape[2:])
    return reshape(x, (x.shape[0], groups, rest))


def _scaled_channels(x: Value, scale: Value, offset: Value) -> Value:
    require_shape(scale, "scale", x.shape[1:2])
    require_shape(offset, "bias", x.shape[1:2])
    return x * along(scale, 1, x.rank) + along(offset, 1, x.rank)


@converts("InstanceNormalization")
def instance_norm(x: Value, scale: Value, offset: Value, *, epsilon: float) -> Value:
    require_rank(x, "input", 3, ANY_RANK)
    return _scaled_channels(normalized(x, 2, epsilon), scale, offset)


@converts("GroupNormalization")
def group_norm_by_group(
    x: Value, scale: Value, offset: Value, *, num_groups: int, epsilon: float
) -> Value:
    """Normalizes groups of channels, with a scale and an offset for each group."""
    y = instance_norm(_in_groups(x, num_groups), scale, offset, epsilon=epsilon)
    return reshape(y, x.shape)


@converts("GroupNormalization", since=21, ignores=["stash_type"])
def group_norm(x: Value, scale: Value, offset: Value, *, num_groups: int, epsilon: float) -> Value:
    y = normalized(_in_groups(x, num_groups), 2, epsilon)
    return _scaled_channels(reshape(y, x.shape), scale, offset)


@converts("MeanVarianceNormalization")
def standardize(x: Value, *, axes: Ints, epsilon: float = 1e-9) -> Value:
    wide = widened(x)
    mean, variance = _moments(wide, axes_in(axes or range(x.rank), x.rank))
    return cast((wide - mean) / (ops.Sqrt(variance) + epsilon), x.dtype)


@converts("LpNormalization")
def lp_normalization(x: Value, *, axis: int, p: int) -> Value:
    """Divides by the norm along an axis. Zeros stay zeros."""
    require_choice("p", p, (1, 2))
    # Dividing by the largest magnitude keeps the norm from overflowing, and changes no result.
    largest = ops.StopGradient(ops.Max(abs(widened(x)), [axis], keep_dims=True))
    scaled = widened(x) / ops.SelectV2(ops.IsFinite(largest) & (largest > 0), largest, 1)
    if p == 1:
        norm = ops.Sum(abs(scaled), [axis], keep_dims=True)
    else:
        norm = ops.EuclideanNorm(scaled, [axis], keep_dims=True)
    return cast(ops.DivNoNan(scaled, norm), x.dtype)


@converts("LRN")
def local_response_norm(x: Value, *, size: int, alpha: float, beta: float, bias: float) -> Value:
    require_rank(x, "X", 2, ANY_RANK)
    (across_channels,) = window_of([size], low=[(size - 1) // 2], high=[size // 2])
    wide = widened(x)
    sums = pool(ops.Square(wide), "add", [STILL, across_channels, *[STILL] * (x.rank - 2)])
    return cast(wide * (bias + alpha / size * sums) ** -beta, x.dtype)
