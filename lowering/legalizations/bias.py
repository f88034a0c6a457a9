"""Adding a vector along the channel axis, and the sum that is its gradient."""

from __future__ import annotations

from ...compiler.ir import Value
from .. import hlo
from ..registry import legalizes
from ..shapes import ANY_RANK, other_axes, require_rank, require_shape


def channel_axis(x: Value, data_format: str) -> int:
    return 1 if data_format.startswith("NC") else x.rank - 1


def along_channels(vector: Value, x: Value, axis: int) -> Value:
    """A value for each channel, repeated to the shape of `x`."""
    return hlo.broadcast_in_dim(vector, x.shape, [axis])


def require_per_channel(x: Value, axis: int, **vectors: Value) -> None:
    for name, vector in vectors.items():
        require_shape(vector, name, [x.shape[axis]])


@legalizes("BiasAdd", "BiasAddV1")
def bias_add(value: Value, bias: Value, *, data_format: str = "NHWC") -> Value:
    require_rank(value, "value", 2, ANY_RANK)
    axis = channel_axis(value, data_format)
    require_per_channel(value, axis, bias=bias)
    return hlo.add(value, along_channels(bias, value, axis))


@legalizes("BiasAddGrad")
def bias_add_grad(dy: Value, *, data_format: str) -> Value:
    require_rank(dy, "out_backprop", 2, ANY_RANK)
    return hlo.reduce_sum(dy, other_axes([channel_axis(dy, data_format)], dy.rank))
