"""Exponentials, logarithms, and the trigonometric and hyperbolic functions."""

from __future__ import annotations

from ...compiler.ir import Value
from .. import hlo, ops
from ..registry import legalizes

legalizes("Exp")(hlo.exp)
legalizes("Expm1")(hlo.expm1)
legalizes("Log")(hlo.log)
legalizes("Log1p")(hlo.log1p)
legalizes("Sin")(hlo.sin)
legalizes("Cos")(hlo.cos)
legalizes("Tan")(hlo.tan)
legalizes("Asin")(hlo.asin)
legalizes("Acos")(hlo.acos)
legalizes("Atan")(hlo.atan)
legalizes("Atan2")(hlo.atan2)
legalizes("Sinh")(hlo.sinh)
legalizes("Cosh")(hlo.cosh)
legalizes("Asinh")(hlo.asinh)
legalizes("Acosh")(hlo.acosh)
legalizes("Atanh")(hlo.atanh)


@legalizes("Xlogy")
def xlogy(x: Value, y: Value) -> Value:
    return ops.MulNoNan(hlo.log(y), x)


@legalizes("Xlog1py")
def xlog1py(x: Value, y: Value) -> Value:
    return ops.MulNoNan(hlo.log1p(y), x)
