"""Derivatives of batch normalization.

The gradient ops expand. They read the statistics as operands, and the forward op passes the
cotangents of its statistics on to x, so derivatives of any order are whole.
"""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.ir import Op, Value, call
from ...lowering import hlo, ops
from ...lowering.legalizations.batch_norm import Channels
from ...lowering.shortcuts import cast
from ..derivatives import Cotangents, NoDerivative, Seeds, reverse_rule
from .common import total


def _scaled(factor: float, dy: Value | None) -> Value | None:
    return dy if dy is None or factor == 1 else factor * dy


@reverse_rule("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
def fused_batch_norm_grad(op: Op, dy: Value | None, *dstatistics: Value | None) -> Cotangents:
    wide = [
        None if dstatistic is None else cast(dstatistic, dtypes.F32)
        for dstatistic in dstatistics[:4]
    ]
    parts = [_from_statistics(op, wide)]
    if dy is not None:
        parts.append(_from_normalized(op, dy))
    cotangents = []
    for index, operand in enumerate(op.operands):
        terms = [part[index] for part in parts]
        cotangents.append(total([cast(term, operand.dtype) for term in terms if term is not None]))
    return cotangents


def _from_normalized(op: Op, dy: Value) -> Seeds:
    """What the cotangent of y gives each operand."""
    x, scale = op.operands[:2]
    is_training = op.attrs["is_training"]
    statistics = op.results[3:5] if is_training else op.operands[3:5]
    vectors = [cast(vector, dtypes.F32) for vector in (scale, *statistics, *op.results[5:])]
    attrs = {name: op.attrs[name] for name in ("epsilon", "data_format", "is_training")}
    dx, dscale, doffset, *_ = call(op.name.replace("Norm", "NormGrad"), dy, x, *vectors, **attrs)
    if is_training:
        return [dx, dscale, doffset, None, None]
    scale, padded_variance = vectors[0], vectors[2] + op.attrs["epsilon"]
    dmean = -(doffset * scale * ops.Rsqrt(padded_variance))
    return [dx, dscale, doffset, dmean, -0.5 * dscale * scale / padded_variance]


def _from_statistics(op: Op, dstatistics: Seeds) -> Seeds:
    """What the cotangents of the running and the used statistics give each operand."""
    drunning_mean, drunning_variance, dmean, dvariance = dstatistics
    if not op.attrs["is_training"]:
        passed = [total([drunning_mean, dmean]), total([drunning_variance, dvariance])]
        return [None, None, None, *passed]
    x, factor = op.operands[0], op.attrs["exponential_avg_factor"]
    channels = Channels.of(x, op.attrs["data_format"])

    def broadcast(vector: Value) -> Value:
        shape = [size if axis == channels.axis else 1 for axis, size in enumerate(x.shape)]
        return ops.BroadcastTo(ops.Reshape(vector, hlo.sizes(shape)), hlo.sizes(x.shape))

    dx = []
    if (dmean := total([_scaled(factor, drunning_mean), dmean])) is not None:
        dx.append(broadcast(dmean / channels.count()))
    per_square = total(
        [
            None
            if drunning_variance is None
            else factor * drunning_variance / channels.count(minus=1),
            None if dvariance is None else dvariance / channels.count(),
        ]
    )
    if per_square is not None:
        centered = cast(x, dtypes.F32) - broadcast(cast(op.results[3], dtypes.F32))
        dx.append(centered * broadcast(2 * per_square))
    if factor == 1:
        return [total(dx), None, None, None, None]
    kept = [_scaled(1 - factor, cotangent) for cotangent in (drunning_mean, drunning_variance)]
    return [total(dx), None, None, *kept]


@reverse_rule("BatchNormWithGlobalNormalization")
def global_batch_norm_grad(op: Op, dy: Value) -> Cotangents:
    x, mean, variance, _, gamma = op.operands
    if dtypes.is_complex(x.dtype):
        return [NoDerivative("its gradient op is for real numbers")] * len(op.operands)
    return ops.BatchNormWithGlobalNormalizationGrad(x, mean, variance, gamma, dy, **op.attrs)
