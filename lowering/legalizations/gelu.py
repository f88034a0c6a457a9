"""GELU and its gradient op: `x` times the normal distribution at `x`, or a curve close to that."""

from __future__ import annotations

import math

from ...compiler.ir import Value
from .. import hlo, ops
from ..registry import legalizes
from ..shapes import require_shape
from ..traits import EXPANDS, FUSED

# The approximation is (1 + tanh(u)) / 2 for u = sqrt(2 / pi) (x + 0.044715 x³), or sigmoid(2u).
LINEAR = 2 * math.sqrt(2 / math.pi)
CUBIC = 0.044715 * LINEAR


def _gate(x: Value, approximate: bool) -> tuple[Value, Value]:
    """Returns the factor of `x`, and its slope."""
    if approximate:
        gate = ops.Sigmoid(x * (LINEAR + CUBIC * (x * x)))
        return gate, gate * (1 - gate) * (LINEAR + 3 * CUBIC * (x * x))
    scaled = x * -math.sqrt(0.5)
    return 0.5 * ops.Erfc(scaled), ops.Exp(-(scaled * scaled)) * (1 / math.sqrt(2 * math.pi))


@legalizes("gradc.gelu", traits=[FUSED])
def gelu(x: Value, *, approximate: bool) -> Value:
    wide = hlo.widen(x)
    return hlo.cast(wide * _gate(wide, approximate)[0], x.dtype)


@legalizes("gradc.gelu_grad", derivative=EXPANDS, traits=[FUSED])
def gelu_grad(dy: Value, x: Value, *, approximate: bool) -> Value:
    require_shape(dy, "dy", x.shape)
    wide = hlo.widen(x)
    gate, slope = _gate(wide, approximate)
    return hlo.cast(hlo.widen(dy) * (gate + wide * slope), x.dtype)
