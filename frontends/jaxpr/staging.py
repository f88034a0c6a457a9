"""Asks JAX for the jaxpr or the StableHLO of a function, and translates types both ways."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import jax
import numpy as np
from jax.extend.core import InconclusiveDimensionOperation

from ...compiler import dtypes
from ...compiler.dtypes import Array
from ...compiler.errors import NOWHERE, Error, UnsupportedError
from ...compiler.ir import Function, Op, Value
from ...compiler.sizes import names_in, substituted
from ...compiler.types import TensorType
from ...lowering import hlo
from ...lowering.builder import Builder, current
from ...passes.rewriting import rewrite
from ..loading import parse

# What each of a jaxpr's symbolic sizes stands for: a named size, or later a number.
Sizes: TypeAlias = Mapping[str, int]

_SCOPE = jax.export.SymbolicScope()  # Sizes of two scopes cannot be compared.
_PYTHON_CALL = re.compile(r"custom_call @xla\w*_python_\w*callback")
_JAX_ERRORS = (
    *(TypeError, ValueError, IndexError, NotImplementedError),
    *(InconclusiveDimensionOperation, jax.errors.UnexpectedTracerError),
)


@contextlib.contextmanager
def reporting_jax_errors(subject: str) -> Iterator[None]:
    try:
        yield
    except _JAX_ERRORS as failure:
        cause = str(failure).strip().partition("\n")[0]
        error = Error(f"{subject} failed in JAX: {cause}")
        error.has_subject = True
        raise error from failure


def is_x64() -> bool:
    """Whether JAX now keeps 64-bit types."""
    return bool(jax.dtypes.canonicalize_dtype(float) == dtypes.F64)


def is_key(array: Any) -> bool:
    """Whether it holds JAX's typed random keys, which gradc holds as their bits."""
    return bool(jax.numpy.issubdtype(array.dtype, jax.dtypes.prng_key))


def abstract(type: TensorType) -> jax.ShapeDtypeStruct:
    symbols = {name: _symbol(name) for name in names_in(type.shape)}
    return jax.ShapeDtypeStruct(substituted(type.shape, symbols), type.dtype)


def _symbol(name: str) -> Any:
    return jax.export.symbolic_shape(name, scope=_SCOPE)[0]


def contents(constant: Any, aval: Any) -> Array:
    """A jaxpr's constant or literal as an array."""
    if isinstance(constant, jax.core.Tracer):
        cause = "the JAX function, or a custom rule in it, closes over a traced array"
        raise Error(f"{cause}; pass that as an argument")
    if is_key(aval):
        with jax.ensure_compile_time_eval():
            return np.asarray(jax.random.key_data(constant))
    if aval.dtype == jax.dtypes.float0:  # An integer's tangent, which JAX lowers to booleans.
        return np.zeros(aval.shape, dtypes.BOOL)
    if not dtypes.is_supported(np.dtype(aval.dtype)):
        raise UnsupportedError(f"a constant has dtype {aval.dtype}, which is not supported")
    return np.array(constant, aval.dtype)


def lowered(
    function: Callable[..., Any],
    arguments: Sequence[jax.ShapeDtypeStruct],
    types: Sequence[TensorType],
    sizes: Sizes,
) -> Function:
    """Reads the StableHLO that JAX writes for the function. `types` are gradc's for `arguments`.

    Nobody sees that text, so ops and errors get no location in it, and take the user's line.
    """
    # An export learns its symbolic sizes from its arguments, so each size gets one of its own.
    witnesses = [jax.ShapeDtypeStruct((_symbol(name),), bool) for name in sizes]
    jitted = jax.jit(lambda _, *arrays: function(*arrays), keep_unused=True)
    if sizes:
        text = jax.export.export(jitted)(witnesses, *arguments).mlir_module()
    else:
        text = jitted.lower(witnesses, *arguments).as_text()
    if _PYTHON_CALL.search(text):
        raise UnsupportedError("a compiled module cannot call Python, as this callback does")
    with Builder() as builder:
        stand_ins = [hlo.full((size,), False, dtypes.BOOL) for size in sizes.values()]
        operands = [*stand_ins, *(builder.parameter(type) for type in types)]
        try:
            module = parse(text, {f"arg{index}": x.type for index, x in enumerate(operands)})
        except Error as error:
            error.diagnostics = (replace(error.diagnostics[0], location=NOWHERE),)
            raise
        return rewrite(builder.finish(builder.inline(module.main, operands)), _forget_location)


def _forget_location(op: Op, operands: Sequence[Value]) -> None:
    current().location = NOWHERE
