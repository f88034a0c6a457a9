"""Folds a multiplier into the filter of the convolution before it.

`(conv(x, w) + b) * m` becomes `conv(x, w * m) + b * m`, if `b` and `m` vary along the output
channels alone and nothing else reads the values on the way. Inference batch norm is of this form.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..compiler import dtypes
from ..compiler.block import Visitor
from ..compiler.ir import Function, Op, Value
from ..lowering import hlo
from ..lowering.builder import current
from ..lowering.folding import LARGEST_FOLD
from ..lowering.legalizations.bias import channel_axis
from ..lowering.shapes import at_axes
from .matching import made_by
from .rewriting import contains, rewrite_with, use_counts

_CONVOLUTIONS = (
    *("Conv2D", "Conv3D", "DepthwiseConv2dNative", "stablehlo.convolution"),
    *("Conv2DBackpropInput", "Conv3DBackpropInputV2"),
)
_BATCH_NORMS = ("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
_MULTIPLIES = ("Mul", "stablehlo.multiply")
_ADDS = ("Add", "AddV2", "stablehlo.add")
_SUBTRACTS = ("Sub", "stablehlo.subtract")


@dataclass(frozen=True)
class _Affine:
    """A convolution's result, times `scale`, plus `shift`. Both have an entry for each channel."""

    op: Op
    operands: Sequence[Value]
    axis: int  # Of the result's channels.
    filter_axes: Sequence[int]  # Those of the filter that run over the same channels.
    scale: Value | None = None
    shift: Value | None = None

    def times(self, factor: Value) -> _Affine:
        scale = factor if self.scale is None else hlo.multiply(self.scale, factor)
        shift = None if self.shift is None else hlo.multiply(self.shift, factor)
        return replace(self, scale=scale, shift=shift)

    def plus(self, term: Value) -> _Affine:
        return replace(self, shift=term if self.shift is None else hlo.add(self.shift, term))

    def per_channel(self, value: Value) -> Value | None:
        """The operand of an elementwise op as a vector, if it varies along the channels alone."""
        shape = self.op.result.shape
        if value.rank > len(shape):
            return None
        axes: Sequence[int] = range(len(shape) - value.rank, len(shape))
        if (broadcast := made_by(value, "broadcast_in_dim")) and value.shape == shape:
            value, axes = broadcast.operands[0], broadcast.attrs["broadcast_dimensions"]
        for axis, size in zip(axes, value.shape, strict=True):
            if size != 1 and (axis != self.axis or size != shape[axis]):
                return None
        return hlo.broadcast_to(hlo.reshape(value, [value.size]), [shape[self.axis]])

    def build(self, scale: Value) -> Value:
        first, filter = self.operands[:2]
        factors = hlo.reshape(scale, at_axes(filter.shape, self.filter_axes))
        scaled = hlo.multiply(filter, hlo.broadcast_in_dim(factors, filter.shape, self.filter_axes))
        (y,) = current().copy(self.op, [first, scaled, *self.operands[2:]])
        if self.shift is None:
            return y
        return hlo.add(y, hlo.broadcast_in_dim(self.shift, y.shape, [self.axis]))


def fold_multipliers(function: Function) -> Function:
    if not contains(function, *_CONVOLUTIONS):
        return function
    return rewrite_with(function, _folder)


def _start(op: Op, operands: Sequence[Value]) -> _Affine | None:
    filter, y = operands[1], op.result
    # A scaled filter can leave f16's range. And one that is computed at each step should be small.
    is_dear = filter.size > max(y.size, LARGEST_FOLD) and filter.op is None
    if y.dtype == dtypes.F16 or is_dear:
        return None
    if op.name == "stablehlo.convolution":
        return _Affine(op, operands, op.attrs["output_axes"][1], op.attrs["kernel_axes"][:1])
    axis, last = channel_axis(y, op.attrs["data_format"]), filter.rank - 1
    if op.name == "DepthwiseConv2dNative":
        return _Affine(op, operands, axis, [last - 1, last])
    if "BackpropInput" not in op.name:
        return _Affine(op, operands, axis, [last])
    is_grouped = filter.shape[-2] != y.shape[axis]
    return None if is_grouped else _Affine(op, operands, axis, [last - 1])


def _normalized(affine: _Affine, op: Op, operands: Sequence[Value]) -> _Affine | None:
    x, scale, offset, mean, variance = operands
    if op.attrs["is_training"] or scale.dtype != x.dtype:
        return None
    gain = hlo.multiply(scale, hlo.rsqrt(hlo.add(variance, op.attrs["epsilon"])))
    return affine.plus(hlo.negate(mean)).times(gain).plus(offset)


def _extended(affine: _Affine, op: Op, operands: Sequence[Value], index: int) -> _Affine | None:
    """What the op makes of the affine value, which is its operand at `place`."""
    if op.name == "Identity":
        return affine
    if op.name == "BiasAdd" or op.name in _BATCH_NORMS:
        if channel_axis(operands[index], op.attrs["data_format"]) != affine.axis:
            return None
        is_bias = op.name == "BiasAdd"
        return affine.plus(operands[1]) if is_bias else _normalized(affine, op, operands)
    if op.name not in (*_MULTIPLIES, *_ADDS, *_SUBTRACTS):
        return None
    vector = affine.per_channel(operands[1 - index])
    if vector is None or (op.name in _SUBTRACTS and index == 1):
        return None
    if op.name in _MULTIPLIES:
        return affine.times(vector)
    return affine.plus(vector if op.name in _ADDS else hlo.negate(vector))


def _folder(function: Function) -> Visitor:
    uses = use_counts(function)
    affines: dict[Value, _Affine] = {}

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        index = next((i for i, operand in enumerate(op.operands) if operand in affines), None)
        if op.name in _CONVOLUTIONS:
            affine = _start(op, operands)
        elif index is not None:
            affine = _extended(affines[op.operands[index]], op, operands, index)
        else:
            return None
        if affine is None or any(uses[result] for result in op.results[1:]):
            return None
        if uses[op.result] == 1:
            affines[op.result] = affine
        if affine.scale is None:
            return None
        return [affine.build(affine.scale), *map(hlo.zeros_like, op.results[1:])]

    return visit
