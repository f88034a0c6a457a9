"""Loops and branches. A function's last parameters take the values that it captured."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Function, Op, Operand, Value
from ...compiler.types import TensorType
from ..builder import Builder, Traced, as_value, constant, trace
from ..registry import Region, Spelling
from .definition import primitive_with_results
from .elementwise import add, cast, less, not_

Body: TypeAlias = Callable[..., Sequence[Value]]


def types_of(values: Sequence[Value]) -> list[TensorType]:
    return [value.type for value in values]


def require_types(what: str, values: Sequence[Value], expected: Sequence[TensorType]) -> None:
    if types_of(values) != list(expected):
        found, wanted = (", ".join(map(str, types)) for types in (types_of(values), expected))
        raise Error(f"needs {what} to be ({wanted}), not ({found})")


def _spell_while(op: Op) -> Spelling:
    count = len(op.results)
    regions = [Region(op.attrs[name], op.operands[count:]) for name in ("cond", "body")]
    return Spelling("", regions, op.operands[:count])


@primitive_with_results("stablehlo.while", spell=_spell_while)
def while_op(operands: Sequence[Value], cond: Function, body: Function) -> list[TensorType]:
    """Both functions take the carried values, then the invariants. The body returns the former."""
    require_types("the condition's parameters", cond.params, types_of(operands))
    require_types("the condition's result", cond.results, [TensorType(dtypes.BOOL, ())])
    require_types("the body's parameters", body.params, types_of(operands))
    require_types("the body's results", body.results, types_of(operands[: len(body.results)]))
    return types_of(body.results)


def _spell_case(op: Op) -> Spelling:
    index, *arguments = op.operands
    return Spelling("", [Region(branch, arguments) for branch in op.attrs["branches"]], [index])


@primitive_with_results("stablehlo.case", spell=_spell_case)
def case_op(
    index: Value, arguments: Sequence[Value], branches: Sequence[Function]
) -> list[TensorType]:
    """An index that is out of range takes the last branch."""
    require_types("the index", [index], [TensorType(dtypes.I32, ())])
    for branch in branches:
        require_types("a branch's parameters", branch.params, types_of(arguments))
        require_types("each branch's results", branch.results, types_of(branches[0].results))
    return types_of(branches[0].results)


@primitive_with_results("stablehlo.optimization_barrier")
def optimization_barrier(values: Sequence[Value]) -> list[TensorType]:
    return types_of(values)


def share_captures(traced: Sequence[Traced]) -> tuple[list[Function], list[Value]]:
    """The functions, each with parameters for what any of them captured; and those values."""
    captured = list(dict.fromkeys(value for each in traced for value in each.captured))
    functions = []
    for function, own in traced:
        explicit = len(function.params) - len(own)
        builder = Builder()
        params = [builder.parameter(each.type, each.name) for each in function.params[:explicit]]
        shared = {value: builder.parameter(value.type, value.name) for value in captured}
        results = builder.inline(function, params + [shared[value] for value in own])
        functions.append(builder.finish(results))
    return functions, captured


def while_loop(cond: Callable[..., Value], body: Body, initial: Sequence[Value]) -> Sequence[Value]:
    """`while cond(*state): state = body(*state)`."""
    types = types_of(initial)
    traced = [trace(lambda *state: [cond(*state)], types), trace(body, types)]
    (cond_function, body_function), captured = share_captures(traced)
    return while_op([*initial, *captured], cond_function, body_function)


def for_loop(count: Operand, body: Body, initial: Sequence[Value]) -> Sequence[Value]:
    """`for index in range(count): state = body(index, *state)`."""
    limit = as_value(count, dtypes.I32)
    _, *final = while_loop(
        lambda index, *_: less(index, limit),
        lambda index, *state: [add(index, 1), *body(index, *state)],
        [constant(0, limit.dtype), *initial],
    )
    return final


def case(index: Value, branches: Sequence[Body]) -> Sequence[Value]:
    """`branches[index]()`."""
    functions, captured = share_captures([trace(branch, []) for branch in branches])
    return case_op(index, captured, functions)


def if_else(condition: Value, on_true: Body, on_false: Body) -> Sequence[Value]:
    return case(cast(not_(condition), dtypes.I32), [on_true, on_false])
