"""Handlers for the nodes that hold a graph together: literals, identities and calls."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.source import CALL, LITERAL, Node
from .specializer import Item, Literal, Specializer, apply_op, handles


@handles(LITERAL)
def literal(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return [Literal(node.attrs["value"])]


@handles("Placeholder", "PlaceholderV2")
def placeholder(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    raise Error("a placeholder inside a function cannot be fed")


@handles("NoOp")
def no_op(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return []


@handles("Identity", "IdentityN")
def identity(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    """What is not a tensor passes through as it is."""
    places = [index for index, item in enumerate(inputs) if isinstance(item, Value | Literal)]
    results = list(inputs)
    if places:
        copies = apply_op(node, [inputs[index] for index in places])
        for index, copy in zip(places, copies, strict=True):
            results[index] = copy
    return results


@handles(CALL, "PartitionedCall", "StatefulPartitionedCall")
def function_call(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    return specializer.call(node.attrs.get("f"), inputs)
