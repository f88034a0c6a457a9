"""The wider form of each primitive, for operands of which some have a new leading axis."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from ..compiler import dtypes
from ..compiler.ir import Op, Value
from ..compiler.op_names import CUSTOM_GRADIENT, STOP_MARK
from ..compiler.types import Ints
from ..lowering import general_indexing, hlo, traits
from ..lowering.builder import current
from ..lowering.general_indexing import Layout
from ..lowering.primitives.convolution import convolve, plan_of
from ..lowering.shapes import with_size

# The op's operands, in which those that are mapped have one axis more, and the size of that axis.
# A rule returns None for an op that has to run row by row.
Rule: TypeAlias = Callable[[Op, Sequence[Value], int], Sequence[Value] | None]

# For these primitives, every operand gets the new axis, and their attributes change like so:
_SHIFTED = {"dimension", "dimensions", "batch_dims"}  # Axes move up by one.
_FIRST_ENTRY = {  # A list with an entry for each axis gets this one first.
    **dict.fromkeys(("start_indices", "low", "high"), 0),
    **dict.fromkeys(("strides", "window_dimensions", "window_strides"), 1),
    **dict.fromkeys(("window_dilations", "base_dilations"), 1),
}
_SIZED = {"shape", "limit_indices"}  # The same, with the new size.
_AXIS_MAPS = {"permutation", "broadcast_dimensions"}  # The new axis stays first.
_REGULAR = (
    *("bitcast_convert", "broadcast_in_dim", "cholesky", "concatenate", "fft", "gather", "reduce"),
    *("reduce_window", "reshape", "reverse", "scatter", "select_and_scatter", "slice", "sort"),
    *("optimization_barrier", "transpose", "triangular_solve"),
)


def is_mapped(old: Value, new: Value) -> bool:
    return new.rank > old.rank


def all_mapped(olds: Sequence[Value], news: Sequence[Value], size: int) -> list[Value]:
    pairs = zip(olds, news, strict=True)
    return [hlo.broadcast_to(new, (size, *old.shape)) for old, new in pairs]


def shifted_axes(axes: Ints) -> Ints:
    """The axes of a row, as axes of its batch."""
    return tuple(axis + 1 for axis in axes)


def rule_for(op: Op) -> Rule | None:
    is_elementwise = op.name in traits.ELEMENTWISE and op.expansion is None
    return _regular if is_elementwise else _RULES.get(op.name)


def has_batching_rule(op: Op) -> bool:
    """Whether the op becomes one wider op, whichever of its operands are batched."""
    return op.name in traits.ELEMENTWISE or _RULES.get(op.name) in (_regular, _dot, _gather)


def _regular(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value]:
    attrs = dict(op.attrs)
    for name, value in op.attrs.items():
        if name in _SHIFTED:
            attrs[name] = value + 1 if isinstance(value, int) else shifted_axes(value)
        elif name in _FIRST_ENTRY and value:
            attrs[name] = (_FIRST_ENTRY[name], *value)
        elif name in _SIZED:
            attrs[name] = (size, *value)
        elif name in _AXIS_MAPS:
            attrs[name] = (0, *shifted_axes(value))
    return current().call(op.name, all_mapped(op.operands, operands, size), attrs)


def _pad(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value] | None:
    x, fill = operands
    amounts = [(0, *op.attrs[name]) for name in ("low", "high", "interior")]
    return None if fill.rank else [hlo.pad_with(x, fill, *amounts)]


def _gather(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value]:
    if op.attrs["batch_dims"] or is_mapped(op.operands[0], operands[0]):
        return _regular(op, operands, size)
    return [hlo.gather(operands[0], operands[1])]  # One table serves all rows.


def _windows(rank: int, x_is_mapped: bool) -> Layout:
    """Returns the layout of one window for each row, in that row or in a tensor that all share."""
    if x_is_mapped:
        return Layout(shifted_axes(range(rank)), (), (0,), (0,), shifted_axes(range(rank)), 1)
    return Layout(shifted_axes(range(rank)), (), (), (), range(rank), 1)


def _corners(starts: Sequence[Value], size: int) -> Value:
    """Returns the starts as a matrix, with a row for each window."""
    return hlo.stack([hlo.broadcast_to(hlo.cast(x, dtypes.I64), [size]) for x in starts], 1)


def _dynamic_slice(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value]:
    (x, *starts), sizes = operands, op.result.shape
    if not starts:
        return [x]
    if not any(start.rank for start in starts):
        return [hlo.dynamic_slice(x, [hlo.zeros_like(starts[0]), *starts], (size, *sizes))]
    has_rows = is_mapped(op.operands[0], x)
    layout = _windows(len(sizes), has_rows)
    sizes = (1, *sizes) if has_rows else sizes
    return [general_indexing.gather(x, _corners(starts, size), sizes, layout)]


def _dynamic_update(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value]:
    (x, update), starts = all_mapped(op.operands[:2], operands[:2], size), operands[2:]
    if not starts:
        return [update]
    if not any(start.rank for start in starts):
        return [hlo.dynamic_update_slice(x, update, [hlo.zeros_like(starts[0]), *starts])]
    # A scatter drops a window that lies outside, where this op moves it inside.
    room = [whole - part for whole, part in zip(x.shape[1:], update.shape[1:], strict=True)]
    corners = hlo.clamp(_corners(starts, size), 0, hlo.sizes(room, dtypes.I64))
    return general_indexing.scatter([x], corners, [update], _windows(len(starts), True), "replace")


def _custom_gradient(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value]:
    """Drops the gradient, and with it the stops that would mislead whoever reads the output."""
    ys = operands[: op.attrs["ys"]]
    return [y.op.operands[0] if y.op and y.op.name == "StopGradient" else y for y in ys]


def _dot(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value]:
    (x, y), (has_x, has_y) = operands, map(is_mapped, op.operands, operands)
    attrs = dict(op.attrs)
    for name, axes in op.attrs.items():
        if has_x if name.startswith("lhs") else has_y:
            attrs[name] = shifted_axes(axes)
    if has_x and has_y:
        attrs |= {name: (0, *attrs[name]) for name in ("lhs_batch", "rhs_batch")}
        return [hlo.dot_general(x, y, **attrs)]
    # The new axis is the first free axis of the one operand that has it.
    location = len(attrs["lhs_batch"]) if has_x else x.rank - len(attrs["lhs_contracting"])
    return [hlo.move_axis(hlo.dot_general(x, y, **attrs), location, 0)]


def _convolution(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value] | None:
    (x, kernel), plan = operands, plan_of(op)
    if is_mapped(op.operands[1], kernel) or plan.batch_groups > 1:
        return None
    # The rows become more images of the batch.
    axis, shape = plan.input_axes[0], op.operands[0].shape
    images = hlo.reshape(hlo.move_axis(x, 0, axis), with_size(shape, axis, size * shape[axis]))
    axis, shape = plan.output_axes[0], op.result.shape
    split = hlo.reshape(convolve(images, kernel, plan), (*shape[:axis], size, *shape[axis:]))
    return [hlo.move_axis(split, axis, 0)]


def sum_rows(rows: Value, depth: int = 8) -> Value:
    """Sums over the new axis. A weight's gradient is one product, and not one for each row."""
    op = rows.op
    if op is None or depth == 0:
        return hlo.reduce_sum(rows, [0])
    attrs = op.attrs
    if op.name == "stablehlo.dot_general" and attrs["lhs_batch"][:1] == (0,):
        (left, *lhs_batch), (right, *rhs_batch) = attrs["lhs_batch"], attrs["rhs_batch"]
        summed = (left, *attrs["lhs_contracting"]), (right, *attrs["rhs_contracting"])
        return hlo.dot_general(op.operands[0], op.operands[1], *summed, lhs_batch, rhs_batch)
    if op.name == "stablehlo.scatter" and (attrs["body"], attrs["batch_dims"]) == ("add", 1):
        x, indices, values = op.operands
        return hlo.scatter(sum_rows(x, depth - 1), indices, values, "add")
    if op.name == "stablehlo.add":
        return hlo.add(*(sum_rows(operand, depth - 1) for operand in op.operands))
    if op.name == "stablehlo.transpose" and attrs["permutation"][0] == 0:
        permutation = [axis - 1 for axis in attrs["permutation"][1:]]
        return hlo.transpose(sum_rows(op.operands[0], depth - 1), permutation)
    if op.name == "stablehlo.reshape" and op.operands[0].shape[:1] == rows.shape[:1]:
        return hlo.reshape(sum_rows(op.operands[0], depth - 1), rows.shape[1:])
    return hlo.reduce_sum(rows, [0])


_RULES: dict[str, Rule] = {
    **{f"stablehlo.{name}": _regular for name in _REGULAR},
    "StopGradient": _regular,
    STOP_MARK: _regular,
    CUSTOM_GRADIENT: _custom_gradient,
    "stablehlo.convolution": _convolution,
    "stablehlo.dot_general": _dot,
    "stablehlo.dynamic_slice": _dynamic_slice,
    "stablehlo.dynamic_update_slice": _dynamic_update,
    "stablehlo.gather": _gather,
    "stablehlo.pad": _pad,
}
