"""StableHLO's gather and scatter in all their layouts, from the primitives that have GatherNd's.

An axis that a window covers whole is taken along with each point. Along any other axis, each
element of the window becomes a point of its own.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..compiler import dtypes
from ..compiler.ir import Value
from ..compiler.types import Ints, Shape
from . import hlo
from .indices import along_leading_axes, in_range
from .shapes import at_axes, inverse_permutation, other_axes

# From the old elements of each operand and then the new ones, to the elements to store.
Combine = Callable[..., Sequence[Value]]


@dataclass(frozen=True)
class Layout:
    """Dimension numbers. The values are a gather's result, or a scatter's updates."""

    window_dims: Ints  # The axes of the values that run over a window.
    collapsed: Ints  # The operand's axes on which a window has size 1, and the values no axis.
    operand_batch: Ints
    indices_batch: Ints
    index_map: Ints  # The operand's axis for each coordinate.
    index_vector_dim: int


class _Access:
    """Relates one gather or scatter to the layout of the primitives."""

    def __init__(self, shape: Shape, indices: Value, sizes: Ints, layout: Layout) -> None:
        self.shape, self.sizes, self.layout = shape, sizes, layout
        self.batch_dims = len(layout.operand_batch)
        free = other_axes(layout.operand_batch, len(shape))
        candidates = dict.fromkeys([*layout.index_map, *free])
        self.indexed = [axis for axis in candidates if sizes[axis] != shape[axis]]
        self.whole = [axis for axis in free if axis not in self.indexed]
        self.axes = [*layout.operand_batch, *self.indexed, *self.whole]
        vector = layout.index_vector_dim
        if vector == indices.rank:
            indices = hlo.expand_dims(indices, vector)
        others = other_axes([*layout.indices_batch, vector], indices.rank)
        point_axes = [*layout.indices_batch, *others]
        self.starts = hlo.transpose(_signed(indices), [*point_axes, vector])
        self.value_axes = self._value_axes([axis - (axis > vector) for axis in point_axes])

    def _value_axes(self, point_axes: Ints) -> list[int]:
        """The axes of the values, in the order that the primitives have them."""
        layout = self.layout
        per_point = other_axes(layout.window_dims, len(point_axes) + len(layout.window_dims))
        kept = other_axes([*layout.collapsed, *layout.operand_batch], len(self.shape))
        location_of = dict(zip(kept, layout.window_dims, strict=True))
        windows = [location_of[axis] for axis in self.axes if axis in location_of]
        return [*at_axes(per_point, point_axes), *windows]

    def arranged(self, x: Value) -> Value:
        """The operand. It gets an axis of size 1 to index if it has no other."""
        x = hlo.transpose(x, self.axes)
        return x if self.indexed else hlo.expand_dims(x, self.batch_dims)

    def restored(self, x: Value) -> Value:
        x = hlo.reshape(x, at_axes(self.shape, self.axes))
        return hlo.transpose(x, inverse_permutation(self.axes))

    @property
    def is_direct(self) -> bool:
        """Whether the starts are the points already."""
        are_single = all(self.sizes[axis] == 1 for axis in self.indexed)
        return are_single and bool(self.indexed) and self.indexed == list(self.layout.index_map)

    @property
    def room(self) -> list[int]:
        """The largest start on each axis of the index map."""
        return [self.shape[axis] - self.sizes[axis] for axis in self.layout.index_map]

    def points(self, starts: Value) -> Value:
        """The coordinates of each element of each window."""
        outer, dtype = starts.shape[:-1], starts.dtype
        wide = [axis for axis in self.indexed if self.sizes[axis] != 1]
        shape = (*outer, *at_axes(self.sizes, wide), 1)
        coordinates = []
        for axis in self.indexed:
            coordinate = hlo.full(shape, 0, dtype)
            if axis in self.layout.index_map:
                column = list(self.layout.index_map).index(axis)
                start = hlo.reshape(hlo.slice_axis(starts, -1, column, column + 1), outer)
                coordinate = along_leading_axes(start, shape)
            if axis in wide:
                offsets = hlo.iota(dtype, shape, len(outer) + wide.index(axis))
                coordinate = hlo.add(coordinate, offsets)
            coordinates.append(coordinate)
        return hlo.concatenate(coordinates or [hlo.full(shape, 0, dtype)], len(shape) - 1)


def _signed(indices: Value) -> Value:
    """The indices in a dtype that holds any size, and -1."""
    if indices.dtype.itemsize < 4:
        return hlo.cast(indices, dtypes.I32)
    signed = np.dtype(f"i{indices.dtype.itemsize}")
    if indices.dtype == signed:
        return indices
    return hlo.cast(hlo.minimum(indices, int(np.iinfo(signed).max)), signed)


def gather(x: Value, indices: Value, sizes: Ints, layout: Layout) -> Value:
    """Each start is clamped so that its window lies inside `x`."""
    access = _Access(x.shape, indices, sizes, layout)
    starts = access.starts
    kept = [axis for axis in access.axes if axis not in (*layout.collapsed, *layout.operand_batch)]
    shape = (*starts.shape[:-1], *at_axes(sizes, kept))
    if 0 in (*shape, x.size):
        picked = hlo.full(shape, 0, x.dtype)
    else:
        if not access.is_direct:
            starts = access.points(hlo.clamp(starts, 0, hlo.sizes(access.room, starts.dtype)))
        picked = hlo.reshape(hlo.gather(access.arranged(x), starts, access.batch_dims), shape)
    return hlo.transpose(picked, inverse_permutation(access.value_axes))


def scatter(
    operands: Sequence[Value],
    indices: Value,
    updates: Sequence[Value],
    layout: Layout,
    body: str | Combine,
    is_unique: bool = False,
) -> Sequence[Value]:
    """As in XLA, a window that does not lie wholly inside the operands is dropped."""
    shape = operands[0].shape
    if 0 in (*shape, updates[0].size):
        return operands
    kept = other_axes([*layout.collapsed, *layout.operand_batch], len(shape))
    extents = dict(zip(kept, at_axes(updates[0].shape, layout.window_dims), strict=True))
    access = _Access(shape, indices, [extents.get(axis, 1) for axis in range(len(shape))], layout)
    points = access.starts
    if not access.is_direct:
        fits = in_range(points, [most + 1 for most in access.room])
        points = access.points(points)
        points = hlo.select(along_leading_axes(fits, points.shape), points, -1)
    values_shape = (*points.shape[:-1], *at_axes(shape, access.whole))
    values = [
        hlo.reshape(hlo.transpose(update, access.value_axes), values_shape) for update in updates
    ]
    xs, batch_dims = [access.arranged(operand) for operand in operands], access.batch_dims
    if isinstance(body, str):
        results: Sequence[Value] = [hlo.scatter(xs[0], points, values[0], body, batch_dims)]
    else:
        write = _write_at_once if is_unique else _write_in_turn
        results = write(xs, points, values, body, batch_dims)
    return [access.restored(result) for result in results]


def _write_at_once(
    xs: Sequence[Value], points: Value, values: Sequence[Value], combine: Combine, batch_dims: int
) -> Sequence[Value]:
    combined = combine(*(hlo.gather(x, points, batch_dims) for x in xs), *values)
    pairs = zip(xs, combined, strict=True)
    return [hlo.scatter(x, points, new, "replace", batch_dims) for x, new in pairs]


def _write_in_turn(
    xs: Sequence[Value], points: Value, values: Sequence[Value], combine: Combine, batch_dims: int
) -> Sequence[Value]:
    """One point of each batch at a time, since several may fall on one place."""
    points_end = points.rank - 1

    def by_point(tensor: Value) -> Value:
        count = math.prod(tensor.shape[batch_dims:points_end])
        flat = hlo.reshape(tensor, (*tensor.shape[:batch_dims], count, *tensor.shape[points_end:]))
        return hlo.move_axis(flat, batch_dims, 0)

    def step(state: Sequence[Value], rows: Sequence[Value]) -> Sequence[Value]:
        return _write_at_once(state, rows[0], rows[1:], combine, batch_dims)

    scanned = [by_point(part) for part in (points, *values)]
    return hlo.scan(step, scanned[0].shape[0], xs, scanned)
