"""Derivatives of pooling. A window's first maximum in row-major order takes its whole cotangent."""

from __future__ import annotations

from ...compiler.ir import Op, Value, call
from ...lowering import hlo, ops
from ...lowering.legalizations.pooling import pooling_window
from ...lowering.primitives.pooling import scatter_sums, scatter_to_extremes, window_in
from ...lowering.taps import at_extremes, reduce_by_taps, to_extremes
from ...lowering.windows import Window
from ..derivatives import Cotangents, Zeros, reverse_rule
from ..reverse_mode import pull_back_through

_GRADIENT_OPS = {
    "MaxPool": "MaxPoolGrad",
    "MaxPoolV2": "MaxPoolGradV2",
    "MaxPool3D": "MaxPool3DGrad",
}
_SECOND_GRADIENT_OPS = {
    "MaxPoolGrad": "MaxPoolGradGrad",
    "MaxPoolGradV2": "MaxPoolGradGradV2",
    "MaxPool3DGrad": "MaxPool3DGradGrad",
}


@reverse_rule(*_GRADIENT_OPS, zeros=Zeros.KEPT)
def max_pool_grad(op: Op, dy: Value) -> Cotangents:
    x, *window = op.operands
    return call(_GRADIENT_OPS[op.name], x, op.result, dy, *window, **op.attrs)


@reverse_rule(*_SECOND_GRADIENT_OPS, zeros=Zeros.KEPT)
def max_pool_grad_grad(op: Op, ddx: Value) -> Cotangents:
    x, y, _, *window = op.operands
    attrs = dict(op.attrs)
    if attrs.pop("explicit_paddings", ()) or x.dtype != ddx.dtype:  # The named op takes neither.
        return [None, None, at_extremes(ddx, x, pooling_window(x.shape, **op.attrs))]
    return [None, None, *call(_SECOND_GRADIENT_OPS[op.name], x, y, ddx, *window, **attrs)]


@reverse_rule("MaxPoolGradGrad", "MaxPoolGradGradV2", zeros=Zeros.KEPT)
def max_pool_third_grad(op: Op, dy: Value) -> Cotangents:
    x, y, _, *window = op.operands
    return [None, None, *call(op.name.replace("GradGrad", "Grad"), x, y, dy, *window, **op.attrs)]


@reverse_rule("MaxPool3DGradGrad", zeros=Zeros.KEPT)
def max_pool_3d_third_grad(op: Op, dy: Value) -> Cotangents:
    x = op.operands[0]  # It may be f64, which MaxPool3DGrad does not take.
    return [None, None, _to_extremes(dy, x, pooling_window(x.shape, **op.attrs), "maximum")]


@reverse_rule("MaxPoolWithArgmax", zeros=Zeros.KEPT)
def max_pool_with_argmax_grad(op: Op, dy: Value, _: None) -> Cotangents:
    return [ops.MaxPoolGradWithArgmax(op.operands[0], dy, op.results[1], **op.attrs)]


@reverse_rule("AvgPool", "AvgPool3D", zeros=Zeros.KEPT)
def avg_pool_grad(op: Op, dy: Value) -> Cotangents:
    return call(f"{op.name}Grad", hlo.sizes(op.operands[0].shape), dy, **op.attrs)


@reverse_rule("AvgPoolGrad", "AvgPool3DGrad", zeros=Zeros.KEPT)
def avg_pool_grad_grad(op: Op, ddx: Value) -> Cotangents:
    return [None, *call(op.name.removesuffix("Grad"), ddx, **op.attrs)]


def _to_extremes(dy: Value, x: Value, window: Window, body: str) -> Value:
    is_dense = all(dim.dilation == dim.base_dilation == 1 for dim in window)
    scatter = scatter_to_extremes if is_dense else to_extremes  # The primitive has no dilations.
    return hlo.cast(scatter(hlo.widen(dy), hlo.widen(x), window, body), dy.dtype)


@reverse_rule("stablehlo.reduce_window", zeros=Zeros.KEPT)
def reduce_window_grad(op: Op, dy: Value) -> Cotangents:
    (x,), body, window = op.operands, op.attrs["body"], window_in(op)
    if body == "add":
        return [hlo.cast(scatter_sums(hlo.widen(dy), window, x.shape), x.dtype)]
    if body == "multiply":
        return pull_back_through(lambda x: [reduce_by_taps(x, body, window)], [x], [dy])
    return [_to_extremes(dy, x, window, body)]


@reverse_rule("stablehlo.select_and_scatter", zeros=Zeros.KEPT)
def select_and_scatter_grad(op: Op, ddx: Value) -> Cotangents:
    return [None, at_extremes(ddx, op.operands[0], window_in(op), op.attrs["select"])]
