"""Maps convolutions and pools by adding the rows to their batch, so they keep their tuned forms."""

from __future__ import annotations

from collections.abc import Sequence

from ..compiler.ir import Op, Value
from ..lowering import hlo
from ..lowering.builder import current
from .batching_rules import Rule, is_mapped

# For each op, the operands that are batches of images.
_IMAGES = {
    **dict.fromkeys(("Conv2D", "Conv3D", "DepthwiseConv2dNative"), (0,)),
    **dict.fromkeys(("AvgPool", "AvgPool3D", "MaxPool", "MaxPool3D"), (0,)),
    **dict.fromkeys(("MaxPoolGrad", "MaxPool3DGrad"), (0, 1, 2)),
}
# The same, for ops whose first operand is the shape of their result.
_IMAGES_AFTER_SHAPE = {
    **dict.fromkeys(("AvgPoolGrad", "AvgPool3DGrad"), (1,)),
    **dict.fromkeys(("Conv2DBackpropInput", "Conv3DBackpropInputV2"), (2,)),
    "DepthwiseConv2dNativeBackpropInput": (2,),
}
FILTER_GRADIENTS = (
    *("Conv2DBackpropFilter", "Conv3DBackpropFilterV2"),
    "DepthwiseConv2dNativeBackpropFilter",
)


def _with_more_images(
    op: Op, operands: Sequence[Value], size: int, images: Sequence[int]
) -> list[Value]:
    merged = list(operands)
    for index in images:
        count, *image = op.operands[index].shape
        rows = hlo.broadcast_to(operands[index], (size, count, *image))
        merged[index] = hlo.reshape(rows, (size * count, *image))
    return merged


def _as_one_batch(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value] | None:
    images = _IMAGES.get(op.name) or _IMAGES_AFTER_SHAPE[op.name]
    others = (index for index in range(len(operands)) if index not in images)
    mixes_images = any(op.attrs.get(name, [1])[0] != 1 for name in ("ksize", "strides"))
    if mixes_images or any(is_mapped(op.operands[index], operands[index]) for index in others):
        return None
    merged, (count, *image) = _with_more_images(op, operands, size, images), op.result.shape
    if op.name in _IMAGES_AFTER_SHAPE:
        merged[0] = hlo.sizes([size * count, *image], merged[0].dtype)
    (result,) = current().call(op.name, merged, op.attrs)
    return [hlo.reshape(result, (size, count, *image))]


def summed_filter_gradient(op: Op, operands: Sequence[Value], size: int) -> Value:
    """Sums a filter's gradient over the rows, as the op does over its batch."""
    return current().call(op.name, _with_more_images(op, operands, size, (0, 2)), op.attrs)[0]


IMAGE_RULES: dict[str, Rule] = {
    **dict.fromkeys([*_IMAGES, *_IMAGES_AFTER_SHAPE], _as_one_batch),
    **dict.fromkeys(FILTER_GRADIENTS, lambda *_: None),  # Each row has its own.
}
