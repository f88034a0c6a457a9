"""A function of gradc's IR as one JAX primitive, whose derivatives are gradc's own."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ..compiler import dtypes
from ..compiler.ir import Function, Value, call
from ..compiler.module import anonymous_module
from ..lowering import ops
from ..lowering.builder import Builder
from ..passes.lower import lower
from . import xla

Places = tuple[int, ...]
_TARGETS = {"cpu": "cpu", "cuda": "gpu", "rocm": "gpu", "tpu": "tpu", None: None}


@dataclass(frozen=True, eq=False, repr=False)
class Program:
    """The primitive's parameter. It keeps what is derived from it, so that JAX's caches hit."""

    function: Function
    # For a tangent program: the one that it differentiates, and with respect to what.
    primal: tuple[Program, Places] | None = None
    _derived: dict[Any, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<{len(self.function.ops)} ops>"

    def derived(self, make: Callable[..., Any], *key: Any) -> Any:
        if (make, key) not in self._derived:
            self._derived[make, key] = make(self, *key)
        return self._derived[make, key]


def _inexact_results(function: Function) -> Places:
    return tuple(i for i, result in enumerate(function.results) if dtypes.is_inexact(result.dtype))


def _tangent(program: Program, wrt: Places) -> Program:
    """`(*operands, *tangents) -> a tangent for each floating result`."""
    function = program.function
    with Builder() as builder:
        params = [builder.parameter(param.type) for param in function.params]
        results = builder.inline(function, params)
        xs, ys = [params[i] for i in wrt], [results[i] for i in _inexact_results(function)]
        seeds = [builder.parameter(x.type) for x in xs]
        tangents = call("jvp", *ys, *xs, *seeds, ys=len(ys), xs=len(xs))
        return Program(builder.finish(tangents), (program, wrt))


def _transpose(program: Program, wrt: Places, seeded: Places) -> Program:
    """`(*operands, *cotangents) -> cotangents`. JAX transposes, where gradc takes the adjoint."""
    function = program.function
    with Builder() as builder:
        params = [builder.parameter(param.type) for param in function.params]
        results = builder.inline(function, params)
        xs, ys = [params[i] for i in wrt], [results[i] for i in seeded]
        seeds = [_conjugate(builder.parameter(y.type)) for y in ys]
        adjoints = call("grad", *ys, *xs, *seeds, ys=len(ys), xs=len(xs))
        return Program(builder.finish([_conjugate(each) for each in adjoints]))


def _conjugate(value: Value) -> Value:
    return ops.Conj(value) if dtypes.is_complex(value.dtype) else value


def _stablehlo(program: Program, target: str | None) -> str:
    return lower(anonymous_module(program.function), target=target).as_text()


_call = Primitive("gradc")
_call.multiple_results = True


def bind(program: Program, operands: Sequence[Any]) -> list[Any]:
    return list(_call.bind(*xla.varying_alike(operands), program=program))


def _abstract_eval(*avals: Any, program: Program) -> list[Any]:
    return [xla.abstract_value(result.type, avals) for result in program.function.results]


def _lowering(target: str | None, context: Any, *operands: Any, program: Program) -> Any:
    return xla.call_stablehlo(context, program.derived(_stablehlo, target), operands)


def _jvp(primals: Sequence[Any], tangents: Sequence[Any], *, program: Program) -> Any:
    results = bind(program, primals)
    pushed = [ad.Zero(jax.typeof(result).to_tangent_aval()) for result in results]
    wrt = tuple(index for index, each in enumerate(tangents) if type(each) is not ad.Zero)
    if wrt and (places := _inexact_results(program.function)):
        computed = bind(program.derived(_tangent, wrt), [*primals, *(tangents[i] for i in wrt)])
        for place, tangent in zip(places, computed, strict=True):
            pushed[place] = tangent
    return results, pushed


def _transpose_rule(cotangents: Sequence[Any], *operands: Any, program: Program) -> list[Any]:
    linear = tuple(index for index, each in enumerate(operands) if ad.is_undefined_primal(each))
    seeded = tuple(index for index, each in enumerate(cotangents) if type(each) is not ad.Zero)
    pulled: list[Any] = [None] * len(operands)
    if not seeded:
        return pulled
    seeds, wrt = [cotangents[index] for index in seeded], linear
    if program.primal and min(linear) >= (count := len(program.primal[0].function.params)):
        # The transpose of forward mode is reverse mode, which is cheaper to take directly.
        program, varied = program.primal
        wrt = tuple(varied[index - count] for index in linear)
        seeded = tuple(_inexact_results(program.function)[index] for index in seeded)
    # A linear function has one derivative everywhere, so an unknown operand may be zero.
    known = [
        ad.zeros_like_aval(each.aval) if ad.is_undefined_primal(each) else each
        for each in operands[: len(program.function.params)]
    ]
    computed = bind(program.derived(_transpose, wrt, seeded), [*known, *seeds])
    for place, cotangent in zip(linear, computed, strict=True):
        pulled[place] = xla.sharded_like(cotangent, operands[place].aval)
    return pulled


def _batch(operands: Sequence[Any], axes: Sequence[int | None], *, program: Program) -> Any:
    mapped = {
        index: jax.numpy.moveaxis(operands[index], axis, 0)
        for index, axis in enumerate(axes)
        if axis is not None
    }

    def one(rows: dict[int, Any]) -> list[Any]:
        return bind(program, [rows.get(index, each) for index, each in enumerate(operands)])

    results = jax.lax.map(one, mapped)
    return results, [0] * len(results)


_call.def_impl(functools.partial(xla.apply_primitive, _call))
_call.def_abstract_eval(_abstract_eval)
ad.primitive_jvps[_call] = _jvp
ad.primitive_transposes[_call] = _transpose_rule
batching.primitive_batchers[_call] = _batch
for _platform, _target in _TARGETS.items():
    mlir.register_lowering(_call, functools.partial(_lowering, _target), platform=_platform)
