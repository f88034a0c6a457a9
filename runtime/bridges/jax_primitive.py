"""A function of gradc's IR as one JAX primitive, whose derivatives are gradc's own."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import jax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ...passes.pipeline import Options
from .. import xla
from .programs import Program

_TARGETS = {"cpu": "cpu", "cuda": "gpu", "rocm": "gpu", "tpu": "tpu", None: None}

_call = Primitive("gradc")
_call.multiple_results = True


def bind(program: Program, operands: Sequence[Any]) -> list[Any]:
    return list(_call.bind(*xla.varying_alike(operands), program=program))


def _abstract_eval(*avals: Any, program: Program) -> list[Any]:
    return [xla.abstract_value(type, avals) for type in program.results]


def _lowering(target: str | None, context: Any, *operands: Any, program: Program) -> Any:
    outer = context.module_context
    is_alone = getattr(outer.axis_context, "num_devices", None) == 1  # Not so under shard_map.
    options = Options(target, on_one_device=is_alone and not outer.lowering_parameters.for_export)
    return xla.call_stablehlo(context, program.stablehlo(options), operands)


def _jvp(primals: Sequence[Any], tangents: Sequence[Any], *, program: Program) -> Any:
    results = bind(program, primals)
    pushed = [ad.Zero(jax.typeof(result).to_tangent_aval()) for result in results]
    wrt = tuple(index for index, tangent in enumerate(tangents) if type(tangent) is not ad.Zero)
    if wrt and program.inexact:
        computed = bind(program.tangent(wrt), [*primals, *(tangents[i] for i in wrt)])
        for location, tangent in zip(program.inexact, computed, strict=True):
            pushed[location] = tangent
    return results, pushed


def _transpose_rule(cotangents: Sequence[Any], *operands: Any, program: Program) -> list[Any]:
    linear = tuple(
        index for index, operand in enumerate(operands) if ad.is_undefined_primal(operand)
    )
    seeded = tuple(
        index for index, cotangent in enumerate(cotangents) if type(cotangent) is not ad.Zero
    )
    pulled: list[Any] = [None] * len(operands)
    if not seeded:
        return pulled
    seeds, wrt = [cotangents[index] for index in seeded], linear
    if program.primal and min(linear) >= (count := len(program.primal[0].operands)):
        # The transpose of forward mode is reverse mode, which is cheaper to take directly.
        program, varied = program.primal
        wrt = tuple(varied[index - count] for index in linear)
        seeded = tuple(program.inexact[index] for index in seeded)
    # A linear function has one derivative everywhere, so an unknown operand may be zero.
    known = [
        ad.zeros_like_aval(operand.aval) if ad.is_undefined_primal(operand) else operand
        for operand in operands[: len(program.operands)]
    ]
    computed = bind(program.transpose(wrt, seeded), [*known, *seeds])
    for location, cotangent in zip(linear, computed, strict=True):
        pulled[location] = xla.sharded_like(cotangent, operands[location].aval)
    return pulled


def _batch(operands: Sequence[Any], axes: Sequence[int | None], *, program: Program) -> Any:
    indices = tuple(index for index, axis in enumerate(axes) if axis is not None)
    rows = [
        operand if axis is None else jax.numpy.moveaxis(operand, axis, 0)
        for operand, axis in zip(operands, axes, strict=True)
    ]

    def one(mapped: dict[int, Any]) -> list[Any]:
        return bind(program, [mapped.get(index, operand) for index, operand in enumerate(operands)])

    size = rows[indices[0]].shape[0]
    if jax.export.is_symbolic_dim(size):  # Only JAX can write a loop over one of its own sizes.
        results = jax.lax.map(one, {location: rows[location] for location in indices})
    else:
        results = bind(program.mapped(size, indices), rows)
    return results, [0] * len(results)


_call.def_impl(functools.partial(xla.apply_primitive, _call))
_call.def_abstract_eval(_abstract_eval)
ad.primitive_jvps[_call] = _jvp
ad.primitive_transposes[_call] = _transpose_rule
batching.primitive_batchers[_call] = _batch
for _platform, _target in _TARGETS.items():
    mlir.register_lowering(_call, functools.partial(_lowering, _target), platform=_platform)
