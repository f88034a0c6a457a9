"""Batch normalization and its gradient ops. They compute in the type of the statistics."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ...compiler import dtypes
from ...compiler.ir import Value
from ...compiler.types import Shape
from .. import hlo, ops
from ..registry import legalizes
from ..shapes import at_axes, other_axes, require_rank, require_shape
from ..traits import EXPANDS
from .bias import along_channels, channel_axis, require_per_channel

# Gives a sum the values that it reads. A target may give it copies of its own.
Copier: TypeAlias = Callable[[Sequence[Value]], Sequence[Value]]


@dataclass(frozen=True)
class Channels:
    """Moves between tensors shaped like `x` and vectors that have an entry for each channel."""

    x: Value
    axis: int

    @classmethod
    def of(cls, x: Value, data_format: str, **vectors: Value) -> Channels:
        """Checks the rank of `x`, and that the named operands have an entry for each channel."""
        require_rank(x, "x", len(data_format))
        axis = channel_axis(x, data_format)
        require_per_channel(x, axis, **vectors)
        return cls(x, axis)

    @property
    def reduced_axes(self) -> Shape:
        return other_axes([self.axis], self.x.rank)

    def count(self, minus: int = 0) -> Value:
        """The number of elements in a channel, as a divisor: it is at least 1."""
        size = hlo.sizes(math.prod(at_axes(self.x.shape, self.reduced_axes)), dtypes.I64)
        return ops.Cast(ops.Maximum(size - minus if minus else size, 1), DstT=dtypes.F32)

    def broadcast(self, vector: Value) -> Value:
        return along_channels(vector, self.x, self.axis)

    def sum(self, terms: Value) -> Value:
        wide = hlo.convert(terms, dtypes.accumulator(terms.dtype))
        return hlo.convert(hlo.reduce_sum(wide, self.reduced_axes), terms.dtype)

    def mean(self, terms: Value) -> Value:
        return hlo.reduce_sum(terms, self.reduced_axes) / self.count()


def unused_result(dtype: dtypes.DType) -> Value:
    return hlo.full([0], 0, dtype)


@legalizes("FusedBatchNorm", "FusedBatchNormV2", results=5)
@legalizes("FusedBatchNormV3", results=6)
def fused_batch_norm(
    x: Value,
    scale: Value,
    offset: Value,
    mean: Value,
    variance: Value,
    *,
    epsilon: float,
    exponential_avg_factor: float,
    data_format: str,
    is_training: bool,
    results: int,
    for_sums: Copier = list,
) -> Sequence[Value]:
    """Returns y, the running mean and variance, and the mean and variance that y was made with."""
    channels = Channels.of(x, data_format, scale=scale, offset=offset)
    if not is_training or exponential_avg_factor != 1:
        require_per_channel(x, channels.axis, mean=mean, variance=variance)
    wide = hlo.widen(x)
    running = used = [hlo.widen(mean), hlo.widen(variance)]
    if is_training:
        batch_mean = channels.mean(wide)
        centered = wide - channels.broadcast(batch_mean)
        deviations = wide - channels.broadcast(for_sums([batch_mean])[0])
        used = [batch_mean, channels.mean(deviations * deviations)]
        running = updated_statistics(channels, running, used, exponential_avg_factor)
    else:
        centered = wide - channels.broadcast(used[0])
    gain = hlo.widen(scale) * hlo.rsqrt(used[1] + epsilon)
    y = centered * channels.broadcast(gain) + channels.broadcast(hlo.widen(offset))
    statistics = [hlo.cast(statistic, scale.dtype) for statistic in (*running, *used)]
    return [hlo.cast(y, x.dtype), *statistics, unused_result(scale.dtype)][:results]


def updated_statistics(
    channels: Channels, running: Sequence[Value], batch: Sequence[Value], factor: float
) -> list[Value]:
    mean, variance = batch
    if channels.x.size == 0:
        return [hlo.full_like(mean, np.nan)] * 2
    unbiased = [mean, variance * (channels.count() / channels.count(minus=1))]
    if factor == 1:
        return unbiased
    return [(1 - factor) * old + factor * new for old, new in zip(running, unbiased, strict=True)]


@legalizes("FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3", derivative=EXPANDS)
def fused_batch_norm_grad(
    y_backprop: Value,
    x: Value,
    scale: Value,
    mean: Value,
    variance: Value,
    reserve_space_3: Value | None = None,
    *,
    epsilon: float,
    data_format: str,
    is_training: bool,
    for_sums: Copier = list,
) -> Sequence[Value]:
    channels = Channels.of(
        x, data_format, scale=scale, reserve_space_1=mean, reserve_space_2=variance
    )
    require_shape(y_backprop, "y_backprop", x.shape)
    # The structure is the same for every dtype. Converts that change nothing go away at -O1.
    dy, wide = hlo.convert(y_backprop, scale.dtype), hlo.convert(x, scale.dtype)
    inverse_deviation = hlo.rsqrt(variance + epsilon)
    centered = wide - channels.broadcast(mean)
    own_mean, own_dy = for_sums([mean, dy])
    correlation = channels.sum(own_dy * (wide - channels.broadcast(own_mean)))
    gain = scale * inverse_deviation
    if is_training:
        # The statistics move with x, which takes from dy its mean and its part along `centered`.
        doffset = channels.sum(dy)
        slope = correlation * inverse_deviation * inverse_deviation / channels.count()
        residual = dy - channels.broadcast(doffset / channels.count())
        dx = (residual - centered * channels.broadcast(slope)) * channels.broadcast(gain)
        dscale = inverse_deviation * correlation
    else:
        dx = dy * channels.broadcast(gain)
        dscale = inverse_deviation * correlation
        doffset = channels.sum(dy)
    unused = unused_result(scale.dtype)
    return [hlo.convert(dx, x.dtype), dscale, doffset, unused, unused]


@legalizes("BatchNormWithGlobalNormalization")
def global_batch_norm(
    x: Value,
    mean: Value,
    variance: Value,
    beta: Value,
    gamma: Value,
    *,
    variance_epsilon: float,
    scale_after_normalization: bool,
) -> Value:
    Channels.of(x, "NHWC", m=mean, v=variance, beta=beta, gamma=gamma)
    gain = hlo.rsqrt(variance + variance_epsilon)
    return (x - mean) * (gain * gamma if scale_after_normalization else gain) + beta


@legalizes("BatchNormWithGlobalNormalizationGrad", derivative=EXPANDS)
def global_batch_norm_grad(
    x: Value,
    mean: Value,
    variance: Value,
    gamma: Value,
    dy: Value,
    *,
    variance_epsilon: float,
    scale_after_normalization: bool,
) -> Sequence[Value]:
    channels = Channels.of(x, "NHWC", m=mean, v=variance, gamma=gamma)
    require_shape(dy, "backprop", x.shape)
    padded_variance = variance + variance_epsilon
    inverse_deviation = hlo.rsqrt(padded_variance)
    correlation, dbeta = channels.sum(dy * (x - mean)), channels.sum(dy)
    if scale_after_normalization:
        gain, dgamma = inverse_deviation * gamma, inverse_deviation * correlation
    else:
        gain, dgamma = inverse_deviation, hlo.zeros_like(gamma)
    dvariance = -0.5 * gain * correlation / padded_variance
    return [dy * gain, -gain * dbeta, dvariance, dbeta, dgamma]
