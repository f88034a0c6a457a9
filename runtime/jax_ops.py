"""`from_jax`: a JAX function as a builder. Its StableHLO is read in, and JAX gives its gradient.

Differentiating the StableHLO would lose `stop_gradient` and the function's custom rules.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from ..autodiff.derivatives import Cotangents, reverse_rule
from ..autodiff.reverse_mode import or_zeros
from ..compiler import dtypes
from ..compiler.errors import Error
from ..compiler.ir import ACTIVE_MAKER, Op, Operand, Value, call
from ..extending import finished_expansion
from ..frontends.loading import parse
from ..lowering.builder import current
from ..lowering.expansions import frozen
from ..lowering.registry import legalizes
from .eager import Eager

_OP = "gradc.jax"
_functions: dict[str, Callable[..., Any]] = {}  # By name, so that a printed graph can show it.
_numbers = itertools.count()


def from_jax(function: Callable[..., Any]) -> Callable[..., Any]:
    """A JAX function on arrays as one on values, for `register_op`, a trace or a tape.

    Its keyword-only parameters are attributes. It returns an array or a sequence of them.
    """

    @functools.cache
    def name_with(attrs: tuple[tuple[str, Any], ...]) -> str:
        name = f"{getattr(function, '__name__', 'function')}#{next(_numbers)}"
        _functions[name] = functools.partial(function, **dict(attrs))
        return name

    @functools.wraps(function)
    def build(*operands: Operand, **attrs: Any) -> Value | Sequence[Value]:
        name = name_with(tuple((key, frozen(value)) for key, value in attrs.items()))
        maker = ACTIVE_MAKER.get(None) or Eager()
        results = maker.call(_OP, operands, {"function": name})
        return results[0] if len(results) == 1 else results

    return build


@legalizes(_OP)
def _read_in(*operands: Value, function: str) -> Sequence[Value]:
    types = [jax.ShapeDtypeStruct(operand.shape, operand.dtype) for operand in operands]
    is_wide = any(
        jax.dtypes.canonicalize_dtype(operand.dtype) != operand.dtype for operand in operands
    )
    try:
        with jax.enable_x64(is_wide or jax.dtypes.canonicalize_dtype(float) == dtypes.F64):
            text = jax.jit(_functions[function], keep_unused=True).lower(*types).as_text()
    except (TypeError, ValueError, NotImplementedError) as error:
        raise Error(f"failed in JAX: {str(error).splitlines()[0]}") from error
    return finished_expansion(current().inline(parse(text).main, operands))


@reverse_rule(_OP)
def _pull_back_in_jax(op: Op, *dys: Value | None) -> Cotangents:
    name, count = op.attrs["function"], len(op.operands)
    wrt = [index for index, x in enumerate(op.operands) if dtypes.is_inexact(x.dtype)]

    def backward(*arrays: Any) -> list[Any]:
        def forward(*varied: Any) -> list[Any]:
            chosen = dict(zip(wrt, varied, strict=True))
            ys = _functions[name](*(chosen.get(index, arrays[index]) for index in range(count)))
            return [y for y in jax.tree.leaves(ys) if jnp.issubdtype(y.dtype, jnp.inexact)]

        pull_back = jax.vjp(forward, *(arrays[index] for index in wrt))[1]
        # JAX transposes, where gradc takes the adjoint.
        return [jnp.conj(dx) for dx in pull_back([jnp.conj(dy) for dy in arrays[count:]])]

    derived = f"vjp({name}, {count}, {wrt})"
    _functions.setdefault(derived, backward)
    pairs = zip(dys, op.results, strict=True)
    seeds = [or_zeros(dy, y) for dy, y in pairs if dtypes.is_inexact(y.dtype)]
    cotangents = dict(zip(wrt, call(_OP, *op.operands, *seeds, function=derived), strict=True))
    return [cotangents.get(index) for index in range(count)]
