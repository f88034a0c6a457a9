"""The error function and its relatives."""

from __future__ import annotations

import math

from ...compiler.ir import Value
from .. import hlo
from ..numerics.approximations import is_before, series, widened
from ..registry import legalizes

legalizes("Erf")(hlo.erf)
legalizes("Erfc")(hlo.erfc)
legalizes("Erfinv")(hlo.erf_inv)


@legalizes("Ndtri")
@widened
def normal_quantile(p: Value) -> Value:
    central = math.sqrt(2) * hlo.erf_inv(2 * p - 1)
    # In a tail, 2 p - 1 has lost the digits of p.
    depth = hlo.sqrt(-2 * hlo.log(hlo.minimum(p, 1 - p)))
    tail = hlo.select(hlo.is_finite(depth), depth * series("normal_tail", depth), depth)
    return hlo.select(is_before("normal_tail", depth), central, hlo.sign(p - 0.5) * tail)
