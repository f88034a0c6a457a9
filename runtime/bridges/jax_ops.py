"""`from_jax`: a JAX function as a builder, which appends the ops that its jaxpr stands for."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import jax
from jax.extend import source_info_util

from ...compiler.errors import Error
from ...compiler.ir import ACTIVE_MAKER, Function, Value
from ...compiler.sizes import named, names_in
from ...compiler.types import TensorType
from ...frontends.jaxpr.reader import inline_jaxpr
from ...frontends.jaxpr.staging import abstract, is_x64, reporting_jax_errors
from ...frontends.python.builders import constant
from ...lowering import ops
from ...lowering.builder import Builder, current, same_dtype
from ...lowering.expansions import frozen
from ..eager import Eager

_MOST_TRACES = 256  # Of one function.
source_info_util.register_exclusion(__file__)  # An equation's place is in the user's code.


def from_jax(function: Callable[..., Any]) -> Callable[..., Any]:
    """A JAX function on arrays as one on values, for `register_op`, a trace or a tape.

    Its keyword-only parameters are attributes. It returns an array or a sequence of them. Given a
    dict of values, or another pytree that is no plain list, it keeps its result's structure too.
    """
    if not callable(function):
        raise Error(f"from_jax needs a function, not {function!r:.60}")
    read = functools.lru_cache(maxsize=_MOST_TRACES)(functools.partial(_read, function))

    @functools.wraps(function, updated=())
    def build(*operands: Any, **attrs: Any) -> Any:
        maker = ACTIVE_MAKER.get(None) or Eager()
        settings = _settings(attrs)
        structure: Any = None

        def inline() -> Sequence[Value]:
            nonlocal structure
            values, arguments = jax.tree.flatten(_as_values(maker, operands))
            types = tuple(value.type for value in values)
            body, structure = read(arguments, types, settings, is_x64())
            return current().inline(body, values)

        results = maker.together(inline) if isinstance(maker, Eager) else inline()
        if not all(map(_is_operand, operands)):
            return jax.tree.unflatten(structure, results)
        return results[0] if len(results) == 1 else tuple(results)

    return build


def _settings(attrs: Mapping[str, Any]) -> tuple[tuple[str, Any, Any], ...]:
    """The attributes as a key. Each has its type beside it, since 1, 1.0 and True are equal."""
    for key, value in attrs.items():
        if isinstance(value, Value) or not isinstance(frozen(value), Hashable):
            raise Error(f"the keyword {key!r} is a static attribute; pass tensors by position")
    return tuple((key, type(value), frozen(value)) for key, value in attrs.items())


def _is_operand(argument: Any) -> bool:
    """Whether it stands for one tensor. As for any op, a list is that tensor's rows."""
    if isinstance(argument, list | tuple):
        return all(map(_is_operand, argument))
    return bool(jax.tree_util.all_leaves([argument]))


def _as_values(maker: object, arguments: Sequence[Any]) -> list[Any]:
    """The arguments with a value for each operand, and for each leaf of the others."""

    def localized(operand: Any) -> Any:
        return maker.localized(operand) if isinstance(maker, Eager) else operand

    def leaf_value(leaf: Any) -> Value:
        leaf = localized(leaf)
        return leaf if isinstance(leaf, Value) else constant(leaf)

    values = iter(same_dtype([current().packed(localized(x)) for x in arguments if _is_operand(x)]))
    return [next(values) if _is_operand(x) else jax.tree.map(leaf_value, x) for x in arguments]


def _read(
    function: Callable[..., Any],
    arguments: Any,
    types: Sequence[TensorType],
    settings: Sequence[tuple[str, type, Any]],
    has_x64: bool,
) -> tuple[Function, Any]:
    """The function in gradc's ops, on the leaves of its arguments; and its result's structure."""
    call = functools.partial(function, **{key: value for key, _, value in settings})
    is_wide = any(jax.dtypes.canonicalize_dtype(type.dtype) != type.dtype for type in types)
    sizes = {name: named(name) for name in names_in([type.shape for type in types])}
    with jax.enable_x64(has_x64 or is_wide), Builder() as builder:
        with reporting_jax_errors(getattr(function, "__name__", "the function")):
            examples = jax.tree.unflatten(arguments, map(abstract, types))
            jaxpr, returned = jax.make_jaxpr(call, return_shape=True)(*examples)
        results = inline_jaxpr(jaxpr, [builder.parameter(type) for type in types], sizes)
        # A derivative must tell a result from the operand that it may be.
        return builder.finish(list(map(ops.Identity, results))), jax.tree.structure(returned)
