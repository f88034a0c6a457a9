"""Derivatives of ops that reshape, transpose, repeat, join and split."""

from __future__ import annotations

from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ...lowering.folding import static_ints
from ...lowering.shapes import axis_in, inverse_permutation
from ..derivatives import Cotangents, Zeros, elementwise_rule, expands, reverse_rule
from ..reverse_mode import or_zeros
from .common import reshaped_like

expands("ConcatV2")


@reverse_rule("Reshape", "stablehlo.reshape", zeros=Zeros.KEPT)
def reshape_grad(op: Op, dy: Value) -> Cotangents:
    return [reshaped_like(dy, op.operands[0])]


@reverse_rule("Transpose", zeros=Zeros.KEPT)
def transpose_grad(op: Op, dy: Value) -> Cotangents:
    permutation = [axis_in(axis, dy.rank) for axis in static_ints(op.operands[1])]
    return [ops.Transpose(dy, hlo.sizes(inverse_permutation(permutation)))]


@elementwise_rule("BroadcastTo", zeros=Zeros.KEPT)
def broadcast_to_grad(op: Op, dy: Value) -> Cotangents:
    return [dy]


@reverse_rule("Pack", zeros=Zeros.KEPT)
def pack_grad(op: Op, dy: Value) -> Cotangents:
    return ops.Unpack(dy, num=len(op.operands), axis=op.attrs["axis"])


@reverse_rule("Unpack", zeros=Zeros.KEPT)
def unpack_grad(op: Op, *dys: Value | None) -> Cotangents:
    parts = [or_zeros(dy, y) for dy, y in zip(dys, op.results, strict=True)]
    return [ops.Pack(parts, axis=op.attrs["axis"])]
