"""Handlers for the nodes that hold a graph together: inputs, identities, calls and checks."""

from __future__ import annotations

from collections.abc import Sequence

from ....compiler.errors import Error, UnsupportedError
from ....compiler.ir import Value
from ....compiler.types import fits
from ....lowering import ops
from ...source.graph import CALL, LITERAL, Node
from ..compile_time import ABSENT, Item, Literal, Optional, dereferenced, operand_of, tensor_of
from ..dataflow.outlining import ALIAS
from ..dataflow.switches import ABSENT_OP
from ..initializers import constant_default
from ..specializer import Specializer, apply_op, handles
from .variables import program_variable


@handles(LITERAL)
def literal(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return [Literal(node.attrs["value"])]


@handles("Placeholder", "PlaceholderV2")
def placeholder(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    if not _is_top_level(specializer, node):
        raise Error("a placeholder inside a function cannot be fed")
    if node.name in specializer.source.variables:
        return [program_variable(specializer, node, inputs)]
    return [specializer.interface.input(node)]


@handles("PlaceholderWithDefault")
def default(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    """Declares an optional input if a signature lists the node, and otherwise gives the default."""
    interface = specializer.interface
    if node.name not in interface.bound.optional or not _is_top_level(specializer, node):
        return apply_op(node, inputs)
    return [interface.optional_input(node, constant_default(interface, tensor_of(inputs[0])))]


def _is_top_level(specializer: Specializer, node: Node) -> bool:
    top_level = specializer.interface.bound.graph.nodes.get(node.name)
    return top_level is not None and top_level.location == node.location


@handles("Identity", "IdentityN", takes_failed=True)
def identity(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    """Copies each tensor, and passes anything else on as it is."""
    items = map(dereferenced, inputs)
    return [ops.Identity(operand_of(x)) if isinstance(x, Value | Literal) else x for x in items]


@handles(ALIAS, "RefIdentity", takes_failed=True)
def alias(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return inputs


@handles(CALL, "PartitionedCall", "StatefulPartitionedCall", takes_failed=True)
def function_call(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return specializer.call(node.attrs.get("f"), inputs)


@handles("NoOp", "ControlTrigger", "Assert", "PrintV2", "DisableCopyOnRead", takes_failed=True)
def no_effect(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    """Drops the op, since a compiled module is a pure function: it neither prints nor raises."""
    return []


@handles("Print", takes_failed=True)
def print_and_pass(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return [dereferenced(inputs[0])]


@handles("OptionalFromValue")
def optional(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    if len(inputs) != 1:
        raise UnsupportedError("an optional may hold one tensor only")
    (item,) = inputs
    return [Optional({item.type: item}) if isinstance(item, Value) else item]


@handles("OptionalGetValue")
def optional_value(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    (item,) = inputs
    types, shapes = node.attrs.get("output_types", ()), node.attrs["output_shapes"]
    if (len(types), len(shapes)) != (1, 1):
        raise Error(f"{node.op} needs one entry in 'output_types' and one in 'output_shapes'")
    (dtype,), (shape,) = types, shapes
    if not isinstance(item, Optional) or isinstance(dtype, str):  # A list, or an inner optional.
        return inputs
    fitting = [value for type, value in item.choices.items() if fits(type, dtype, shape)]
    if len(fitting) != 1:
        raise UnsupportedError("cannot tell which branch's tensor this optional holds")
    return fitting


@handles(ABSENT_OP, "OptionalNone", "FakeParam")
def nothing(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return [ABSENT]
