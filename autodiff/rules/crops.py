"""Derivatives of cutting boxes out of images."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.ir import Op
from ...lowering import hlo, ops
from ..derivatives import Cotangents, Seeds, selective_rule


@selective_rule("CropAndResize")
def crop_and_resize_grad(op: Op, dys: Seeds, wanted: Sequence[bool]) -> Cotangents:
    (image, boxes, box_ind, _), (dy,), method = op.operands, dys, op.attrs["method"]
    assert dy is not None
    dimage = dboxes = None
    if wanted[0]:
        size = hlo.sizes(image.shape)
        dimage = ops.CropAndResizeGradImage(dy, boxes, box_ind, size, T=image.dtype, method=method)
    # The nearest pixel does not change when a box moves a little.
    if wanted[1] and method == "bilinear":
        dboxes = ops.CropAndResizeGradBoxes(dy, image, boxes, box_ind)
    return [dimage, dboxes]
