"""Finds where a mismatch comes from, by checking each op alone on the operands that it gets."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...autodiff.derivatives import convention_of, has_zero_derivative
from ...compiler import dtypes
from ...compiler.dtypes import Array
from ...compiler.errors import UnsupportedError
from ...compiler.ir import Function, Op, Value, nested_functions, walk
from ...compiler.module import Module, anonymous_module
from ...compiler.types import Tensor
from ...lowering import traits
from ...lowering.builder import Builder
from ...lowering.folding import known
from .differences import Comparison, Mismatch
from .findings import Finding, Verdict
from .probe import Probe, WideExecutable, build_probe


def all_values(function: Function, made_from: Module, point: Sequence[Array]) -> dict[Value, Array]:
    """What each value of the function is at the point."""
    inner = tuple(result for op in function.ops for result in op.results)
    module = anonymous_module(Function(function.params, function.ops, inner), made_from)
    arrays = WideExecutable(module)(point)
    return dict(zip((*function.params, *inner), (*point, *arrays), strict=True))


def first_nan(module: Module, point: Sequence[Array]) -> Op | None:
    """The op in which a NaN of the function's results arises."""
    function = module.main
    arrays = all_values(function, module, point)

    def has_nan(values: Sequence[Value]) -> Value | None:
        return next((value for value in values if np.isnan(arrays[value]).any()), None)

    origin, value = None, has_nan(function.results)
    while value is not None and value.op is not None:
        origin, value = value.op, has_nan(value.op.operands)
    return origin


def _varying(function: Function, wrt: Sequence[Value]) -> set[Value]:
    """The floats that move with `wrt` and that a derivative of the results reaches."""
    moving = set(wrt)
    for op in function.ops:
        if not moving.isdisjoint(op.operands):
            moving.update(result for result in op.results if dtypes.is_inexact(result.dtype))
    reached = moving.intersection(function.results)
    for op in reversed(function.ops):
        is_derivative = op.name in traits.DERIVATIVE_REQUEST
        passes_on = is_derivative or not has_zero_derivative(op)
        if passes_on and not reached.isdisjoint(op.results):
            reached.update(moving.intersection(op.operands))
    return reached


def _holds_convention(op: Op) -> bool:
    inner = (inner for function in nested_functions(op) for inner in walk(function))
    return any(convention_of(step.name) for step in inner)


def describe(mismatch: Mismatch, subject: str) -> str:
    derivative = "derivative" if mismatch.order == 1 else f"derivative of order {mismatch.order}"
    if mismatch.verdict is Verdict.KINK:
        return f"{subject} has a kink here, so its {derivative} is checked on other elements only"
    return f"the {derivative} of {subject} disagrees with finite differences: {mismatch.detail}"


@dataclass(frozen=True)
class Search:
    """The settings of a check, and the probes that it has compiled for single ops."""

    module: Module
    order: int
    forward: bool
    seed: int
    tolerance: float | None
    _probes: dict[Hashable, Probe] = field(default_factory=dict)

    def findings(
        self, function: Function, wrt: Sequence[Value], point: Sequence[Array]
    ) -> Iterator[Finding]:
        """Yields what checking each op alone finds, in program order."""
        arrays, varying = all_values(function, self.module, point), _varying(function, wrt)
        for op in function.ops:
            if op.name not in traits.DERIVATIVE_REQUEST and not varying.isdisjoint(op.results):
                yield from self._examine(op, varying, arrays)

    def _examine(
        self, op: Op, varying: set[Value], arrays: Mapping[Value, Array]
    ) -> Iterator[Finding]:
        if convention := convention_of(op.name):
            message = f"{op.name} {convention}, so it is not compared with finite differences"
            yield Finding(Verdict.CONVENTION, op.name, 1, message, op.location)
            return
        mismatch = self._mismatch(op, varying, arrays)
        if mismatch is None:
            return
        inner = list(self._findings_within(op, varying, arrays))
        yield from inner
        if not inner and not _holds_convention(op):
            message = describe(mismatch, op.name)
            yield Finding(mismatch.verdict, op.name, mismatch.order, message, op.location)

    def _findings_within(
        self, op: Op, varying: set[Value], arrays: Mapping[Value, Array]
    ) -> Iterator[Finding]:
        """Looks into a branch, or into a loop's first iteration."""
        for function in nested_functions(op):
            operands = op.operands[len(op.operands) - len(function.params) :]
            if [operand.type for operand in operands] == [param.type for param in function.params]:
                wrt = [param for param in function.params if dtypes.is_inexact(param.dtype)]
                try:
                    yield from self.findings(
                        function, wrt, [arrays[operand] for operand in operands]
                    )
                except UnsupportedError:
                    continue  # A part that nothing differentiates.

    def _mismatch(
        self, op: Op, varying: set[Value], arrays: Mapping[Value, Array]
    ) -> Mismatch | None:
        # Axes and shapes have to stay constants.
        constants = [None if operand in varying else known(operand) for operand in op.operands]
        fed = [value for value, array in zip(op.operands, constants, strict=True) if array is None]
        wrt = tuple(index for index, x in enumerate(fed) if x in varying)
        if not wrt:
            return None
        used = tuple(index for index, y in enumerate(op.results) if y in varying)
        contents = tuple(None if array is None else Tensor(array) for array in constants)
        key = (op.name, *op.attrs.items(), *(x.type for x in fed), contents, wrt, used)
        if key not in self._probes:
            alone = anonymous_module(_alone(op, constants, used), self.module)
            self._probes[key] = build_probe(alone, wrt, self.order, self.forward)
        point = [arrays[x] for x in fed]
        return Comparison(self._probes[key], point, self.seed, self.tolerance).mismatch()


def _alone(op: Op, constants: Sequence[Array | None], used: Sequence[int]) -> Function:
    with Builder() as builder:
        builder.location = op.location
        operands = [
            builder.parameter(operand.type) if array is None else builder.constant(array)
            for operand, array in zip(op.operands, constants, strict=True)
        ]
        results = builder.copy(op, operands)
        return builder.finish([results[index] for index in used])
