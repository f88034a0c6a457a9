"""Ops that combine the elements along an axis. There, padding becomes a neutral element."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ....compiler.ir import Op, Value
from ....compiler.sizes import bounded_in, is_bounded
from ....lowering import hlo
from ....lowering.folding import static_int
from ....lowering.primitives.convolution import convolve, plan_of
from ....lowering.primitives.pooling import reduce_window, window_in
from ....lowering.registry import LEGALIZATIONS
from ....lowering.shapes import axis_in, other_axes
from ....lowering.windows import STILL, WindowDimension
from ..lengths import Lengths, bounded_axes, capacity
from ..padder import Padder, cannot_mask, pads, same_op
from .layout import dilated, window


def _identity(body: str, like: Value) -> Value:
    return hlo.constant(hlo.identity_of(body, like.dtype))


@pads("stablehlo.reduce")
def reduce(padder: Padder, op: Op, x: Value) -> Sequence[Value]:
    neutral = _identity(op.attrs["body"], x)
    x = padder.lengths.masked(x, op.operands[0].shape, op.attrs["dimensions"], neutral)
    return same_op(op, [x])


@pads("Cumsum", "Cumprod", "CumulativeLogsumexp")
def cumulative(padder: Padder, op: Op, x: Value, axis: Value) -> Value:
    """Keeps the op, whose legalization would be a loop along a size that is not a number."""
    shape, axes = op.result.shape, [axis_in(static_int(axis), x.rank)]
    # Padding matters only where the scan starts from it. Elsewhere a finite number is safest.
    neutral = LEGALIZATIONS[op.name].fixed["identity"] if op.attrs["reverse"] else 0
    (running,) = same_op(op, [padder.lengths.masked(x, shape, axes, neutral), axis])
    return padder.lengths.sealed(running, shape, axes)


@pads("stablehlo.sort")
def sort(padder: Padder, op: Op, keys: Value, *others: Value) -> Sequence[Value]:
    """Gives padding the last key there is. The sort is stable, so it stays behind its equals."""
    last = _identity("maximum" if op.attrs["descending"] else "minimum", keys)
    keys = padder.lengths.masked(keys, op.result.shape, [op.attrs["dimension"]], last)
    return same_op(op, [keys, *others])


@pads("stablehlo.dot_general")
def dot_general(padder: Padder, op: Op, x: Value, y: Value) -> Value:
    # The free axes are masked too, since a gradient sums over them.
    lengths, masked = padder.lengths, []
    for old, new, side in zip(op.operands, (x, y), ("lhs_batch", "rhs_batch"), strict=True):
        masked.append(lengths.masked(new, old.shape, other_axes(op.attrs[side], old.rank)))
    (product,) = same_op(op, masked)
    return lengths.sealed(product, op.result.shape, range(len(op.attrs["lhs_batch"]), product.rank))


def _laid_out(
    lengths: Lengths, x: Value, axis: int, dim: WindowDimension, stops: int, fill: Value
) -> tuple[Value, WindowDimension]:
    """Spells out a window's own padding along an axis, so that it makes exactly `stops` stops."""
    reach = (stops - 1) * dim.stride + dim.span
    x = window(lengths, dilated(x, axis, dim.base_dilation - 1, fill), axis, -dim.low, reach, fill)
    return x, replace(dim, low=0, high=0, base_dilation=1)


def _varies(size: int, dim: WindowDimension) -> bool:
    return dim != STILL and any(map(is_bounded, (size, dim.low, dim.high)))


@pads("stablehlo.reduce_window")
def pool(padder: Padder, op: Op, x: Value) -> Value:
    lengths, old, new = padder.lengths, op.operands[0].shape, op.result.shape
    dims, neutral = list(window_in(op)), _identity(op.attrs["body"], x)
    if bounded_in([op.attrs["window_dimensions"], op.attrs["window_strides"]]):
        raise cannot_mask(op)
    varying = [axis for axis, dim in enumerate(dims) if _varies(old[axis], dim)]
    x = lengths.masked(x, old, varying, neutral)
    for axis in varying:
        x, dims[axis] = _laid_out(lengths, x, axis, dims[axis], capacity(new[axis]), neutral)
    names = ("size", "stride", "low", "high", "dilation", "base_dilation")
    fields = ([getattr(dim, name) for dim in dims] for name in names)
    return lengths.sealed(reduce_window(x, op.attrs["body"], *fields), new, varying)


@pads("stablehlo.convolution")
def convolution(padder: Padder, op: Op, x: Value, kernel: Value) -> Value:
    lengths, plan = padder.lengths, plan_of(op)
    old, kernel_shape, new = op.operands[0].shape, op.operands[1].shape, op.result.shape
    # Groups are cut from the whole length of an axis, so padding would shift them.
    grouped = [*plan.kernel_axes[: 1 + (plan.feature_groups > 1)]]
    grouped *= plan.feature_groups * plan.batch_groups > 1
    splits_batch = plan.batch_groups > 1 and is_bounded(old[plan.input_axes[0]])
    if splits_batch or bounded_axes(kernel_shape, [*grouped, *plan.kernel_axes[2:]]):
        raise cannot_mask(op)
    x, zero, dims = lengths.masked(x, old), hlo.full((), 0, x.dtype), list(plan.window)
    for index, (axis, out) in enumerate(
        zip(plan.input_axes[2:], plan.output_axes[2:], strict=True)
    ):
        if _varies(old[axis], dims[index]):
            x, dims[index] = _laid_out(lengths, x, axis, dims[index], capacity(new[out]), zero)
    result = convolve(x, lengths.masked(kernel, kernel_shape), replace(plan, window=tuple(dims)))
    return lengths.sealed(result, new)
