"""Rewrites a DynamicPartition by run-time data, and the DynamicStitch that undoes it, to selects.

An elementwise op can as well be applied to every row, and the stitch then chooses each row from the
part that it belongs to. If any other op reads a part, the graph is imported with bounded sizes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...compiler.errors import Error, Location, note
from ...compiler.ir import Value
from ...compiler.limits import MOST_RESULTS, past_limit
from ...lowering import hlo, ops
from ...lowering.bounded.policy import VaryingShapeError
from ...lowering.folding import NotConstantError, is_elementwise, known
from ...lowering.legalizations.scattering import as_rows
from ..source.graph import Node
from .compile_time import CompileTimeValue, Item, tensor_of
from .specializer import COMPILE_TIME_HANDLERS, Specializer, apply_op, handles

_STITCHES = ("DynamicStitch", "ParallelDynamicStitch")
_DEEPEST_COMPARISON = 6


@dataclass(frozen=True)
class _Partitioning:
    partitions: Value
    count: int
    problem: str  # Why the op could not be legalized as it stands.
    location: Location

    def refusal(self, user: Node | None = None) -> Error:
        rule = "its parts may only pass through elementwise ops into one DynamicStitch"
        notes = [] if user is None else [note(f"{user.op} reads a part here", user.location)]
        return VaryingShapeError(
            f"{self.problem}; with such partitions, {rule}", self.location, notes
        )


@dataclass(frozen=True)
class Part(CompileTimeValue):
    """The rows of `whole` whose partition is `number`."""

    whole: Value
    number: int
    partitioning: _Partitioning

    def as_operand(self) -> Any:
        raise self.partitioning.refusal()


@handles("DynamicPartition")
def partition(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    if node.attrs.get("num_partitions", 0) > MOST_RESULTS:
        raise Error(past_limit(f"{node.op} would give too many results", MOST_RESULTS))
    try:
        return apply_op(node, inputs)
    except NotConstantError as error:
        data, partitions = map(tensor_of, inputs)
        count = node.attrs["num_partitions"]
        partitioning = _Partitioning(partitions, count, error.message, node.location)
    rows = as_rows(data, partitions)
    return [Part(rows, number, partitioning) for number in range(count)]


def _are_equal(x: Value, y: Value, depth: int = _DEEPEST_COMPARISON) -> bool:
    """Whether the two are plainly the same, as when one mask is cast twice."""
    first, second = x.op, y.op
    if x is y or depth == 0 or first is None or second is None:
        return x is y
    if first.name == "Const" == second.name:
        return bool(first.attrs == second.attrs)
    if "Identity" in (first.name, second.name):
        x, y = (first.operands[0], y) if first.name == "Identity" else (x, second.operands[0])
        return _are_equal(x, y, depth - 1)
    return (
        (first.name, first.attrs, len(first.results)) == (second.name, second.attrs, 1)
        and len(first.operands) == len(second.operands) > 0
        and is_elementwise(first)
        and all(
            _are_equal(*pair, depth - 1)
            for pair in zip(first.operands, second.operands, strict=True)
        )
    )


def _have_same_rows(part: Part, other: Part) -> bool:
    return part.number == other.number and _are_split_alike(part, other)


def _are_split_alike(part: Part, other: Part) -> bool:
    return _are_equal(part.partitioning.partitions, other.partitioning.partitions)


def _apply_to_all_rows(node: Node, inputs: Sequence[Item], part: Part) -> list[Part] | None:
    results = apply_op(node, [item.whole if isinstance(item, Part) else item for item in inputs])
    op, whole = results[0].op, part.whole
    # Shape reads no element, so it looks elementwise.
    if op is None or op.name in ("Shape", "ShapeN") or not is_elementwise(op):
        return None
    for item, operand in zip(inputs, op.operands, strict=True):
        if isinstance(item, Part):
            if operand.rank != whole.rank or not _have_same_rows(item, part):
                return None
        elif operand.rank >= whole.rank and operand.shape[0] != 1:
            return None
    if any(result.rank != whole.rank or result.shape[0] != whole.shape[0] for result in results):
        return None
    return [replace(part, whole=result) for result in results]


def _stitch(inputs: Sequence[Item], first: Part) -> list[Value] | None:
    """Merges the parts by selecting rows.

    Returns None unless every part is there, and each row has a constant index of its own.
    """
    parts = [item for item in inputs if isinstance(item, Part) and _are_split_alike(item, first)]
    indices, data = parts[: len(inputs) // 2], parts[len(inputs) // 2 :]
    numbers = [part.number for part in data]
    if len(parts) != len(inputs) or [part.number for part in indices] != numbers:
        return None
    positions = known(first.whole)
    if positions is None or np.unique(positions).size != positions.size:
        return None
    if set(numbers) != set(range(first.partitioning.count)):
        return None
    for part in indices:
        if (array := known(part.whole)) is None or not np.array_equal(array, positions):
            return None
    if len({part.whole.type for part in data}) != 1:
        raise Error("DynamicStitch needs rows of one type")
    merged = ops.ZerosLike(data[0].whole)
    partitions = ops.Reshape(first.partitioning.partitions, hlo.sizes(merged.shape[:1]))
    for part in data:
        merged = ops.Select(ops.Equal(partitions, part.number), part.whole, merged)
    return [ops.DynamicStitch([first.whole], [merged])]


def _use_part(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    part = next(item for item in inputs if isinstance(item, Part))
    is_stitch = node.op in _STITCHES
    results = _stitch(inputs, part) if is_stitch else _apply_to_all_rows(node, inputs, part)
    if results is None:
        raise part.partitioning.refusal(node)
    return results


COMPILE_TIME_HANDLERS.add(Part, _use_part)
