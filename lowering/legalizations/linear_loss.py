"""A dense layer and the softmax cross-entropy of its logits, as one op, and its gradient op.

A target can then work on a few rows at a time, and never hold all the logits.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.ir import Value
from .. import hlo, ops
from ..registry import legalizes
from ..shapes import require_shape
from ..traits import EXPANDS, FUSED


def _losses_and_slopes(
    x: Value, weights: Value, bias: Value, labels: Value, transposed: bool
) -> Sequence[Value]:
    logits = ops.BiasAdd(ops.MatMul(x, weights, transpose_b=transposed), bias)
    return ops.SparseSoftmaxCrossEntropyWithLogits(logits, labels)


@legalizes("gradc.linear_loss", traits=[FUSED])
def linear_loss(x: Value, weights: Value, bias: Value, labels: Value, *, transposed: bool) -> Value:
    """Gives a loss for each row. `transposed` weights have a row for each class."""
    return _losses_and_slopes(x, weights, bias, labels, transposed)[0]


@legalizes("gradc.linear_loss_grad", derivative=EXPANDS, traits=[FUSED])
def linear_loss_grad(
    dlosses: Value, x: Value, weights: Value, bias: Value, labels: Value, *, transposed: bool
) -> Sequence[Value]:
    """Gives the losses too, and then the gradients for `x`, the weights and the bias."""
    losses, slopes = _losses_and_slopes(x, weights, bias, labels, transposed)
    require_shape(dlosses, "dlosses", losses.shape)
    # Each row's factor goes on the small operands, and not on the slopes.
    factors = hlo.expand_dims(dlosses, 1)
    dx = factors * ops.MatMul(slopes, weights, transpose_b=not transposed)
    pair = (slopes, factors * x) if transposed else (factors * x, slopes)
    dbias = hlo.reduce_sum(factors * slopes, [0])
    return [losses, dx, ops.MatMul(*pair, transpose_a=True), dbias]
