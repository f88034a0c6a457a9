"""Writes loops and branches as the Switch and Merge frames of TensorFlow 1."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...compiler import dtypes
from ...compiler.ir import Function, Op, Value
from .writer import Writer


class FrameWriter(Writer):
    # A node that runs once for each time that the innermost loop body or branch does.
    _pivot = ""

    def constant_controls(self) -> list[str]:
        return [f"^{self._pivot}"] if self._pivot else []

    def _unary(self, op: str, edge: str, like: Value, **attrs: Any) -> str:
        return str(self.node(op, [edge], T=like.dtype, **attrs).name)

    def _within(self, pivot: str, function: Function, arguments: Sequence[str]) -> list[str]:
        outer, self._pivot = self._pivot, pivot
        results = self.body(function, arguments)
        self._pivot = outer
        return results

    def loop(self, op: Op, inputs: Sequence[str]) -> Sequence[str]:
        frame, count = self.fresh("while"), len(op.results)
        entered = [
            self._unary("Enter", edge, operand, frame_name=frame, is_constant=index >= count)
            for index, (edge, operand) in enumerate(zip(inputs, op.operands, strict=True))
        ]
        carried = list(zip(entered, op.results, strict=False))
        merges = [self.node("Merge", [edge], T=like.dtype, N=2) for edge, like in carried]
        heads = [merge.name for merge in merges]
        (condition,) = self._within(heads[0], op.attrs["cond"], [*heads, *entered[count:]])
        go_on = self.node("LoopCond", [condition]).name
        switches = [
            (self.node("Switch", [head, go_on], T=like.dtype).name, like)
            for head, like in zip(heads, op.results, strict=True)
        ]
        state = [self._unary("Identity", f"{switch}:1", like) for switch, like in switches]
        # An invariant is there in the iteration that ends the loop too, when the body must not run.
        invariants = [
            self.node("Identity", [edge, f"^{state[0]}"], T=operand.dtype).name
            for edge, operand in zip(entered[count:], op.operands[count:], strict=True)
        ]
        results = self._within(state[0], op.attrs["body"], [*state, *invariants])
        for merge, edge, like in zip(merges, results, op.results, strict=True):
            merge.input.append(self._unary("NextIteration", edge, like))
        return [self._unary("Exit", switch, like) for switch, like in switches]

    def branch(self, op: Op, inputs: Sequence[str]) -> Sequence[str]:
        alternatives = []
        for number, function in enumerate(op.attrs["branches"]):
            chosen = self._is_chosen(inputs[0], number, len(op.attrs["branches"]))
            index, *arguments = [
                self.node("Switch", [edge, chosen], T=operand.dtype).name + ":1"
                for edge, operand in zip(inputs, op.operands, strict=True)
            ]
            pivot = self._unary("Identity", index, op.operands[0])
            alternatives.append(self._within(pivot, function, arguments))
        merged = zip(zip(*alternatives, strict=True), op.results, strict=True)
        return [
            self.node("Merge", edges, T=like.dtype, N=len(edges)).name for edges, like in merged
        ]

    def _is_chosen(self, index: str, number: int, count: int) -> str:
        """An index that is out of range chooses the last branch."""

        def compare(op: str, bound: int) -> str:
            limit = self.constant(np.asarray(bound, dtypes.I32))
            return str(self.node(op, [index, limit], T=dtypes.I32).name)

        if number < count - 1:
            return compare("Equal", number)
        return str(
            self.node("LogicalOr", [compare("Less", 0), compare("GreaterEqual", number)]).name
        )
