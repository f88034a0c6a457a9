"""Maps a function of primitives over a new leading axis, with one wider op in place of each.

An op that has no wider form, such as a loop whose iterations differ between rows, runs row by row.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import TypeAlias

from ..compiler.ir import Function, Op, Value
from ..compiler.types import Ints, TensorType
from ..lowering import hlo, traits
from ..lowering.builder import Builder, current
from ..lowering.primitives.convolution import convolve, plan_of
from ..lowering.shapes import with_size

# The op's operands, in which those that are mapped have one axis more, and the size of that axis.
_Rule: TypeAlias = Callable[[Op, Sequence[Value], int], Sequence[Value] | None]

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


def vectorize(
    function: Function, size: int, mapped: Collection[int], summed: Collection[int] = ()
) -> Function:
    """Adds a batch axis to the `mapped` parameters, and to all results but the `summed` ones."""
    with Builder() as builder:
        params = [
            builder.parameter(with_rows(param.type, size) if index in mapped else param.type)
            for index, param in enumerate(function.params)
        ]
        results = _all_mapped(function.results, _applied(function, params, size), size)
        return builder.finish([_sum(y) if i in summed else y for i, y in enumerate(results)])


def with_rows(type: TensorType, size: int) -> TensorType:
    return TensorType(type.dtype, (size, *type.shape))


def _is_mapped(old: Value, new: Value) -> bool:
    return new.rank > old.rank


def _all_mapped(olds: Sequence[Value], news: Sequence[Value], size: int) -> list[Value]:
    pairs = zip(olds, news, strict=True)
    return [hlo.broadcast_to(new, (size, *old.shape)) for old, new in pairs]


def shifted_axes(axes: Ints) -> Ints:
    """The axes of a row, as axes of its batch."""
    return tuple(axis + 1 for axis in axes)


def _applied(function: Function, arguments: Sequence[Value], size: int) -> list[Value]:
    return current().inline(function, arguments, lambda op, operands: batched(op, operands, size))


def batched(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value]:
    """Applies a primitive to operands of which some have a leading batch axis of that size."""
    if not any(map(_is_mapped, op.operands, operands)):
        return current().copy(op, operands)
    if size == 0:
        return [hlo.zeros(with_rows(result.type, size)) for result in op.results]
    rule = _regular if op.name in traits.ELEMENTWISE else _RULES.get(op.name)
    return (rule and rule(op, operands, size)) or _row_by_row(op, operands, size)


def has_batching_rule(op: Op) -> bool:
    """Whether the op becomes one wider op, whichever of its operands are batched."""
    return op.name in traits.ELEMENTWISE or _RULES.get(op.name) in (_regular, _dot, _gather)


def _row_by_row(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value]:
    def step(index: Value, *stacks: Value) -> Sequence[Value]:
        pairs = zip(op.operands, operands, strict=True)
        rows = [hlo.read_at(new, index) if _is_mapped(old, new) else new for old, new in pairs]
        results = zip(stacks, current().copy(op, rows), strict=True)
        return [hlo.write_at(stack, index, result) for stack, result in results]

    return hlo.for_loop(size, step, [hlo.zeros(with_rows(y.type, size)) for y in op.results])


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
    return current().call(op.name, _all_mapped(op.operands, operands, size), attrs)


def _pad(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value] | None:
    x, fill = operands
    amounts = [(0, *op.attrs[name]) for name in ("low", "high", "interior")]
    return None if fill.rank else [hlo.pad_with(x, fill, *amounts)]


def _gather(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value]:
    if op.attrs["batch_dims"] or _is_mapped(op.operands[0], operands[0]):
        return _regular(op, operands, size)
    return [hlo.gather(operands[0], operands[1])]  # One table serves all rows.


def _dynamic_slice(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value] | None:
    x, *starts = operands
    if not starts or any(start.rank for start in starts):
        return None
    return [hlo.dynamic_slice(x, [hlo.zeros_like(starts[0]), *starts], (size, *op.result.shape))]


def _dynamic_update(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value] | None:
    starts = operands[2:]
    if not starts or any(start.rank for start in starts):
        return None
    x, update = _all_mapped(op.operands[:2], operands[:2], size)
    return [hlo.dynamic_update_slice(x, update, [hlo.zeros_like(starts[0]), *starts])]


def _dot(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value]:
    (x, y), (has_x, has_y) = operands, map(_is_mapped, op.operands, operands)
    attrs = dict(op.attrs)
    for name, axes in op.attrs.items():
        is_mapped = has_x if name.startswith("lhs") else has_y
        if is_mapped:
            attrs[name] = shifted_axes(axes)
    if has_x and has_y:
        attrs |= {name: (0, *attrs[name]) for name in ("lhs_batch", "rhs_batch")}
        return [hlo.dot_general(x, y, **attrs)]
    # The new axis is the first free axis of the one operand that has it.
    location = len(attrs["lhs_batch"]) if has_x else x.rank - len(attrs["lhs_contracting"])
    return [hlo.move_axis(hlo.dot_general(x, y, **attrs), location, 0)]


def _convolution(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value] | None:
    (x, kernel), plan = operands, plan_of(op)
    if _is_mapped(op.operands[1], kernel) or plan.batch_groups > 1:
        return None
    # The rows become more images of the batch.
    axis, shape = plan.input_axes[0], op.operands[0].shape
    images = hlo.reshape(hlo.move_axis(x, 0, axis), with_size(shape, axis, size * shape[axis]))
    axis, shape = plan.output_axes[0], op.result.shape
    split = hlo.reshape(convolve(images, kernel, plan), (*shape[:axis], size, *shape[axis:]))
    return [hlo.move_axis(split, axis, 0)]


def _dependents(function: Function, positions: Collection[int]) -> set[int]:
    """The results that depend on the parameters at these places."""
    reached = {function.params[location] for location in positions}
    for op in function.ops:
        if not reached.isdisjoint(op.operands):
            reached.update(op.results)
    return {location for location, result in enumerate(function.results) if result in reached}


def _while(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value] | None:
    cond, body, count = op.attrs["cond"], op.attrs["body"], len(op.results)
    mapped = {i for i, new in enumerate(operands) if _is_mapped(op.operands[i], new)}
    while more := _dependents(body, mapped) - mapped:
        mapped |= more
    if _dependents(cond, mapped):
        return None

    def carried(values: Sequence[Value]) -> list[Value]:
        wide = _all_mapped(op.results, values, size)
        return [wide[i] if i in mapped else values[i] for i in range(count)]

    return hlo.while_loop(
        lambda *state: _applied(cond, [*state, *operands[count:]], size)[0],
        lambda *state: carried(_applied(body, [*state, *operands[count:]], size)),
        carried(operands[:count]),
    )


def _case(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value] | None:
    index, *arguments = operands

    def widened(branch: Function) -> hlo.Body:
        return lambda: _all_mapped(op.results, _applied(branch, arguments, size), size)

    return None if index.rank else hlo.case(index, list(map(widened, op.attrs["branches"])))


def _sum(rows: Value, depth: int = 8) -> Value:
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
        return hlo.scatter(_sum(x, depth - 1), indices, values, "add")
    if op.name == "stablehlo.add":
        return hlo.add(*(_sum(operand, depth - 1) for operand in op.operands))
    if op.name == "stablehlo.transpose" and attrs["permutation"][0] == 0:
        permutation = [axis - 1 for axis in attrs["permutation"][1:]]
        return hlo.transpose(_sum(op.operands[0], depth - 1), permutation)
    if op.name == "stablehlo.reshape" and op.operands[0].shape[:1] == rows.shape[:1]:
        return hlo.reshape(_sum(op.operands[0], depth - 1), rows.shape[1:])
    return hlo.reduce_sum(rows, [0])


_RULES: dict[str, _Rule] = {
    **{f"stablehlo.{name}": _regular for name in _REGULAR},
    "stablehlo.case": _case,
    "stablehlo.convolution": _convolution,
    "stablehlo.dot_general": _dot,
    "stablehlo.dynamic_slice": _dynamic_slice,
    "stablehlo.dynamic_update_slice": _dynamic_update,
    "stablehlo.gather": _gather,
    "stablehlo.pad": _pad,
    "stablehlo.while": _while,
}
