"""Checks what every pass must keep: scopes, types, and the ops that are legal at a stage."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Sequence
from enum import IntEnum
from typing import Any

from ..compiler.errors import Error, located
from ..compiler.ir import Function, Op, Value, nested_functions
from ..compiler.op_names import REMAT
from ..compiler.types import TensorType
from ..lowering import traits
from ..lowering.builder import Builder
from ..lowering.primitives.control import types_of
from ..lowering.registry import PRIMITIVES


class Stage(IntEnum):
    """How far a function has come. Each stage allows fewer ops than the one before."""

    GRAPH = 0
    GRAD = 1  # Every derivative is taken.
    LOOPS_LOWERED = 2  # Every loop is a while loop.
    HLO = 3  # Every op is a primitive.


def verify(function: Function, stage: Stage) -> None:
    """Raises an `Error` at the first op that is malformed or illegal."""
    defined = set(function.params)
    for op in function.ops:
        if not defined.issuperset(op.operands):
            raise Error(f"{op.name} reads a value that is not defined before it", op.location)
        if any(result.op is not op or result in defined for result in op.results):
            raise Error(f"{op.name} has a result that another op defines", op.location)
        defined.update(op.results)
        if stage > _last_stage(op):
            raise Error(f"{op.name} is not legal at the stage {stage.name}", op.location)
        for nested in nested_functions(op):
            verify(nested, stage)
        _verify_types(op)
    if not defined.issuperset(function.results):
        raise Error("a function returns a value that it does not define")


def _last_stage(op: Op) -> Stage:
    if op.name in traits.DERIVATIVE_REQUEST or op.name == REMAT:
        return Stage.GRAPH
    if op.name in traits.STRUCTURED_LOOP:
        return Stage.GRAD
    return Stage.HLO if op.expansion is None else Stage.LOOPS_LOWERED


def _verify_types(op: Op) -> None:
    if op.expansion is not None:
        _require(op, "operands", op.operands, types_of(op.expansion.params))
        results: Sequence[TensorType] = types_of(op.expansion.results)
    elif op.name == "Const":
        results = [op.attrs["value"].type]
    else:
        try:
            results = _result_types(op.name, tuple(types_of(op.operands)), *op.attrs.items())
        except Error as error:
            raise located(error, op.location) from None
    _require(op, "results", op.results, results)


@functools.lru_cache(maxsize=1024)
def _result_types(
    name: str, operands: tuple[TensorType, ...], *attrs: tuple[str, Hashable]
) -> Sequence[TensorType]:
    """What the primitive's type rule gives."""
    if name not in PRIMITIVES:
        raise Error(f"{name} is no primitive, and has no legalization")
    with Builder() as builder:
        given: dict[str, Any] = dict(attrs)
        results = builder.call(name, [builder.parameter(type) for type in operands], given)
    if len(builder.ops) > 1:  # The builder of an elementwise op would broadcast.
        raise Error(f"{name} needs operands of one shape, not ({_listed(operands)})")
    return types_of(results)


def _require(op: Op, side: str, values: Sequence[Value], expected: Sequence[TensorType]) -> None:
    if types_of(values) != list(expected):
        found = _listed(types_of(values))
        raise Error(f"{op.name} needs the {side} ({_listed(expected)}), not ({found})", op.location)


def _listed(types: Sequence[TensorType]) -> str:
    return ", ".join(map(str, types))
