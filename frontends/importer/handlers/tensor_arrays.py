"""Handlers for TensorFlow 1's TensorArrays and stacks: lists that live in the store.

A TensorArray's `flow` only orders its ops, so here it is a zero. All versions of an op are alike.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ....compiler import dtypes
from ....compiler.ir import Value
from ....lowering import hlo
from ....lowering.folding import static_ints
from ...source.graph import Node
from ..compile_time import Item, Resource, resource_of, tensor_of
from ..lists import TensorList, split_rows
from ..specializer import Specializer, handles
from .tensor_lists import element_dtype, element_of, empty_list, grown_to_hold, list_of, reserved


@dataclass(eq=False)
class _Array(Resource):
    grows: bool = False


def _versions(name: str) -> list[str]:
    return [name, f"{name}V2", f"{name}V3"]


def _flow() -> Value:
    return hlo.constant(0, dtypes.F32)


def _contents(specializer: Specializer, handle: Item) -> TensorList:
    resource = resource_of(handle)
    contents = list_of(specializer.store[resource])
    if resource.parent is None:
        return contents
    # A gradient array is as long as its forward array, and has elements of the same shape.
    forward = list_of(specializer.store[resource.parent])
    return contents.shaped(forward.element).reaching(forward.length, forward.most)


def _to_write(specializer: Specializer, handle: Item, indices: Value) -> TensorList:
    target = _contents(specializer, handle)
    if isinstance(handle, _Array) and handle.grows:
        target = grown_to_hold(specializer, target, indices)
    target.check_indices(indices)
    return target


@handles(*_versions("TensorArray"))
def create(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    contents = reserved(specializer, element_dtype(node, "dtype"), tensor_of(inputs[0]))
    handle = _Array(node.name, grows=node.attrs.get("dynamic_size", False))
    specializer.store[handle] = contents.shaped(node.attrs.get("element_shape"))
    return [handle, _flow()]


@handles(*_versions("TensorArrayGrad"))
def gradient(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    handle, source = resource_of(inputs[0]), node.attrs["source"]
    if source not in handle.children:
        forward = _contents(specializer, handle)
        unwritten = TensorList(forward.dtype, 0, forward.most, forward.capacity)
        handle.children[source] = Resource(node.name, unwritten, handle.parent or handle)
    return [handle.children[source], _flow()]


@handles(*_versions("TensorArrayWrite"))
def write(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    handle, index = resource_of(inputs[0]), tensor_of(inputs[1])
    target = _to_write(specializer, handle, index)
    item = element_of(inputs[2], target)
    if handle.parent is not None:  # Writes to a gradient array add up.
        item = target.holding(item.type).get(index) + item
    specializer.store[handle] = target.set(index, item)
    return [_flow()]


def _write_rows(
    specializer: Specializer, item: Item, indices: Value, rows: Value
) -> Sequence[Item]:
    handle = resource_of(item)
    target = _to_write(specializer, handle, indices)
    specializer.store[handle] = target.scatter(indices, rows, adds=handle.parent is not None)
    return [_flow()]


@handles(*_versions("TensorArrayScatter"))
def scatter(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return _write_rows(specializer, inputs[0], tensor_of(inputs[1]), tensor_of(inputs[2]))


@handles(*_versions("TensorArraySplit"), "TensorArrayUnpack")
def split(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    rows = tensor_of(inputs[1])
    if node.op != "TensorArrayUnpack":
        rows = split_rows(rows, static_ints(tensor_of(inputs[2])))
    return _write_rows(specializer, inputs[0], hlo.iota(dtypes.I32, rows.shape[:1]), rows)


@handles(*_versions("TensorArrayRead"))
def read(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    source, index = _contents(specializer, inputs[0]), tensor_of(inputs[1])
    source.check_indices(index)
    return [source.get(index)]


@handles(*_versions("TensorArrayGather"), "TensorArrayPack")
def gather(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    source = _contents(specializer, inputs[0]).shaped(node.attrs.get("element_shape"))
    return [
        source.stacked() if node.op == "TensorArrayPack" else source.gather(tensor_of(inputs[1]))
    ]


@handles(*_versions("TensorArrayConcat"))
def concat(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return _contents(specializer, inputs[0]).concatenated()


@handles(*_versions("TensorArraySize"))
def size(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return [_contents(specializer, inputs[0]).size]


@handles(*_versions("TensorArrayClose"), "StackClose", "StackCloseV2")
def close(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return []


@handles("Stack", "StackV2")
def create_stack(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    handle, limit = Resource(node.name), inputs[0] if inputs else None
    specializer.store[handle] = empty_list(specializer, element_dtype(node, "elem_type"), limit)
    return [handle]


@handles("StackPush", "StackPushV2")
def push(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    target = _contents(specializer, inputs[0])
    item = element_of(inputs[1], target)
    specializer.store[resource_of(inputs[0])] = target.push(item)
    return [item]


@handles("StackPop", "StackPopV2")
def pop(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    specializer.store[resource_of(inputs[0])], item = _contents(specializer, inputs[0]).pop()
    return [item]
