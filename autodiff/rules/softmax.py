"""Derivatives of softmax and the cross-entropy losses."""

from __future__ import annotations

from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ...lowering.shortcuts import broadcast_to
from ..derivatives import Cotangents, reverse_rule
from .common import total


def _row_sums(x: Value) -> Value:
    return ops.Sum(x, [-1], keep_dims=True)


def _as_column(vector: Value) -> Value:
    return ops.Reshape(vector, hlo.sizes([*vector.shape, 1]))


def _through_softmax(probabilities: Value, dy: Value) -> Value:
    return (dy - _row_sums(dy * probabilities)) * probabilities


@reverse_rule("Softmax")
def softmax_grad(op: Op, dy: Value) -> Cotangents:
    return [_through_softmax(op.result, dy)]


@reverse_rule("LogSoftmax")
def log_softmax_grad(op: Op, dy: Value) -> Cotangents:
    return [dy - _row_sums(dy) * ops.Exp(op.result)]


@reverse_rule("SoftmaxCrossEntropyWithLogits", broadcasts=True)
def cross_entropy_grad(op: Op, dloss: Value | None, dbackprop: Value | None) -> Cotangents:
    backprop = op.results[1]
    logits, labels = (broadcast_to(operand, backprop.shape) for operand in op.operands)
    probabilities = ops.Softmax(logits)
    dlogits, dlabels = [], []
    if dloss is not None:
        # `backprop` alone is the slope only for labels that sum to 1.
        slope = backprop + (_row_sums(labels) - 1) * probabilities
        dlogits.append(_as_column(dloss) * slope)
        dlabels.append(ops.MulNoNan(-ops.LogSoftmax(logits), _as_column(dloss)))
    if dbackprop is not None:
        dlogits.append(_through_softmax(probabilities, dbackprop))
        dlabels.append(-dbackprop)
    return [total(dlogits), total(dlabels)]


@reverse_rule("SparseSoftmaxCrossEntropyWithLogits")
def sparse_cross_entropy_grad(op: Op, dloss: Value | None, dbackprop: Value | None) -> Cotangents:
    dlogits = []
    if dloss is not None:
        dlogits.append(_as_column(dloss) * op.results[1])
    if dbackprop is not None:
        dlogits.append(_through_softmax(ops.Softmax(op.operands[0]), dbackprop))
    return [total(dlogits)]
