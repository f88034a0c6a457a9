"""Replaces an op whose operands are all constants by its result."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..compiler.dtypes import Array
from ..compiler.ir import Function, Op, Value
from ..compiler.types import is_splat
from ..lowering import traits
from ..lowering.builder import constant
from ..lowering.folding import known
from .rewriting import rewrite

# A result up to this size is worth writing out. A larger one must replace as many elements.
_SMALL = 64


def fold_constants(function: Function) -> Function:
    return rewrite(function, _fold)


def _stored_size(value: Value) -> int:
    """How many elements the constant behind the value holds, or 0."""
    op = value.op
    if op is not None and op.name == "stablehlo.broadcast_in_dim":
        op = op.operands[0].op
    return op.result.size if op is not None and op.name == "Const" else 0


def _as_splat_if_uniform(array: Array) -> Array:
    if (
        array.size > 1
        and array.tobytes() == (first := array.reshape(-1)[:1]).tobytes() * array.size
    ):
        return np.broadcast_to(first[0], array.shape)
    return array


def _fold(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
    # A broadcast of a constant is already the smallest way to write it.
    if op.name in traits.FREE:
        return None
    arrays = []
    for result in op.results:
        if (array := known(result)) is None:
            return None
        arrays.append(_as_splat_if_uniform(array))
    stored = sum(map(_stored_size, operands))
    if sum(1 if is_splat(array) else array.size for array in arrays) > max(stored, _SMALL):
        return None
    return [constant(array) for array in arrays]
