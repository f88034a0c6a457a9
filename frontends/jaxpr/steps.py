"""The steps of a jaxpr that gradc does not look into, and JAX's derivatives of them.

Each distinct step is lowered once. A derivative is traced when it is first needed, because a rule
may call the function that it belongs to.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import jax
from jax.extend.core import JaxprEqn

from ...autodiff.bodies import inline_vjp
from ...autodiff.linearity import is_linear
from ...compiler.errors import Error, UnsupportedError
from ...compiler.ir import Function, Value
from ...compiler.types import TensorType
from ...lowering import hlo
from ...lowering.builder import current, trace
from ...lowering.legalizations.custom_rules import Rule
from ...lowering.primitives.control import types_of
from ...lowering.shortcuts import conj
from .staging import Sizes, is_x64, lowered, reporting_jax_errors

Read: TypeAlias = Callable[[Any, Sequence[Value], Sizes], Sequence[Value]]  # Inlines a jaxpr.
Indices: TypeAlias = tuple[int, ...]
_MOST_KEPT = 8192


@dataclass(frozen=True)
class Step:
    """A function from arrays to a list of arrays. Steps that are equal compute the same."""

    name: str
    identity: Hashable
    arguments: tuple[jax.ShapeDtypeStruct, ...]
    run: Callable[..., Sequence[Any]] = field(compare=False)
    has_x64: bool = field(default_factory=is_x64)

    def inline(self, operands: Sequence[Value], sizes: Sizes) -> Sequence[Value]:
        function = _lowered(self, tuple(types_of(operands)), tuple(sizes.items()))
        return current().inline(function, operands)


def arguments_of(variables: Sequence[Any]) -> tuple[jax.ShapeDtypeStruct, ...]:
    avals = [variable.aval for variable in variables]
    return tuple(jax.ShapeDtypeStruct(x.shape, x.dtype, weak_type=x.weak_type) for x in avals)


def step_of(equation: JaxprEqn) -> Step:
    primitive, params, context = equation.primitive, equation.params, equation.ctx
    if any(type(effect).__name__ == "NamedAxisEffect" for effect in equation.effects):
        raise UnsupportedError(f"{primitive.name} needs a mapped axis, so call it from outside")

    def run(*arrays: Any) -> Sequence[Any]:
        with context.manager:
            results = primitive.bind(*arrays, **primitive.get_bind_params(params))
        return list(results) if primitive.multiple_results else [results]

    # A custom rule's parameters are functions that no other equation has, and may have no hash.
    is_custom = primitive.name.startswith("custom_")
    identity = equation if is_custom else (primitive, tuple(params.items()), context)
    return Step(primitive.name, identity, arguments_of(equation.invars), run)


@functools.lru_cache(maxsize=_MOST_KEPT)
def _lowered(
    step: Step, types: tuple[TensorType, ...], sizes: tuple[tuple[str, int], ...]
) -> Function:
    with reporting_jax_errors(step.name):
        return lowered(step.run, step.arguments, types, dict(sizes))


@functools.lru_cache(maxsize=_MOST_KEPT)
def rule_of(step: Step, size_names: tuple[str, ...], read: Read) -> Rule:
    """JAX's derivative of the step. Equal steps share it, so that CSE can merge them."""
    return _JaxRule(step, size_names, read)


class _JaxRule(Rule):
    def __init__(self, step: Step, size_names: tuple[str, ...], read: Read) -> None:
        self.name = f"jax.{step.name}"
        self._step, self._size_names, self._read = step, size_names, read
        self._jaxprs: dict[Hashable, Any] = {}

    @property
    def has_forward_mode(self) -> bool:
        return self._step.name != "custom_vjp_call"

    def pull_back(
        self, xs: Sequence[Value], dys: Mapping[int, Value], wrt: Indices, sizes: Indices
    ) -> Sequence[Value]:
        try:
            jaxpr = self._derived(_vjp, wrt, tuple(dys))
        except Error:
            if self.has_forward_mode and (dxs := self._transposed(xs, dys, wrt, sizes)):
                return dxs
            raise
        # JAX transposes, where gradc takes the adjoint.
        return [conj(dx) for dx in self._inline(jaxpr, [*xs, *map(conj, dys.values())], sizes)]

    def push_forward(
        self, xs: Sequence[Value], dxs: Mapping[int, Value], of: Indices, sizes: Indices
    ) -> Sequence[Value]:
        return self._inline(self._derived(_jvp, tuple(dxs), of), [*xs, *dxs.values()], sizes)

    def _transposed(
        self, xs: Sequence[Value], dys: Mapping[int, Value], wrt: Indices, sizes: Indices
    ) -> Sequence[Value] | None:
        """Reverses a forward rule that JAX cannot, as when a while loop carries its tangents.

        Returns None unless the rule is plainly linear: no tangent may decide how long a loop runs.
        """

        def tangents(*dxs: Value) -> Sequence[Value]:
            return self.push_forward(xs, dict(zip(wrt, dxs, strict=True)), tuple(dys), sizes)

        function, captured = trace(tangents, [xs[index].type for index in wrt])
        if not is_linear(function, len(wrt)):
            return None
        zeros = [hlo.zeros_like(xs[index]) for index in wrt]
        seeds = dict(enumerate(dys.values()))
        return inline_vjp(function, [*zeros, *captured], seeds, range(len(wrt)))

    def _derived(self, derive: Callable[..., Any], wrt: Indices, of: Indices) -> Any:
        key, step = (derive, wrt, of), self._step
        if key not in self._jaxprs:
            with jax.enable_x64(step.has_x64), reporting_jax_errors(f"differentiating {step.name}"):
                self._jaxprs[key] = derive(step, wrt, of)
        return self._jaxprs[key]

    def _inline(self, jaxpr: Any, operands: Sequence[Value], sizes: Indices) -> Sequence[Value]:
        with jax.enable_x64(self._step.has_x64):
            return self._read(jaxpr, operands, dict(zip(self._size_names, sizes, strict=True)))


def _partial(step: Step, arrays: Sequence[Any], wrt: Indices, of: Indices) -> Callable[..., Any]:
    """The results `of` as a function of the arguments `wrt`."""

    def function(*varied: Any) -> list[Any]:
        chosen = dict(zip(wrt, varied, strict=True))
        results = step.run(*(chosen.get(index, array) for index, array in enumerate(arrays)))
        return [results[index] for index in of]

    return function


def _vjp(step: Step, wrt: Indices, of: Indices) -> Any:
    """The jaxpr of `(*arguments, *cotangents of the results) -> cotangents`."""

    def backward(arrays: Sequence[Any], cotangents: list[Any]) -> Any:
        _, pull_back = jax.vjp(_partial(step, arrays, wrt, of), *(arrays[i] for i in wrt))
        return pull_back(cotangents)

    results = jax.eval_shape(step.run, *step.arguments)
    return jax.make_jaxpr(backward)(step.arguments, [results[index] for index in of])


def _jvp(step: Step, wrt: Indices, of: Indices) -> Any:
    """The jaxpr of `(*arguments, *their tangents) -> tangents`."""

    def forward(arrays: Sequence[Any], tangents: list[Any]) -> Any:
        return jax.jvp(_partial(step, arrays, wrt, of), [arrays[i] for i in wrt], tangents)[1]

    return jax.make_jaxpr(forward)(step.arguments, [step.arguments[index] for index in wrt])
