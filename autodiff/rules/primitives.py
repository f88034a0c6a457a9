"""Derivatives of the primitives that move, reduce, contract and index."""

from __future__ import annotations

import math
import operator

from ...compiler import dtypes
from ...compiler.ir import Op, Value
from ...compiler.sizes import surely_at_most
from ...compiler.types import Ints
from ...lowering import hlo
from ...lowering.indices import as_points
from ...lowering.primitives.sorting import sort
from ...lowering.shapes import at_axes, inverse_permutation, other_axes
from ...lowering.shortcuts import conj
from ..derivatives import Cotangents, Zeros, reverse_rule
from ..reverse_mode import or_zeros, pull_back_through


@reverse_rule("stablehlo.broadcast_in_dim", zeros=Zeros.KEPT)
def broadcast_grad(op: Op, dy: Value) -> Cotangents:
    (x,) = op.operands
    pairs = zip(op.attrs["broadcast_dimensions"], x.shape, strict=True)
    kept = [axis for axis, size in pairs if size == dy.shape[axis]]
    return [hlo.reshape(hlo.reduce_sum(dy, other_axes(kept, dy.rank)), x.shape)]


@reverse_rule("stablehlo.transpose", zeros=Zeros.KEPT)
def transpose_grad(op: Op, dy: Value) -> Cotangents:
    return [hlo.transpose(dy, inverse_permutation(op.attrs["permutation"]))]


@reverse_rule("stablehlo.reverse", zeros=Zeros.KEPT)
def reverse_grad(op: Op, dy: Value) -> Cotangents:
    return [hlo.reverse(dy, **op.attrs)]


@reverse_rule("stablehlo.slice", zeros=Zeros.KEPT)
def slice_grad(op: Op, dy: Value) -> Cotangents:
    starts, gaps = op.attrs["start_indices"], [stride - 1 for stride in op.attrs["strides"]]
    high = []
    for whole, start, taken, gap in zip(op.operands[0].shape, starts, dy.shape, gaps, strict=True):
        skipped = max(taken - 1, 0) * gap if gap else 0
        high.append(whole - start - taken - skipped)
    return [hlo.pad(dy, starts, high, gaps)]


def _surely_added(padding: Ints) -> list[int]:
    return [amount if surely_at_most(0, amount) else 0 for amount in padding]


@reverse_rule("stablehlo.pad", zeros=Zeros.KEPT)
def pad_grad(op: Op, dy: Value) -> Cotangents:
    x, low, high, gaps = op.operands[0], op.attrs["low"], op.attrs["high"], op.attrs["interior"]
    # A slice takes off what is known to have been added. The opposite padding undoes the rest.
    before, after = _surely_added(low), _surely_added(high)
    restored = hlo.pad(dy, [*map(operator.sub, before, low)], [*map(operator.sub, after, high)])
    limits = [size - amount for size, amount in zip(restored.shape, after, strict=True)]
    dx = hlo.slice(restored, before, limits, [gap + 1 for gap in gaps])
    is_original = hlo.pad(hlo.full(x.shape, True, dtypes.BOOL), low, high, gaps)
    return [dx, hlo.reduce_sum(hlo.select(is_original, 0, dy), range(dy.rank))]


@reverse_rule("stablehlo.concatenate", zeros=Zeros.KEPT)
def concatenate_grad(op: Op, dy: Value) -> Cotangents:
    axis = op.attrs["dimension"]
    return hlo.split(dy, axis, [part.shape[axis] for part in op.operands])


def _product_by_halves(x: Value, axes: Ints) -> Value:
    """A product that divides by nothing, so its derivatives are right at zeros too."""
    kept = other_axes(axes, x.rank)
    shape = (math.prod(at_axes(x.shape, axes)), *at_axes(x.shape, kept))
    factors = hlo.reshape(hlo.transpose(x, [*axes, *kept]), shape)
    while int(factors.shape[0]) != 1:  # A named size does not tell how often to halve.
        half = max((factors.shape[0] + 1) // 2, 1)
        padded = hlo.pad_axis(factors, 0, 0, 2 * half - factors.shape[0], fill=1)
        factors = hlo.multiply(*hlo.split(padded, 0, [half, half]))
    return hlo.squeeze(factors, 0)


def _is_extreme(x: Value, extreme: Value) -> Value:
    """Where `x` gave its maximum or minimum. A NaN always does."""
    return hlo.or_(hlo.equal(x, extreme), hlo.is_nan(x))


@reverse_rule("stablehlo.reduce", zeros=Zeros.KEPT)
def reduce_grad(op: Op, dy: Value) -> Cotangents:
    (x,), axes = op.operands, op.attrs["dimensions"]

    def broadcast(reduced: Value) -> Value:
        return hlo.broadcast_in_dim(reduced, x.shape, other_axes(axes, x.rank))

    if op.attrs["body"] == "add":
        return [broadcast(dy)]
    if op.attrs["body"] == "multiply":
        return pull_back_through(lambda x: [_product_by_halves(x, axes)], [x], [dy])
    # Ties share equally.
    is_extreme = hlo.cast(_is_extreme(x, broadcast(op.result)), dtypes.accumulator(x.dtype))
    shares = hlo.divide(is_extreme, broadcast(hlo.reduce_sum(is_extreme, axes)))
    return [hlo.multiply(broadcast(dy), hlo.cast(shares, x.dtype))]


@reverse_rule("stablehlo.dot_general")
def dot_general_grad(op: Op, dy: Value) -> Cotangents:
    x, y = op.operands
    x_batch, x_summed = op.attrs["lhs_batch"], op.attrs["lhs_contracting"]
    y_batch, y_summed = op.attrs["rhs_batch"], op.attrs["rhs_contracting"]
    x_free = other_axes([*x_batch, *x_summed], x.rank)
    y_free = other_axes([*y_batch, *y_summed], y.rank)
    batch = range(len(x_batch))
    from_x = range(batch.stop, batch.stop + len(x_free))
    from_y = range(from_x.stop, dy.rank)
    dx = hlo.dot_general(dy, conj(y), from_y, y_free, batch, y_batch)
    dw = hlo.dot_general(conj(x), dy, x_free, from_x, x_batch, batch)
    # Each product holds the summed axes in the order that they have in the other operand.
    dx_axes = [*x_batch, *x_free, *at_axes(x_summed, inverse_permutation(y_summed))]
    dw_axes = [*y_batch, *at_axes(y_summed, inverse_permutation(x_summed)), *y_free]
    return [
        hlo.transpose(dx, inverse_permutation(dx_axes)),
        hlo.transpose(dw, inverse_permutation(dw_axes)),
    ]


def _indexed_sizes(x: Value, indices: Value, batch_dims: int) -> Value:
    return hlo.sizes(x.shape[batch_dims : batch_dims + indices.shape[-1]], indices.dtype)


def _clamped(x: Value, indices: Value, batch_dims: int) -> Value:
    indices = hlo.widen_indices(indices)
    return hlo.clamp(indices, 0, hlo.subtract(_indexed_sizes(x, indices, batch_dims), 1))


@reverse_rule("stablehlo.gather", zeros=Zeros.KEPT)
def gather_grad(op: Op, dy: Value) -> Cotangents:
    (x, indices), batch_dims = op.operands, op.attrs["batch_dims"]
    total = hlo.widen(hlo.zeros_like(x))
    total = hlo.scatter(total, _clamped(x, indices, batch_dims), hlo.widen(dy), "add", batch_dims)
    return [hlo.cast(total, x.dtype)]


def _flat_indices(x: Value, indices: Value, batch_dims: int) -> Value:
    """Each point's row-major position among the batch axes and the indexed ones."""
    shape = indices.shape[:-1]
    batch = [hlo.iota(indices.dtype, shape, axis) for axis in range(batch_dims)]
    positions = hlo.full(shape, 0, indices.dtype)
    for coordinate, size in zip([*batch, *hlo.move_axis(indices, -1, 0)], x.shape, strict=False):
        positions = positions * hlo.sizes(size, indices.dtype) + coordinate
    return positions


def _multiply_into(x: Value, positions: Value, factors: Value) -> Value:
    """A scatter that multiplies, made of ops whose derivatives are right at zeros too.

    With the factors sorted by place, each round doubles the run that a running product covers.
    """
    count, width = positions.size, math.prod(factors.shape[positions.rank :])
    position = hlo.iota(dtypes.I32, [count])
    positions, order = sort([hlo.reshape(positions, [count]), position], 0)
    positions = as_points(positions)
    running = hlo.gather(hlo.reshape(factors, (count, width)), as_points(order))
    covered = 1
    while covered < count:
        earlier_indices = hlo.pad_axis(positions, 0, covered, -covered)
        earlier = hlo.pad_axis(running, 0, covered, -covered, fill=1)
        running *= hlo.select(hlo.equal(earlier_indices, positions), earlier, 1)
        covered *= 2
    unwritten = hlo.full([x.size // width], -1, dtypes.I32)
    last = as_points(hlo.scatter(unwritten, positions, position, "maximum"))
    return x * hlo.reshape(hlo.select(last < 0, 1, hlo.gather(running, last)), x.shape)


@reverse_rule("stablehlo.scatter", zeros=Zeros.KEPT)
def scatter_grad(op: Op, dy: Value) -> Cotangents:
    x, indices, values = op.operands
    body, batch_dims = op.attrs["body"], op.attrs["batch_dims"]

    def broadcast(per_point: Value, like: Value) -> Value:
        return hlo.broadcast_in_dim(per_point, like.shape, range(per_point.rank))

    def read(source: Value) -> Value:
        return hlo.gather(source, indices, batch_dims)

    in_range = hlo.equal(hlo.widen_indices(indices), _clamped(x, indices, batch_dims))
    lands = hlo.reduce_all(in_range, [-1])
    if body == "add":
        return [dy, None, hlo.select(broadcast(lands, values), read(dy), 0)]
    if body == "replace":
        # Of several writes to one place, the last one stays.
        order = hlo.reshape(hlo.iota(dtypes.I32, [lands.size]), lands.shape)
        unwritten = hlo.full(x.shape[: batch_dims + indices.shape[-1]], -1, dtypes.I32)
        last = hlo.scatter(unwritten, indices, order, "maximum", batch_dims)
        stays = broadcast(hlo.equal(read(last), order), values)
        return [
            hlo.select(broadcast(hlo.less(last, 0), x), dy, 0),
            None,
            hlo.select(stays, read(dy), 0),
        ]
    if body == "multiply":
        factors = hlo.select(broadcast(lands, values), values, 1)
        positions = _flat_indices(x, _clamped(x, indices, batch_dims), batch_dims)
        dx, d_factors = pull_back_through(
            lambda x, factors: [_multiply_into(x, positions, factors)], [x, factors], [dy]
        )
        return [dx, None, hlo.select(broadcast(lands, values), or_zeros(d_factors, values), 0)]
    # Ties share equally.
    x_wins = _is_extreme(x, op.result)
    value_wins = hlo.and_(broadcast(lands, values), _is_extreme(values, read(op.result)))
    counts = [hlo.cast(wins, dtypes.I32) for wins in (x_wins, value_wins)]
    winners = hlo.scatter(counts[0], indices, counts[1], "add", batch_dims)
    share = hlo.divide(dy, hlo.cast(hlo.maximum(winners, 1), dy.dtype))
    return [hlo.select(x_wins, share, 0), None, hlo.select(value_wins, read(share), 0)]


@reverse_rule("stablehlo.dynamic_slice", zeros=Zeros.KEPT)
def dynamic_slice_grad(op: Op, dy: Value) -> Cotangents:
    x, *starts = op.operands
    return [hlo.dynamic_update_slice(hlo.zeros_like(x), dy, starts)]


@reverse_rule("stablehlo.dynamic_update_slice", zeros=Zeros.KEPT)
def dynamic_update_slice_grad(op: Op, dy: Value) -> Cotangents:
    _, update, *starts = op.operands
    cleared = hlo.dynamic_update_slice(dy, hlo.zeros_like(update), starts)
    return [cleared, hlo.dynamic_slice(dy, starts, update.shape)]
