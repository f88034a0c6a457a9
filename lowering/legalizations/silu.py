"""SiLU, or swish, and its gradient op: `x` times the logistic function of `x`."""

from __future__ import annotations

from ...compiler.ir import Value
from .. import hlo, ops
from ..registry import legalizes
from ..shapes import require_shape
from ..traits import EXPANDS, FUSED


@legalizes("gradc.silu", traits=[FUSED])
def silu(x: Value) -> Value:
    wide = hlo.widen(x)
    return hlo.cast(wide * ops.Sigmoid(wide), x.dtype)


@legalizes("gradc.silu_grad", derivative=EXPANDS, traits=[FUSED])
def silu_grad(dy: Value, x: Value) -> Value:
    require_shape(dy, "dy", x.shape)
    wide = hlo.widen(x)
    gate = ops.Sigmoid(wide)
    return hlo.cast(hlo.widen(dy) * (gate + wide * (gate * (1 - gate))), x.dtype)
