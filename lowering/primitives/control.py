"""Loops and branches. A function's last parameters take the values that it captured."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Function, Op, Operand, Value, values_read
from ...compiler.sizes import surely_less
from ...compiler.types import Ints, TensorType
from ..builder import Builder, Traced, as_value, constant, trace
from ..registry import MlirForm, Region
from ..traits import ALIASES, CONTROL_FLOW, READS_MEMORY, STRUCTURED_LOOP, WRITES_MEMORY
from .definition import primitive_with_results
from .elementwise import add, cast, less, not_

Body: TypeAlias = Callable[..., Sequence[Value]]


def types_of(values: Sequence[Value]) -> list[TensorType]:
    return [value.type for value in values]


def require_types(what: str, values: Sequence[Value], expected: Sequence[TensorType]) -> None:
    if types_of(values) != list(expected):
        found, wanted = (", ".join(map(str, types)) for types in (types_of(values), expected))
        raise Error(f"needs {what} to be ({wanted}), not ({found})")


def _check_loop(operands: Sequence[Value], cond: Function, body: Function) -> None:
    require_types("the condition's parameters", cond.params, types_of(operands))
    require_types("the condition's result", cond.results, [TensorType(dtypes.BOOL, ())])
    require_types("the body's parameters", body.params, types_of(operands))
    require_types("the body's results", body.results, types_of(operands[: len(body.results)]))


def _while_to_mlir(op: Op) -> MlirForm:
    count = len(op.results)
    regions = [Region(op.attrs[name], op.operands[count:]) for name in ("cond", "body")]
    return MlirForm("", regions, op.operands[:count])


@primitive_with_results(
    "stablehlo.while", to_mlir=_while_to_mlir, traits=[CONTROL_FLOW, WRITES_MEMORY]
)
def while_op(operands: Sequence[Value], cond: Function, body: Function) -> list[TensorType]:
    """Runs `body` while `cond` holds.

    Both functions take the carried values, then the invariants. The body returns the former.
    """
    _check_loop(operands, cond, body)
    return types_of(body.results)


class Scan(NamedTuple):
    """The attributes of a `gradc.scan`, as in `Scan(**op.attrs)`."""

    body: Function
    length: int
    carried: int
    scanned: int
    reverse: bool

    @property
    def rows_end(self) -> int:
        """The index of the first invariant among the operands, or the body's parameters."""
        return self.carried + self.scanned

    def split(self, values: Sequence[Value]) -> tuple[Sequence[Value], ...]:
        """Splits operands or parameters into the carried, the scanned and the invariant ones."""
        return values[: self.carried], values[self.carried : self.rows_end], values[self.rows_end :]


@primitive_with_results("gradc.scan", to_mlir=None, traits=[CONTROL_FLOW, STRUCTURED_LOOP])
def scan_op(
    operands: Sequence[Value],
    body: Function,
    length: int,
    carried: int,
    scanned: int = 0,
    reverse: bool = False,
) -> list[TensorType]:
    """Loops `length` times over the `carried` values, the `scanned` ones and the invariants.

    The body gets a row of each scanned value. It returns the carried values, and then a row of each
    further result. With `reverse`, rows are read and written from the last to the first.
    """
    types = types_of(operands)
    if not 0 <= carried <= carried + scanned <= len(types) or surely_less(length, 0):
        counts = f"{carried} carried and {scanned} scanned of {len(types)} operands"
        raise Error(f"cannot make {length} iterations with {counts}")
    for index in range(carried, carried + scanned):
        if types[index].shape[:1] != (length,):
            raise Error(f"cannot make {length} iterations over {types[index]}")
        types[index] = TensorType(types[index].dtype, types[index].shape[1:])
    require_types("the body's parameters", body.params, types)
    require_types("the body's results", body.results[:carried], types[:carried])
    stacks = [TensorType(row.dtype, (length, *row.shape)) for row in body.results[carried:]]
    return types[:carried] + stacks


@primitive_with_results("gradc.loop_vjp", to_mlir=None, traits=[STRUCTURED_LOOP])
def loop_vjp_op(
    operands: Sequence[Value], cond: Function, body: Function, seeded: Ints, wanted: Ints
) -> list[TensorType]:
    """The reverse derivative of a while loop. It stays one op until all derivatives are taken.

    The operands are the loop's, then a cotangent for each `seeded` result. It gives a cotangent for
    each `wanted` operand.
    """
    for indices, values in ((seeded, body.results), (wanted, body.params)):
        if not set(indices) <= set(range(len(values))):
            raise Error(f"needs indices from 0 to {len(values) - 1}, not {list(indices)}")
    expected = types_of([*body.params, *(body.results[index] for index in seeded)])
    require_types("the operands", operands, expected)
    _check_loop(operands[: len(body.params)], cond, body)
    return [body.params[index].type for index in wanted]


def _case_to_mlir(op: Op) -> MlirForm:
    index, *arguments = op.operands
    return MlirForm("", [Region(branch, arguments) for branch in op.attrs["branches"]], [index])


@primitive_with_results("stablehlo.case", to_mlir=_case_to_mlir, traits=[CONTROL_FLOW])
def case_op(
    index: Value, arguments: Sequence[Value], branches: Sequence[Function]
) -> list[TensorType]:
    """Runs the branch at `index`, or the last if that is out of range."""
    require_types("the index", [index], [TensorType(dtypes.I32, ())])
    if not branches:
        raise Error("needs at least one branch")
    for branch in branches:
        require_types("a branch's parameters", branch.params, types_of(arguments))
        require_types("each branch's results", branch.results, types_of(branches[0].results))
    return types_of(branches[0].results)


def _one_kernel_to_mlir(op: Op) -> MlirForm:
    hints = 'mhlo.frontend_attributes = {inlineable = "false", xla_cpu_small_call = "true"}'
    return MlirForm(hints, name="func.call", callee=op.attrs["body"])


@primitive_with_results("gradc.one_kernel", to_mlir=_one_kernel_to_mlir, traits=[WRITES_MEMORY])
def one_kernel(operands: Sequence[Value], body: Function) -> list[TensorType]:
    """A call of `body`, which XLA compiles for a CPU as a single kernel."""
    require_types("the body's parameters", body.params, types_of(operands))
    return types_of(body.results)


@primitive_with_results("stablehlo.optimization_barrier", traits=[READS_MEMORY, ALIASES])
def optimization_barrier(values: Sequence[Value]) -> list[TensorType]:
    return types_of(values)


def _captures_read(traced: Traced) -> list[Value]:
    function, captured = traced
    read = values_read(function.ops, function.results)
    params = function.params[len(function.params) - len(captured) :]
    return [value for value, param in zip(captured, params, strict=True) if param in read]


def share_captures(traced: Sequence[Traced]) -> tuple[list[Function], list[Value]]:
    """The functions, each with parameters for what any of them captured; and those values."""
    captured = list(
        dict.fromkeys(value for function in traced for value in _captures_read(function))
    )
    functions = []
    for function, own in traced:
        explicit = len(function.params) - len(own)
        builder = Builder()
        params = [builder.parameter(param.type, param.name) for param in function.params[:explicit]]
        shared = {value: builder.parameter(value.type, value.name) for value in captured}
        # No op reads the parameter of a value that was left out, so any stand-in will do.
        results = builder.inline(function, params + [shared.get(value, value) for value in own])
        functions.append(builder.finish(results))
    return functions, captured


def while_loop(cond: Callable[..., Value], body: Body, initial: Sequence[Value]) -> Sequence[Value]:
    """Builds the loop `while cond(*state): state = body(*state)`."""
    types = types_of(initial)
    traced = [trace(lambda *state: [cond(*state)], types), trace(body, types)]
    (cond_function, body_function), captured = share_captures(traced)
    return while_op([*initial, *captured], cond_function, body_function)


def for_loop(count: Operand, body: Body, initial: Sequence[Value]) -> Sequence[Value]:
    """Builds the loop `for index in range(count): state = body(index, *state)`."""
    limit = as_value(count, dtypes.I32)
    _, *final = while_loop(
        lambda index, *_: less(index, limit),
        lambda index, *state: [add(index, 1), *body(index, *state)],
        [constant(0, limit.dtype), *initial],
    )
    return final


def case(index: Value, branches: Sequence[Body]) -> Sequence[Value]:
    """Builds a branch op that runs `branches[index]()`."""
    functions, captured = share_captures([trace(branch, []) for branch in branches])
    return case_op(index, captured, functions)


def if_else(condition: Value, on_true: Body, on_false: Body) -> Sequence[Value]:
    return case(cast(not_(condition), dtypes.I32), [on_true, on_false])


def scan(
    step: Callable[[Sequence[Value], Sequence[Value]], Sequence[Value]],
    length: int,
    initial: Sequence[Value],
    scanned: Sequence[Value] = (),
    reverse: bool = False,
) -> Sequence[Value]:
    """Builds a loop of `length` iterations over the rows of `scanned`.

    `step(state, rows)` returns the next state, and then a row of each further result.
    """
    count = len(initial)
    types = types_of(initial) + [TensorType(stack.dtype, stack.shape[1:]) for stack in scanned]
    traced = trace(lambda *params: step(params[:count], params[count:]), types)
    (body,), captured = share_captures([traced])
    return scan_op([*initial, *scanned, *captured], body, length, count, len(scanned), reverse)
