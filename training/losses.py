"""`with_loss`: gives a model that only predicts a `labels` input and a mean loss."""

from __future__ import annotations

from ..compiler import dtypes
from ..compiler.errors import Error, located
from ..compiler.ir import Value
from ..compiler.module import Module, canonical_name, unique_name
from ..compiler.types import TensorType
from ..lowering import hlo, ops
from ..lowering.shapes import other_axes
from ..lowering.shortcuts import cast, reshape, transpose
from ..transforms.gradients import ModuleBuilder
from .logits import logits_behind

_IGNORED_LABEL = -100


def with_loss(module: Module, loss: str, of: str | None = None) -> Module:
    """`(*inputs, labels) -> (loss, *outputs)`: a mean loss on the output `of`, or on the first.

    "cross_entropy" takes a class for each row of logits, and ignores the label -100.
    "binary_cross_entropy" and "mse" take a number for each element. Where the output is a Softmax
    or a Sigmoid, the cross-entropies use its logits.
    """
    if not isinstance(loss, str) or loss not in LOSSES:
        raise Error(f"unknown loss {loss!r:.40}; the losses are {', '.join(LOSSES)}")
    model = ModuleBuilder(module)
    prediction = model.output(of)
    if dtypes.is_complex(prediction.dtype):
        raise Error(f"{loss} needs a real output, not {prediction.type}", model.where)
    try:
        with model.builder:
            mean = LOSSES[loss](model, prediction)
    except Error as error:
        raise located(error, model.where) from None
    taken = {canonical_name(name) for name in module.output_names}
    model.outputs.insert(0, (unique_name("loss", taken), mean))
    return model.finish()


def _cross_entropy(model: ModuleBuilder, prediction: Value) -> Value:
    logits, axis = logits_behind(prediction)
    if logits.rank == 0 or logits.shape[axis] == 1:
        cause = f"cross_entropy needs a logit for each of several classes, unlike {prediction.type}"
        raise Error(f"{cause}; binary_cross_entropy takes a single one")
    logits = transpose(hlo.widen(logits), [*other_axes([axis], logits.rank), axis])
    # Labels are often the model's own token ids, so they are as wide as those.
    has_i64 = any(type.dtype == dtypes.I64 for type in model.module.inputs.values())
    labels = _add_labels(
        model, TensorType(dtypes.I64 if has_i64 else dtypes.I32, logits.shape[:-1])
    )
    rows, labels = reshape(logits, [labels.size, logits.shape[-1]]), reshape(labels, [labels.size])
    is_counted = ops.NotEqual(labels, _IGNORED_LABEL)
    losses, _ = ops.SparseSoftmaxCrossEntropyWithLogits(rows, ops.SelectV2(is_counted, labels, 0))
    total = ops.Sum(ops.SelectV2(is_counted, losses, 0), [0])
    count = ops.Sum(cast(is_counted, dtypes.I32), [0])
    return ops.DivNoNan(total, cast(count, total.dtype))


def label_count(loss: Value) -> Value | None:
    """The count that the loss is a mean over, if it ends as `_cross_entropy` does."""
    if loss.rank or loss.op is None or loss.op.name != "DivNoNan":
        return None
    count = loss.op.operands[1]
    if count.op is None or count.op.name != "Cast":
        return None
    return count if dtypes.is_integer(count.op.operands[0].dtype) else None


def _binary_cross_entropy(model: ModuleBuilder, prediction: Value) -> Value:
    logits = hlo.widen(logits_behind(prediction).value)
    labels = hlo.widen(_add_labels(model, prediction.type))
    return _mean(labels * ops.Softplus(-logits) + (1 - labels) * ops.Softplus(logits))


def _mse(model: ModuleBuilder, prediction: Value) -> Value:
    labels = _add_labels(model, prediction.type)
    return _mean(ops.Square(hlo.widen(prediction) - hlo.widen(labels)))


def _add_labels(model: ModuleBuilder, type: TensorType) -> Value:
    return model.add_input("labels", Value(type, None, None))


def _mean(losses: Value) -> Value:
    return ops.Mean(losses, hlo.sizes(list(range(losses.rank))))


LOSSES = {
    "cross_entropy": _cross_entropy,
    "binary_cross_entropy": _binary_cross_entropy,
    "mse": _mse,
}
