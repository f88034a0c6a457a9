"""Ops that reshape, transpose, repeat, join, split and pad."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.errors import Error, counted
from ....compiler.ir import Value
from ....compiler.sizes import is_bounded, may_ascend, surely_at_most, surely_less
from ....compiler.types import Ints
from ....lowering import hlo, ops
from ....lowering.bounded.sizes import as_sizes, assume_size
from ....lowering.folding import static_ints
from ....lowering.legalizations.layout import is_wholly_fed
from ....lowering.shapes import (
    axis_in,
    broadcast_shapes,
    checked_shape,
    require_rank,
    require_some,
)
from ....lowering.shortcuts import broadcast_to, reshape, transpose
from ..converters import OnnxOp, converts
from .common import as_matrix, distinct_axes, divided_evenly, ints_of, require_choice, scalar
from .size_arithmetic import expanded_shape


@converts("Reshape")
def reshape_to(x: Value, shape: Value, *, allowzero: bool = False) -> Value:
    """Reshapes. Unless `allowzero`, a size of 0 stands for the size that `x` has there."""
    if is_wholly_fed(shape):
        own = hlo.sizes([*x.shape, *[0] * shape.size][: shape.size], shape.dtype)
        return ops.Reshape(x, shape if allowzero else hlo.select(hlo.equal(shape, 0), own, shape))
    sizes = list(as_sizes(shape, usual=x.size))
    for axis, size in enumerate(sizes):
        if size == 0 and not allowzero:
            sizes[axis] = x.shape[axis_in(axis, x.rank)]
    if sizes.count(-1) == 1:
        others = -math.prod(sizes)
        if others == 0 or not (x.size % others == 0 or is_bounded(x.size % others)):
            raise Error(f"cannot reshape {x.type} to {sizes}: {others} does not divide {x.size}")
        sizes[sizes.index(-1)] = x.size // others
    return ops.Reshape(x, hlo.sizes(checked_shape(sizes), dtypes.I64))


@converts("Flatten")
def flatten(x: Value, *, axis: int) -> Value:
    return as_matrix(x, axis if axis == x.rank else axis_in(axis, x.rank))


@converts("Squeeze")
def squeeze(x: Value, axes: Value | None) -> Value:
    return ops.Squeeze(x, squeeze_dims=ints_of(axes))


@converts("Unsqueeze")
def unsqueeze(x: Value, axes: Value | None) -> Value:
    added, shape = ints_of(axes), list(x.shape)
    for axis in sorted(distinct_axes(added, x.rank + len(added))):
        shape.insert(axis, 1)
    return reshape(x, shape)


@converts("Transpose")
def transpose_to(x: Value, *, perm: Ints | None = None) -> Value:
    return ops.Transpose(x, hlo.sizes(tuple(reversed(range(x.rank))) if perm is None else perm))


@converts("Expand")
def expand(x: Value, shape: Value) -> Value:
    sizes = checked_shape(expanded_shape(shape))
    for axis in range(-min(x.rank, len(sizes)), 0):
        if 1 not in (x.shape[axis], sizes[axis]):
            x = assume_size(x, x.rank + axis, sizes[axis])
    return broadcast_to(x, broadcast_shapes(x.shape, sizes))


@converts("Tile")
def tile(x: Value, repeats: Value) -> Value:
    return ops.Tile(x, repeats)


@converts("Concat")
def concat(*values: Value, axis: int) -> Value:
    # PyTorch starts a cache from an empty vector, whatever rank it will have.
    parts = [value for value in values if value.shape != (0,)] or [require_some(values)]
    return parts[0] if len(parts) == 1 else ops.ConcatV2(parts, axis)


@converts("Split")
def split(
    x: Value, split: Value | None, *, axis: int, num_outputs: int | None = None, op: OnnxOp
) -> Sequence[Value]:
    """Splits into the given lengths, or else into equal parts, of which the last may be short."""
    total, sizes = x.shape[axis_in(axis, x.rank)], ints_of(split)
    outputs = len(op.outputs)
    if num_outputs not in (None, outputs):
        raise Error(f"has {counted(outputs, 'output')}, but its num_outputs is {num_outputs}")
    if not sizes:
        part = -(-total // outputs)
        sizes = (*[part] * (outputs - 1), total - part * (outputs - 1))
    if len(sizes) != outputs or any(surely_less(size, 0) for size in sizes):
        raise Error(f"cannot split {total} elements into {outputs} parts of sizes {list(sizes)}")
    return ops.SplitV(x, hlo.sizes(sizes, dtypes.I64), axis, num_split=outputs)


def _regrouped(x: Value, source: str, target: str, block: int) -> Value:
    """Changes from one layout to another. Each axis of a layout is a word of its factors."""
    require_rank(x, "input", 4)
    sizes = {"i": block, "j": block}
    for size, factors in zip(x.shape, source.split(), strict=True):
        cells = math.prod(block for factor in factors if factor in "ij")
        sizes[factors.strip("ij")] = divided_evenly(size, cells if block > 0 else block, "elements")
    order = source.replace(" ", "")
    split = reshape(x, [sizes[factor] for factor in order])
    moved = transpose(split, [order.index(factor) for factor in target.replace(" ", "")])
    return reshape(moved, [math.prod(map(sizes.__getitem__, axis)) for axis in target.split()])


# The batch n, the channel c, the block's place h and w, and the place i and j within the block.
_IN_SPACE = "n c hi wj"
_IN_DEPTH = {"DCR": "n ijc h w", "CRD": "n cij h w"}


@converts("DepthToSpace")
def depth_to_space(x: Value, *, blocksize: int, mode: str = "DCR") -> Value:
    require_choice("mode", mode, _IN_DEPTH)
    return _regrouped(x, _IN_DEPTH[mode], _IN_SPACE, blocksize)


@converts("SpaceToDepth")
def space_to_depth(x: Value, *, blocksize: int, mode: str = "DCR") -> Value:
    require_choice("mode", mode, _IN_DEPTH)
    return _regrouped(x, _IN_SPACE, _IN_DEPTH[mode], blocksize)


def padded(x: Value, low: Ints, high: Ints, fill: Value | float = 0) -> Value:
    """Pads the last axes with a constant. A negative amount removes elements."""
    if all(amount == 0 for amount in (*low, *high)):
        return x
    untouched = [0] * (x.rank - len(low))
    filler = fill if isinstance(fill, Value) else hlo.full((), fill, x.dtype)
    return hlo.pad(x, [*untouched, *low], [*untouched, *high], fill=filler)


def _extended(x: Value, axis: int, low: int, high: int, mode: str) -> Value:
    """Pads one axis with its own elements."""
    size = x.shape[axis]
    if size == 0:
        raise Error(f"cannot pad axis {axis} of {x.type} by {mode}: it is empty")
    if mode == "reflect" and all(may_ascend(amount, size - 1) for amount in (low, high)):
        amounts = [[low, high] if index == axis else [0, 0] for index in range(x.rank)]
        return ops.MirrorPad(x, hlo.constant(amounts), mode="REFLECT")
    places = hlo.iota(dtypes.I32, [low + size + high]) - hlo.sizes(low)
    if mode == "wrap":
        places = places % hlo.sizes(size)
    elif mode == "reflect" and size != 1:
        last = hlo.sizes(size - 1)
        places = last - abs(places % (2 * last) - last)
    else:
        places = ops.ClipByValue(places, 0, hlo.sizes(size - 1))
    return ops.GatherV2(x, places, axis)


@converts("Pad", frozen=["value"])
def pad(x: Value, pads: Value, value: Value | None, axes: Value | None, *, mode: str) -> Value:
    require_choice("mode", mode, ("constant", "reflect", "edge", "wrap"))
    chosen, amounts = distinct_axes(ints_of(axes, range(x.rank)), x.rank), as_sizes(pads)
    if len(amounts) != 2 * len(chosen):
        raise Error(f"needs {counted(2 * len(chosen), 'pad')}, not {list(amounts)}")
    low, high = [0] * x.rank, [0] * x.rank
    for axis, before, after in zip(chosen, amounts, amounts[len(chosen) :], strict=False):
        low[axis], high[axis] = before, after
    if mode == "constant":
        return padded(x, low, high, 0 if value is None or value.size == 0 else scalar(value))
    x = padded(x, [min(amount, 0) for amount in low], [min(amount, 0) for amount in high])
    for axis in chosen:
        if not (surely_at_most(low[axis], 0) and surely_at_most(high[axis], 0)):
            x = _extended(x, axis, max(low[axis], 0), max(high[axis], 0), mode)
    return x


@converts("CenterCropPad")
def center_crop_pad(x: Value, shape: Value, *, axes: Ints | None = None) -> Value:
    chosen = distinct_axes(range(x.rank) if axes is None else axes, x.rank)
    sizes = checked_shape(static_ints(shape))
    if len(sizes) != len(chosen):
        raise Error(f"needs {counted(len(chosen), 'size')}, not {list(sizes)}")
    low, high = [0] * x.rank, [0] * x.rank
    for axis, size in zip(chosen, sizes, strict=True):
        growth = size - x.shape[axis]
        low[axis] = growth // 2 if growth >= 0 else -(-growth // 2)
        high[axis] = growth - low[axis]
    return padded(x, low, high)
