"""The regularized incomplete gamma and beta functions.

Both integrate a density over the tail that lies away from its peak. In a logarithmic variable that
tail decays smoothly, so one fixed quadrature serves all parameters, however large.
"""

from __future__ import annotations

import math

import numpy as np

from ...compiler.ir import Value
from .. import hlo, ops
from ..numerics.approximations import decaying_quadrature, on_new_axis, sum_of_terms, widened
from ..registry import legalizes
from ..traits import EXPANDS
from .gamma import ASYMPTOTIC, HALF_LOG_TWO_PI, log_factorial, stirling_correction

# Below this x the tail is too flat for the quadrature, and a power series takes over.
_SERIES_LIMIT, _SERIES_TERMS = 1.5, 22


def log_gamma_kernel(a: Value, x: Value) -> Value:
    """log(x^a exp(-x) / gamma(a)). For a large a, the large terms are cancelled beforehand."""
    excess = (x - a) / a
    log_ratio = hlo.select(excess > -0.5, hlo.log1p(excess), hlo.log(x / a))
    far = a * (log_ratio - excess) + 0.5 * hlo.log(a) - HALF_LOG_TWO_PI - stirling_correction(a)
    return hlo.select(a < ASYMPTOTIC, a * hlo.log(x) - x - ops.Lgamma(a), far)


def log_beta_kernel(a: Value, b: Value, x: Value) -> Value:
    """log(x^a (1 - x)^b / beta(a, b))."""
    total = a + b
    points = ops.Pack([total * x, total * (1 - x), total])
    left, right, whole = log_gamma_kernel(ops.Pack([a, b, total]), points)
    return left + right - whole


def _gamma_tail(a: Value, x: Value) -> tuple[Value, Value]:
    """Nodes v = log(t / x) and weights for the gamma density, over t < x if x < a, else t > x."""
    direction = hlo.select(x < a, -1, hlo.full_like(x, 1))

    def decay(u: Value) -> Value:
        v = direction * u
        return (x - a) * v + x * (hlo.expm1(v) - v)

    u, weights = decaying_quadrature(decay, x)
    return direction * u, weights * hlo.exp(log_gamma_kernel(a, x))


def _gamma_series(a: Value, x: Value) -> tuple[Value, Value, Value]:
    """P(a, x) is exp(lead) (1 + a sum(terms)). Returns lead, the terms, and their indices n."""
    counts = np.arange(1.0, _SERIES_TERMS + 1)
    n = on_new_axis(counts, x)
    terms = on_new_axis(1 / np.cumprod(-counts), x) * x**n / (a + n)
    return a * hlo.log(x) - log_factorial(a), terms, n


def _with_gamma_limits(a: Value, x: Value, result: Value, at_zero: int, at_infinity: int) -> Value:
    result = hlo.select(hlo.equal(x, 0) | hlo.equal(a, math.inf), at_zero, result)
    result = hlo.select(hlo.equal(x, math.inf), at_infinity, result)
    # TensorFlow's lower function is 0 at x = 0 whatever a is.
    is_defined = (a > 0) & (x >= 0) if at_zero else ((a > 0) & (x > 0)) | hlo.equal(x, 0)
    return hlo.select(is_defined, result, math.nan)


@legalizes("Igamma", is_upper=False)
@legalizes("Igammac", is_upper=True)
@widened
def incomplete_gamma(a: Value, x: Value, *, is_upper: bool) -> Value:
    lead, terms, _ = _gamma_series(a, x)
    rest = hlo.exp(lead) * a * sum_of_terms(terms)
    near = -hlo.expm1(lead) - rest if is_upper else hlo.exp(lead) + rest
    tail = sum_of_terms(_gamma_tail(a, x)[1])
    far = hlo.select(x >= a if is_upper else x < a, tail, 1 - tail)
    result = hlo.select(x < _SERIES_LIMIT, near, far)
    return _with_gamma_limits(a, x, result, int(is_upper), int(not is_upper))


@legalizes("IgammaGradA", derivative=EXPANDS)
@widened
def incomplete_gamma_by_a(a: Value, x: Value) -> Value:
    lead, terms, n = _gamma_series(a, x)
    lead_slope = hlo.log(x) - ops.Digamma(a + 1)
    by_terms = sum_of_terms(terms * (a * lead_slope + n / (a + n)))
    near = hlo.exp(lead) * (lead_slope + by_terms)
    # The density's slope in a is log t - digamma(a) times the density.
    v, weights = _gamma_tail(a, x)
    tail = sum_of_terms(weights * (hlo.log(x) - ops.Digamma(a) + v))
    result = hlo.select(x < _SERIES_LIMIT, near, hlo.select(x < a, tail, -tail))
    return _with_gamma_limits(a, x, result, 0, 0)


def _beta_tail(a: Value, b: Value, x: Value, y: Value) -> Value:
    """I(a, b, x) over the kernel, for an x = 1 - y that is not past the peak."""
    # Two steps of the recurrence in a make the tail steep enough, however small a is.
    raised, total = a + 2, a + b

    def decay(u: Value) -> Value:
        # Two forms of one function. Each is exact where its variable, x or y, is the smaller.
        v = hlo.select(x < y, -u, u)
        bend = (total + 2) * hlo.log1p(hlo.select(x < y, x, y) * hlo.expm1(v))
        return bend - hlo.select(x < y, raised, b) * v

    integral = sum_of_terms(decaying_quadrature(decay, x)[1])
    return (1 + x * total / (a + 1) * (1 + x * (total + 1) * integral)) / a


@legalizes("Betainc")
@widened
def incomplete_beta(a: Value, b: Value, x: Value) -> Value:
    # Past the peak, I(a, b, x) = 1 - I(b, a, 1 - x).
    is_lower = x * (a + b + 2) < a + 1
    pairs = [(a, b), (b, a), (x, 1 - x), (1 - x, x)]
    tail = _beta_tail(*(hlo.select(is_lower, *pair) for pair in pairs))
    tail *= hlo.exp(log_beta_kernel(a, b, x))
    result = hlo.select(is_lower, tail, 1 - tail)
    result = hlo.select(hlo.equal(x, 0) | hlo.equal(x, 1), x, result)
    # With a parameter at 0, all the mass is at one end.
    result = hlo.select(hlo.equal(a, 0), 1, hlo.select(hlo.equal(b, 0), 0, result))
    is_defined = (hlo.minimum(a, b) >= 0) & (a + b > 0) & (x >= 0) & (x <= 1)
    return hlo.select(is_defined, result, math.nan)
