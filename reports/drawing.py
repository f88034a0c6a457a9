"""Draws a graph in Graphviz's language, folding name scopes until it is small enough to read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from ..compiler.errors import counted
from ..compiler.ir import Op, Value
from ..compiler.module import Module, Role
from ..lowering.folding import operands_read

_MOST_BOXES = 120
_STYLES = {
    "input": 'shape=ellipse, fillcolor="#eeeeee"',
    "forward": 'fillcolor="#cfe3f7"',
    "backward": 'fillcolor="#fbd9b5", style="filled,rounded,dashed"',
    "output": 'shape=ellipse, fillcolor="#d5ecd0"',
}


class _Box(NamedTuple):
    kind: str
    title: str
    number: int = -1  # Tells apart the ops that are not folded into a scope.


def _quoted(*lines: str) -> str:
    def escaped(letter: str) -> str:
        if letter in '"\\':
            return f"\\{letter}"
        return letter if letter.isprintable() else escaped("\\") + ascii(letter)[2:-1]

    return '"' + "\\n".join("".join(map(escaped, line)) for line in lines) + '"'


def _directions(module: Module) -> dict[Op, str]:
    """Whether each op is a forward or a backward one. Constants are left out of the picture."""
    varying = set(module.main.params)
    directions: dict[Op, str] = {}
    for op in module.main.ops:
        read = [operand for operand in operands_read(op) if operand in varying]
        if read:
            varying.update(op.results)
            follows_backward = any(directions.get(x.op) == "backward" for x in read if x.op)
            was_saved = "gradients" in op.location.node.split("/")[:-1]  # By tf.gradients.
            is_backward = op.location.gradient_of or follows_backward or was_saved
            directions[op] = "backward" if is_backward else "forward"
    return directions


def _scope(name: str, depth: int) -> str:
    parts = name.split("/")
    return "/".join(parts[:depth]) + "/" if len(parts) > depth else ""


def _boxes(module: Module, directions: Mapping[Op, str], depth: int) -> dict[Op | Value, _Box]:
    boxes: dict[Op | Value, _Box] = {}
    for number, (op, direction) in enumerate(directions.items()):
        scope = _scope(op.location.node, depth)
        boxes[op] = _Box(direction, scope) if scope else _Box(direction, op.name, number)
    for parameter, param in zip(module.parameters, module.main.params, strict=True):
        scope = _scope(parameter.name, depth)
        is_folded = scope and (parameter.role is not Role.INPUT or len(module.parameters) > 16)
        boxes[param] = _Box("forward", scope) if is_folded else _Box("input", parameter.name, 0)
    return boxes


def _folded_boxes(module: Module) -> dict[Op | Value, _Box]:
    directions = _directions(module)
    depth = max((op.location.node.count("/") for op in directions), default=0) + 1
    boxes = _boxes(module, directions, depth)
    while depth > 1 and len(set(boxes.values())) > _MOST_BOXES:
        depth -= 1
        boxes = _boxes(module, directions, depth)
    return boxes


def to_dot(module: Module) -> str:
    """Draws the module. Forward ops are blue, and backward ones orange and dashed."""
    boxes = _folded_boxes(module)
    sizes = Counter(box for member, box in boxes.items() if isinstance(member, Op))
    details = {}
    edges: dict[tuple[_Box, _Box], None] = {}

    def connect(value: Value, box: _Box) -> None:
        source = boxes.get(value.op or value)
        if source is not None and source != box:
            edges[source, box] = None

    for member, box in boxes.items():
        value = member.result if isinstance(member, Op) else member
        details[box] = counted(sizes[box], "op") if box.number < 0 else str(value.type)
        for operand in operands_read(member) if isinstance(member, Op) else ():
            connect(operand, box)
    names = [*module.output_names, *module.updated]
    for name, result in zip(names, module.main.results, strict=True):
        source = boxes.get(result.op or result)
        # The gradients of a folded scope's weights stay inside it.
        if source is None or source.number >= 0 or len(names) <= 16 or name == names[0]:
            details[_Box("output", name)] = str(result.type)
            connect(result, _Box("output", name))

    ids = {box: f"n{index}" for index, box in enumerate(details)}
    lines = ["digraph gradc {", '  node [shape=box, style="filled,rounded", fontname=Helvetica];']
    for box, detail in details.items():
        lines.append(f"  {ids[box]} [label={_quoted(box.title, detail)}, {_STYLES[box.kind]}];")
    for source, target in edges:
        # What the backward pass reads of the forward pass is drawn faintly.
        is_residual = target.kind == "backward" and source.kind != "backward"
        style = ' [color="#aaaaaa", style=dotted]' if is_residual else ""
        lines.append(f"  {ids[source]} -> {ids[target]}{style};")
    return "\n".join([*lines, "}\n"])
