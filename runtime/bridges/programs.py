"""What one JAX primitive of gradc computes, and how JAX's transformations change that."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from ...backends.stablehlo.lower import emit
from ...compiler import dtypes
from ...compiler.ir import Function, Value, call
from ...compiler.module import Module, anonymous_module
from ...lowering.builder import Builder
from ...lowering.primitives.control import types_of
from ...lowering.shortcuts import conj
from ...passes.pipeline import Options, run_pipeline
from ...passes.vectorize import vectorize

Indices = tuple[int, ...]
T = TypeVar("T")


class Program:
    """A function of gradc's IR. It keeps what is derived from it, for JAX's caches to see again."""

    def __init__(self, function: Function, made_from: Module, tuned: bool = True) -> None:
        self._module, self._tuned = anonymous_module(function, made_from), tuned
        self.operands, self.results = types_of(function.params), types_of(function.results)
        self.inexact = tuple(i for i, y in enumerate(self.results) if dtypes.is_inexact(y.dtype))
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

    def mapped(self, size: int, indices: Indices) -> Program:
        """The program for each row of the operands at `indices`."""
        main = self._module.main
        return self._kept((size, indices), lambda: self._with(vectorize(main, size, indices)))

    def stablehlo(self, options: Options) -> str:
        options = replace(options, tuned=self._tuned)
        return self._kept(options, lambda: emit(run_pipeline(self._module, options)).as_text())

    def _with(self, function: Function) -> Program:
        return Program(function, self._module, self._tuned)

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
            return self._with(builder.finish(tangents))

    def _transpose(self, wrt: Indices, seeded: Indices) -> Program:
        with Builder() as builder:  # JAX transposes, where gradc takes the adjoint.
            xs, ys = self._inlined(builder, wrt, seeded)
            seeds = [conj(builder.parameter(y.type)) for y in ys]
            adjoints = call("grad", *ys, *xs, *seeds, ys=len(ys), xs=len(xs))
            return self._with(builder.finish([conj(adjoint) for adjoint in adjoints]))
