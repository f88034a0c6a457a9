"""Computes before a loop what is the same on every iteration."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.ir import Function, Op, Value, nested_functions
from ...lowering import hlo, traits
from ...lowering.folding import flattened, known
from ...lowering.primitives.control import Scan
from ..rewriting import contains, replay_missing, rewrite
from ..simplify import simplify


def hoist_invariants(function: Function) -> Function:
    if not contains(function, "gradc.scan", "stablehlo.while"):
        return function
    return rewrite(function, _hoist)


def in_primitives(body: Function) -> Function:
    return simplify(flattened(body))


def _is_free(op: Op) -> bool:
    """Whether the op costs less to repeat, fused into its users, than to keep in memory."""
    return op.name in traits.FREE or all(x.size == 1 and known(x) is not None for x in op.results)


def _may_not_end(op: Op) -> bool:
    """Whether `op` is or holds a while loop.

    It may never end, so it is hoisted only from a loop that surely runs.
    """
    nested = nested_functions(op)
    return op.name == "stablehlo.while" or any(
        contains(function, "stablehlo.while") for function in nested
    )


class _Hoisted:
    """A loop's function, whose invariant part has been built in front of the loop."""

    def __init__(self, function: Function, invariants: Sequence[Value], surely_runs: bool) -> None:
        self.function = function = in_primitives(function)
        self.varying = function.params[: len(function.params) - len(invariants)]
        invariant = dict(zip(function.params[len(self.varying) :], invariants, strict=True))
        self.outside: dict[Value, Value] = dict(invariant)
        for op in function.ops:
            if all(x in invariant for x in op.operands) and (surely_runs or not _may_not_end(op)):
                replay_missing([op], invariant)
                if not _is_free(op):
                    self.outside.update((result, invariant[result]) for result in op.results)

    def __call__(self, *arguments: Value) -> Sequence[Value]:
        values = self.outside | dict(zip(self.varying, arguments, strict=True))
        replay_missing(self.function.ops, values)
        return [values[result] for result in self.function.results]


def _hoist(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
    if op.name == "stablehlo.while":
        count = len(op.results)
        cond = _Hoisted(op.attrs["cond"], operands[count:], surely_runs=True)
        body = _Hoisted(op.attrs["body"], operands[count:], surely_runs=False)
        return hlo.while_loop(lambda *state: cond(*state)[0], body, operands[:count])
    if op.name != "gradc.scan" or op.attrs["length"] == 0:
        return None
    scan = Scan(**op.attrs)
    carried, scanned, invariants = scan.split(operands)
    step = _Hoisted(scan.body, invariants, surely_runs=True)
    return hlo.scan(lambda xs, rows: step(*xs, *rows), scan.length, carried, scanned, scan.reverse)
