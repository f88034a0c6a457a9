"""`differentiable`: a JAX function that goes through gradc and back, for gradc's derivatives."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

import jax
import numpy as np
from jax.extend import source_info_util

from ...compiler.errors import Error
from ...compiler.module import anonymous_module
from ...frontends.jaxpr.reader import inline_jaxpr
from ...frontends.jaxpr.staging import is_key
from ...frontends.loading import type_of
from ...lowering.builder import Builder
from .jax_primitive import bind
from .programs import Program

P = ParamSpec("P")
R = TypeVar("R")
source_info_util.register_exclusion(__file__)  # An equation's place is in the user's code.


def differentiable(function: Callable[P, R]) -> Callable[P, R]:
    """The same JAX function, with derivatives that also pass through `lax.while_loop`.

    It is traced as by `jax.jit`, once for each structure and shape of its arguments. Only arrays
    are traced. Any other leaf, such as a Python number or a function, is static.
    """
    if not callable(function):
        raise Error(f"differentiable needs a function, not {function!r:.60}")

    @jax.jit
    def through_gradc(arguments: Any) -> Any:
        def call() -> Any:
            positional, named = _unwrapped(arguments)
            return _wrapped(function(*positional, **named))

        # The arguments are among what `call` closes over, so both get gradients alike.
        jaxpr, returned = jax.make_jaxpr(call, return_shape=True)()
        examples, structure = jax.tree.flatten(returned)
        results = _run(jaxpr, [_bits(array) for array in jaxpr.consts])
        return jax.tree.unflatten(structure, map(_typed_like, results, examples))

    @functools.wraps(function, updated=())
    def with_gradc(*positional: P.args, **named: P.kwargs) -> R:
        results: R = _unwrapped(through_gradc(_wrapped((positional, named))))
        return results

    return with_gradc


def _run(jaxpr: Any, arrays: list[Any]) -> list[Any]:
    """Runs a jaxpr as one primitive of gradc's, on the arrays that it closes over."""
    with Builder() as builder:
        constants = [builder.parameter(type_of("an argument", array)) for array in arrays]
        function = builder.finish(inline_jaxpr(jaxpr, [], {}, constants))
    # The gradient repeats the forward ops. XLA merges the two copies only if neither is tuned.
    program = Program(function, anonymous_module(function), tuned=False)
    return bind(program, arrays) if function.results else []


def _bits(array: Any) -> Any:
    if any(map(jax.export.is_symbolic_dim, array.shape)):
        raise Error("differentiable takes no symbolic size of JAX's; use from_jax with named sizes")
    return jax.random.key_data(array) if is_key(array) else array


def _typed_like(result: Any, example: Any) -> Any:
    if is_key(example):
        return jax.random.wrap_key_data(result, dtype=example.dtype)
    return np.zeros(example.shape, example.dtype) if example.dtype == jax.dtypes.float0 else result


@jax.tree_util.register_static
@dataclass(frozen=True)
class _Static:
    leaf: Any
    kind: type  # Since 1 and True are equal.


def _wrapped(tree: Any) -> Any:
    """The tree with its static leaves made part of its structure."""
    traced = jax.Array | np.ndarray | np.generic
    return jax.tree.map(lambda x: x if isinstance(x, traced) else _Static(x, type(x)), tree)


def _unwrapped(tree: Any) -> Any:
    def is_static(node: Any) -> bool:
        return isinstance(node, _Static)

    return jax.tree.map(lambda x: x.leaf if is_static(x) else x, tree, is_leaf=is_static)
