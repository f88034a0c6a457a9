"""Keeps images with their channels last between the layers of a model that has them first.

Each tuned layer transposes its input and its result. This pass moves the second transpose down
through the ops that follow, until it meets the next layer's first.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.block import Visitor
from ...compiler.ir import Function, Op, Value, walk
from ...compiler.types import Ints
from ...lowering import hlo, traits
from ...lowering.builder import current
from ...lowering.shapes import at_axes, inverse_permutation, other_axes
from ..matching import made_by, unbroadcast
from ..rewriting import rewrite_with
from ..simplify import simplify

# The attributes of these ops have an entry for each axis.
_BY_AXIS = ("stablehlo.pad", "stablehlo.slice")


def sink_transposes(function: Function) -> Function:
    if not any(map(_puts_channels_first, walk(function))):
        return function
    return simplify(rewrite_with(function, _sinker))


def _puts_channels_first(op: Op) -> bool:
    if op.name != "stablehlo.transpose" or op.result.rank < 4:
        return False
    last = op.result.rank - 1
    return bool(op.attrs["permutation"] == (0, last, *range(1, last)))


def _sinker(function: Function) -> Visitor:
    sinking: dict[Value, tuple[Value, Ints]] = {}  # For a transpose: its operand and permutation.

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if _puts_channels_first(op):
            moved: tuple[Value, Ints] | None = operands[0], op.attrs["permutation"]
        elif first := next((sinking[x] for x in operands if x in sinking), None):
            moved = _before_transpose(op, operands, first[1])
        else:
            return None
        if moved is None:
            return None
        result = hlo.transpose(*moved)
        if result is not moved[0]:
            sinking[result] = moved
        return [result]

    return visit


def _permuted(x: Value, order: Ints) -> Value:
    """Transposes `x`. It undoes a transpose, and broadcasts anew where `x` is a broadcast."""
    if inner := made_by(x, "transpose"):
        return hlo.transpose(inner.operands[0], at_axes(inner.attrs["permutation"], order))
    source, sizes = unbroadcast(x)
    varying = [axis for axis in order if sizes[axis] != 1]
    if varying == sorted(varying):
        source = hlo.reshape(source, at_axes(sizes, order))
    else:
        source = hlo.transpose(hlo.reshape(source, sizes), order)
    return hlo.broadcast_to(source, at_axes(x.shape, order))


def _before_transpose(op: Op, operands: Sequence[Value], order: Ints) -> tuple[Value, Ints] | None:
    """Does the op on operands that are not yet transposed. Returns the transpose that is left."""
    back = inverse_permutation(order)

    def untransposed() -> list[Value]:
        return [_permuted(x, back) if x.rank else x for x in operands]

    if op.name in traits.ELEMENTWISE:
        return current().call(op.name, untransposed(), op.attrs)[0], order
    if op.name in _BY_AXIS:
        attrs = {name: at_axes(entries, back) for name, entries in op.attrs.items()}
        return current().call(op.name, untransposed(), attrs)[0], order
    if op.name == "stablehlo.concatenate":
        return hlo.concatenate(untransposed(), order[op.attrs["dimension"]]), order
    if op.name == "stablehlo.reduce":
        axes = op.attrs["dimensions"]
        reduced = hlo.reduce(untransposed()[0], sorted(at_axes(order, axes)), op.attrs["body"])
        return reduced, _ranks(at_axes(order, other_axes(axes, len(order))))
    if op.name == "stablehlo.reshape":
        return _before_unit_axes_change(untransposed()[0], order, op.result.shape)
    return None


def _ranks(numbers: Ints) -> Ints:
    return [sorted(numbers).index(number) for number in numbers]


def _before_unit_axes_change(x: Value, order: Ints, shape: Ints) -> tuple[Value, Ints] | None:
    """For a reshape that only adds or drops axes of size 1, as around a convolution in 1-D."""
    sources = [axis for axis in order if x.shape[axis] != 1]
    targets = [axis for axis, size in enumerate(shape) if size != 1]
    if at_axes(x.shape, sources) != at_axes(shape, targets):
        return None
    moved = dict(zip(targets, at_axes(targets, _ranks(sources)), strict=True))
    new_order = [moved.get(axis, axis) for axis in range(len(shape))]
    return hlo.reshape(x, at_axes(shape, inverse_permutation(new_order))), new_order
