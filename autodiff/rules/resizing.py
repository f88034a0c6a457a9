"""Derivatives of resizing. An op and its gradient op are linear, and each other's transposes."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.ir import Attrs, Op, Value, call
from ...lowering import hlo, ops
from ..derivatives import Cotangents, reverse_rule

_TRANSPOSES = {
    "ResizeNearestNeighbor": "ResizeNearestNeighborGrad",
    "ResizeNearestNeighborGrad": "ResizeNearestNeighbor",
    "ResizeBilinearGrad": "ResizeBilinear",
    "ResizeBicubicGrad": "ResizeBicubic",
}


def _conventions(op: Op) -> Attrs:
    return {name: op.attrs[name] for name in ("align_corners", "half_pixel_centers")}


@reverse_rule("ResizeBilinear")
def resize_bilinear_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.ResizeBilinearGrad(dy, op.operands[0], **_conventions(op))]


@reverse_rule("ResizeBicubic")
def resize_bicubic_grad(op: Op, dy: Value) -> Cotangents:
    images = op.operands[0]
    if images.dtype == dtypes.accumulator(images.dtype):
        return [ops.ResizeBicubicGrad(dy, images, **_conventions(op))]
    # The gradient op does not take half precision.
    wide = ops.ResizeBicubicGrad(dy, ops.Cast(images, DstT=dy.dtype), **_conventions(op))
    return [ops.Cast(wide, DstT=images.dtype)]


@reverse_rule(*_TRANSPOSES)
def resize_back_grad(op: Op, dy: Value) -> Cotangents:
    size = hlo.sizes(op.operands[0].shape[1:3])
    return call(_TRANSPOSES[op.name], dy, size, **_conventions(op))
