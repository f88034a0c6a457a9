"""Slice, StridedSlice, and the ops that write where those read.

A slice of constant shape at a run-time position is moved to lie inside the tensor if it would cross
an edge. A slice whose length the data decides has a bounded size.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.sizes import (
    bounded_in,
    is_bounded,
    is_symbolic,
    may_ascend,
    surely_at_most,
    surely_less,
)
from ...compiler.types import Shape, format_shape
from .. import hlo
from ..affine import Affine, affine_elements
from ..bounded.sizes import as_size, assume_size, bounding_for, require, resized
from ..folding import known_sizes, static_ints
from ..indices import as_points
from ..registry import legalizes
from ..shapes import checked_shape, require_rank, require_shape
from ..traits import EXPANDS, LOOKUP

_LARGEST_NAMED_SIZE = 2**31 - 1  # StableHLO reads a size as an i32.


class _Picks(NamedTuple):
    length: int
    positions: Value | None  # None stands for the first `length`.


class _Run(NamedTuple):
    """The elements taken from one axis: `length` of them, `stride` apart, from `start` upward."""

    start: int
    length: int
    stride: int = 1
    is_reversed: bool = False
    shift: Value | None = None  # Added to `start` at run time.
    picks: _Picks | None = None  # If the data decides the length: what is taken from the run.

    @property
    def taken(self) -> int:
        return self.length if self.picks is None else self.picks.length

    @property
    def limit(self) -> int:
        return self.start + (0 if self.length == 0 else (self.length - 1) * self.stride + 1)


class _Selection(NamedTuple):
    runs: Sequence[_Run]
    shape: Shape  # With new axes, and without shrunk ones.


class _Bounds(NamedTuple):
    """The operands `begin` and `end`, and what is known of their elements."""

    begin: Value
    end: Value
    starts: Sequence[Affine]
    stops: Sequence[Affine]


def _element(vector: Value, index: int) -> Value:
    wide = hlo.widen_indices(vector)
    return hlo.reshape(hlo.slice_axis(wide, 0, index, index + 1), ())


def _run_time_start(bounds: _Bounds, position: int, size: int) -> Value:
    index = _element(bounds.begin, position)
    return hlo.select(hlo.less(index, 0), hlo.add(index, hlo.sizes(size, index.dtype)), index)


def _single(bounds: _Bounds, position: int, size: int) -> _Run:
    index = bounds.starts[position].constant
    if size == 0 or (index is not None and not may_ascend(-size, index, size - 1)):
        shown = "an element" if index is None else f"element {index}"
        raise Error(f"cannot take {shown} from an axis of size {size}")
    if index is None or is_bounded(index):
        return _Run(0, 1, shift=_run_time_start(bounds, position, size))
    return _Run(index + size if index < 0 else index, 1)


def _length(distance: int, stride: int) -> int:
    length = -(-distance // stride)
    return 0 if surely_less(length, 0) else length


def _constant_range(start: int | None, stop: int | None, stride: int, size: int) -> _Run:
    if start is None and stop is None and abs(stride) == 1:
        return _Run(0, size, is_reversed=stride < 0)
    lowest, highest = (0, size) if stride > 0 else (-1, size - 1)

    def clipped(bound: int | None, default: int) -> int:
        if bound is None:
            return default
        # A bound that a symbolic size leaves in doubt is taken to lie inside the axis.
        reach = _LARGEST_NAMED_SIZE if is_symbolic(size) and not is_symbolic(bound) else size
        if bound < 0:
            return lowest if surely_at_most(bound + reach, lowest) else bound + size
        return highest if surely_at_most(reach, bound) else bound

    first = clipped(start, lowest if stride > 0 else highest)
    length = _length(clipped(stop, highest if stride > 0 else lowest) - first, stride)
    if length == 0:
        return _Run(0, 0)
    if stride > 0:
        return _Run(first, length, stride)
    return _Run(first + (length - 1) * stride, length, -stride, is_reversed=True)


def _varying_range(
    bounds: _Bounds, position: int, stride: int, size: int, open_start: bool, open_stop: bool
) -> _Run:
    """A range that is clipped to the axis at run time, as Python clips it."""
    dtype = dtypes.for_indexing(bounds.begin.dtype)
    lowest, highest = (hlo.sizes(end - (stride < 0), dtype) for end in (0, size))

    def clipped(vector: Value, is_open: bool, default: Value) -> Value:
        if is_open:
            return default
        index = _element(vector, position)
        return hlo.clamp(
            hlo.select(index < 0, index + hlo.sizes(size, dtype), index), lowest, highest
        )

    from_zero = stride > 0 and (open_start or bounds.starts[position].constant == 0)
    first = clipped(bounds.begin, open_start or from_zero, lowest if stride > 0 else highest)
    last = clipped(bounds.end, open_stop, highest if stride > 0 else lowest)
    distance = hlo.maximum(last - first if stride > 0 else first - last, 0)
    step = abs(stride)
    count = as_size(hlo.divide(distance + (step - 1), step), -(-size // step))
    positions = None if from_zero and step == 1 else first + hlo.iota(dtype, [count]) * stride
    return _Run(0, size, picks=_Picks(count, positions))


def _surely_inside(first: int | None, last: int | None, stride: int, size: int) -> bool:
    """Whether a range needs no clipping, whatever the bounded sizes are."""
    ends = [0, 0 if first is None else first, size if last is None else last, size]
    is_whole = first is None and last is None
    return (stride == 1 or (is_whole and stride == -1)) and all(map(surely_at_most, ends, ends[1:]))


def _range(
    bounds: _Bounds, position: int, stride: int, size: int, open_start: bool, open_stop: bool
) -> _Run:
    start, stop = bounds.starts[position], bounds.stops[position]
    start_varies = not open_start and start.constant is None
    if not start_varies and (open_stop or stop.constant is not None):
        first = None if open_start else start.constant
        last = None if open_stop else stop.constant
        if not bounded_in([first, last, size]) or _surely_inside(first, last, stride, size):
            return _constant_range(first, last, stride, size)
    distance = (stop - start).constant
    if open_start or open_stop or distance is None or bounded_in([distance, size, start.offset]):
        bounding_for(bounds.begin if start_varies else bounds.end)
        return _varying_range(bounds, position, stride, size, open_start, open_stop)
    run = _Run(0, _length(distance, stride), abs(stride), is_reversed=stride < 0)
    if surely_less(size, run.limit):
        raise Error(f"cannot take a range of {run.limit} elements from an axis of size {size}")
    shift = _run_time_start(bounds, position, size)
    return run._replace(shift=hlo.subtract(shift, run.limit - 1) if stride < 0 else shift)


def _select(
    shape: Shape,
    begin: Value,
    end: Value,
    strides: Value,
    *,
    begin_mask: int,
    end_mask: int,
    ellipsis_mask: int,
    new_axis_mask: int,
    shrink_axis_mask: int,
) -> _Selection:
    """Decodes the operands and masks of a strided slice. Bit i of a mask is for subscript i."""
    require_rank(begin, "begin", 1)
    require_shape(end, "end", begin.shape)
    require_shape(strides, "strides", begin.shape)
    steps = static_ints(strides)
    bounds = _Bounds(begin, end, affine_elements(begin), affine_elements(end))
    bits = [1 << position for position in range(len(steps))]
    indexing = sum(not bit & (ellipsis_mask | new_axis_mask) for bit in bits)
    if ellipsis_mask.bit_count() > 1:
        raise Error("takes at most one ellipsis")
    if indexing > len(shape):
        raise Error(f"cannot index {indexing} axes of a tensor of shape {format_shape(shape)}")
    runs: list[_Run] = []
    result: list[int] = []

    def take_whole(count: int) -> None:
        sizes = shape[len(runs) : len(runs) + count]
        runs.extend(_Run(0, size) for size in sizes)
        result.extend(sizes)

    for position, (bit, stride) in enumerate(zip(bits, steps, strict=True)):
        if bit & ellipsis_mask:
            take_whole(len(shape) - indexing)
        elif bit & new_axis_mask:
            result.append(1)
        elif stride == 0:
            raise Error("needs strides that are not 0")
        elif bit & shrink_axis_mask:
            runs.append(_single(bounds, position, shape[len(runs)]))
        else:
            is_open = bool(bit & begin_mask), bool(bit & end_mask)
            runs.append(_range(bounds, position, stride, shape[len(runs)], *is_open))
            result.append(runs[-1].taken)
    take_whole(len(shape) - len(runs))
    return _Selection(runs, tuple(result))


def _window(shape: Shape, runs: Sequence[_Run]) -> Shape:
    """The shape of the part that moves with the run-time shifts."""
    pairs = zip(shape, runs, strict=True)
    return tuple(size if run.shift is None else run.limit for size, run in pairs)


def _shifts(runs: Sequence[_Run]) -> list[Value]:
    """Where the window starts along each axis, or nothing if it never moves."""
    moving = [run.shift for run in runs if run.shift is not None]
    if not moving:
        return []
    zero = hlo.zeros_like(moving[0])
    return [zero if run.shift is None else run.shift for run in runs]


def _reversed(x: Value, runs: Sequence[_Run]) -> Value:
    return hlo.reverse(x, [axis for axis, run in enumerate(runs) if run.is_reversed])


def _read(x: Value, runs: Sequence[_Run]) -> Value:
    if shifts := _shifts(runs):
        x = hlo.dynamic_slice(x, shifts, _window(x.shape, runs))
    starts, limits = [run.start for run in runs], [run.limit for run in runs]
    part = _reversed(hlo.slice(x, starts, limits, [run.stride for run in runs]), runs)
    for axis, run in enumerate(runs):
        part = part if run.picks is None else _picked(part, axis, run.picks)
    return part


def _picked(x: Value, axis: int, picks: _Picks) -> Value:
    if picks.positions is None or picks.length == 0:
        return resized(x, axis, picks.length)
    rows = hlo.gather(hlo.move_axis(x, axis, 0), as_points(picks.positions))
    return hlo.move_axis(rows, 0, axis)


def _put_back(part: Value, axis: int, picks: _Picks, length: int) -> Value:
    """Embeds `part` in zeros along an axis, which is the transpose of `_picked`."""
    if picks.positions is None:
        return resized(part, axis, length)
    rows = hlo.move_axis(part, axis, 0)
    zeros = hlo.full((length, *rows.shape[1:]), 0, part.dtype)
    return hlo.move_axis(hlo.scatter(zeros, as_points(picks.positions), rows, "add"), 0, axis)


def _with_sizes_of(part: Value, shape: Shape) -> Value:
    """`part`, taken to have the bounded sizes of a selection, where it is not broadcast."""
    for axis in range(-min(part.rank, len(shape)), 0):
        part = part if part.shape[axis] == 1 else assume_size(part, part.rank + axis, shape[axis])
    return part


def _in_axis_order(part: Value, runs: Sequence[_Run]) -> Value:
    part = hlo.reshape(part, [run.taken for run in runs])
    for axis, run in enumerate(runs):
        part = part if run.picks is None else _put_back(part, axis, run.picks, run.length)
    return _reversed(part, runs)


def _padded_out(part: Value, runs: Sequence[_Run], shape: Shape) -> Value:
    """Embeds `part` in zeros of this shape, which is the transpose of `_read`."""
    high = [size - run.limit for size, run in zip(_window(shape, runs), runs, strict=True)]
    gaps = [run.stride - 1 for run in runs]
    window = hlo.pad(_in_axis_order(part, runs), [run.start for run in runs], high, gaps)
    if shifts := _shifts(runs):
        return hlo.dynamic_update_slice(hlo.full(shape, 0, part.dtype), window, shifts)
    return window


@legalizes("StridedSlice", traits=[LOOKUP])
def strided_slice(x: Value, begin: Value, end: Value, strides: Value, **masks: Any) -> Value:
    runs, shape = _select(x.shape, begin, end, strides, **masks)
    return hlo.reshape(_read(x, runs), shape)


@legalizes("StridedSliceGrad")
def strided_slice_grad(
    shape: Value, begin: Value, end: Value, strides: Value, dy: Value, **masks: Any
) -> Value:
    whole = checked_shape(static_ints(shape))
    runs, taken = _select(whole, begin, end, strides, **masks)
    dy = _with_sizes_of(dy, taken)
    require_shape(dy, "dy", taken)
    return _padded_out(dy, runs, whole)


@legalizes("TensorStridedSliceUpdate", derivative=EXPANDS)
def strided_slice_update(
    x: Value, begin: Value, end: Value, strides: Value, value: Value, **masks: Any
) -> Value:
    runs, shape = _select(x.shape, begin, end, strides, **masks)
    extra = max(value.rank - len(shape), 0)
    if all(size == 1 for size in value.shape[:extra]):
        value = hlo.reshape(value, value.shape[extra:])
    part = hlo.broadcast_to(_with_sizes_of(value, shape), shape)
    if any(run.stride != 1 or run.picks for run in runs):
        is_written = _padded_out(hlo.full(shape, True, dtypes.BOOL), runs, x.shape)
        return hlo.select(is_written, _padded_out(part, runs, x.shape), x)
    dtype = dtypes.I64 if begin.dtype == dtypes.I64 else dtypes.I32
    starts = [hlo.sizes(run.start, dtype) if run.shift is None else run.shift for run in runs]
    return hlo.dynamic_update_slice(x, _in_axis_order(part, runs), starts)


def _run_time_length(begin: Value, size: Value, axis: int, whole: int) -> int:
    bounding_for(begin if known_sizes(size) is not None else size)
    start, length = _element(begin, axis), _element(size, axis)
    rest = hlo.sizes(whole, start.dtype) - start
    count = hlo.select(hlo.equal(length, -1), rest, length)
    require((start >= 0) & (count >= 0) & (count <= rest), "this slice does not lie in its tensor")
    return as_size(count, whole)


@legalizes("Slice", traits=[LOOKUP])
def slice_(x: Value, begin: Value, size: Value) -> Value:
    require_shape(begin, "begin", [x.rank])
    require_shape(size, "size", [x.rank])
    runs = []
    starts, lengths = affine_elements(begin), [each.constant for each in affine_elements(size)]
    for axis, (start, length) in enumerate(zip(starts, lengths, strict=True)):
        if length is None or (length == -1 and start.constant is None):
            length = _run_time_length(begin, size, axis, x.shape[axis])
        first = 0 if start.constant is None else start.constant
        length = x.shape[axis] - first if length == -1 else length
        if not may_ascend(0, first, first + length, x.shape[axis]):
            raise Error(f"cannot take {first}:{first + length} from axis {axis} of {x.type}")
        shift = _element(begin, axis) if start.constant is None else None
        runs.append(_Run(first, length, shift=shift))
    return _read(x, runs)
