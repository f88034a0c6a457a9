"""Erfc in single precision, which GELU is made of, as one polynomial where XLA evaluates three."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import numpy as np

from ....compiler import dtypes
from ....compiler.ir import Value
from ... import hlo
from ...numerics.approximations import polynomial
from ...registry import tunes

_DEGREE = 9
_UNDERFLOW = 10  # From here on, erfc is 0 in single precision.


@functools.cache
def _coefficients() -> list[float]:
    """Of exp(x²) erfc(x) / t as a polynomial in 1 - t, where t is 2 / (2 + x). It is 1 at x = 0."""

    def slope(rest: float) -> float:
        x = 2 * rest / (1 - rest)
        return (math.exp(x * x) * math.erfc(x) / (1 - rest) - 1) / rest

    domain = (0, _UNDERFLOW / (2 + _UNDERFLOW))
    fit = np.polynomial.Chebyshev.interpolate(np.vectorize(slope), _DEGREE - 1, domain)
    return [1, *map(float, fit.convert(kind=np.polynomial.Polynomial).coef)]


@tunes("cpu", "Erfc")
def erfc(x: Value) -> Sequence[Value]:
    if x.dtype != dtypes.F32:
        return []
    t = hlo.divide(2, hlo.add(hlo.abs(x), 2))
    # The derivative has the same exponential, so a backward pass does not compute it again.
    bell = hlo.exp(hlo.negate(hlo.multiply(x, x)))
    tail = hlo.multiply(bell, hlo.multiply(t, polynomial(_coefficients(), hlo.subtract(1, t))))
    return [hlo.select(hlo.less(x, 0), hlo.subtract(2, tail), tail)]
