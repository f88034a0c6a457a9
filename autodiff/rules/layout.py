"""Derivatives of ops that reshape, transpose, repeat, join and split."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.ir import Op, Value, call
from ...lowering import hlo, ops
from ...lowering.folding import static_int, static_ints
from ...lowering.legalizations.layout import interleaved
from ...lowering.shapes import axis_in, inverse_permutation
from ...lowering.shortcuts import reshape
from ..derivatives import Cotangents, Seeds, Zeros, elementwise_rule, reverse_rule
from ..reverse_mode import or_zeros


@reverse_rule("Reshape", "ExpandDims", "Squeeze", "stablehlo.reshape", zeros=Zeros.KEPT)
def reshape_grad(op: Op, dy: Value) -> Cotangents:
    return [reshape(dy, op.operands[0].shape)]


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


def _split_like(dy: Value, parts: Sequence[Value], axis: Value) -> Sequence[Value]:
    along = axis_in(static_int(axis), dy.rank)
    lengths = hlo.sizes([part.shape[along] for part in parts])
    return ops.SplitV(dy, lengths, along, num_split=len(parts))


@reverse_rule("ConcatV2", zeros=Zeros.KEPT)
def concat_grad(op: Op, dy: Value) -> Cotangents:
    return _split_like(dy, op.operands[:-1], op.operands[-1])


@reverse_rule("Concat", zeros=Zeros.KEPT)
def concat_with_axis_first_grad(op: Op, dy: Value) -> Cotangents:
    return [None, *_split_like(dy, op.operands[1:], op.operands[0])]


def _joined(op: Op, dys: Seeds, axis: Value) -> Value:
    parts = [or_zeros(dy, y) for dy, y in zip(dys, op.results, strict=True)]
    return parts[0] if len(parts) == 1 else ops.ConcatV2(parts, axis)


@reverse_rule("Split", zeros=Zeros.KEPT)
def split_grad(op: Op, *dys: Value | None) -> Cotangents:
    return [None, _joined(op, dys, op.operands[0])]


@reverse_rule("SplitV", zeros=Zeros.KEPT)
def split_by_sizes_grad(op: Op, *dys: Value | None) -> Cotangents:
    return [_joined(op, dys, op.operands[2])]


@reverse_rule("Tile", zeros=Zeros.KEPT)
def tile_grad(op: Op, dy: Value) -> Cotangents:
    x, multiples = op.operands
    tiles = ops.Reshape(dy, hlo.sizes(interleaved(static_ints(multiples), x.shape)))
    return [ops.Sum(tiles, list(range(0, tiles.rank, 2)))]


@reverse_rule("TileGrad", zeros=Zeros.KEPT)
def tile_grad_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.Tile(dy, op.operands[1])]


@reverse_rule("Reverse", "ReverseV2", "ReverseSequence", zeros=Zeros.KEPT)
def reversal_grad(op: Op, dy: Value) -> Cotangents:
    return call(op.name, dy, op.operands[1], **op.attrs)


@reverse_rule("Roll", zeros=Zeros.KEPT)
def roll_grad(op: Op, dy: Value) -> Cotangents:
    _, shift, axis = op.operands
    return [ops.Roll(dy, -shift, axis)]
