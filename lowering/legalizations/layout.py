"""Ops that reshape, transpose, repeat, join and split."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.limits import checked_result_count
from ...compiler.sizes import is_bounded, is_symbolic, surely_less
from ...compiler.types import Ints
from .. import hlo, ops
from ..affine import affine_elements
from ..bounded.sizes import as_sizes, assume_size, bounding_for, require
from ..folding import known, known_sizes, static, static_int, static_ints
from ..registry import legalizes
from ..shapes import axes_in, axis_in, checked_shape, require_rank, require_shape, require_some
from ..shortcuts import conj
from ..traits import COPIES, EXPANDS


def is_wholly_fed(shape: Value) -> bool:
    """Whether no element of a shape is known, so that any may turn out to have a special value."""
    is_vector = shape.rank == 1 and known_sizes(shape) is None and dtypes.is_integer(shape.dtype)
    return is_vector and all(size.constant is None for size in affine_elements(shape))


def _with_missing_size(shape: Value, total: int) -> Value:
    """A run-time shape, with the size that is left over in place of a -1."""
    bounding_for(shape)
    missing = hlo.sizes(total, shape.dtype) // hlo.maximum(-ops.Prod(shape, [0]), 1)
    return hlo.select(hlo.equal(shape, -1), missing, shape)


@legalizes("Reshape", traits=[COPIES])
def reshape(x: Value, shape: Value) -> Value:
    shape = _with_missing_size(shape, x.size) if is_wholly_fed(shape) else shape
    sizes = list(as_sizes(shape, usual=x.size))
    if sizes.count(-1) == 1:
        # As in TensorFlow, axes of size 0 are left out when the missing size is worked out.
        drops_zeros = 0 in sizes
        total = math.prod(size for size in x.shape if size != 0 or not drops_zeros)
        others = math.prod(size for size in sizes if size not in (0, -1))
        if total % others != 0 and not is_bounded(total % others):
            raise Error(f"cannot reshape {x.type} to {sizes}: {others} does not divide {total}")
        sizes[sizes.index(-1)] = total // others
    if is_bounded(math.prod(sizes) - x.size):
        x = assume_size(hlo.reshape(x, [x.size]), 0, math.prod(checked_shape(sizes)))
    return hlo.reshape(x, sizes)


@legalizes("ExpandDims", traits=[COPIES])
def expand_dims(x: Value, dim: Value) -> Value:
    return hlo.expand_dims(x, static_int(hlo.reshape(dim, [dim.size])))


def _unit_axes(shape: Ints) -> list[int]:
    for size in filter(is_bounded, shape):
        problem = (
            "a Squeeze without axes would remove one whose size depends on data; name the axes"
        )
        require(hlo.not_equal(hlo.sizes(size), 1), problem)
    # Asking for an order, not for equality, refuses a symbolic size that may be 1.
    return [axis for axis, size in enumerate(shape) if not is_bounded(size) and 0 < size < 2]


@legalizes("Squeeze", traits=[COPIES])
def squeeze(x: Value, *, squeeze_dims: Ints) -> Value:
    axes = axes_in(squeeze_dims, x.rank) or _unit_axes(x.shape)
    for axis in axes:
        x = assume_size(x, axis, 1)
        if x.shape[axis] != 1:
            raise Error(f"cannot remove axis {axis} of {x.type}: its size is not 1")
    return hlo.squeeze(x, *axes)


@legalizes("ConjugateTranspose", derivative=EXPANDS)
def conjugate_transpose(x: Value, perm: Value) -> Value:
    return conj(ops.Transpose(x, perm))


@legalizes("Transpose")
def transpose(x: Value, perm: Value) -> Value:
    return hlo.transpose(x, [axis_in(axis, x.rank) for axis in static_ints(perm)])


@legalizes("BroadcastTo")
def broadcast_to(x: Value, shape: Value) -> Value:
    return hlo.broadcast_to(x, as_sizes(shape))


@legalizes("Pack")
def pack(values: Sequence[Value], *, axis: int) -> Value:
    for value in values:
        if value.shape != values[0].shape:
            raise Error(f"needs operands of one shape, not {values[0].type} and {value.type}")
    return hlo.stack(values, axis)


@legalizes("Unpack")
def unpack(value: Value, *, axis: int, num: int | None = None) -> Sequence[Value]:
    if num is not None:
        value = assume_size(value, axis_in(axis, value.rank), num)
    count = value.shape[axis_in(axis, value.rank)]
    if num not in (None, count):
        raise Error(f"cannot take {num} tensors from axis {axis} of {value.type}")
    lengths = [1] * checked_result_count(int(count))
    return [hlo.squeeze(part, axis) for part in hlo.split(value, axis, lengths)]


@legalizes("ConcatV2")
def concat(values: Sequence[Value], axis: Value) -> Value:
    return hlo.concatenate(values, axis_in(static_int(axis), require_some(values).rank))


@legalizes("Concat")
def concat_with_axis_first(axis: Value, values: Sequence[Value]) -> Value:
    return concat(values, axis)


@legalizes("ParallelConcat", derivative=EXPANDS)
def parallel_concat(values: Sequence[Value]) -> Value:
    for value in values:
        if value.shape[:1] != (1,):
            raise Error(f"needs operands whose first axis has size 1, not {value.type}")
    return hlo.concatenate(values, 0)


@legalizes("Split")
def split(split_dim: Value, value: Value, *, num_split: int) -> Sequence[Value]:
    axis = axis_in(static_int(split_dim), value.rank)
    value = assume_size(value, axis, value.shape[axis] // num_split * num_split)
    if value.shape[axis] % num_split != 0:
        raise Error(f"cannot split axis {axis} of {value.type} into {num_split} equal parts")
    lengths = [value.shape[axis] // num_split] * checked_result_count(num_split)
    return hlo.split(value, axis, lengths)


@legalizes("SplitV")
def split_by_sizes(
    value: Value, size_splits: Value, split_dim: Value, *, num_split: int | None = None
) -> Sequence[Value]:
    axis = axis_in(static_int(split_dim), value.rank)
    lengths = list(as_sizes(size_splits, usual=value.shape[axis]))
    if num_split not in (None, checked_result_count(len(lengths))):
        raise Error(f"needs {num_split} sizes, not {lengths}")
    problem = f"cannot split axis {axis} of {value.type} into parts of sizes {lengths}"
    if lengths.count(-1) == 1:
        lengths[lengths.index(-1)] = value.shape[axis] - (sum(lengths) + 1)
    value = assume_size(value, axis, sum(lengths))
    if sum(lengths) != value.shape[axis] or any(surely_less(length, 0) for length in lengths):
        raise Error(problem)
    return hlo.split(value, axis, lengths)


def _multiples(x: Value, multiples: Value) -> Ints:
    require_shape(multiples, "multiples", [x.rank])
    counts = as_sizes(multiples)
    if any(surely_less(count, 0) for count in counts):
        raise Error(f"needs multiples that are not negative, not {list(counts)}")
    return counts


def interleaved(counts: Ints, sizes: Ints) -> Ints:
    """Returns the shape that splits each tiled axis in two: the tile, and the index within it."""
    return [amount for pair in zip(counts, sizes, strict=True) for amount in pair]


@legalizes("Tile")
def tile(x: Value, multiples: Value) -> Value:
    counts = _multiples(x, multiples)
    shape = [count * size for count, size in zip(counts, x.shape, strict=True)]
    if all(1 in pair for pair in zip(counts, x.shape, strict=True)):
        return hlo.broadcast_to(x, shape)
    tiles = hlo.broadcast_in_dim(x, interleaved(counts, x.shape), range(1, 2 * x.rank, 2))
    return hlo.reshape(tiles, shape)


@legalizes("TileGrad")
def tile_grad(dy: Value, multiples: Value) -> Value:
    counts = _multiples(dy, multiples)
    pairs = list(zip(counts, dy.shape, strict=True))
    if any(count == 0 or size % count != 0 for count, size in pairs):
        raise Error(f"cannot divide {dy.type} into {list(counts)} tiles")
    tiles = hlo.reshape(dy, interleaved(counts, [size // count for count, size in pairs]))
    return hlo.reduce_sum(tiles, range(0, tiles.rank, 2))


@legalizes("ReverseV2")
def reverse(x: Value, axis: Value) -> Value:
    require_rank(axis, "axis", 1)
    return hlo.reverse(x, sorted(axis_in(dim, x.rank) for dim in static_ints(axis)))


@legalizes("Reverse")
def reverse_by_mask(x: Value, dims: Value) -> Value:
    require_shape(dims, "dims", [x.rank])
    return hlo.reverse(x, [axis for axis, flag in enumerate(static(dims)) if flag])


@legalizes("Roll")
def roll(x: Value, shift: Value, axis: Value) -> Value:
    require_rank(shift, "shift", 0, 1)
    require_shape(axis, "axis", shift.shape)
    axes = [axis_in(dim, x.rank) for dim in static_ints(axis)]
    if x.size == 0:
        return x
    for along, amount in zip(axes, hlo.reshape(shift, [len(axes)]), strict=True):
        size = x.shape[along]
        if known(amount) is not None and not is_symbolic(size):
            kept = -static_int(amount) % size
            x = hlo.concatenate(hlo.split(x, along, [kept, size - kept])[::-1], along)
            continue
        period = hlo.sizes(size, amount.dtype)
        start = hlo.remainder(hlo.subtract(period, hlo.remainder(amount, period)), period)
        starts = [start if index == along else hlo.zeros_like(start) for index in range(x.rank)]
        x = hlo.dynamic_slice(hlo.concatenate([x, x], along), starts, x.shape)
    return x
