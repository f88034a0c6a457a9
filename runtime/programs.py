"""What one JAX primitive of gradc computes, and how JAX's transformations change that."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from ..backends.stablehlo.lower import emit
from ..compiler import dtypes
from ..compiler.ir import Function, Value, call
from ..compiler.module import Module, anonymous_module
from ..compiler.types import TensorType
from ..lowering.builder import Builder
from ..lowering.primitives.control import types_of
from ..lowering.shortcuts import conj
from ..passes.pipeline import Options, run_pipeline
from ..passes.vectorize import vectorize, with_rows

Indices = tuple[int, ...]
T = TypeVar("T")


class Program(ABC):
    """It keeps what is derived from it, so that JAX's caches see the same program again."""

    def __init__(self, operands: Sequence[TensorType], results: Sequence[TensorType]) -> None:
        self.operands, self.results = operands, results
        self.inexact = tuple(i for i, type in enumerate(results) if dtypes.is_inexact(type.dtype))
        # For a tangent program: the one that it differentiates, and with respect to what.
        self.primal: tuple[Program, Indices] | None = None
        self._derived: dict[Any, Any] = {}

    def __repr__(self) -> str:
        return type(self).__name__

    def _kept(self, key: Any, make: Callable[[], T]) -> T:
        if key not in self._derived:
            self._derived[key] = make()
        return self._derived[key]  # type: ignore[no-any-return]

    def tangent(self, wrt: Indices) -> Program:
        """`(*operands, *tangents) -> a tangent for each floating result`."""
        program = self._kept(("tangent", wrt), lambda: self._tangent(wrt))
        program.primal = self, wrt
        return program

    def transpose(self, wrt: Indices, seeded: Indices) -> Program:
        """`(*operands, *cotangents of the seeded results) -> cotangents`."""
        return self._kept(("transpose", wrt, seeded), lambda: self._transpose(wrt, seeded))

    def mapped(self, size: int, indices: Indices, summed: Indices = ()) -> Program:
        return self._kept((size, indices, summed), lambda: _Mapped(self, size, indices, summed))

    def stablehlo(self, options: Options) -> str:
        return self._kept(options, lambda: emit(self.primitives(options)).as_text())

    @abstractmethod
    def primitives(self, options: Options) -> Module: ...

    @abstractmethod
    def _tangent(self, wrt: Indices) -> Program: ...

    @abstractmethod
    def _transpose(self, wrt: Indices, seeded: Indices) -> Program: ...


class Graph(Program):
    """A function of gradc's IR."""

    def __init__(self, function: Function, made_from: Module) -> None:
        super().__init__(types_of(function.params), types_of(function.results))
        self._module = anonymous_module(function, made_from)

    def primitives(self, options: Options) -> Module:
        return run_pipeline(self._module, options)

    def _inlined(
        self, builder: Builder, wrt: Indices, of: Indices
    ) -> tuple[list[Value], list[Value]]:
        params = [builder.parameter(type) for type in self.operands]
        results = builder.inline(self._module.main, params)
        return [params[index] for index in wrt], [results[index] for index in of]

    def _tangent(self, wrt: Indices) -> Program:
        with Builder() as builder:
            xs, ys = self._inlined(builder, wrt, self.inexact)
            seeds = [builder.parameter(x.type) for x in xs]
            tangents = call("jvp", *ys, *xs, *seeds, ys=len(ys), xs=len(xs))
            return Graph(builder.finish(tangents), self._module)

    def _transpose(self, wrt: Indices, seeded: Indices) -> Program:
        with Builder() as builder:  # JAX transposes, where gradc takes the adjoint.
            xs, ys = self._inlined(builder, wrt, seeded)
            seeds = [conj(builder.parameter(y.type)) for y in ys]
            adjoints = call("grad", *ys, *xs, *seeds, ys=len(ys), xs=len(xs))
            return Graph(builder.finish([conj(adjoint) for adjoint in adjoints]), self._module)


class _Mapped(Program):
    """A program for each row of the operands at `places`, with the `summed` results added up.

    It is differentiated before it is vectorized, so each op keeps its own rule.
    """

    def __init__(self, row: Program, size: int, indices: Indices, summed: Indices) -> None:
        super().__init__(
            [with_rows(x, size) if i in indices else x for i, x in enumerate(row.operands)],
            [y if i in summed else with_rows(y, size) for i, y in enumerate(row.results)],
        )
        self._row, self._size, self._indices, self._summed = row, size, indices, summed

    def primitives(self, options: Options) -> Module:
        row = self._row.primitives(options)
        function = vectorize(row.main, self._size, self._indices, self._summed)
        return run_pipeline(anonymous_module(function, row), replace(options, tuned=False))

    def _with_seeds(self, is_mapped: Sequence[bool]) -> Indices:
        return self._indices + _where(is_mapped, len(self.operands))

    def _tangent(self, wrt: Indices) -> Program:
        indices = self._with_seeds([index in self._indices for index in wrt])
        summed = _where([index in self._summed for index in self.inexact])
        return self._row.tangent(wrt).mapped(self._size, indices, summed)

    def _transpose(self, wrt: Indices, seeded: Indices) -> Program:
        # Summing and sharing among the rows are each other's transposes.
        indices = self._with_seeds([index not in self._summed for index in seeded])
        summed = _where([index not in self._indices for index in wrt])
        return self._row.transpose(wrt, seeded).mapped(self._size, indices, summed)


def _where(flags: Sequence[bool], start: int = 0) -> Indices:
    return tuple(index for index, flag in enumerate(flags, start) if flag)
