"""How an item crosses the boundary of a loop or a branch.

A spec says which parts are the same on every path, and so stay outside, and which travel as
tensors. Keeping constants outside is what lets shapes and axes stay known.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from ...compiler.block import Block
from ...compiler.dtypes import DType
from ...compiler.errors import Error, UnsupportedError, counted
from ...compiler.ir import Value
from ...compiler.types import Shape, Tensor, TensorType
from ...lowering import hlo
from ...lowering.builder import as_value, current
from ...lowering.folding import small_integers
from .compile_time import (
    ABSENT,
    CompileTimeValue,
    Failed,
    Item,
    Literal,
    Optional,
    TensorSequence,
    operand_of,
    tensor_of,
)
from .lists import TensorList
from .overflow import OverflowList
from .varying_shapes import PaddedSpec, padded_for_both

_LARGEST_CONSTANT = 1024


@dataclass(frozen=True)
class ListSpec:
    dtype: DType
    most: int
    capacity: int
    limit: int | None
    constant: Tensor | None
    element: Shape | None
    buffer: Value | TensorType | None
    length: Value | Tensor | TensorType
    has_stale_rows: bool
    largest: int | None


@dataclass(frozen=True)
class OptionalSpec:
    types: tuple[TensorType, ...]


@dataclass(frozen=True)
class SequenceSpec:
    elements: tuple[CarrySpec, ...]


# A Value is one from outside, a Tensor an integer constant, and a TensorType a tensor that travels.
CarrySpec: TypeAlias = (
    Value
    | Tensor
    | TensorType
    | ListSpec
    | OptionalSpec
    | SequenceSpec
    | PaddedSpec
    | CompileTimeValue
)


class TypesDifferError(Error):
    """Two paths give an item different types."""

    def __init__(self, first: object, second: object) -> None:
        super().__init__(f"{first} and {second}")
        self.first, self.second = first, second
        if isinstance(first, TensorType) and isinstance(second, TensorType):
            self.needs_bounded_sizes = (first.dtype, first.rank) == (second.dtype, second.rank)


def _is_visible(value: Value, outer: Block | None) -> bool:
    while outer is not None and value.scope is not outer:
        outer = outer.parent
    return outer is not None


def _outer_value(value: Value, outer: Block) -> Value | TensorType:
    while not _is_visible(value, outer):
        if value.op is not None and value.op.name == "Identity":
            value = value.op.operands[0]
        elif value.source is not None:
            value = value.source
        else:
            return value.type
    return value


def _tensor_spec(value: Value, outer: Block) -> Value | Tensor | TensorType:
    return small_integers(value, _LARGEST_CONSTANT) or _outer_value(value, outer)


def spec_of(item: Item, outer: Block) -> CarrySpec:
    """The spec that one path alone would need. `outer` holds the loop or branch."""
    if isinstance(item, Value):
        return _tensor_spec(item, outer)
    if isinstance(item, Optional):
        return OptionalSpec(tuple(item.choices))
    if isinstance(item, TensorSequence):
        return SequenceSpec(tuple(_tensor_spec(element, outer) for element in item.elements))
    if not isinstance(item, TensorList):
        return item
    buffer = None if item.buffer is None else _outer_value(item.buffer, outer)
    static = item.dtype, item.most, item.capacity, item.limit, item.constant, item.element
    length = _tensor_spec(item.size, outer)
    return ListSpec(*static, buffer, length, item.has_stale_rows, item.largest)


def _type(spec: CarrySpec) -> TensorType | None:
    if isinstance(spec, TensorType):
        return spec
    return spec.type if isinstance(spec, Value | Tensor) else None


def _describe(spec: CarrySpec) -> object:
    if isinstance(spec, PaddedSpec):
        return spec.type
    if isinstance(spec, ListSpec):
        return TensorList.description
    if isinstance(spec, OptionalSpec):
        return Optional.description
    if isinstance(spec, SequenceSpec):
        return f"a sequence of {counted(len(spec.elements), 'tensor')}"
    return spec.description if isinstance(spec, CompileTimeValue) else _type(spec)


def join(first: CarrySpec, second: CarrySpec) -> CarrySpec:
    """A spec that suits both paths."""
    if isinstance(first, Failed) or isinstance(second, Failed):
        failures = tuple(spec for spec in (first, second) if isinstance(spec, Failed))
        return first if first is second else Failed(causes=failures)
    if first is ABSENT or second is ABSENT:
        return second if first is ABSENT else first
    if isinstance(first, ListSpec) and isinstance(second, ListSpec):
        return _join_lists(first, second)
    if isinstance(first, OptionalSpec) and isinstance(second, OptionalSpec):
        return OptionalSpec(tuple(dict.fromkeys(first.types + second.types)))
    if isinstance(first, SequenceSpec) and isinstance(second, SequenceSpec):
        if len(first.elements) != len(second.elements):
            raise TypesDifferError(_describe(first), _describe(second))
        return SequenceSpec(tuple(map(join, first.elements, second.elements)))
    if type(first) is type(second) and first == second:
        return first
    type_of_both = _type(first)
    if type_of_both is None or type_of_both != _type(second):
        raise TypesDifferError(_describe(first), _describe(second))
    return type_of_both


def join_with_padding(first: CarrySpec, second: CarrySpec, may_grow: bool = True) -> CarrySpec:
    """Like `join`, but if sizes may be bounded, tensors of different shapes travel padded."""
    try:
        return join(first, second)
    except TypesDifferError:
        bounding, old, new = current().bounding, _type(first), _type(second)
        padded = first if isinstance(first, PaddedSpec) else old and PaddedSpec(old)
        if bounding is None or padded is None or new is None:
            raise
        if (spec := padded_for_both(padded, new, bounding.max_size, may_grow)) is None:
            raise
        return spec


def _join_lists(first: ListSpec, second: ListSpec) -> ListSpec:
    written = [spec for spec in (first, second) if spec.buffer is not None]
    elements = {spec.element for spec in written or (first, second)} - {None}
    if len(elements) > 1 or first.dtype != second.dtype:
        raise UnsupportedError("a list's elements must have one type, on every path")
    element, capacity = next(iter(elements), None), max(first.capacity, second.capacity)
    buffer = first.buffer
    if (
        written
        and element is not None
        and not (isinstance(buffer, Value) and buffer is second.buffer)
    ):
        buffer = TensorType(first.dtype, (capacity, *element))
    constants = {spec.constant for spec in written}
    length = join(first.length, second.length)
    assert isinstance(length, Value | Tensor | TensorType)
    constant = constants.pop() if len(constants) == 1 else None
    most = max(first.most, second.most)
    static = first.dtype, most, capacity, first.limit, constant, element
    bounds = {spec.largest for spec in written}
    largest = bounds.pop() if len(bounds) == 1 else None
    return ListSpec(*static, buffer, length, first.has_stale_rows or second.has_stale_rows, largest)


def resized(spec: ListSpec, most: int, capacity: int) -> ListSpec:
    buffer = spec.buffer
    if buffer is not None and capacity != spec.capacity:
        buffer = TensorType(spec.dtype, (capacity, *buffer.shape[1:]))
    return replace(spec, most=most, capacity=capacity, buffer=buffer)


def leaf_types(spec: CarrySpec) -> list[TensorType]:
    """The types of the tensors that travel."""
    if isinstance(spec, PaddedSpec):
        return spec.leaf_types()
    if isinstance(spec, OptionalSpec):
        return list(spec.types)
    if isinstance(spec, SequenceSpec):
        return [type for element in spec.elements for type in leaf_types(element)]
    parts = (spec.buffer, spec.length) if isinstance(spec, ListSpec) else (spec,)
    return [part for part in parts if isinstance(part, TensorType)]


def leaves(item: Item, spec: CarrySpec) -> list[Value]:
    """The tensors that carry the item."""
    if item is ABSENT or isinstance(item, Failed):
        return [hlo.zeros(type) for type in leaf_types(spec)]
    if isinstance(spec, TensorType):
        return [as_value(operand_of(item), spec.dtype)]
    if isinstance(spec, PaddedSpec):
        return spec.leaves(as_value(operand_of(item), spec.type.dtype))
    if isinstance(item, Optional):
        held = item.choices
        return [held[type] if type in held else hlo.zeros(type) for type in leaf_types(spec)]
    if isinstance(item, TensorSequence) and isinstance(spec, SequenceSpec):
        return [x for pair in zip(item.elements, spec.elements, strict=True) for x in leaves(*pair)]
    if not isinstance(spec, ListSpec) or not isinstance(item, TensorList):
        return []
    carried = []
    if isinstance(spec.buffer, TensorType):
        carried.append(replace(item, element=spec.element).rows(spec.capacity))
    if isinstance(spec.length, TensorType):
        carried.append(item.size)
    return carried


def rebuilt(spec: CarrySpec, values: Iterator[Value]) -> Item:
    """Builds the item that a spec describes, taking its tensors from `values`."""
    if isinstance(spec, TensorType | Tensor | Value):
        return _tensor(spec, values)
    if isinstance(spec, PaddedSpec):
        return spec.rebuilt(values)
    if isinstance(spec, OptionalSpec):
        return Optional({type: next(values) for type in spec.types})
    if isinstance(spec, SequenceSpec):
        return TensorSequence(tuple(tensor_of(rebuilt(part, values)) for part in spec.elements))
    if not isinstance(spec, ListSpec):
        return spec
    buffer = None if spec.buffer is None else _tensor(spec.buffer, values)
    length = _tensor(spec.length, values)
    facts = spec.limit, spec.constant, spec.has_stale_rows, spec.largest
    return TensorList(spec.dtype, length, spec.most, spec.capacity, spec.element, buffer, *facts)


def _tensor(spec: Value | Tensor | TensorType, values: Iterator[Value]) -> Value:
    if isinstance(spec, TensorType):
        return next(values)
    return hlo.constant(spec.array, spec.type.dtype) if isinstance(spec, Tensor) else spec


def typed_like(item: Item, other: CarrySpec | None) -> Item:
    """Returns the item in a form that can travel. A literal takes the other path's dtype."""
    if isinstance(item, OverflowList):
        return item.settled()
    if not isinstance(item, Literal):
        return item
    type = None if other is None else _type(other)
    return as_value(item.value, None if type is None else type.dtype)
