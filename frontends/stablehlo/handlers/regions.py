"""Handlers for the ops of StableHLO whose regions are functions of scalars.

A region that is one common op becomes the named body of a primitive. Any other is applied to whole
tensors, so that the op is made of elementwise ones and has their derivatives.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.errors import UnsupportedError
from ....compiler.ir import Value
from ....compiler.sizes import NeedsSizeError, is_symbolic
from ....compiler.types import Ints, TensorType
from ....lowering import general_indexing, hlo
from ....lowering.builder import Builder, trace
from ....lowering.folding import known
from ....lowering.general_indexing import Combine, Layout
from ....lowering.indices import take_along_last_axis
from ....lowering.legalizations.cumulative import running
from ....lowering.primitives import pooling
from ....lowering.primitives.control import share_captures
from ....lowering.primitives.foreign import sort_by
from ....lowering.primitives.reductions import COMBINERS, identity_of
from ....lowering.primitives.sorting import sort
from ....lowering.shapes import at_axes, other_axes
from ....lowering.taps import taps_along
from ....lowering.windows import STILL, Window, WindowDimension, window_of
from ...source.graph import Closure, Edge, Node
from .linear import padding_of
from .nodes import Read, converts

_BODIES = {f"stablehlo.{name}": name for name in COMBINERS}
_SELECTIONS = {"GE": "maximum", "LE": "minimum"}
_MIRRORED = {"GE": "LE", "LE": "GE", "GT": "LT", "LT": "GT"}


def _sole_op(op: Read, region: Closure) -> tuple[Node, bool] | None:
    """The region's op if it only combines its first two parameters, and whether in that order."""
    graph, _ = op.specializer.functions[region]
    if len(graph.results) != 1:
        return None
    node, params = graph.nodes[graph.results[0].node], tuple(map(Edge, graph.params[:2]))
    return (node, node.inputs == params) if node.inputs in (params, params[::-1]) else None


def _body_name(op: Read, region: Closure) -> str | None:
    sole = _sole_op(op, region)
    return sole and _BODIES.get(sole[0].op)


def _direction(op: Read, region: Closure) -> str | None:
    """How the region compares its first parameter with its second, if that is all that it does."""
    sole = _sole_op(op, region)
    if sole is None or sole[0].attrs.get("compare_type") == "TOTALORDER":
        return None
    node, is_in_order = sole
    direction = node.attrs.get("comparison_direction", "")
    return direction if is_in_order else _MIRRORED.get(direction)


def _on_tensors(op: Read) -> Combine:
    def combine(*arguments: Value) -> list[Value]:
        results = op.call(op["regions"][0], *arguments)
        return [hlo.broadcast_to(result, arguments[0].shape) for result in results]

    return combine


def _inputs_and_inits(op: Read, operands: Sequence[Value]) -> tuple[list[Value], list[Value]]:
    """Splits the operands in halves, and casts both to the results' dtypes, which may be wider."""
    count = len(operands) // 2
    cast = [hlo.cast(x, dtype) for x, dtype in zip(operands, 2 * op.dtypes, strict=True)]
    return cast[:count], cast[count:]


def _from_inits(op: Read, inits: Sequence[Value], values: Sequence[Value]) -> Sequence[Value]:
    body, start = _body_name(op, op["regions"][0]), known(inits[0])
    if body and start is not None and start == identity_of(body, start.dtype):
        return values
    return _on_tensors(op)(*(hlo.broadcast_to(init, values[0].shape) for init in inits), *values)


@converts("map")
def map_elements(op: Read, *operands: Value) -> Sequence[Value]:
    return _on_tensors(op)(*operands)


@converts("reduce")
def reduce(op: Read, *operands: Value) -> Sequence[Value]:
    xs, inits = _inputs_and_inits(op, operands)
    axes = sorted(op["dimensions"])
    if body := _body_name(op, op["regions"][0]):
        return _from_inits(op, inits, [hlo.reduce(xs[0], axes, body)])
    kept = other_axes(axes, xs[0].rank)
    count, shape = math.prod(at_axes(xs[0].shape, axes)), at_axes(xs[0].shape, kept)
    if is_symbolic(count):
        raise NeedsSizeError(count)
    if count == 0:
        return [hlo.broadcast_to(init, shape) for init in inits]
    rows = [hlo.reshape(hlo.transpose(x, [*axes, *kept]), (count, *shape)) for x in xs]
    while rows[0].shape[0] > 1:
        rows = _combine_neighbours(_on_tensors(op), rows)
    return _from_inits(op, inits, [hlo.squeeze(row, 0) for row in rows])


def _combine_neighbours(combine: Combine, rows: Sequence[Value]) -> list[Value]:
    count = rows[0].shape[0]
    paired = count - count % 2
    combined = combine(*(hlo.slice_axis(x, 0, start, paired, 2) for start in (0, 1) for x in rows))
    if paired == count:
        return list(combined)
    lasts = [hlo.slice_axis(x, 0, paired, count) for x in rows]
    return [hlo.concatenate(pair, 0) for pair in zip(combined, lasts, strict=True)]


def _cumulative_axis(window: Window, x: Value) -> tuple[int, bool] | None:
    """If each window holds all the elements up to one: their axis, and whether from the end."""
    moving = [axis for axis, dim in enumerate(window) if dim != STILL]
    if len(moving) != 1:
        return None
    length = x.shape[moving[0]]
    dims = {
        WindowDimension(length, low=length - 1): False,
        WindowDimension(length, high=length - 1): True,
    }
    return (moving[0], dims[window[moving[0]]]) if window[moving[0]] in dims else None


@converts("reduce_window")
def reduce_window(op: Read, *operands: Value) -> Sequence[Value]:
    fields = (
        *(op["window_dimensions"], op["window_strides"], *padding_of(op)),
        *(op["window_dilations"], op["base_dilations"]),
    )
    return reduce_windows(op, operands, fields)


def reduce_windows(op: Read, operands: Sequence[Value], fields: Sequence[Ints]) -> Sequence[Value]:
    """Reduces with the op's region, over the window that `window_of` makes of the fields."""
    xs, inits = _inputs_and_inits(op, operands)
    window, combine = window_of(*fields), _on_tensors(op)
    if len(xs) == 1 and (cumulative := _cumulative_axis(window, xs[0])):
        axis, is_reversed = cumulative
        flipped = [axis] if is_reversed else []
        ordered = hlo.reverse(xs[0], flipped)
        totals = running(lambda first, second: combine(first, second)[0], ordered, axis)
        return _from_inits(op, inits, [hlo.reverse(totals, flipped)])
    if body := _body_name(op, op["regions"][0]):
        return _from_inits(op, inits, [pooling.reduce_window(xs[0], body, *fields)])
    values: Sequence[Value] = xs
    for axis in reversed(range(xs[0].rank)):
        pairs = zip(values, inits, strict=True)
        taps = zip(*(taps_along(x, axis, window[axis], init) for x, init in pairs), strict=True)
        values = functools.reduce(lambda old, new: tuple(combine(*old, *new)), taps)
    return _from_inits(op, inits, values)


@converts("select_and_scatter")
def select_and_scatter(op: Read, x: Value, source: Value, init: Value) -> Value:
    select, scatter = op["regions"]
    extreme = _SELECTIONS.get(_direction(op, select) or "")
    if extreme is None or _body_name(op, scatter) != "add":
        raise UnsupportedError("is supported where it selects with GE or LE, and adds")
    sizes = op["window_dimensions"] or [1] * x.rank
    scattered = pooling.select_and_scatter(
        x, source, extreme, sizes, op["window_strides"], *padding_of(op)
    )
    return hlo.add(scattered, init)


@converts("scatter")
def scatter(op: Read, *operands: Value) -> Sequence[Value]:
    count = len(operands) // 2
    xs, updates = _inputs_and_inits(op, [*operands[:count], *operands[count + 1 :]])
    layout = Layout(
        op["update_window_dims"],
        op["inserted_window_dims"],
        op["input_batching_dims"],
        op["scatter_indices_batching_dims"],
        op["scatter_dims_to_operand_dims"],
        op["index_vector_dim"] or 0,
    )
    (region,), indices = op["regions"], operands[count]
    graph, _ = op.specializer.functions[region]
    if graph.results == tuple(map(Edge, graph.params[count : 2 * count])):
        pairs = zip(xs, updates, strict=True)
        return [general_indexing.scatter([x], indices, [y], layout, "replace")[0] for x, y in pairs]
    sole = _sole_op(op, region)
    if sole and sole[0].op == "stablehlo.subtract" and sole[1]:
        return general_indexing.scatter(xs, indices, [hlo.negate(updates[0])], layout, "add")
    body = _body_name(op, region) or _on_tensors(op)
    return general_indexing.scatter(xs, indices, updates, layout, body, bool(op["unique_indices"]))


@converts("sort")
def sort_together(op: Read, *operands: Value) -> Sequence[Value]:
    (region,), keys = op["regions"], operands[0]
    axis = op.node.attrs.get("dimension", -1) % keys.rank
    direction = _direction(op, region)
    if direction in ("LT", "GT") and not dtypes.is_complex(keys.dtype):
        return sort(operands, axis, direction == "GT")
    order = hlo.move_axis(_order(op, operands, axis), axis, -1)
    taken = [take_along_last_axis(hlo.move_axis(x, axis, -1), order) for x in operands]
    return [hlo.move_axis(operand, -1, axis) for operand in taken]


def _order(op: Read, operands: Sequence[Value], axis: int) -> Value:
    """The positions of the elements, in the order that the op's comparator gives them."""

    def in_pairs(values: Sequence[Value]) -> list[TensorType]:
        return [TensorType(value.dtype, ()) for value in values for _ in "ab"]

    shape, own = operands[0].shape, 2 * len(operands)
    traced = trace(lambda *pairs: op.call(op["regions"][0], *pairs), in_pairs(operands))
    (compare,), captured = share_captures([traced])
    # XLA's comparators see nothing but their arguments, so what this one captured is sorted along.
    if any(value.rank for value in captured):
        raise UnsupportedError("has a comparator that reads a whole tensor from outside")
    constants = {value: array for value in captured if (array := known(value)) is not None}
    varying = [value for value in captured if value not in constants]
    carried = [*operands, *(hlo.broadcast_to(value, shape) for value in varying)]
    carried.append(hlo.iota(dtypes.I32, shape, axis))
    with Builder() as builder:
        params = [builder.parameter(type) for type in in_pairs(carried)]
        outside = dict(zip(varying, params[own:-2:2], strict=True))
        outside |= {value: builder.constant(array) for value, array in constants.items()}
        arguments = params[:own] + [outside[value] for value in captured]
        comparator = builder.finish(builder.inline(compare, arguments))
    return sort_by(carried, axis, comparator)[-1]
