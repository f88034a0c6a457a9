"""Checks a node against its op's signature, so that a handler can rely on the node's form.

The builder does the same for the ops that have a legalization.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...compiler import dtypes
from ...compiler.errors import Error, suggestion
from ...compiler.signatures import Attribute, find_signature
from ...compiler.sizes import is_symbolic
from ..source.graph import Graph, Node
from .doubts import Doubts


def without_unknown_attributes(graph: Graph, doubts: Doubts) -> Graph:
    """Drops the attributes that signatures lack, as TensorFlow does so that newer files load.

    In a program they are mistakes, so they stay, and every op but a handler's refuses them.
    """
    cleaned = {}
    for name, node in graph.nodes.items():
        signature = find_signature(node.core_op) if node.attrs else None
        if signature is None or node.attrs.keys() <= signature.attributes.keys():
            continue
        if graph.is_sequential and node.op == "Const":  # The language gives it a shape.
            continue
        known = {key: value for key, value in node.attrs.items() if key in signature.attributes}
        for key in sorted(node.attrs.keys() - known.keys()):
            hint = suggestion(key, signature.attributes) if graph.is_sequential else ""
            cause = f"gradc knows no attribute {key!r} of {node.op}"
            doubts.add(cause, f"it is ignored{hint}", node.location)
        cleaned[name] = node if graph.is_sequential else replace(node, attrs=known)
    return replace(graph, nodes={**graph.nodes, **cleaned}) if cleaned else graph


def checked_node(node: Node) -> Node:
    """Checks the count of operands and the attributes, and returns the latter in normal form."""
    signature = find_signature(node.core_op)
    if signature is None:
        return node
    try:
        if node.op != "Placeholder":  # In a program, its operand is a variable's initializer.
            signature.arguments_of(len(node.inputs))
        signature.require_attrs(node.attrs)
        checked = {
            name: _checked(signature.attributes[name], value)
            for name, value in node.attrs.items()
            if name in signature.attributes
        }
    except Error as error:
        error.add_subject(node.op)
        raise
    return replace(node, attrs={**node.attrs, **checked}) if checked else node


def _checked(attribute: Attribute, value: Any) -> Any:
    if attribute.kind == "bool" and type(value) is int and value in (0, 1):
        return bool(value)  # As 0.1.0 read it.
    if attribute.kind == "int" and is_symbolic(value):
        return value
    if attribute.kind == "list(type)" and type(value) is tuple:
        return tuple(_checked(replace(attribute, kind="type"), item) for item in value)
    # A handler may take types that no tensor has, such as "resource" and "variant".
    is_other_type = isinstance(value, str) and value not in dtypes.BY_NAME
    if attribute.kind == "type" and is_other_type and not attribute.allowed:
        return value
    return attribute.checked(value)
