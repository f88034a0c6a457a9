"""Special functions that are integrals of elementary ones: Dawson's, Fresnel's, Ei and Spence's."""

from __future__ import annotations

import math

from ...compiler.ir import Value
from .. import hlo, ops
from ..numerics.approximations import epsilon, is_before, series, times_exp, widened
from ..registry import legalizes


@legalizes("Dawsn")
@widened
def dawson(x: Value) -> Value:
    size = abs(x)
    middle, far = series("dawson_middle", size), series("dawson_far", size)
    outer = hlo.select(is_before("dawson_far", size), middle, far) / x
    return hlo.select(is_before("dawson_middle", size), x * series("dawson_near", x), outer)


def fresnel_phase(x: Value) -> Value:
    """pi x^2 / 2, less whole turns."""
    return math.pi / 2 * hlo.remainder(x * x, 4)


@legalizes("FresnelCos", is_sine=False)
@legalizes("FresnelSin", is_sine=True)
@widened
def fresnel(x: Value, *, is_sine: bool) -> Value:
    size = hlo.minimum(abs(x), 4 / epsilon(x))  # From there on, the result rounds to 1/2.
    f, g = series("fresnel_f_far", size), series("fresnel_g_far", size)
    cos, sin = hlo.cos(fresnel_phase(size)), hlo.sin(fresnel_phase(size))
    if is_sine:
        near, wave = x * x * x * series("fresnel_sin_near", x), -f * cos - g * sin
    else:
        near, wave = x * series("fresnel_cos_near", x), f * sin - g * cos
    return hlo.select(is_before("fresnel_f_far", size), near, hlo.sign(x) * (0.5 + wave / size))


@legalizes("Expint")
@widened
def exponential_integral(x: Value) -> Value:
    """Ei(x). As in TensorFlow, it is NaN for x < 0."""
    x = hlo.minimum(x, 1000)  # An infinite x would give 0 * inf.
    near = hlo.log(x) + series("ei_near", x) * hlo.exp(0.5 * x)
    scaled = hlo.select(is_before("ei_far", x), series("ei_middle", x), series("ei_far", x))
    return hlo.select(is_before("ei_middle", x), near, times_exp(scaled / x, x))


@legalizes("Spence")
@widened
def spence(x: Value) -> Value:
    """The dilogarithm of 1 - x. Inversion and reflection bring x to between 1/2 and 2."""
    is_inverted = x > 2
    small = hlo.select(is_inverted, 1 / x, x)
    is_reflected = small < 0.5
    logarithm = hlo.select(is_reflected, hlo.log1p(-small), hlo.log(small))
    central = logarithm * series("spence", hlo.select(is_reflected, 1 - small, small))
    reflected = math.pi**2 / 6 - ops.Xlogy(logarithm, small) - central
    result = hlo.select(is_reflected, reflected, central)
    return hlo.select(is_inverted, -0.5 * ops.Square(hlo.log(x)) - result, result)
