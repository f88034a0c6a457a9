"""Tells what some ops compute by running them on a few rows of numbers.

Only analytic ops are run, so two formulas that agree on probes of every magnitude agree everywhere.
That covers the many ways to spell a norm or a GELU with one test.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import Array
from ...compiler.ir import Op, Value, needed_ops
from ...lowering.registry import PRIMITIVES
from ..matching import repeated_rows
from .shadow import Shadow
from .views import constant_of, is_view, reduced_row_length, repeats_each_element

_MOST_OPS = 64
_ERROR_FUNCTIONS = {"chlo.erf": np.vectorize(math.erf), "chlo.erfc": np.vectorize(math.erfc)}
_FORMULAS = "add subtract multiply divide negate power sqrt rsqrt exponential tanh logistic"
ANALYTIC = {*(f"stablehlo.{name}" for name in _FORMULAS.split()), *_ERROR_FUNCTIONS}
TOLERANCES = {dtypes.F32: 2e-6, dtypes.F64: 1e-13}  # A formula's constants are rounded.


class Region:
    """The analytic ops that compute from one value and constants.

    With a `row_length`, they may also sum such rows, and read vectors that are as long as one.
    """

    def __init__(self, shadow: Shadow, root: Value, row_length: int | None = None) -> None:
        self.root, self._row_length = root, row_length
        self.ops: list[Op] = []
        self.constants: dict[Value, float] = {}
        self.vectors: dict[Value, Value] = {}  # For an operand, the row that it repeats.
        self._inside = {root}
        pending = sorted(shadow.positions[user] for user in shadow.users.get(root, ()))
        while pending and len(self.ops) < _MOST_OPS:
            op = shadow.ops[heapq.heappop(pending)]
            if op.result not in self._inside and self._admit(op):
                self.ops.append(op)
                self._inside.add(op.result)
                for user in shadow.users.get(op.result, ()):
                    heapq.heappush(pending, shadow.positions[user])

    def _admit(self, op: Op) -> bool:
        if op.name in ANALYTIC:
            return all(x in self._inside or self._admit_operand(x) for x in op.operands)
        if is_view(op) or self._row_length is None:
            return is_view(op)
        if op.operands[0].size != self.root.size:
            return repeats_each_element(op) and op.result.size == self.root.size
        return reduced_row_length(op) == self._row_length and op.attrs["body"] == "add"

    def _admit_operand(self, operand: Value) -> bool:
        if (number := constant_of(operand)) is not None:
            self.constants[operand] = number
            return True
        vector = repeated_rows(operand)
        is_vector = vector.size == self._row_length and operand.size == self.root.size
        # A row's statistic that is broadcast across the rows is no vector of weights.
        if is_vector and vector not in self._inside:
            self.vectors[operand] = vector
        return operand in self.vectors

    def candidates(self) -> list[tuple[Value, Sequence[Op]]]:
        """Lists each value as large as the root, the last first, with the ops that it needs."""
        results = [op.result for op in reversed(self.ops) if op.result.size == self.root.size]
        return [(result, needed_ops(self.ops, [result])) for result in results]

    def vectors_of(self, ops: Sequence[Op]) -> list[Value]:
        read = (self.vectors[x] for op in ops for x in op.operands if x in self.vectors)
        return list(dict.fromkeys(read))

    def evaluate(self, ops: Sequence[Op], rows: Array, vectors: Mapping[Value, Array]) -> Array:
        """Runs the ops in f64, with `rows` for the root's. A row's statistic is one column."""
        arrays: dict[Value, Array] = {x: np.asarray(number) for x, number in self.constants.items()}
        arrays |= {x: vectors[row] for x, row in self.vectors.items() if row in vectors}
        arrays[self.root] = rows
        for op in ops:
            operands = [arrays[operand] for operand in op.operands]
            if op.name in ANALYTIC:
                formula: Callable[..., Array] | None = _ERROR_FUNCTIONS.get(op.name)
                formula = formula or PRIMITIVES[op.name].evaluate
                assert formula is not None
                arrays[op.result] = formula(*operands)
            elif op.name == "stablehlo.reduce":
                arrays[op.result] = np.broadcast_to(operands[0], rows.shape).sum(1, keepdims=True)
            else:
                arrays[op.result] = operands[0]
        return np.broadcast_to(arrays[ops[-1].result], rows.shape)

    def agrees(self, actual: Array, expected: Array, magnitude: Array) -> bool:
        return bool((abs(actual - expected) <= TOLERANCES[self.root.dtype] * magnitude).all())
