"""Batch normalization in training mode as kernels, for f32."""

from __future__ import annotations

from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.ir import Value
from ... import hlo
from ...legalizations.batch_norm import Channels, unused_result, updated_statistics
from ...legalizations.bias import channel_axis
from ...primitives.kernel import call_kernel, table_of
from ...registry import tunes


def _suits(x: Value, data_format: str, is_training: bool) -> bool:
    # A layer norm may be spelled as a batch norm whose channels are its rows.
    is_by_rows = not data_format.endswith("C") and x.shape[0] == x.shape[-1] == 1
    return is_training and x.dtype == dtypes.F32 and not is_by_rows


@tunes("native", "FusedBatchNorm", "FusedBatchNormV2", results=5)
@tunes("native", "FusedBatchNormV3", results=6)
def batch_norm(
    x: Value,
    scale: Value,
    offset: Value,
    *running: Value,
    epsilon: float,
    exponential_avg_factor: float,
    data_format: str,
    is_training: bool,
    results: int,
) -> Sequence[Value]:
    if not _suits(x, data_format, is_training):
        return []
    axis = channel_axis(x, data_format)
    x = hlo.move_axis(x, axis, -1)
    operands, shapes = [x, scale, offset], (x.shape, scale.shape, scale.shape)
    y, *used = call_kernel(
        "batch_norm", operands, table_of(x), *shapes, numbers=(epsilon,), addend_size=x.size
    )
    updated = updated_statistics(Channels(x, x.rank - 1), running, used, exponential_avg_factor)
    return [hlo.move_axis(y, -1, axis), *updated, *used, unused_result(x.dtype)][:results]


@tunes("native", "FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3")
def batch_norm_grad(
    dy: Value,
    x: Value,
    scale: Value,
    *statistics: Value,
    epsilon: float,
    data_format: str,
    is_training: bool,
) -> Sequence[Value]:
    if not _suits(x, data_format, is_training):
        return []
    axis = channel_axis(x, data_format)
    dy, x = hlo.move_axis(dy, axis, -1), hlo.move_axis(x, axis, -1)
    operands, shapes = [dy, x, scale, *statistics[:2]], (x.shape, scale.shape, scale.shape)
    dx, *gradients = call_kernel(
        "batch_norm_gradient", operands, table_of(x), *shapes, numbers=(epsilon,), in_place=0
    )
    return [hlo.move_axis(dx, -1, axis), *gradients, *[unused_result(x.dtype)] * 2]
