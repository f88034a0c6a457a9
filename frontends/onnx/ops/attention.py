"""Attention and rotary embeddings. Attention is spelled as the `recognize` pass looks for it."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.errors import Error
from ....compiler.ir import Value
from ....compiler.sizes import may_ascend
from ....lowering import hlo, ops
from ....lowering.shapes import require_rank, require_shape
from ....lowering.shortcuts import broadcast_to, cast, reshape, transpose
from ..converters import OnnxOp, converts
from ..tensors import dtype_of
from .common import divided_evenly, repeated, require_broadcast, require_choice
from .layout import padded

_SWAP_HEADS = (0, 2, 1, 3)


def split_heads(x: Value, heads: int | None) -> Value:
    """Lays out a tensor as [batch, heads, length, depth], if it is [batch, length, features]."""
    require_rank(x, "input", 3, 4)
    if x.rank == 4:
        return x
    if not heads:
        raise Error(f"needs a number of heads to divide {x.type} among")
    depth = divided_evenly(x.shape[2], heads, "features")
    return transpose(reshape(x, (*x.shape[:2], heads, depth)), _SWAP_HEADS)


def merge_heads(x: Value) -> Value:
    batch, heads, length, depth = x.shape
    return reshape(transpose(x, _SWAP_HEADS), (batch, length, heads * depth))


def after_past(past: Value | None, x: Value) -> Value:
    return x if past is None else ops.ConcatV2([past, x], 2)


def _for_each_head(x: Value, heads: int) -> Value:
    """Repeats the keys or the values that a group of query heads shares."""
    return repeated(x, 1, divided_evenly(heads, x.shape[1], "query heads"))


def scaled_products(q: Value, k: Value, scale: float | None) -> Value:
    """The scores, [batch, heads, queries, keys], before any mask."""
    scale = 1 / math.sqrt(q.shape[3] or 1) if scale is None else scale
    k = _for_each_head(k, q.shape[1])
    if dtypes.accumulator(q.dtype) != q.dtype:  # A product that is not scaled may overflow.
        return ops.BatchMatMulV2(q * scale, k, adj_y=True)
    return ops.BatchMatMulV2(q, k, adj_y=True) * scale


def weighted_values(weights: Value, v: Value) -> Value:
    return ops.BatchMatMulV2(weights, _for_each_head(v, weights.shape[1]))


def distances_ahead(scores: Value, first_query: Value | int) -> Value:
    """How far each key lies ahead of each query, if the queries start at this key."""
    queries, keys = (hlo.iota(dtypes.I32, scores.shape[2:], axis) for axis in (0, 1))
    start = first_query if isinstance(first_query, Value) else hlo.sizes(first_query)
    return keys - queries - start


def _bias(scores: Value, mask: Value | None, conditions: list[Value], pads_mask: bool) -> Value:
    """What to add to the scores: the mask, and minus infinity where a condition hides a key."""
    bias = hlo.constant(0, scores.dtype)
    if mask is not None:
        require_rank(mask, "attn_mask", 1, 4)
        if mask.dtype == dtypes.BOOL:
            mask = ops.SelectV2(mask, bias, -math.inf)
        bias, given, keys = cast(mask, scores.dtype), mask.shape[-1], scores.shape[-1]
        if (pads_mask or given != 1) and may_ascend(given, keys):
            bias = padded(bias, [0], [keys - given], -math.inf)
        require_broadcast(bias, "attn_mask", scores.shape)
    if conditions:
        bias = ops.SelectV2(functools.reduce(ops.LogicalAnd, conditions), bias, -math.inf)
    return bias


@converts("Attention")
def attention(
    query: Value,
    key: Value,
    value: Value,
    mask: Value | None,
    past_key: Value | None,
    past_value: Value | None,
    key_counts: Value | None,
    *,
    is_causal: bool,
    softcap: float,
    qk_matmul_output_mode: int,
    q_num_heads: int | None = None,
    kv_num_heads: int | None = None,
    scale: float | None = None,
    softmax_precision: int | None = None,
    left_window_size: int = -1,
    right_window_size: int = -1,
    op: OnnxOp,
) -> Sequence[Value]:
    """Gives the result, the keys and values so far, and the scores at the chosen stage."""
    require_choice("qk_matmul_output_mode", qk_matmul_output_mode, range(4))
    if (past_key is None) != (past_value is None) or None not in (past_key, key_counts):
        raise Error("needs past_key and past_value together, and then no nonpad_kv_seqlen")
    q = split_heads(query, q_num_heads)
    k = after_past(past_key, split_heads(key, kv_num_heads))
    v = after_past(past_value, split_heads(value, kv_num_heads))
    products = scaled_products(q, k, scale)
    capped = softcap * ops.Tanh(products / softcap) if softcap > 0 else products

    first_query: Value | int = 0 if past_key is None else past_key.shape[2]
    conditions = []
    if key_counts is not None:
        require_shape(key_counts, "nonpad_kv_seqlen", q.shape[:1])
        counts = cast(key_counts, dtypes.I32)[:, None, None, None]
        first_query = counts - hlo.sizes(q.shape[2])
        conditions.append(hlo.iota(dtypes.I32, [k.shape[2]]) < counts)
    ahead = distances_ahead(products, first_query)
    if is_causal or right_window_size >= 0:
        conditions.append(ahead <= (0 if is_causal else right_window_size))
    if left_window_size >= 0:
        conditions.append(ahead >= -left_window_size)
    bias = _bias(products, mask, conditions, pads_mask=op.version > 23)

    # A query that sees no key gets zeros. It is shown them all, so that no gradient is NaN.
    scores, is_blind = capped + bias if conditions else capped, None
    if mask is not None or key_counts is not None or left_window_size >= 0:
        is_blind = ops.All(ops.Equal(bias, -math.inf), [-1], keep_dims=True)
        scores = capped + ops.SelectV2(is_blind, 0, bias)

    def zeroed_if_blind(rows: Value) -> Value:
        return rows if is_blind is None else ops.SelectV2(is_blind, 0, rows)

    precision = q.dtype if softmax_precision is None else dtype_of(softmax_precision)
    weights = cast(ops.Softmax(cast(scores, precision)), v.dtype)
    y = cast(zeroed_if_blind(weighted_values(weights, v)), q.dtype)
    results = [merge_heads(y) if query.rank == 3 else y, k, v]
    if not op.wants(3):
        return results
    stages = [products, capped, capped + bias, cast(zeroed_if_blind(weights), q.dtype)]
    return [*results, stages[qk_matmul_output_mode]]


def rotated(x: Value, cos: Value, sin: Value, is_interleaved: bool) -> Value:
    """Rotates pairs among the first features of each head. An angle is [batch, length, pair]."""
    require_rank(cos, "cos_cache", 3)
    require_shape(sin, "sin_cache", cos.shape)
    pairs, depth = cos.shape[2], x.shape[3]
    if not may_ascend(2 * pairs, depth):
        raise Error(f"cannot rotate {pairs} pairs of features in heads of {depth}")
    cos, sin = (broadcast_to(table[:, None], (*x.shape[:3], pairs)) for table in (cos, sin))
    if is_interleaved:
        real, imaginary = x[..., 0 : 2 * pairs : 2], x[..., 1 : 2 * pairs : 2]
    else:
        real, imaginary = x[..., :pairs], x[..., pairs : 2 * pairs]
    parts = [cos * real - sin * imaginary, sin * real + cos * imaginary]
    if is_interleaved:
        parts = [reshape(ops.Pack(parts, axis=-1), (*x.shape[:3], 2 * pairs))]
    if 2 * pairs != depth:
        parts.append(x[..., 2 * pairs :])
    return ops.ConcatV2(parts, -1) if len(parts) > 1 else parts[0]


@converts("RotaryEmbedding", frozen=["cos", "sin"])
def rotary_embedding(
    x: Value,
    cos: Value,
    sin: Value,
    positions: Value | None,
    *,
    interleaved: bool,
    rotary_embedding_dim: int,
    num_heads: int | None = None,
) -> Value:
    heads = split_heads(x, num_heads)
    if positions is not None:
        cos, sin = ops.GatherV2(cos, positions, 0), ops.GatherV2(sin, positions, 0)
    pairs = divided_evenly(rotary_embedding_dim or heads.shape[3], 2, "features")
    require_shape(cos, "cos_cache", (*cos.shape[:2], pairs))
    y = rotated(heads, cos, sin, interleaved)
    return merge_heads(y) if x.rank == 3 else y
