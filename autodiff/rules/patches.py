"""Derivatives of patch extraction and grayscale dilation."""

from __future__ import annotations

from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ...lowering.taps import add_patches
from ...lowering.windows import padded_window
from ..derivatives import Cotangents, Zeros, reverse_rule


@reverse_rule("ExtractImagePatches", "ExtractVolumePatches", zeros=Zeros.KEPT)
def extract_patches_grad(op: Op, dy: Value) -> Cotangents:
    (x,), attrs = op.operands, op.attrs
    rates = attrs.get("rates", ())
    window = padded_window(x.shape, attrs["ksizes"], attrs["strides"], attrs["padding"], (), rates)
    return [hlo.cast(add_patches(hlo.widen(dy), window, x.shape), x.dtype)]


@reverse_rule("Dilation2D", zeros=Zeros.KEPT)
def dilation_grad(op: Op, dy: Value) -> Cotangents:
    x, filter = op.operands
    return [
        ops.Dilation2DBackpropInput(x, filter, dy, **op.attrs),
        ops.Dilation2DBackpropFilter(x, filter, dy, **op.attrs),
    ]
