"""Derivatives of ops that pad."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ...lowering.legalizations.padding import padding_amounts
from ..derivatives import Cotangents, Zeros, reverse_rule


@reverse_rule("Pad", "PadV2", zeros=Zeros.KEPT)
def pad_grad(op: Op, dy: Value) -> Cotangents:
    x, paddings, *fill = op.operands
    low, _ = padding_amounts(x, paddings)
    dx = ops.Slice(dy, hlo.sizes(low), hlo.sizes(x.shape))
    if not fill:
        return [dx]
    is_original = ops.Pad(ops.Fill(hlo.sizes(x.shape), hlo.constant(True, dtypes.BOOL)), paddings)
    return [dx, None, ops.Sum(ops.SelectV2(is_original, 0, dy), list(range(dy.rank)))]


@reverse_rule("MirrorPad", zeros=Zeros.KEPT)
def mirror_pad_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.MirrorPadGrad(dy, op.operands[1], **op.attrs)]


@reverse_rule("MirrorPadGrad", zeros=Zeros.KEPT)
def mirror_pad_grad_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.MirrorPad(dy, op.operands[1], **op.attrs)]
