"""Finds where a checkpoint keeps each variable, by reading the graph's own restore ops.

A saver may store a variable under any key, or as a slice of a larger tensor. Its ops are never run.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .checkpoint import Region

_RESTORE_OPS = ("RestoreV2", "RestoreSlice", "Restore")
_ASSIGN_OPS = ("Assign", "AssignVariableOp")


class SaveSpec(NamedTuple):
    """A tensor of a checkpoint, or a region of one."""

    key: str
    region: Region = ()


def restored_specs(graph_def: Any, restore_op: str) -> dict[str, list[SaveSpec]]:
    """Returns where each variable may be stored, by its node's name, and the likeliest first.

    A graph may have several savers, and restore ops as initializers. `restore_op` picks the saver
    that goes with the file. Without it all count, and a key that is the variable's name wins.
    """
    nodes = {node.name: node for node in graph_def.node}
    if (root := _node_name(restore_op)) in nodes:
        nodes = _upstream(nodes, root)
    specs: dict[str, list[SaveSpec]] = defaultdict(list)
    for name, spec in (*_assignments(nodes), *_assignments_in_calls(nodes, graph_def.library)):
        specs[name].insert(0 if spec.key == name else len(specs[name]), spec)
    return dict(specs)


def _node_name(edge: str) -> str:
    return edge.removeprefix("^").partition(":")[0]


def _upstream(nodes: Mapping[str, Any], root: str) -> dict[str, Any]:
    reached, pending = {root}, [root]
    while pending:
        inputs = {name for name in map(_node_name, nodes[pending.pop()].input) if name in nodes}
        pending += inputs - reached
        reached |= inputs
    return {name: node for name, node in nodes.items() if name in reached}


def _assignments_in_calls(nodes: Mapping[str, Any], library: Any) -> Iterator[tuple[str, SaveSpec]]:
    """Yields those of TensorFlow 2, which restores in a function that takes the variables."""
    functions = {function.signature.name: function for function in library.function}
    for call in nodes.values():
        function = functions.get(call.attr["f"].func.name) if "f" in call.attr else None
        if function is not None and "restore" in function.signature.name:
            params = [arg.name for arg in function.signature.input_arg]
            arguments = dict(zip(params, call.input, strict=False))
            for param, spec in _assignments({node.name: node for node in function.node_def}):
                yield arguments.get(param, ""), spec


def _assignments(nodes: Mapping[str, Any]) -> Iterator[tuple[str, SaveSpec]]:
    for node in nodes.values():
        if node.op in _ASSIGN_OPS and len(node.input) >= 2:
            restore, port = _origin(nodes, node.input[1])
            if restore is not None and restore.op in _RESTORE_OPS:
                keys, slices = (_strings(nodes, restore.input[at : at + 1]) for at in (1, 2))
                if port < len(keys):
                    region = _region(slices[port]) if port < len(slices) else ()
                    yield _node_name(node.input[0]), SaveSpec(keys[port], region)


def _origin(nodes: Mapping[str, Any], edge: str) -> tuple[Any, int]:
    """The node and port that an edge comes from, looking through identities and reshapes."""
    for _ in nodes:  # A cycle of identities must not hang.
        name, *rest = edge.split(":")
        node = nodes.get(name)
        if node is None or node.op not in ("Identity", "Reshape") or not node.input:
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
