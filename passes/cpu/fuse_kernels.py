"""Makes a kernel do the bias, residual sum or Relu next to it, while the data is in registers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from ...compiler.ir import Function, Op, Value
from ...lowering import traits
from ...lowering.primitives.kernel import KERNEL, Kernel
from ..matching import is_all, made_by, repeated_rows, uniform_value
from ..rewriting import contains, replace_ops, stand_in, use_counts


def fuse_kernels(function: Function) -> Function:
    return replace_ops(function, _fused_ops) if contains(function, KERNEL) else function


def _fused_ops(function: Function) -> list[Op]:
    graph = _Graph(function)
    replacements: dict[Op, Sequence[Op]] = {}
    for op in reversed(function.ops):  # Of two kernels whose results are added, the later adds.
        if op.name == KERNEL:
            fusion = _Fusion(graph, op)
            replacements |= dict.fromkeys([op, *fusion.absorbed], ())
            # The other results may be read before the last absorbed op.
            position = fusion.absorbed[-1] if fusion.absorbed and len(op.results) == 1 else op
            replacements[position] = [fusion.as_op()]
    return [new for op in function.ops for new in replacements.get(op, [op])]


class _Graph:
    def __init__(self, function: Function) -> None:
        self.uses = use_counts(function)
        self.users = {operand: op for op in function.ops for operand in op.operands}
        self.positions: dict[Op | None, int] = {op: at for at, op in enumerate(function.ops)}
        self.absorbed: set[Op] = set()

    def only_user(self, value: Value) -> Op | None:
        user = self.users.get(value)
        return user if self.uses[value] == 1 and user not in self.absorbed else None

    def is_private(self, value: Value) -> bool:
        """Whether the value has a buffer of its own, which only one op reads."""
        while self.uses[value] == 1 and (view := made_by(value, "reshape")):
            (value,) = view.operands
        is_view = value.op is None or value.op.name in traits.ALIASES
        return self.uses[value] == 1 and not is_view


class _Fusion:
    """A kernel, with the ops after it that it has absorbed."""

    def __init__(self, graph: _Graph, op: Op) -> None:
        self.graph, self.op = graph, op
        self.kernel: Kernel = op.attrs["kernel"]
        self.operands = list(op.operands)
        self.absorbed: list[Op] = []
        self.result = op.result
        if self.kernel.addend_size:
            self._absorb_addend()
            self._absorb_bound("maximum", "low")
            self._absorb_bound("minimum", "high")
        if self.kernel.name == "batch_norm_gradient":
            self._absorb_relu_gradient()

    def as_op(self) -> Op:
        kernel, results = self.kernel, (self.result, *self.op.results[1:])
        kernel = replace(kernel, result_shapes=tuple(result.shape for result in results))
        if kernel.in_place is not None and self.graph.is_private(self.operands[0]):
            kernel = replace(kernel, overwrites=True)
        return stand_in(self.op, self.operands, {"kernel": kernel}, results)

    def _next(self, name: str) -> tuple[list[Op], Value] | None:
        """Finds the binary op that alone reads the result, after any reshapes.

        Returns those ops, and its other operand.
        """
        ops, value = [], self.result
        while (user := self.graph.only_user(value)) and user.name == "stablehlo.reshape":
            ops.append(user)
            value = user.result
        if user is None or user.name != f"stablehlo.{name}":
            return None
        return [*ops, user], user.operands[1 - user.operands.index(value)]

    def _absorb(self, ops: list[Op]) -> None:
        self.absorbed += ops
        self.graph.absorbed.update(ops)
        self.result = ops[-1].result

    def _absorb_addend(self) -> None:
        if (found := self._next("add")) is None:
            return
        ops, addend = found[0], repeated_rows(found[1])
        is_ready = self.graph.positions.get(addend.op, -1) < self.graph.positions[self.op]
        if addend.size == self.kernel.addend_size and (is_ready or len(self.op.results) == 1):
            self.operands.append(addend)
            self._absorb(ops)

    def _absorb_bound(self, name: str, field: str) -> None:
        found = self._next(name)
        if found and (bound := _finite_constant(found[1])) is not None:
            bounds = {"low": self.kernel.low, "high": self.kernel.high, field: bound}
            if bounds["low"] <= bounds["high"]:
                self.kernel = replace(self.kernel, low=bounds["low"], high=bounds["high"])
                self._absorb(found[0])

    def _absorb_relu_gradient(self) -> None:
        """Takes in `select(low < y < high, dy, 0)`, where the upper bound may be missing."""
        select = made_by(self.operands[0], "select")
        if (
            select is None
            or self.graph.uses[select.result] > 1
            or not is_all(select.operands[2], 0)
        ):
            return
        both = made_by(select.operands[0], "and")
        tests = [made_by(x, "compare") for x in (both.operands if both else select.operands[:1])]
        by_direction = {test.attrs["direction"]: test.operands for test in tests if test}
        if list(by_direction) != ["GT", "LT"][: len(tests)]:
            return
        (y, low), (same_y, high) = by_direction["GT"], by_direction.get("LT", (None, None))
        bounds = _finite_constant(low), math.inf if high is None else _finite_constant(high)
        is_usable = y.type == select.result.type and same_y in (None, y)
        if is_usable and bounds[0] is not None and bounds[1] is not None:
            self.kernel = replace(self.kernel, low=bounds[0], high=bounds[1])
            self.operands = [select.operands[1], *self.operands[1:], y]


def _finite_constant(value: Value) -> float | None:
    scalar = uniform_value(value)
    return float(scalar) if scalar is not None and math.isfinite(scalar) else None
