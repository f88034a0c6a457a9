"""The fused activations, products and normalizations that ONNX Runtime's optimizer leaves."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Unpack

from ....compiler import dtypes
from ....compiler.errors import Error
from ....compiler.ir import Value
from ....compiler.types import Ints
from ....lowering import hlo, ops
from ....lowering.shapes import ANY_RANK, require_rank, require_shape
from ....lowering.shortcuts import cast
from ..converters import OnnxOp, converts
from .activations import gelu, named_activations, swish
from .common import moved, require_broadcast
from .convolutions import conv
from .normalization import normalized, row_statistics
from .products import gemm, scaled
from .windows import Placement


def _plus(x: Value, term: Value | None, name: str) -> Value:
    if term is None:
        return x
    require_broadcast(term, name, x.shape)
    return x + term


@converts("com.microsoft.Gelu", "com.microsoft.BiasGelu", approximate="none")
@converts("com.microsoft.FastGelu", approximate="tanh")
def biased_gelu(x: Value, bias: Value | None, *, approximate: str) -> Value:
    return gelu(_plus(x, bias, "bias"), approximate=approximate)


@converts("com.microsoft.QuickGelu")
def quick_gelu(x: Value, *, alpha: float = 1.702) -> Value:
    return swish(x, alpha=alpha)


@converts("com.microsoft.BiasSplitGelu")
def split_gelu(x: Value, bias: Value) -> Value:
    values, gates = ops.Split(-1, _plus(x, bias, "bias"), num_split=2)
    return values * gelu(gates, approximate="none")


@converts("com.microsoft.GemmFastGelu")
def dense_gelu(x: Value, weights: Value, bias: Value | None) -> Value:
    return biased_gelu(x @ weights, bias, approximate="tanh")


@converts("com.microsoft.FusedMatMul")
def fused_matmul(
    a: Value,
    b: Value,
    *,
    alpha: float = 1.0,
    transA: bool = False,
    transB: bool = False,
    transBatchA: bool = False,
    transBatchB: bool = False,
) -> Value:
    def arranged(x: Value, has_rows_first: bool, is_transposed: bool) -> Value:
        x = moved(x, 0, -2) if has_rows_first else x
        return moved(x, -1, -2) if is_transposed and x.rank > 1 else x

    return scaled(arranged(a, transBatchA, transA) @ arranged(b, transBatchB, transB), alpha)


def _activated(x: Value, name: str, parameters: Sequence[float]) -> Value:
    if name == "Clip":
        if len(parameters) != 2:
            raise Error(f"needs two bounds to clip to, not {list(parameters)}")
        return ops.ClipByValue(x, *parameters)
    return named_activations([name], parameters[:1], parameters[1:])[0](x) if name else x


@converts("com.microsoft.FusedGemm")
def fused_gemm(
    a: Value,
    b: Value,
    c: Value | None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: bool = False,
    transB: bool = False,
    activation: str = "",
    activation_alpha: float | None = None,
    activation_beta: float | None = None,
) -> Value:
    y = gemm(a, b, c, alpha=alpha, beta=beta, transA=transA, transB=transB)
    parameters = [given for given in (activation_alpha, activation_beta) if given is not None]
    return _activated(y, activation, parameters)


@converts("com.microsoft.FusedConv")
def fused_conv(
    x: Value,
    weights: Value,
    bias: Value | None,
    residual: Value | None,
    *,
    activation: str = "",
    activation_params: Sequence[float] = (),
    group: int = 1,
    kernel_shape: Ints = (),
    **placement: Unpack[Placement],
) -> Value:
    y = conv(x, weights, bias, group=group, kernel_shape=kernel_shape, **placement)
    return _activated(_plus(y, residual, "Z"), activation, activation_params)


# ONNX Runtime registers this one in the default domain.
@converts(
    "SimplifiedLayerNormalization",
    "com.microsoft.SimplifiedLayerNormalization",
    ignores=["stash_type"],
)
def simplified_layer_norm(
    x: Value, scale: Value, *, axis: int = -1, epsilon: float = 1e-5, op: OnnxOp
) -> Sequence[Value]:
    y = normalized(x, axis, epsilon, scale, is_centered=False)
    return [y, row_statistics(x, axis, epsilon, is_centered=False)[1]] if op.wants(1) else [y]


@converts("com.microsoft.SkipLayerNormalization", is_centered=True)
def skip_layer_norm(
    x: Value,
    skip: Value,
    scale: Value,
    offset: Value | None,
    bias: Value | None,
    *,
    epsilon: float = 1e-12,
    is_centered: bool,
    op: OnnxOp,
) -> Sequence[Value | None]:
    """Normalizes a sum. Gives that, its mean and inverse deviation, and the sum."""
    require_rank(x, "input", 2, ANY_RANK)
    total = _plus(_plus(x, bias, "bias"), skip, "skip")
    y = normalized(total, -1, epsilon, scale, offset, is_centered)
    if op.wants(1) or op.wants(2):
        return [y, *row_statistics(total, -1, epsilon, is_centered), total]
    return [y, None, None, total]


@converts("com.microsoft.SkipSimplifiedLayerNormalization")
def skip_rms_norm(
    x: Value, skip: Value, scale: Value, bias: Value | None, *, epsilon: float = 1e-12, op: OnnxOp
) -> Sequence[Value | None]:
    return skip_layer_norm(x, skip, scale, None, bias, epsilon=epsilon, is_centered=False, op=op)


@converts("com.microsoft.EmbedLayerNormalization", ignores=["mask_index_type"])
def embed_and_normalize(
    words: Value,
    segments: Value | None,
    word_table: Value,
    position_table: Value,
    segment_table: Value | None,
    scale: Value,
    offset: Value,
    mask: Value | None,
    positions: Value | None,
    *,
    epsilon: float = 1e-12,
) -> Sequence[Value]:
    """Gives the normalized sum of the embeddings, each row's length by the mask, and the sum."""
    require_rank(words, "input_ids", 2)
    require_rank(word_table, "word_embedding", 2)
    if (segments is None) != (segment_table is None):
        raise Error("needs segment_ids and segment_embedding together")
    if positions is None:
        by_position = ops.Slice(position_table, [0, 0], hlo.sizes([words.shape[1], -1]))
    else:
        by_position = ops.GatherV2(position_table, positions, 0)
    total = _plus(ops.GatherV2(word_table, words, 0), by_position, "position_embedding")
    if segments is not None and segment_table is not None:
        total = _plus(total, ops.GatherV2(segment_table, segments, 0), "segment_embedding")
    lengths = hlo.full(words.shape[:1], 0, dtypes.I32)
    if mask is not None:
        require_shape(mask, "mask", words.shape)
        lengths = ops.Sum(cast(ops.Equal(mask, 1), dtypes.I32), [1])
    return [normalized(total, -1, epsilon, scale, offset), lengths, total]
