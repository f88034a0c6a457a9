"""How an item crosses the boundary of a loop or a branch.

A layout says which parts are the same on every path, and so stay outside, and which travel as
tensors. Keeping constants outside is what lets shapes and axes stay known.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from ...compiler.block import Block
from ...compiler.dtypes import DType
from ...compiler.errors import Error, UnsupportedError
from ...compiler.ir import Value
from ...compiler.types import Shape, Tensor, TensorType
from ...lowering import hlo
from ...lowering.builder import as_value
from ...lowering.folding import small_integers
from .lists import TensorList
from .symbols import ABSENT, Failed, Item, Literal, Optional, Symbol, operand_of

_LARGEST_CONSTANT = 1024


@dataclass(frozen=True)
class ListLayout:
    dtype: DType
    most: int
    capacity: int
    limit: int | None
    constant: Tensor | None
    element: Shape | None
    buffer: Value | TensorType | None
    length: Value | Tensor | TensorType


@dataclass(frozen=True)
class OptionalLayout:
    types: tuple[TensorType, ...]


# A Value is one from outside, a Tensor an integer constant, and a TensorType a tensor that travels.
Layout: TypeAlias = Value | Tensor | TensorType | ListLayout | OptionalLayout | Symbol


class TypesDifferError(Error):
    """Two paths give an item different types."""

    def __init__(self, first: object, second: object) -> None:
        super().__init__(f"{first} and {second}")
        self.first, self.second = first, second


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


def _tensor_layout(value: Value, outer: Block) -> Value | Tensor | TensorType:
    return small_integers(value, _LARGEST_CONSTANT) or _outer_value(value, outer)


def layout_of(item: Item, outer: Block) -> Layout:
    """The layout that one path alone would need. `outer` holds the loop or branch."""
    if isinstance(item, Value):
        return _tensor_layout(item, outer)
    if isinstance(item, Optional):
        return OptionalLayout(tuple(item.choices))
    if not isinstance(item, TensorList):
        return item
    buffer = None if item.buffer is None else _outer_value(item.buffer, outer)
    static = item.dtype, item.most, item.capacity, item.limit, item.constant, item.element
    return ListLayout(*static, buffer, _tensor_layout(item.size, outer))


def _type(layout: Layout) -> TensorType | None:
    if isinstance(layout, TensorType):
        return layout
    return layout.type if isinstance(layout, Value | Tensor) else None


def _describe(layout: Layout) -> object:
    if isinstance(layout, ListLayout):
        return TensorList.description
    if isinstance(layout, OptionalLayout):
        return Optional.description
    return layout.description if isinstance(layout, Symbol) else _type(layout)


def join(first: Layout, second: Layout) -> Layout:
    """A layout that suits both paths."""
    if isinstance(first, Failed) or isinstance(second, Failed):
        failures = tuple(each for each in (first, second) if isinstance(each, Failed))
        return first if first is second else Failed(causes=failures)
    if first is ABSENT or second is ABSENT:
        return second if first is ABSENT else first
    if isinstance(first, ListLayout) and isinstance(second, ListLayout):
        return _join_lists(first, second)
    if isinstance(first, OptionalLayout) and isinstance(second, OptionalLayout):
        return OptionalLayout(tuple(dict.fromkeys(first.types + second.types)))
    if type(first) is type(second) and first == second:
        return first
    type_of_both = _type(first)
    if type_of_both is None or type_of_both != _type(second):
        raise TypesDifferError(_describe(first), _describe(second))
    return type_of_both


def _join_lists(first: ListLayout, second: ListLayout) -> ListLayout:
    written = [each for each in (first, second) if each.buffer is not None]
    elements = {each.element for each in written or (first, second)} - {None}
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
    constants = {each.constant for each in written}
    length = join(first.length, second.length)
    assert isinstance(length, Value | Tensor | TensorType)
    constant = constants.pop() if len(constants) == 1 else None
    most = max(first.most, second.most)
    return ListLayout(first.dtype, most, capacity, first.limit, constant, element, buffer, length)


def resized(layout: ListLayout, most: int, capacity: int) -> ListLayout:
    buffer = layout.buffer
    if buffer is not None and capacity != layout.capacity:
        buffer = TensorType(layout.dtype, (capacity, *buffer.shape[1:]))
    return replace(layout, most=most, capacity=capacity, buffer=buffer)


def leaf_types(layout: Layout) -> list[TensorType]:
    """The types of the tensors that travel."""
    if isinstance(layout, OptionalLayout):
        return list(layout.types)
    parts = (layout.buffer, layout.length) if isinstance(layout, ListLayout) else (layout,)
    return [part for part in parts if isinstance(part, TensorType)]


def leaves(item: Item, layout: Layout) -> list[Value]:
    """The tensors that carry the item."""
    if item is ABSENT or isinstance(item, Failed):
        return [hlo.zeros(type) for type in leaf_types(layout)]
    if isinstance(layout, TensorType):
        return [as_value(operand_of(item), layout.dtype)]
    if isinstance(item, Optional):
        held = item.choices
        return [held[type] if type in held else hlo.zeros(type) for type in leaf_types(layout)]
    if not isinstance(layout, ListLayout) or not isinstance(item, TensorList):
        return []
    carried = []
    if isinstance(layout.buffer, TensorType):
        carried.append(replace(item, element=layout.element).rows(layout.capacity))
    if isinstance(layout.length, TensorType):
        carried.append(item.size)
    return carried


def rebuilt(layout: Layout, values: Iterator[Value]) -> Item:
    """The item, from the next of `values`."""
    if isinstance(layout, TensorType | Tensor | Value):
        return _tensor(layout, values)
    if isinstance(layout, OptionalLayout):
        return Optional({type: next(values) for type in layout.types})
    if not isinstance(layout, ListLayout):
        return layout
    buffer = None if layout.buffer is None else _tensor(layout.buffer, values)
    sizes = _tensor(layout.length, values), layout.most, layout.capacity
    return TensorList(layout.dtype, *sizes, layout.element, buffer, layout.limit, layout.constant)


def _tensor(layout: Value | Tensor | TensorType, values: Iterator[Value]) -> Value:
    if isinstance(layout, TensorType):
        return next(values)
    return hlo.constant(layout.array, layout.type.dtype) if isinstance(layout, Tensor) else layout


def typed_like(item: Item, other: Layout | None) -> Item:
    """A literal takes the dtype of what the other path gives."""
    if not isinstance(item, Literal):
        return item
    type = None if other is None else _type(other)
    return as_value(item.value, None if type is None else type.dtype)
