"""The losses of classifiers. The classes run along axis 1."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ....compiler import dtypes
from ....compiler.ir import Value
from ....lowering import ops
from ....lowering.shapes import ANY_RANK, require_rank, require_shape
from ....lowering.shortcuts import cast, reshape
from ..converters import OnnxOp, converts
from .common import as_matrix, moved, require_choice, widened


def _loss(
    row_losses: Callable[[Value, Value], Value],
    scores: Value,
    labels: Value,
    weights: Value | None,
    ignore_index: int | None,
    reduction: str,
) -> Value:
    """Weights and reduces `row_losses(rows, labels)`. An ignored label has no weight."""
    require_choice("reduction", reduction, ("none", "sum", "mean"))
    require_rank(scores, "scores", 2, ANY_RANK)
    require_shape(labels, "labels", (scores.shape[0], *scores.shape[2:]))
    rows, flat = as_matrix(moved(scores, 1, -1), labels.rank), reshape(labels, [labels.size])
    is_counted = (
        None if ignore_index is None else ops.NotEqual(cast(flat, dtypes.I64), ignore_index)
    )
    if is_counted is not None:
        flat = ops.SelectV2(is_counted, flat, 0)
    losses = widened(row_losses(rows, flat))
    shares = ops.OnesLike(losses)
    if weights is not None:
        require_shape(weights, "weights", scores.shape[1:2])
        shares = ops.GatherV2(widened(weights), flat, 0)
        losses = losses * shares
    if is_counted is not None:
        losses, shares = ops.SelectV2(is_counted, losses, 0), ops.SelectV2(is_counted, shares, 0)
    if reduction == "none":
        return cast(reshape(losses, labels.shape), scores.dtype)
    total = ops.Sum(losses, [0])
    return cast(total if reduction == "sum" else total / ops.Sum(shares, [0]), scores.dtype)


def _negated_picks(rows: Value, labels: Value) -> Value:
    return -ops.GatherV2(rows, labels, 1, batch_dims=1)


def _cross_entropies(rows: Value, labels: Value) -> Value:
    return ops.SparseSoftmaxCrossEntropyWithLogits(rows, labels)[0]


@converts("NegativeLogLikelihoodLoss", frozen=["weights"])
def negative_log_likelihood(
    log_probabilities: Value,
    labels: Value,
    weights: Value | None,
    *,
    reduction: str,
    ignore_index: int | None = None,
) -> Value:
    return _loss(_negated_picks, log_probabilities, labels, weights, ignore_index, reduction)


@converts("SoftmaxCrossEntropyLoss", frozen=["weights"])
def cross_entropy(
    scores: Value,
    labels: Value,
    weights: Value | None,
    *,
    reduction: str,
    ignore_index: int | None = None,
    op: OnnxOp,
) -> Sequence[Value]:
    loss = _loss(_cross_entropies, scores, labels, weights, ignore_index, reduction)
    return [loss, moved(ops.LogSoftmax(moved(scores, 1, -1)), -1, 1)] if op.wants(1) else [loss]
