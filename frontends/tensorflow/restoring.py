"""Finds where a checkpoint keeps each variable, by reading the graph's own restore ops.

A saver may store a variable under any key, or as a slice of a larger tensor. Its ops are never run.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .checkpoint import Region

_RESTORE_OPS = ("RestoreV2", "RestoreSlice", "Restore")
_ASSIGN_OPS = ("Assign", "AssignVariableOp")


class SaveSpec(NamedTuple):
    """A tensor of a checkpoint, or a region of one."""

    key: str
    region: Region = ()


def restored_specs(graph_def: Any) -> dict[str, SaveSpec]:
    """By the name of the variable's node."""
    nodes = {node.name: node for node in graph_def.node}
    specs = dict(_assignments(nodes))
    functions = {function.signature.name: function for function in graph_def.library.function}
    # TensorFlow 2 restores in a function that takes the variables as arguments.
    for call in graph_def.node:
        function = functions.get(call.attr["f"].func.name) if "f" in call.attr else None
        if function is not None and "restore" in function.signature.name:
            params = [arg.name for arg in function.signature.input_arg]
            arguments = dict(zip(params, call.input, strict=False))
            for param, spec in _assignments({node.name: node for node in function.node_def}):
                specs.setdefault(arguments.get(param, ""), spec)
    return specs


def _assignments(nodes: Mapping[str, Any]) -> Iterator[tuple[str, SaveSpec]]:
    for node in nodes.values():
        if node.op in _ASSIGN_OPS and len(node.input) >= 2:
            restore, port = _origin(nodes, node.input[1])
            if restore is not None and restore.op in _RESTORE_OPS:
                keys, slices = (_strings(nodes, restore.input[at : at + 1]) for at in (1, 2))
                if port < len(keys):
                    region = _region(slices[port]) if port < len(slices) else ()
                    yield node.input[0].partition(":")[0], SaveSpec(keys[port], region)


def _origin(nodes: Mapping[str, Any], edge: str) -> tuple[Any, int]:
    """The node and port that an edge comes from, looking through identities."""
    for _ in nodes:  # A cycle of identities must not hang.
        name, *rest = edge.split(":")
        node = nodes.get(name)
        if node is None or node.op != "Identity" or not node.input:
            return node, int(rest[-1]) if rest and rest[-1].isdecimal() else 0
        edge = node.input[0]
    return None, 0


def _strings(nodes: Mapping[str, Any], edges: Sequence[str]) -> list[str]:
    node = _origin(nodes, edges[0])[0] if edges else None
    if node is None or node.op != "Const":
        return []
    return [key.decode(errors="replace") for key in node.attr["value"].tensor.string_val]


def _region(spec: str) -> Region:
    """Parses a slice's spec. `6 4 0,3:-` is the first 3 rows of a 6 by 4 tensor."""
    extents = [word.partition(",") for word in spec.split()[-1].split(":")] if spec.strip() else []
    return tuple(
        slice(int(start), int(start) + int(length))
        if start.isdecimal() and length.isdecimal()
        else slice(None)
        for start, _, length in extents
    )
