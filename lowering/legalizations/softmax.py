"""Softmax and the cross-entropy losses. Half precision is computed in f32."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...compiler.errors import Error
from ...compiler.ir import Value
from .. import hlo
from ..folding import known
from ..registry import legalizes
from ..shapes import ANY_RANK, broadcast_shapes, require_rank, require_shape


def _shifted(logits: Value) -> Value:
    """Subtracts each row's maximum, which keeps exp from overflowing and changes no softmax."""
    require_rank(logits, "logits", 1, ANY_RANK)
    wide = hlo.widen(logits)
    return wide - hlo.reduce_max(wide, [-1], keep_dims=True)


def _softmax_and_its_log(logits: Value) -> tuple[Value, Value]:
    shifted = _shifted(logits)
    weights = hlo.exp(shifted)
    total = hlo.reduce_sum(weights, [-1], keep_dims=True)
    return weights / total, shifted - hlo.log(total)


@legalizes("Softmax", log=False)
@legalizes("LogSoftmax", log=True)
def softmax(logits: Value, *, log: bool) -> Value:
    probabilities, log_probabilities = _softmax_and_its_log(logits)
    return hlo.cast(log_probabilities if log else probabilities, logits.dtype)


@legalizes("SoftmaxCrossEntropyWithLogits")
def cross_entropy(features: Value, labels: Value) -> Sequence[Value]:
    shape = broadcast_shapes(features.shape, labels.shape)
    if len(shape) != 2:
        raise Error(f"needs operands that broadcast to a matrix: {features.type}, {labels.type}")
    probabilities, log_probabilities = _softmax_and_its_log(hlo.broadcast_to(features, shape))
    targets = hlo.widen(labels)
    # A class with no weight costs nothing, even if its logit is -inf.
    costs = hlo.select(hlo.equal(targets, 0), 0, targets * -log_probabilities)
    results = hlo.reduce_sum(costs, [1]), probabilities - targets
    return [hlo.cast(result, features.dtype) for result in results]


@legalizes("SparseSoftmaxCrossEntropyWithLogits")
def sparse_cross_entropy(features: Value, labels: Value) -> Sequence[Value]:
    require_rank(features, "features", 2)
    require_shape(labels, "labels", features.shape[:1])
    classes = features.shape[1]
    if (given := known(labels)) is not None:
        bad = given[(given < 0) | (given >= classes)]
        if bad.size:
            raise Error(f"cannot use label {bad[0]}: it is not in [0, {classes})")
    probabilities, log_probabilities = _softmax_and_its_log(features)
    is_label = hlo.equal(hlo.iota(labels.dtype, features.shape, 1), hlo.expand_dims(labels, 1))
    loss = hlo.reduce_sum(hlo.select(is_label, -log_probabilities, 0), [1])
    backprop = probabilities - hlo.cast(is_label, probabilities.dtype)
    is_valid = (labels >= 0) & (labels < hlo.sizes(classes, labels.dtype))
    loss = hlo.select(is_valid, loss, np.nan)
    backprop = hlo.select(hlo.expand_dims(is_valid, 1), backprop, np.nan)
    return [hlo.cast(result, features.dtype) for result in (loss, backprop)]
