"""`as_jax`: a module as a function that JAX can transform."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax

from ...backends.stablehlo.lower import without_unreturned_state
from ...compiler import literals
from ...compiler.dtypes import DType
from ...compiler.errors import Error
from ...compiler.ir import Function, Value
from ...compiler.module import Module
from ...compiler.types import TensorType
from ...lowering import ops
from ...lowering.builder import Builder
from ...passes.arguments import Arguments, checked_array, wrong_type
from ...passes.padding.pad_sizes import pad_sizes
from .. import xla
from ..resizable import for_any_sizes
from .jax_primitive import bind
from .programs import Program


def as_jax(module: Module) -> Callable[..., tuple[jax.Array, ...]]:
    """The module as a function for `jax.jit`, `jax.grad`, `jax.vmap` and the rest.

    It is called like the result of `compile`. Where JAX is tracing without 64-bit types, the
    module still computes with them, but takes and gives their 32-bit forms. An output of bounded
    size is padded, and the sizes follow the outputs. Data that exceeds a bound gives NaN.
    """
    return for_any_sizes(module, _as_function)


def _as_function(module: Module) -> Callable[..., tuple[jax.Array, ...]]:
    main = pad_sizes(without_unreturned_state(module), with_flag=False).main
    if any(jax.export.is_symbolic_dim(size) for param in main.params for size in param.shape):
        raise Error("as_jax takes no symbolic size of JAX's; use lower(module).as_exported()")
    arguments = Arguments(module)
    exact = Program(main, module)
    narrowed = functools.cache(lambda: Program(_with_jax_dtypes(main), module))
    stored = list(module.variables.values())
    ends = {value.dtype for value in (*main.params, *main.results)}

    def apply(program: Program, given: Sequence[Any]) -> tuple[jax.Array, ...]:
        triples = zip(arguments.names, given, main.params, strict=True)
        operands = [_operand(name, value, param.type) for name, value, param in triples]
        return tuple(bind(program, operands))

    def gradc_module(*inputs: Any, **named: Any) -> tuple[jax.Array, ...]:
        given = arguments.in_order(inputs, named, stored)
        if all(_jax_dtype(dtype) == dtype for dtype in ends):
            return apply(exact, given)
        pairs = zip(given, main.params, strict=True)
        if xla.is_tracing() or any(getattr(x, "dtype", p.dtype) != p.dtype for x, p in pairs):
            return apply(narrowed(), given)
        with jax.enable_x64(True):  # For this thread and this call.
            return apply(exact, given)

    return gradc_module


def _jax_dtype(dtype: DType) -> DType:
    canonical: DType = jax.dtypes.canonicalize_dtype(dtype)
    return canonical


def _operand(name: str, value: Any, type: TensorType) -> Any:
    """The value with the module's dtype, or with the one that JAX has in its place."""
    dtype = _jax_dtype(type.dtype)
    if isinstance(value, jax.Array) and value.shape == type.shape:
        # Python's numbers reach a traced function as weakly typed arrays.
        if jax.typeof(value).weak_type and jax.numpy.result_type(value, dtype) == dtype:
            return value.astype(dtype)
        if value.dtype == dtype:
            return value
    if isinstance(value, jax.core.Tracer):
        raise wrong_type(name, value, type)
    if getattr(value, "dtype", None) == dtype:
        type = TensorType(dtype, type.shape)
    return literals.typed(checked_array(name, value, type), dtype)


def _with_jax_dtypes(function: Function) -> Function:
    def cast(value: Value, dtype: DType) -> Value:
        return value if value.dtype == dtype else ops.Cast(value, DstT=dtype)

    with Builder() as builder:
        params = [
            cast(builder.parameter(TensorType(_jax_dtype(param.dtype), param.shape)), param.dtype)
            for param in function.params
        ]
        results = builder.inline(function, params)
        return builder.finish([cast(result, _jax_dtype(result.dtype)) for result in results])
