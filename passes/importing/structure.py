"""Handlers for the nodes that hold a graph together: inputs, identities, calls and checks."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.source import CALL, LITERAL, Node
from ...lowering import ops
from .outlining import ALIAS
from .specializer import Specializer, handles
from .switches import ABSENT_OP
from .symbols import ABSENT, Item, Literal, dereferenced, operand_of
from .variables import program_variable


@handles(LITERAL)
def literal(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return [Literal(node.attrs["value"])]


@handles("Placeholder", "PlaceholderV2")
def placeholder(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    top_level = specializer.interface.bound.graph.nodes.get(node.name)
    if top_level is None or top_level.location != node.location:
        raise Error("a placeholder inside a function cannot be fed")
    if node.name in specializer.source.variables:
        return [program_variable(specializer, node, inputs)]
    return [specializer.interface.input(node)]


@handles("Identity", "IdentityN", takes_failed=True)
def identity(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    """What is not a tensor passes through as it is."""
    if node.op == "Identity" and len(inputs) != 1:
        raise Error(f"Identity takes 1 operand, but was given {len(inputs)}")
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
    """A compiled module is a pure function: it neither prints nor raises."""
    return []


@handles("Print", takes_failed=True)
def print_and_pass(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return [dereferenced(inputs[0])]


# The gradient of a branch passes its intermediate values as optionals, which only the branch that
# made them reads. So an optional needs no flag.
@handles("OptionalFromValue", "OptionalGetValue", takes_failed=True)
def optional(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    if len(inputs) != 1:
        raise Error(f"{node.op} is supported for one tensor only")
    return inputs


@handles(ABSENT_OP, "OptionalNone", "FakeParam")
def nothing(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return [ABSENT]
