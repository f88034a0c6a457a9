"""Attention and its gradient as kernels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ....compiler import dtypes
from ....compiler.ir import Value
from ....compiler.types import Ints
from ... import hlo
from ...legalizations.attention import STEP_KINDS, Scoring, scores_shape, summed_like
from ...primitives.kernel import call_kernel
from ...registry import tunes
from .products import strides_of


def _call(
    name: str, operands: Sequence[Value], scoring: Scoring, wanted: Ints, *shapes: Ints
) -> Sequence[Value]:
    """Calls a kernel on the operands and the steps' tensors, with results for those wanted."""
    (q, k, v), operands = operands[:3], list(operands)
    batch, heads, queries, keys = scores_shape(q, k)
    settings = [batch, heads, queries, keys, q.shape[-1], v.shape[-1]]
    settings += [scoring.zeroes_nan, len(scoring.steps)]
    for index, step in enumerate(scoring.steps):
        settings += [STEP_KINDS.index(step.kind), step.horizon, len(operands)]
        strides = [0, 0, 0]
        if step.tensor is not None:
            tensor = hlo.broadcast_to(step.tensor, (*step.tensor.shape[:-1], keys))
            pairs = zip(tensor.shape[:-1], strides_of(tensor.shape), strict=False)
            strides = [0 if size == 1 else stride for size, stride in pairs]
            operands.append(tensor)
        settings += [*strides, 3 + wanted.index(index) if index in wanted else 0]
    numbers = tuple(step.number for step in scoring.steps)
    return call_kernel(name, operands, settings, *shapes, numbers=numbers)


@tunes("native", "gradc.attention")
def attention(q: Value, k: Value, v: Value, *tensors: Value, **attrs: Any) -> Sequence[Value]:
    if q.dtype != dtypes.F32:
        return []
    shape = (*q.shape[:-1], v.shape[-1])
    return _call("attention", [q, k, v], Scoring.of(tensors, **attrs), (), shape)


@tunes("native", "gradc.attention_grad")
def attention_grad(
    dy: Value, q: Value, k: Value, v: Value, *tensors: Value, wanted: Ints, **attrs: Any
) -> Sequence[Value]:
    if q.dtype != dtypes.F32:
        return []
    scoring = Scoring.of(tensors, **attrs)
    shapes = [q.shape, k.shape, v.shape, *[scores_shape(q, k)] * len(wanted)]
    dq, dk, dv, *dscores = _call("attention_gradient", [q, k, v, dy], scoring, wanted, *shapes)
    return [dq, dk, dv, *map(summed_like, dscores, scoring.biases(wanted))]
