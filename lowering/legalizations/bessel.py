"""Bessel functions of orders 0 and 1: one series near zero, and another toward infinity."""

from __future__ import annotations

import math

import numpy as np

from ...compiler.errors import Error
from ...compiler.ir import Value
from .. import hlo
from ..numerics.approximations import is_before, polynomial, series, times_exp, widened
from ..registry import legalizes

_HIGHEST_ORDER = 100  # Each derivative raises the order by one.
_TAYLOR_RADIUS, _TAYLOR_TERMS = 4, 18


@legalizes("BesselI0e", order=0)
@legalizes("BesselI1e", order=1)
@widened
def scaled_bessel_i(x: Value, *, order: int) -> Value:
    size = abs(x)
    near = series(f"i{order}_near", size)
    far = series(f"i{order}_far", size) / hlo.sqrt(size)
    if order == 1:
        near, far = near * x / (1 + size), far * hlo.sign(x)
    return hlo.select(is_before(f"i{order}_far", size), near, far)


@legalizes("BesselI0", order=0)
@legalizes("BesselI1", order=1)
@widened
def bessel_i(x: Value, *, order: int) -> Value:
    x = hlo.clamp(x, -1000, 1000)  # An infinite x would give 0 * inf.
    return times_exp(scaled_bessel_i(x, order=order), abs(x))


def _beyond_pole(x: Value, pole: float, result: Value) -> Value:
    """Returns `pole` for x <= 0, as TensorFlow does where K and Y are not real; else `result`."""
    return hlo.select(x <= 0, pole, result)


@legalizes("BesselK0", order=0, scaled=False)
@legalizes("BesselK1", order=1, scaled=False)
@legalizes("BesselK0e", order=0, scaled=True)
@legalizes("BesselK1e", order=1, scaled=True)
@widened
def bessel_k(x: Value, *, order: int, scaled: bool) -> Value:
    regular = series(f"k{order}_near", x)
    logarithmic = x**order * _taylor_series(x * x, order) * hlo.log(x)
    near = regular - logarithmic if order == 0 else regular / x + logarithmic
    far = series(f"k{order}_far", x) / hlo.sqrt(x)
    near, far = (near * hlo.exp(x), far) if scaled else (near, far * hlo.exp(-x))
    return _beyond_pole(x, math.inf, hlo.select(is_before(f"k{order}_far", x), near, far))


def _far_waves(x: Value, order: int) -> tuple[Value, Value]:
    """J and Y for large x, in Hankel's form."""
    p, q = series(f"p{order}_far", x), series(f"q{order}_far", x) / x
    # The phase is x - (2 order + 1) pi / 4. Subtracting would round away the digits of a large x.
    finite = hlo.minimum(x, np.finfo(x.dtype).max)
    total, difference = hlo.sin(finite) + hlo.cos(finite), hlo.sin(finite) - hlo.cos(finite)
    cos, sin = (total, difference) if order == 0 else (difference, -total)
    amplitude = 1 / (math.sqrt(math.pi) * hlo.sqrt(x))
    return amplitude * (p * cos - q * sin), amplitude * (p * sin + q * cos)


def _near_j(x: Value, order: int) -> Value:
    even = series(f"j{order}_near", x)
    return even if order == 0 else x * even


@legalizes("BesselJ0", order=0)
@legalizes("BesselJ1", order=1)
@widened
def bessel_j(x: Value, *, order: int) -> Value:
    far, _ = _far_waves(abs(x), order)
    far = far if order == 0 else far * hlo.sign(x)
    return hlo.select(is_before(f"p{order}_far", abs(x)), _near_j(x, order), far)


@legalizes("BesselY0", order=0)
@legalizes("BesselY1", order=1)
@widened
def bessel_y(x: Value, *, order: int) -> Value:
    regular = series(f"y{order}_near", x)
    regular = regular if order == 0 else regular / x
    near = regular + 2 / math.pi * _near_j(x, order) * hlo.log(x)
    _, far = _far_waves(x, order)
    return _beyond_pole(x, -math.inf, hlo.select(is_before(f"p{order}_far", x), near, far))


def _taylor_series(square: Value, order: int) -> Value:
    """I(x) / x^order from x^2, or J(x) / x^order from -x^2."""
    divisors = [
        2 ** (2 * k + order) * math.factorial(k) * math.factorial(k + order)
        for k in range(_TAYLOR_TERMS)
    ]
    return polynomial([1 / divisor for divisor in divisors], square)


_KINDS = {"J": bessel_j, "I": bessel_i, "Ie": scaled_bessel_i}


@legalizes("gradc.bessel_over_power")
@widened
def bessel_over_power(x: Value, *, kind: str, order: int) -> Value:
    """J, I or Ie of a positive order, over x^order. Derivatives need it, and it is smooth at 0."""
    if not 0 < order <= _HIGHEST_ORDER:
        raise Error(f"needs an order from 1 to {_HIGHEST_ORDER}, not {order}")
    if kind not in _KINDS:
        raise Error(f"needs a kind among {', '.join(_KINDS)}, not {kind!r}")
    square = -x * x if kind == "J" else x * x
    near = _taylor_series(square, order)
    if kind == "Ie":
        near *= hlo.exp(-abs(x))
    function = _KINDS[kind]
    previous, far = function(x, order=0), function(x, order=1) / x
    for n in range(1, order):
        previous, far = far, (previous - 2 * n * far) / square
    return hlo.select(abs(x) < _TAYLOR_RADIUS, near, far)
