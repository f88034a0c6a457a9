"""Kernels that work on one row at a time, or on one element: softmax, layer norm, GELU and SiLU."""

from __future__ import annotations

from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.ir import Value
from ... import hlo
from ...primitives.kernel import call_kernel, table_of
from ...registry import tunes

_FEWEST_COLUMNS = 8  # A shorter row fills no vector, and XLA's loop over all rows is faster.
_CURVES = ("normal", "tanh", "logistic")  # `Curve` in kernels/gates.h.


def _suits(x: Value) -> bool:
    return x.dtype == dtypes.F32 and x.shape[-1] >= _FEWEST_COLUMNS


@tunes("native", "Softmax")
def softmax(logits: Value) -> Sequence[Value]:
    if not _suits(logits):
        return []
    return call_kernel("softmax", [logits], table_of(logits), logits.shape, in_place=0)


@tunes("native", "SparseSoftmaxCrossEntropyWithLogits")
def cross_entropy(logits: Value, labels: Value) -> Sequence[Value]:
    if not _suits(logits):
        return []
    if labels.dtype != dtypes.I32:  # One that is out of range must stay so in 32 bits.
        labels = hlo.cast(hlo.clamp(labels, -1, logits.shape[1]), dtypes.I32)
    shapes = labels.shape, logits.shape
    return call_kernel("cross_entropy", [logits, labels], logits.shape, *shapes, in_place=1)


@tunes("native", "gradc.layer_norm")
def layer_norm(
    x: Value, scale: Value, offset: Value, *, epsilon: float, is_centered: bool
) -> Sequence[Value]:
    if not _suits(x):
        return []
    settings = [*table_of(x), is_centered]
    return call_kernel("layer_norm", [x, scale, offset], settings, x.shape, numbers=(epsilon,))


@tunes("native", "gradc.layer_norm_grad")
def layer_norm_grad(
    dy: Value, x: Value, scale: Value, *, epsilon: float, is_centered: bool
) -> Sequence[Value]:
    if not _suits(x):
        return []
    settings, shapes = [*table_of(x), is_centered], (x.shape, scale.shape, scale.shape)
    return call_kernel(
        "layer_norm_gradient", [dy, x, scale], settings, *shapes, numbers=(epsilon,), in_place=0
    )


@tunes("native", "gradc.silu", name="gated", curve="logistic")
@tunes("native", "gradc.silu_grad", name="gated_gradient", curve="logistic")
def gated(*operands: Value, name: str, curve: str) -> Sequence[Value]:
    x = operands[-1]
    if x.dtype != dtypes.F32:
        return []
    return call_kernel(name, operands, [x.size, _CURVES.index(curve)], x.shape, in_place=0)


@tunes("native", "gradc.gelu", name="gated")
@tunes("native", "gradc.gelu_grad", name="gated_gradient")
def gelu(*operands: Value, approximate: bool, name: str) -> Sequence[Value]:
    return gated(*operands, name=name, curve="tanh" if approximate else "normal")
