"""Fits the Chebyshev series in `lowering/numerics/approximations.json`. Needs the `tables` extra.

Each series stands for the smooth factor of a special function on one interval. The legalization
that uses it supplies the singular or oscillating rest.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import mpmath as mp

TABLE = Path(__file__).parent.parent / "lowering" / "numerics" / "approximations.json"
NODES = 96
NEGLIGIBLE = 2.0**-56  # Relative to the largest coefficient.

Real: TypeAlias = Any  # One of mpmath's numbers.


class Fit(NamedTuple):
    """`function(x)` as a series in `variable`, for x from `start` to `end`."""

    name: str
    variable: str
    start: float
    end: float
    function: Callable[[Real], Real]


# Each variable as a function of x, and x as a function of it.
VARIABLES: dict[str, tuple[Callable[[Real], Real], Callable[[Real], Real]]] = {
    "x": (lambda x: x, lambda t: t),
    "x^2": (lambda x: x**2, mp.sqrt),
    "1/x": (lambda x: 1 / x, lambda t: 1 / t),
    "1/x^2": (lambda x: 1 / x**2, lambda t: 1 / mp.sqrt(t)),
    "log x": (mp.log, mp.exp),
}


def bessel_fits(n: int) -> Iterator[Fit]:
    def scaled_i(x: Real) -> Real:
        return mp.besseli(n, x) * mp.exp(-x)

    def regular_k(x: Real) -> Real:
        return (mp.besselk(n, x) + (-1) ** n * mp.log(x) * mp.besseli(n, x)) * x**n

    def regular_y(x: Real) -> Real:
        return (mp.bessely(n, x) - 2 / mp.pi * mp.log(x) * mp.besselj(n, x)) * x**n

    def envelope(x: Real) -> Real:
        return mp.hankel1(n, x) * mp.sqrt(mp.pi * x) * mp.expj(-x + (2 * n + 1) * mp.pi / 4)

    yield Fit(f"i{n}_near", "x", 0, 8, lambda x: scaled_i(x) * (1 + x) ** n / x**n)
    yield Fit(f"i{n}_far", "1/x", 8, mp.inf, lambda x: scaled_i(x) * mp.sqrt(x))
    yield Fit(f"k{n}_near", "x^2", 0, 1, regular_k)
    yield Fit(f"k{n}_far", "1/x", 1, mp.inf, lambda x: mp.besselk(n, x) * mp.exp(x) * mp.sqrt(x))
    yield Fit(f"j{n}_near", "x^2", 0, 5, lambda x: mp.besselj(n, x) / x**n)
    yield Fit(f"y{n}_near", "x^2", 0, 5, regular_y)
    yield Fit(f"p{n}_far", "1/x^2", 5, mp.inf, lambda x: envelope(x).real / mp.sqrt(2))
    yield Fit(f"q{n}_far", "1/x^2", 5, mp.inf, lambda x: envelope(x).imag / mp.sqrt(2) * x)


def dawson(x: Real) -> Real:
    return mp.sqrt(mp.pi) / 2 * mp.exp(-x * x) * mp.erfi(x)


def fresnel_envelope(x: Real) -> Real:
    """g + if, of the auxiliary functions f and g."""
    rest = mp.mpc(0.5 - mp.fresnelc(x), 0.5 - mp.fresnels(x))
    return rest * mp.expj(-mp.pi * x * x / 2)


def scaled_ei(x: Real) -> Real:
    return mp.ei(x) * x * mp.exp(-x)


def normal_quantile(r: Real) -> Real:
    """The z that a normal variable exceeds with probability exp(-r^2 / 2)."""
    return mp.findroot(lambda z: mp.log(mp.ncdf(-z)) + r * r / 2, r)


FITS = [
    *bessel_fits(0),
    *bessel_fits(1),
    Fit("dawson_near", "x^2", 0, 2, lambda x: dawson(x) / x),
    Fit("dawson_middle", "log x", 2, 7, lambda x: dawson(x) * x),
    Fit("dawson_far", "1/x^2", 7, mp.inf, lambda x: dawson(x) * x),
    Fit("fresnel_cos_near", "x^2", 0, 1.5, lambda x: mp.fresnelc(x) / x),
    Fit("fresnel_sin_near", "x^2", 0, 1.5, lambda x: mp.fresnels(x) / x**3),
    Fit("fresnel_f_far", "1/x", 1.5, mp.inf, lambda x: fresnel_envelope(x).imag * x),
    Fit("fresnel_g_far", "1/x", 1.5, mp.inf, lambda x: fresnel_envelope(x).real * x),
    Fit("ei_near", "x", 0, 4, lambda x: (mp.ei(x) - mp.log(x)) * mp.exp(-x / 2)),
    Fit("ei_middle", "log x", 4, 48, scaled_ei),
    Fit("ei_far", "1/x", 48, mp.inf, scaled_ei),
    Fit("spence", "log x", 0.5, 2, lambda x: mp.polylog(2, 1 - x).real / mp.log(x)),
    Fit("normal_tail", "log x", 2, 39, lambda r: normal_quantile(r) / r),
    Fit("log_gamma", "log x", 0.5, 10, lambda x: mp.loggamma(x) / ((x - 1) * (x - 2))),
]


def fitted(fit: Fit) -> dict[str, Any]:
    """Interpolates at Chebyshev's nodes, and drops the terms that f64 cannot see."""
    from_x, to_x = VARIABLES[fit.variable]
    low, high = sorted(from_x(mp.mpf(x)) for x in (fit.start, fit.end))
    angles = [mp.pi * (node + 0.5) / NODES for node in range(NODES)]
    values = [fit.function(to_x(low + (high - low) * (1 + mp.cos(angle)) / 2)) for angle in angles]
    coefficients = [
        float(mp.fdot(values, [mp.cos(k * angle) for angle in angles]) * (2 if k else 1) / NODES)
        for k in range(NODES)
    ]
    floor = NEGLIGIBLE * max(map(abs, coefficients))
    count = 1 + max(k for k, coefficient in enumerate(coefficients) if abs(coefficient) > floor)
    if count > NODES // 2:
        raise ArithmeticError(f"the series {fit.name} converges too slowly: split its interval")
    return {
        "variable": fit.variable,
        "start": fit.start,
        "low": float(low),
        "high": float(high),
        "coefficients": coefficients[:count],
    }


def main() -> None:
    mp.mp.dps = 40
    lines = [f"{json.dumps(fit.name)}: {json.dumps(fitted(fit))}" for fit in FITS]
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
