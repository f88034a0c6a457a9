"""Handlers for the TensorList ops."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace

from ....compiler import dtypes
from ....compiler.dtypes import DType
from ....compiler.errors import Error, UnsupportedError
from ....compiler.ir import Value
from ....compiler.sizes import surely_less
from ....compiler.types import Shape
from ....lowering import hlo, ops
from ....lowering.builder import as_value
from ....lowering.folding import known_sizes, static_ints
from ....passes.loops.bounds import known_int, uncopied, upper_bound
from ...source.graph import Node
from ..compile_time import Failed, FailureError, Item, operand_of, tensor_of
from ..lists import TensorList, assumed_capacity, length_to_hold, split_rows
from ..overflow import OverflowList
from ..specializer import COMPILE_TIME_HANDLERS, Specializer, handles


def list_of(item: Item) -> TensorList:
    if isinstance(item, Failed):
        raise FailureError(item)
    if isinstance(item, OverflowList):
        return item.settled()
    if not isinstance(item, TensorList):
        raise Error("a list of tensors is needed here")
    return item


def element_dtype(node: Node, attribute: str) -> DType:
    dtype: DType = node.attrs[attribute]
    if not dtypes.is_supported(dtype):
        raise UnsupportedError(f"lists of type {dtype} are not supported")
    return dtype


def _most_of(specializer: Specializer, value: Value) -> int | None:
    return upper_bound(value, specializer.counter_limits.get)


def empty_list(specializer: Specializer, dtype: DType, limit: Item | None) -> TensorList:
    """Returns an empty list that may grow to `limit` elements, or freely if that is negative."""
    most = None if limit is None else _most_of(specializer, tensor_of(limit))
    return TensorList(dtype, 0, 0, 0, limit=None if most is None or surely_less(most, 0) else most)


def reserved(specializer: Specializer, dtype: DType, size: Value) -> TensorList:
    """A list of `size` unwritten elements."""
    most = _most_of(specializer, size)
    if most is None:
        most = assumed_capacity()
    if surely_less(most, 0):
        raise Error(f"a list cannot have {most} elements")
    return TensorList(dtype, hlo.cast(size, dtypes.I32), most, most)


def grown_to_hold(specializer: Specializer, target: TensorList, indices: Value) -> TensorList:
    if uncopied(indices) is target.length:  # As in `array.write(array.size(), item)`.
        return target.cleared().reaching(target.size + 1, target.most + 1)
    last = _most_of(specializer, indices)
    if last is None:
        longer = ops.Maximum(target.size, length_to_hold(indices))
        return target.cleared().reaching(longer, max(target.most, assumed_capacity()))
    length = known_int(target.size)
    if length is not None and surely_less(last, length):
        return target
    longer = ops.Maximum(target.size, length_to_hold(indices))
    return target.cleared().reaching(longer, max(target.most, last + 1))


def _scattered_growing(
    specializer: Specializer, node: Node, target: Item, indices: Value, items: Value
) -> Item:
    """Scatters into a list that grows to hold the indices."""
    if isinstance(target, OverflowList):
        return target.scatter(indices, items)
    target, last = list_of(target), _most_of(specializer, indices)
    if last is not None and (surely_less(last, target.most) or surely_less(target.most, last + 2)):
        return grown_to_hold(specializer, target, indices).scatter(indices, items)
    cause = "this scatter may lengthen its list, since its indices have no bound such as a Minimum"
    assumption = "the list keeps its length from here on, and its floats are NaN if it should not"
    report = functools.partial(specializer.doubts.add, cause, assumption, node.location)
    return OverflowList(target.cleared(), target.size, report).scatter(indices, items)


def element_of(item: Item, target: TensorList) -> Value:
    if isinstance(item, TensorList | OverflowList):
        raise UnsupportedError("lists of lists are not supported")
    return as_value(operand_of(item), target.dtype)


def _shape(item: Item) -> Shape | None:
    """Reads an element_shape operand. Returns None if it is not constant, or is the scalar -1."""
    shape = tensor_of(item)
    array = known_sizes(shape) if shape.rank == 1 else None
    return None if array is None else tuple(array.tolist())


@handles("EmptyTensorList")
def empty(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    dtype = element_dtype(node, "element_dtype")
    return [empty_list(specializer, dtype, inputs[1]).shaped(_shape(inputs[0]))]


@handles("TensorListReserve")
def reserve(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    dtype = element_dtype(node, "element_dtype")
    return [reserved(specializer, dtype, tensor_of(inputs[1])).shaped(_shape(inputs[0]))]


@handles("TensorListFromTensor")
def from_tensor(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return [TensorList.of(tensor_of(inputs[0]))]


@handles("TensorListSplit")
def split(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return [TensorList.of(split_rows(tensor_of(inputs[0]), static_ints(tensor_of(inputs[2]))))]


@handles("TensorListScatter", "TensorListScatterV2")
def scatter(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    items, indices = map(tensor_of, inputs[:2])
    size = tensor_of(inputs[3]) if len(inputs) > 3 else None
    if size is None or known_int(size) == -1:
        target = grown_to_hold(specializer, TensorList(items.dtype, 0, 0, 0), indices)
    else:
        target = reserved(specializer, items.dtype, size)
        if known_int(size) is None:  # It may be -1 at run time.
            return [_scattered_growing(specializer, node, target, indices, items)]
    return [target.scatter(indices, items)]


@handles("TensorListScatterIntoExistingList")
def scatter_into(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    items, indices = map(tensor_of, inputs[1:])
    return [_scattered_growing(specializer, node, inputs[0], indices, items)]


@handles("TensorListGetItem")
def get_item(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    if isinstance(inputs[0], OverflowList):
        return [inputs[0].gather(tensor_of(inputs[1]))]
    source, index = list_of(inputs[0]).shaped(_shape(inputs[2])), tensor_of(inputs[1])
    source.check_indices(index)
    return [source.get(index)]


@handles("TensorListSetItem")
def set_item(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    target, index = list_of(inputs[0]), tensor_of(inputs[1])
    if node.attrs.get("resize_if_index_out_of_bounds"):
        target = grown_to_hold(specializer, target, index)
    target.check_indices(index)
    return [target.set(index, element_of(inputs[2], target))]


@handles("TensorListGather")
def gather(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    if isinstance(inputs[0], OverflowList):
        return [inputs[0].gather(tensor_of(inputs[1]))]
    return [list_of(inputs[0]).shaped(_shape(inputs[2])).gather(tensor_of(inputs[1]))]


@handles("TensorListStack")
def stack(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    count = node.attrs.get("num_elements", -1)
    if isinstance(inputs[0], OverflowList) and count >= 0:
        return [inputs[0].rows(count)]
    source = list_of(inputs[0]).shaped(_shape(inputs[1]))
    length = known_int(source.size)
    if count >= 0 and length not in (None, count):
        raise Error(f"the list has {length} elements, not {count}")
    return [source.stacked() if count < 0 else source.checked().rows(count)]


@handles("TensorListConcat", "TensorListConcatV2")
def concat(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    shape = _shape(inputs[1]) if len(inputs) > 1 else node.attrs.get("element_shape")
    return list_of(inputs[0]).shaped(shape).concatenated()


@handles("TensorListPushBack")
def push(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    target = list_of(inputs[0])
    item = element_of(inputs[1], target)
    return [target.push(item, specializer.list_lengths.get(uncopied(item)))]


@handles("TensorListPopBack")
def pop(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return list_of(inputs[0]).shaped(_shape(inputs[1])).pop()


@handles("TensorListLength")
def length(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    (source,) = inputs
    if isinstance(source, OverflowList):
        return [source.size]
    size = list_of(source).size
    specializer.list_lengths[size] = list_of(source).most
    return [size]


@handles("TensorListElementShape")
def element_shape(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    element = list_of(inputs[0]).element
    dtype = node.attrs.get("shape_type", dtypes.I32)
    return [hlo.sizes(-1 if element is None else element, dtype)]


@handles("TensorListResize")
def resize(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    source = list_of(inputs[0]).checked().cleared()
    resized = replace(
        reserved(specializer, source.dtype, tensor_of(inputs[1])), element=source.element
    )
    if source.buffer is None:
        return [resized]
    may_shrink = known_int(resized.size) is None  # Or else the buffer is cut to the length.
    return [replace(resized, buffer=source.rows(resized.capacity), has_stale_rows=may_shrink)]


def _arithmetic(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    """Applies ZerosLike or a sum to lists, as TensorFlow does for the gradient of a list."""
    if node.op == "ZerosLike":
        return [replace(list_of(inputs[0]), buffer=None, constant=None)]
    if node.op not in ("Add", "AddV2", "AddN"):
        raise Error(f"{node.op} needs tensors, not a list of tensors")
    terms = [list_of(item).cleared() for item in inputs]
    longest = max(terms, key=lambda term: term.capacity)
    written = [term for term in terms if term.buffer is not None]
    if not written:
        return [longest]
    total = ops.AddN([term.rows(longest.capacity) for term in written])
    return [replace(longest, element=written[0].element, buffer=total, constant=None, largest=None)]


COMPILE_TIME_HANDLERS.add(TensorList, _arithmetic)
COMPILE_TIME_HANDLERS.add(OverflowList, _arithmetic)
