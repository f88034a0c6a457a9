"""Numerical tools that special functions are built from: series, quadrature and wider dtypes.

`scripts/generate_approximations.py` fits the series, and says what each one stands for.
"""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import resources

import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import Array
from ...compiler.ir import Value
from .. import hlo
from ..shapes import broadcast_shapes

_VARIABLES: dict[str, Callable[[Value], Value]] = {
    "x": lambda x: x,
    "x^2": lambda x: x * x,
    "1/x": lambda x: 1 / x,
    "1/x^2": lambda x: 1 / (x * x),
    "log x": hlo.log,
}
_GAUSS_NODES = {dtypes.F32: 24, dtypes.F64: 48}


def epsilon(x: Value) -> float:
    return float(np.finfo(x.dtype).eps)


@dataclass(frozen=True)
class Series:
    """A Chebyshev series in a variable that runs from `low` to `high`. It holds from `start` on."""

    variable: str
    start: float
    low: float
    high: float
    coefficients: Sequence[float]

    def __call__(self, x: Value) -> Value:
        """Sums the terms that x's dtype can see, by Clenshaw's recurrence."""
        sizes = np.abs(self.coefficients)
        last = np.flatnonzero(sizes > sizes.max() * epsilon(x) / 16)[-1]
        centre, radius = (self.high + self.low) / 2, (self.high - self.low) / 2
        doubled = (_VARIABLES[self.variable](x) - centre) * (2 / radius)
        current, previous = hlo.full_like(x, self.coefficients[last]), hlo.zeros_like(x)
        for coefficient in reversed(self.coefficients[1:last]):
            step = hlo.subtract(hlo.multiply(doubled, current), previous)
            current, previous = hlo.add(step, coefficient), current
        return 0.5 * doubled * current - previous + self.coefficients[0]


@functools.cache
def _table() -> dict[str, Series]:
    text = resources.files(__package__).joinpath("approximations.json").read_text("utf-8")
    return {name: Series(**fields) for name, fields in json.loads(text).items()}


def series(name: str, x: Value) -> Value:
    return _table()[name](x)


def is_before(name: str, x: Value) -> Value:
    """Whether x lies below the interval of the named series."""
    return x < _table()[name].start


def polynomial(coefficients: Sequence[float], x: Value) -> Value:
    """The constant term comes first."""
    total = hlo.full_like(x, coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = hlo.add(hlo.multiply(total, x), coefficient)
    return total


def times_exp(factor: Value, x: Value) -> Value:
    """factor * exp(x), for a small factor, even where exp(x) alone would overflow."""
    root = hlo.exp(0.5 * x)
    return factor * root * root


def on_new_axis(numbers: Array, like: Value) -> Value:
    """A constant that broadcasts against `like` along a new first axis."""
    return hlo.constant(numbers.reshape(-1, *[1] * like.rank), like.dtype)


def sum_of_terms(terms: Value) -> Value:
    """The sum over the first axis. As a product, it lets XLA vectorize the making of the terms."""
    return hlo.dot_general(hlo.full(terms.shape[:1], 1, terms.dtype), terms, [0], [0], [], [])


def decaying_quadrature(decay: Callable[[Value], Value], like: Value) -> tuple[Value, Value]:
    """Nodes u and weights, along a new first axis, to integrate f(u) exp(-decay(u)) over u > 0.

    `decay` must grow from 0, and make the integrand negligible before u = 64. The rule is
    Gauss-Legendre up to that point. It has no loop, so it can be differentiated as it stands.
    """
    negligible = 2 - np.log(epsilon(like))
    end = hlo.full_like(like, 64)
    for octaves in (32, 16, 8, 4, 2, 1, 0.5, 0.25):
        shorter = end * 2**-octaves
        end = hlo.select(decay(shorter) > negligible, shorter, end)
    nodes, weights = np.polynomial.legendre.leggauss(_GAUSS_NODES[like.dtype])
    u = end * on_new_axis((nodes + 1) / 2, like)
    return u, end * on_new_axis(weights / 2, like) * hlo.exp(-decay(u))


def widened(function: Callable[..., Value]) -> Callable[..., Value]:
    """Gives the function operands of one shape in f32 or f64, and rounds its result once."""

    @functools.wraps(function)
    def wrapper(*operands: Value, **attrs: object) -> Value:
        shape = broadcast_shapes(*(operand.shape for operand in operands))
        wide = [hlo.broadcast_to(hlo.widen(operand), shape) for operand in operands]
        return hlo.cast(function(*wide, **attrs), operands[0].dtype)

    return wrapper
