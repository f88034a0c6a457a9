"""If, Loop and Scan, on the importer's branches and loops."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ....compiler import dtypes
from ....compiler.errors import Error, UnsupportedError, counted
from ....compiler.ir import Value, call
from ....compiler.sizes import surely_less
from ....compiler.types import Ints
from ....lowering import hlo, ops
from ....lowering.builder import Builder, current
from ....lowering.shapes import axis_in
from ....passes.loops.bounds import known_int
from ...importer.compile_time import Failed, Item, dereferenced, failure_among, tensor_of
from ...importer.handlers.branches import if_else
from ...importer.handlers.loops import evaluate_loop
from ...importer.lists import TensorList
from ...source.graph import Closure
from ..converters import OnnxOp, converts

# From the iteration's number and the carried values, to the next ones and a row of each stack.
Iteration = Callable[[Value, Sequence[Item]], Sequence[Item]]
_NO_BOUND = 2**31 - 1  # Exporters write a while loop with a count that is at least this.


def _scalar(item: Item, what: str) -> Value:
    value = tensor_of(item)
    if value.size != 1:
        raise Error(f"needs {what} to have one element, but it is {value.type}")
    return value if value.rank == 0 else ops.Reshape(value, hlo.sizes(()))


def _results_of(op: OnnxOp, body: Closure, arguments: Sequence[Item], count: int) -> list[Item]:
    results = op.specializer.call(body, arguments)
    if len(results) < count:
        raise Error(f"needs a body with {counted(count, 'output')}, not {len(results)}")
    return [dereferenced(result) for result in results[:count]]


@converts("If")
def branch(
    cond: Value, *, then_branch: Closure, else_branch: Closure, op: OnnxOp
) -> Sequence[Item]:
    return if_else(op.specializer, op.node, [_scalar(cond, "its condition")])


@converts("Loop", takes_sequences=True)
def loop(
    count: Item | None, cond: Item | None, *initial: Item, body: Closure, op: OnnxOp
) -> Sequence[Item]:
    """The condition is the first carried value. If the node gives none, the body's is ignored."""
    stack_count = max(len(op.outputs) - len(initial), 0)
    first = hlo.constant(True) if cond is None else _scalar(cond, "its condition")

    def iteration(index: Value, carried: Sequence[Item]) -> Sequence[Item]:
        holds, *rest = _results_of(op, body, [index, *carried], len(carried) + stack_count)
        if cond is None:
            return [carried[0], *rest]
        return [holds if isinstance(holds, Failed) else _scalar(holds, "its condition"), *rest]

    limit = None if count is None else _scalar(count, "its count")
    most = None if limit is None else known_int(limit)
    if cond is not None and most is not None and surely_less(_NO_BOUND - 1, most):
        limit = None
    if limit is None and cond is None:
        raise Error("never ends: it has neither a count nor a condition")
    return _iterate(op, iteration, limit, [first, *initial], stack_count)[1:]


def _iterate(
    op: OnnxOp, iteration: Iteration, limit: Value | None, initial: Sequence[Item], stack_count: int
) -> list[Item]:
    """Iterates below the limit, while the first carried value holds.

    Returns the carried values, and then the stacks.
    """
    carried = len(initial)

    def cond(state: Sequence[Item]) -> Sequence[Item]:
        holds = tensor_of(state[1])
        return [holds if limit is None else (tensor_of(state[0]) < limit) & holds]

    def body(state: Sequence[Item]) -> Sequence[Item]:
        index = tensor_of(state[0])
        results = iteration(index, state[1 : 1 + carried])
        stacks = map(_pushed, state[1 + carried :], results[carried:])
        return [index + 1, *results[:carried], *stacks]

    zero = hlo.constant(0, dtypes.I64)
    rows = _dry_run(op, iteration, zero, initial)[carried:] if stack_count else []
    state = [zero, *initial, *map(_empty_stack, rows)]
    _, *final = evaluate_loop(op.specializer, op.node, cond, body, state)
    return [*final[:carried], *map(_stacked, final[carried:])]


def _dry_run(
    op: OnnxOp, iteration: Iteration, index: Value, carried: Sequence[Item]
) -> Sequence[Item]:
    """Evaluates an iteration for its types alone, which a file need not declare."""
    store = op.specializer.store
    before = dict(store.contents)
    try:
        with Builder(current()), op.specializer.workload.loop(op.node.location):
            return iteration(index, carried)
    finally:
        store.contents = before


def _empty_stack(row: Item) -> Item:
    if isinstance(row, Failed):
        return row
    type = tensor_of(row).type
    return TensorList(type.dtype, 0, 0, 0, type.shape)


def _pushed(stack: Item, row: Item) -> Item:
    if failure := failure_among([stack, row]):
        return stack if isinstance(stack, Failed) else failure
    assert isinstance(stack, TensorList)
    return stack.push(tensor_of(row))


def _stacked(stack: Item) -> Item:
    return stack.stacked() if isinstance(stack, TensorList) else stack


def _scan(
    op: OnnxOp,
    step: Callable[[Sequence[Item]], Sequence[Item]],
    initial: Sequence[Value],
    scanned: Sequence[Value],
    stack_count: int,
) -> list[Item]:
    """Calls `step` on the carried values and a row of each scanned one."""
    lengths = {x.shape[:1] for x in scanned}
    if len(lengths) != 1 or () in lengths:
        types = ", ".join(str(x.type) for x in scanned)
        raise Error(f"needs inputs of one length to scan over, not ({types})")

    def iteration(index: Value, carried: Sequence[Item]) -> Sequence[Item]:
        rows = [call("gradc.read_at", x, index)[0] for x in scanned]
        return [carried[0], *step([*carried[1:], *rows])]

    limit = hlo.sizes(scanned[0].shape[0], dtypes.I64)
    return _iterate(op, iteration, limit, [hlo.constant(True), *initial], stack_count)[1:]


def _split_inputs(inputs: Sequence[Value], scanned: int) -> tuple[Sequence[Value], Sequence[Value]]:
    if not 0 < scanned <= len(inputs):
        raise Error(f"cannot scan over {scanned} of {counted(len(inputs), 'input')}")
    return inputs[:-scanned], inputs[-scanned:]


def _one_each(numbers: Ints, count: int, name: str) -> Ints:
    if numbers and len(numbers) != count:
        raise Error(f"needs {counted(count, 'number')} in {name!r}, not {len(numbers)}")
    return numbers or [0] * count


def _directed(rows: Value, is_reversed: int) -> Value:
    return hlo.reverse(rows, [0]) if is_reversed else rows


@converts("Scan", since=9)
def scan(
    *inputs: Value,
    body: Closure,
    num_scan_inputs: int,
    scan_input_axes: Ints = (),
    scan_input_directions: Ints = (),
    scan_output_axes: Ints = (),
    scan_output_directions: Ints = (),
    op: OnnxOp,
) -> Sequence[Item]:
    initial, scanned = _split_inputs(inputs, num_scan_inputs)
    count = max(len(op.outputs) - len(initial), 0)
    axes = _one_each(scan_input_axes, len(scanned), "scan_input_axes")
    directions = _one_each(scan_input_directions, len(scanned), "scan_input_directions")
    scanned = [
        _directed(hlo.move_axis(x, axis_in(axis, x.rank), 0), direction)
        for x, axis, direction in zip(scanned, axes, directions, strict=True)
    ]

    def step(arguments: Sequence[Item]) -> Sequence[Item]:
        return _results_of(op, body, arguments, len(initial) + count)

    results = _scan(op, step, initial, scanned, count)
    axes = _one_each(scan_output_axes, count, "scan_output_axes")
    directions = _one_each(scan_output_directions, count, "scan_output_directions")
    for index, (axis, direction) in enumerate(zip(axes, directions, strict=True), len(initial)):
        if isinstance(rows := results[index], Value):
            results[index] = hlo.move_axis(_directed(rows, direction), 0, axis_in(axis, rows.rank))
    return results


@converts("Scan")
def batched_scan(
    sequence_lens: Value | None,
    *inputs: Value,
    body: Closure,
    num_scan_inputs: int,
    directions: Ints = (),
    op: OnnxOp,
) -> Sequence[Item]:
    """Version 8, whose inputs and outputs all have a batch axis first."""
    if sequence_lens is not None:
        raise UnsupportedError("is not supported with 'sequence_lens'")

    def scan_one(example: Sequence[Item]) -> Sequence[Item]:
        return scan(
            *map(tensor_of, example),
            body=body,
            num_scan_inputs=num_scan_inputs,
            scan_input_directions=directions,
            op=op,
        )

    return _scan(op, scan_one, [], inputs, len(op.outputs))
