"""Checks the dimension numbers of a gather or scatter, as MLIR's verifier does for StableHLO's."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.sizes import may_ascend
from ...compiler.types import Ints, Shape, format_shape
from ...lowering.general_indexing import Layout
from ...lowering.shapes import at_axes, other_axes


def _are_axes(axes: Ints, rank: int) -> bool:
    return len(set(axes)) == len(axes) and all(0 <= axis < rank for axis in axes)


def _points_shape(x: Value, indices: Value, layout: Layout) -> Shape:
    """The sizes of the indices' axes, but for the one that runs over coordinates."""
    vector = layout.index_vector_dim
    shape = (*indices.shape, 1) if vector == indices.rank else indices.shape
    dropped = [*layout.collapsed, *layout.operand_batch]
    fits = (
        dtypes.is_integer(indices.dtype)
        and _are_axes([*layout.indices_batch, vector], len(shape))
        and _are_axes(dropped, x.rank)
        and _are_axes([*layout.index_map, *layout.operand_batch], x.rank)
        and _are_axes(layout.window_dims, len(shape) - 1 + len(layout.window_dims))
        and list(layout.window_dims) == sorted(layout.window_dims)
        and len(layout.window_dims) + len(dropped) == x.rank
        and shape[vector] == len(layout.index_map)
        and at_axes(shape, layout.indices_batch) == at_axes(x.shape, layout.operand_batch)
    )
    if not fits:
        raise Error(f"has dimension numbers that do not fit {x.type} and indices {indices.type}")
    return at_axes(shape, other_axes([vector], len(shape)))


def _fits_inside(window: Ints, shape: Ints) -> bool:
    return len(window) == len(shape) and all(map(may_ascend, [0] * len(shape), window, shape))


def check_gather(x: Value, indices: Value, sizes: Ints, layout: Layout) -> None:
    _points_shape(x, indices, layout)
    dropped = [*layout.collapsed, *layout.operand_batch]
    if not _fits_inside(sizes, x.shape) or set(at_axes(sizes, dropped)) - {1}:
        raise Error(f"cannot take slices of {format_shape(sizes)} from {x.type}")


def check_scatter(x: Value, indices: Value, updates: Value, layout: Layout) -> None:
    points = _points_shape(x, indices, layout)
    room = at_axes(x.shape, other_axes([*layout.collapsed, *layout.operand_batch], x.rank))
    fits = (
        (updates.dtype, updates.rank) == (x.dtype, len(points) + len(room))
        and at_axes(updates.shape, other_axes(layout.window_dims, updates.rank)) == points
        and _fits_inside(at_axes(updates.shape, layout.window_dims), room)
    )
    if not fits:
        raise Error(f"cannot write {updates.type} into {x.type} at indices {indices.type}")
