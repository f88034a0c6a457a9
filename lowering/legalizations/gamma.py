"""The logarithm of the gamma function, its derivatives, and Hurwitz's zeta function."""

from __future__ import annotations

import math

import numpy as np

from ...compiler.ir import Value
from .. import hlo, ops
from ..numerics.approximations import on_new_axis, polynomial, series, sum_of_terms, widened
from ..registry import legalizes

# The Bernoulli numbers B(2), B(4), ..., which all the asymptotic series here are made of.
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510, 43867 / 798)
# From here on, those series are exact in f64.
ASYMPTOTIC = 10
HALF_LOG_TWO_PI = 0.5 * math.log(2 * math.pi)


def stirling_correction(x: Value) -> Value:
    """lgamma(x) - ((x - 1/2) log x - x + log(2 pi) / 2), for large x."""
    terms = [number / (2 * k * (2 * k - 1)) for k, number in enumerate(_BERNOULLI, 1)]
    return polynomial(terms, 1 / (x * x)) / x


def _is_pole(x: Value) -> Value:
    return (x <= 0) & hlo.equal(x, hlo.floor(x))


def _angle_from_nearest_integer(x: Value) -> Value:
    return math.pi * (x - hlo.round_nearest_even(x))


def log_factorial(x: Value) -> Value:
    """lgamma(1 + x) for x >= -1/2, with full relative precision at its zeros, 0 and 1."""
    near = x * (x - 1) * series("log_gamma", 1 + x)
    far = (x + 0.5) * (hlo.log(1 + x) - 1) + (HALF_LOG_TWO_PI - 0.5) + stirling_correction(1 + x)
    return hlo.select(1 + x < ASYMPTOTIC, near, far)


@legalizes("Lgamma")
@widened
def log_gamma(x: Value) -> Value:
    is_small, is_reflected = abs(x) < 0.5, x <= -0.5
    shifted = log_factorial(hlo.select(is_small, x, hlo.select(is_reflected, -x, x - 1)))
    # gamma(x) is x! / x, and also pi / (sin(pi x) (-x)!).
    divisor = hlo.select(is_small, x, hlo.sin(_angle_from_nearest_integer(x)) / math.pi)
    divided = hlo.select(is_small, shifted, -shifted) - hlo.log(abs(divisor))
    return hlo.select(_is_pole(x), math.inf, hlo.select(x < 0.5, divided, shifted))


@legalizes("Digamma")
@widened
def digamma(x: Value) -> Value:
    start = hlo.select(x < 0, 1 - x, abs(x))
    skipped = ops.AddN([1 / (start + k) for k in range(ASYMPTOTIC)])
    far = start + ASYMPTOTIC
    terms = [0.0, *(number / (2 * k) for k, number in enumerate(_BERNOULLI, 1))]
    positive = hlo.log(far) - 0.5 / far - polynomial(terms, 1 / (far * far)) - skipped
    reflected = positive - math.pi / hlo.tan(_angle_from_nearest_integer(x))
    return hlo.select(x < 0, hlo.select(_is_pole(x), math.nan, reflected), positive)


def positive_zeta(s: Value, q: Value) -> Value:
    """The sum of (q + k)^-s for q > 0: its first terms, then the Euler-Maclaurin formula."""
    head = sum_of_terms((q + on_new_axis(np.arange(ASYMPTOTIC), q)) ** -s)
    far = q + ASYMPTOTIC
    tail = far ** (1 - s) / (s - 1) + 0.5 * far**-s
    derivative = far**-s * s / far
    for k, number in enumerate(_BERNOULLI, 1):
        tail += number / math.factorial(2 * k) * derivative
        derivative = derivative * ((s + (2 * k - 1)) / far) * ((s + 2 * k) / far)
    return head + tail


@legalizes("Zeta")
@widened
def zeta(s: Value, q: Value) -> Value:
    s = hlo.minimum(s, 1e30)  # An infinite s would give 0 * inf.
    # For q < 0 and a whole s, the terms with a negative base are a difference of two more zetas.
    starts = [hlo.select(q < 0, q - hlo.floor(q), q), hlo.ceil(q) - q, 1 - q]
    positive, mirrored, excess = positive_zeta(s, ops.Pack(starts))
    sign = (-1) ** s  # NaN unless s is whole.
    result = hlo.select(q < 0, positive + sign * mirrored - sign * excess, positive)
    at_pole = hlo.select(sign > 0, math.inf, hlo.full_like(q, math.nan))
    result = hlo.select(_is_pole(q), at_pole, result)
    return hlo.select(hlo.equal(s, 1), math.inf, hlo.select(s < 1, math.nan, result))


@legalizes("Polygamma")
@widened
def polygamma(order: Value, x: Value) -> Value:
    factorial = hlo.round_nearest_even(hlo.exp(log_factorial(order)))
    result = (-1) ** (order + 1) * factorial * zeta(order + 1, x)
    return hlo.select(hlo.equal(order, 0), digamma(x), hlo.select(order < 0, math.nan, result))
