"""Handlers for variables: their declarations, reads and assignments.

A ref variable and a resource variable differ only in whether ordinary ops can read the handle.
"""

from __future__ import annotations

from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.errors import Error
from ....compiler.ir import Value, call
from ....lowering import hlo, ops
from ....lowering.builder import as_value
from ...source.graph import VARIABLE_OPS, Node
from ..compile_time import Item, Literal, Reference, operand_of, resource_of, tensor_of
from ..initializers import initial_value
from ..interface import declared_type
from ..specializer import Specializer, handles


def current_value(specializer: Specializer, handle: Item) -> Value:
    return tensor_of(specializer.store[resource_of(handle)])


def assign(specializer: Specializer, handle: Item, value: Value) -> None:
    resource = resource_of(handle)
    old = resource.initial
    if not isinstance(old, Value):
        raise Error(f"{resource.name!r} is not a variable")
    if value.type != old.type:
        raise Error(f"cannot assign {value.type} to {resource.name!r}, which is {old.type}")
    specializer.store[resource] = value


def results_of_update(inputs: Sequence[Item]) -> Sequence[Item]:
    """Returns an assignment's results: the variable if it is a ref, and none for a resource."""
    return inputs[:1] if isinstance(inputs[0], Reference) else []


def _like(item: Item, variable: Value) -> Value:
    """Converts an operand to a tensor of the variable's dtype. A lone number fills its shape."""
    value = as_value(operand_of(item), variable.dtype)
    is_number = isinstance(item, Literal) and value.rank == 0
    return hlo.broadcast_to(value, variable.shape) if is_number else value


def program_variable(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Reference:
    """Declares a `param` or `state` of the text language, and computes its initializer."""
    interface, initial = specializer.interface, None
    if inputs:
        type = declared_type(node, specializer.source.variables[node.name].name)
        value = _like(inputs[0], hlo.zeros(type))
        if value.type != type:
            raise Error(f"the initializer has type {value.type}, not {type}")
        initial = initial_value(interface, value)
    return Reference(interface.variable(node, initial), specializer.store)


@handles(*VARIABLE_OPS)
def variable(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    resource = specializer.interface.variable(node)
    return [resource if node.op == "VarHandleOp" else Reference(resource, specializer.store)]


@handles("ReadVariableOp")
def read(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return [ops.Identity(current_value(specializer, inputs[0]))]


@handles("VariableShape")
def shape(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    dtype = node.attrs.get("out_type", dtypes.I32)
    return [hlo.sizes(current_value(specializer, inputs[0]).shape, dtype)]


@handles("VarIsInitializedOp", "IsVariableInitialized")
def is_initialized(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    """Returns true, since a variable always has a value: the stored one, or the caller's."""
    return [hlo.constant(True)]


@handles("Assign", "AssignVariableOp")
def assignment(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    handle, item = inputs
    assign(specializer, handle, _like(item, tensor_of(resource_of(handle).initial)))
    return results_of_update(inputs)


@handles("AssignAdd", "AssignSub", "AssignAddVariableOp", "AssignSubVariableOp")
def increment(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    old = current_value(specializer, inputs[0])
    change = _like(inputs[1], old)
    if change.type != old.type:
        raise Error(f"{node.op} cannot change {old.type} by {change.type}")
    assign(specializer, inputs[0], old + change if "Add" in node.op else old - change)
    return results_of_update(inputs)


@handles("CountUpTo", "ResourceCountUpTo")
def count_up(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    """Adds 1 and returns the old count. At the limit, where TensorFlow raises, it adds nothing."""
    old = current_value(specializer, inputs[0])
    assign(specializer, inputs[0], ops.SelectV2(old < node.attrs["limit"], old + 1, old))
    return [old]


@handles("ResourceGather", "ResourceGatherNd")
def gather(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    table, indices = current_value(specializer, inputs[0]), tensor_of(inputs[1])
    if node.op == "ResourceGatherNd":
        return [ops.GatherNd(table, indices)]
    batch_dims = node.attrs.get("batch_dims", 0)
    axis = batch_dims if batch_dims >= 0 else batch_dims + indices.rank
    return [ops.GatherV2(table, indices, axis, batch_dims=axis)]


@handles("StridedSliceAssign", "ResourceStridedSliceAssign")
def assign_slice(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    operands = [current_value(specializer, inputs[0]), *map(operand_of, inputs[1:])]
    masks = {name: value for name, value in node.attrs.items() if name.endswith("_mask")}
    assign(specializer, inputs[0], call("TensorStridedSliceUpdate", *operands, **masks)[0])
    return results_of_update(inputs)


def _scatter_ops(form: str, kinds: Sequence[str]) -> dict[str, str]:
    """Returns the kind of each op of one form, for refs and for resources."""
    return {f"{prefix}{form}{kind}": kind for prefix in ("", "Resource") for kind in kinds}


_KINDS = ("Update", "Add", "Sub", "Min", "Max")
_POINT_SCATTERS = _scatter_ops("ScatterNd", _KINDS)
_ROW_SCATTERS = _scatter_ops("Scatter", (*_KINDS, "Mul", "Div"))


@handles(*_POINT_SCATTERS)
def scatter_nd(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    operands = [current_value(specializer, inputs[0]), *map(operand_of, inputs[1:])]
    policy = node.attrs.get("bad_indices_policy", "")
    op = f"TensorScatter{_POINT_SCATTERS[node.op]}"
    assign(specializer, inputs[0], call(op, *operands, bad_indices_policy=policy)[0])
    return results_of_update(inputs)


@handles(*_ROW_SCATTERS)
def scatter(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    table, indices = current_value(specializer, inputs[0]), tensor_of(inputs[1])
    if table.rank == 0:
        raise Error(f"{node.op} needs a variable with rows, not {table.type}")
    updates = as_value(operand_of(inputs[2]), table.dtype)
    rows = ops.BroadcastTo(updates, hlo.sizes(indices.shape + table.shape[1:]))
    rows = hlo.reshape(rows, (indices.size, *table.shape[1:]))
    indices, kind = hlo.reshape(indices, (indices.size,)), _ROW_SCATTERS[node.op]
    if kind in _KINDS:
        changed = call(f"TensorScatter{kind}", table, hlo.expand_dims(indices, 1), rows)[0]
    else:
        factors = ops.UnsortedSegmentProd(rows, indices, hlo.sizes(table.shape[0]))
        changed = table * factors if kind == "Mul" else table / factors
    assign(specializer, inputs[0], changed)
    return results_of_update(inputs)
