"""The attention and rotary embedding ops that ONNX Runtime's optimizer leaves."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypedDict, Unpack

from ....compiler import dtypes
from ....compiler.errors import Error, UnsupportedError
from ....compiler.ir import Value
from ....compiler.types import Ints
from ....lowering import hlo, ops
from ....lowering.shapes import require_rank, require_shape
from ....lowering.shortcuts import cast, reshape
from ..converters import converts
from .attention import (
    after_past,
    distances_ahead,
    merge_heads,
    rotated,
    scaled_products,
    split_heads,
    weighted_values,
)
from .common import divided_evenly, moved, require_broadcast, scalar


class Scoring(TypedDict, total=False):
    """The attributes that say how products become weights."""

    mask_filter_value: float
    scale: float
    unidirectional: bool


def _visible_keys(mask: Value, scores: Value) -> Value:
    """Reads a mask: flags for the keys, or each row's end, or the ends and then the starts."""
    batch, _, queries, keys = scores.shape
    if mask.rank in (2, 3):
        require_broadcast(mask, "mask", (batch, keys) if mask.rank == 2 else (batch, queries, keys))
        return (mask[:, None, None] if mask.rank == 2 else mask[:, None]) > 0
    if mask.shape not in ((batch,), (2 * batch,)):
        raise UnsupportedError(f"is not supported with a mask of type {mask.type}")
    ends, *starts = reshape(cast(mask, dtypes.I32), (mask.size // batch, batch, 1, 1, 1))
    places = hlo.iota(dtypes.I32, [keys])
    return (places < ends) & (places >= starts[0]) if starts else places < ends


def _attend(
    heads: Sequence[Value],
    pasts: Sequence[Value | None],
    mask: Value | None,
    bias: Value | None,
    scoring: Scoring,
) -> Sequence[Value]:
    """Gives the result, and the keys and the values so far."""
    q, new_keys, new_values = heads
    k, v = after_past(pasts[0], new_keys), after_past(pasts[1], new_values)
    scores = scaled_products(q, k, scoring.get("scale") or None)
    if bias is not None:
        require_broadcast(bias, "attention_bias", scores.shape)
        scores = scores + bias
    if mask is not None:
        penalty = hlo.constant(scoring.get("mask_filter_value", -10000.0), scores.dtype)
        scores = scores + ops.SelectV2(_visible_keys(mask, scores), 0, penalty)
    if scoring.get("unidirectional") and q.shape[2] != 1:
        ahead = distances_ahead(scores, k.shape[2] - new_keys.shape[2])
        scores = ops.SelectV2(ahead <= 0, scores, -math.inf)
    return [merge_heads(weighted_values(ops.Softmax(scores), v)), k, v]


@converts("com.microsoft.Attention")
def self_attention(
    x: Value,
    weights: Value,
    bias: Value | None,
    mask: Value | None,
    past: Value | None,
    attention_bias: Value | None,
    *,
    num_heads: int,
    qkv_hidden_sizes: Ints = (),
    do_rotary: bool = False,
    past_present_share_buffer: bool = False,
    **scoring: Unpack[Scoring],
) -> Sequence[Value]:
    """Projects `x` to queries, keys and values, and attends. A cache stacks keys and values."""
    if do_rotary or past_present_share_buffer:
        raise UnsupportedError("is not supported with do_rotary or past_present_share_buffer")
    require_rank(x, "input", 3)
    require_rank(weights, "weights", 2)
    widths = qkv_hidden_sizes or [divided_evenly(weights.shape[1], 3, "columns")] * 3
    projected = x @ weights
    if bias is not None:
        require_shape(bias, "bias", weights.shape[1:])
        projected = projected + bias
    parts = ops.SplitV(projected, hlo.sizes(widths), 2, num_split=3)
    pasts = [None, None] if past is None else ops.Unpack(past, num=2)
    y, k, v = _attend(
        [split_heads(part, num_heads) for part in parts], pasts, mask, attention_bias, scoring
    )
    return [y, ops.Pack([k, v])] if k.shape == v.shape else [y]


def _unpacked(packed: Value, count: int) -> list[Value]:
    """Separates the tensors in [batch, length, heads, count, depth]."""
    require_rank(packed, "packed input", 5)
    return [merge_heads(moved(part, 2, 1)) for part in ops.Unpack(packed, axis=3, num=count)]


@converts("com.microsoft.MultiHeadAttention")
def multi_head_attention(
    query: Value,
    key: Value | None,
    value: Value | None,
    bias: Value | None,
    mask: Value | None,
    attention_bias: Value | None,
    past_key: Value | None,
    past_value: Value | None,
    *,
    num_heads: int,
    **scoring: Unpack[Scoring],
) -> Sequence[Value]:
    if key is None:
        parts = _unpacked(query, 3)
    else:
        parts = [query, *(_unpacked(key, 2) if value is None else [key, value])]
    heads = [split_heads(part, num_heads) for part in parts]
    if bias is not None:
        widths = [num_heads * part.shape[3] for part in heads]
        require_shape(bias, "bias", [sum(widths)])
        for index, own in enumerate(hlo.split(bias, 0, widths)):
            if parts[index].rank == 3:  # Keys and values in heads are a cache, and have theirs.
                heads[index] = split_heads(parts[index] + own, num_heads)
    return _attend(heads, [past_key, past_value], mask, attention_bias, scoring)


@converts("com.microsoft.RotaryEmbedding", frozen=["cos", "sin"])
def rotary_embedding(
    x: Value,
    positions: Value,
    cos: Value,
    sin: Value,
    *,
    interleaved: bool = False,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
    scale: float = 1.0,
    is_packed_batching: bool = False,
) -> Value:
    """Rotates by each token's position. A single position is that of the first token."""
    if scale != 1 or is_packed_batching:
        raise UnsupportedError("is not supported with a scale or with is_packed_batching")
    require_rank(x, "input", 3, 4)
    require_rank(cos, "cos_cache", 2)
    if rotary_embedding_dim not in (0, 2 * cos.shape[1]):
        raise Error(f"cannot rotate {rotary_embedding_dim} features by a table of {cos.type}")
    if x.rank == 3 and not num_heads:
        num_heads = divided_evenly(x.shape[2], 2 * cos.shape[1], "features")
    heads = split_heads(x, num_heads)
    if positions.rank < 2:
        positions = scalar(positions) + hlo.iota(positions.dtype, (1, heads.shape[2]), 1)
    y = rotated(
        heads, ops.GatherV2(cos, positions, 0), ops.GatherV2(sin, positions, 0), interleaved
    )
    return merge_heads(y) if x.rank == 3 else y
