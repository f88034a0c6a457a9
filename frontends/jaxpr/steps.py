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

from ...compiler.errors import UnsupportedError
from ...compiler.ir import Function, Value
from ...compiler.types import TensorType
from ...lowering.builder import current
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
    if step.name.endswith("_callback"):
        raise UnsupportedError(f"a compiled module cannot call Python, as {step.name} does")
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
        # JAX transposes, where gradc takes the adjoint.
        operands = [*xs, *map(conj, dys.values())]
        return [conj(dx) for dx in self._inline(_vjp, wrt, tuple(dys), operands, sizes)]

    def push_forward(
        self, xs: Sequence[Value], dxs: Mapping[int, Value], of: Indices, sizes: Indices
    ) -> Sequence[Value]:
        return self._inline(_jvp, tuple(dxs), of, [*xs, *dxs.values()], sizes)

    def _inline(
        self,
        derive: Callable[[Step, Indices, Indices], Any],
        wrt: Indices,
        of: Indices,
        operands: Sequence[Value],
        sizes: Indices,
    ) -> Sequence[Value]:
        key = derive, wrt, of
        with jax.enable_x64(self._step.has_x64):
            if key not in self._jaxprs:
                with reporting_jax_errors(f"the derivative of {self._step.name}"):
                    self._jaxprs[key] = derive(self._step, wrt, of)
            by_name = dict(zip(self._size_names, sizes, strict=True))
            return self._read(self._jaxprs[key], operands, by_name)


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
