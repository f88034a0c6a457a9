"""The layers that users write by name. Each becomes the fused op that recognition would find."""

from __future__ import annotations

import math

import ml_dtypes

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Value, call
from ...compiler.signatures import Declaration, declare_signature
from ...compiler.sizes import is_symbolic
from .. import hlo, ops
from ..registry import legalizes
from ..shapes import broadcast_shapes, require_rank, require_shape
from ..traits import EXPANDS
from .attention import Scoring, Step, scores_shape

LAYER = Declaration(["y"], "f16 bf16 f32 f64")


@legalizes("Gelu", signature=LAYER, derivative=EXPANDS)
def gelu(x: Value, *, approximate: bool = False) -> Value:
    """`x` times the normal distribution at `x`; with `approximate`, the form with tanh."""
    return call("gradc.gelu", x, approximate=approximate)[0]


@legalizes("LayerNorm", signature=LAYER, derivative=EXPANDS)
def layer_norm(x: Value, scale: Value, offset: Value, *, epsilon: float = 1e-5) -> Value:
    """Normalizes the last axis to a mean of 0 and a variance of 1, then scales and shifts it."""
    require_shape(scale, "scale", x.shape[-1:])
    require_shape(offset, "offset", x.shape[-1:])
    return call("gradc.layer_norm", x, scale, offset, epsilon=epsilon, is_centered=True)[0]


@legalizes("RmsNorm", signature=LAYER, derivative=EXPANDS)
def rms_norm(x: Value, scale: Value, *, epsilon: float = 1e-6) -> Value:
    """Divides the last axis by its root mean square, then scales it."""
    require_shape(scale, "scale", x.shape[-1:])
    offset = hlo.zeros_like(scale)
    return call("gradc.layer_norm", x, scale, offset, epsilon=epsilon, is_centered=False)[0]


@legalizes("Attention", signature=LAYER, derivative=EXPANDS)
def attention(
    q: Value,
    k: Value,
    v: Value,
    mask: Value | None = None,
    *,
    causal: bool = False,
    scale: float = 0.0,
) -> Value:
    """Attention over [batch, length, heads, depth]. A `scale` of 0 means 1 / sqrt(depth).

    `mask` broadcasts to [batch, heads, queries, keys]. It keeps the scores where it is true, or is
    added to them if it is not boolean. `k` and `v` may have fewer heads, each for a group.
    """
    for name, operand in {"q": q, "k": k, "v": v}.items():
        require_rank(operand, name, 4)
    if not scale and is_symbolic(q.shape[3]):
        raise Error(f"needs a scale, since the depth of {q.type} is not a number")
    k, v = (_repeated_heads(x, q.shape[2]) for x in (k, v))
    steps = [Step("scale", scale or 1 / math.sqrt(q.shape[3] or 1))]
    if mask is not None:
        steps.append(_masking(mask, q, k))
    if causal:
        steps.append(Step("causal_mask", -math.inf))
    scoring = Scoring(steps)
    return call("gradc.attention", q, k, v, *scoring.tensors, **scoring.attrs)[0]


def _repeated_heads(x: Value, heads: int) -> Value:
    batch, length, own_heads, depth = x.shape
    if own_heads == heads:
        return x
    if own_heads == 0 or heads % own_heads:
        raise Error(f"cannot share the {own_heads} heads of {x.type} among {heads}")
    grouped = (batch, length, own_heads, heads // own_heads, depth)
    return hlo.reshape(
        hlo.broadcast_to(hlo.expand_dims(x, 3), grouped), (batch, length, heads, depth)
    )


def _masking(mask: Value, q: Value, k: Value) -> Step:
    scores = scores_shape(q, k)
    if mask.dtype not in (dtypes.BOOL, q.dtype) or broadcast_shapes(mask.shape, scores) != scores:
        kinds = f"bool or {dtypes.name_of(q.dtype)}"
        raise Error(f"needs a mask of {kinds} that broadcasts to {list(scores)}, not {mask.type}")
    mask = hlo.expand_dims(mask, *range(4 - mask.rank))
    if mask.dtype != dtypes.BOOL:
        return Step("add", tensor=mask)
    # A finite score keeps a query that sees no key, such as one of padding, from being NaN.
    return Step("mask", float(ml_dtypes.finfo(q.dtype).min) / 2, tensor=mask)


@legalizes("gradc.dropout", derivative=EXPANDS)
def dropout(x: Value, seed: Value, *, rate: float) -> Value:
    if not dtypes.is_float(x.dtype) or not 0 <= rate < 1:
        raise Error(f"needs real numbers and a rate in [0, 1), not {x.type} and {rate:g}")
    draws = ops.StatelessRandomUniform(hlo.sizes(x.shape), seed, dtype=dtypes.F32)
    return ops.SelectV2(draws >= rate, x / (1 - rate), 0)


def _stateful_dropout(x: Value, *, rate: float = 0.5) -> None:
    """Zeroes each element with the probability `rate`, and scales the others to keep the mean."""


# Like the other stateful random ops, it is given its seed as a graph is imported or traced.
declare_signature("Dropout", LAYER, _stateful_dropout)
